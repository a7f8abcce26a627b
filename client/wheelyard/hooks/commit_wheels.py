"""Finds the yard's wheel of the commit that pip has checked out, or the reason for compiling it here."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..cell import Cell
from ..checkout import Commit, published_commit
from ..messages import NoPreview, Refused, Stop
from ..names import normal_name
from ..target import Target
from ..waiting import ask_patiently, wait_for_wheel
from ..yard import Yard
from . import handover
from .steering import Steering


class CompiledHere(Exception):
    """Its text says why."""


class CommitWheels:
    def __init__(self, yard: Yard, finder: Any, check: Callable[[Cell], None]) -> None:
        """`finder` is pip's. `check` may refuse a wheel of the yard's before it is awaited."""
        self._yard, self._finder, self._check = yard, finder, check

    def commit_of(self, requirement: Any, folder: Path, is_archive: bool) -> Commit:
        if requirement.editable:
            raise CompiledHere("it is installed to be edited")
        if is_archive:
            raise CompiledHere("no index has this very archive, so it may have been edited")
        commit = published_commit(folder, is_fresh_clone=requirement.link.is_vcs)
        if requirement.config_settings:
            raise CompiledHere("the command has --config-settings")
        self._require_binary_allowed(normal_name(requirement.name or ""))
        python = self._finder.target_python
        if python.platforms or python.abis or python.py_version_info[:2] != sys.version_info[:2]:
            raise CompiledHere("the command is for another machine or Python")
        if handover.outage():
            raise CompiledHere(handover.outage().rstrip("."))
        return commit

    def _require_binary_allowed(self, name: str) -> None:
        if "binary" not in self._finder.format_control.get_allowed_formats(name):
            raise CompiledHere("the command has --no-binary")

    def wheel_of(self, commit: Commit, name: str, steering: Steering) -> Cell:
        with _or_compiled_here(commit):
            target = steering.target
            known = list(self._known_cells(commit, target))
        # A branch or a tag that the yard lists may be at another commit there.
        for source, cell, is_exact in known:
            self._check_package(cell, name)
            with _or_compiled_here(commit):
                if not (cell.wheel or handover.is_dry_run()):
                    cell = wait_for_wheel(self._yard, self._request(source, target))
                if cell.wheel and (is_exact or self._yard.commit_of(cell) == commit.hash):
                    return cell
        if handover.is_dry_run():
            raise CompiledHere(f"a dry run asks the yard for no build of commit {commit.hash[:9]}")
        with _or_compiled_here(commit):
            cell = self._request(self._source_to_ask_for(commit, target), target)
        self._check_package(cell, name)
        with _or_compiled_here(commit):
            return wait_for_wheel(self._yard, cell)

    def _source_to_ask_for(self, commit: Commit, target: Target) -> str:
        """A path of this machine only if the yard has taken it on, so that no admin is asked about it."""
        if not commit.urls:
            raise Refused("its remote has no address that the yard could fetch.")
        url = min(commit.urls, key=_is_local)
        source = commit.source(url, commit.hash)
        if _is_local(url):
            try:
                ask_patiently(lambda: self._yard.request_source(source, target, dry_run=True))
            except (Refused, NoPreview) as error:
                raise Refused(f"{url} is a path of this machine, so no build was requested.") from error
        return source

    def _known_cells(self, commit: Commit, target: Target) -> Iterator[tuple[str, Cell, bool]]:
        """The sources that the yard has read already, and whether each names the commit by its hash."""
        for ref in (commit.hash, *commit.refs):
            for url in commit.urls:
                source = commit.source(url, ref)
                try:
                    cell = self._yard.request_source(source, target, dry_run=True)
                except NoPreview:
                    return
                except Stop:
                    continue
                if cell.wheel or not cell.trouble:
                    yield source, cell, ref == commit.hash

    def _request(self, source: str, target: Target) -> Cell:
        return ask_patiently(lambda: self._yard.request_source(source, target))

    def _check_package(self, cell: Cell, name: str) -> None:
        if name not in ("", cell.package):
            raise CompiledHere(f"the yard takes it for {cell.package}")
        self._require_binary_allowed(cell.package)
        self._check(cell)


@contextlib.contextmanager
def _or_compiled_here(commit: Commit) -> Iterator[None]:
    try:
        yield
    except Stop as error:
        reason = f"the yard has no build of commit {commit.hash[:9]} to give: {error}"
        raise CompiledHere(reason.rstrip(".")) from error


def _is_local(url: str) -> bool:
    return url.startswith("file:")
