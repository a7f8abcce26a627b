"""Modules that have every attribute and do nothing, for a setup.py that is only asked for its metadata."""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any


class Anything:
    def __getattr__(self, name: str) -> Anything:
        if name.startswith("__") and name not in ("__version__", "__file__"):
            raise AttributeError(name)
        return self

    def __call__(self, *values: Any, **options: Any) -> Anything:
        return self

    __getitem__ = __truediv__ = __call__

    def __add__(self, other: Any) -> Any:
        return other

    __radd__ = __add__

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __mro_entries__(self, bases: Any) -> tuple[()]:
        return ()

    def __str__(self) -> str:
        return "stand-in"  # which is no version, so none is made up

    __fspath__ = __str__


class Finder(importlib.abc.Loader):
    def __init__(self, names: list[str]) -> None:
        self.names = names

    def find_spec(self, name: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        is_wanted = name.partition(".")[0] in self.names
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if is_wanted else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(__getattr__=Anything().__getattr__, __file__="stand-in")


def install(names: list[str]) -> None:
    """A real module of such a name still wins."""
    sys.meta_path.append(Finder(names))
