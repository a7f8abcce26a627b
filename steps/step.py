"""What the step programs share. Each reads /step/step.json, prints its log, and writes /out/result.json."""

from __future__ import annotations

import collections
import contextlib
import json
import os
import resource
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import places

Json = dict[str, Any]

STEP = Path(places.STEP)
WORK = Path(places.WORK)
OUT = Path(places.OUT)


class StepError(Exception):
    """The step's work failed. `output` is the end of what the failing command printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


def say(message: str) -> None:
    print(f"wheelyard: {message}", flush=True)


def run(
    doing: str,
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    quiet: bool = False,
    env: dict[str, str] | None = None,
) -> None:
    """Runs a command into the log; a quiet one only if it fails. `doing` is as in "unpacking"."""
    tail: collections.deque[int] = collections.deque(maxlen=1 << 14)
    process = subprocess.Popen(
        command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )

    def relay() -> None:
        assert process.stdout
        while block := os.read(process.stdout.fileno(), 1 << 16):
            tail.extend(block)
            while block and not quiet:
                block = block[os.write(1, block) :]

    reader = threading.Thread(target=relay, daemon=True)
    reader.start()
    process.wait()
    reader.join(5)  # a process that it left behind may never close the pipe
    if process.returncode != 0:
        output = bytes(tail).decode(errors="replace")
        if quiet:
            print(output, end="", flush=True)
        raise StepError(f"{doing} failed with exit status {process.returncode}", output)


def output_of(doing: str, command: Sequence[str | Path], stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stderr, end="", flush=True)
        raise StepError(f"{doing} failed with exit status {done.returncode}", done.stderr)
    return done.stdout


def write_script(path: Path, body: str) -> None:
    """Replaces the file rather than writing into it, since it may be a link shared with another layer."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(body)
    path.chmod(0o755)


def main(work: Callable[[Json, Json], None]) -> None:
    """Calls `work(request, result)`. What it has put in `result` is reported even if it fails."""
    request = json.loads(Path(places.REQUEST).read_text())
    os.environ.update(HOME=f"{WORK}/home", USER="builder", LANG="C.UTF-8", PYTHONUNBUFFERED="1")
    # The disk is measured only now and then, and one call could reserve all of it.
    with contextlib.suppress(ValueError):  # it is lower already
        resource.setrlimit(resource.RLIMIT_FSIZE, (request["largest_file"],) * 2)
    result: Json = {}
    try:
        work(request, result)
    except StepError as error:
        result.update(error=str(error), output=error.output)
    own, children = resource.getrusage(resource.RUSAGE_SELF), resource.getrusage(resource.RUSAGE_CHILDREN)
    result["cpu_seconds"] = own.ru_utime + own.ru_stime + children.ru_utime + children.ru_stime
    result["peak_memory"] = children.ru_maxrss * 1024
    (OUT / "result.json").write_text(json.dumps(result))
    sys.exit(1 if "error" in result else 0)
