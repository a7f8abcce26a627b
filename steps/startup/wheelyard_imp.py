"""The part of `imp` that setup.py files use. Python 3.12 removed that module."""

import importlib.machinery
import importlib.util
import sys
from types import ModuleType

new_module = ModuleType


def load_source(name: str, path: str) -> ModuleType:
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def find_module(name: str) -> tuple[None, str, None]:
    """Only for whether a module is there, and where."""
    spec = importlib.util.find_spec(name)
    if spec is None:
        raise ImportError(f"No module named {name!r}")
    return None, next(iter(spec.submodule_search_locations or [spec.origin or ""])), None
