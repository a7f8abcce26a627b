import json
import re
from pathlib import Path

import pytest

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
    "pythons_left": 1,
}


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
    build = BUILD | {"is_cross": True, "arch": "aarch64"}
    assert f"{places.PYTHON}/bin" in layout.variables(BUILD)["PATH"]
    assert f"{places.PYTHON}/bin" not in layout.variables(build)["PATH"]
    assert all(glob.startswith(places.SITE) for glob in layout.cuda_home(build)["lib64"])


@pytest.mark.parametrize("place", json.loads((REPOSITORY / "steps/places.json").read_text()).values())
def test_the_image_has_each_place_and_no_source_file_spells_one(place):
    assert place == "/tmp" or place in (REPOSITORY / "docker/Dockerfile").read_text().split()
    files = [*REPOSITORY.glob("builder/**/*.cpp"), *REPOSITORY.glob("steps/**/*.py")]
    assert not [file for file in files if re.search(rf'"{place}[/"]', file.read_text())]
