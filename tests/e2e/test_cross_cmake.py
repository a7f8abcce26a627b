"""CMake projects that an x86_64 machine builds for aarch64, and for itself."""

import pytest

from support.builds import REPOSITORY, cells, matrix
from support.cuda_packages import has_note

pytestmark = [pytest.mark.docker, pytest.mark.full]

FOR_CUDA = "env: {CMAKE_ARGS: -DCOMPUTE_BACKEND=cuda}"
ALL_ANSWER = "import many_backends as m; assert m.library.libraries_that_answer() == 3"


def build(builder, name, check, settings="", arch="aarch64"):
    """Returns the log of a cell that is green, and whose wheel passed the Python in `check`."""
    source = f"source: {{path: '{REPOSITORY}/tests/packages/{name}'}}"
    axes = f"axes: {{cuda: [13.0], arch: [{arch}]}}"
    entry = f"name: {name}, {source}, {axes}, test: \"python -c '{check}'\", {settings}"
    builder.write_matrix(matrix(entry, torch="2.11"))
    builder.run("build", "--cores", "1")
    cell = cells(builder)[name]
    assert cell["wheel"]["filename"].endswith(f"manylinux_2_28_{arch}.whl")
    assert (cell["wheel"]["gpus"], cell["evidence"]) == (["9.0"], "tested")
    return builder.run("logs", name).stdout


@pytest.mark.parametrize("arch", ["aarch64", "x86_64"])
def test_cublas_cusparse_and_separable_compilation(builder, arch):
    assert " -dlink " in build(builder, "many-backends", ALL_ANSWER, FOR_CUDA, arch)


def test_add_and_an_arch_axis_are_all_that_it_takes(builder):
    builder.write_matrix(
        "axes: {torch: [2.11], python: [3.12], arch: [aarch64]}\ngpus: [9.0]\npackages: []\n"
    )
    builder.run("add", REPOSITORY / "tests/packages/many-backends", timeout=3600)
    builder.run("build")
    cell = cells(builder)["many-backends"]
    assert cell["wheel"]["filename"].endswith("manylinux_2_28_aarch64.whl")
    assert cell["wheel"]["gpus"] == ["9.0"] and has_note(cell, "-DCOMPUTE_BACKEND=cuda")


def test_a_build_without_torch_links_against_stubs(builder):
    log = build(builder, "many-backends", ALL_ANSWER, f"links_torch: false, {FOR_CUDA}")
    assert "/stubs/libcublas.so" in log


def test_a_setup_py_that_calls_cmake_for_the_static_runtime_the_driver_and_a_trial_run(builder):
    check = "from own_cmake import *; assert modern.gpu == 90 and legacy.names_errors()"
    build(builder, "own-cmake", check, "links_torch: false")


def test_a_module_that_finds_python_and_torch(builder):
    log = build(builder, "finds-torch", "import torch, finds_torch as m; assert len(m.device) == 4")
    assert "loaded finds_torch.cpython-312-aarch64-linux-gnu.so" in log
