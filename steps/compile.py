"""Compile step: runs the package's own build, with wheelyard's wrappers in place of every compiler."""

from __future__ import annotations

import collections
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

import layout
import places
from step import OUT, STEP, WORK, Json, StepError, main, run, say, write_script

BIN = Path(places.BIN)
SHORTCUTS = Path(places.SHORTCUT_LOG)
STATISTICS = Path(places.CCACHE_LOG)
HEADER_SUFFIXES = {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ""}
ALIASES = {"gcc": ["gcc", "cc"], "g++": ["g++", "c++"], "nvcc": ["nvcc"]}


def install_wrappers(compilers: Iterable[str]) -> None:
    wrappers = {"ninja": "ninja_wrapper", "on-cache-miss": "on_miss"}
    wrappers |= {name: f"compiler {tool}" for tool in compilers for name in ALIASES[tool]}
    for name, wrapper in wrappers.items():
        write_script(BIN / name, f'#!/bin/sh\nexec /usr/bin/python3 -E -S {STEP}/wrap.py {wrapper} "$@"\n')


def link_into(folder: Path, patterns: list[str]) -> None:
    """Links all that the patterns match. The first of each name wins."""
    folder.mkdir(parents=True, exist_ok=True)
    for pattern in patterns:
        for path in sorted(Path("/").glob(pattern.lstrip("/"))):
            # NVIDIA's wheels have libX.so.13 and no libX.so, which is the name that the linker looks for.
            for name in {path.name, re.sub(r"\.so(\.\d+)+$", ".so", path.name)}:
                if not (folder / name).is_symlink():
                    (folder / name).symlink_to(path)


def list_headers() -> None:
    """ccache hashes this list, since it cannot see that a new header hides one that was read before."""
    files = (path for folder in (WORK / "src", Path(places.SYSTEM, "include")) for path in folder.rglob("*"))
    names = sorted(str(path) for path in files if path.suffix in HEADER_SUFFIXES)
    Path(places.HEADER_LIST).write_text(json.dumps(names))


def report_shortcuts(result: Json) -> None:
    files = collections.defaultdict(list)
    for line in SHORTCUTS.read_text().splitlines() if SHORTCUTS.exists() else []:
        shortcut, file = json.loads(line)
        files[shortcut].append(Path(file).name)
    for shortcut, names in files.items():
        say(f"{shortcut}: {' '.join(sorted(names))}")
    counts = {shortcut: len(names) for shortcut, names in files.items()}
    events = STATISTICS.read_text().split() if STATISTICS.exists() else []
    second_chances = counts.get("cached", 0)
    hits = events.count("direct_cache_hit") + events.count("preprocessed_cache_hit") + second_chances
    result["cache_hits"], result["cache_misses"] = hits, events.count("cache_miss") - second_chances
    result["shortcuts"] = counts | {"cached": hits}


def lay_out(request: Json) -> None:
    os.environ.update(layout.variables(request))
    rules = layout.wrapper_rules(request)
    Path(places.RULES).write_text(json.dumps(rules))
    install_wrappers(rules["programs"])
    for name, target in layout.links(request).items():
        (BIN / name).symlink_to(target)
    for folder, patterns in layout.cuda_home(request).items():
        link_into(Path(places.CUDA_HOME, folder), patterns)
    if request["is_cross"]:
        Path(places.CROSS_FILE).write_text(layout.cross_file(request))


def build(request: Json, result: Json) -> None:
    lay_out(request)
    # Some builds change or delete parts of their source.
    run("copying the source", ["cp", "--archive", f"{places.SOURCE}/root", WORK / "src"])
    list_headers()

    dist, missing = WORK / "dist", WORK / "missing.json"
    dist.mkdir()
    backend = [f"{places.PYTHON}/bin/python", f"{STEP}/backend.py", places.REQUEST]
    try:
        run("the package's build", [*backend, dist, missing], cwd=WORK / "src" / request["subdir"])
    finally:
        report_shortcuts(result)
    if missing.exists():
        result["missing"] = json.loads(missing.read_text())
        say("the build backend also asks for " + ", ".join(result["missing"]))
        raise StepError("the build backend's requirements are missing")

    wheels = list(dist.glob("*.whl"))
    if len(wheels) != 1:
        raise StepError(f"the package's build made {len(wheels)} wheels, not one")
    run("collecting the wheel", ["mv", wheels[0], OUT / "wheel"])
    result["wheel"] = wheels[0].name


if __name__ == "__main__":
    main(build)
