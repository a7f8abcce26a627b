"""One compile of one C++ or CUDA file, as a value. Pure."""

from __future__ import annotations

import re
from dataclasses import dataclass

import flags

SUFFIXES = (".cpp", ".cc", ".cxx", ".cu")
DEPENDENCY_OPTIONS = {"-MF", "-MT", "-MQ", "--dependency-target-name"}
# With these a compiler reads or writes more than the preprocessor shows, or takes other steps.
UNUSUAL = re.compile(
    r"(^|[=, ])(@|-(-?keep|-?save-temps|-?dlto|-?lto|-coverage|fprofile|fauto-profile|ftest-coverage|fplugin"
    r"|gsplit-dwarf|fmodules|fstack-usage|fdump|fsanitize-|specs|Wp,|Wa,|P$|M$|MM$|E$|S$))"
)


@dataclass(frozen=True)
class Call:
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
