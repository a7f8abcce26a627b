"""The sections and symbols of a 64-bit little-endian shared library."""

from __future__ import annotations

import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

_PROGBITS, _DYNAMIC, _DYNSYM = 1, 6, 11  # section types
_NEEDED = 1  # a dynamic entry's tag
_GLOBAL = 1  # a symbol's binding
_SECTION = struct.Struct("<II16xQQI20x")
_UNREADABLE = (OSError, struct.error, StopIteration, IndexError)


@dataclass(frozen=True)
class Symbols:
    defined: set[str]
    required: set[str]  # undefined and not weak


def needed_libraries(library: Path) -> list[str]:
    entries, strings = _table(library, _DYNAMIC, "<qQ")
    return [_string(strings, value) for tag, value in entries if tag == _NEEDED]


def symbols(library: Path) -> Symbols:
    entries, strings = _table(library, _DYNSYM, "<IBxH16x")
    return Symbols(
        defined={_string(strings, name) for name, _, section in entries if section},
        required={
            _string(strings, name) for name, info, section in entries if not section and info >> 4 == _GLOBAL
        },
    )


def find_section(library: Path, name: str) -> range | None:
    """Where the section's content lies in the file."""
    try:
        with library.open("rb") as file:
            elf = _Elf(file)
            names = elf.content(elf.sections[elf.names_index])
            found = next(
                one for one in elf.sections if one.kind == _PROGBITS and _string(names, one.name) == name
            )
            return range(found.offset, found.offset + found.size)
    except _UNREADABLE:
        return None


def _table(library: Path, kind: int, entry_format: str) -> tuple[list[tuple[int, ...]], bytes]:
    """A section's entries and its strings. Both are empty for a file that is missing or no such library."""
    try:
        with library.open("rb") as file:
            elf = _Elf(file)
            table = next(section for section in elf.sections if section.kind == kind)
            entries = list(struct.iter_unpack(entry_format, elf.content(table)))
            return entries, elf.content(elf.sections[table.link])
    except _UNREADABLE:
        return [], b""


class _Section(NamedTuple):
    name: int
    kind: int
    offset: int
    size: int
    link: int


class _Elf:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._size = file, file.seek(0, os.SEEK_END)
        magic, table_offset, count, self.names_index = struct.unpack("<6s34xQ12xHH", self._read(0, 64))
        table = self._read(table_offset, count * _SECTION.size) if magic == b"\x7fELF\x02\x01" else b""
        self.sections = [_Section(*fields) for fields in _SECTION.iter_unpack(table)]

    def content(self, section: _Section) -> bytes:
        return self._read(section.offset, section.size)

    def _read(self, offset: int, size: int) -> bytes:
        self._file.seek(min(offset, self._size))
        return self._file.read(min(size, self._size))


def _string(strings: bytes, offset: int) -> str:
    return strings[offset : strings.find(b"\0", offset)].decode(errors="replace")
