"""A wheel that failed on a GPU still installs, with a warning for those who have such a GPU."""

import pytest

FAILURE = "failed on the NVIDIA A100 with driver 550.54.14 (gpu_test: AssertionError: wrote 0)"
WARNING = f"wheelyard: warning: the yard's wheel of kernels 1.0 {FAILURE}"


def give_gpu(env, capability):
    (env.bin / "nvidia-smi").write_text(f"#!/bin/sh\necho 'NVIDIA Other, 570.1, {capability}'\n")
    (env.bin / "nvidia-smi").chmod(0o755)


def fail(wheel):
    checks = [
        {"name": "gpu_load", "result": "passed", "detail": "loaded"},
        {"name": "gpu_test", "result": "failed", "detail": "AssertionError: wrote 0"},
    ]
    run = {"gpu": "NVIDIA A100", "capability": "8.0", "driver": "550.54.14", "result": "failed"}
    wheel["_gpu_runs"].append({**run, "checks": checks})


@pytest.mark.parametrize(
    "command",
    [
        "pip install kernels",
        "pip install kernels==1.0 --no-binary kernels --no-build-isolation",
        "python -m wheelyard install kernels==1.0 --installer uv",
    ],
)
def test_an_install_warns_once_and_goes_on(env, yard, command):
    fail(yard.wheels[0])
    give_gpu(env, "8.0")
    assert env.run(*command.split()).count(WARNING) == 1
    assert "cu124torch2.6.0" in env.build_tag("kernels")


def test_another_gpu_gets_no_warning(env, yard):
    fail(yard.wheels[0])
    give_gpu(env, "8.6")
    assert "warning" not in env.client("install", "kernels==1.0")
    assert env.version("kernels") == "1.0"
    assert FAILURE not in env.client("doctor")


def test_sync_and_doctor_name_the_failure(env, yard):
    env.unpack((None, yard.wheels[0]["_data"]))
    fail(yard.add("1.0"))
    give_gpu(env, "8.0")
    assert env.client("sync").count(WARNING) == 1
    assert env.build_tag("kernels")[0] == "2"
    assert WARNING in env.client("sync")
    assert f"problem  kernels 1.0: {FAILURE}" in env.client("doctor", status=1)
