"""The packages of tests/packages, each of which fails on an ordinary machine."""

import io
import shutil
import zipfile

import pytest

from support.builds import REPOSITORY, cells, commit_all, matrix

pytestmark = pytest.mark.docker

PACKAGES = REPOSITORY / "tests/packages"
NVCC_12_1 = {"torch": "2.2.2", "python": "3.11"}


def entry(name, more=""):
    return f"name: {name}, source: {{path: '{PACKAGES / name}'}}, {more}"


def python_test(code):
    return f"test: \"python -c '{code}'\""


@pytest.mark.full
def test_cxx_only_with_cuda_headers_libaio_cmake_and_a_home(builder):
    test = python_test("import host_only; assert host_only.probe(0) == 1")
    builder.write_matrix(matrix(entry("host-only", f"system: [libaio], {test}"), **NVCC_12_1))
    builder.run("build")
    cell = cells(builder)["host-only"]
    assert cell["flavour"] == "2.2.2+cu121"
    wheel = builder.serve("--no-build").get(cell["wheel"]["url"]).read()
    assert any("libaio" in name for name in zipfile.ZipFile(io.BytesIO(wheel)).namelist())


@pytest.mark.full
def test_headers_of_the_compiler_cudnn_and_nccl(builder):
    test = python_test("import torch, all_headers as m; assert (m.cudnn, m.nccl) == (9, 2)")
    builder.write_matrix(matrix(entry("all-headers", test)))
    builder.run("build")
    assert cells(builder)["all-headers"]["evidence"] == "tested"


@pytest.mark.full
def test_a_captured_structured_binding_is_repaired_and_that_is_remembered(builder):
    repository = builder.folder / "repository"
    shutil.copytree(PACKAGES / "bindings", repository / "kernels/bindings")
    commit_all(repository)
    source = f"name: bindings, source: {{git: '{repository}', subdir: kernels/bindings}}"
    builder.write_matrix(matrix(source, **NVCC_12_1))
    builder.run("build")
    cell = cells(builder)["bindings"]
    assert (cell["attempt"]["repairs"], cell["wheel"]["gpus"]) == (["c++20"], ["9.0"])
    assert "trying again" in builder.run("logs", "bindings").stdout

    builder.write_matrix(matrix(source + ", env: {AGAIN: '1'}", **NVCC_12_1))
    builder.run("build")
    assert cells(builder)["bindings"]["attempt"]["repairs"] == ["c++20"]
    assert "trying again" not in builder.run("logs", "bindings").stdout


@pytest.mark.full
def test_a_macro_that_breaks_cuda_s_headers_is_red_until_patched(builder):
    builder.write_matrix(matrix(entry("half-macro"), **NVCC_12_1))
    builder.run("build", status=1)
    diagnosis = cells(builder)["half-macro"]["attempt"]["diagnosis"]
    assert diagnosis["cause"] == "source-toolchain-drift"
    assert "patches" in diagnosis["remedy"]

    builder.write_matrix(matrix(entry("half-macro", f"patches: ['{PACKAGES}/half-macro.diff']"), **NVCC_12_1))
    builder.run("build")


@pytest.mark.full
def test_a_cmake_library_without_torch_for_aarch64(builder):
    test = python_test("import no_torch; assert no_torch.half_size() == 2")
    settings = f"links_torch: false, axes: {{cuda: [13.2], arch: [aarch64]}}, {test}"
    builder.write_matrix(matrix(entry("no-torch", settings), torch="2.14"))
    builder.run("build")
    cell = cells(builder)["no-torch"]
    assert cell["wheel"]["filename"].endswith("-py3-none-manylinux_2_28_aarch64.whl")
    assert (cell["wheel"]["gpus"], cell["attempt"]["toolchain"]["nvcc"][:4]) == (["9.0"], "13.2")
