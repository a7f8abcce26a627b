"""What identifies a file's device code. Pure.

cicc's front end writes the whole device program as C: the kernels, all that they call, and the layouts of
their types, with nothing of the host's. Where that is the same under two torch releases, so is the code.
"""

from __future__ import annotations

import re

from unit import Unit, digest_of

LINE_MARKER = re.compile(rb"^#(?:line)? \d+.*\n", re.MULTILINE)
# These names count the lines or the declarations that came before, the host's included.
COUNTED_NAME = re.compile(rb"\b(__cuda_local_var_\d+_|__T\d+)")
DEFINITION = re.compile(rb"void (\w+)\([^;{]*\{")
PTX_LINE = re.compile(rb"\n\t\.loc\t[^\n]*")
KERNEL = re.compile(rb"\.entry (\w+)")
# A kernel's attributes that the front end leaves out of the program.
UNWRITTEN = re.compile(
    rb"__attribute__\s*\(\(\s*_*(cluster_dims|maxnreg|grid_constant|block_size|local_maxnreg)"
)
OF_TORCH = re.compile(r"-D(PYBIND11_|Py_|_GLIBCXX_USE_CXX11_ABI)|-I|-gencode")


def is_all_written(unit: Unit) -> bool:
    return not any(UNWRITTEN.search(part.text) for part in unit.parts)


def own_flags(flags: list[str]) -> list[str]:
    """Without those that each torch and Python sets in its own way."""
    return [flag for flag in flags if not OF_TORCH.match(flag) and not flag.startswith("-std")]


def identity(program: bytes, stub: bytes) -> str:
    """The stub registers the kernels by name, so it must be the same as it stands."""
    numbers: dict[bytes, int] = {}
    renamed = COUNTED_NAME.sub(lambda name: b"@%d@" % numbers.setdefault(name[0], len(numbers)), program)
    return digest_of(LINE_MARKER.sub(b"", text) for text in (renamed, stub))


def ptx_identity(ptx: bytes) -> str:
    """Programs that differ, as under two C++ standards, often end as the same instructions."""
    return digest_of([PTX_LINE.sub(b"", ptx)])


def describes(program: bytes, ptx: bytes) -> bool:
    """False if this release of cicc leaves kernels out of the program that it writes."""
    kernels = set(KERNEL.findall(ptx))
    return bool(kernels) and kernels <= set(DEFINITION.findall(program))
