"""Whether a folder is exactly a commit that others can fetch. Whatever leaves a doubt counts as an edit."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

# What builds, tests and editors leave behind, and no build reads.
_LEFTOVER = re.compile(
    r"(^|/)(__pycache__|[^/]+\.egg-info|\.eggs|\.(pytest|mypy|ruff)_cache|\.idea|\.vscode)/|\.pyc$"
)
_BUILD_FOLDERS = ("build", "dist")
# These would point git at another repository.
_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class Edited(Exception):
    """Its text completes the sentence "It is compiled here, because ..."."""


@dataclass(frozen=True)
class Commit:
    hash: str
    urls: tuple[str, ...]  # of the repositories that should have it
    refs: tuple[str, ...]  # the tags and branches that are at it; empty text stands for the default branch
    subdirectory: str

    def source(self, url: str, ref: str) -> str:
        """In pip's syntax."""
        folder = f"#subdirectory={self.subdirectory}" if self.subdirectory else ""
        return f"git+{url}{'@' if ref else ''}{ref}{folder}"


def published_commit(folder: Path, is_fresh_clone: bool = False) -> Commit:
    """Raises Edited unless the folder's whole checkout is a commit that came from a remote."""
    if not _git(folder, "ls-tree", "--name-only", "HEAD", "--", "setup.py", "pyproject.toml"):
        raise Edited("it is not a git checkout, so it may have been edited")
    head = _git(folder, "rev-parse", "HEAD").strip()
    if not is_fresh_clone:
        _require_no_edit(Path(_git(folder, "rev-parse", "--show-toplevel").rstrip("\n")), folder.resolve())

    def refs(test: str, kind: str) -> list[str]:
        return _git(folder, "for-each-ref", "--format=%(refname:lstrip=2)", test, head, kind).split()

    tags, holders = refs("--points-at", "refs/tags"), refs("--contains", "refs/remotes")
    remotes = sorted(_git(folder, "remote").split(), key=lambda remote: remote != "origin")
    having = [remote for remote in remotes if any(ref.startswith(f"{remote}/") for ref in holders)]
    # A clone of one tag has no remote branch. A commit that the remote lacks, the yard cannot fetch.
    if not having and (is_fresh_clone or (tags and not _git(folder, "for-each-ref", "refs/remotes"))):
        having = remotes[:1]
    if not having:
        raise Edited(f"its commit {head[:9]} is not pushed")
    branches = [re.sub(r"^[^/]*/(HEAD$)?", "", ref) for ref in refs("--points-at", "refs/remotes")]
    addresses = (_git(folder, "config", f"remote.{remote}.url").strip() for remote in having)
    urls = (url for address in addresses for url in _public_urls(address))
    subdirectory = _git(folder, "rev-parse", "--show-prefix").rstrip("\n/")
    return Commit(head, tuple(dict.fromkeys(urls)), tuple(dict.fromkeys(tags + branches)), subdirectory)


def _require_no_edit(top: Path, package: Path) -> None:
    # With an index of its own, git reads every file, whatever it was told to assume or to skip.
    with tempfile.TemporaryDirectory(prefix="wheelyard-") as scratch:
        index = os.path.join(scratch, "index")
        _git(top, "read-tree", "HEAD", index=index, must_work=True)
        options = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored"]
        status = _git(top, "status", *options, "--ignore-submodules=dirty", index=index, must_work=True)
    left = {""}
    for entry in filter(None, status.split("\0")):
        state, file = entry[:2], entry[3:]
        if state not in ("??", "!!"):
            raise Edited(f"{os.path.relpath(top / file, package)} is edited")
        if not file.startswith(tuple(left - {""})) and not _LEFTOVER.search(file):
            if not (home := _leftover_folder(top, file, package)):
                raise Edited(f"{os.path.relpath(top / file, package)} is not in its commit")
            left.add(home)
    for entry in _git(top, "ls-tree", "-r", "-z", "HEAD", must_work=True).split("\0"):
        if entry.startswith("160000 "):
            submodule = top / entry.partition("\t")[2]
            if (submodule / ".git").exists():
                _require_no_edit(submodule, package)
            elif submodule.is_dir() and any(submodule.iterdir()):
                raise Edited(f"{os.path.relpath(submodule, package)} is not in its commit")


def _leftover_folder(top: Path, file: str, package: Path) -> str:
    """The build folder or the virtual environment that holds the file, if one does."""
    for parent in list(Path(file).parents)[:-1]:
        folder = top / parent
        if (folder.parent == package and folder.name in _BUILD_FOLDERS) or (folder / "pyvenv.cfg").is_file():
            return f"{parent}/"
    return ""


def _public_urls(address: str) -> list[str]:
    """A remote's address as a yard may be told it: with a scheme, and without a password or a token."""
    if address.startswith("/"):
        return [f"file://{address}"]
    if "://" not in address and ":" in address:
        address = "ssh://" + re.sub(r":/?", "/", address, count=1)
    try:
        parts = urlsplit(address)
    except ValueError:
        return []
    host = parts.netloc.rpartition("@")[2]
    if parts.scheme == "ssh":  # a hash names the same commit by either way
        user = f"{parts.username}@" if parts.username else ""
        return [f"https://{parts.hostname}{parts.path}", f"ssh://{user}{host}{parts.path}"]
    return [f"{parts.scheme}://{host}{parts.path}"] if parts.scheme else []


def _git(folder: Path, *arguments: str, index: str = "", must_work: bool = False) -> str:
    """Its output, or nothing if it fails."""
    variables = {name: value for name, value in os.environ.items() if name not in _GIT_PLACES}
    variables.update(GIT_NO_REPLACE_OBJECTS="1", **({"GIT_INDEX_FILE": index} if index else {}))
    command = ["git", "-c", "core.fsmonitor=", "-c", "core.ignoreStat=false", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True)
    except OSError as error:
        raise Edited(f"git is needed to tell whether it was edited, and did not run ({error})") from error
    if done.returncode != 0 and must_work:
        complaint = os.fsdecode(done.stderr).strip().partition("\n")[0]
        raise Edited(f"git could not tell whether it was edited ({complaint})")
    return os.fsdecode(done.stdout) if done.returncode == 0 else ""
