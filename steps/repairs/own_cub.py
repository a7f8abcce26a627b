"""Keeps a package's old copy of CUB apart from the toolkit's, which torch's headers bring in. Pure."""

from __future__ import annotations

import os
import re

import places
from repairs import cxx
from repairs.tree import CXX, Files, Rewrite, Tree

# Its namespace and its macros, but no part of a header's path.
NAME = r"(?<![\w/])(?<!cuda::)(cub|CUB_\w+|_?Cub[A-Z]\w*)(?![\w/]|\.cuh)"
TEXTURE_REFERENCES = "tex_ref_input_iterator.cuh"  # CUDA 12 has none


def set_apart(tree: Tree) -> Files:
    copies = [os.path.dirname(name) for name in tree.texts if name.endswith("cub/util_namespace.cuh")]
    # Later ones have a version.cuh, and are meant to stand in the toolkit's place.
    if not copies or any(f"{folder}/version.cuh" in tree.texts for folder in copies):
        return {}
    files = {}
    for name, text in tree.matching(CXX).items():
        unusable = [each for each in cxx.includes(text) if each[1].endswith(TEXTURE_REFERENCES)]
        text = cxx.edited(text, [(*each.span(), "") for each in unusable if tree.cuda >= 12])
        files[name] = cxx.substitute(text, NAME, r"own_\1") if re.search("(?i)cub", text) else text
    return files


REWRITES = [
    Rewrite(
        "rewrite:own-cub",
        rf"^(?!{places.CUDA}|{places.CUDA_HOME})\S*\bcub/|\bcub\b.*ambiguous",
        "its own copy of CUB got a namespace apart from the toolkit's, in {files}",
        set_apart,
    )
]
