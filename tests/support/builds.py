"""Helps the tests that build in a sandbox."""

import os
import subprocess
import textwrap
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
TOOLCHAINS = Path(os.environ.get("WHEELYARD_TEST_DATA", REPOSITORY / "build/test-data")) / "cache/toolchains"

MODULE = """
#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "NAME"};
PyMODINIT_FUNC PyInit_NAME() {
  PyObject* module = PyModule_Create(&definition);
  PyModule_AddIntConstant(module, "answer", ANSWER);
  return module;
}
"""


def share_toolchains(wheelyard):
    """Lets a new yard use the toolchains that earlier tests fetched."""
    TOOLCHAINS.mkdir(parents=True, exist_ok=True)
    (TOOLCHAINS / ".keep").touch()  # nor may a yard in the folder above trim them
    (wheelyard.folder / "yard/cache").mkdir(parents=True)
    (wheelyard.folder / "yard/cache/toolchains").symlink_to(TOOLCHAINS)
    return wheelyard


def installers_of(layer):
    return {file.read_text().strip() for file in layer.glob("root/site/*/INSTALLER")}


def own_toolchains(wheelyard):
    """Gives a yard that shares toolchains a folder of its own for them, which a test may damage or trim.
    The compilers are links to the shared ones, Python is a real copy, and no layer is on it yet."""
    write_package(wheelyard.folder / "first", "first")
    wheelyard.write_matrix(matrix(plain("first")))
    wheelyard.run("build", "--fetch-only")
    own = wheelyard.folder / "yard/cache/toolchains"
    own.unlink()
    own.mkdir()
    for layer in TOOLCHAINS.iterdir():
        if layer.name.startswith(("base-", "tools-", "gcc-", "cuda-")):
            (own / layer.name).symlink_to(layer)
        elif layer.name.startswith("cp312-x86_64") and "uv" not in installers_of(layer):
            subprocess.run(["cp", "--archive", layer, own], check=True)
    return own


def write_package(folder, name, before_setup="", code="", answer="42", setup_arguments=""):
    """A C++ extension without torch, which builds in seconds."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "module.cpp").write_text(code + MODULE.replace("NAME", name).replace("ANSWER", answer))
    (folder / "setup.py").write_text(
        f"{textwrap.dedent(before_setup)}\nfrom setuptools import Extension, setup\n"
        f"setup(name='{name}', version='1.0', ext_modules=[Extension('{name}', ['module.cpp'])],"
        f" {setup_arguments})\n"
    )
    return folder


def write_abi3(folder, **options):
    limited = "options={'bdist_wheel': {'py_limited_api': 'cp312'}}"
    setup = write_package(folder, "demo", setup_arguments=limited, **options) / "setup.py"
    setup.write_text(setup.read_text().replace("['module.cpp']", "['module.cpp'], py_limited_api=True"))


def matrix(*packages, torch="2.6", python="3.12", top=""):
    """Each package is the inside of a YAML flow map; its version is 1.0."""
    entries = "".join(f"  - {{versions: [1.0], {package}}}\n" for package in packages)
    return f"axes: {{torch: [{torch}], python: [{python}]}}\ngpus: [9.0]\n{top}\npackages:\n{entries}"


def plain(name, more=""):
    """The matrix entry for a package that `write_package` put in a folder of its name."""
    return f"name: {name}, source: {{path: {name}}}, links_torch: false, {more}"


def cells(wheelyard):
    """By package name."""
    return {cell["package"]: cell for cell in wheelyard.json("status")["cells"]}


def git(folder, *arguments):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-C", folder, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit_all(folder):
    git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=Change")


def containers_of(wheelyard):
    """The containers, running or not, that mount something of this yard."""
    listing = ["docker", "ps", "--all", "--no-trunc", "--format", "{{.ID}} {{.Mounts}}"]
    lines = subprocess.run(listing, check=True, capture_output=True, text=True).stdout.splitlines()
    return [line.split()[0] for line in lines if f"{wheelyard.folder}/" in line]


def steps_of(wheelyard):
    """What is there of this yard's steps in either sandbox: containers, and bwrap's process ids."""
    listing = subprocess.run(["ps", "-ww", "-C", "bwrap", "-o", "pid=,args="], capture_output=True, text=True)
    lines = listing.stdout.splitlines()
    return containers_of(wheelyard) + [line.split()[0] for line in lines if f"{wheelyard.folder}/" in line]


def torch_environment(folder, flavour, python):
    """A researcher's environment: real pip and the real torch of an earlier build, and no toolkit."""
    layers = TOOLCHAINS.glob(f"torch-{flavour}-{python}-x86_64-*/root")
    layer = next(root for root in layers if list(root.glob("site/psutil-*")))
    command = [layer / "bin/python", "-m", "venv", "--system-site-packages", "--without-pip", folder]
    subprocess.run(command, check=True)
    (folder / "bin/pip").write_text('#!/bin/sh\nexec python -m pip "$@"\n')
    (folder / "bin/pip").chmod(0o755)
    variables = {
        "PATH": f"{folder}/bin:/usr/bin:/bin",
        "HOME": str(folder),
        "PIP_NO_INDEX": "1",
        "PIP_CONFIG_FILE": os.devnull,
        "PYTHONDONTWRITEBYTECODE": "1",
    }

    def run(line, **more):
        done = subprocess.run(
            line, shell=True, cwd=folder, env=variables | more, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run
