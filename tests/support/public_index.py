"""A stand-in for the public index on loopback. It is the tests' proxy too, so nothing leaves the machine."""

import hashlib
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from support import stand_ins


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body, content_type="text/plain", **headers):
        data = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content-Type": content_type, "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)


class LoopbackServer(ThreadingHTTPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def __exit__(self, *_):
        self.stop()


class PublicIndex(LoopbackServer):
    """Holds three torches, and `kernels` as source releases only."""

    def __init__(self):
        super().__init__(_IndexHandler)
        self.files = {}
        self.asked = []  # the projects whose pages were asked for
        self.refused = []  # what was asked of it as a proxy
        self.lan = {}  # host names that it forwards to loopback addresses
        for release, cuda in [("2.6.0", "12.4"), ("2.7.0", "12.6"), ("2.7.1", "12.6")]:
            self.add(stand_ins.torch(release, cuda))
        for version in ("1.0", "2.0"):
            self.add(stand_ins.guessing_sdist("kernels", version))
        self.add(stand_ins.wheel("plain", "1.0", {"plain.py": ""}))

    def add(self, file):
        self.files[file[0]] = file[1]


class _IndexHandler(Handler):
    def do_CONNECT(self):
        self.server.refused.append(self.path)
        self.reply(502, "")

    def do_GET(self):
        url = urlsplit(self.path)
        if url.netloc in self.server.lan:
            return self._forward(self.path.replace(f"http://{url.netloc}", self.server.lan[url.netloc]))
        if url.netloc and f"http://{url.netloc}" != self.server.url:
            return self.do_CONNECT()
        folder, _, name = unquote(url.path).strip("/").partition("/")
        if folder == "files":
            return self.reply(200, self.server.files[name], "application/octet-stream")
        self.server.asked.append(name)
        links = [
            f'<a href="/files/{file}#sha256={hashlib.sha256(data).hexdigest()}">{file}</a>'
            for file, data in self.server.files.items()
            if file.split("-")[0] == name.replace("-", "_")
        ]
        return self.reply(200 if links else 404, "<!DOCTYPE html>" + "\n".join(links), "text/html")

    do_HEAD = do_GET

    def _forward(self, url):
        request = urllib.request.Request(url, headers={"Accept": self.headers.get("Accept", "*/*")})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            self.reply(response.status, response.read(), response.headers["Content-Type"])
