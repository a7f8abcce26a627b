"""Takes one wheel from its source to a run's results."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..health.gpus import runs_on
from ..messages import Stop, Unreachable
from .checks import Checks, Inconclusive
from .dependencies import provide_dependencies
from .machine import Machine
from .report import GPU_LOAD, GPU_TEST, Check, Result, Run
from .scratch import Scratch
from .sources import Candidate, Source


class Tester:
    def __init__(self, source: Source, machine: Machine, folder: Path, timeout: float) -> None:
        self._source, self._machine, self._folder, self._timeout = source, machine, folder, timeout
        self._torch_works = False

    def test(self, candidate: Candidate, others: Sequence[Candidate]) -> Run:
        """`others` are the wheels that may serve as dependencies. Raises Unreachable if the yard is down."""
        gpu = self._machine.gpu
        try:
            if candidate.gpus and not runs_on(candidate.gpus, gpu.capability):
                raise Inconclusive(f"the wheel is for {', '.join(candidate.gpus)}, and not for the {gpu}")
            if not self._torch_works:
                self._probe()
            with tempfile.TemporaryDirectory(dir=self._folder) as folder:
                checks = self._check(candidate, others, Path(folder))
        except Unreachable:
            raise
        except (Inconclusive, Stop, OSError) as error:
            names = [GPU_LOAD, GPU_TEST] if candidate.gpu_test else [GPU_LOAD]
            checks = [Check(name, Result.SKIPPED, str(error)) for name in names]
        return Run(candidate, gpu, tuple(checks))

    def _check(self, candidate: Candidate, others: Sequence[Candidate], folder: Path) -> list[Check]:
        scratch = Scratch(folder, self._machine.variables)
        files = scratch.unpack(self._source.fetch(candidate, folder))
        unconfirmed = provide_dependencies(scratch, candidate, others, self._source)
        scratch.write_scripts()
        checks = Checks(candidate, files, scratch, self._machine, self._timeout).run()
        for failed in (check for check in checks if check.result is Result.FAILED):
            self._probe()
            if unconfirmed:
                raise Inconclusive(
                    f"there is neither pip nor uv to confirm {unconfirmed[0]}, "
                    f"so this failure does not count: {failed.detail}"
                )
        return checks

    def _probe(self) -> None:
        trouble = self._machine.probe()
        self._torch_works = trouble is None
        if trouble:
            raise Inconclusive(trouble)
