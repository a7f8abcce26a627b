"""Stands in for a scheduler. play_scheduler.cpp does the writing, with the store's own functions."""

import base64
import json
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

PROGRAM = Path(os.environ.get("WHEELYARD_PROGRAM", Path(__file__).parents[2] / "build/release/wheelyard"))


class FakeScheduler:
    """Its cells must have no settings and no `gpus`, which would change their keys."""

    def __init__(self, folder):
        self._folder = folder
        player = PROGRAM.parent / "tests/play_scheduler"
        self._player = subprocess.Popen(
            [player, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        assert self._player.stdout.readline(), "another process schedules this yard"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.die()

    def die(self):
        if self._player.poll() is None:
            self._player.communicate(timeout=60)

    def play(self, verb, **details):
        print(json.dumps({"do": verb, **details}), file=self._player.stdin, flush=True)
        return int(self._player.stdout.readline())

    def enqueue(self, cell, waiting_on=""):
        self.play("enqueue", cell=cell, waiting_on=waiting_on)

    def start(self, cell):
        return self.play("start", cell=cell)

    def log(self, attempt, data):
        self.play("log", attempt=attempt, base64=base64.b64encode(data).decode())

    def fail(self, attempt):
        diagnosis = {"cause": "header", "summary": "A header is missing", "remedy": "add libaio to `system`"}
        diagnosis.update(evidence=["fatal error: libaio.h"], line=2)
        steps = [{"step": "compile", "seconds": 1.5, "cpu_seconds": 2.5, "peak_memory": 9, "cache_hits": 1}]
        details = {"reason": "the compiler stopped", "diagnosis": diagnosis, "toolchain": {"gcc": "13"}}
        self.play("failed", attempt=attempt, steps=steps, **details)

    def succeed(self, attempt, cpu_seconds=600):
        """Ends the attempt as the one that built and verified the wheel that was imported for its cell."""
        steps = [{"step": "compile", "seconds": cpu_seconds / 2, "cpu_seconds": cpu_seconds}]
        steps[0].update(peak_memory=2 * 10**9, cache_hits=3, cache_misses=1)
        # The store has no way to give an imported wheel an attempt.
        with closing(sqlite3.connect(self._folder / "yard.db", timeout=60)) as database, database:
            own = "SELECT wheel FROM fits JOIN attempts USING (cell_key) WHERE attempts.id = :id"
            database.execute(f"UPDATE wheels SET attempt = :id WHERE id IN ({own})", {"id": attempt})
        details = {"toolchain": {"nvcc": "12.4"}, "repairs": ["c++20"]}
        self.play("succeeded", attempt=attempt, steps=steps, verifies=True, **details)
