"""Compiles a file that ccache does not have: on_miss.py COMPILER ARGUMENT...

ccache goes by the headers that were read, so it misses for each Python. This goes by what is left of them.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Protocol

import call
import store
from calls import is_signal
from context import core, record, rules, takes, under_shell
from host_steps import HostSteps
from nvcc_steps import NvccSteps
from unit import Unit, digest_of


class Steps(Protocol):
    def preprocess(self) -> list[Unit]:
        """One for each pass over the file. None at all if it cannot be compiled in steps."""

    def compile(self, units: list[Unit], is_trial: bool) -> int:
        """Returns the exit status. A trial that fails prints nothing."""


def compile_whole(command: list[str]) -> int:
    with core():
        return subprocess.run(under_shell(command)).returncode


def compile_in_steps(asked: call.Call, steps: Steps, units: list[Unit]) -> int:
    def key_of(units: list[Unit]) -> str:
        # Not the working folder, which torch names after the Python.
        setting = [rules()["toolchain_id"], asked.compiler, os.path.abspath(asked.source), *asked.flags]
        return digest_of([*setting, *(unit.digest() for unit in units)])

    def make(units: list[Unit], key: str, is_trial: bool) -> int:
        if takes("cached") and store.fetch(key, asked.output):
            record("cached", asked.source)
            return 0
        status = steps.compile(units, is_trial)
        if status == 0:
            store.keep(key, asked.output)
        return status

    includes_python = takes("without_python") and any(unit.python_files for unit in units)
    if includes_python and not any(unit.uses_python() for unit in units):
        bare = [unit.without_python() for unit in units]
        key = key_of(bare)
        if not store.has(key + ".fails"):
            status = make(bare, key, is_trial=True)
            if status == 0:
                record("without_python", asked.source)
            if status == 0 or is_signal(status):  # a process that was killed would be killed again
                return status
            store.keep(key + ".fails")
    return make(units, key_of(units), is_trial=False)


def main(command: list[str]) -> int:
    asked = call.parse(command)
    if asked is None:
        return compile_whole(command)
    with tempfile.TemporaryDirectory() as folder:
        kind = NvccSteps if asked.compiler.endswith("nvcc") else HostSteps
        steps: Steps = kind(asked, Path(folder))
        units = steps.preprocess()
        if not units or any(b".incbin" in part.text for part in units[0].parts):
            return compile_whole(command)
        return compile_in_steps(asked, steps, units)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
