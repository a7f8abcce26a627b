"""The build backend of a yard's stand-in source release. It compiles nothing.

Installers keep this file in their caches, so it only fetches the yard's client and hands over to that.
"""

from __future__ import annotations

import base64
import email
import hashlib
import http.client
import importlib
import io
import ipaddress
import netrc
import os
import re
import shutil
import sys
import tempfile
import urllib.error
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path

_SOURCE = Path(__file__).parent


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    fields = email.message_from_bytes((_SOURCE / "PKG-INFO").read_bytes())
    folder = Path(
        metadata_directory, f"{re.sub(r'[-_.]+', '_', fields['Name'])}-{fields['Version']}.dist-info"
    )
    folder.mkdir()
    shutil.copyfile(_SOURCE / "PKG-INFO", folder / "METADATA")
    return folder.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    url = os.environ.get("WHEELYARD_URL", "").rstrip("/")
    if not url:
        sys.exit(
            "wheelyard: this source release only fetches a wheel from a yard, and WHEELYARD_URL names none. "
            "In your uv project, run `uvx --no-index --find-links URL/client/ wheelyard use URL --project` "
            "with the yard's address as URL."
        )
    with tempfile.TemporaryDirectory(prefix="wheelyard-") as folder:
        zipfile.ZipFile(io.BytesIO(_client(url))).extractall(folder)
        # Without build isolation, an installed client may be loaded already.
        for name in [name for name in sys.modules if name.partition(".")[0] == "wheelyard"]:
            del sys.modules[name]
        sys.path.insert(0, folder)
        backend = importlib.import_module("wheelyard.project.backend")
        return str(backend.build_wheel(url, _SOURCE, Path(wheel_directory)))


def _client(url: str) -> bytes:
    page = f"{url}/client/"
    link = re.search(r'href="([^"#/]+\.whl)#sha256=(\w+)"', _get(page).decode(errors="replace"))
    if not link:
        sys.exit(f"wheelyard: what answers at {url} is not a yard. Check WHEELYARD_URL in pyproject.toml.")
    wheel = _get(page + link[1])
    if hashlib.sha256(wheel).hexdigest() != link[2]:
        sys.exit(f"wheelyard: {page}{link[1]} arrived cut short or changed. Try again.")
    return wheel


def _get(url: str) -> bytes:
    host = urllib.parse.urlsplit(url).hostname or ""
    request = urllib.request.Request(url)
    if token := _token(host):
        login = base64.b64encode(f"token:{token}".encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {login}")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({} if _is_loopback(host) else None))
    try:
        with opener.open(request, timeout=120) as response:
            return bytes(response.read())
    except (OSError, http.client.HTTPException) as error:
        if isinstance(error, urllib.error.HTTPError) and error.code == 401:
            sys.exit(
                f"wheelyard: {url} needs a valid token. Get one from the yard's operator, and put it in "
                f"~/.netrc: machine {host} login token password TOKEN"
            )
        sys.exit(f"wheelyard: the yard does not answer at {url} ({error}). Try again when it is back.")


def _token(host: str) -> str:
    for name in ("WHEELYARD_TOKEN", "UV_INDEX_WHEELYARD_PASSWORD"):
        if token := os.environ.get(name, "").strip():
            return token
    try:
        entry = netrc.netrc(os.environ.get("NETRC") or os.path.expanduser("~/.netrc")).authenticators(host)
    except (OSError, ValueError, netrc.NetrcParseError):
        return ""
    return entry[2] or "" if entry else ""


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
