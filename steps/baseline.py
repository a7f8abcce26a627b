"""Lets a new compiler link for an old libstdc++ and libgcc_s.

Each gets a link-time stub that has only the symbol versions that manylinux allows. Newer symbols then come
from a copy of the static archive, which defines nothing that the stub has. So an extension that hides its
symbols gets no private copy of the library's data, such as the old ABI's empty string, which others
would free.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

import elf
from step import WORK, output_of, run

# gcc 13 moved the start-up of cout into the library. Taking that from the archive would bring a second cout.
IOSTREAM_START = """
#include <ios>
static std::ios_base::Init streams __attribute__((init_priority(101)));
extern "C" __attribute__((visibility("hidden"))) void _ZSt21ios_base_library_initv() {}
"""
LINKER_SCRIPTS = {
    "libstdc++.so": "GROUP(libstdc++.stub libiostream_start.a libstdc++_newer.a)",
    "libgcc_s.so": "GROUP(libgcc_s.stub -lgcc)",
}
SYMBOL = re.compile(r"\s*\d+: \w+\s+(\w+) (FUNC|OBJECT|TLS)\s+\w+\s+\w+\s+\d+ (\w+)@@?(\w+?)_([\d.]+)$")
SECTIONS = {
    "FUNC": (".text", "function"),
    "OBJECT": (".bss", "object"),
    "TLS": ('.section .tbss,"awT",%nobits', "tls_object"),
}


class Symbol(NamedTuple):
    kind: str
    size: int
    family: str
    version: str


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def allowed_symbols(readelf_output: str, ceilings: dict[str, str]) -> dict[str, Symbol]:
    """Each symbol at its newest version that is not above its family's ceiling."""
    symbols: dict[str, Symbol] = {}
    for match in filter(None, map(SYMBOL.match, readelf_output.splitlines())):
        size, kind, name, family, version = match.groups()
        if family in ceilings and numbers(version) > numbers(ceilings[family]):
            continue
        if name not in symbols or numbers(version) > numbers(symbols[name].version):
            symbols[name] = Symbol(kind, int(size, 0), family, version)
    return symbols


def make_stub(tools: str, soname: str, ceilings: dict[str, str], stub: Path) -> set[str]:
    """Returns the names that it defines."""
    library = output_of("finding " + soname, [tools + "g++", f"-print-file-name={soname}"]).strip()
    table = output_of("reading " + soname, [tools + "readelf", "--wide", "--dyn-syms", library])
    assembly = []
    by_version: dict[str, list[str]] = {}
    for name, symbol in allowed_symbols(table, ceilings).items():
        section, kind = SECTIONS[symbol.kind]
        size = 4 if symbol.kind == "FUNC" else symbol.size
        assembly += [section, ".balign 16", f".globl {name}", f".type {name}, %{kind}"]
        assembly += [f".size {name}, {size}", f"{name}: .zero {size}"]
        by_version.setdefault(f"{symbol.family}_{symbol.version}", []).append(name)
    (WORK / "stub.s").write_text("\n".join(assembly) + "\n")
    (WORK / "stub.map").write_text("".join(f"{v} {{ {'; '.join(n)}; }};\n" for v, n in by_version.items()))
    link = ["-shared", "-nostdlib", f"-Wl,-soname,{soname},--version-script=stub.map,-z,noexecstack"]
    run("making a stub of " + soname, [tools + "gcc", *link, "stub.s", "-o", stub], cwd=WORK)
    return {name for names in by_version.values() for name in names}


def without_definitions(archive: bytes, names: set[str]) -> bytes:
    """The same archive, whose objects only refer to these symbols. No size changes."""
    changed = bytearray(archive)
    start = len(b"!<arch>\n")
    while start < len(archive):
        size = int(archive[start + 48 : start + 58])
        start += 60
        member = archive[start : start + size]
        for symbol in elf.symbols(member, ".symtab") if member.startswith(elf.MAGIC) else ():
            if symbol.is_defined and symbol.binding != elf.LOCAL and symbol.name in names:
                name = elf.SYMBOL.unpack_from(member, symbol.offset)[0]
                elf.SYMBOL.pack_into(
                    changed, start + symbol.offset, name, elf.GLOBAL << 4 | symbol.kind, 0, 0, 0, 0
                )
        start += size + size % 2
    return bytes(changed)


def make_libraries(root: Path, triplet: str, ceilings: dict[str, str]) -> None:
    """Fills ROOT/baseline, which the wrappers put first on the linker's path."""
    folder = root / "baseline"
    folder.mkdir()
    tools = f"{root}/bin/{triplet}-"
    shared = make_stub(tools, "libstdc++.so.6", ceilings, folder / "libstdc++.stub")
    archive = output_of("finding libstdc++.a", [tools + "g++", "-print-file-name=libstdc++.a"]).strip()
    newer = folder / "libstdc++_newer.a"
    # Its debug information would make a small wheel a fifth larger.
    run("copying libstdc++.a", [tools + "objcopy", "--strip-debug", archive, newer])
    newer.write_bytes(without_definitions(newer.read_bytes(), shared))
    run("indexing what is newer", [tools + "ranlib", newer])
    make_stub(tools, "libgcc_s.so.1", ceilings, folder / "libgcc_s.stub")
    (WORK / "start.cpp").write_text(IOSTREAM_START)
    run("compiling iostream's start-up", [tools + "g++", "-O2", "-fPIC", "-c", "start.cpp"], cwd=WORK)
    run("archiving it", [tools + "ar", "rcs", folder / "libiostream_start.a", "start.o"], cwd=WORK)
    for name, script in LINKER_SCRIPTS.items():
        (folder / name).write_text(script + "\n")
