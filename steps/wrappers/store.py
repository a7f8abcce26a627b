"""Results by a digest of all that decides them, in the package's compiler cache."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

import places

# A new name leaves behind all that a release with a faulty key has kept.
FOLDER = Path(places.OBJECTS, "results")


def has(key: str) -> bool:
    return (FOLDER / key).exists()


def fetch(key: str, file: str | Path) -> bool:
    try:
        shutil.copyfile(FOLDER / key, file)
    except FileNotFoundError:
        return False
    return True


def keep(key: str, file: str | Path = os.devnull) -> None:
    """Without a file, the key is a mark. Other builds see all of the file or nothing, even after a crash."""
    FOLDER.mkdir(exist_ok=True)
    with open(file, "rb") as source, tempfile.NamedTemporaryFile(dir=FOLDER, delete=False) as copy:
        shutil.copyfileobj(source, copy)
        copy.flush()
        os.fsync(copy.fileno())
    os.replace(copy.name, FOLDER / key)
