"""A source as a value, and a repair that rewrites one."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

CXX = re.compile(r"\.(cu|cuh|cpp|cc|cxx|c\+\+|h|hh|hpp|hxx|inl|inc|ipp|tpp|cuinl)$")
CMAKE = re.compile(r"(^|/)CMakeLists\.txt$|\.cmake$")
TEXT = re.compile(rf"{CXX.pattern}|{CMAKE.pattern}|\.(py|toml|cfg)$|requirements[^/]*\.txt$")

Files = dict[str, str]


@dataclass(frozen=True)
class Tree:
    """Paths start at the source's root. Texts are Latin-1, so that every byte survives."""

    texts: Files  # of the files that match TEXT
    others: frozenset[str] = field(default_factory=frozenset)
    project: str = ""  # the folder that is built
    cuda: int = 0  # the cell's major version, if it has CUDA

    def at(self, name: str) -> str:
        """The path of one of the project's files."""
        return str(PurePosixPath(self.project, name))

    def names(self) -> list[str]:
        return sorted({*self.texts, *self.others})

    def matching(self, kind: re.Pattern[str]) -> Files:
        return {name: text for name, text in self.texts.items() if kind.search(name)}

    def with_files(self, files: Files) -> Tree:
        return replace(self, texts=self.texts | files)

    def only_changed(self, files: Files) -> Files:
        return {name: text for name, text in files.items() if text != self.texts.get(name)}


@dataclass(frozen=True)
class Rewrite:
    id: str
    symptom: str  # a pattern for the errors that call for it
    note: str  # with a place for the {files}
    change: Callable[[Tree], Files]
    # What it changes cannot compile wherever it is used, so it joins any other repair without a symptom.
    is_evident: bool = False
