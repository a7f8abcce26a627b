"""The other ways in docs/reference/installers.md: `uv pip install`, pip-tools and pixi."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from installers.lab import NEW, OLD, installed_tool, pin
from support.environments import ARCH


def test_uv_pip_install_waits_for_a_miss_and_follows_an_upgrade(lab):
    lab.publish(NEW)
    user = lab.user(torch=("2.6.0", "12.4"))

    def line(flavour):
        options = [
            "--only-binary",
            "kernels",
            "-f",
            f"{lab.url}/whl/torch-{flavour}/",
            "--no-binary",
            "torch",
        ]
        return ["uv", "pip", "install", *options, "kernels"]

    lab.play_build(user.start(*line(OLD)), OLD)
    user.assert_fits(OLD)
    user.run("uv", "pip", "install", pin(NEW))
    user.run(*line(NEW), "--reinstall-package", "kernels")
    user.assert_fits(NEW)


@pytest.mark.full
def test_pip_tools_record_the_yard_and_its_hashes_and_follow_an_upgrade(lab):
    tools = installed_tool("pip-compile", lab.shared).parent
    wheels = {flavour: lab.publish(flavour) for flavour in (OLD, NEW)}
    user = lab.user()
    sync = [tools / "pip-sync", "--python-executable", user.python]
    for flavour, wheel in wheels.items():
        options = f"--find-links {lab.url}/whl/torch-{flavour}/\n--only-binary kernels\n"
        (user.folder / "requirements.in").write_text(f"{options}kernels\n{pin(flavour)}\n")
        user.run(tools / "pip-compile", "--generate-hashes", "--rebuild", "--upgrade-package", "kernels")
        compiled = (user.folder / "requirements.txt").read_text()
        assert f"/whl/torch-{flavour}/" in compiled and wheel["sha256"] in compiled
        user.pip("uninstall", "--yes", "kernels")
        user.run(*sync)
        user.assert_fits(flavour)


@pytest.fixture
def pixi_and_channel(tmp_path):
    """pixi, and a conda channel on this machine that has a Python."""
    if not shutil.which("micromamba"):
        pytest.skip("pixi comes from conda-forge, through micromamba")
    variables = {**os.environ, "MAMBA_ROOT_PREFIX": str(tmp_path), "CONDA_PKGS_DIRS": str(tmp_path / "pkgs")}
    for name, version in [("pixi", "0.69"), ("python", f"3.{sys.version_info.minor}")]:
        create = [
            "micromamba",
            "create",
            "-qy",
            "-p",
            tmp_path / name,
            "-c",
            "conda-forge",
            f"{name}={version}",
        ]
        subprocess.run(create, check=True, env=variables)
    records = [json.loads(file.read_text()) for file in (tmp_path / "python/conda-meta").glob("*.json")]
    for subdir in {"noarch", *(record["subdir"] for record in records)}:
        folder, listing = tmp_path / "channel" / subdir, {"packages": {}, "packages.conda": {}}
        folder.mkdir(parents=True)
        for record in records:
            if record["subdir"] == subdir:
                shutil.copy(next((tmp_path / "pkgs").rglob(record["fn"])), folder)
                fields = ("name", "version", "build", "build_number", "depends", "subdir", "sha256")
                kind = "packages.conda" if record["fn"].endswith(".conda") else "packages"
                listing[kind][record["fn"]] = {field: record[field] for field in fields}
        (folder / "repodata.json").write_text(json.dumps(listing))
    return tmp_path / "pixi/bin/pixi", tmp_path / "channel"


PIXI = """
[workspace]
channels = ["{channel}"]
platforms = ["{platform}"]
conda-pypi-map = {{"{channel}" = "names.json"}}

[dependencies]
python = "*"

[pypi-options]
index-url = "{public}/simple/"

[pypi-dependencies]
torch = "=={torch}"
kernels = {{version = "*", index = "{yard}/whl/torch-{flavour}/simple/"}}
"""


@pytest.mark.full
def test_pixi_installs_from_the_yard_and_follows_an_upgrade(lab, pixi_and_channel):
    pixi, channel = pixi_and_channel
    wheels = {flavour: lab.publish(flavour) for flavour in (OLD, NEW)}
    user = lab.user()
    user.variables["PATH"] += f"{os.pathsep}{os.defpath}"  # pixi needs a shell
    user.python = user.folder / ".pixi/envs/default/bin/python"
    (user.folder / "names.json").write_text("{}")  # or pixi would fetch this from its makers
    values = {"channel": channel.as_uri(), "public": lab.index.url, "yard": lab.url}
    values["platform"] = "linux-64" if ARCH == "x86_64" else f"linux-{ARCH}"
    for flavour, command in [(OLD, ["install"]), (NEW, ["reinstall", "kernels"])]:
        torch = flavour.partition("+")[0]
        (user.folder / "pixi.toml").write_text(PIXI.format(torch=torch, flavour=flavour, **values))
        user.run(pixi, *command)
        assert wheels[flavour]["sha256"] in (user.folder / "pixi.lock").read_text()
        user.assert_fits(flavour)
    assert lab.index.refused == []
