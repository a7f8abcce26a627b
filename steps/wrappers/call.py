"""One call of a compiler, as a value."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flags
import targets
from calls import LARGEST_PROBE, is_shipped

SUFFIXES = (".cpp", ".cc", ".cxx", ".cu")
DEPENDENCY_OPTIONS = {"-MF", "-MT", "-MQ", "--dependency-target-name"}
# With these a compiler reads or writes more than the preprocessor shows, or takes other steps.
UNUSUAL = re.compile(
    r"(^|[=, ])(@|-(-?keep|-?save-temps|-?dlto|-?lto|-coverage|fprofile|fauto-profile|ftest-coverage|fplugin"
    r"|gsplit-dwarf|fmodules|fstack-usage|fdump|fsanitize-|specs|Wp,|Wa,|P$|M$|MM$|E$|S$))"
)
ROUTINE_PROBE = re.compile(
    r"/(CMakeScratch|CMakeTmp|CompilerId\w+|meson-private|conftest)\b|/CMakeFiles/.*cmTC_"
)
MAIN = re.compile(rb"\bmain\s*\(")
ONE_STAGE = {"-c", "--compile", "-dc", "--device-c", "-S", *flags.SINGLE_TARGET_MODES}
LIBRARY = {"-shared", "--shared", "-dlink", "--device-link", "-lib", "--lib", "-r", "-fatbin", "--fatbin"}


@dataclass(frozen=True)
class Files:
    """What any call reads and writes, by absolute paths."""

    sources: list[str]
    output: str  # empty if it writes no file, as for --version
    makes_program: bool

    @property
    def name(self) -> str:
        return os.path.basename(self.sources[0] if self.sources else self.output)

    @property
    def is_routine_probe(self) -> bool:
        return bool(ROUTINE_PROBE.search(os.getcwd()) or ROUTINE_PROBE.search(self.output))

    def may_be_probe(self, arguments: list[str]) -> bool:
        """A program, or a scrap that the build has written and that uses none of the package's headers."""
        if self.is_routine_probe or self.makes_program:
            return True
        if len(self.sources) != 1 or any(word.startswith(("-I", "-isystem")) for word in arguments):
            return False
        source = Path(self.sources[0])
        if is_shipped(str(source)) or not source.is_file() or source.stat().st_size > LARGEST_PROBE:
            return False
        return b'#include "' not in source.read_bytes()

    def facts(self) -> dict[str, Any]:
        """A probe's source is soon gone, so it is read now."""
        texts = [Path(source).read_bytes() for source in self.sources if os.path.isfile(source)]
        found = {"has_main": any(map(MAIN.search, texts)), "size": sum(map(len, texts))}
        return vars(self) | found | {"is_routine_probe": self.is_routine_probe}


def files_of(arguments: list[str]) -> Files:
    rest = flags.without(DEPENDENCY_OPTIONS | {"-o", "--output-file", "-include"}, arguments)
    is_cuda = any(word in ("cu", "-x=cu") for word in rest)
    suffixes = (*SUFFIXES, ".c", ".C", ".c++", *[".cuh"] * is_cuda)
    sources = [os.path.abspath(word) for word in rest if word.endswith(suffixes) and not word.startswith("-")]
    output = "".join(targets.values_of({"-o", "--output-file"}, arguments)[-1:])
    makes_program = (ONE_STAGE | LIBRARY | flags.NOT_LINKING).isdisjoint(rest)
    if not output and sources and {"-E", "-M", "-MM", "-fsyntax-only"}.isdisjoint(rest):
        output = "a.out" if ONE_STAGE.isdisjoint(rest) else Path(sources[0]).with_suffix(".o").name
    return Files(sources, output and os.path.abspath(output), makes_program and bool(output))


@dataclass(frozen=True)
class Call:
    """One compile of one C++ or CUDA file."""

    compiler: str
    flags: list[str]  # all that decides the object
    source: str
    output: str
    depfile: str

    def command(self) -> list[str]:
        return [self.compiler, *self.flags, "-c", self.source, "-o", self.output, "-MD", "-MF", self.depfile]


def value_of(option: str, arguments: list[str]) -> str:
    return arguments[arguments.index(option) + 1] if option in arguments[:-1] else ""


def parse(command: list[str]) -> Call | None:
    """None unless the command is the usual kind, with a dependency file."""
    compiler, *arguments = command
    rest = flags.without(DEPENDENCY_OPTIONS | {"-o"}, arguments)
    sources = [argument for argument in rest if argument.endswith(SUFFIXES)]
    output, depfile = value_of("-o", arguments), value_of("-MF", arguments)
    is_usual = value_of("-x", rest) in ("", "cu") and not any(map(UNUSUAL.search, rest))
    if len(sources) != 1 or not output or not depfile or not is_usual:
        return None
    kept = [argument for argument in rest if argument not in {"-c", "-MD", "-MP", sources[0]}]
    return Call(compiler, kept, sources[0], output, depfile)
