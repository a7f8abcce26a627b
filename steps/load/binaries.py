"""Loads the compiled modules that importing the package left unloaded, each in a way that a user could."""

from __future__ import annotations

import ctypes
import importlib
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from trial import Trial, attempt


class Binary(NamedTuple):
    path: str  # within the wheel
    module: str  # empty if Python cannot import it
    file: str


def load_file(binary: Binary) -> None:
    ctypes.CDLL(binary.file)  # binds every symbol now
    if binary.module:
        loader = importlib.machinery.ExtensionFileLoader(binary.module, binary.file)
        spec = importlib.util.spec_from_loader(binary.module, loader, origin=binary.file)
        assert spec
        try:
            instance = importlib.util.module_from_spec(spec)
        except SystemError as error:
            # Libraries for torch.ops.load_library carry a dummy PyInit function that returns NULL.
            if "without raising an exception" not in str(error):
                raise
        else:
            sys.modules[binary.module] = instance
            loader.exec_module(instance)


def load_after(earlier: list[Binary], binary: Binary) -> None:
    for other in earlier:
        ctypes.CDLL(other.file, ctypes.RTLD_GLOBAL)
        if other.module not in sys.modules:
            load_file(other)
    load_file(binary)


def is_loaded(binary: Binary) -> bool:
    """A module whose start failed is in memory too, so only Python's own list counts for one."""
    # A package may load its module under another name.
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    if binary.module in sys.modules or binary.file in files:
        return True
    return not binary.module and os.path.realpath(binary.file) in Path("/proc/self/maps").read_text()


def ways(
    binary: Binary, loaded: dict[Binary, list[Binary]]
) -> Iterator[tuple[list[Binary], Callable[[], object]]]:
    """Each with the binaries that it loads first."""
    if binary.module and binary.module.partition(".")[0] in sys.modules:
        yield [], lambda: importlib.import_module(binary.module) and None
    chains = [[], *([*earlier, other] for other, earlier in loaded.items())]
    for chain in [*chains, list(loaded)] if len(loaded) > 1 else chains:
        yield chain, partial(load_after, chain, binary)


def load_each(binaries: list[Binary], wanted: list[Binary]) -> dict[str, Trial]:
    """Returns the first failure of each of `wanted` that loads in no way. Any of `binaries` may help."""
    loaded: dict[Binary, list[Binary]] = {binary: [] for binary in binaries if is_loaded(binary)}
    failures: dict[str, Trial] = {}
    tried: set[tuple[Binary, ...]] = set()
    count = -1
    while count < len(loaded):
        count = len(loaded)
        for binary in (binary for binary in binaries if binary not in loaded):
            for earlier, way in ways(binary, loaded):
                if earlier and (binary, *earlier) in tried:
                    continue
                tried.add((binary, *earlier))
                trial = attempt(way)
                if trial.failure is None:
                    trial.show()
                    loaded[binary] = earlier
                    break
                failures.setdefault(binary.path, trial)
    for binary in (binary for binary in wanted if binary in loaded):
        after = "".join(f", after {other.path}" for other in loaded[binary])
        print(f"wheelyard: loaded {binary.path}{after}", flush=True)
    return {binary.path: failures[binary.path] for binary in wanted if binary not in loaded}
