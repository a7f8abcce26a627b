"""Repair step: takes the build's paths out of a wheel's binaries, and bundles its libraries."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

import places
from step import OUT, WORK, Json, StepError, main, output_of, run

TOOLS = Path(places.TOOLS, "bin")


def set_rpaths(wheel: Path, rpaths: dict[str, str], keep_own: bool = False) -> Path:
    unpacked, packed = (Path(tempfile.mkdtemp(dir=WORK)) for _ in range(2))
    run("unpacking the wheel", [TOOLS / "wheel", "unpack", "--dest", unpacked, wheel], quiet=True)
    (tree,) = unpacked.iterdir()
    for path, wanted in rpaths.items():
        if not (tree / path).is_file():  # auditwheel moves a script that needs a bundled library
            continue
        show = [str(TOOLS / "patchelf"), "--print-rpath", str(tree / path)]
        own = output_of("reading an RPATH", show).strip() if keep_own else ""
        rpath = ":".join(dict.fromkeys(filter(None, f"{own}:{wanted}".split(":"))))
        change = ["--force-rpath", "--set-rpath", rpath] if rpath else ["--remove-rpath"]
        (tree / path).chmod((tree / path).stat().st_mode | 0o200)
        run("changing an RPATH", [TOOLS / "patchelf", *change, tree / path])
    run("packing the wheel", [TOOLS / "wheel", "pack", "--dest-dir", packed, tree], quiet=True)
    return next(packed.iterdir())


def bundle(wheel: Path, keep_outside: list[str]) -> Path:
    exclusions = [word for soname in keep_outside for word in ("--exclude", soname)]
    command = [str(TOOLS / "auditwheel"), "repair", "--wheel-dir", str(WORK / "bundled"), *exclusions]
    run("bundling libraries", [*command, wheel])
    bundled = list((WORK / "bundled").glob("*.whl"))
    if len(bundled) != 1:
        raise StepError("auditwheel wrote no wheel")
    return bundled[0]


def repair(request: Json, result: Json) -> None:
    folders = [
        f"{places.SYSTEM}/lib",
        f"{places.GCC}/lib",
        *map(str, Path(places.CUDA).glob("targets/*/lib")),
    ]
    folders += map(str, Path(places.SITE).glob("nvidia/cu*/lib"))  # for a cross build
    os.environ.update(PATH=f"{TOOLS}:/usr/bin:/bin", LD_LIBRARY_PATH=":".join(folders))
    wheel = Path(places.SOURCE, request["wheel"])
    if request["rpaths"]:
        wheel = set_rpaths(wheel, request["rpaths"])
    if request["bundle"]:
        wheel = bundle(wheel, request["keep_outside"])
        if any(request["rpaths"].values()):  # auditwheel drops the folders of other packages
            wheel = set_rpaths(wheel, request["rpaths"], keep_own=True)
    shutil.copyfile(wheel, OUT / "wheel")
    result["wheel"] = wheel.name


if __name__ == "__main__":
    main(repair)
