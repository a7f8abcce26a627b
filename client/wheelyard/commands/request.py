"""`request SPEC...`: asks for builds, even of what the yard does not list, and prints their install lines."""

from __future__ import annotations

import functools
import importlib.util
import re
import time
from collections.abc import Callable

from .. import settings
from ..cell import Cell
from ..messages import BadInput, Busy, Malformed, Refused, Stop, say
from ..names import Requirement
from ..target import Target, installed_target
from ..waiting import wait_for_wheel
from ..yard import Yard

# A yard may have to fetch a toolchain before it can read a repository.
_PATIENCE_SECONDS = 1800.0
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 30.0


def request(specs: list[str]) -> int:
    wanted = [_parse(text) for text in specs]
    yard, target = settings.require().refreshed().yard, installed_target()
    installer = "pip" if importlib.util.find_spec("pip") else "uv"
    # One package's trouble stops no other, and all are queued before the first wait.
    cells, status = _ask_all(yard, [functools.partial(_ask, yard, target, one) for one in wanted])
    for cell in cells:
        try:
            print(yard.install_line(wait_for_wheel(yard, cell), installer), flush=True)
        except Stop as error:
            say(str(error))
            status = max(status, 1)
    return status


def _parse(text: str) -> Requirement | str:
    """A string is a repository, which says its own name."""
    if source := re.fullmatch(r"(?:[\w.-]+\s*@\s*)?(git\+\S+)", text.strip()):
        return source[1]
    try:
        return Requirement.parse(text)
    except BadInput:
        raise BadInput(
            f"{text!r} is not a package or a repository. Write NAME, NAME==VERSION, a range or git+URL@REF."
        ) from None


def _ask(yard: Yard, target: Target, wanted: Requirement | str) -> Cell:
    if isinstance(wanted, str):
        return yard.request_source(wanted, target)
    return yard.request(wanted.name, wanted.versions, target)


def _ask_all(yard: Yard, questions: list[Callable[[], Cell]]) -> tuple[list[Cell], int]:
    """Asks again while the yard is busy. Returns the cells that it took, and the exit status so far."""
    cells, status, told = [], 0, set()
    pause, deadline = _FIRST_PAUSE_SECONDS, time.monotonic() + _PATIENCE_SECONDS
    while True:
        again = []
        for ask in questions:
            try:
                cells.append(ask())
            except Stop as error:
                if not isinstance(error, Busy) or time.monotonic() > deadline:
                    say(_explain(error, yard))
                    status = max(status, 2 if isinstance(error, Malformed) else 1)
                    continue
                again.append(ask)
                if (reason := str(error).partition("; ask again")[0]) not in told:
                    told.add(reason)
                    say(f"{reason}. Waiting.")
        if not again:
            return cells, status
        time.sleep(pause)
        questions, pause = again, min(2 * pause, _LONGEST_PAUSE_SECONDS)


def _explain(error: Stop, yard: Yard) -> str:
    if isinstance(error, Refused) and str(error).endswith("an admin's approval"):
        return (
            f"{error}.\nNothing is built until an admin approves it at {yard.url}/#/queue\n"
            "The build then starts by itself. Run this command again to wait for it."
        )
    return str(error)
