"""Reads the sections and symbols of a 64-bit, little-endian ELF file: a CPU's or a GPU's. Pure."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

MAGIC = b"\x7fELF\x02\x01"
SYMBOL = struct.Struct("<IBBHQQ")
LOCAL, GLOBAL = 0, 1


class Section(NamedTuple):
    offset: int
    content: bytes
    link: int


class Symbol(NamedTuple):
    name: str
    binding: int
    kind: int
    is_defined: bool
    offset: int  # of its entry in the file


def text_at(table: bytes, offset: int) -> str:
    return table[offset : table.index(b"\0", offset)].decode(errors="replace")


def sections(image: bytes) -> list[tuple[str, Section]]:
    (start,) = struct.unpack_from("<Q", image, 0x28)
    size, count, names_index = struct.unpack_from("<HHH", image, 0x3A)

    def header(index: int) -> tuple[int, ...]:
        return struct.unpack_from("<IIQQQQI", image, start + index * size)

    # Numbers that are too large for the file's header stand in that of section 0.
    headers = [header(index) for index in range(count or (header(0)[5] if start else 0))]
    found = [
        (name, Section(offset, b"" if kind == 8 else image[offset : offset + length], link))
        for name, kind, _, _, offset, length, link in headers
    ]
    names = found[headers[0][6] if names_index == 0xFFFF else names_index][1].content if found else b""
    return [(text_at(names, name), section) for name, section in found]


def symbols(image: bytes, table: str) -> Iterator[Symbol]:
    """`table` is ".symtab" or ".dynsym"."""
    listed = sections(image)
    for section in (section for name, section in listed if name == table):
        names = listed[section.link][1].content
        for number, (name, info, _, index, _, _) in enumerate(SYMBOL.iter_unpack(section.content)):
            offset = section.offset + number * SYMBOL.size
            yield Symbol(text_at(names, name), info >> 4, info & 15, index != 0, offset)
