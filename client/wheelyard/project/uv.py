"""A uv project. Its settings name no torch: uv builds a stand-in for each torch, which fetches the wheel."""

from __future__ import annotations

import io
import os
from typing import Any
from urllib.parse import urlencode

from ..messages import BadInput
from ..names import normal_name
from ..target import Target
from ..yard import Yard
from .environment import uninstall
from .layout import Choice, Project, any_torch_index, choose_packages, index_name, is_ours, split_requirement
from .lock import locked, locked_torches
from .metadata import STATED, Metadata, digest
from .programs import Program
from .toml_file import Table, TomlFile, list_at, put, restoring, table_at
from .uv_settings import VARIABLES, UvSettings

_ADDRESS = "WHEELYARD_URL"
# Nothing reads this variable. uv's cache has it in its key, so a new value makes uv fetch the wheel again.
_WHEELS = "WHEELYARD_WHEELS"
_NEEDS, _METADATA = "extra-build-dependencies", "dependency-metadata"
_OBSTACLES = ("no-build", "no-build-isolation")
_SAME_TORCH = {"requirement": "torch", "match-runtime": True}


def set_up(project: Project, uv: Program, yard: Yard, torch: Target | None) -> Choice:
    with restoring(project.file, project.folder / "uv.toml", project.lock):
        settings, members = UvSettings(project), project.members()
        for key in _OBSTACLES:
            if settings.holder(key).get(key):
                raise BadInput(
                    f"the project sets `{key}`, but uv gets the yard's wheels through an isolated build that "
                    f"compiles nothing. List your other packages in `{key}-package` instead."
                )
        choice = choose_packages(members, yard, _with_own_source(members, yard))
        _write(settings, yard, choice.forks)
        settings.save()
        uv.output("lock", *(f"--refresh-package={name}" for name in _move_locked(project, yard, choice)))
        # A mended list of requirements may bring in another of the yard's packages.
        for _ in choice.forks:
            _follow_wheels(settings, project, yard, choice, torch)
            if not settings.save():
                break
            uv.output("lock")
    _drop_unkeyed_installs(project, choice)
    return choice


def take_out(project: Project) -> None:
    settings = UvSettings(project)
    _write(settings, None, {})
    settings.save()


def _with_own_source(members: list[Table], yard: Yard) -> set[str]:
    tables = [table_at(member, "tool", "uv") for member in members]
    ours = [
        one.get("name") for table in tables for one in list_at(table, "index", dict) if is_ours(one, yard)
    ]
    return {
        normal_name(name)
        for table in tables
        for name, source in table_at(table, "sources").items()
        if not (isinstance(source, dict) and source.get("index", "") in ours)
    }


def _write(settings: UvSettings, yard: Yard | None, forks: dict[str, str]) -> None:
    indexes = settings.array("index", dict)
    ours = [one.get("name") for one in indexes if is_ours(one, yard)]
    for name, source in list(settings.table("sources").items()):
        if isinstance(source, dict) and source.get("index", "") in ours and normal_name(name) not in forks:
            settings.put_entry("sources", normal_name(name), None)
    for name in map(normal_name, list(settings.table(VARIABLES))):
        if settings.variable(name, _ADDRESS) and name not in forks:
            _forget(settings, name)

    wanted = {}
    if yard:
        for fork in sorted({"", *forks.values()}):
            index: Table = {"name": index_name(fork), "url": any_torch_index(yard, fork), "explicit": True}
            if "exclude-newer" in settings.holder("exclude-newer"):  # a stand-in has no date
                index["exclude-newer"] = False
            wanted[index["name"]] = index
    kept = [one for one in indexes if not is_ours(one, yard) or one.get("name") in wanted]
    updated = [{**one, **wanted.pop(one.get("name"), {})} for one in kept]
    settings.put("index", [*updated, *wanted.values()])
    settings.drop_old_indexes(yard)

    for key in (f"{key}-package" for key in _OBSTACLES):
        settings.put(key, [one for one in settings.array(key, str) if normal_name(one) not in forks])
    # A source reaches a dependency's dependency only through a constraint that has a version.
    constraints = settings.array("constraint-dependencies", str)
    missing = [f"{name}>=0" for name in forks if f"{name}>=0" not in constraints]
    settings.put("constraint-dependencies", [*constraints, *missing])
    for name, fork in forks.items():
        settings.put_entry(
            "sources", name, {**settings.entry("sources", name, {}), "index": index_name(fork)}
        )
        settings.put_entry(_NEEDS, name, _with_same_torch(settings.entry(_NEEDS, name, [])))
        settings.set_variable(name, _ADDRESS, yard.url if yard else "")


def _with_same_torch(needs: list[Any]) -> list[Any]:
    def is_torch(need: Any) -> bool:
        return split_requirement(need if isinstance(need, str) else need.get("requirement", ""))[0] == "torch"

    kept = [need for need in needs if need == _SAME_TORCH or not is_torch(need)]
    return kept if _SAME_TORCH in kept else [*kept, dict(_SAME_TORCH)]


def _forget(settings: UvSettings, name: str) -> None:
    _state_requirements(settings, name, None)
    for variable in (_ADDRESS, _WHEELS):
        settings.set_variable(name, variable, "")
    settings.put_entry(_NEEDS, name, [one for one in settings.entry(_NEEDS, name, []) if one != _SAME_TORCH])
    constraints = settings.array("constraint-dependencies", str)
    settings.put("constraint-dependencies", [one for one in constraints if one != f"{name}>=0"])


def _move_locked(project: Project, yard: Yard, choice: Choice) -> list[str]:
    """Keeps the versions that were locked from elsewhere, but not their hashes, which uv would enforce."""
    if not project.lock.exists():
        return []
    lock = TomlFile(project.lock)
    packages = lock.data.get("package", [])
    names, moved = [package["name"] for package in packages], []
    for package in packages:
        if package["name"] in choice.forks and "registry" in package["source"]:
            source = {"registry": any_torch_index(yard, choice.forks[package["name"]])}
            if package["source"] != source:
                moved.append(package["name"])
                for key in ("sdist", "wheels"):
                    package.pop(key, None)
                if names.count(package["name"]) == 1:  # else the lock refers to it by its source
                    package["source"] = source
    lock.save()
    return moved


def _follow_wheels(
    settings: UvSettings, project: Project, yard: Yard, choice: Choice, torch: Target | None
) -> None:
    """Notes what uv cannot see from a stand-in: a wheel's own requirements, and that it was replaced."""
    packages = locked(project.lock)
    flavours = [one.flavour for one in ([torch] if torch else locked_torches(packages, yard))]
    for name in choice.forks:
        entries = [one for one in packages if one["name"] == name and "sdist" in one]
        cells = [f"{name}/{entry['version']}/{flavour}" for entry in entries for flavour in flavours]
        if not cells:
            continue
        query = urlencode([("select", cell) for cell in cells])
        wheels = yard.ask(f"/api/v1/wheels?{query}")["wheels"]
        served = [one["wheel"] for one in yard.ask(f"/api/v1/cells?{query}")["cells"] if one["wheel"]]
        names = {wheel["filename"] for wheel in served}
        if settings.variable(name, _WHEELS) or any(wheel["filename"] not in names for wheel in wheels):
            settings.set_variable(name, _WHEELS, digest(names))
        if len(cells) == 1 and served:
            wheel = next((one for one in served if os.uname().machine in one["filename"]), served[0])
            real = Metadata.parse(_fetch(yard, f"{wheel['url']}.metadata"))
            is_covered = not real.beyond(_stand_in_metadata(yard, entries[0]["sdist"]["url"]))
            _state_requirements(settings, name, None if is_covered else real)


def _fetch(yard: Yard, path: str) -> bytes:
    content = io.BytesIO()
    yard.download(path, content)
    return content.getvalue()


def _stand_in_metadata(yard: Yard, url: str) -> Metadata:
    return Metadata.in_archive(io.BytesIO(_fetch(yard, url[url.rindex("/any-torch") :])), "/PKG-INFO")


def _state_requirements(settings: UvSettings, name: str, real: Metadata | None) -> None:
    """Locks the package with these requirements or, given none, with the stand-in's again."""
    stated = settings.variable(name, STATED)
    if stated == (real.stamp if real else ""):
        return
    versions = {stated.partition(" ")[0], real.version if real else ""}
    entries = [
        one
        for one in settings.array(_METADATA, dict)
        if normal_name(one.get("name", "")) != name or one.get("version") not in versions
    ]
    if real:
        entry: Table = {"name": name, "version": real.version, "requires-dist": ["torch", *real.requires]}
        put(entry, ("requires-python",), real.requires_python)
        put(entry, ("provides-extra",), list(real.extras))
        entries.append(entry)
    settings.put(_METADATA, entries)
    settings.set_variable(name, STATED, real.stamp if real else "")


def _drop_unkeyed_installs(project: Project, choice: Choice) -> None:
    """uv never replaces a package that it did not build, whatever happens to torch."""
    environment = project.folder / os.environ.get("UV_PROJECT_ENVIRONMENT", ".venv")
    for site in environment.glob("lib/python*/site-packages"):
        uninstall(
            site, lambda one: one.name in choice.forks and not one.distribution.read_text("uv_build.json")
        )
