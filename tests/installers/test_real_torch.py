"""A uv project moves from the real torch 2.6 to the real 2.11, with a real build for each."""

import os
import shutil
import subprocess

import pytest

from support.builds import REPOSITORY, TOOLCHAINS
from support.environments import UV

MATRIX = """
axes: {torch: [2.6], python: [3.12]}
gpus: [8.0, 9.0+PTX]
on_demand: true
packages:
  - {name: yard-saxpy, versions: [1.0.0], source: {path: example}, test: python -m yard_saxpy}
"""
PROJECT = """\
[project]
name = "study"
version = "1"
requires-python = "==3.12.*"
dependencies = ["torch==2.6.0", "yard-saxpy"]
"""


@pytest.fixture
def study(tmp_path):
    """Two torches and uv's cache of them are too large to leave behind."""
    folder = tmp_path / "study"
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)


@pytest.mark.full
@pytest.mark.docker
@pytest.mark.sandboxes("docker")
def test_uv_sync_follows_torch_from_2_6_to_2_11_and_back(builder, study):
    shutil.copytree(REPOSITORY / "examples/yard-saxpy", builder.folder / "example")
    builder.write_matrix(MATRIX)
    builder.run("build")
    url = builder.serve().url
    python = next(TOOLCHAINS.glob("cp312-x86_64*/root/bin/python"))
    variables = {**os.environ, "UV_PYTHON": str(python), "UV_CACHE_DIR": str(study / "cache")}
    variables["PYTHONDONTWRITEBYTECODE"] = "1"  # that Python belongs to the shared toolchains

    def run(*command):
        done = subprocess.run(command, cwd=study, env=variables, capture_output=True, text=True, timeout=3600)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    file = study / "pyproject.toml"
    file.write_text(PROJECT)
    run(f"{UV}x", "--no-index", "--find-links", f"{url}/client/", "wheelyard", "use", url, "--project")
    settings = file.read_text()
    for release, tag in [
        ("2.6.0", "cu124torch2.6.0"),
        ("2.11.0", "cu130torch2.11.0"),
        ("2.6.0", "cu124torch2.6.0"),
    ]:
        file.write_text(settings.replace("torch==2.6.0", f"torch=={release}"))
        run(UV, "sync")
        (wheel,) = study.glob(".venv/lib/*/site-packages/yard_saxpy-*.dist-info/WHEEL")
        assert tag in wheel.read_text()
        assert "agrees with torch" in run(study / ".venv/bin/python", "-m", "yard_saxpy")
