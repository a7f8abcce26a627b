"""One cell on many pods, and the compiler cache that the yard keeps for them."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.builds import TOOLCHAINS, matrix, plain, share_toolchains, write_package
from support.farm import PATIENCE
from support.program import wait_for
from support.replayed_cluster import PlayedPod

EXPENSIVE = "name: demo, cpu_minutes: 15"
ONE_CORE = ["--pod-cores=1"]
KEY = "a" * 64


def begin(farm, job, *numbers):
    pods = [PlayedPod(farm.server.url, job, f"pod{number}", number) for number in numbers]
    assert [pod.ask() for pod in pods] == [200] * len(pods)
    return pods


def finish(pod, **seconds):
    files = [{"file": file, "cpu_seconds": cost, "peak_memory": 1 << 30} for file, cost in seconds.items()]
    steps = [{"step": "compile", "cpu_seconds": sum(seconds.values()), "peak_memory": 1 << 30}]
    assert pod.report("succeeded", files=files, steps=json.dumps(steps)) == 204


@pytest.fixture
def run_on_new_node(farm, tmp_path_factory):
    def run(job=None, shard=None):
        node = tmp_path_factory.mktemp("node")
        (node / "cache").mkdir()
        (node / "cache/toolchains").symlink_to(TOOLCHAINS)
        farm.run_worker(node / "pod", job, shard, node / "cache")

    return run


def states(farm):
    return [shard["state"] for shard in farm.attempts()[-1]["shards"]]


def test_an_expensive_cell_is_shards_and_then_one_job_and_the_next_is_dealt_by_cost(farm):
    farm.serve(EXPENSIVE, options=ONE_CORE)
    job = farm.next_job()
    assert [job["spec"][key] for key in ("completionMode", "completions", "parallelism")] == ["Indexed", 3, 3]
    first, second, third = begin(farm, job, 0, 1, 2)
    assert [pod.claim("a") for pod in (second, first, second)] == [True, False, True]
    assert (farm.cells()[0]["work_state"], states(farm)) == ("running", ["running"] * 3)
    assert (
        first.call("PUT", "wheel?offset=0", b"x")[0]
        == first.call("PUT", "report", b'{"outcome": "failed"}')[0]
        == 400
    )
    finish(first, b=200, c=100)
    finish(second, a=300)
    assert third.report("failed", reason="a missing header") == 204

    final = farm.next_pod()
    assert "completionMode" not in final.manifest["spec"] and first.ask() == first.report() == 401
    assert final.call("PUT", f"log?offset={final.order['log_start']}", b"the final build\n")[0] == 204
    assert final.succeed(steps=json.dumps([{"step": "compile", "cpu_seconds": 5, "cache_hits": 3}])) == 204
    farm.ends_with("succeeded")
    assert states(farm) == ["done", "done", "failed"]
    assert farm.attempts()[0]["steps"][0]["cpu_seconds"] == 605
    log = farm.wheelyard.run("logs", "demo").stdout
    assert all(
        words in log for words in ("shard 1 compiled b c", "shard 3 failed: a missing header", "final build")
    )
    assert (
        "2 of 3 shards done; the final build found 3 of 3 files cached" in farm.wheelyard.run("status").stdout
    )

    farm.wheelyard.write_matrix(matrix(EXPENSIVE, torch="2.5.1"))
    first, second = begin(farm, job := farm.next_job(), 0, 1)
    assert job["spec"]["completions"] == 2
    assert [[pod.claim(file) for file in "abc"] for pod in (second, first)] == [
        [False, True, True],
        [True, False, False],
    ]


@pytest.mark.parametrize(
    ("entry", "options"),
    [("name: demo, cpu_minutes: 9", []), (EXPENSIVE, ["--max-shards=1"]), (EXPENSIVE, ["--no-cache"])],
)
def test_a_cell_that_shards_would_not_help_is_not_split(farm, entry, options):
    farm.serve(entry, options=[*ONE_CORE, *options])
    assert "completionMode" not in farm.next_job()["spec"]


@pytest.mark.parametrize(
    ("more", "torch", "is_split"),
    [
        ("", "2.6", True),
        ("", "2.5.1", False),
        ("shortcuts: {reused_wheel: false}", "2.5.1", True),
        ("reuse_across_torch: true", "2.6", False),
        ("links_torch: false", "2.6", False),
    ],
)
def test_a_later_torch_is_split_unless_the_earlier_wheel_should_serve_it(farm, more, torch, is_split):
    entry = f"{EXPENSIVE}, {more}"
    farm.serve(entry, options=ONE_CORE, torch="2.5.0")
    for pod in begin(farm, farm.next_job(), 0, 1, 2):
        finish(pod)
    final = farm.next_pod()
    # No wheel of an older builder is reused.
    assert final.report("succeeded", wheel=final.upload() | {"build_rules": 99}) == 204
    farm.ends_with("succeeded")
    farm.wheelyard.write_matrix(matrix(entry, torch=f"2.5.0, {torch}"))
    assert ("completionMode" in farm.next_job()["spec"]) == is_split


def test_shards_outlast_a_restart_and_a_lost_one_is_not_waited_for_once_its_job_is_gone(farm):
    farm.serve(EXPENSIVE, options=ONE_CORE)
    job = farm.next_job()
    first, lost = begin(farm, job, 0, 1)
    assert lost.claim("a")
    farm.server.process.kill()
    farm.server.process.wait()
    farm.serve(options=ONE_CORE)
    first.address = farm.server.url.removeprefix("http://")
    again = PlayedPod(farm.server.url, job, "again", 1)
    assert (again.ask(), again.claim("a"), first.claim("a")) == (200, True, False)
    finish(first, b=1)
    assert PlayedPod(farm.server.url, job, "twice", 0).ask() == 204
    farm.api.delete(job["metadata"]["name"])
    assert farm.next_pod().succeed() == 204
    farm.ends_with("succeeded")
    assert [(each["state"], each["tries"]) for each in farm.attempts()[0]["shards"]] == [
        ("done", 1),
        ("dropped", 2),
        ("dropped", 0),
    ]


def test_cancelling_ends_the_shards(farm):
    farm.serve(EXPENSIVE, options=ONE_CORE)
    (pod,) = begin(farm, farm.next_job(), 0)
    farm.cancel(farm.cells()[0])
    wait_for(lambda: not farm.api.jobs(), PATIENCE)
    assert (pod.report(), farm.attempts()[0]["outcome"], states(farm)) == (401, "cancelled", ["dropped"] * 3)


def test_the_cache_is_shared_by_one_source_of_one_package_and_stays_within_its_budget(farm):
    farm.serve("name: demo", "name: other", torch="2.5.1, 2.6", options=["--shared-cache=1MiB"])
    pods = sorted((farm.next_pod() for _ in range(4)), key=lambda pod: pod.order["spec"]["cell"])
    demo, other_torch, other, _ = pods
    assert (demo.put(KEY, b"object"), other_torch.get(KEY), other.get(KEY)) == (204, b"object", None)
    assert (other.put(KEY, b"poison"), demo.put(KEY, b"doubled"), demo.get(KEY)) == (204, 204, b"object")
    assert demo.put("b" * 64, b"damaged", sha256="0" * 64) == 400 and demo.get("b" * 64) is None
    assert {demo.put(key, b"x") for key in ("..%2F" + KEY, "yard.db", KEY + "%00")} <= {400, 404}

    assert demo.put("c" * 64, os.urandom(600_000)) == other.put("c" * 64, os.urandom(600_000)) == 204
    wait_for(lambda: len(list(farm.wheelyard.folder.glob("yard/cache/pods/objects/*/c*"))) == 1, PATIENCE)
    assert (demo.get(KEY), other.get(KEY)) == (None, b"poison")


@pytest.mark.docker
@pytest.mark.full
def test_real_shards_on_nodes_of_their_own_leave_nothing_to_compile(farm, run_on_new_node):
    farm.api.nodes["items"] = []
    folder = write_package(
        share_toolchains(farm.wheelyard).folder / "demo", "demo", code="int a(), b();", answer="a() + b()"
    )
    for name, value in (("a", 3), ("b", 4)):
        (folder / f"{name}.cpp").write_text(f"int {name}() {{ return {value}; }}")
    setup = (folder / "setup.py").read_text()
    (folder / "setup.py").write_text(setup.replace("'module.cpp'", "'a.cpp', 'b.cpp', 'module.cpp'"))
    test = "test: python -c 'import demo; assert demo.answer == 7'"
    farm.serve(plain("demo", f"cpu_minutes: 10, {test}"), options=ONE_CORE)

    job = farm.next_job()
    (held,) = begin(farm, job, 1)
    assert held.claim("b.cpp")
    with ThreadPoolExecutor() as pool:
        list(pool.map(run_on_new_node, [job] * 2, [0, 1]))
    run_on_new_node()
    farm.ends_with("succeeded")
    (attempt,) = farm.attempts()
    files = [shard["files"] for shard in attempt["shards"]]
    assert sum(files) == 3 and files[1] >= 1 and farm.cells()[0]["evidence"] == "tested"
    assert [
        (step["cache_hits"], step["cache_misses"]) for step in attempt["steps"] if step["step"] == "compile"
    ] == [(3, 0)]


@pytest.mark.docker
@pytest.mark.full
def test_a_real_shard_compiles_nothing_if_another_cells_wheel_fits(farm, run_on_new_node):
    farm.api.nodes["items"] = []
    write_package(share_toolchains(farm.wheelyard).folder / "demo", "demo")
    entry = plain("demo", "cpu_minutes: 10")
    farm.serve(entry, options=ONE_CORE, torch="2.5.1")
    earlier = farm.next_job()
    farm.wheelyard.write_matrix(matrix(entry, torch="2.5.1, 2.6"))
    later = farm.next_job()
    for shards in (earlier, later):
        run_on_new_node(shards, 0)
        farm.api.delete(shards["metadata"]["name"])
        run_on_new_node()
        wait_for(lambda: farm.attempts()[-1]["outcome"] == "succeeded", PATIENCE)
    farm.ends_with("succeeded", "succeeded", wheels=2)
    first_shards = [attempt["shards"][0] for attempt in farm.attempts()]
    assert [(shard["state"], shard["files"]) for shard in first_shards] == [("done", 1), ("done", 0)]
    assert farm.attempts()[1]["shortcuts"] == {"reused_wheel": 1}
