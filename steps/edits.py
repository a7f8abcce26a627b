"""Turns the edits to a copy of a source into a patch for `patch -p1`."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

# What a build by hand or an editor leaves. It counts only where the source itself has that file.
BY_PRODUCT = re.compile(
    r"(^|/)(_skbuild|CMakeFiles|__pycache__|\.eggs|[^/]+\.egg-info)/"
    r"|(\.(o|d|so|a|orig|rej|swp|save|bak)|~|(^|/)a\.out)$"
)
OUTPUT_FOLDER = re.compile(r"((?:.*?/)??(?:build|dist))/")
BUILD_SCRIPTS = ("setup.py", "pyproject.toml", "CMakeLists.txt", "Makefile")


def output_folder(before: Path, name: str) -> str | None:
    """The new build/ or dist/ beside a build script that holds this file."""
    found = OUTPUT_FOLDER.match(name)
    if not found or (before / found[1]).exists():
        return None
    beside = (before / found[1]).parent
    return found[1] + "/" if any((beside / script).exists() for script in BUILD_SCRIPTS) else None


def files_of(root: Path) -> set[str]:
    found = set()
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        found |= {os.path.relpath(os.path.join(folder, name), root) for name in names if name != ".git"}
    return found


def content(file: Path) -> bytes | str | None:
    """A link is its target's name."""
    if file.is_symlink():
        return os.readlink(file)
    return file.read_bytes() if file.is_file() else None


def patch_between(before: Path, after: Path) -> tuple[bytes, list[str]]:
    """Also returns the changed files that it leaves out: binary ones, links, and output folders."""
    folders = {name: output_folder(before, name) for name in files_of(after) if not BY_PRODUCT.search(name)}
    patch, left_out = b"", sorted(set(filter(None, folders.values())))
    for name in sorted(files_of(before) | {name for name, folder in folders.items() if not folder}):
        old, new = content(before / name), content(after / name)
        if old == new:
            continue
        header = f'diff --git "a/{name}" "b/{name}"\n' if " " in name else f"diff --git a/{name} b/{name}\n"
        if any(isinstance(each, str) or (each and b"\0" in each) for each in (old, new)):
            left_out.append(name)
        elif not old and not new:  # only git's form can make or delete an empty file
            change = (
                "new file mode 100644\nindex 0000000..e69de29"
                if old is None
                else "deleted file mode 100644\nindex e69de29..0000000"
            )
            patch += os.fsencode(f"{header}{change}\n")
        else:
            # The tab ends a name that has spaces.
            sides = [
                (f"{side}/{name}\t", root / name) if each is not None else (os.devnull, os.devnull)
                for side, root, each in (("a", before, old), ("b", after, new))
            ]
            command = [
                "diff",
                "--unified",
                *(f"--label={label}" for label, _ in sides),
                *(str(file) for _, file in sides),
            ]
            patch += os.fsencode(header) + subprocess.run(command, capture_output=True, check=False).stdout
    return patch, left_out
