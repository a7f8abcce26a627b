"""The kernels in an object or a library, by target and name."""

from __future__ import annotations

import re
import struct
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import elf
import places

CUOBJDUMP = f"{places.CUDA}/bin/cuobjdump"
# nvcc makes these parts of a name from the file's path and the time.
MODULE_ID = re.compile(r"_INTERNAL_\w+|__nv_static_\d+_\w+?_(?=_Z)")
PTX_ENTRY = re.compile(r"\.entry\s+([\w$]+)(.*?)^\}", re.MULTILINE | re.DOTALL)
PTX_INSTRUCTION = re.compile(r"^\s*(?:@\S+\s+)?([a-z]\w*)", re.MULTILINE)
WITHOUT_EFFECT = {"ret", "ld", "mov", "cvta"}
# From 7.0 on, an instruction has 16 bytes, of which the first two are its operation and its condition.
EXIT = 0x794D


def readable(names: Iterable[str]) -> dict[str, str]:
    """Each mangled name as its author wrote it, and so the same in every build."""
    mangled = list(names)
    text = MODULE_ID.sub(lambda found: "" if "static" in found[0] else found[0], "\n".join(mangled))
    done = subprocess.run([f"{places.BIN}/c++filt"], input=text, capture_output=True, text=True, check=True)
    return dict(zip(mangled, MODULE_ID.sub("(file)", done.stdout).splitlines()))


def images(file: str | Path, kind: str) -> Iterator[tuple[str, bytes]]:
    """Each cubin ("elf") or each PTX text ("ptx") of a file, with its target, such as "90a"."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([CUOBJDUMP, f"-x{kind}", "all", Path(file).resolve()], cwd=folder, capture_output=True)
        for image in sorted(Path(folder).iterdir()):
            if target := re.search(r"(?:sm|compute)_(\d+[af]?)\.\w+$", image.name):
                yield target[1], image.read_bytes()


def machine_code(cubin: bytes) -> dict[str, bytes]:
    """By the function's mangled name."""
    prefix = ".text."
    return {
        name[len(prefix) :]: part.content for name, part in elf.sections(cubin) if name.startswith(prefix)
    }


def does_nothing(code: bytes) -> bool:
    """Whether it exits at once, or after setting its stack up."""
    return len(code) >= 32 and EXIT in struct.unpack_from("<H14xH", code)


def working_kernels(ptx: str) -> set[str]:
    """The mangled names of those that do anything."""
    entries = PTX_ENTRY.findall(ptx)
    return {name for name, body in entries if set(PTX_INSTRUCTION.findall(body)) - WITHOUT_EFFECT}
