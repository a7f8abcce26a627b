"""What Python, setuptools, NumPy and torch no longer give a setup.py. The package's modules stay. Pure."""

from __future__ import annotations

import re

from repairs.tree import Files, Rewrite, Tree

NOT_CODE = (
    r"#[^\n]*|'''(?:\\[\s\S]|[^\\])*?'''|" r'"""(?:\\[\s\S]|[^\\])*?"""'
    r"|'(?:\\[\s\S]|[^'\\\n])*'|" r'"(?:\\[\s\S]|[^"\\\n])*"'
)  # fmt: skip
ABSTRACT = r"(?:Mutable)?(?:Mapping|Sequence|Set)|Iterable|Iterator|Callable"
SPELLINGS = {
    r"\bSafeConfigParser\b": "ConfigParser",
    r"\.readfp\(": ".read_file(",
    r"^([ \t]*import (?:[\w.]+, *)*)imp\b(?!\.| as)": r"\1wheelyard_imp as imp",
    r"\bfrom imp import\b": "from wheelyard_imp import",
    r"\b__builtins__\.__NUMPY_SETUP__": "__import__('builtins').__NUMPY_SETUP__",
    rf"\bcollections\.({ABSTRACT})\b": r"__import__('collections.abc').abc.\1",
    rf"\bfrom collections import ({ABSTRACT})$": r"from collections.abc import \1",
    r"\b(?:np|numpy)\.(int|float|bool|object|str)\b": r"\1",
    r"\bfrom numpy\.distutils\.misc_util import get_numpy_include_dirs$": (
        "get_numpy_include_dirs = lambda: [__import__('numpy').get_include()]"
    ),
    r"""(\bopen\([^\n]*?, *(?:mode *= *)?)(['"])r?U\2""": r"\1\2r\2",
}
SYMPTOM = (
    r"SafeConfigParser|'readfp'|named 'imp'|__NUMPY_SETUP__|'collections'|module 'numpy' has no attribute"
    r"|'numpy\.distutils'|invalid mode: 'r?U'"
)


def substitute(text: str, pattern: str, replacement: str) -> str:
    """As `re.sub`, for matches that start in code."""
    wanted = re.compile(pattern, re.MULTILINE)

    def replace(found: re.Match[str]) -> str:
        match = wanted.match(text, found.start())
        return match.expand(replacement) if match else found[0]

    return re.sub(f"{pattern}|{NOT_CODE}", replace, text, flags=re.MULTILINE)


def scripts_of(tree: Tree, *names: str) -> Files:
    return {tree.at(name): tree.texts[tree.at(name)] for name in names if tree.at(name) in tree.texts}


def modernised(tree: Tree) -> Files:
    files = scripts_of(tree, "setup.py", "versioneer.py")
    for pattern, replacement in SPELLINGS.items():
        files = {name: substitute(text, pattern, replacement) for name, text in files.items()}
    return files


def with_valid_bounds(tree: Tree) -> Files:
    """setuptools once read `>=3.6.*` as `>=3.6`."""
    files = scripts_of(tree, "setup.py", "setup.cfg", "requirements.txt", "pyproject.toml")
    return {name: re.sub(r"(>= *\d+(?:\.\d+)*)\.\*", r"\1", text) for name, text in files.items()}


def without_oldest_gpus(tree: Tree) -> Files:
    """torch refuses a whole list for one target that it has dropped. The wrapper drops the toolkit's."""

    def pruned(found: re.Match[str]) -> str:
        kept = [each for each in re.split("[; ]+", found[2]) if not re.match(r"2\.|3\.[02]", each)]
        return found[1] + ";".join(kept or ["5.0"])

    listed = r"""(TORCH_CUDA_ARCH_LIST['"]\]? *[=,] *['"])([\d.+PTX; ]+)(?=['"])"""
    return {name: re.sub(listed, pruned, text) for name, text in scripts_of(tree, "setup.py").items()}


REWRITES = [
    Rewrite(
        "rewrite:setup-script",
        SYMPTOM,
        "what Python or NumPy has removed was replaced with its successor in {files}",
        modernised,
    ),
    Rewrite(
        "rewrite:version-bounds",
        r"(?i)valid (project/)?version|invalid (specifier|requirement)|\.\* suffix",
        "bounds such as >=3.6.* lost their star in {files}",
        with_valid_bounds,
    ),
    Rewrite(
        "rewrite:oldest-gpus",
        r"Unknown CUDA arch \((2\.|3\.[02])",
        "the GPU targets that torch has dropped were taken out of {files}",
        without_oldest_gpus,
    ),
]
