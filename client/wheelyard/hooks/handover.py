"""What the hook in pip tells the hooks in the processes that pip starts. The variables are private."""

from __future__ import annotations

import json
import os
from dataclasses import asdict
from pathlib import Path

from ..target import Target

_TARGET = "_WHEELYARD_TARGET"
_BUILD_TORCH = "_WHEELYARD_BUILD_TORCH"
_OUTAGE = "_WHEELYARD_OUTAGE"
_DRY_RUN = "_WHEELYARD_DRY_RUN"
_RELEASES = "_WHEELYARD_RELEASES"


def target() -> Target | None:
    """The torch that the pip command leaves installed, which a build cannot see for itself."""
    return Target(**json.loads(os.environ[_TARGET])) if _TARGET in os.environ else None


def set_target(value: Target) -> None:
    os.environ[_TARGET] = json.dumps(asdict(value))


def build_torch() -> str:
    """The torch release for the build environment that is being filled; empty for any."""
    return os.environ.get(_BUILD_TORCH, "")


def set_build_torch(release: str) -> None:
    os.environ[_BUILD_TORCH] = release


def is_dry_run() -> bool:
    """The command installs nothing, so neither it nor a pip that fills a build environment starts a build."""
    return _DRY_RUN in os.environ


def set_dry_run() -> None:
    os.environ[_DRY_RUN] = "1"


def is_release(folder: Path) -> bool:
    """Whether pip has just unpacked an index's source release there, so that nobody can have edited it."""
    return str(folder.resolve()) in json.loads(os.environ.get(_RELEASES, "[]"))


def add_release(folder: Path) -> None:
    os.environ[_RELEASES] = json.dumps([*json.loads(os.environ.get(_RELEASES, "[]")), str(folder.resolve())])


def outage() -> str:
    """Set once the yard was found down, so that one command waits for it once."""
    return os.environ.get(_OUTAGE, "")


def set_outage(sentence: str) -> None:
    os.environ[_OUTAGE] = sentence
