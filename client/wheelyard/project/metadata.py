"""Compares what a wheel requires with what a project was locked with."""

from __future__ import annotations

import email
import hashlib
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from .layout import split_requirement

# In a package's build variables: the version and requirements that the project states in the yard's place.
STATED = "WHEELYARD_REQUIRES"


@dataclass(frozen=True)
class Metadata:
    name: str
    version: str
    requires: tuple[
        str, ...
    ]  # without torch, which a wheel from a yard pins to the one that it was built for
    requires_python: str
    extras: tuple[str, ...]

    @staticmethod
    def parse(content: bytes) -> Metadata:
        fields = email.message_from_string(content.decode(errors="replace"))
        requires = fields.get_all("Requires-Dist", [])
        return Metadata(
            name=split_requirement(fields["Name"])[0],
            version=fields["Version"],
            requires=tuple(one for one in requires if split_requirement(one)[0] != "torch"),
            requires_python=fields.get("Requires-Python", ""),
            extras=tuple(fields.get_all("Provides-Extra", [])),
        )

    @staticmethod
    def in_archive(file: Path | IO[bytes], member: str) -> Metadata:
        """`member` is a pattern for the end of a path in the archive's top folder."""
        with zipfile.ZipFile(file) as archive:
            name = next(one for one in archive.namelist() if re.fullmatch(f"[^/]+{member}", one))
            return Metadata.parse(archive.read(name))

    def beyond(self, other: Metadata) -> list[str]:
        known = set(map(_spelling, other.requires))
        return [one for one in self.requires if _spelling(one) not in known]

    @property
    def stamp(self) -> str:
        """The value of STATED for these requirements."""
        return f"{self.version} {digest(map(_spelling, self.requires))}"


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(set(texts))).encode()).hexdigest()[:12]


def _spelling(requirement: str) -> str:
    """The same for two ways of writing one requirement."""
    head, _, marker = re.sub(r"\s", "", requirement).replace("'", '"').partition(";")
    name, versions = split_requirement(head)
    extras = re.search(r"\[(.*?)\]", head)
    lists = [sorted(text.lower().split(",")) for text in (extras[1] if extras else "", versions)]
    return f"{name}{lists};{marker}"
