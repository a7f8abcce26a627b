"""Tells why a wheel may have no device code, from its source: it has none, or fell back to the CPU."""

from __future__ import annotations

import os
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import elf

LARGEST_SOURCE = 4 << 20
CUDA_FILE = re.compile(r"\.cu(\.\w+)?$")  # or a template for one
KERNEL = re.compile(rb"\b__global__\b")
COMPILED_KERNELS = (".ptx", ".cubin", ".fatbin", ".optixir")
NATIVE = (".c", ".cc", ".cpp", ".cxx", ".cu", ".pyx", ".rs", ".f90")
PROSE = (".md", ".rst", ".txt", ".ipynb", ".html", ".pyc", ".o", ".so", ".a", "PKG-INFO", "METADATA")
NOT_ITS_OWN = re.compile(
    r"(tests?|testing|examples?|samples|benchmarks?|docs?|third[_-]?party|3rd_?party|extern(al)?|vendor(ed)?|deps)"
)
SCRIPT = re.compile(r"(\.(py|cmake|sh|mk|toml)|CMakeLists\.txt|Makefile|meson\.build)$")
NOT_CODE = re.compile(rb"#.*|^\s*from\s+\S+\s+import\s+(\([^)]*\)|.*)", re.MULTILINE)
COMPILES_CUDA = re.compile(
    rb"CUDAExtension|\bnvcc\b|\bcuda_add_|(?i:\b(enable_language|check_language|project|add_languages)\s*\([^)]*\bcuda\b)"
)

COMPILES_NATIVE = re.compile(
    rb"Extension|ext[-_]modules|cythonize|add_library|_add_module|extension_module|maturin|\b(gcc|nvcc|CXX|CC)\b|g\+\+"
)
CALLS_CUDA = re.compile(
    rb'^\s*#\s*include\s*[<"](cu(da_runtime|blas|dnn|sparse|solver|fft)|nccl|thrust/|ATen/cuda/)',
    re.MULTILINE,
)

CUDA_SYMBOL = re.compile(r"(cu(da|blas|dnn|sparse|solver|fft)?|nccl)[A-Z]|_ZNK?(3c10|2at)4cuda")


@dataclass
class Facts:
    """The files are relative to the source's root."""

    kernels: list[str]  # all files with CUDA code
    shipped: list[str]  # those that the wheel holds as data
    left_out: list[str]  # the project's own .cu files that were neither compiled nor shipped
    can_compile: bool  # its build scripts have a way to compile CUDA
    used_cuda: bool  # this build ran nvcc, or its binaries use CUDA
    own: list[str] = field(default_factory=list)  # those of `kernels` that are not tests' or others'
    callers: list[str] = field(default_factory=list)  # its own files that can call CUDA's libraries


def verdict(facts: Facts) -> tuple[str, str]:
    """For a wheel without device code: a kind, as builder/attempt/compile.hpp has them, and a file."""
    if facts.shipped and (facts.used_cuda or not facts.can_compile):
        return "run_time", facts.shipped[0]
    if facts.kernels and facts.can_compile and not facts.used_cuda:
        return "doubtful" if facts.shipped else "left_out", (facts.left_out or facts.kernels)[0]
    if unused := facts.left_out or ([] if facts.used_cuda else facts.callers):
        return "doubtful", unused[0]
    # Its binaries hold them as data: a cubin, PTX, or a text for NVRTC.
    return ("run_time", facts.own[0]) if facts.own and facts.used_cuda else ("none", "")


def files_of(root: Path) -> Iterator[PurePosixPath]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(set(folders) - {".git", "CMakeFiles"})
        folders[:] = [name for name in folders if not name.startswith(("lib.linux-", "bdist.linux-"))]
        for name in sorted(names):
            path = Path(folder, name)
            if not path.is_symlink() and path.is_file() and path.stat().st_size <= LARGEST_SOURCE:
                yield PurePosixPath(path.relative_to(root))


def is_own(root: Path, project: Path, file: PurePosixPath) -> bool:
    """Not a test, an example, vendored, or part of another project in the same repository."""
    folders = [root / folder for folder in file.parents if not project.is_relative_to(root / folder)]
    return not any(
        NOT_ITS_OWN.fullmatch(folder.name.lower())
        or (folder / "setup.py").exists()
        or (folder / "pyproject.toml").exists()
        for folder in folders
    )


def has_kernels(name: str, text: bytes) -> bool:
    return bool(CUDA_FILE.search(name) or (not name.endswith(PROSE) and KERNEL.search(text)))


def calls_cuda(archive: zipfile.ZipFile) -> bool:
    """A module may leave CUDA's libraries for torch to load, and link none."""
    images = (archive.read(name) for name in archive.namelist() if re.search(r"\.so(\.|$)", name))
    tables = (elf.symbols(image, ".dynsym") for image in images if image.startswith(elf.MAGIC))
    return any(
        CUDA_SYMBOL.match(symbol.name) and not symbol.is_defined for table in tables for symbol in table
    )


def survey(root: Path, project: Path, wheel: Path, compiled: set[str], used_cuda: bool) -> tuple[Facts, bool]:
    """Also returns whether the project can compile native code that the wheel does not hold as data."""
    with zipfile.ZipFile(wheel) as archive:
        members = [member for member in archive.infolist() if member.file_size <= LARGEST_SOURCE]
        texts = ((member.filename, archive.read(member)) for member in members)
        shipped = [name for name, text in texts if name.endswith(COMPILED_KERNELS) or has_kernels(name, text)]
        used_cuda = used_cuda or calls_cuda(archive)
        in_wheel = {(PurePosixPath(member.filename).name, member.file_size) for member in members}
    facts = Facts([], shipped, [], False, used_cuda)
    has_native_code = can_compile_native = False
    for file in files_of(root):
        text = (root / file).read_bytes()
        if has_kernels(file.name, text):
            facts.kernels.append(str(file))
        if (file.name, len(text)) in in_wheel or not is_own(root, project, file):
            continue
        if facts.kernels[-1:] == [str(file)] and not file.suffix.endswith("h"):
            facts.own.append(str(file))
        has_native_code |= file.suffix in NATIVE
        if CUDA_FILE.search(file.name) and str(root / file) not in compiled:
            facts.left_out.append(str(file))
        if file.suffix in NATIVE and CALLS_CUDA.search(text):
            facts.callers.append(str(file))
        if SCRIPT.search(file.name):
            code = NOT_CODE.sub(b"", text)
            facts.can_compile |= bool(COMPILES_CUDA.search(code))
            can_compile_native |= bool(COMPILES_NATIVE.search(code))
    return facts, has_native_code and can_compile_native
