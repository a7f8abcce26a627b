"""Repair step: takes the build's paths out of a wheel's binaries, and bundles its libraries."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

import places
from step import OUT, WORK, Json, StepError, main, run

TOOLS = Path(places.TOOLS, "bin")


def set_rpaths(wheel: Path, rpaths: dict[str, str]) -> Path:
    run("unpacking the wheel", [TOOLS / "wheel", "unpack", "--dest", WORK / "tree", wheel], quiet=True)
    (tree,) = (WORK / "tree").iterdir()
    for path, rpath in rpaths.items():
        change = ["--force-rpath", "--set-rpath", rpath] if rpath else ["--remove-rpath"]
        (tree / path).chmod((tree / path).stat().st_mode | 0o200)
        run("changing an RPATH", [TOOLS / "patchelf", *change, tree / path])
    (WORK / "packed").mkdir()
    run("packing the wheel", [TOOLS / "wheel", "pack", "--dest-dir", WORK / "packed", tree], quiet=True)
    return next((WORK / "packed").iterdir())


def bundle(wheel: Path, keep_outside: list[str]) -> Path:
    exclusions = [word for soname in keep_outside for word in ("--exclude", soname)]
    command = [str(TOOLS / "auditwheel"), "repair", "--wheel-dir", str(WORK / "bundled"), *exclusions]
    run("bundling libraries", [*command, wheel])
    bundled = list((WORK / "bundled").glob("*.whl"))
    if len(bundled) != 1:
        raise StepError("auditwheel wrote no wheel")
    return bundled[0]


def repair(request: Json, result: Json) -> None:
    os.environ.update(PATH=f"{TOOLS}:/usr/bin:/bin", LD_LIBRARY_PATH=f"{places.SYSTEM}/lib:{places.GCC}/lib")
    wheel = Path(places.SOURCE, request["wheel"])
    if request["rpaths"]:
        wheel = set_rpaths(wheel, request["rpaths"])
    if request["bundle"]:
        wheel = bundle(wheel, request["keep_outside"])
    shutil.copyfile(wheel, OUT / "wheel")
    result["wheel"] = wheel.name


if __name__ == "__main__":
    main(repair)
