"""What the hooks need of pip's internals, the same from 23.0 on. Those objects are untyped here."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any

_PARTS = (
    ("cli.base_command", "Command", ("parse_args",)),
    (
        "resolution.resolvelib.resolver",
        "Resolver",
        ("resolve", "factory", "_result", "upgrade_strategy", "ignore_dependencies"),
    ),
    (
        "resolution.resolvelib.factory",
        "Factory",
        (
            "_finder",
            "_installed_dists",
            "_link_candidate_cache",
            "get_wheel_cache_entry",
            "get_installation_error",
            "force_reinstall",
        ),
    ),
    (
        "index.package_finder",
        "PackageFinder",
        ("find_best_candidate", "process_project_url", "make_link_evaluator", "make_candidate_evaluator"),
    ),
    ("models.link", "Link", ("is_yanked", "is_hash_allowed")),
    ("models.candidate", "InstallationCandidate", ()),
    ("operations.prepare", "RequirementPreparer", ("prepare_linked_requirements_more", "build_isolation")),
    ("operations.prepare", "_get_prepared_distribution", ()),
    ("operations.prepare", "unpack_vcs_link", ()),
    ("req.constructors", "install_req_from_line", ()),
    ("req.req_install", "InstallRequirement", ("unpacked_source_directory", "local_file_path")),
)


def pip_module(name: str) -> Any:
    return importlib.import_module(f"pip._internal.{name}")


def missing_part() -> str | None:
    """It is asked before anything is patched."""
    for module, owner, names in _PARTS:
        try:
            found = getattr(pip_module(module), owner)
            members = {*dir(found), *found.__init__.__code__.co_names} if names else set()
        except (ImportError, AttributeError):
            return owner
        for name in names:
            if name not in members:
                return f"{owner}.{name}"
    return None


def requirement_from(line: str, **options: Any) -> Any:
    return pip_module("req.constructors").install_req_from_line(line, **options)


@contextlib.contextmanager
def replaced(owner: Any, **attributes: Any) -> Iterator[None]:
    originals = {name: getattr(owner, name) for name in attributes}
    try:
        for name, value in attributes.items():
            setattr(owner, name, value)
        yield
    finally:
        for name, value in originals.items():
            setattr(owner, name, value)


class Overlay:
    """Stands in for an object, with some of its attributes replaced."""

    def __init__(self, original: Any, **replacements: Any) -> None:
        self.__dict__.update(replacements, _original=original)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)
