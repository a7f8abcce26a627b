"""Lets a new compiler link for an old libstdc++ and libgcc_s.

Each gets a link-time stub that has only the symbol versions that manylinux allows. Newer symbols then come
from the static archive. They stay visible on purpose: hiding them would give an extension private copies of
the library's data, such as the old ABI's empty string, which torch would then free.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from step import WORK, output_of, run

# gcc 13 moved the start-up of cout into the library. Taking that from the archive would bring a second cout.
IOSTREAM_START = """
#include <ios>
static std::ios_base::Init streams __attribute__((init_priority(101)));
extern "C" __attribute__((visibility("hidden"))) void _ZSt21ios_base_library_initv() {}
"""
LINKER_SCRIPTS = {
    "libstdc++.so": "INPUT(libstdc++.stub libiostream_start.a -l:libstdc++.a)",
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


def make_stub(tools: str, soname: str, ceilings: dict[str, str], stub: Path) -> None:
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


def make_libraries(root: Path, triplet: str, ceilings: dict[str, str]) -> None:
    """Fills ROOT/baseline, which the wrappers put first on the linker's path."""
    folder = root / "baseline"
    folder.mkdir()
    tools = f"{root}/bin/{triplet}-"
    make_stub(tools, "libstdc++.so.6", ceilings, folder / "libstdc++.stub")
    make_stub(tools, "libgcc_s.so.1", ceilings, folder / "libgcc_s.stub")
    (WORK / "start.cpp").write_text(IOSTREAM_START)
    run("compiling iostream's start-up", [tools + "g++", "-O2", "-fPIC", "-c", "start.cpp"], cwd=WORK)
    run("archiving it", [tools + "ar", "rcs", folder / "libiostream_start.a", "start.o"], cwd=WORK)
    for name, script in LINKER_SCRIPTS.items():
        (folder / name).write_text(script + "\n")
