"""Makes what a cross build lacks: CUDA's stubs for the cell's CPU, and a way to run that CPU's programs."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

import layout
import places
from step import Json, output_of, run, write_script

SONAME = re.compile(r"\(SONAME\).*\[(.+)\]")
FUNCTION = re.compile(r" FUNC +GLOBAL +\w+ +\d+ (\w+)(?:@@(\S+))?$", re.MULTILINE)
CUDA_ERROR_STUB_LIBRARY = 34


def stub_sources(listing: str) -> tuple[str, str]:
    """C and a version script, for the functions that readelf lists. Each fails, as in NVIDIA's stubs."""
    code = ""
    by_version: dict[str, str] = {}
    for name, version in FUNCTION.findall(listing):
        code += f'int {name}(void) __attribute__((alias("fail")));\n'
        by_version[version] = by_version.get(version, "") + f"{name}; "
    script = "".join(f"{version} {{ {names}}};\n" for version, names in by_version.items() if version)
    return f"static int fail(void) {{ return {CUDA_ERROR_STUB_LIBRARY}; }}\n{code}", script


def copy_stub(build: Json, original: Path, copy: Path) -> None:
    """The copy has the original's soname, functions and versions, which is all that a link records."""
    doing = f"making a stub of {original.name} for {build['arch']}"
    listing = output_of(doing, [layout.tool(build, "readelf"), "--wide", "--dynamic", "--dyn-syms", original])
    code, script = stub_sources(listing)
    link = ["-shared", "-fPIC", "-nostdlib", *(f"-Wl,-soname,{name}" for name in SONAME.findall(listing))]
    link += ["-Wl,--version-script=stub.map"] if script else []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stub.c").write_text(code)
        Path(folder, "stub.map").write_text(script)
        run(doing, [layout.tool(build, "gcc"), *link, "stub.c", "-o", copy], cwd=Path(folder))


def prepare(build: Json) -> None:
    """CUDA_HOME has its links by now."""
    Path(places.CROSS_FILE).write_text(layout.cross_file(build))
    write_script(Path(layout.EMULATOR), layout.emulator(build))
    if not build["has_cuda"]:
        return
    stubs = Path(places.CUDA_HOME, "lib64/stubs")
    stubs.mkdir()
    Path(places.CUDA_HOME, "lib/stubs").symlink_to(stubs)
    for original in Path(layout.TOOLKIT, "lib/stubs").glob("*.so"):
        # nvcc searches the stubs first, and the real library is the better one to link.
        if not (stubs.parent / original.name).exists():
            copy_stub(build, original, stubs / original.name)
