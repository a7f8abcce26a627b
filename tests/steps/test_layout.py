import json
import re
import subprocess
from pathlib import Path

import pytest

import cross
import layout
import places

REPOSITORY = Path(__file__).parents[2]
BUILD = {
    "version": "1.0",
    "env": {},
    "torch_id": "2.11.0+cu130",
    "arch": "x86_64",
    "is_cross": False,
    "triplet": "x86_64-conda-linux-gnu",
    "compilers_id": "abc",
    "has_cuda": True,
    "gpus": [
        {"code": "80", "version": "8.0", "ptx": False},
        {"code": "100f", "version": "10.0f", "ptx": True},
    ],
    "jobs": 3,
    "memory_per_job_mb": 1000,
    "cxx_standard": None,
    "shortcuts": ["cached"],
    "known_gpus": ["75", "80", "100", "100f"],
    "force_gpus": False,
    "cuda": "13.0",
    "is_clone": False,
    "is_shard": False,
    "image": None,
    "pythons_left": 1,
}
CROSS = BUILD | {"is_cross": True, "arch": "aarch64", "triplet": "aarch64-conda-linux-gnu"}


def test_torch_and_cmake_get_the_gpus_in_their_own_spellings():
    env = layout.variables(BUILD)
    assert (env["TORCH_CUDA_ARCH_LIST"], env["CUDAARCHS"]) == ("8.0;10.0+PTX", "80-real;100f")


def test_the_packages_variables_have_the_last_word():
    assert layout.variables(BUILD)["MAX_JOBS"] == "3"
    assert layout.variables(BUILD | {"env": {"MAX_JOBS": "6"}})["MAX_JOBS"] == "6"


def test_the_build_sees_one_device_for_each_target_unless_its_variables_hide_them():
    assert [(each["major"], each["minor"]) for each in layout.machine(BUILD)["devices"]] == [(8, 0), (10, 0)]
    assert layout.machine(BUILD | {"env": {"CUDA_VISIBLE_DEVICES": ""}})["devices"] == []


def test_only_a_source_without_git_is_told_its_version():
    assert layout.variables(BUILD)["SETUPTOOLS_SCM_PRETEND_VERSION"] == "1.0"
    assert "SETUPTOOLS_SCM_PRETEND_VERSION" not in layout.variables(BUILD | {"is_clone": True})


def test_a_cpu_build_sees_nothing_of_cuda():
    build = BUILD | {"has_cuda": False, "gpus": []}
    assert not [name for name in layout.variables(build) if "CUDA" in name]
    assert "nvcc" not in layout.wrapper_rules(build)["programs"]
    assert layout.cuda_home(build) == {}


def test_a_cross_build_runs_and_links_nothing_of_the_wrong_cpu():
    assert f"{places.PYTHON}/bin" in layout.variables(BUILD)["PATH"]
    assert f"{places.PYTHON}/bin" not in layout.variables(CROSS)["PATH"]
    of_toolkit = [glob for glob in layout.cuda_home(CROSS)["lib64"] if not glob.startswith(places.PYTHON)]
    assert of_toolkit == [f"{layout.TOOLKIT}/lib/cmake"]


def test_no_emulated_program_gets_glibc_s_tunables():
    assert "GLIBC_TUNABLES" in layout.variables(BUILD) and "GLIBC_TUNABLES" not in layout.variables(CROSS)


def test_a_cross_build_starts_nvcc_beside_the_target_s_libraries():
    rules, home = layout.wrapper_rules(CROSS), layout.cuda_home(CROSS)
    assert rules["programs"]["nvcc"] == f"{places.CUDA_HOME}/libexec/nvcc"
    assert home["libexec"] == [f"{places.CUDA}/bin/*"]
    assert "--target-directory=sbsa-linux" in rules["nvcc_options"]
    assert f"{places.CUDA_HOME}/lib" in home["targets/sbsa-linux"]
    assert layout.variables(CROSS)["CUDA_TOOLKIT_ROOT"] == places.CUDA_HOME


def test_a_native_build_starts_the_toolkit_s_nvcc_as_it_is():
    rules = layout.wrapper_rules(BUILD)
    assert rules["programs"]["nvcc"] == f"{places.CUDA}/bin/nvcc"
    assert rules["nvcc_options"] == ["-ccbin", rules["programs"]["g++"]]
    assert not {"CUDA_TOOLKIT_ROOT", "CMAKE_TOOLCHAIN_FILE"} & layout.variables(BUILD).keys()


def test_a_cross_build_tells_cmake_what_native_means_unless_the_gpus_are_hidden():
    assert 'set(CMAKE_CUDA_ARCHITECTURES_NATIVE "80-real;100-real")' in layout.cross_file(CROSS)
    assert "CUDA" not in layout.cross_file(CROSS | {"env": {"CUDA_VISIBLE_DEVICES": ""}})


def test_the_emulator_runs_a_script_as_it_is(tmp_path):
    script = tmp_path / "python"
    script.write_text('#!/bin/sh\necho "$1"\n')
    script.chmod(0o755)
    command = ["sh", "-c", layout.emulator(CROSS), "emulate", script, "two words"]
    assert subprocess.check_output(command, text=True) == "two words\n"


def test_a_stub_has_each_defined_function_at_its_version():
    code, script = cross.stub_sources(
        "  1: 0000000000000000  0 FUNC    GLOBAL DEFAULT  UND puts@GLIBC_2.2.5 (3)\n"
        "  2: 0000000000000000  0 OBJECT  GLOBAL DEFAULT  ABS libcublas.so.13\n"
        "  3: 0000000000001000 11 FUNC    GLOBAL DEFAULT   11 cublasCreate_v2@@libcublas.so.13\n"
        "  4: 0000000000001010 11 FUNC    GLOBAL DEFAULT   11 cuInit\n"
    )
    assert re.findall(r"^int (\w+)", code, re.MULTILINE) == ["cublasCreate_v2", "cuInit"]
    assert script == "libcublas.so.13 { cublasCreate_v2; };\n"


@pytest.mark.parametrize(
    "place", sorted(set(json.loads((REPOSITORY / "steps/places.json").read_text()).values()) - {"/"})
)
def test_the_image_has_each_place_and_no_source_file_spells_one(place):
    # Only a pod has a relay, and its bubblewrap makes the place by itself.
    assert place in ("/tmp", "/relay") or place in (REPOSITORY / "docker/Dockerfile").read_text().split()
    files = [*REPOSITORY.glob("builder/**/*.cpp"), *REPOSITORY.glob("steps/**/*.py")]
    assert not [file for file in files if re.search(rf'"{place}[/"]', file.read_text())]
