"""A real nginx in front of a yard, and a certificate for either."""

import contextlib
import os
import shutil
import socket
import subprocess

from support.program import wait_for

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
  uwsgi_temp_path tmp; scgi_temp_path tmp;
  server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};
    location /yard/ {{
      proxy_pass {upstream}; proxy_buffering off; proxy_read_timeout 5h;
      client_max_body_size 0; proxy_set_header X-Forwarded-For $remote_addr;
    }}
  }}
}}
"""


def make_certificate(folder):
    """For 127.0.0.1. Returns the files of its authority, of itself and of its key."""
    folder.mkdir()

    def make(name, *options):
        command = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
        ]
        command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *options]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    make("authority", "-addext", "keyUsage=critical,keyCertSign")
    extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    make("yard", "-CA", "authority.pem", "-CAkey", "authority.key", *extensions)
    return folder / "authority.pem", folder / "yard.pem", folder / "yard.key"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def reverse_proxy(port, upstream, certificate, key):
    """Serves `upstream` at https://127.0.0.1:PORT/yard/. A final `/` on it takes the prefix off."""
    folder = certificate.parent
    values = {"port": port, "upstream": upstream, "certificate": certificate, "key": key}
    (folder / "nginx.conf").write_text(_CONFIGURATION.format(**values))
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_for(lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
            assert process.poll() is None
            yield
        finally:
            process.terminate()
