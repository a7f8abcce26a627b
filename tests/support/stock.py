"""Fills a yard without building, and reads it back without the program."""

import contextlib
import hashlib
import random
import sqlite3
import zipfile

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
