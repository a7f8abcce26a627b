"""A run's results, and their way to the yard or into a file for `wheelyard import`."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from ..health.gpus import Gpu
from ..messages import BadInput, Forbidden, Stop, Unauthorized, Unreachable, say
from ..yard import Yard
from .sources import Candidate

GPU_LOAD, GPU_TEST = "gpu_load", "gpu_test"
_LONGEST_DETAIL = 500


class Result(Enum):
    FAILED = "failed"
    PASSED = "passed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Check:
    name: str
    result: Result
    detail: str

    @property
    def line(self) -> str:
        """The detail as one short line. It is cut in bytes, so that any way of counting agrees."""
        plain = re.sub(r"\x1b\[[\d;]*m", "", self.detail)
        text = " ".join("".join(one if one.isprintable() else " " for one in plain).split()).encode()
        cut = text if len(text) <= _LONGEST_DETAIL else text[: _LONGEST_DETAIL - 3] + b"..."
        return cut.decode(errors="ignore")


@dataclass(frozen=True)
class Run:
    candidate: Candidate
    gpu: Gpu
    checks: tuple[Check, ...]
    finished: int = field(default_factory=lambda: int(time.time()))

    @property
    def result(self) -> Result:
        """A wheel that has a `gpu_test` passes only by that test, which is the last check."""
        results = [check.result for check in self.checks]
        return Result.FAILED if Result.FAILED in results else results[-1]


def _document(runs: Iterable[Run]) -> dict[str, object]:
    entries = [
        {
            "cell": run.candidate.cell,
            "sha256": run.candidate.sha256,
            "gpu": run.gpu.name,
            "capability": run.gpu.capability_text,
            "driver": run.gpu.driver,
            "test_key": run.candidate.test_key,
            "finished": run.finished,
            "checks": [
                {"name": one.name, "result": one.result.value, "detail": one.line} for one in run.checks
            ],
        }
        for run in runs
    ]
    return {"wheelyard_gpu_report": 1, "runs": entries}


class Report:
    """Keeps each run in a file until the yard has it. A file that the user named keeps every run."""

    def __init__(self, yard: Yard | None, file: Path | None) -> None:
        self._yard, self._keeps_all = yard, file is not None
        self._file = file or Path(f"wheelyard-gpu-report-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.json")
        self._runs: dict[tuple[str, str], Run] = {}
        self._unsent: dict[tuple[str, str], Run] = {}
        self.obstacle: Stop | None = None  # why the last sending left runs unsent
        is_needed = file is not None or yard is None or yard.login is None
        if is_needed and (self._file.is_dir() or not os.access(self._file.parent, os.W_OK | os.X_OK)):
            raise BadInput(f"cannot write the report to {self._file}. Name another file with --report.")

    def add(self, run: Run) -> None:
        key = (run.candidate.cell, run.candidate.sha256)
        self._runs[key] = self._unsent[key] = run
        self.send()

    def send(self) -> None:
        """Sends what is unsent, one run at a time, and then brings the file up to date."""
        if not self._unsent:
            return
        try:
            if self._yard and not self.is_refused:
                self._send_to(self._yard)
        finally:
            self._save()

    @property
    def is_refused(self) -> bool:
        """True once the yard has turned the token down, which no retry will change."""
        return isinstance(self.obstacle, (Unauthorized, Forbidden))

    def close(self) -> None:
        """Says where the runs are, and what to do with them."""
        if self.obstacle:
            say(f"the results were not sent: {self.obstacle}")
        if self._unsent:
            print(f"The report is in {self._file}. On the yard's machine, run:")
            print(f"    wheelyard import {shlex.quote(str(self._file))}", flush=True)

    def _send_to(self, yard: Yard) -> None:
        self.obstacle = None
        for key, run in list(self._unsent.items()):
            try:
                ignored = yard.report_gpu_run(_document([run]))
            except (Unreachable, Forbidden) as error:
                self.obstacle = error
                return
            except Stop as error:  # the yard may still take the other runs
                self.obstacle = error
                continue
            del self._unsent[key]
            if ignored:
                say(f"the yard ignored the run of {run.candidate.cell}: {ignored}")

    def _save(self) -> None:
        runs = self._runs if self._keeps_all else self._unsent
        if not runs:
            with contextlib.suppress(OSError):
                self._file.unlink()
            return
        text = json.dumps(_document(runs.values()), indent=1) + "\n"
        partial = self._file.with_name(f".{self._file.name}.{os.getpid()}")
        try:
            if self._file.is_symlink() or (self._file.exists() and not self._file.is_file()):
                self._file.write_text(text)  # such as /dev/stdout, which must not be replaced
            else:
                partial.write_text(text)
                partial.replace(self._file)
        except OSError as error:
            say(f"cannot write {self._file} ({error.strerror}). The report follows.")
            print(text, flush=True)
