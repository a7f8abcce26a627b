"""Names the files that an #include could find. ccache cannot see that a new one hides one that was read."""

from __future__ import annotations

import hashlib
import os
import re

import places

INCLUDE_OPTION = re.compile(r"(?:^|[\s,=])(?:-I|-isystem|-iquote|-idirafter|--include-path)[\s=,]*([^\s,]+)")
VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
# The compiler's, CUDA's, torch's and Python's headers never gain a file.
FIXED = (places.GCC, places.CUDA, places.CUDA_HOME, places.PYTHON_HEADERS, f"{places.SITE}/torch", "/usr")
# What builds make, or what no compiler includes. These would only keep cells from sharing objects.
NO_HEADER = re.compile(r"\.(o|d|a|so|py|pyc|pyi|ninja|cmake|txt|log|tmp|make|whl)(\.\w+)?$|^\.ninja")
NO_FOLDER = re.compile(r"\.git$|__pycache__|CMakeFiles|.*\.(egg|dist)-info|(lib|bdist)\.linux-.*")


def listing_digest(arguments: list[str], sources: list[str]) -> str:
    """Of the names as they are now, in the source tree and in each folder that the call searches."""
    named = INCLUDE_OPTION.findall(" ".join(arguments)) + [os.path.dirname(source) for source in sources]
    named += [folder for name in VARIABLES for folder in os.environ.get(name, "").split(":") if folder]
    roots: list[str] = []
    for folder in sorted({places.TREE, *map(os.path.abspath, named)}):
        if not any(os.path.commonpath([folder, root]) == root for root in (*FIXED, *roots)):
            roots.append(folder)
    names = []
    for root in roots:
        for folder, folders, files in os.walk(root):
            names += [f"{folder}/{name}" for name in folders if os.path.islink(f"{folder}/{name}")]
            folders[:] = [name for name in folders if not NO_FOLDER.fullmatch(name)]
            names += [f"{folder}/{name}" for name in files if not NO_HEADER.search(name)]
    return hashlib.sha256(os.fsencode("\0".join(sorted(names)))).hexdigest()
