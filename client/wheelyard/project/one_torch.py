"""Carries a Poetry or PDM project to the torch that it asks for.

These tools need a source that names one torch, and cannot lock another torch against it. So the project is
first locked against the index that names none, which tells the torch and the versions.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

from ..cell import Cell
from ..gpu_warnings import require_runnable
from ..messages import Stop, Unreachable, say
from ..names import exact_version
from ..target import Target
from ..waiting import ask_patiently, wait_for_wheel
from ..yard import Yard
from .environment import Environment, uninstall
from .layout import Choice, Project, any_torch_index, choose_packages, index_name, requirements
from .lock import locked, the_torch
from .programs import Program, ProgramFailed
from .toml_file import Table, TomlFile, restoring


@dataclass(frozen=True)
class Source:
    name: str
    url: str


class Tool(Protocol):
    def with_own_source(self, data: Table, yard: Yard) -> set[str]:
        """The packages that the project takes from a source of its own choice."""

    def lock(
        self, project: Project, program: Program, yard: Yard, sources: dict[str, Source], pins: dict[str, str]
    ) -> None:
        """Writes each package's source and locks. Keeps locked versions where they fit, and meets `pins`."""

    def pin_torch(self, data: Table, version: str) -> None:
        """Adds this requirement beside the project's own."""

    def environment(self, program: Program) -> Environment: ...

    def take_out(self, project: Project) -> None: ...


def set_up(project: Project, tool: Tool, program: Program, yard: Yard, torch: Target | None) -> Choice:
    data = TomlFile(project.file).data
    choice = choose_packages([data], yard, tool.with_own_source(data, yard))
    environment = tool.environment(program)
    is_open = all(one["name"] != "torch" for one in locked(project.lock))
    present = _torch_to_keep(data, environment, torch) if is_open else None
    preferred = (torch or present) if is_open else None

    say(f"asking {program.name} which torch the project needs.")
    with restoring(project.file, project.lock, always=True):
        sources = {
            name: Source(index_name("any-torch", fork), any_torch_index(yard, fork))
            for name, fork in choice.forks.items()
        }
        # An index lists its default build under the plain release.
        versions = [preferred.flavour, preferred.torch] if preferred else []
        if not any(_lock_with_torch(project, tool, program, yard, sources, one) for one in versions):
            tool.lock(project, program, yard, sources, {})
        packages = locked(project.lock)
        if not packages:
            raise Stop(f"{program.name} locked no package in {project.lock}. Add your dependencies first.")
        first_lock = project.lock.read_bytes()
    target = replace(the_torch(packages, yard, torch), python=environment.python, arch=environment.arch)
    _require_kept(present, target, packages)
    # A package that has no wheel may be needed only with another torch, which the next lock shows.
    _, troubles = _have_built(yard, _versions(packages, choice), target)

    with restoring(project.file, project.lock):
        project.lock.write_bytes(first_lock)
        sources = {
            name: Source(index_name("torch", target.flavour, fork), yard.index(target, fork))
            for name, fork in choice.forks.items()
        }
        try:
            tool.lock(project, program, yard, sources, _versions(packages, choice))
        except ProgramFailed as error:
            if troubles:
                raise Stop("\n".join(troubles)) from error
            raise
        packages = locked(project.lock)
        if (now := the_torch(packages, yard, torch)).flavour != target.flavour:
            raise Stop(
                f"the yard's wheels for torch {target.flavour} made {program.name} choose {now.flavour}. "
                "Pin torch in pyproject.toml, and run this again."
            )
        _require_kept(present, target, packages)
        ready, troubles = _have_built(yard, _versions(packages, choice), target)
        if troubles:
            raise Stop("\n".join(troubles))
    cells = {cell.package: cell for cell in ready}
    uninstall(environment.site, lambda one: one.name in cells and not one.is_wheel_of(cells[one.name]))
    program.show("install")
    return choice


def _torch_to_keep(data: Table, environment: Environment, named: Target | None) -> Target | None:
    """The installed torch, unless a pin or --torch asks for another."""
    if (present := environment.torch()) is None:
        return None
    pins = {exact_version(wanted) for name, wanted in requirements(data) if name == "torch"}
    is_pinned_away = pins and not pins & {None, present.torch, present.flavour}
    return None if is_pinned_away or (named and named.flavour != present.flavour) else present


def _lock_with_torch(
    project: Project, tool: Tool, program: Program, yard: Yard, sources: dict[str, Source], version: str
) -> bool:
    """Returns whether that worked. The pin goes again, and the next lock keeps the version."""
    with contextlib.suppress(ProgramFailed), restoring(project.file, always=True), restoring(project.lock):
        file = TomlFile(project.file)
        tool.pin_torch(file.data, version)
        file.save()
        tool.lock(project, program, yard, sources, {})
        return True
    return False


def _require_kept(present: Target | None, target: Target, packages: list[Table]) -> None:
    versions = sorted(one["version"] for one in packages if one["name"] == "torch")
    if present is None or not versions:
        return
    if target.flavour != present.flavour or not {present.torch, present.flavour} & set(versions):
        raise Stop(
            f"the project's environment has torch {present.flavour}, but the project's requirements and "
            f"sources give torch {', '.join(versions)}. Nothing was changed. To keep your torch, have "
            "pyproject.toml allow it and name a source that has that build. To replace it, run this command "
            f"again with --torch {target.flavour if target.flavour != present.flavour else 'BUILD'}."
        )


def _versions(packages: list[Table], choice: Choice) -> dict[str, str]:
    return {one["name"]: one["version"] for one in packages if one["name"] in choice.forks}


def _have_built(yard: Yard, versions: dict[str, str], target: Target) -> tuple[list[Cell], list[str]]:
    """Asks for all before the first wait. Returns the cells with a wheel, and why the others have none."""
    asked: list[Cell] = []
    ready: list[Cell] = []
    troubles: list[str] = []

    @contextlib.contextmanager
    def noting_trouble() -> Iterator[None]:
        try:
            yield
        except Unreachable:
            raise
        except Stop as error:
            troubles.append(str(error))

    for name, version in versions.items():
        with noting_trouble():
            asked.append(ask_patiently(functools.partial(yard.request, name, version, target)))
    for cell in asked:
        with noting_trouble():
            require_runnable(cell)
            ready.append(wait_for_wheel(yard, cell))
    return ready, troubles
