"""What an installed wheel says of itself: its packages, and all that it requires."""

from __future__ import annotations

import importlib.metadata
import re
import sys
from collections.abc import Iterable
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import PurePosixPath
from typing import Any

from pip._vendor.packaging.requirements import Requirement  # type: ignore[import-not-found, unused-ignore]

# `find_packages()` takes these along, and nobody imports them.
STRAYS = re.compile(r"tests?|testing|examples?|benchmarks?|docs?|scripts|tools|setup|build|conftest|demos?")


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def required(roots: Iterable[str]) -> set[str]:
    """The distributions that these requirements bring, themselves included."""
    seen: set[tuple[str, str]] = set()
    waiting = [Requirement(text) for text in roots]
    while waiting:
        requirement = waiting.pop()
        for extra in ("", *requirement.extras):
            if (normal(requirement.name), extra) in seen:
                continue
            seen.add((normal(requirement.name), extra))
            for distribution in importlib.metadata.distributions(name=requirement.name):
                needs = map(Requirement, distribution.requires or ())
                waiting += [
                    need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})
                ]
    return {name for name, _ in seen}


def files_of(distribution: importlib.metadata.Distribution) -> list[PurePosixPath]:
    """From RECORD itself, since `files` looks at each of torch's 12,000."""
    rows = (distribution.read_text("RECORD") or "").splitlines()
    return [PurePosixPath(row.rsplit(",", 2)[0]) for row in rows if row]


def hide_all_but(roots: Iterable[str]) -> dict[str, str]:
    """Makes every other distribution fail to import. Returns the distribution of each hidden module."""
    kept = required([*roots, "pip"])
    hidden, shared = {}, set()
    for distribution in importlib.metadata.distributions():
        name = distribution.metadata["Name"]
        tops = {
            file.parts[0].partition(".")[0]
            for file in files_of(distribution)
            if file.suffix in (".py", ".so")
        }
        if normal(name) in kept:
            shared |= tops
        else:
            hidden.update(dict.fromkeys(tops, name))
    hidden = {
        top: name for top, name in hidden.items() if top and top not in shared and top not in sys.modules
    }
    find = PathFinder.find_spec

    def find_unless_hidden(fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return None if fullname in hidden and path is None else find(fullname, path, target)

    PathFinder.find_spec = staticmethod(find_unless_hidden)  # type: ignore[method-assign]
    return hidden


def packages(name: str, files: list[PurePosixPath]) -> tuple[list[str], list[str]]:
    """Those that a user installs the wheel for, and its other ones. Pure."""
    roots = {file.parent for file in files if file.name == "__init__.py"}
    roots |= {file.with_suffix("") for file in files if file.suffix == ".py" and len(file.parts) == 1}
    tops = [
        root
        for root in sorted(roots)
        if roots.isdisjoint(root.parents) and root.parts and all(map(str.isidentifier, root.parts))
    ]
    compiled = {folder for file in files if ".so" in file.suffixes for folder in file.parents}
    named = [top for top in tops if normal("_".join(top.parts)) == normal(name) or top in compiled]
    usable = [top for top in tops if top in named or not any(map(STRAYS.fullmatch, top.parts))]
    others = [top for top in usable if named and top not in named]
    return [".".join(top.parts) for top in named or usable], [".".join(top.parts) for top in others]
