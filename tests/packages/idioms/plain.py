"""Builds the packages with plain pip, or takes wheels built elsewhere, and checks them. Needs an H100."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
IDIOMS = json.loads((HERE / "idioms.json").read_text())
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]


def run(label: str, command: list[str], folder: Path, **env: str) -> bool:
    done = subprocess.run(command, cwd=folder, env={**os.environ, **env}, capture_output=True, text=True)
    if done.returncode:
        print(f"--- {label}\n{(done.stdout + done.stderr)[-4000:]}", file=sys.stderr)
    return done.returncode == 0


def build(name: str, temp: Path, wheels: Path) -> bool:
    source = shutil.copytree(HERE / name, temp / "source", symlinks=True)
    commands = [[*PIP, "wheel", "--no-build-isolation", "--no-deps", "--no-index", "-w", str(wheels), "."]]
    if IDIOMS[name]["git"]:
        commands[:0] = [[*GIT, *step.split()] for step in ("init", "add .", "commit -m 1.0", "tag v1.0")]
    return all(run(f"{name}: build", command, source) for command in commands)


def examine(name: str, wheels: Path, built: bool) -> dict[str, bool]:
    with tempfile.TemporaryDirectory() as folder:
        temp, site = Path(folder), f"{folder}/site"
        results = {} if built else {"build": build(name, temp, wheels)}
        found = sorted(wheels.rglob(name.replace("-", "_") + "-*.whl"))
        if not found or not all(results.values()):
            return results or {"wheel": False}
        install = [*PIP, "install", "--no-deps", "--no-index", "--target", site, str(found[-1])]
        results["install"] = run(f"{name}: install", install, temp)
        no_gpu = {"CUDA_VISIBLE_DEVICES": "", "LD_LIBRARY_PATH": ""}
        for key, env in (("check", no_gpu), ("gpu_check", {})):
            if results["install"] and (code := IDIOMS[name][key]):
                results[key] = run(
                    f"{name}: {key}", [sys.executable, "-c", code], temp, PYTHONPATH=site, **env
                )
        return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    group = parser.add_mutually_exclusive_group(required=True)
    group.add_argument("output", nargs="?", type=Path, help="build, and leave the wheels in this folder")
    group.add_argument("--wheels", type=Path, metavar="FOLDER", help="build nothing, and check these wheels")
    arguments = parser.parse_args()
    wheels = (arguments.wheels or arguments.output).resolve()
    passed = True
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = {name: pool.submit(examine, name, wheels, bool(arguments.wheels)) for name in IDIOMS}
        for name, job in jobs.items():
            results = job.result()
            print(f"{name:18}", *(f"{k}={'ok' if v else 'FAILED'}" for k, v in results.items()), flush=True)
            passed &= all(results.values())
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
