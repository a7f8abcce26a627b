"""Compile step: runs the package's own build, with wheelyard's wrappers in place of every compiler."""

from __future__ import annotations

import collections
import contextlib
import json
import os
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import calls
import cross
import cuda_sources
import last_words
import layout
import places
import stand_in_gpus
from repairs import acting
from step import OUT, STEP, WORK, Json, StepError, main, output_of, run, say, write_script

BIN = Path(places.BIN)
TREE = Path(places.TREE)
GIT = ["git", "-C", str(TREE)]
USES_SCM = re.compile(r"setuptools[-_.]scm", re.IGNORECASE)
ALIASES = {"gcc": ["gcc", "cc"], "g++": ["g++", "c++"], "nvcc": ["nvcc"]}


def install_wrappers(compilers: Iterable[str], has_gpus: bool) -> None:
    wrappers = {"ninja": "ninja_wrapper", "on-cache-miss": "on_miss"}
    wrappers |= {"nvidia-smi": "nvidia_smi"} if has_gpus else {}
    wrappers |= {name: f"compiler {tool}" for tool in compilers for name in ALIASES[tool]}
    for name, wrapper in wrappers.items():
        # Packages take the toolkit to be the folder above nvcc's.
        folder = Path(places.CUDA_HOME, "bin") if name == "nvcc" else BIN
        write_script(folder / name, f'#!/bin/sh\nexec {sys.executable} -E -S {STEP}/wrap.py {wrapper} "$@"\n')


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
    if request["is_clone"]:
        hide_changes_from_git()
    elif any(map(USES_SCM.match, request["build_requires"])) and not (TREE / "PKG-INFO").exists():
        # setuptools-scm takes package data from git, and a folder is copied without its .git.
        for command in (["init"], ["add", "--all"]):
            run("listing the source for setuptools-scm", [*GIT, *command], quiet=True)


def hide_changes_from_git() -> None:
    """`patches` and repairs would make a clone dirty, and so give it another version."""
    changed = output_of("reading the clone", [*GIT, "diff", "--name-only", "-z", "--ignore-submodules"])
    output_of("reading the clone", [*GIT, "update-index", "--assume-unchanged", "-z", "--stdin"], changed)
    run("reading the clone", [*GIT, "status"], quiet=True)


@contextlib.contextmanager
def only_logged() -> Iterator[None]:
    """A crash in the search for a repair must not take the place of the build's own outcome."""
    try:
        yield
    except Exception as error:
        say(f"the search for a repair crashed with {error!r}")


@contextlib.contextmanager
def the_yard_s_work(result: Json) -> Iterator[None]:
    """The package is not blamed for what fails in here."""
    result["toolchain_fault"] = True
    yield
    del result["toolchain_fault"]


def lines_of(file: str) -> list[str]:
    return Path(file).read_text().splitlines() if os.path.exists(file) else []


def recorded_calls() -> list[calls.Call]:
    return [calls.Call(**json.loads(line)) for line in lines_of(places.CALL_LOG)]


def has_failed_for_stubs() -> bool:
    """A shard's build may well fail to link or to run what it left to the others."""
    failed = (call for call in recorded_calls() if call.status != 0 and call.sources)
    return bool(lines_of(places.STUB_LOG)) and all(call.is_probe(calls.is_shipped) for call in failed)


def review(request: Json, wheel: Path, log: str, result: Json) -> None:
    """Looks at how a build that says it succeeded came to its wheel."""
    made = recorded_calls()
    if routine := sum(call.is_routine_probe and call.status != 0 for call in made):
        say(f"the build system's own trials of the compiler: {routine} failed")
    found = calls.review(made, request["optional_files"], calls.is_shipped)
    if found.lost:
        result["lost"] = found.lost
        message = f"the build went on without {calls.some_of(found.lost)}, for which the compiler failed"
        raise StepError(": ".join([message, *filter(None, [last_words.of_compiler(log)])]), log)
    questions = set(lines_of(places.GPU_QUESTIONS))
    result["notes"] += [*stand_in_gpus.notes(layout.machine(request), questions), *found.notes]

    real = [call for call in made if call.status == 0 and not call.is_probe(calls.is_shipped)]
    compiled = {source for call in real for source in call.sources}
    used_cuda = any(call.uses_cuda for call in real)
    project = TREE / request["subdir"]
    facts, result["has_native_code"] = cuda_sources.survey(TREE, project, wheel, compiled, used_cuda)
    result["kernels"], result["kernel_file"] = cuda_sources.verdict(facts)
    with only_logged():
        acting.after_success(wheel, request, result)


def read_ccache_log() -> tuple[list[str], int]:
    """The names of the files that ccache had, and the number of those that it lacked."""
    hits, misses = [], 0
    for line in lines_of(places.CCACHE_LOG):  # a file's name, and then what happened to it
        if line.startswith("# "):
            file = line[2:]
        elif line in ("direct_cache_hit", "preprocessed_cache_hit"):
            hits.append(Path(file).name)
        misses += line in ("cache_miss", "recache")
    return hits, misses


def report_shortcuts(result: Json) -> None:
    files = collections.defaultdict(list)
    for line in lines_of(places.SHORTCUT_LOG):
        shortcut, file = json.loads(line)
        files[shortcut].append(Path(file).name)
    hits, misses = read_ccache_log()
    misses -= len(files["cached"])  # those that the second lookup found
    files["cached"] += hits
    for shortcut, names in files.items():
        if names:
            say(f"{shortcut}: {' '.join(sorted(names))}")
    result["cache_hits"], result["cache_misses"] = len(files["cached"]), misses
    result["shortcuts"] = {shortcut: len(names) for shortcut, names in files.items()}


def lay_out(request: Json) -> None:
    os.environ.update(layout.variables(request))
    rules = layout.wrapper_rules(request) | {"repairs": request["repairs"]}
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


def call_backend(request: Json, env: dict[str, str], result: Json) -> None:
    dist, answer = WORK / "dist", WORK / "answer.json"
    dist.mkdir()
    backend = [f"{places.PYTHON}/bin/python", f"{STEP}/backend.py", places.REQUEST]
    try:
        log = run("the package's build", [*backend, dist, answer], cwd=TREE / request["subdir"], env=env)
    except StepError:
        if not has_failed_for_stubs():
            raise
    finally:
        report_shortcuts(result)
        result["files"] = calls.file_costs(recorded_calls(), calls.is_shipped)
    if answer.exists():
        result.update(json.loads(answer.read_text()))
        if "missing" in result:
            say("the build backend also asks for " + ", ".join(result["missing"]))
        return
    if request["is_shard"]:
        return

    wheels = list(dist.glob("*.whl"))
    if len(wheels) != 1:
        raise StepError(f"the package's build made {len(wheels)} wheels, not one")
    if wheels[0].is_file() and zipfile.is_zipfile(wheels[0]):  # the builder says what else is wrong with it
        review(request, wheels[0], log, result)
    run("collecting the wheel", ["mv", wheels[0], OUT / "wheel"])
    result["wheel"] = wheels[0].name


def run_backend(request: Json, result: Json) -> None:
    """Builds the tree as it stands, with the request's repairs. After a failure, it proposes more."""
    env = dict(os.environ)
    with the_yard_s_work(result):
        result["notes"] = list(acting.apply(request, env))
    for note in result["notes"]:
        say(f"repair: {note}")
    if result["notes"] and request["is_clone"]:
        hide_changes_from_git()
    try:
        call_backend(request, env, result)
    except StepError as error:
        if fault := last_words.toolchain_fault(error.output):
            result["toolchain_fault"] = True
            raise StepError(fault, error.output) from error
        with only_logged():
            acting.after_failure(error.output, request, result)
        raise


def find_guess(request: Json, result: Json) -> None:
    """Runs the build as a user's would, up to its first download of a wheel or its first real compile."""
    env = {name: value for name, value in os.environ.items() if not name.endswith("FORCE_BUILD")}
    say("running the build only to see which wheel it asks for, so its errors mean nothing")
    with contextlib.suppress(StepError):
        call_backend(request, env | {"WHEELYARD_GUESS": places.GUESS}, result)
    if "missing" not in result:
        result.clear()
        result["guess"] = "".join(lines_of(places.GUESS))


def build(request: Json, result: Json) -> None:
    with the_yard_s_work(result):
        lay_out(request)
    copy_source(request)
    say(f"compiler jobs at once: {request['jobs']}")
    (find_guess if request["only_guess"] else run_backend)(request, result)


if __name__ == "__main__":
    main(build)
