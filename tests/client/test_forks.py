"""Forks, and `request`."""

import json
import shlex

import pytest

from support import stand_ins
from support.environments import OLDEST_PIP
from support.stock import stock_fork

FORK = "1.0+lab.f12ab3"


def test_pip_takes_a_fork_by_its_pin_alone(make_env, yard, index):
    env = make_env(pip=OLDEST_PIP)
    for name in ("kernels", "splat"):
        yard.add(FORK, name=name)
    index.add(stand_ins.wheel("foreign", "1.0+cu124"))
    env.pip(
        "install", "--find-links", f"{yard.url}/whl/torch-2.6.0+cu124~lab.f12ab3/simple/kernels/", "kernels"
    )
    assert env.version("kernels") == "1.0"
    index.add(stand_ins.wheel("study", "1.0", requires=[f"splat=={FORK}"]))
    env.pip("install", "kernels==1.0+Lab-f12ab3", "study", "foreign==1.0+cu124")
    assert [env.version(name) for name in ("kernels", "splat", "foreign")] == [FORK, FORK, "1.0+cu124"]
    assert "splat" not in index.asked
    assert yard.requests == []


def test_uv_installs_the_named_fork_and_no_other_with_its_label(make_env, yard):
    env = make_env(pip=None)
    for name in ("kernels", "splat"):
        yard.add(FORK, name=name)
    env.client("install", f"splat=={FORK}", "kernels")
    assert (env.version("splat"), env.version("kernels")) == (FORK, "1.0")
    env.client("install", f"kernels=={FORK}")
    assert env.version("kernels") == FORK
    env.client("install", "kernels")
    assert env.version("kernels") == "1.0"


@pytest.mark.parametrize("installer", [pytest.param("pip", marks=pytest.mark.full), "uv"])
def test_sync_keeps_each_fork_a_fork(make_env, yard, installer):
    yard.packages.append("gone")
    env = make_env(torch=("2.7.1", "12.6"))
    for name in ("kernels", "splat", "gone"):
        env.unpack((None, yard.add(FORK, name=name)["_data"]))
        yard.add("1.0", "2.7.1+cu126", name=name)
    yard.wheels = [one for one in yard.wheels if one["_key"][:2] != ("gone", FORK)]
    output = env.client("sync", "--installer", installer, status=1)
    assert "gone stays as it is" in output
    assert [env.version(name) for name in ("kernels", "splat", "gone")] == [FORK] * 3
    assert all("torch2.7.1" in env.build_tag(name) for name in ("kernels", "splat"))

    yard.requests.clear()
    yard.add(FORK, "2.7.1+cu126", name="splat")
    found = {one["subject"]: one for one in json.loads(env.client("doctor", "--json", status=1))["findings"]}
    assert found[f"kernels {FORK}"]["status"] == "ok"
    assert found[f"splat {FORK}"]["detail"] == "the yard has rebuilt it"
    assert "sync" not in found[f"gone {FORK}"]["remedy"]


def test_what_was_compiled_from_a_checkout_is_not_the_yards_to_mend(env):
    origin = json.dumps({"url": "file:///checkout", "dir_info": {}})
    env.unpack(stand_ins.wheel("kernels", "1.0", {"kernels-1.0.dist-info/direct_url.json": origin}))
    assert "kernels" not in env.client("doctor")
    output = env.pip("install", "--upgrade", "torch")
    assert "compile kernels again" in output and "wheelyard sync" not in output


def test_pip_replaces_a_fork_for_another_torch_with_that_fork(make_env, yard):
    env = make_env(torch=("2.7.1", "12.6"))
    env.unpack((None, yard.add(FORK)["_data"]))
    yard.add("2.0", "2.7.1+cu126")
    env.pip("install", "kernels")
    assert (env.version("kernels"), env.version("torch")) == (FORK, "2.7.1")
    assert "torch2.7.1" in env.build_tag("kernels")


def test_request_waits_through_the_reading_and_the_build(env, yard):
    yard.reading, yard.script = 1, [{"work_state": "queued", "queue_position": 1}]
    source = "git+https://example.org/lab/splat@v1#subdirectory=ext"
    output = env.client("request", f"splat @ {source}", "kernels==1.0")
    assert f"the yard is reading {source}. Waiting." in output
    assert "pip install kernels==1.0\n" in output
    assert output.endswith(f"pip install splat=={FORK}\n")
    assert [one.get("source") for one in yard.requests] == [source, None, source]
    assert env.version("splat") is None
    assert "git+URL@REF" in env.client("request", "./folder", status=2)


def test_a_real_yard_holds_a_request_for_approval_and_serves_a_fork(make_env, wheelyard, tmp_path):
    stock_fork(wheelyard, "splat", "2.5+lab", "2.6.0+cu126")
    server = wheelyard.serve("--no-build")
    env = make_env(use=False, torch=("2.6.0", "12.6"))
    env.client("use", server.url)
    output = env.client("request", "unheard>=1", f"git+file://{tmp_path}/ops@v1", "splat==2.5+lab", status=1)
    assert output.count(f"until an admin approves it at {server.url}/#/queue") == 2
    assert len(server.json("/api/v1/additions")["additions"]) == 2
    env.run(*shlex.split(output.splitlines()[-1]))
    assert env.version("splat") == "2.5+lab"
    assert "ok       splat 2.5+lab" in env.client("doctor")
    assert "not a plain git URL" in env.client("request", f"git+file://{tmp_path}/../ops", status=2)
