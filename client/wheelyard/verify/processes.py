"""Runs a command for a limited time, and leaves none of its descendants behind."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Descendants inherit this variable even when they leave the process group, as torchrun's workers do.
_MARK = "_WHEELYARD_COMMAND"
_KEPT_BYTES = 1 << 20
# A process that is stuck in the driver of a lost GPU cannot be ended at all.
_DYING_SECONDS = 10.0
_EXCEPTION = re.compile(
    r"^(?:[\w.]*(?:Error|Exception)\b|ERROR:|error:).*(?:\n\n?[A-Z].*){0,2}", re.MULTILINE
)


@dataclass(frozen=True)
class Ended:
    status: int | None  # None: stopped at the timeout
    output: str  # the end of both streams
    timeout: float

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def signal(self) -> signal.Signals | None:
        """The signal that ended the process or, as a shell reports it, the shell's last command."""
        status = self.status or 0
        number = -status if status < 0 else status - 128
        return next((one for one in signal.Signals if one == number), None)

    def findings(self) -> list[dict[str, Any]]:
        return json_lines(self.output)

    def reason(self) -> str:
        """Why it failed, in its own words where it had any."""
        if self.status is None:
            return f"it was stopped after {self.timeout:g} seconds"
        lines = [line for line in self.output.splitlines() if line.strip() and not line.startswith("{")]
        words = (_EXCEPTION.findall(self.output) or lines or [""])[-1]
        if self.signal:
            return f"it died of {self.signal.name}{': ' if words else ''}{words}"
        return words or f"it ended with status {self.status}"


def json_lines(text: str) -> list[dict[str, Any]]:
    found = []
    for line in text.splitlines():
        if line.startswith("{"):
            with contextlib.suppress(ValueError):
                found.append(json.loads(line))
    return found


def run(command: Sequence[str | Path], variables: Mapping[str, str], folder: Path, timeout: float) -> Ended:
    mark = uuid.uuid4().hex
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**variables, _MARK: mark},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status: int | None = process.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            _end_all(process, mark)
        output.seek(max(0, output.seek(0, os.SEEK_END) - _KEPT_BYTES))
        return Ended(status, output.read(_KEPT_BYTES).decode(errors="replace"), timeout)


def _end_all(process: subprocess.Popen[bytes], mark: str) -> None:
    with contextlib.suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if f"{_MARK}={mark}".encode() in Path("/proc", pid, "environ").read_bytes():
                os.kill(int(pid), signal.SIGKILL)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(_DYING_SECONDS)
