"""Poetry's settings: an explicit source, and an optional group that ties each needed package to it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ..names import normal_name
from ..yard import Yard
from .environment import Environment
from .layout import OURS, Project, is_ours, poetry_tables, requirements
from .lock import locked
from .one_torch import Source
from .programs import Program, ProgramFailed
from .toml_file import Table, TomlFile, list_at, put, table_at

_POETRY = ("tool", "poetry")
_GROUP = (*_POETRY, "group", OURS)


def with_own_source(data: Table, yard: Yard) -> set[str]:
    ours = _our_sources(data, yard)
    return {name for name, keys in _with_source(data) if keys["source"] not in ours}


def environment(program: Program) -> Environment:
    return Environment.ask(program)


def pin_torch(data: Table, version: str) -> None:
    pin = {"version": f"=={version}"}
    put(pin, ("source",), dict(_with_source(data)).get("torch", {}).get("source"))
    put(data, (*_POETRY, "group", f"{OURS}-torch"), {"optional": True, "dependencies": {"torch": pin}})


def lock(
    project: Project, program: Program, yard: Yard, sources: dict[str, Source], pins: dict[str, str]
) -> None:
    """Poetry ties a source to a package only if the project names it, so this locks until all are named."""
    data = TomlFile(project.file).data
    put(data, _GROUP, None)
    direct = {name for name, _ in requirements(data)}
    for source in set(sources.values()):  # a source's cache holds the list of a version's files too
        with contextlib.suppress(ProgramFailed):
            program.output("cache", "clear", "--all", "--no-interaction", source.name)
    needed = direct | set(table_at(TomlFile(project.file).data, *_GROUP, "dependencies"))
    needed |= {one["name"] for one in locked(project.lock)}
    tried = []
    while (names := sorted(needed & sources.keys())) not in tried:
        tried.append(names)
        _write(project, yard, {name: sources[name] for name in names})
        _move_locked(project, sources)
        program.output("lock", "--no-interaction")
        needed = _reached(locked(project.lock), direct)


def take_out(project: Project) -> None:
    _write(project, None, {})


def _our_sources(data: Table, yard: Yard | None) -> list[str]:
    return [
        one.get("name") for one in list_at(table_at(data, *_POETRY), "source", dict) if is_ours(one, yard)
    ]


def _with_source(data: Table) -> Iterator[tuple[str, Table]]:
    for table in poetry_tables(data):
        for name, value in table.items():
            for keys in value if isinstance(value, list) else [value]:
                if isinstance(keys, dict) and "source" in keys:
                    yield normal_name(name), keys


def _write(project: Project, yard: Yard | None, sources: dict[str, Source]) -> None:
    file = TomlFile(project.file)
    ours = _our_sources(file.data, yard)
    for name, keys in _with_source(file.data):
        if keys["source"] in ours and name in sources:
            keys["source"] = sources[name].name
        elif keys["source"] in ours:
            del keys["source"]
            keys.setdefault("version", "*")
    entries = {name: {"version": "*", "source": source.name} for name, source in sources.items()}
    put(file.data, _GROUP, entries and {"optional": True, "dependencies": entries})
    tables = [one for one in list_at(table_at(file.data, *_POETRY), "source", dict) if not is_ours(one, yard)]
    for source in dict.fromkeys(sources.values()):
        tables.append({"name": source.name, "url": source.url, "priority": "explicit"})
    put(file.data, (*_POETRY, "source"), tables)
    file.save()


def _move_locked(project: Project, sources: dict[str, Source]) -> None:
    """Poetry keeps a locked version only while its source stays, and reads its requirements anew."""
    if project.lock.exists():
        file = TomlFile(project.lock)
        for package in file.data.get("package", []):
            if source := sources.get(normal_name(package["name"])):
                package["source"] = {
                    "type": "legacy",
                    "url": source.url.rstrip("/"),
                    "reference": source.name,
                }
        file.save()


def _reached(packages: list[Table], direct: set[str]) -> set[str]:
    """What the project needs without our group."""
    reached, size = set(direct), -1
    while size != len(reached):
        size = len(reached)
        for package in packages:
            if package["name"] in reached:
                reached.update(map(normal_name, package.get("dependencies", {})))
    return reached & {package["name"] for package in packages}
