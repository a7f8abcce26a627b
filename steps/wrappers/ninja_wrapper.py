"""Stands in for ninja. For a build file that torch wrote, it announces the total and can join files.

Most of the time for a file goes to torch's headers, so compiling many as one unit costs little more than one.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import joining
import places
from context import record, rules, takes

NINJA = f"{places.TOOLS}/bin/ninja"
EDGE = re.compile(r"^build (\S+): (compile|cuda_compile) (\S+)$", re.MULTILINE)
SUFFIXES = {"compile": ".cpp", "cuda_compile": ".cu"}
FOLDER = Path(places.UNITY)
# The first bounds a compiler's memory. The second bounds the headers' share when idle cores get units.
MOST_FILES_IN_A_UNIT = 32
FEWEST_FILES_IN_A_FURTHER_UNIT = 16


def unit_count(files: int, jobs: int) -> int:
    return max(-(-files // MOST_FILES_IN_A_UNIT), min(jobs, files // FEWEST_FILES_IN_A_FURTHER_UNIT))


def unity_build(text: str, folder: Path, jobs: int) -> tuple[str, dict[Path, str], list[str]]:
    """The build file with its files joined, the sources that this needs, and the files that were joined.

    The first object of each group holds all of the group's code. The others are empty, and still linked.
    """
    replacements: dict[str, Path] = {}
    sources: dict[Path, str] = {}
    for rule, suffix in SUFFIXES.items():
        edges = [edge for edge in EDGE.finditer(text) if edge[2] == rule and edge[3].endswith(suffix)]
        count = unit_count(len(edges), jobs) if len(edges) > 1 else 0
        for number in range(count):
            group = edges[number::count]
            unit, empty = folder / f"{Path(group[0][3]).stem}_joined{number}{suffix}", folder / "empty.cpp"
            sources[unit] = "".join(f'#include "{edge[3]}"\n' for edge in group)
            sources[empty] = ""
            replacements.update({edge[1]: empty for edge in group} | {group[0][1]: unit})

    def replace(edge: re.Match[str]) -> str:
        source = replacements.get(edge[1])
        if source is None:
            return edge[0]
        return f"build {edge[1]}: {'compile' if source.suffix == '.cpp' else edge[2]} {source}"

    return (
        EDGE.sub(replace, text),
        sources,
        [edge[3] for edge in EDGE.finditer(text) if edge[1] in replacements],
    )


def changed_by_joining(sources: dict[Path, str]) -> str | None:
    listing = subprocess.run([NINJA, "-f", "joined.ninja", "-t", "compdb"], capture_output=True, check=True)
    for entry in json.loads(listing.stdout):
        files = re.findall('"(.*)"', sources.get(Path(entry["file"]), ""))
        if files and (changed := joining.obstacle(entry["command"], entry["file"], files)):
            return changed
    return None


def run_unity_build(text: str, arguments: list[str]) -> bool:
    joined, sources, files = unity_build(text, FOLDER, rules()["jobs"])
    if not files:
        return False
    for path, source in sources.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(source)
    Path("joined.ninja").write_text(joined)
    if changed := changed_by_joining(sources):
        print(f"wheelyard: joining would change {changed}; compiling the files one by one", flush=True)
        return False
    print(f"wheelyard: compiling {len(files)} files joined", flush=True)
    # The errors of a unit that does not compile are not the package's, so they stay out of the log.
    done = subprocess.run([NINJA, "-f", "joined.ninja", *arguments], capture_output=True)
    if done.returncode != 0:
        print("wheelyard: the files do not compile joined; compiling them one by one", flush=True)
        return False
    sys.stdout.buffer.write(done.stdout)
    for file in files:
        record("joined", file)
    return True


def wrap(arguments: list[str]) -> None:
    build_file = Path("build.ninja")
    text = build_file.read_text() if "-v" in arguments and build_file.is_file() else ""
    if total := len(EDGE.findall(text)):
        print(f"[0/{total}]", flush=True)
        if takes("joined") and run_unity_build(text, arguments):
            return
    os.execv(NINJA, [NINJA, *arguments])


if __name__ == "__main__":
    wrap(sys.argv[1:])
