"""Tries something in a copy of this process, so that neither a crash nor a success changes the next try."""

from __future__ import annotations

import json
import os
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple


class Failure(NamedTuple):
    kind: str  # the exception's type, or the signal
    message: str
    missing: str  # the module that was not found, if that is what it was


class Trial(NamedTuple):
    output: str  # with the traceback, if it failed
    value: Any = None
    failure: Failure | None = None

    def show(self) -> None:
        print(self.output, end="", flush=True)


def describe(error: BaseException) -> Failure:
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, ModuleNotFoundError):
        cause = cause.__cause__ or cause.__context__
    missing = (cause.name or "") if isinstance(cause, ModuleNotFoundError) else ""
    return Failure(type(error).__name__, " ".join(str(error).split())[:300], missing)


def attempt(action: Callable[[], Any]) -> Trial:
    """The action's result must fit JSON."""
    with tempfile.TemporaryFile("w+", errors="replace") as output, tempfile.TemporaryFile("w+") as answer:
        sys.stdout.flush()
        child = os.fork()
        if child == 0:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
            try:
                json.dump([action(), None], answer)
            except BaseException as error:
                traceback.print_exc()
                json.dump([None, describe(error)], answer)
            for stream in (answer, sys.stdout, sys.stderr):
                stream.flush()
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0)
        answer.seek(0)
        if status != 0 or not (text := answer.read()):
            how = signal.Signals(-status).name if status < 0 else f"exit status {status}"
            return Trial(output.read(), failure=Failure(how, "Python ended", ""))
        value, failure = json.loads(text)
        return Trial(output.read(), value, failure and Failure(*failure))
