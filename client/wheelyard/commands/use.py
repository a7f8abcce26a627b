"""`use URL`, `use URL --project`, `use --off` and `url`."""

from __future__ import annotations

import argparse
import json
import sys

from .. import settings
from ..login import Login, find_login
from ..messages import Stop, Unreachable
from ..target import installed_target
from ..yard import Yard, parse_yard_url


def add_project_options(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--project",
        action="store_true",
        help="set up the uv, Poetry or PDM project in this folder, instead of this environment's pip",
    )
    command.add_argument(
        "--tool", choices=("uv", "poetry", "pdm"), help="with --project; default: as the project's files show"
    )


def use_project(given: argparse.Namespace) -> int:
    """For `use` with `given.project` or `given.tool` set. Reads `given.url` and `given.off` too."""
    raise Stop("--project is not ready yet.")


def use(address: str) -> int:
    url, login = parse_yard_url(address), Login.in_address(address)
    yard = Yard(url, find_login(url, login))
    try:
        packages = sorted(yard.packages())
    except Unreachable as error:
        raise Stop(f"{error} Check the address; nothing was changed.") from error
    settings.switch_on(yard.url, login, packages)
    print(f"pip in {sys.prefix} now takes these from {yard.url}: {', '.join(packages) or 'nothing yet'}.")
    try:
        target = installed_target()
    except Stop as error:
        print(f"But {error}\nThen run this command again for uv's settings.")
        return 0
    print(f"Its torch is {target.flavour}, and pip will follow when that changes.\n")
    print(_uv_settings(yard.index(target), packages))
    if yard.login:
        print(
            f"Run by itself, uv takes the token from ~/.netrc: machine {yard.host} login token password TOKEN"
        )
    return 0


def _uv_settings(index: str, packages: list[str]) -> str:
    url, names = json.dumps(index), json.dumps(packages)
    return f"""\
uv needs a setting, which names this torch. For `uv pip`, in uv.toml:

    [[index]]
    url = {url}
    [pip]
    only-binary = {names}

For a project, in pyproject.toml:

    [tool.uv]
    no-build-package = {names}
    [[tool.uv.index]]
    url = {url}

uv does not wait for builds; `python -m wheelyard install PACKAGE` does."""


def use_off() -> int:
    was_on = settings.switch_off()
    print(f"pip in {sys.prefix} {'no longer uses' if was_on else 'was not set to use'} a yard.")
    return 0


def url(simple: bool) -> int:
    yard, target = settings.require().yard, installed_target()
    print(yard.index(target) if simple else yard.channel(target))
    return 0
