"""Which torch a command gets. The index has 2.6.0, 2.7.0 and 2.7.1, and the yard has kernels for 2.6.0."""

import pytest

from support import stand_ins
from support.environments import NEWEST_PIP, OLDEST_PIP
from support.stand_ins import give_gpu


@pytest.fixture
def fresh(make_env):
    return make_env(torch=None)


def pair(env):
    """The installed torch, once the wheel is known to be for it."""
    assert f"torch{env.version('torch')}cxx" in env.build_tag("kernels")
    return env.version("torch")


def write_project(env, *dependencies):
    table = f'[project]\nname = "study"\nversion = "1"\ndependencies = {list(dependencies)}\n'
    (env.folder / "study").mkdir()
    (env.folder / "study/pyproject.toml").write_text(table)


@pytest.mark.parametrize("pip", [OLDEST_PIP, NEWEST_PIP])
def test_a_range_gets_the_torch_whose_wheels_are_ready(make_env, yard, index, pip):
    env = make_env(torch=None, pip=pip)
    for version, torch in (("0.21.0", "2.6.0"), ("0.22.1", "2.7.1")):
        index.add(stand_ins.wheel("torchvision", version, requires=[f"torch=={torch}"]))
    output = env.pip("install", "torch>=2.4", "torchvision", "kernels")
    assert "taking torch 2.6.0 and not 2.7.1, because the yard has kernels ready" in output
    assert "Downloading torch-2.7.1" not in output
    assert (pair(env), env.version("torchvision"), yard.requests) == ("2.6.0", "0.21.0", [])


@pytest.mark.parametrize("torch", [None, pytest.param(("2.6.0", "12.4"), marks=pytest.mark.full)])
def test_an_editable_project_names_torch(make_env, torch):
    env = make_env(torch=torch)
    write_project(env, "kernels", "torch==2.7.0")
    env.pip("install", "--no-build-isolation", "-e", "study")
    assert (pair(env), env.version("study")) == ("2.7.0", "1")


def test_constraints_name_torch(fresh):
    (fresh.folder / "pins.txt").write_text("torch==2.7.0\n")
    fresh.pip("install", "-c", "pins.txt", "kernels")
    assert pair(fresh) == "2.7.0"


def test_a_dependency_names_torch_and_is_not_sent_back_for_a_ready_wheel(fresh, yard, index):
    index.add(stand_ins.wheel("server", "1.0", requires=["torch"]))
    index.add(stand_ins.wheel("server", "2.0", requires=["torch==2.7.0", "kernels>0.5,<3"]))
    yard.packages.append("other")
    yard.add("1.0", "2.7.0+cu126")
    fresh.pip("install", "other==1.0", "server")
    assert (pair(fresh), fresh.version("server")) == ("2.7.0", "2.0")
    assert [(one["package"], one["flavour"]) for one in yard.requests] == [("other", "2.7.0+cu126")]


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize(("driver", "torch"), [("570.1", "2.6.0"), ("580.1", "2.9.0")])
def test_install_takes_the_newest_ready_torch_that_fits_the_driver(
    fresh, yard, index, installer, driver, torch
):
    index.add(stand_ins.torch("2.9.0", "13.0"))
    yard.add("1.0", "2.9.0+cu130")
    yard.flavours += ["2.7.1+cu126", "2.9.0+cu130"]
    yard.promised = [("kernels", "1.0")]
    give_gpu(fresh, "8.0", driver=driver)
    fresh.client("install", "--installer", installer, "torch>=2.4", "kernels")
    assert pair(fresh) == torch


def test_the_driver_is_the_reason_where_both_torches_have_wheels(fresh, yard, index):
    index.add(stand_ins.torch("2.9.0", "13.0"))
    yard.add("1.0", "2.9.0+cu130")
    give_gpu(fresh, "8.0", driver="570.1")
    output = fresh.pip("install", "torch>=2.4", "kernels")
    assert "taking torch 2.6.0 and not 2.9.0, because this machine's driver is too old" in output


def test_an_installed_torch_never_moves_for_the_sake_of_a_wheel(make_env, yard):
    env = make_env(torch=("2.7.0", "12.6"))
    yard.refusal = (404, "this yard does not build for that torch")
    for arguments in (["kernels"], ["torch", "kernels"], ["--upgrade", "kernels"]):
        assert "does not build for that torch" in env.pip("install", *arguments, status=1)
    assert env.version("torch") == "2.7.0"


def test_a_command_without_the_yards_packages_gets_pips_own_torch(fresh):
    assert "wheelyard" not in fresh.pip("install", "torch", "plain")
    assert fresh.version("torch") == "2.7.1"


@pytest.mark.full
def test_a_mistake_in_a_fresh_environment_is_pips_to_name(fresh, yard):
    assert "No matching distribution found for typo" in fresh.pip("install", "kernels", "typo", status=1)
    assert "torch is not installed here" in fresh.pip("install", "--no-deps", "kernels", status=1)
    assert (fresh.version("torch"), yard.requests) == (None, [])
