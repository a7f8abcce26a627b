"""Finds the fatbin containers in a wheel's binaries. wheel/binary/fatbin.cpp describes their format."""

from __future__ import annotations

import mmap
import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..health.elf import find_section

_ELF = b"\x7fELF"
_MAGIC = 0xBA55ED50
_CONTAINER = struct.Struct("<I2xHQ")  # magic, header size, size of the entries
_ENTRY = struct.Struct("<H2xIQ12xI8xQ")  # kind, header size, payload size, target, flags
_PTX, _CUBIN = 1, 2
_ARCH_SPECIFIC, _FAMILY_SPECIFIC = 0x100000, 0x200000
_NOT_PADDING = re.compile(rb"[^\0]")
_NVIDIA_LIBRARY = re.compile(
    r"lib(cublas|cudart|cudnn|cufft|cufile|cupti|curand|cusolver|cusparse|nccl[.-]|npp|nvJitLink|nvToolsExt"
    r"|nvjpeg|nvrtc|nvshmem_host)"
)


class Damaged(Exception):
    """A section of device code that cannot be read."""


@dataclass(frozen=True)
class Container:
    """The device code of one source file, or of one device link. CUDA loads it as one module."""

    binary: Path
    offset: int
    size: int
    gpus: tuple[str, ...]  # in the yard's spelling
    is_empty: bool  # plainly without code, as is the module that nvcc adds when it links


def own_binaries(files: Iterable[Path]) -> list[Path]:
    """The ELF files, without the libraries of NVIDIA's that were bundled."""
    return [file for file in files if not _NVIDIA_LIBRARY.match(file.name) and _is_elf(file)]


def containers(binary: Path) -> Iterator[Container]:
    section = find_section(binary, ".nv_fatbin")
    if section is None:
        return
    at, end = section.start, section.stop
    with binary.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        try:
            while start := _NOT_PADDING.search(content, at, end):
                at = start.start()
                magic, header, entries = _CONTAINER.unpack_from(content, at)
                stop = at + header + entries
                if magic != _MAGIC or header < _CONTAINER.size or stop > min(end, len(content)):
                    raise ValueError
                images = list(_images(content, at + header, stop))
                is_empty = all(is_bare for _, is_bare in images)
                yield Container(binary, at, stop - at, tuple(gpu for gpu, _ in images), is_empty)
                at = stop
        except (ValueError, struct.error):
            raise Damaged(f"the device code of {binary.name} is damaged at byte {at}") from None


def _images(content: mmap.mmap, at: int, end: int) -> Iterator[tuple[str, bool]]:
    """Each image's target, and whether the image is an uncompressed cubin without any function."""
    while at < end:
        kind, header, payload, target, flags = _ENTRY.unpack_from(content, at)
        at += header + payload
        if header < _ENTRY.size or at > end:
            raise ValueError
        if kind in (_PTX, _CUBIN):
            suffix = "a" if flags & _ARCH_SPECIFIC else "f" if flags & _FAMILY_SPECIFIC else ""
            start = at - payload
            is_bare = content[start : start + len(_ELF)] == _ELF and content.find(b".text.", start, at) < 0
            yield f"{target // 10}.{target % 10}{suffix}{'+PTX' if kind == _PTX else ''}", is_bare


def _is_elf(file: Path) -> bool:
    with file.open("rb") as content:
        return content.read(len(_ELF)) == _ELF
