"""Finds what a failed command said about its failure, and whether the toolchain is to blame. Pure."""

from __future__ import annotations

import re

import places

LONGEST = 300
COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@")
TOOL_ERROR = re.compile(
    r"^\S+(:\d+|\(\d+\)|, line \d+)[:;] (fatal |catastrophic |internal compiler )?(error|fatal)\b"
    r"|^\S*(cc1\w*|g\+\+|gcc|c\+\+|ninja|<command-line>): (fatal |internal compiler )?error: (?!ld returned)"
    r"|^(nvcc|ptxas|nvlink|fatbinary)\b.*\b(fatal|error) *:|^\S*\bld(\.\w+)?: (?!warning|.*: in function)"
    r"|undefined reference to|multiple definition of|^CMake Error|^LLVM ERROR|^\S+\.pyx:\d+:\d+: "
    r"|^cc1\w*: \w+ warnings being treated|^Segmentation fault|Internal Compiler Error"
)
EXCEPTION = re.compile(r"^([\w.]+\.)?\w*(Error|Exception|Exit|NotFound|Invalid\w+|Unavailable)(:|$)|^error: ")
# These only say that something else has failed.
WRAPPER = re.compile(
    r"CalledProcessError|Error compiling objects|Error building extension|(Compile|Link|Exec)Error"
    r"|^error: (command|Command|subprocess-exited|metadata-generation)|non-zero exit status"
    r"|^FAILED: |\*\*\* .*(Error \d|failed|Stop\.)|Configuring incomplete|^ninja: build stopped"
)
TRACEBACK = "Traceback (most recent call last):"
CRASH = re.compile(
    r"(?i:internal compiler error)(?!: (Killed|Terminated))|died due to signal (4|6|11)\b"
    r"|^LLVM ERROR(?!: out of)|Segmentation fault signal terminated program"
    rf"|({places.CUDA_HOME}|{places.CUDA}|{places.GCC}|{places.DRIVER})/[^\s:]+: "
    r".*(wrong format|not recognized)"
)


def lines_of(log: str) -> list[str]:
    return [line[:1000].rstrip() for line in COLOUR.sub("", log).splitlines()]


def message_at(lines: list[str], start: int) -> str:
    """CMake's messages, and many an exception's, go on below their first line."""
    if not lines[start].endswith(":"):
        return lines[start]
    more: list[str] = []
    for line in lines[start + 1 : start + 8]:
        if line.startswith(("Call Stack", "wheelyard: ", "-- ", "CMake ", TRACEBACK)):
            break
        more.append(line)
    return " ".join(" ".join([lines[start], *more]).split())


def tool_errors(lines: list[str]) -> list[int]:
    """Without those of the trials that a build made before the compile that ended it."""
    found = [number for number, line in enumerate(lines) if TOOL_ERROR.search(line)]
    found = [number for number in found if not lines[number].startswith("wheelyard: ")]
    failed = [number for number, line in enumerate(lines) if line.startswith("FAILED: ")]
    if failed and found and found[-1] > failed[0]:
        return [number for number in found if number > failed[0]]
    calls = [number for number, line in enumerate(lines) if line.startswith("wheelyard: ran: ")]
    start = max((number for number in calls if found and number < found[-1]), default=0)
    return [number for number in found if number >= start]


def exceptions(lines: list[str]) -> list[int]:
    """The line that ends a traceback is one, whatever its type is called."""
    found, in_traceback = [], False
    for number, line in enumerate(lines):
        ends_traceback = in_traceback and line[:1].strip() and not line.startswith("wheelyard: ")
        if (ends_traceback or EXCEPTION.search(line)) and not WRAPPER.search(line):
            found.append(number)
        in_traceback = line == TRACEBACK or (in_traceback and not ends_traceback)
    return found


def errors(log: str) -> list[str]:
    """Every message of a tool, and every exception."""
    lines = lines_of(log)
    found = {number for number, line in enumerate(lines) if TOOL_ERROR.search(line)} | {*exceptions(lines)}
    return [message_at(lines, number) for number in sorted(found)]


def telling_line(log: str) -> str:
    lines = lines_of(log)
    tools, raised = tool_errors(lines), exceptions(lines)
    ended_build = tools and any(map(WRAPPER.search, lines[tools[0] :]))
    if tools and (ended_build or not raised or raised[-1] < tools[0]):
        return message_at(lines, tools[0])
    said = [number for number, line in enumerate(lines) if line and not line.startswith((" ", "wheelyard: "))]
    said = [number for number in said if lines[number] != TRACEBACK and not WRAPPER.search(lines[number])]
    # An exception that was printed long before the end was survived.
    if raised and sum(number > raised[-1] for number in said) < 12:
        return message_at(lines, raised[-1])
    loud = [number for number in said[-12:] if re.search(r"(?i)error|fatal|not found|cannot", lines[number])]
    return lines[(loud or said)[-1]] if said else next(filter(None, reversed(lines)), "")


def tidy(line: str) -> str:
    line = " ".join(CREDENTIALS.sub("", line).replace(f"{places.TREE}/", "").split())
    return line if len(line) <= LONGEST else line[: LONGEST - 1] + "…"


def of(log: str) -> str:
    """One line, which is empty only if the log is."""
    return tidy(telling_line(log))


def of_compiler(log: str) -> str:
    """For a build that went on after the error."""
    lines = lines_of(log)
    return "".join(tidy(message_at(lines, number)) for number in tool_errors(lines)[:1])


def toolchain_fault(log: str) -> str:
    """The words of a wrapper or a compiler that crashed, or of a linker that was given the wrong library."""
    _, wrapper, rest = log.partition(f'{TRACEBACK}\n  File "{places.STEP}/wrap.py"')
    if wrapper:
        lines = lines_of(wrapper + rest)
        return "a compiler wrapper crashed with " + "".join(lines[each] for each in exceptions(lines)[:1])
    # After an error in the source, a crash is only its consequence.
    return of(log) if CRASH.search(telling_line(log)) else ""
