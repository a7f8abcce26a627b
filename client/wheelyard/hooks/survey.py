"""Finds the torches that a pip command could install, with placeholders for torch and the yard's packages."""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Iterator
from typing import Any

from ..installed import find_installed
from ..messages import Stop
from ..names import exact_version, fork_label, normal_name
from ..settings import Settings
from ..target import installed_target
from ..torch_choice import TorchChoice
from . import handover
from .pip_parts import Overlay, replaced, requirement_from
from .placeholders import Placeholders
from .steering import TORCH_FAMILY

# Each torch that is tried in vain may cost its download.
_MOST_TRIES = 3
_OR_PIN = "To choose for yourself, pin torch."


class Survey:
    def __init__(
        self, settings: Settings, resolver: Any, roots: list[Any], placeholders: Placeholders
    ) -> None:
        self._settings, self._resolver, self._placeholders = settings, resolver, placeholders
        self._names = settings.packages - {"torch"}
        self._finder = resolver.factory._finder
        # By name: each range that the command or a package asks for, and who asks.
        self._ranges: dict[str, list[tuple[Any, str]]] = {}
        self._named: set[str] = set()
        for root in roots:
            if root.name and root.match_markers():
                self._ranges.setdefault(normal_name(root.name), []).append((root.specifier, ""))
                self._named.update(() if root.constraint else [normal_name(root.name)])
        self._pips_choice: str | None = None
        self._needs_torch = True
        self._reasons: dict[str, str] = {}
        self.has_met_yard = False

    @contextlib.contextmanager
    def in_force(self) -> Iterator[None]:
        factory = self._resolver.factory
        # An installed wheel of the yard's would hold torch where it is.
        installed = {name: one for name, one in factory._installed_dists.items() if not _is_yards_wheel(name)}
        finder = Overlay(self._finder, find_best_candidate=self._best_candidate)
        with replaced(factory, _finder=finder, _installed_dists=installed):
            yield

    def read_result(self) -> None:
        """Called after a run that worked."""
        result = self._resolver._result
        torch = result.mapping.get("torch")
        self._needs_torch, self._pips_choice = torch is not None, torch and str(torch.version)
        for criterion in result.criteria.values():
            for requirement, parent in criterion.information:
                asked = requirement.get_candidate_lookup()[1]
                if asked is not None and (parent is None or result.mapping.get(parent.name) == parent):
                    self._named.add(requirement.project_name)
                    entry = (asked.specifier, parent.project_name if parent else "")
                    self._ranges.setdefault(requirement.project_name, []).append(entry)
                elif asked is None and requirement.project_name == "torch" and not _is_extra_of_torch(parent):
                    self._needs_torch = False  # it is named by its address, which leaves no choice

    def versions(self) -> list[str]:
        """The torches to try, the best first."""
        if not self._needs_torch:
            return []
        found = {one.version for one in self._finder.find_all_candidates("torch") if not one.link.is_yanked}
        allowed = self._range_of("torch")
        versions = [str(one) for one in sorted(allowed.filter(found), reverse=True)]
        usual = self._pips_choice or next(iter(versions), None)
        installed = find_installed("torch")
        if installed and allowed.contains(installed.version, prereleases=True):
            if not self._asks_to_move(installed.version):
                return [installed.version]
            if self._resolver.upgrade_strategy == "to-satisfy-only":
                return _distinct([installed.version, *self._ranked(versions, usual), usual])
            # An upgrade never goes back.
            newer = requirement_from(f"torch>={installed.version.partition('+')[0]}").specifier
            versions = list(newer.filter(versions, prereleases=True))
        best = _distinct([*self._ranked(versions, usual), usual])
        return best if self._pips_choice else best[:1]  # after a failed run, pip only has to say why

    def _asks_to_move(self, installed: str) -> bool:
        """An installed torch never moves for the sake of the yard's wheels, or of a mere reinstall."""
        factory = self._resolver.factory
        reinstalls = factory.force_reinstall or "torch" not in factory._installed_dists
        is_asked = any(not asker for name in TORCH_FAMILY for _, asker in self._ranges.get(name, ()))
        return self._pips_choice not in (None, installed) and (is_asked or not reinstalls)

    def reason_for(self, version: str) -> str | None:
        """Why this torch is taken, if pip would have taken another."""
        return self._reasons.get(version)

    def _ranked(self, versions: list[str], usual: str | None) -> list[str]:
        names = sorted(self._names & self._named)
        choice = TorchChoice(self._settings.yard, {name: self._test_of(name) for name in names})
        with contextlib.suppress(Stop):
            if usual is None or handover.outage():
                return []
            usual_target = choice.target_of(usual)
            has_cuda = usual_target.cuda is not None if usual_target else not usual.endswith("+cpu")
            targets = {one: target for one in versions if (target := choice.target_of(one))}
            alike = [one for one, target in targets.items() if (target.cuda is not None) == has_cuda]
            best = sorted(alike, key=lambda one: choice.merit(targets[one]), reverse=True)[:_MOST_TRIES]
            for one in best:
                if one != usual:
                    why = choice.why(targets[one], usual_target)
                    self._reasons[one] = f"taking torch {one} and not {usual}, because {why}. {_OR_PIN}"
            return best
        return []

    def _test_of(self, name: str) -> Any:
        allowed = self._range_of(name)
        is_fork = bool(fork_label(exact_version(str(allowed)) or ""))
        return lambda one: allowed.contains(one, prereleases=True) and bool(fork_label(one)) == is_fork

    def _range_of(self, name: str) -> Any:
        """An unpinned torchvision follows torch, and so does not narrow it."""

        def is_pinned(other: str) -> bool:
            return any(exact_version(str(one)) for one, _ in self._ranges.get(other, ()))

        ranges = [
            one for one, asker in self._ranges.get(name, ()) if asker not in TORCH_FAMILY or is_pinned(asker)
        ]
        return functools.reduce(operator.and_, ranges, requirement_from(name).specifier)

    def _best_candidate(self, project_name: str, specifier: Any = None, hashes: Any = None) -> Any:
        name = normal_name(project_name)
        pin = exact_version(str(specifier or ""))
        if name == "torch":
            found = self._finder.find_all_candidates(name)
            versions = {str(one.version) for one in found if pin or not one.link.is_yanked}
            candidates = [self._placeholders.candidate(name, one) for one in versions]
        elif name in self._names or (name not in TORCH_FAMILY and self._is_fork(name, pin)):
            self.has_met_yard = True
            candidates = [self._placeholders.candidate(name, pin or self._some_version(specifier), "torch")]
        else:
            return self._finder.find_best_candidate(project_name, specifier, hashes)
        return self._finder.make_candidate_evaluator(name, specifier).compute_best_candidate(candidates)

    def _is_fork(self, name: str, pin: str | None) -> bool:
        with contextlib.suppress(Stop):
            if pin and fork_label(pin) and not handover.outage():
                target = installed_target() if find_installed("torch") else None
                return self._settings.yard.has_fork(name, pin, target)
        return False

    @staticmethod
    def _some_version(specifier: Any) -> str:
        """Any that the range allows will do, since a placeholder's version decides nothing."""
        bounds = [one.version.removesuffix(".*") for one in specifier or ()]
        guesses = ["0", *bounds, *(f"{bound}.1" for bound in bounds if bound.replace(".", "").isdecimal())]
        return next(
            (one for one in guesses if not specifier or specifier.contains(one, prereleases=True)), "0"
        )


def _is_yards_wheel(name: str) -> bool:
    installed = find_installed(name)
    return bool(installed and installed.variant)


def _is_extra_of_torch(parent: Any) -> bool:
    return parent is not None and parent.project_name == "torch"


def _distinct(versions: list[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, versions)))
