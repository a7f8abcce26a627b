"""Compile step: runs the package's own build, with wheelyard's wrappers in place of every compiler."""

from __future__ import annotations

import collections
import json
import os
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

import calls
import cross
import cuda_sources
import layout
import places
import stand_in_gpus
from step import OUT, STEP, WORK, Json, StepError, main, output_of, run, say, write_script

BIN = Path(places.BIN)
TREE = Path(places.TREE)
STATISTICS = Path(places.CCACHE_LOG)
USES_SCM = re.compile(r"setuptools[-_.]scm", re.IGNORECASE)
ALIASES = {"gcc": ["gcc", "cc"], "g++": ["g++", "c++"], "nvcc": ["nvcc"]}


def install_wrappers(compilers: Iterable[str], has_gpus: bool) -> None:
    wrappers = {"ninja": "ninja_wrapper", "on-cache-miss": "on_miss"}
    wrappers |= {"nvidia-smi": "nvidia_smi"} if has_gpus else {}
    wrappers |= {name: f"compiler {tool}" for tool in compilers for name in ALIASES[tool]}
    for name, wrapper in wrappers.items():
        # Packages take the toolkit to be the folder above nvcc's.
        folder = Path(places.CUDA_HOME, "bin") if name == "nvcc" else BIN
        write_script(folder / name, f'#!/bin/sh\nexec /usr/bin/python3 -E -S {STEP}/wrap.py {wrapper} "$@"\n')


def link_into(folder: Path, patterns: list[str]) -> None:
    """Links all that the patterns match. The first of each name wins."""
    folder.mkdir(parents=True, exist_ok=True)
    for pattern in patterns:
        for path in sorted(Path("/").glob(pattern.lstrip("/"))):
            # NVIDIA's wheels have libX.so.13 and no libX.so, which is the name that the linker looks for.
            for name in {path.name, re.sub(r"\.so(\.\d+)+$", ".so", path.name)}:
                if not os.path.lexists(folder / name):
                    (folder / name).symlink_to(path)


def copy_source(request: Json) -> None:
    """Some builds change or delete parts of their source."""
    run("copying the source", ["cp", "--archive", f"{places.SOURCE}/root", TREE])
    git = ["git", "-C", str(TREE)]
    if request["is_clone"]:
        # `patches` would make it dirty, and so give it another version.
        patched = output_of("reading the clone", [*git, "diff", "--name-only", "-z", "--ignore-submodules"])
        output_of("reading the clone", [*git, "update-index", "--assume-unchanged", "-z", "--stdin"], patched)
        run("reading the clone", [*git, "status"], quiet=True)
    elif any(map(USES_SCM.match, request["build_requires"])) and not (TREE / "PKG-INFO").exists():
        # setuptools-scm takes package data from git, and a folder is copied without its .git.
        for command in (["init"], ["add", "--all"]):
            run("listing the source for setuptools-scm", [*git, *command], quiet=True)


def lines_of(file: str) -> list[str]:
    return Path(file).read_text().splitlines() if os.path.exists(file) else []


def review(request: Json, wheel: Path, result: Json) -> None:
    """Looks at how a build that says it succeeded came to its wheel."""
    made = [calls.Call(**json.loads(line)) for line in lines_of(places.CALL_LOG)]
    if routine := sum(call.is_routine_probe and call.status != 0 for call in made):
        say(f"the build system's own trials of the compiler: {routine} failed")
    found = calls.review(made, request["optional_files"], calls.is_shipped)
    if found.lost:
        result["lost"] = found.lost
        raise StepError(
            f"the build went on without {calls.some_of(found.lost)}, for which the compiler failed"
        )
    questions = set(lines_of(places.GPU_QUESTIONS))
    result["notes"] = [*stand_in_gpus.notes(layout.machine(request), questions), *found.notes]

    real = [call for call in made if call.status == 0 and not call.is_probe(calls.is_shipped)]
    compiled = {source for call in real for source in call.sources}
    used_cuda = any(call.uses_cuda for call in real)
    project = TREE / request["subdir"]
    facts, result["has_native_code"] = cuda_sources.survey(TREE, project, wheel, compiled, used_cuda)
    result["kernels"], result["kernel_file"] = cuda_sources.verdict(facts)


def report_shortcuts(result: Json) -> None:
    files = collections.defaultdict(list)
    for line in lines_of(places.SHORTCUT_LOG):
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
    has_gpus = bool(rules["machine"]["devices"])
    install_wrappers(rules["programs"], has_gpus)
    for name, target in layout.links(request).items():
        (BIN / name).symlink_to(target)
    for folder, patterns in layout.cuda_home(request).items():
        link_into(Path(places.CUDA_HOME, folder), patterns)
    if request["is_cross"]:
        cross.prepare(request)
    if has_gpus:
        stand_in_gpus.make_libraries(rules["machine"], layout.tool(request, ""))


def run_backend(request: Json, result: Json) -> None:
    """Builds the tree as it stands."""
    dist, answer = WORK / "dist", WORK / "answer.json"
    dist.mkdir()
    backend = [f"{places.PYTHON}/bin/python", f"{STEP}/backend.py", places.REQUEST]
    try:
        run("the package's build", [*backend, dist, answer], cwd=TREE / request["subdir"])
    finally:
        report_shortcuts(result)
    if answer.exists():
        result.update(json.loads(answer.read_text()))
        if "missing" in result:
            say("the build backend also asks for " + ", ".join(result["missing"]))
        return

    wheels = list(dist.glob("*.whl"))
    if len(wheels) != 1:
        raise StepError(f"the package's build made {len(wheels)} wheels, not one")
    if wheels[0].is_file() and zipfile.is_zipfile(wheels[0]):  # the builder says what else is wrong with it
        review(request, wheels[0], result)
    run("collecting the wheel", ["mv", wheels[0], OUT / "wheel"])
    result["wheel"] = wheels[0].name


def build(request: Json, result: Json) -> None:
    lay_out(request)
    copy_source(request)
    run_backend(request, result)


if __name__ == "__main__":
    main(build)
