"""Compare step: names the differences between SOURCE/yard/* and SOURCE/plain/*. It runs neither wheel."""

from __future__ import annotations

import hashlib
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import elf
import kernels
import places
from step import WORK, Json, main

# What a wheel holds: for each kind of thing and each name, the digests of what has that name.
Contents = dict[str, dict[str, set[str]]]

MOST_DIFFERENCES = 200
# These name the wheel, or hash its files.
OWN_TO_EACH = re.compile(r"\.dist-info/(RECORD|WHEEL|sboms/.*)$")
# Line numbers, comments, and names that are numbered through a file or made from its path.
PTX_NOISE = re.compile(
    r"^\s*\.loc\b.*|//.*|(?<=\$L__BB)\d+|(?<=__local_depot)\d+|(?<=\$str\$)\d+|(?<=unnamed_)\d+", re.M
)
# Which of these a binary imports depends on what the compiler inlined, and on the inline code that it kept.
RUNTIME_SUPPORT = re.compile(
    r"((typeinfo|typeinfo name|vtable|VTT) for |void |bool )?(std|__cxxabiv1|__gnu_cxx|c10)::"
    r"|operator (new|delete)|__cxa_|__gxx_|_Unwind_|_ITM_|__dynamic_cast|__stack_chk_|__libc_single"
    r"|(mem|str)[a-z]+$|(free|malloc|abort)$|pthread_mutex_"
)
# The inline destructor of AutogradMeta calls these, and g++ may or may not guess that it will run.
OF_DESTRUCTOR = "torch::autograd::ForwardADLevel::"
# g++ keeps some of pybind11's inline code in every file that includes it. `without_python` leaves that out.
# These are the imports of a file that holds nothing else, if it is compiled without NDEBUG.
OF_PYBIND11 = re.compile(
    r"_?Py[A-Z_]|(__assert_fail|__tls_get_addr|fflush|fprintf|fputc|stderr|typeinfo for (bool|char const\*))$"
)
MANGLED = re.compile(r"[\w$]*_Z[\w$]+")


def digest(*pieces: bytes) -> str:
    return hashlib.sha256(b"\0".join(pieces)).hexdigest()


def launch_attributes(info: bytes) -> bytes:
    """A kernel's .nv.info, without the records that point into the symbol table."""
    kept, at = [], 0
    while at + 4 <= len(info):
        size = 4 + (int.from_bytes(info[at + 2 : at + 4], "little") if info[at] == 4 else 0)
        if info[at + 1] not in (0x0A, 0x0F):  # the bank of its parameters, and the functions that it calls
            kept.append(info[at : at + size])
        at += size
    return b"".join(kept)


def device_code(file: Path) -> Iterator[tuple[str, str, str]]:
    """Each function's target, mangled name and digest."""
    for target, cubin in kernels.images(file, "elf"):
        sections = {name: section.content for name, section in elf.sections(cubin)}
        for name, code in kernels.machine_code(cubin).items():
            attributes = launch_attributes(sections.get(f".nv.info.{name}", b""))
            yield f"sm_{target}", name, digest(code, attributes, sections.get(f".nv.constant2.{name}", b""))
        if any(sections.get(".nv.constant3", b"")):
            yield f"sm_{target}", "(__constant__ data)", digest(sections[".nv.constant3"])
    for target, text in kernels.images(file, "ptx"):
        for name, body in kernels.PTX_ENTRY.findall(text.decode(errors="replace")):
            plain = MANGLED.sub("name", PTX_NOISE.sub("", body))
            yield f"compute_{target}", name, digest(*plain.encode().split())


def add_binary(contents: Contents, path: str, image: bytes) -> None:
    found = []
    for symbol in elf.symbols(image, ".dynsym"):
        # A weak definition is an inline function or a template, which a compiler may keep or not.
        if symbol.name and (not symbol.is_defined or symbol.binding == elf.GLOBAL):
            found.append((f"{'export' if symbol.is_defined else 'import'} of {path}", symbol.name, ""))
    (WORK / "binary").write_bytes(image)
    if Path(kernels.CUOBJDUMP).exists():
        code = device_code(WORK / "binary")
        found += [(f"{target} kernel of {path}", name, value) for target, name, value in code]
    names = kernels.readable({name for _, name, _ in found})
    for kind, name, value in found:
        contents[kind].setdefault(names[name], set()).add(value)


def read_wheel(wheel: Path) -> Contents:
    contents: Contents = defaultdict(dict)
    with zipfile.ZipFile(wheel) as archive:
        for path in (name for name in archive.namelist() if not OWN_TO_EACH.search(name)):
            content = archive.read(path)
            is_binary = content.startswith((elf.MAGIC, b"!<arch>"))
            contents["file"][path] = {"" if is_binary else digest(content)}
            if content.startswith(elf.MAGIC):
                add_binary(contents, path, content)
    return contents


def imports_of_inline_code(ours: set[str], theirs: set[str]) -> set[str]:
    """Of those that only one of two binaries has."""
    found = {name for name in ours ^ theirs if name.startswith(OF_DESTRUCTOR)}
    if found:  # without NDEBUG, as in a CUDA file, the destructor also brings an assertion of SmallVector
        found.add("__assert_fail")
    return found | {*filter(RUNTIME_SUPPORT.match, ours ^ theirs), *filter(OF_PYBIND11.match, theirs - ours)}


def differences(yard: Contents, plain: Contents) -> list[str]:
    found = []
    for kind in sorted(
        yard.keys() | plain.keys(), key=lambda kind: (kind != "file", "kernel" not in kind, kind)
    ):
        ours, theirs = yard.get(kind, {}), plain.get(kind, {})
        passed = imports_of_inline_code(set(ours), set(theirs)) if kind.startswith("import") else set()
        for name in sorted((ours.keys() | theirs.keys()) - passed):
            if name not in ours or name not in theirs:
                found.append(
                    f"{kind}: {name} is only in the {'yard' if name in ours else 'plain build'}'s wheel"
                )
            elif ours[name] != theirs[name]:
                found.append(f"{kind}: {name} differs")
    return found


def compare(request: Json, result: Json) -> None:
    Path(places.BIN).mkdir()
    Path(places.BIN, "c++filt").symlink_to(f"{places.GCC}/bin/{request['triplet']}-c++filt")
    yard, plain = (read_wheel(next(Path(places.SOURCE, name).iterdir())) for name in ("yard", "plain"))
    found = differences(yard, plain)
    more = [f"and {len(found) - MOST_DIFFERENCES} more"] if len(found) > MOST_DIFFERENCES else []
    result["differences"] = [
        re.sub(r"[\x00-\x1f\x7f]", "?", line) for line in found[:MOST_DIFFERENCES]
    ] + more
    for counted, endings in (("files", "file"), ("kernels", "kernel"), ("symbols", ("import", "export"))):
        result[counted] = sum(
            len(plain[kind]) for kind in plain if kind.partition(" of ")[0].endswith(endings)
        )


if __name__ == "__main__":
    main(compare)
