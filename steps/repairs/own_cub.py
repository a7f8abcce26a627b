"""Keeps a package's old copy of CUB apart from the toolkit's, which torch's headers bring in. Pure."""

from __future__ import annotations

import os
import re

import places
from repairs import cxx
from repairs.tree import CXX, Files, Rewrite, Tree

# Its namespace and its macros, but no part of a header's path.
NAME = r"(?<![\w/])(?<!cuda::)(cub|CUB_\w+|_?Cub[A-Z]\w*)(?![\w/]|\.cuh)"
TEXTURE_REFERENCES = "cub/iterator/tex_ref_input_iterator.cuh"  # CUDA 12 has none
# Other headers name this class. Code that really uses it still fails to compile.
DECLARATION = """\
#pragma once
#include "../util_namespace.cuh"
CUB_NS_PREFIX
namespace cub { template <typename T, int ID, typename Offset = long> class TexRefInputIterator; }
CUB_NS_POSTFIX
"""


def set_apart(tree: Tree) -> Files:
    copies = [os.path.dirname(name) for name in tree.texts if name.endswith("cub/util_namespace.cuh")]
    # Later ones have a version.cuh, and are meant to stand in the toolkit's place.
    if not copies or any(f"{folder}/version.cuh" in tree.texts for folder in copies):
        return {}
    files = {}
    for name, text in tree.matching(CXX).items():
        text = DECLARATION if name.endswith(TEXTURE_REFERENCES) and tree.cuda >= 12 else text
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
