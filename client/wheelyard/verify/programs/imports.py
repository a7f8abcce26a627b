"""Imports a package as a user would: imports.py MODULES LIBRARIES, each a JSON list."""

from __future__ import annotations

import contextlib
import ctypes
import importlib
import json
import sys


def main(modules: list[str], libraries: list[str]) -> None:
    importlib.import_module("torch")
    for library in libraries:
        with contextlib.suppress(OSError):  # the package itself may load what this library needs
            ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    for module in modules:
        importlib.import_module(module)
    for library in libraries:
        ctypes.CDLL(library, ctypes.RTLD_GLOBAL)


if __name__ == "__main__":
    main(*map(json.loads, sys.argv[1:]))
