"""The small yards of tests/yards, which every later version must read as the one that made them did.

`PYTHONPATH=tests python3 -m support.kept_yard PROGRAM` makes the one of the program's format, in Docker.
"""

import hashlib
import json
import os
import shutil
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from support.builds import matrix, plain, share_toolchains, write_package
from support.program import Wheelyard
from support.scheduler import FakeScheduler
from support.stock import sql, tables
from support.wheels import make_wheel

YARDS = Path(__file__).parents[1] / "yards"
TAIL = "2.6.0+cu124/cp312/x86_64"
GUESS = "/o/r/releases/download/v1/absent-1.0+cu12torch2.6cxx11abiFALSE-cp312-cp312-linux_x86_64.whl"


def read_back(wheelyard):
    """What the program says of each table. It changes nothing until the end, when it counts downloads."""

    def only(rows, *keys):
        return [{key: row[key] for key in keys} for row in rows]

    def digest(path):
        with server.get(path) as response:
            assert response.status == 200, path
            return hashlib.sha256(response.read()).hexdigest()

    states = ("id", "green", "wheel_state", "work_state", "evidence", "notes", "reason", "gpu_runs")
    answers = {
        "cells": only(wheelyard.json("status")["cells"], *states),
        "check": wheelyard.json("check"),
        "tokens": wheelyard.json("token", "list"),
        "acts": wheelyard.json("audit"),
        "garbage": only(
            wheelyard.json("gc", "wheels", "-n", "--max-size", "0")["wheels"], "filename", "last_used"
        ),
    }
    server = wheelyard.serve("--no-build")
    for name in ("wheels", "attempts", "misses", "additions"):
        answers[name] = server.json(f"/api/v1/{name}")[name]
    cells = [cell["id"] for cell in answers["cells"]]
    answers["checks"] = {cell: server.json(f"/api/v1/cells/{cell}")["checks"] for cell in cells}
    paths = [f"/api/v1/attempts/{attempt['id']}/log.txt" for attempt in answers["attempts"]]
    paths += [wheel["url"] + end for wheel in answers["wheels"] for end in ("", ".metadata", ".intoto.json")]
    answers["sha256"] = {path: digest(path) for path in paths}
    return answers


def fill(wheelyard):
    """Puts a row into every table. Returns the secret of its token."""
    folder, yard = wheelyard.folder, wheelyard.folder / "yard/yard.db"
    write_package(folder / "good", "good")
    write_package(folder / "bad", "bad", code="#include <libaio.h>\n")
    wheelyard.write_matrix(matrix(plain("good", "env: {A: b}, test: 'true'"), plain("bad")))
    share_toolchains(wheelyard).run("build", status=1)

    def adopt(content):
        files = {"demo/data": content}
        wheel = make_wheel(folder, python="cp310", abi="abi3", files=files, compression=zipfile.ZIP_STORED)
        (result,) = wheelyard.json("import", "--no-verify", "--torch", "2.6.0+cu124", wheel)["wheels"]
        wheel.unlink()
        return result

    adopt("collected")
    adopt(bytes(1_100_000))  # two chunks
    wheelyard.run("gc", "wheels", "--older-than", "0")
    yanked = adopt("yanked")
    wheelyard.run("yank", yanked["wheel"], "--reason", "it is slow")
    run = {"gpu": "NVIDIA H100", "capability": "9.0", "driver": "580"}
    run |= {"test_key": "", "checks": [{"name": "gpu_load", "result": "passed", "detail": "it loads"}]}
    good = wheelyard.json("status", "good")["cells"][0]
    run |= {"cell": good["id"], "sha256": good["wheel"]["sha256"]}
    (folder / "report.json").write_text(json.dumps({"wheelyard_gpu_report": 1, "runs": [run]}))
    wheelyard.run("import", "report.json")
    secret = wheelyard.run("token", "create", "ci", "--scope", "request").stdout.strip()

    server = wheelyard.serve("--no-build")
    server.get(f"/files/{yanked['sha256']}/{yanked['wheel']}").read()
    server.get(GUESS).read()
    server.process.terminate()
    server.process.wait(60)

    # What a look-up, a stopped scheduler and a killed publisher leave.
    with (folder / "matrix.yaml").open("a") as file:
        file.write("  - {name: queued, versions: [latest]}\n")
    sql(yard, "INSERT INTO pins VALUES ('latest:queued', '3.1')")
    with FakeScheduler(folder / "yard") as scheduler:
        scheduler.enqueue(f"queued/3.1/{TAIL}")
    ((wheel,),) = sql(yard, "INSERT INTO unpublished DEFAULT VALUES RETURNING wheel")
    sql(yard, "INSERT INTO chunks (wheel, position, bytes) VALUES (?, 0, x'504b')", wheel)
    sql(yard, "INSERT INTO jobs (name, terms, ticket) VALUES ('left-behind', '{}', 'ticket')")
    sql(
        yard,
        "INSERT INTO job_cells (job, cell_key, cell, spec_key) SELECT 'left-behind', cell_key, cell, '' "
        "FROM queue",
    )
    # No time of last use may depend on the day on which it is read.
    sql(yard, "UPDATE downloads SET day = day - 2")
    sql(yard, "UPDATE wheels SET published = published - 5 * 86400 WHERE attempt IS NULL")
    sql(yard, "VACUUM")
    return secret


def make(program, folder):
    with Wheelyard(program, folder) as wheelyard:
        (folder / "token.txt").write_text(fill(wheelyard))
    yard = folder / "yard/yard.db"
    empty = [table for table, rows in tables(yard).items() if not rows]
    assert not empty, f"give these tables a row in fill(), and read it in read_back(): {empty}"
    assert os.fsencode(folder) not in yard.read_bytes(), "the yard names a path of this machine"

    name = "format-{}".format(*sql(yard, "PRAGMA user_version")[0])
    YARDS.mkdir(exist_ok=True)
    with tarfile.open(YARDS / f"{name}.tar.gz", "w:gz") as archive:
        for path in ("matrix.yaml", "good", "bad", "token.txt", "yard/yard.db"):
            archive.add(folder / path, path)
    shutil.rmtree(folder / "yard/cache")
    with Wheelyard(program, folder) as wheelyard:
        (YARDS / f"{name}.json").write_text(json.dumps(read_back(wheelyard), indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        make(Path(sys.argv[1]).resolve(), Path(temporary))
