"""Runs nvcc with the targets that were chosen, and takes back an added one that does harm."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import NamedTuple

import flags
import kernels
from call import DEPENDENCY_OPTIONS, Files
from calls import is_signal
from context import rules, tell
from targets import Choice, Target, number

# Takes a compiler's arguments, and where its messages go. Returns its exit status.
Runner = Callable[[list[str], "int | None"], int]


class Outcome(NamedTuple):
    status: int
    added: list[Target]
    taken_back: list[Target]


def empty_kernels(output: str) -> dict[str, set[str]]:
    """By target. CUB brings one that is empty on purpose."""
    found: dict[str, set[str]] = {}
    for target, cubin in kernels.images(output, "elf"):
        code = kernels.machine_code(cubin) if number(target) >= 70 else {}
        names = {name for name in code if kernels.does_nothing(code[name]) and "EmptyKernel" not in name}
        if names:
            found.setdefault(target, set()).update(kernels.readable(names).values())
    return found


def own_working_kernels(arguments: list[str], own: list[Target]) -> set[str] | None:
    """Those that do something for any target that the file asked for. None if that cannot be told."""
    rest = flags.without(DEPENDENCY_OPTIONS | {"-o", "--output-file"}, arguments)
    rest = [argument for argument in rest if argument not in ("-MD", "-MMD", "-MP")]
    as_ptx = {Target(target.virtual, target.virtual, True) for target in own}
    with tempfile.TemporaryDirectory() as folder:
        command = [rules()["programs"]["nvcc"], *flags.with_targets(rest, as_ptx), "-o", f"{folder}/own"]
        if subprocess.run(command, capture_output=True).returncode != 0:
            return None
        texts = [text.decode(errors="replace") for _, text in kernels.images(f"{folder}/own", "ptx")]
    return set(kernels.readable(set().union(*map(kernels.working_kernels, texts))).values())


def emptying(arguments: list[str], files: Files, choice: Choice) -> list[Target]:
    """The added targets under which a kernel that works as its author built it does nothing."""
    if not files.sources or not os.path.isfile(files.output):
        return []
    empty = empty_kernels(files.output)
    # PTX is judged by the machine code that was made from it.
    by_virtual = {each.virtual: empty[each.code] for each in choice.targets() if each.code in empty}
    suspects = [target for target in choice.added if target.virtual in by_virtual]
    working = own_working_kernels(arguments, choice.own) if suspects else set()
    harmful = []
    for target in suspects:
        if emptied := by_virtual[target.virtual] if working is None else by_virtual[target.virtual] & working:
            tell(f"{files.name} is not compiled for {target}, where {min(emptied)} would do nothing")
            harmful.append(target)
    return harmful


def run_nvcc(arguments: list[str], files: Files, choice: Choice, run: Runner) -> Outcome:
    added = list(choice.added)
    if not added or not choice.own:
        return Outcome(run(flags.with_targets(arguments, choice.targets()), None), added, [])
    # What goes wrong for a target that the package never asked for is not the package's error.
    with tempfile.TemporaryFile() as messages:
        status = run(flags.with_targets(arguments, choice.targets()), messages.fileno())
        messages.seek(0)
        said = messages.read()
        if status == 0:
            harmful = emptying(arguments, files, choice)
        elif is_signal(status) or b"Killed" in said:
            harmful = []
        else:
            harmful = [target for target in added if all(target.code != own.code for own in choice.own)]
        if not harmful:
            sys.stderr.buffer.write(said)
            return Outcome(status, added, [])
    had_failed = status != 0
    status = run(flags.with_targets(arguments, choice.targets(harmful)), None)
    if had_failed and status == 0:
        tell(f"{files.name} compiles only without the added {', '.join(map(str, harmful))}")
    return Outcome(status, [target for target in added if target not in harmful], harmful)
