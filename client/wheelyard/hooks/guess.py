"""Inside a setup.py: sends its guessed wheel URL to the yard, with the target environment's facts."""

from __future__ import annotations

import email
import re
import site
import tempfile
import urllib.request
import urllib.response
from pathlib import Path
from urllib.parse import urlsplit

from .. import settings
from ..gpu_warnings import ask_and_warn
from ..messages import WITHOUT_THE_YARD, Stop, Unreachable
from ..names import normal_name
from ..target import Target, installed_target
from . import handover
from .stub_toolkit import has_nvcc, use_stub_toolkit

_GUESS = re.compile(r"(/[^/]+/[^/]+/releases/download/[^/]+/([^/-]+)-[^/]+\.whl)$")


def attach(own_path: list[str]) -> None:
    """Called as setuptools is imported, which is before torch looks for a toolkit."""
    try:
        current = settings.load()
        if current is None:
            return
        handler = _GuessHandler(current, [*own_path, *site.getsitepackages()])
        urllib.request.install_opener(urllib.request.build_opener(handler))
        if _source_release_name() in current.packages and not has_nvcc() and (cuda := handler.target().cuda):
            use_stub_toolkit(cuda)
    except Stop as error:
        raise SystemExit(f"wheelyard: {error}") from None


def _source_release_name() -> str:
    file = Path("PKG-INFO")
    return normal_name(email.message_from_bytes(file.read_bytes()).get("Name", "")) if file.is_file() else ""


class _GuessHandler(urllib.request.BaseHandler):
    def __init__(self, current: settings.Settings, torch_path: list[str]) -> None:
        self._settings = current
        self._torch_path = torch_path

    def target(self) -> Target:
        return handover.target() or installed_target(self._torch_path)

    def default_open(self, request: urllib.request.Request) -> urllib.response.addinfourl | None:
        """urllib asks this before any proxy or protocol handler. None leaves the request to them."""
        url = urlsplit(request.full_url)
        guess = _GUESS.search(url.path)
        if not guess or url.netloc.lower() not in ("github.com", urlsplit(self._settings.url).netloc.lower()):
            return None
        try:
            return (
                self._download(request.full_url, guess[1]) if self._is_ours(normal_name(guess[2])) else None
            )
        except Stop as error:
            # A setup.py answers any of urllib's errors by compiling, and shows no reason.
            raise SystemExit(f"wheelyard: {error}") from None

    def _is_ours(self, package: str) -> bool:
        try:
            return package in self._settings.refreshed().packages
        except Unreachable as error:
            if package in self._settings.packages:
                raise Stop(f"{package} comes from the yard, and {error} {WITHOUT_THE_YARD}") from error
            return False

    def _download(self, url: str, path: str) -> urllib.response.addinfourl:
        """The wheel is whole before the setup.py sees a byte of it."""
        wheel = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
        name = self._settings.yard.download_guess(path, self.target(), wheel)
        if handover.target() is None:  # otherwise pip has warned already
            package = normal_name(name.partition("-")[0])
            ask_and_warn(self._settings, self.target(), package, lambda cell: cell.wheel == name)
        headers = email.message_from_string(f"Content-Length: {wheel.tell()}\n")
        wheel.seek(0)
        response = urllib.response.addinfourl(wheel, headers, url, 200)
        response.msg = "OK"  # type: ignore[attr-defined]
        return response
