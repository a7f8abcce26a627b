"""Which torch to install out of a range: one that fits the driver, with wheels ready."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property

from .cell import Cell
from .gpu_warnings import gpus_here, runs_here
from .health.gpus import driver_needed
from .target import Target
from .yard import TorchBuild, Yard

_HERE = Target("", None)


def fits_driver(target: Target) -> bool:
    return not (target.cuda and gpus_here() and driver_needed(gpus_here()[0].driver, target.cuda))


class TorchChoice:
    """Its methods raise Stop if the yard does not answer."""

    def __init__(self, yard: Yard, wanted: Mapping[str, Callable[[str], bool]]) -> None:
        """`wanted` has the yard's packages that are to be installed, each with a test of its versions."""
        self._yard, self._wanted = yard, wanted

    @cached_property
    def builds(self) -> list[TorchBuild]:
        return self._yard.torch_builds(_HERE.python, _HERE.arch)

    def target_of(self, version: str) -> Target | None:
        """What an index's torch of this version is, by the yard's catalogue."""
        for build in self.builds:
            if version == build.target.flavour or (build.is_default and version == build.target.torch):
                return build.target
        return None

    def is_ready(self, target: Target) -> bool:
        return self._missing(target) == 0

    def merit(self, target: Target) -> tuple[bool, int, bool]:
        """Greater is better."""
        return fits_driver(target), -self._missing(target), target.flavour in self._flavours

    def why(self, target: Target, other: Target | None) -> str:
        """The first merit that puts `target` before `other`, which is None if the yard does not know it."""
        theirs = self.merit(other) if other else (True, -len(self._wanted), False)
        ready = sorted({one.package for one in self._ready if one.flavour == target.flavour})
        reasons = (
            "this machine's driver is too old for that one",
            f"the yard has {', '.join(ready)} ready for it",
            "the yard builds for it",
        )
        if self.merit(target) <= theirs:  # a torch that ranks higher is tried first
            return (
                "the requirements cannot be met with that one" if other else "the yard does not know that one"
            )
        return next(why for why, ours, its in zip(reasons, self.merit(target), theirs) if ours > its)

    def _missing(self, target: Target) -> int:
        return len(set(self._wanted) - {one.package for one in self._ready if one.flavour == target.flavour})

    @cached_property
    def _flavours(self) -> frozenset[str]:
        return self._yard.flavours()

    @cached_property
    def _ready(self) -> list[Cell]:
        return [
            cell
            for name, accepts in self._wanted.items()
            for cell in self._yard.select(f"{name}/*/*/{_HERE.python}/{_HERE.arch}")
            if cell.wheel and accepts(cell.version) and runs_here(cell)
        ]
