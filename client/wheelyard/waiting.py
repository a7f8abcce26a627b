"""Waits for the yard to take a request and to build it, and shows how that goes."""

from __future__ import annotations

import shutil
import sys
import time
from collections.abc import Callable

from .cell import Cell
from .messages import Busy, Stop, Unreachable, say
from .yard import Yard, timeout_seconds

_POLL_SECONDS = 1.0
# A yard that restarts queues its builds again, so a short silence is no reason to give up.
_OUTAGE_SECONDS = 60.0
_LOG_LINE_SECONDS = 30.0
# A yard may have to fetch a toolchain before it can read a repository.
_PATIENCE_SECONDS = 1800.0
_LONGEST_PAUSE_SECONDS = 30.0


class Patience:
    """Pauses between questions to a busy yard, for longer each time."""

    def __init__(self) -> None:
        self._pause, self._deadline = _POLL_SECONDS, time.monotonic() + _PATIENCE_SECONDS
        self._told: set[str] = set()

    def bears(self, error: Stop) -> bool:
        """Whether to ask again. Says each reason once."""
        if not isinstance(error, Busy) or time.monotonic() > self._deadline:
            return False
        if (reason := str(error).partition("; ask again")[0]) not in self._told:
            self._told.add(reason)
            say(f"{reason}. Waiting.")
        return True

    def pause(self) -> None:
        time.sleep(self._pause)
        self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)


def ask_patiently(ask: Callable[[], Cell]) -> Cell:
    patience = Patience()
    while True:
        try:
            return ask()
        except Busy as error:
            if not patience.bears(error):
                raise
        patience.pause()


def wait_for_wheel(yard: Yard, cell: Cell) -> Cell:
    """Returns the cell once it has a wheel. Raises Stop, with the yard's reason, if it gets none."""
    if cell.wheel:
        return cell
    _require_work(yard, cell)
    estimate = f"The yard needs {cell.estimate}" if cell.estimate else "Waiting for the yard"
    say(
        f"{cell.title} is not built yet. {estimate}; after Ctrl-C the build goes on there.\n"
        f"  Its log: {yard.page_of(cell)}"
    )
    progress = _Progress()
    heard = time.monotonic()
    try:
        while not cell.wheel:
            _require_work(yard, cell)
            progress.show(cell.stage, cell.files, cell.estimate and f"{cell.estimate} left")
            while True:
                time.sleep(_POLL_SECONDS)
                try:
                    cell, heard = yard.cell(cell.id), time.monotonic()
                    break
                except Unreachable:
                    if time.monotonic() - heard > max(_OUTAGE_SECONDS, timeout_seconds()):
                        raise
                    progress.show("the yard does not answer; trying again")
    finally:
        progress.clear()
    say(f"{cell.title} is ready after {progress.elapsed()}.")
    return cell


def require_no_trouble(yard: Yard, cell: Cell) -> None:
    if cell.trouble and not cell.wheel:
        log = f"\nThe whole log: {yard.log_of(cell)}" if cell.work_state == "failed" and cell.attempt else ""
        raise Stop(cell.trouble + log)


def _require_work(yard: Yard, cell: Cell) -> None:
    require_no_trouble(yard, cell)
    if cell.work_state not in ("queued", "running"):
        raise Stop(f"the yard has no wheel of {cell.title} and is not building one. Try again.")


class _Progress:
    """One line that is rewritten on a terminal; in a log, a line for each stage and now and then."""

    def __init__(self) -> None:
        self._started = self._printed = time.monotonic()
        self._stage = ""
        self._on_terminal = sys.stderr.isatty()

    def elapsed(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        return f"{minutes}:{seconds:02}"

    def show(self, stage: str, *details: str) -> None:
        line = f"  {self.elapsed()}  {', '.join(filter(None, [stage, *details]))}"
        if self._on_terminal:
            self.clear()
            print(line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
        elif stage != self._stage or time.monotonic() - self._printed >= _LOG_LINE_SECONDS:
            print(line, file=sys.stderr, flush=True)
            self._stage, self._printed = stage, time.monotonic()

    def clear(self) -> None:
        if self._on_terminal:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
