"""What the wrappers of one compile step have in common: its rules, its record and its cores."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import json
import time
from collections.abc import Iterator
from typing import Any

import places


@functools.cache
def rules() -> dict[str, Any]:
    with open(places.RULES) as file:
        found: dict[str, Any] = json.load(file)
    return found


def record(shortcut: str, source: str) -> None:
    """Notes that a shortcut served a file. The step counts these, and prints them in its log."""
    with open(places.SHORTCUT_LOG, "a") as file:
        print(json.dumps([shortcut, source]), file=file)


def record_call(facts: dict[str, Any]) -> None:
    """For steps/calls.py, which judges them after the build."""
    with open(places.CALL_LOG, "a") as file:
        file.write(json.dumps(facts) + "\n")


def tell(message: str) -> None:
    """Writes to the log directly, since a build may hide a compiler's output, or take any for a failure."""
    with contextlib.suppress(OSError), open(places.LOG, "a", errors="replace") as log:
        log.write(f"wheelyard: {message}\n")


def takes(shortcut: str) -> bool:
    return shortcut in rules()["shortcuts"]


def under_shell(command: list[str]) -> list[str]:
    """The shell prints "Killed" and exits with over 128, which is how a lack of memory is known."""
    return ["sh", "-c", '"$@"; exit', "sh", *command]


@contextlib.contextmanager
def core() -> Iterator[None]:
    """Holds one of the build's jobs. So the parts of one file run side by side only where others are idle."""
    while True:
        for number in range(rules()["jobs"]):
            with open(f"{places.WORK}/job{number}.lock", "w") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                yield
                return
        time.sleep(0.2)
