"""Steers one run of pip's resolver: for the yard's packages, the channel is the only source.

pip still chooses among the channel's wheels, downloads and installs. Its objects are untyped here.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from ..cell import Cell
from ..installed import find_installed
from ..messages import Refused, Stop
from ..names import build_tag_of, fork_pin, normal_name
from ..settings import Settings
from ..target import Target, installed_target
from . import handover
from .channel import Channel
from .pip_parts import Overlay, replaced
from .placeholders import Placeholders

# Naming one of these in a command decides which torch it installs.
TORCH_FAMILY = {"torch", "torchvision", "torchaudio"}


class NoTorchYet(Exception):
    """A run has met one of the yard's packages before the command's torch was chosen."""


class _Filtered(dict[str, Any]):
    """pip's table of installed distributions, less those that `hides` names when they are looked up."""

    def __init__(self, installed: dict[str, Any], hides: Callable[[str], bool]) -> None:
        super().__init__(installed)
        self._hides = hides

    def __getitem__(self, name: str) -> Any:
        if name in self and self._hides(name):
            del self[name]
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default


class Steering:
    def __init__(
        self,
        settings: Settings,
        factory: Any,
        placeholders: Placeholders,
        target: Callable[[], Target],
        before_torch: Callable[[], None],
    ) -> None:
        """`target` is called only if the run meets one of the yard's packages."""
        self._settings, self._yard = settings, settings.yard
        self._names = settings.packages - {"torch"}
        self._factory, self._finder, self._placeholders = factory, factory._finder, placeholders
        self._find_target, self._before_torch = target, before_torch
        self._build_torch = handover.build_torch()
        self._forks: dict[str, str] = {}  # the version that was last looked for, or empty for a plain one
        self._is_known_fork: dict[tuple[str, str], bool] = {}
        self.chosen: set[str] = set()  # what came from the yard, or may guess there
        self.replaced: set[str] = set()  # what is installed, and must go even at the same version

    @contextlib.contextmanager
    def in_force(self, is_superseded: Callable[[str], bool]) -> Iterator[None]:
        def hides(name: str) -> bool:
            if is_superseded(name) or self._must_replace(name):
                self.replaced.add(name)
            return name in self.replaced

        finder = Overlay(
            self._finder, find_best_candidate=self._best_candidate, find_all_candidates=self._all_candidates
        )
        installed = _Filtered(self._factory._installed_dists, hides)
        with replaced(self._factory, _finder=finder, _installed_dists=installed):
            yield

    @cached_property
    def target(self) -> Target:
        """For the torch that this command leaves installed."""
        return self._find_target()

    @property
    def has_met_yard(self) -> bool:
        return "target" in vars(self)

    @property
    def last_refusal(self) -> Refused | None:
        return self._channel.last_refusal if self.has_met_yard else None

    def unbuilt(self, requirements: dict[str, Any]) -> list[Cell]:
        """The wheels that pip has taken placeholders for."""
        cells = self._channel.unbuilt if self.has_met_yard else {}
        return [cells[one.link] for one in requirements.values() if one.link in cells]

    @cached_property
    def _channel(self) -> Channel:
        return Channel(self._yard, self.target, self._finder, self._placeholders)

    def _best_candidate(self, project_name: str, specifier: Any = None, hashes: Any = None) -> Any:
        name = normal_name(project_name)
        if name == "torch" and not self._build_torch:
            self._before_torch()
        elif name == "torch":
            # A setup.py may work out its dependencies from the torch that it imports.
            pinned = self._finder.find_best_candidate(name, specifier & f"=={self._build_torch}", hashes)
            if pinned.best_candidate:
                return pinned
        fork = self._fork_for(name, specifier)
        if not (fork or name in self._names) or self._is_left_to_pip(name):
            return self._finder.find_best_candidate(project_name, specifier, hashes)
        self.chosen.add(name)
        self._forks[name] = fork
        return self._channel.best(name, specifier & f"=={fork}" if fork else specifier, hashes, fork)

    def _fork_for(self, name: str, specifier: Any) -> str:
        """The fork that is pinned, or else the installed one that is being replaced. Empty for neither."""
        if pin := fork_pin(str(specifier or "")):
            return pin if self._is_fork_of_yard(name, pin) else ""
        installed = find_installed(name) if name in self.replaced else None
        if installed and installed.fork and specifier.contains(installed.version, prereleases=True):
            return installed.version
        return ""

    def _is_fork_of_yard(self, name: str, version: str) -> bool:
        """Other indexes have local versions too, and those stay pip's business."""
        if name in self._names or name in TORCH_FAMILY or handover.outage():
            return name in self._names
        if (name, version) not in self._is_known_fork:
            target, is_known = None, False
            with contextlib.suppress(Stop):
                target = installed_target()  # `target` may not be chosen yet
            with contextlib.suppress(Stop):
                is_known = self._yard.has_fork(name, version, target)
            self._is_known_fork[name, version] = is_known
        return self._is_known_fork[name, version]

    def _all_candidates(self, project_name: str) -> Any:
        """pip lists these versions when it finds none that will do."""
        name = normal_name(project_name)
        if name not in self.chosen:
            return self._finder.find_all_candidates(name)
        return self._channel.offers(name, self._forks.get(name, ""))

    def _is_left_to_pip(self, name: str) -> bool:
        if "binary" not in self._finder.format_control.get_allowed_formats(name):
            return True  # --no-binary: its setup.py runs, and guess.py takes over there
        python = self._finder.target_python
        if not (python.platforms or python.abis) and python.py_version_info[:2] == sys.version_info[:2]:
            return False
        if not any("/whl/torch-" in url for url in (*self._finder.find_links, *self._finder.index_urls)):
            raise Stop(
                f"this command is for another machine or Python, whose torch decides which {name} fits. "
                f"Add `--only-binary :all: --find-links {self._yard.url}/whl/torch-VERSION/`, "
                "where VERSION is that machine's torch, such as 2.6.0+cu124."
            )
        return True

    def _must_replace(self, name: str) -> bool:
        """Left in place, a wheel for an earlier torch would make pip move torch back."""
        installed = find_installed(name)
        if not (installed and installed.variant):
            return False
        fork = installed.version if installed.fork else ""
        is_own = self._is_fork_of_yard(name, fork) if fork else name in self._names
        if not (is_own and installed.is_for_other_torch(self.target)):
            return False
        offers = self._channel.offers(name, fork)
        return all(build_tag_of(one.link.filename) != installed.build_tag for one in offers)
