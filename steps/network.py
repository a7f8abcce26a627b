"""Turns the operator's mirror, proxy and CA settings into those that uv, micromamba and curl read."""

from __future__ import annotations

import configparser
import os
import urllib.parse
from collections.abc import Mapping
from pathlib import Path

from step import Json

UV_NAMES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "trusted-host": "UV_INSECURE_HOST",
}


def uv_settings(pip_files: list[str], env: Mapping[str, str]) -> dict[str, str]:
    """uv ignores pip's settings, so they get uv's names. Later files win, and variables win over all."""
    pip = configparser.RawConfigParser(strict=False)
    pip.optionxform = lambda optionstr: optionstr.lower().replace("_", "-")  # type: ignore[method-assign]
    for text in pip_files:
        pip.read_string(text.removeprefix("\ufeff"))
    settings = {}
    for option, uv_name in UV_NAMES.items():
        in_files = pip.get("install", option, fallback=pip.get("global", option, fallback=""))
        value = env.get("PIP_" + option.upper().replace("-", "_"), in_files)
        if value and uv_name not in env and not (option == "index-url" and "UV_INDEX_URL" in env):
            settings[uv_name] = " ".join(value.split())
    if "UV_INDEX" in settings and "UV_INDEX_STRATEGY" not in env:
        settings["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # as pip does; uv would stop at the extra index
    return settings


def hide_credentials(url: str) -> str:
    """Moves a URL's credentials to .netrc, where they also apply to the files that an index links to."""
    parts = urllib.parse.urlsplit(url)
    if parts.username is None:
        return url
    user, password = (urllib.parse.unquote(part or "") for part in (parts.username, parts.password))
    with (Path.home() / ".netrc").open("a") as netrc:
        netrc.write(f'\nmachine {parts.hostname} login "{user}" password "{password}"\n')
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def apply(settings: Json) -> None:
    for name, text in settings["home_files"].items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_text(text)
    os.environ.update(settings["env"])
    if "CONDA_CHANNEL_ALIAS" in os.environ:  # micromamba reads only its own name
        os.environ.setdefault("MAMBA_CHANNEL_ALIAS", os.environ["CONDA_CHANNEL_ALIAS"])
    os.environ.update(uv_settings(settings["pip_files"], os.environ))
    for name in ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"):
        if name in os.environ:
            os.environ[name] = " ".join(map(hide_credentials, os.environ[name].split()))
    if settings["certificates"]:
        bundle = Path.home() / "certificates.pem"
        bundle.write_text(settings["certificates"])
        os.environ.update(dict.fromkeys(("SSL_CERT_FILE", "CURL_CA_BUNDLE", "MAMBA_SSL_VERIFY"), str(bundle)))
