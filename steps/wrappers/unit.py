"""A file as the preprocessor leaves it: what of it comes from Python's headers, and what identifies it."""

from __future__ import annotations

import functools
import hashlib
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import places

MARKER = re.compile(rb'^(# \d+ "([^\n]*)"[ \d]*)\n', re.MULTILINE)
ENTER_OR_LEAVE = re.compile(rb'" [12]\b')
INCLUDE = re.compile(rb'^\s*#\s*include\s*[<"]([^>"]+)', re.MULTILINE)
TOOLCHAIN = (f"{os.path.dirname(places.GCC)}/".encode(), f"{places.CUDA_HOME}/".encode(), b"/usr/", b"<")
COMPILER_HEADERS = f"{places.GCC}/".encode()
TORCH_HEADERS = f"{places.SITE}/torch/include/".encode()
PYTHON_HEADERS = (places.PYTHON_HEADERS.encode(), TORCH_HEADERS + b"pybind11/")
PYTHON_NAME = re.compile(rb"\b(?:py|pybind11)\s*::|\bPy(?!Torch)[A-Z_]")


class Part(NamedTuple):
    marker: bytes
    file: bytes
    text: bytes


def read_header(file: bytes) -> bytes:
    return Path(os.fsdecode(file)).read_bytes()


def is_own(file: bytes) -> bool:
    return not file.startswith(TOOLCHAIN)


def digest_of(pieces: Iterable[bytes | str]) -> str:
    return hashlib.sha256(
        b"".join(hashlib.sha256(os.fsencode(piece)).digest() for piece in pieces)
    ).hexdigest()


@dataclass
class Unit:
    parts: list[Part]
    read: Callable[[bytes], bytes] = read_header

    @staticmethod
    def parse(text: bytes, read: Callable[[bytes], bytes] = read_header) -> Unit:
        pieces = MARKER.split(text)[1:]
        return Unit(list(map(Part, pieces[0::3], pieces[1::3], pieces[2::3])), read)

    def text(self) -> bytes:
        return b"".join(part.marker + b"\n" + part.text for part in self.parts)

    @functools.cached_property
    def files(self) -> list[bytes]:
        """Those that were read. A `#line` can name others."""
        named = dict.fromkeys(
            part.file for part in self.parts if part.marker.endswith((b'" 1', b'" 1 3', b'" 1 3 4'))
        )
        return [self.parts[0].file, *(file for file in named if not file.startswith(b"<"))]

    @functools.cached_property
    def python_files(self) -> set[bytes]:
        """Python's and pybind11's headers, and those of torch that stand on them."""
        found = {file for file in self.files if file.startswith(PYTHON_HEADERS)}
        if not found:
            return found
        bindings = (file for file in self.files if file.startswith(TORCH_HEADERS + b"torch/"))
        includes = {file: set(INCLUDE.findall(self.read(file))) for file in bindings}
        added = found
        while added:
            names = {file.split(b"/", depth)[-1] for file in added for depth in range(file.count(b"/") + 1)}
            added = {file for file in includes if file not in found and includes[file] & names}
            found = found | added
        return found

    def uses_python(self) -> bool:
        """A cheap guess, which only saves a compile that would fail."""
        return any(is_own(part.file) and PYTHON_NAME.search(part.text) for part in self.parts)

    def without_python(self) -> Unit:
        """Macros are expanded by now, so if this compiles, Python's headers have left no trace in it."""
        dropped = self.python_files
        return Unit(
            [part._replace(text=b"") if part.file in dropped else part for part in self.parts], self.read
        )

    def python_text(self) -> bytes:
        """What it holds of Python's own headers."""
        return b"".join(part.text for part in self.parts if part.file.startswith(PYTHON_HEADERS[0]))

    def own_files_digest(self) -> str:
        return digest_of(piece for file in self.files if is_own(file) for piece in (file, self.read(file)))

    def digest(self) -> str:
        """Each Python includes other system headers, in another order.

        The C library's declare the same in any case, and are left out. Macros can change the C++ library's
        layouts, so its lines count, in any order.
        """
        system = [part for part in self.parts if part.file.startswith(COMPILER_HEADERS)]
        library = b"".join(part.text for part in system if b"/c++/" in part.file)
        others = b"".join(part.text for part in self.parts if not part.file.startswith(COMPILER_HEADERS))
        lines = [*sorted(set(library.split(b"\n"))), *filter(bytes.strip, others.split(b"\n"))]
        return digest_of([self.own_files_digest(), b"\n".join(lines)])

    def split_prefix(self) -> tuple[Unit, Unit]:
        """The headers that it starts with, as far as they are the same for every Python, and the rest."""

        def ends_prefix(part: Part) -> bool:
            is_particular = is_own(part.file) or part.file in self.python_files
            return part.file.startswith(PYTHON_HEADERS) or (is_particular and bool(part.text.strip()))

        cut = next((index for index, part in enumerate(self.parts) if ends_prefix(part)), 0)
        # The rest would return to files that it never entered, so the markers stop saying either.
        flat = [Part(ENTER_OR_LEAVE.sub(b'"', marker), file, text) for marker, file, text in self.parts]
        return Unit([part for part in flat[:cut] if not is_own(part.file)]), Unit(flat[cut:])
