"""Yards of earlier formats open, and lose nothing."""

import json
import re
import shutil
import subprocess
import time

import pytest

from support.kept_yard import YARDS, read_back
from support.stock import leftovers, sql, stock, tables


def as_far_as_recorded(found, recorded):
    """Later versions may add fields."""
    if isinstance(found, dict) and isinstance(recorded, dict):
        return {key: as_far_as_recorded(found[key], recorded[key]) for key in recorded if key in found}
    if isinstance(found, list) and isinstance(recorded, list) and len(found) == len(recorded):
        return [as_far_as_recorded(*pair) for pair in zip(found, recorded)]
    return found


def layout(file):
    columns = "SELECT s.name, c.name, c.type FROM sqlite_schema AS s LEFT JOIN pragma_table_info(s.name) AS c"
    return set(sql(file, columns))


@pytest.fixture(params=["format-1", "format-2", "format-3"])
def recorded(request, wheelyard):
    subprocess.run(
        ["tar", "-xf", YARDS / f"{request.param}.tar.gz", "--no-same-owner"], cwd=wheelyard.folder, check=True
    )
    assert all(tables(wheelyard.folder / "yard/yard.db").values())
    return json.loads((YARDS / f"{request.param}.json").read_text())


def test_it_reads_as_it_did(wheelyard, recorded):
    found = read_back(wheelyard)
    if "gpu_runs" not in recorded["cells"][0]:  # its builder had faults, and each wheel that it built says so
        noted = [cell for cell in found["cells"] if "--rebuild" in "".join(cell["notes"][-1:])]
        assert [cell["evidence"] for cell in noted if cell["green"]] == ["tested"]
        for record in [*noted, *(fit for wheel in found["wheels"] for fit in wheel["fits"])]:
            record["notes"] = [note for note in record["notes"] if "--rebuild" not in note]
    assert as_far_as_recorded(found, recorded) == recorded


def test_its_token_opens_it_and_its_misses_are_counted(wheelyard, recorded):
    sql(wheelyard.folder / "yard/yard.db", "UPDATE daily_misses SET day = ?", int(time.time()) // 86_400)
    server = wheelyard.serve("--no-build", "--private")
    secret = (wheelyard.folder / "token.txt").read_text()
    assert server.get("/api/v1/demand").status == 401
    demand = json.load(server.get("/api/v1/demand", {"Authorization": f"Bearer {secret}"}))
    assert sum(day["misses"] for day in demand["days"]) == sum(miss["count"] for miss in recorded["misses"])


def test_it_becomes_like_a_new_yard_and_takes_work(wheelyard, recorded):
    yard = wheelyard.folder / "yard/yard.db"
    collected = sql(yard, "SELECT * FROM collected")
    wheelyard.run("token", "create", "first", "--data", "new")
    name, _ = stock(wheelyard)
    assert layout(yard) == layout(wheelyard.folder / "new/yard.db")
    numbers = [
        int(re.findall(r"-(\d{10})", file)[0])
        for file in [name, *(w["filename"] for w in recorded["wheels"])]
    ]
    assert numbers[0] > max(numbers[1:])
    assert leftovers(yard) == []
    assert sql(yard, "SELECT * FROM collected") == collected

    wheelyard.run("backup", "copy.db")
    assert tables(wheelyard.folder / "copy.db") == tables(yard)


def test_its_green_cells_stay_green_with_their_checks_and_nothing_is_built_again(wheelyard, recorded):
    green = [cell for cell in recorded["cells"] if cell["green"]]
    assert [cell["evidence"] for cell in green] == ["tested"]
    assert "1 of 1 cells are green" in wheelyard.run("build", green[0]["id"]).stdout
    answers = read_back(wheelyard)
    assert len(answers["attempts"]) == len(recorded["attempts"])
    passed = [check["name"] for check in answers["checks"][green[0]["id"]] if check["result"] == "passed"]
    assert passed[-2:] == ["load", "test"]


def test_as_a_backup_it_is_checked_unchanged_and_brought_up_to_date(wheelyard, recorded):
    yard, copy = wheelyard.folder / "yard/yard.db", wheelyard.folder / "copy.db"
    shutil.copy(yard, copy)
    sql(copy, "UPDATE yard SET backup_of = id, id = 'another'")
    before = copy.read_bytes()
    assert wheelyard.json("check", copy) == recorded["check"]
    wheelyard.run("token", "create", "first", "--data", "other")
    assert "a backup of another yard" in wheelyard.run("backup", copy, "--data", "other", status=2).stderr
    assert copy.read_bytes() == before

    assert wheelyard.json("backup", copy)["copied_wheels"] == 0
    assert layout(copy) == layout(yard)
    assert tables(copy)["checks"] == tables(yard)["checks"] != set()
