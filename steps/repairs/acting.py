"""Applies repairs to the build's copy of the source and to its variables, and asks for the next ones."""

from __future__ import annotations

import os
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

import places
from calls import some_of
from cuda_sources import files_of
from repairs import deciding, switches
from repairs.tree import CMAKE, TEXT, Files, Tree
from step import WORK, Json

TREE, SITE = Path(places.TREE), Path(places.SITE)
PYBIND11 = WORK / "pybind11"
# In the place of pybind11's source. Its headers are torch's where there is a torch, since the two must agree.
PYBIND11_PROJECT = """\
set(PYBIND11_FINDPYTHON COMPAT CACHE STRING "")
set(Python_EXECUTABLE "{python}" CACHE FILEPATH "")
find_package(pybind11 CONFIG REQUIRED GLOBAL PATHS "{site}/pybind11" NO_DEFAULT_PATH)
set_property(TARGET pybind11::pybind11_headers PROPERTY INTERFACE_INCLUDE_DIRECTORIES "{folder}/include")
set(PYTHON_INCLUDE_DIRS "${{Python_INCLUDE_DIRS}}" CACHE INTERNAL "")
"""
NOTES = {
    "flags:no-werror": "its warnings were not taken for errors",
    "flags:dropped-gpus": "CMake's trials of nvcc got the cell's GPUs for targets that this CUDA has dropped",
}


def read(root: Path, request: Json) -> Tree:
    names = set(map(str, files_of(root)))
    texts = {
        name: (root / name).read_bytes().decode("latin-1") for name in sorted(filter(TEXT.search, names))
    }
    cuda = int(request["cuda"].partition(".")[0]) if request["has_cuda"] else 0
    return Tree(texts, frozenset(names - texts.keys()), request["subdir"], cuda)


def write(files: Files) -> None:
    """Each keeps its time, since ccache stores nothing for a file that has just changed."""
    for name, text in files.items():
        before = (TREE / name).stat()
        (TREE / name).chmod(before.st_mode | 0o200)
        (TREE / name).write_bytes(text.encode("latin-1"))
        os.utime(TREE / name, ns=(before.st_atime_ns, before.st_mtime_ns))


def append(env: dict[str, str], name: str, value: object, separator: str = ":") -> None:
    env[name] = separator.join(filter(None, [env.get(name), str(value)]))


def provide_pybind11(request: Json, env: dict[str, str]) -> str:
    owner = "torch" if request["has_torch"] else "pybind11"
    (PYBIND11 / "include").mkdir(parents=True, exist_ok=True)
    (PYBIND11 / "include/pybind11").unlink(missing_ok=True)
    (PYBIND11 / "include/pybind11").symlink_to(SITE / owner / "include/pybind11")
    project = PYBIND11_PROJECT.format(python=f"{places.PYTHON}/bin/python", site=SITE, folder=PYBIND11)
    (PYBIND11 / "CMakeLists.txt").write_text(project)
    append(env, "CPATH", PYBIND11 / "include")
    append(env, "CMAKE_PREFIX_PATH", SITE / "pybind11")
    local = switches.Switch("cmake", "FETCHCONTENT_SOURCE_DIR_PYBIND11", str(PYBIND11))
    for name, text in read(TREE, request).matching(CMAKE).items():
        if deciding.DOWNLOADS_PYBIND11.search(text):
            write({name: switches.after_default(local, text)})
    return f"it was given {'the pybind11 of torch' if owner == 'torch' else 'pybind11'}, as it brings none"


def turn_on(switch: switches.Switch, request: Json, env: dict[str, str]) -> str:
    if not deciding.may_switch(request) or switches.is_the_operators(switch, request):
        return ""
    if switch.kind == "env":
        env[switch.name] = switch.value
    else:
        write(switches.with_default(read(TREE, request), switch))
        if request["backend"].startswith("scikit_build_core"):  # over a default in pyproject.toml
            append(env, "CMAKE_ARGS", switch, " ")
    return f"it was built with {switch}, without which it has no device code"


def apply_one(repair: str, request: Json, env: dict[str, str]) -> str:
    """Returns its note, or nothing if there was nothing to do."""
    kind, _, what = repair.partition(":")
    if found := switches.of([repair]):
        return turn_on(found[0], request, env)
    if kind == "requires":
        return f"its build was given {what}, which it needs but does not ask for"
    if kind == "stand-in" and request["only_metadata"]:
        append(env, "WHEELYARD_STAND_INS", what)
        return f"a stand-in took the place of the module {what}"
    if (
        kind == "placeholder"
        and deciding.is_prose(os.path.normpath(what))
        and not os.path.lexists(TREE / what)
    ):
        (TREE / what).parent.mkdir(parents=True, exist_ok=True)
        (TREE / what).write_text("The package's source came without this file.\n")
        return f"a placeholder stood in for {what}, which its source lacks"
    if kind == "include-path":
        append(env, "CPATH", TREE / what)
        return f"its own folder {what} was added to the include path"
    if repair == "python-path:project":
        append(env, "PYTHONPATH", TREE / request["subdir"])
        return "its build was allowed to import from the project's folder"
    if repair == "provide:numpy":
        for folder in SITE.glob("numpy/*core/include"):
            append(env, "CPATH", folder)
        return "NumPy's headers were added to the include path"
    if repair == "provide:pybind11":
        return provide_pybind11(request, env)
    return NOTES.get(repair, "")


def apply(request: Json, env: dict[str, str]) -> Iterator[str]:
    """Changes the tree and `env`, and gives a note for each repair that did something."""
    if any(each.id in request["repairs"] for each in deciding.REWRITES):
        for rewrite, files in deciding.rewritten(read(TREE, request), request["repairs"]):
            if files:
                write(files)
                yield rewrite.note.format(files=some_of(files))
    yield from filter(None, (apply_one(repair, request, env) for repair in request["repairs"]))


def pristine(request: Json) -> Tree:
    return read(Path(places.SOURCE, "root"), request)


def report(proposal: deciding.Proposal | None, result: Json) -> None:
    if proposal:
        result["next_repairs"], result["repair_reason"] = proposal


def after_failure(log: str, request: Json, result: Json) -> None:
    tree = pristine(request)
    installed = {entry.name.partition(".")[0] for entry in SITE.iterdir()}
    installed |= getattr(sys, "stdlib_module_names", set())
    report(deciding.after_failure(log, tree, request, installed), result)
    if hint := deciding.hint_for(log, tree, request):
        result["hint"] = hint


def after_success(wheel: Path, request: Json, result: Json) -> None:
    """The builder takes the proposal only if it refuses the wheel."""
    if not deciding.may_switch(request):
        return
    tried = [each for each in switches.of(request["repairs"]) if not switches.is_the_operators(each, request)]
    if tried and result["kernels"] in ("none", "run_time"):
        # A switch must not get a wheel through the gate merely by making it call CUDA.
        result["kernels"], result["kernel_file"] = "doubtful", result["kernel_file"] or "its CUDA code"
    with zipfile.ZipFile(wheel) as archive:
        libraries = (name for name in archive.namelist() if ".so" in Path(name).suffixes)
        if any(b"\0.nv_fatbin\0" in archive.read(name) for name in libraries):
            return
    tree = pristine(request)
    report(deciding.next_switch(tree, request, "it has no device code"), result)
    result["switches"] = deciding.about_switches(tree, request)
