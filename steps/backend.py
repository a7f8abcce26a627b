"""Calls a project's build backend (PEP 517) under the cell's Python: backend.py REQUEST DIST MISSING

If the backend asks for packages that are not installed, it lists them in MISSING and builds nothing.
"""

from __future__ import annotations

import importlib.metadata
import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyproject_hooks
from packaging.requirements import Requirement

import places


def is_met(text: str) -> bool:
    requirement = Requirement(text)
    # torch is the cell's, whichever the package would like.
    if requirement.name.lower() == "torch" or (requirement.marker and not requirement.marker.evaluate()):
        return True
    try:
        installed = importlib.metadata.version(requirement.name)
    except importlib.metadata.PackageNotFoundError:
        return False
    is_plain = not requirement.url and not requirement.extras
    return is_plain and requirement.specifier.contains(installed, prereleases=True)


def run_with_ninja(
    cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None
) -> None:
    python, *hook = cmd
    patched = [python, str(Path(__file__).with_name("with_ninja.py")), *hook]
    pyproject_hooks.default_subprocess_runner(patched, cwd, extra_environ)


def build(request_file: Path, dist: Path, missing_file: Path) -> None:
    request = json.loads(request_file.read_text())
    Path(places.LOG).symlink_to(f"/proc/{os.getpid()}/fd/1")
    hooks = pyproject_hooks.BuildBackendHookCaller(".", request["backend"], request["backend_path"])
    asked = hooks.get_requires_for_build_wheel()
    if missing := [text for text in asked if text not in request["build_requires"] and not is_met(text)]:
        missing_file.write_text(json.dumps(missing))
        return
    needs_ninja = "joined" in request["shortcuts"] and request["has_torch"]
    with hooks.subprocess_runner(
        run_with_ninja if needs_ninja else pyproject_hooks.default_subprocess_runner
    ):
        hooks.build_wheel(str(dist))


if __name__ == "__main__":
    try:
        build(*map(Path, sys.argv[1:]))
    except subprocess.CalledProcessError as failure:  # the backend has said why
        sys.exit(failure.returncode if failure.returncode > 0 else 128 - failure.returncode)
    except pyproject_hooks.BackendUnavailable as failure:
        sys.exit(f"{failure.traceback}{failure}")
