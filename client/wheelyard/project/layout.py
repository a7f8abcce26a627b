"""Finds the project, its tool, and what it says about the packages that it needs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..messages import BadInput
from ..names import fork_label, fork_pin, normal_name
from ..yard import Yard
from .toml_file import Table, TomlFile, table_at

TOOLS = ("uv", "poetry", "pdm")
# The names of the indexes and sources that are ours begin with this.
OURS = "wheelyard"
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^]]*\])?([^;]*)")


@dataclass(frozen=True)
class Project:
    folder: Path
    tool: str

    @property
    def file(self) -> Path:
        return self.folder / "pyproject.toml"

    @property
    def lock(self) -> Path:
        return self.folder / f"{self.tool}.lock"

    def members(self) -> list[Table]:
        """The pyproject.toml of the project, and of each member of its workspace."""
        return [TomlFile(folder / "pyproject.toml").data for folder in [self.folder, *_members(self.folder)]]

    def yard_url(self) -> str | None:
        """The yard that the project's settings name."""
        tools = table_at(TomlFile(self.file).data, "tool")
        for index in table_at(tools, self.tool).get("index" if self.tool == "uv" else "source", []):
            if is_ours(index, None) and (
                url := re.match(r"(.*)/(any-torch|whl/torch-)", index.get("url", ""))
            ):
                return url[1]
        return None


def find_project(start: Path, tool: str | None) -> Project:
    """The nearest project or, for a member of a uv workspace, that workspace."""
    folders = [folder for folder in (start, *start.parents) if (folder / "pyproject.toml").is_file()]
    if not folders:
        raise BadInput(
            f"there is no pyproject.toml in {start} or above it. "
            "Run this in your project's folder, or start a project with `uv init`."
        )
    if tool in (None, "uv"):
        for outer in folders[1:2]:
            if folders[0] in _members(outer):
                return Project(outer, "uv")
    return Project(folders[0], tool or _tool_of(folders[0]))


def _members(folder: Path) -> list[Path]:
    workspace = table_at(TomlFile(folder / "pyproject.toml").data, "tool", "uv", "workspace")

    def matches(key: str) -> set[Path]:
        patterns = (f"{pattern}/pyproject.toml" for pattern in workspace.get(key, []))
        return {file.parent.resolve() for pattern in patterns for file in folder.glob(pattern)}

    return sorted(matches("members") - matches("exclude") - {folder})


def _tool_of(folder: Path) -> str:
    data = TomlFile(folder / "pyproject.toml").data
    tables = table_at(data, "tool")
    # These keys belong to PDM's build backend, which projects of any tool use.
    has_settings = [tool for tool in TOOLS if table_at(tables, tool).keys() - {"build", "version"}]
    if str(table_at(data, "build-system").get("build-backend")).startswith("poetry"):
        has_settings = has_settings or ["poetry"]
    found = [tool for tool in TOOLS if (folder / f"{tool}.lock").exists()] or has_settings
    if len(found) > 1:
        raise BadInput(f"{folder} has files or settings of {' and '.join(found)}. Choose one with --tool.")
    if not found and ("pixi" in tables or (folder / "pixi.toml").exists()):
        raise BadInput(
            f"{folder} is a project of pixi, whose settings this command does not write. "
            "The yard's manual has them, on the page reference/installers.md."
        )
    return found[0] if found else "uv"


def is_ours(index: Table, yard: Yard | None) -> bool:
    """True for what we wrote, and for this yard's index of one torch, which our settings replace."""
    name, url = str(index.get("name", "")), re.sub(r"//[^/]*@", "//", str(index.get("url", "")), count=1)
    is_named = re.fullmatch(rf"{OURS}(-.*)?", name) is not None
    return is_named or (yard is not None and url.startswith(f"{yard.url}/whl/torch-"))


def index_name(*parts: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", "-".join(filter(None, [OURS, *parts])).lower())


def any_torch_index(yard: Yard, fork: str) -> str:
    return f"{yard.url}/any-torch{'~' if fork else ''}{fork}/simple/"


def split_requirement(text: str) -> tuple[str, str]:
    """The name, and the versions or `@URL`."""
    match = _REQUIREMENT.match(text)
    return (normal_name(match[1]), re.sub(r"[\s()]", "", match[2])) if match else ("", "")


def poetry_tables(data: Table) -> list[Table]:
    poetry = table_at(data, "tool", "poetry")
    groups = [table_at(poetry, "group", name, "dependencies") for name in table_at(poetry, "group")]
    return [table_at(poetry, "dependencies"), table_at(poetry, "dev-dependencies"), *groups]


def requirements(data: Table) -> Iterator[tuple[str, str]]:
    """What one pyproject.toml names, in any tool's syntax, as `split_requirement` gives it."""
    uv = table_at(data, "tool", "uv")
    lists = [
        table_at(data, "project").get("dependencies", []),
        *table_at(data, "project", "optional-dependencies").values(),
        *table_at(data, "dependency-groups").values(),
        *table_at(data, "tool", "pdm", "dev-dependencies").values(),
        *(uv.get(f"{kind}-dependencies", []) for kind in ("dev", "constraint", "override")),
    ]
    for texts in lists:
        yield from (split_requirement(text) for text in texts if isinstance(text, str))
    for table in poetry_tables(data):
        for name, value in table.items():
            for one in value if isinstance(value, list) else [value]:
                keys = one if isinstance(one, dict) else {"version": one}
                versions = re.sub(r"^(?=\d)", "==", str(keys.get("version", "")))
                yield normal_name(name), "@" if keys.keys() & {"git", "path", "url"} else versions


@dataclass(frozen=True)
class Choice:
    forks: dict[str, str]  # each package that comes from the yard, with its fork's label or nothing
    kept: list[str]  # the yard's packages that the project takes from elsewhere


def choose_packages(members: list[Table], yard: Yard, with_own_source: set[str]) -> Choice:
    named = [one for member in members for one in requirements(member)]
    versions = dict.fromkeys(yard.packages(), "")
    for name, wanted in named:
        if name != "torch" and (pin := fork_pin(wanted)) and yard.has_fork(name, pin, None):
            versions[name] = pin
    own = with_own_source | {name for name, wanted in named if wanted.startswith("@")}
    for member in members:
        own |= {
            normal_name(table_at(member, *keys).get("name", "")) for keys in [["project"], ["tool", "poetry"]]
        }
    forks = {name: fork_label(versions[name]) for name in sorted(versions.keys() - own)}
    return Choice(forks, sorted(versions.keys() & own))
