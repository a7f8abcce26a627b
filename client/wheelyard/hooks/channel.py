"""A channel as a source of pip's candidates, which has the yard build what is missing."""

from __future__ import annotations

import importlib
from typing import Any

from ..cell import Cell
from ..messages import WITHOUT_THE_YARD, Refused, Stop
from ..names import Variant, build_tag_of, exact_version, fork_label
from ..target import Target
from ..waiting import wait_for_wheel
from ..yard import Yard
from . import handover


class Channel:
    def __init__(self, yard: Yard, target: Target, finder: Any) -> None:
        self._yard, self._target, self._finder = yard, target, finder
        self._offered: dict[tuple[str, str], list[Any]] = {}
        self._refused: set[tuple[str, str]] = set()
        self.last_refusal: Refused | None = None

    def best(self, name: str, specifier: Any, hashes: Any, fork: str) -> Any:
        """Answers as pip's `find_best_candidate` does, after a build if need be.

        Here and below, `fork` is a fork's whole version, or empty for the plain package.
        """
        best = self._best_offered(name, specifier, hashes, fork)
        if best.best_candidate is None and self._obtain(name, specifier, hashes, fork):
            best = self._best_offered(name, specifier, hashes, fork)
            if best.best_candidate is None:
                raise Stop(
                    f"the yard has a wheel of {name}{specifier or ''} at "
                    f"{self._yard.channel(self._target, fork_label(fork))}, "
                    "but pip does not accept it on this machine. `pip install -vv` says why."
                )
        return best

    def offers(self, name: str, fork: str) -> list[Any]:
        label = fork_label(fork)
        if (name, label) not in self._offered:
            if handover.outage():  # copies of the yard's wheels, as `pip download` leaves them, still serve
                found = self._finder.find_all_candidates(name)
                found = [one for one in found if self._target.is_variant(_variant_of(one))]
            else:
                link_class = importlib.import_module("pip._internal.models.link").Link
                page = link_class(f"{self._yard.index(self._target, label)}{name}/", cache_link_parsing=False)
                found = self._finder.process_project_url(page, self._finder.make_link_evaluator(name))
                found = [one for one in found if not self._target.has_other_abi_than(_variant_of(one))]
            self._offered[name, label] = [one for one in found if fork_label(str(one.version)) == label]
        return self._offered[name, label]

    def _best_offered(self, name: str, specifier: Any, hashes: Any, fork: str) -> Any:
        # Only a lock file's hash gets a yanked wheel.
        usable = [
            one
            for one in self.offers(name, fork)
            if (one.link.is_hash_allowed(hashes) if hashes else not one.link.is_yanked)
        ]
        return self._finder.make_candidate_evaluator(name, specifier, hashes).compute_best_candidate(usable)

    def _obtain(self, name: str, specifier: Any, hashes: Any, fork: str) -> bool:
        """Has the yard build it. False lets pip try other versions of whatever asked for this one."""
        wanted = str(specifier or "")
        if handover.outage():
            raise Stop(f"{name} comes from the yard, and {handover.outage()} {WITHOUT_THE_YARD}")
        if hashes:
            raise Stop(
                f"no wheel of {name}{wanted} for torch {self._target.flavour} has a hash that the "
                f"requirements allow. Lock them again against "
                f"{self._yard.index(self._target, fork_label(fork))}"
            )
        pin = fork or exact_version(wanted)
        if (pin and not specifier.contains(pin, prereleases=True)) or (name, wanted) in self._refused:
            return False
        try:
            cell = (
                self._yard.request(name, pin, self._target) if pin else self._request_range(name, specifier)
            )
        except Refused as refusal:
            self._refused.add((name, wanted))
            self.last_refusal = refusal
            return False
        wait_for_wheel(self._yard, cell)
        del self._offered[name, fork_label(fork)]
        return True

    def _request_range(self, name: str, specifier: Any) -> Cell:
        try:
            return self._yard.request(name, str(specifier or ""), self._target)
        except Refused:
            # The matrix may name no version in this range, or none at all; pip's index knows which exist.
            newest = self._finder.find_best_candidate(name, specifier).best_candidate
            if newest is None:
                raise
        return self._yard.request(name, newest.version.public, self._target)


def _variant_of(candidate: Any) -> Variant | None:
    return Variant.parse(build_tag_of(candidate.link.filename))
