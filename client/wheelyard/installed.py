"""What is installed in this environment, read from its metadata."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from .cell import Cell
from .names import Variant, build_tag_of, fork_label, normal_name
from .target import Target


@dataclass(frozen=True)
class Installed:
    name: str
    version: str
    build_tag: str
    distribution: metadata.Distribution

    @property
    def variant(self) -> Variant | None:
        """None unless it came from a yard."""
        return Variant.parse(self.build_tag)

    @property
    def fork(self) -> str:
        """Its label, if it is a yard's fork. Others use the local part for their own ends, as in +cu124."""
        return fork_label(self.version) if self.variant else ""

    @property
    def is_own_build(self) -> bool:
        """Compiled from a repository, a folder or an archive, whose code may differ from the release's."""
        if self.variant:
            return False
        if not self.distribution.read_text("WHEEL"):
            return True  # by `setup.py install` or `develop`
        is_direct = self.distribution.read_text("direct_url.json") is not None
        return is_direct and not re.fullmatch(r"https?://.*\.whl", self.origin)

    @property
    def origin(self) -> str:
        """The address that it was installed from. Empty if an index served it."""
        try:
            return str(json.loads(self.distribution.read_text("direct_url.json") or "")["url"])
        except (ValueError, LookupError, TypeError):
            return ""

    @property
    def release(self) -> tuple[str, str, str]:
        return self.name, self.version, self.build_tag

    def came_from(self, filename: str) -> bool:
        name, version = filename.split("-")[:2]
        return (normal_name(name), version, build_tag_of(filename)) == self.release

    def is_wheel_of(self, cell: Cell) -> bool:
        return cell.wheel is not None and self.came_from(cell.wheel)

    def is_for_other_torch(self, target: Target) -> bool:
        """By its build tag. A yard may still know that the wheel fits more than one flavour."""
        return self.variant is not None and not target.is_variant(self.variant)

    def libraries(self) -> list[Path]:
        files = self.distribution.files or []
        return [Path(str(file.locate())) for file in files if re.search(r"\.so(\.\d+)*$", file.name)]


def find_installed(name: str) -> Installed | None:
    try:
        return read_distribution(metadata.distribution(name.replace("-", "_")))
    except metadata.PackageNotFoundError:
        return None


def missing_whole(cell: Cell) -> str | None:
    """Some wheels are only a part of what people import. Names that package, unless it is installed."""
    name = re.split(r"[^\w.-]", cell.requirement)[0]
    return name if name and find_installed(normal_name(name)) is None else None


def all_installed() -> list[Installed]:
    """Sorted by name. Of two with one name, the one that Python imports."""
    by_name: dict[str, Installed] = {}
    for distribution in metadata.distributions():
        if installed := read_distribution(distribution):
            by_name.setdefault(installed.name, installed)
    return [by_name[name] for name in sorted(by_name)]


def read_distribution(distribution: metadata.Distribution) -> Installed | None:
    if not (distribution.read_text("METADATA") or distribution.read_text("PKG-INFO")):
        return None  # the remains of an interrupted install
    build = re.search(r"^Build:\s*(\S+)", distribution.read_text("WHEEL") or "", re.MULTILINE)
    name = normal_name(distribution.metadata["Name"])
    return Installed(name, distribution.version, build[1] if build else "", distribution)
