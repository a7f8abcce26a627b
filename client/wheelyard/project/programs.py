"""Runs uv, Poetry, PDM or pip, with a way in to the yard."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..messages import Stop
from ..yard import Yard


class ProgramFailed(Stop):
    """The text has the program's own words."""


@dataclass(frozen=True)
class Program:
    name: str
    path: str
    folder: Path
    variables: dict[str, str]

    def output(self, *arguments: str) -> str:
        done = subprocess.run(
            [self.path, *arguments],
            cwd=self.folder,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode != 0:
            words = f"{done.stdout}{done.stderr}".strip()
            raise ProgramFailed(f"`{self.name} {arguments[0]}` failed:\n{words}")
        return done.stdout

    def show(self, *arguments: str) -> None:
        if subprocess.run([self.path, *arguments], cwd=self.folder, env=self.variables).returncode != 0:
            raise ProgramFailed(f"`{self.name} {arguments[0]}` failed; its reason is above.")


def find_uv() -> str | None:
    """uvx says where its uv is."""
    return shutil.which(os.environ.get("UV") or "uv") or shutil.which("uv")


@contextlib.contextmanager
def open_program(name: str, folder: Path, yard: Yard | None) -> Iterator[Program]:
    path = find_uv() if name == "uv" else shutil.which(name)
    if path is None:
        raise Stop(f"this is a project of {name}, which is not on PATH. Install it, or choose with --tool.")
    variables = {**os.environ, "PATH": _users_path()}
    with tempfile.TemporaryDirectory(prefix="wheelyard-") as private:
        if yard and yard.is_loopback:
            direct = os.environ.get("NO_PROXY") or os.environ.get("no_proxy", "")
            variables["NO_PROXY"] = variables["no_proxy"] = f"{direct},{yard.host}".lstrip(",")
        if yard and yard.login:
            variables["NETRC"] = str(_netrc_with(yard.host, yard.login.password, Path(private)))
        yield Program(name, path, folder, variables)


def _users_path() -> str:
    """Without the folder that uvx puts first, whose Python a tool would take for the project's."""
    folders = os.get_exec_path()
    by_uvx = "UV" in os.environ and os.environ.get("VIRTUAL_ENV") != sys.prefix != sys.base_prefix
    return os.pathsep.join(
        folders[1:] if by_uvx and folders[0] == os.path.dirname(sys.executable) else folders
    )


def _netrc_with(host: str, token: str, private: Path) -> Path:
    """All three tools read netrc. Of two entries for one host, they take the last."""
    try:
        others = Path(os.environ.get("NETRC") or os.path.expanduser("~/.netrc")).read_bytes()
    except OSError:
        others = b""
    file = private / "netrc"
    file.touch(0o600)
    file.write_bytes(others + f"\n\nmachine {host} login token password {token}\n".encode())
    return file
