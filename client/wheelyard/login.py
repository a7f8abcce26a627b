"""The user name and token that a private yard gets, and where they come from."""

from __future__ import annotations

import base64
import netrc
import os
import urllib.request
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

_ANY_USER = "token"


@dataclass(frozen=True)
class Login:
    user: str
    password: str = field(repr=False)

    @staticmethod
    def of_token(token: str) -> Login:
        return Login(_ANY_USER, token.strip())

    @staticmethod
    def in_address(text: str) -> Login | None:
        """From USER:TOKEN@HOST, or TOKEN@HOST."""
        authority = text.strip().split("://", 1)[-1].partition("/")[0]
        user, _, password = map(unquote, authority.rpartition("@")[0].partition(":"))
        if password:
            return Login(user or _ANY_USER, password)
        return Login(_ANY_USER, user) if user else None


def find_login(url: str, remembered: Login | None) -> Login | None:
    """WHEELYARD_TOKEN, else what came with the address, else the netrc file that pip and uv read too."""
    if token := os.environ.get("WHEELYARD_TOKEN", "").strip():
        return Login.of_token(token)
    if remembered:
        return remembered
    try:
        entry = netrc.netrc(os.environ.get("NETRC") or os.path.expanduser("~/.netrc")).authenticators(
            urlsplit(url).hostname or ""
        )
    except (OSError, ValueError, netrc.NetrcParseError):  # as pip does; a refusal then names the file
        return None
    return Login(entry[0] or _ANY_USER, entry[2]) if entry and entry[2] else None


class LoginHandler(urllib.request.BaseHandler):
    """Sends the login with each request under `url`, so with a redirect too unless it leads elsewhere."""

    def __init__(self, url: str, login: Login) -> None:
        self._root = url + "/"
        self._header = "Basic " + base64.b64encode(f"{login.user}:{login.password}".encode()).decode()

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        if request.full_url.startswith(self._root) and not request.has_header("Authorization"):
            request.add_unredirected_header("Authorization", self._header)
        return request

    https_request = http_request
