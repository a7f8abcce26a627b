"""Warns when a wheel that is being installed has failed on a GPU like one of this machine's."""

from __future__ import annotations

import contextlib
import functools
import shutil
from collections.abc import Callable, Iterable

from .cell import Cell, GpuRun
from .health.gpus import Gpu, find_gpus
from .messages import Stop, say
from .settings import Settings
from .target import Target


def failures_on(runs: Iterable[GpuRun], gpus: Iterable[Gpu]) -> list[GpuRun]:
    capabilities = {gpu.capability_text for gpu in gpus}
    return [run for run in runs if run.has_failed and run.capability in capabilities]


def warn_of(cell: Cell) -> None:
    if any(run.has_failed for run in cell.gpu_runs):  # only then is nvidia-smi worth its time
        for run in failures_on(cell.gpu_runs, _gpus()):
            say(
                f"warning: the yard's wheel of {cell.package} {cell.version} {run.failure}\n"
                f"This machine's GPU has the same compute capability, {run.capability}, "
                "so the wheel may fail here too."
            )


def ask_and_warn(settings: Settings, target: Target, package: str, is_taken: Callable[[Cell], bool]) -> None:
    """Asks the yard only on a machine with a driver, and never stops an install."""
    if not shutil.which("nvidia-smi"):
        return
    with contextlib.suppress(Stop):
        for cell in filter(is_taken, settings.yard.cells(package, target)):
            warn_of(cell)


@functools.cache
def _gpus() -> list[Gpu]:
    try:
        return find_gpus()
    except Stop:
        return []
