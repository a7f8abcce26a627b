"""Calls a project's build backend (PEP 517) under the cell's Python: backend.py REQUEST DIST ANSWER

It asks before it builds. If the backend lacks packages, or declares what the builder has not checked, that
goes into the JSON file ANSWER and nothing is compiled.
"""

from __future__ import annotations

import email
import importlib.metadata
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyproject_hooks
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

import places

Json = dict[str, Any]


def is_needed(requirement: Requirement) -> bool:
    """torch is the cell's, whichever the package would like."""
    holds = not requirement.marker or requirement.marker.evaluate({"extra": ""})
    return holds and requirement.name.lower() != "torch"


def is_met(text: str) -> bool:
    requirement = Requirement(text)
    if not is_needed(requirement):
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


def read_metadata(hooks: pyproject_hooks.BuildBackendHookCaller, request: Json) -> Json | None:
    """None if the backend cannot tell without a build, and the wheel is wanted anyway."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            info = hooks.prepare_metadata_for_build_wheel(
                folder, request["config_settings"], _allow_fallback=request["only_metadata"]
            )
        except pyproject_hooks.HookMissing:
            return None
        fields = email.message_from_string(Path(folder, info, "METADATA").read_text(errors="replace"))
    requires = [" ".join(text.split()) for text in fields.get_all("Requires-Dist", [])]
    return {
        "name": fields.get("Name", ""),
        "version": fields.get("Version", ""),
        "requires": requires,
        "requires_python": fields.get("Requires-Python", ""),
        "extras": fields.get_all("Provides-Extra", []),
    }


def is_expected(declared: Json, request: Json) -> bool:
    def needed(texts: Iterable[str]) -> set[Requirement]:
        return set(filter(is_needed, map(Requirement, texts)))

    try:
        return (
            canonicalize_name(declared["name"]) == request["name"]
            and Version(Version(declared["version"]).public) == Version(request["version"])
            and needed(declared["requires"]) <= needed(request["requires"])
        )
    except ValueError:  # the builder says what cannot be read
        return False


def build(request_file: Path, dist: Path, answer_file: Path) -> None:
    request = json.loads(request_file.read_text())
    Path(places.LOG).unlink(missing_ok=True)
    Path(places.LOG).symlink_to(f"/proc/{os.getpid()}/fd/1")
    hooks = pyproject_hooks.BuildBackendHookCaller(".", request["backend"], request["backend_path"])
    asked = hooks.get_requires_for_build_wheel(request["config_settings"])
    if missing := [text for text in asked if text not in request["build_requires"] and not is_met(text)]:
        answer_file.write_text(json.dumps({"missing": missing}))
        return
    declared = None if request["has_metadata"] else read_metadata(hooks, request)
    if declared and (request["only_metadata"] or not is_expected(declared, request)):
        answer_file.write_text(json.dumps({"declared": declared}))
        return
    needs_ninja = "joined" in request["shortcuts"] and request["has_torch"]
    with hooks.subprocess_runner(
        run_with_ninja if needs_ninja else pyproject_hooks.default_subprocess_runner
    ):
        hooks.build_wheel(str(dist), request["config_settings"])


if __name__ == "__main__":
    try:
        build(*map(Path, sys.argv[1:]))
    except subprocess.CalledProcessError as failure:  # the backend has said why
        sys.exit(failure.returncode if failure.returncode > 0 else 128 - failure.returncode)
    except pyproject_hooks.BackendUnavailable as failure:
        sys.exit(f"{failure.traceback}{failure}")
