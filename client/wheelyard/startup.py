"""Runs from wheelyard.pth at every interpreter's start, so it imports nothing until it has to.

It waits for the import that shows the process to be pip, a build or a user of torch, and loads that hook.
"""

import os
import sys

_PIP_COMMANDS = {f"pip._internal.commands.{name}" for name in ("install", "download", "wheel", "lock")}
# How pip, uv and people run a setup.py.
_BUILD_PROGRAMS = ("_in_process.py", "-c", "setup.py")
_BUILD_EXT = "setuptools.command.build_ext"


class _Watcher:
    """An import finder that finds nothing."""

    def __init__(self) -> None:
        self._awaited = {"setuptools", "torch", *_PIP_COMMANDS}
        # An isolated build is about to swap the environment's packages for its own, torch included.
        self._own_path = list(sys.path)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name not in self._awaited:
            return
        if name in _PIP_COMMANDS:
            self._awaited -= _PIP_COMMANDS
            from .hooks import pip_seam

            pip_seam.attach(name.rpartition(".")[2])
            return
        self._awaited.remove(name)
        if name == "torch":
            try:
                from .hooks import stale_imports

                stale_imports.attach()
            except Exception:  # no hint is worth a failed import
                pass
        elif name == _BUILD_EXT:
            from .hooks import guess

            guess.explain_missing_toolkit()
        elif sys.argv and os.path.basename(sys.argv[0]) in _BUILD_PROGRAMS and os.path.isfile("setup.py"):
            from .hooks import guess

            guess.attach(self._own_path)
            self._awaited.add(_BUILD_EXT)


def arm() -> None:
    """May be called again: an isolated build reads each .pth twice."""
    if os.environ.get("WHEELYARD_DISABLE", "") not in ("", "0"):
        return
    if not any(isinstance(finder, _Watcher) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Watcher())
