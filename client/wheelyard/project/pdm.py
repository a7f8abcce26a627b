"""PDM's settings: a source that serves the yard's packages and no others."""

from __future__ import annotations

import tempfile
from fnmatch import fnmatch
from pathlib import Path

from ..names import normal_name
from ..yard import Yard
from .environment import Environment
from .layout import Project, is_ours, split_requirement
from .one_torch import Source
from .programs import Program
from .toml_file import Table, TomlFile, list_at, put, table_at

_PDM = ("tool", "pdm")


def with_own_source(data: Table, yard: Yard) -> set[str]:
    patterns = [pattern for one in _other_sources(data, yard) for pattern in one.get("include_packages", [])]
    return {name for name in yard.packages() if any(fnmatch(name, pattern) for pattern in patterns)}


def environment(program: Program) -> Environment:
    program.output("info", "--python")  # makes the environment if there is none
    return Environment.ask(program)


def pin_torch(data: Table, version: str) -> None:
    """An override would set the project's own range aside."""
    needs = list_at(table_at(data, "project"), "dependencies", str)
    put(data, ("project", "dependencies"), [*needs, f"torch=={version}"])


def lock(
    project: Project, program: Program, yard: Yard, sources: dict[str, Source], pins: dict[str, str]
) -> None:
    _write(project, yard, sources)
    if project.lock.exists():
        _release_locked(project, sources, pins)
    with tempfile.TemporaryDirectory(prefix="wheelyard-") as folder:
        overrides = Path(folder, "overrides.txt")
        overrides.write_text("".join(f"{name}=={version}\n" for name, version in pins.items()))
        # This cache knows a package by its name and version alone, whichever source it came from.
        program.output("cache", "clear", "metadata")
        program.output("lock", "--update-reuse", "--override", str(overrides))
    if pins:
        _drop_replaced_wheels(project, yard, pins)


def take_out(project: Project) -> None:
    _write(project, None, {})


def _other_sources(data: Table, yard: Yard | None) -> list[Table]:
    return [one for one in list_at(table_at(data, *_PDM), "source", dict) if not is_ours(one, yard)]


def _write(project: Project, yard: Yard | None, sources: dict[str, Source]) -> None:
    file = TomlFile(project.file)
    tables = _other_sources(file.data, yard)
    for source in dict.fromkeys(sources.values()):
        names = [name for name in sources if sources[name] == source]
        tables.append(
            {"name": source.name, "url": source.url, "include_packages": names, "exclude_packages": ["*"]}
        )
    put(file.data, (*_PDM, "source"), tables)
    file.save()


def _release_locked(project: Project, sources: dict[str, Source], pins: dict[str, str]) -> None:
    """PDM reuses a locked package's requirements and files, which belong to the torch before."""
    file = TomlFile(project.lock)
    packages = [one for one in file.data.get("package", []) if normal_name(one["name"]) not in pins]
    for package in packages:
        if normal_name(package["name"]) in sources:
            others = [one for one in package.get("dependencies", []) if split_requirement(one)[0] != "torch"]
            package["dependencies"] = [*others, "torch"]
    put(file.data, ("package",), packages)
    file.save()


def _drop_replaced_wheels(project: Project, yard: Yard, pins: dict[str, str]) -> None:
    """PDM ignores build numbers, and would install a wheel that the yard has rebuilt since."""
    file = TomlFile(project.lock)
    for package in file.data.get("package", []):
        if (name := normal_name(package["name"])) in pins:
            served = " ".join(cell.wheel_path for cell in yard.select(f"{name}/{package['version']}"))
            package["files"] = [one for one in package["files"] if one["hash"].partition(":")[2] in served]
    file.save()
