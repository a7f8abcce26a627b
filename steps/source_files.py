"""Counts what a source has to compile, without running it."""

from __future__ import annotations

import re
from pathlib import Path

from cuda_sources import COMPILES_NATIVE, NATIVE, NOT_CODE, files_of, is_own

BUILD_SCRIPTS = ("setup.py", "pyproject.toml", "build.py", "hatch_build.py")
OTHER_BUILD_SYSTEM = re.compile(rb"(?i)cmake|scikit[-_]build|skbuild|meson|build_ext")
TORCH_BUILDER = re.compile(rb"\b(CUDA|Cpp)Extension\b")
USES_TORCH = re.compile(rb"\b(torch/|ATen/|torch::|at::)")


def count(root: Path, project: Path) -> dict[str, int]:
    """All are 0 for a project that only ships such files, or has them among its tests and examples."""
    scripts = b"\n".join(
        (project / name).read_bytes() for name in BUILD_SCRIPTS if (project / name).is_file()
    )
    code = NOT_CODE.sub(b"", scripts)
    compiles = COMPILES_NATIVE.search(code) or OTHER_BUILD_SYSTEM.search(code)
    native = [file for file in files_of(root) if file.suffix in NATIVE] if compiles else []
    own = [file for file in native if is_own(root, project, file)] or native
    with_torch = sum(bool(USES_TORCH.search((root / file).read_bytes())) for file in own)
    cuda = sum(file.suffix == ".cu" for file in own)
    return {
        "torch_files": with_torch,
        "other_files": len(own) - with_torch,
        "cuda_files": cuda,
        "uses_torch_builder": bool(TORCH_BUILDER.search(code)),
    }
