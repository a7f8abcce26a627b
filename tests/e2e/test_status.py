"""`status`, `logs` and `yank`."""

import pytest

from support.program import wait_for
from support.scheduler import FakeScheduler
from support.wheels import make_wheel

MATRIX = """
axes: {torch: [2.6.0], cuda: [12.4], python: [3.12], arch: [x86_64]}
packages:
  - {name: demo, versions: [1.0, 2.0, 3.0]}
"""


def cell(version):
    return f"demo/{version}/2.6.0+cu124/cp312/x86_64"


def adopt(wheelyard, content=""):
    wheel = make_wheel(wheelyard.folder, files={"demo/__init__.py": content})
    wheelyard.run("import", "--no-verify", "--torch", "2.6.0+cu124", wheel)
    return served(wheelyard)


def served(wheelyard):
    [found] = wheelyard.json("status", "demo/1.0")["cells"]
    return found["wheel"] and found["wheel"]["filename"]


@pytest.fixture
def scheduler(wheelyard):
    wheelyard.write_matrix(MATRIX)
    adopt(wheelyard)
    with FakeScheduler(wheelyard.folder / "yard") as instance:
        yield instance


def test_looking_makes_no_yard(wheelyard):
    assert wheelyard.json("status") == {"cells": []}
    assert "No cells" in wheelyard.run("status").stdout
    assert "other.yaml" in wheelyard.run("status", "--matrix", "other.yaml", status=2).stderr
    wheelyard.write_matrix(MATRIX)
    assert "3 cells: 0 green, 3 without a wheel" in wheelyard.run("status").stdout
    assert "no yard in" in wheelyard.run("status", "--data", "yrad").stderr
    assert "did you mean the package demo?" in wheelyard.run("status", "deom", status=2).stderr
    for command in ("logs", "yank"):
        assert "there is no yard" in wheelyard.run(command, "demo", status=2).stderr
    assert [file.name for file in wheelyard.folder.iterdir()] == ["matrix.yaml"]


def test_status_gives_cause_and_remedy(wheelyard, scheduler):
    scheduler.fail(scheduler.start(cell("2.0")))
    scheduler.enqueue(cell("3.0"), "memory")
    assert wheelyard.run("status").stdout.splitlines() == [
        "CELL                               WHEEL       WORK",
        "demo/1.0/2.6.0+cu124/cp312/x86_64  unverified  idle",
        "demo/2.0/2.6.0+cu124/cp312/x86_64  none        failed at compile: the compiler stopped",
        "    cause:  A header is missing (header)",
        "    remedy: add libaio to `system`",
        "    log:    wheelyard logs demo/2.0/2.6.0+cu124/cp312/x86_64",
        "demo/3.0/2.6.0+cu124/cp312/x86_64  none        queued, number 1: memory",
        "",
        "3 cells: 0 green, 1 to verify, 2 without a wheel; 1 queued, 1 failed",
    ]


def test_a_dead_schedulers_attempt_is_not_running(wheelyard, scheduler):
    scheduler.start(cell("2.0"))
    assert "compile, 3 of 4 files" in wheelyard.run("status").stdout
    scheduler.die()
    [found] = wheelyard.json("status", "demo/2")["cells"]
    assert (found["work_state"], found["attempt"]["outcome"]) == ("queued", "interrupted")
    assert "Nothing is working on the queue" in wheelyard.run("status").stdout


def test_logs_finds_the_attempt(wheelyard, scheduler):
    for version, text in [("2.0", b"first\n"), ("2.0", b"second\n"), ("3.0", b"other\n")]:
        attempt = scheduler.start(cell(version))
        scheduler.log(attempt, text)
        scheduler.fail(attempt)
    assert "has no log" in wheelyard.run("logs", "demo/1.0", status=1).stderr
    wheelyard.write_matrix("broken: [")
    assert wheelyard.run("logs", "demo/2").stdout == "second\n"
    assert wheelyard.run("logs", cell("2.0"), "--attempt", "1").stdout == "first\n"
    assert "attempts are 2, 1" in wheelyard.run("logs", "demo/2", "--attempt", "3", status=2).stderr
    assert "matches 2 cells" in wheelyard.run("logs", "demo", status=2).stderr


@pytest.mark.parametrize("ending", ["the attempt fails", "the scheduler dies"])
def test_logs_follows_from_the_queue_to_the_end(wheelyard, scheduler, ending):
    scheduler.enqueue(cell("2.0"))
    process, output = wheelyard.start("logs", "--follow", "demo/2.0")
    wait_for(lambda: "is queued" in output.read_text())
    attempt = scheduler.start(cell("2.0"))
    scheduler.log(attempt, b"one\n")
    wait_for(lambda: output.read_text().endswith("one\n"))
    scheduler.log(attempt, b"two\n")
    if ending == "the attempt fails":
        scheduler.fail(attempt)
    else:
        scheduler.die()
    assert process.wait(30) == 0
    assert output.read_text().endswith("start\none\ntwo\n")


def test_yank_and_undo(wheelyard):
    older, newer = adopt(wheelyard, "a = 1"), adopt(wheelyard, "a = 2")
    for _ in range(2):
        assert f"now serves {older}" in wheelyard.run("yank", cell("1.0"), "--reason", "wrong sums").stdout
        assert served(wheelyard) == older
    assert "now serves no wheel" in wheelyard.run("yank", f"http://yard/files/0/{older}#sha256=0").stdout
    assert served(wheelyard) is None
    wheelyard.run("yank", "--undo", "demo")
    assert served(wheelyard) == newer


def test_yank_changes_nothing_if_one_name_is_wrong(wheelyard):
    name = adopt(wheelyard)
    assert (
        f"the nearest is {name}" in wheelyard.run("yank", name, name.replace("1.0", "1.1"), status=2).stderr
    )
    assert "no cell matches" in wheelyard.run("yank", name, "demo/7", status=2).stderr
    assert served(wheelyard) == name
