"""Fills a yard without building, and reads it back without the program."""

import contextlib
import hashlib
import io
import random
import sqlite3
import zipfile

from support import stand_ins
from support.environments import ARCH, PYTHON
from support.scheduler import FakeScheduler
from support.wheels import make_wheel

FLAVOUR = "2.11.0+cu130"
IMPORT = ("import", "--no-verify", "--torch", FLAVOUR)


def random_wheel(folder, name="demo", size=1000, seed=0, version="1.0", python=PYTHON, **more):
    """Its module has `seed`. The same arguments give the same bytes."""
    module = name.replace("-", "_")
    files = {
        f"{module}/__init__.py": f"seed = {seed}\n",
        f"{module}/data": random.Random(seed).randbytes(size),
    }
    folder = folder / f"wheels-{seed}"
    more = {"platform": f"linux_{ARCH}", "compression": zipfile.ZIP_STORED} | more
    return make_wheel(folder, name, version, python, files=files, **more)


def stock(wheelyard, *arguments, **options):
    """Imports a random wheel. Returns its name and its path on a server."""
    (result,) = wheelyard.json(*IMPORT, random_wheel(wheelyard.folder, *arguments, **options))["wheels"]
    return result["wheel"], f"/files/{result['sha256']}/{result['wheel']}"


def stock_fork(wheelyard, name, version, flavour=FLAVOUR):
    """Only a build makes a fork, so this one takes an imported wheel's place. Call it before `serve`.

    `version` has a local part, and no zero at the end of its release. Returns the wheel's name.
    """
    stand_in = make_wheel(wheelyard.folder / "forks", name, "777.7", PYTHON, f"linux_{ARCH}")
    (result,) = wheelyard.json("import", "--no-verify", "--torch", flavour, stand_in)["wheels"]
    _, _, build, tag = result["wheel"].removesuffix(".whl").split("-", 3)
    filename, data = stand_ins.wheel(name, version, build=build, tag=tag)
    metadata = zipfile.ZipFile(io.BytesIO(data)).read(
        f"{name.replace('-', '_')}-{version}.dist-info/METADATA"
    )
    file = wheelyard.folder / "yard/yard.db"
    [(wheel,)] = sql(file, "SELECT id FROM wheels WHERE filename = ?", result["wheel"])
    hashes = [hashlib.sha256(each).hexdigest() for each in (data, metadata)]
    columns = "filename = ?, size = ?, sha256 = ?, metadata_sha256 = ?, original_sha256 = NULL"
    sql(file, f"UPDATE wheels SET {columns} WHERE id = ?", filename, len(data), *hashes, wheel)
    sql(file, "UPDATE chunks SET bytes = ? WHERE wheel = ?", data, wheel)
    sql(file, "UPDATE wheel_metadata SET bytes = ? WHERE wheel = ?", metadata, wheel)
    columns = "cell = replace(cell, '777.7', ?1), cell_key = replace(cell_key, '777.7', ?1)"
    sql(file, f"UPDATE fits SET {columns} WHERE wheel = ?2", version, wheel)
    return filename


def sql(file, statement, *arguments):
    with contextlib.closing(sqlite3.connect(file, timeout=60)) as database, database:
        return database.execute(statement, arguments).fetchall()


def add_attempt(file, cell, outcome, log=b"", finished=1000):
    with FakeScheduler(file.parent) as scheduler:
        attempt = scheduler.play("start", cell=cell, queued=False)
        for start in range(0, len(log), 100_000):
            scheduler.log(attempt, log[start : start + 100_000])
        scheduler.play(outcome, attempt=attempt, finished=finished)
    return attempt


def whole_wheels(file):
    """The names of the listed wheels, having checked that each has all its bytes."""
    with contextlib.closing(sqlite3.connect(file)) as database:
        wheels = database.execute("SELECT id, filename, sha256 FROM wheels").fetchall()
        for wheel, name, sha256 in wheels:
            chunks = database.execute("SELECT bytes FROM chunks WHERE wheel = ? ORDER BY position", [wheel])
            assert hashlib.sha256(b"".join(chunk for (chunk,) in chunks)).hexdigest() == sha256, name
    return {name for _, name, _ in wheels}


def leftovers(file):
    stray = "SELECT wheel FROM chunks WHERE wheel NOT IN (SELECT id FROM wheels)"
    return sql(file, f"{stray} UNION SELECT wheel FROM unpublished")


def tables(file):
    """All rows by table, without what a backup may number or name for itself."""
    own = {"chunks": {"id"}, "log_parts": {"id"}, "yard": {"id", "backup_of"}}
    found = {}
    for (table,) in sql(file, "SELECT name FROM sqlite_schema WHERE type = 'table'"):
        columns = [name for (name,) in sql(file, "SELECT name FROM pragma_table_info(?)", table)]
        kept = ", ".join(f'"{name}"' for name in columns if name not in own.get(table, ()))
        found[table] = set(sql(file, f"SELECT {kept} FROM {table}"))
    return found


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
