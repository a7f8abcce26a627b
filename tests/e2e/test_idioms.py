"""Twenty packages, each with one idiom of a real one. Each wheel must show what plain pip's shows."""

import json
import shutil

import pytest

from support.builds import REPOSITORY, cells, commit_all, git, matrix
from support.cuda_packages import python_test

pytestmark = [pytest.mark.docker, pytest.mark.full]

FOLDER = REPOSITORY / "tests/packages/idioms"
IDIOMS = json.loads((FOLDER / "idioms.json").read_text())


def entry(name, folder):
    """Copies the package into the folder, and returns its entry in the matrix."""
    idiom = IDIOMS[name]
    shutil.copytree(FOLDER / name, folder / name, symlinks=True)
    if idiom["git"]:
        commit_all(folder / name)
        git(folder / name, "tag", "v1.0")
    keys = [f"name: {name}", f"source: {{{'git' if idiom['git'] else 'path'}: ./{name}}}"]
    keys += [f"links_torch: {idiom['torch']}", python_test(idiom["check"])]
    if idiom["gpu_check"]:
        keys.append("gpu_" + python_test(idiom["gpu_check"]))
    return ", ".join(keys)


@pytest.mark.parametrize("name", IDIOMS)
def test_the_wheel_is_as_plain_pip_s(builder, name):
    settings = entry(name, builder.folder)
    if name == "cpu-default":  # a CUDA cell turns its CUDA code on, and its check is of the CPU code
        builder.write_matrix(matrix(settings))
        builder.run("build", status=1)
        assert cells(builder)[name]["attempt"]["repairs"] == ["env:CPU_DEFAULT_BACKEND=cuda"]
        settings += ", device_code: false"
    builder.write_matrix(matrix(settings))
    builder.run("build")
    assert cells(builder)[name]["evidence"] == "tested"
