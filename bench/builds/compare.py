"""What a package's cells cost with wheelyard, and with `pip wheel` on the same toolchain and GPU target.

Usage: python3 bench/builds/compare.py PACKAGE. Needs Docker, and takes up to two hours on two cores.
Results are printed and saved in build/bench. With all three saved, their sum is printed too.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TextIO

ROOT = Path(__file__).resolve().parents[2]
TORCH, CUDA, GPU = "2.6.0", "12.4", "9.0"
PYTHONS = ("3.12", "3.13")
# Five are planned, as in the sum, since wheelyard precompiles headers for the siblings that are to come.
PLANNED = "3.9, 3.10, 3.11, 3.12, 3.13"
# What causal-conv1d's setup.py asks of CUDA 12.4. They are tried on one file: the whole would take an hour.
OWN_TARGETS, TRIED_FILE = ("75", "80", "87", "90"), "csrc/causal_conv1d_fwd.cu"


@dataclass
class Package:
    version: str
    env: dict[str, str]  # the switches of wheelyard's recipe, so that both sides build the same


PACKAGES = {
    "causal-conv1d": Package("1.7.0", {"CAUSAL_CONV1D_FORCE_BUILD": "TRUE"}),
    "torch-scatter": Package("2.1.2", {"FORCE_ONLY_CUDA": "1"}),
    "transformer-engine-torch": Package("2.9.0", {"NVTE_NO_LOCAL_VERSION": "1"}),
}


@dataclass
class Cost:
    builder: str
    python: str
    cpu_seconds: float
    seconds: float
    peak_memory: int  # of the largest process
    seconds_not_compiling: float | None = None
    shortcuts: dict[str, int] = field(default_factory=dict)


class Bench:
    def __init__(self, name: str, program: Path, toolchains: Path, folder: Path, log: TextIO) -> None:
        self.name, self.package, self.program = name, PACKAGES[name], program
        self.toolchains, self.folder, self.log = toolchains, folder, log
        toolchains.mkdir(parents=True, exist_ok=True)
        (folder / "yard/cache").mkdir(parents=True)
        (folder / "yard/cache/toolchains").symlink_to(toolchains)
        (folder / "ccache").mkdir()

    def plan(self, pythons: str) -> None:
        (self.folder / "matrix.yaml").write_text(
            f"axes: {{torch: [{TORCH}], cuda: [{CUDA}], python: [{pythons}]}}\ngpus: [{GPU}]\n"
            f"packages: [{{name: {self.name}, versions: [{self.package.version}]}}]\n"
        )

    def wheelyard(self, *arguments: str) -> tuple[float, int]:
        """Returns the CPU seconds and the peak memory of the program itself."""
        process = subprocess.Popen([self.program, *arguments], cwd=self.folder, stdout=self.log)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(f"wheelyard {' '.join(arguments)} failed; see {self.log.name}")
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024

    def with_wheelyard(self, python: str) -> Cost:
        cell = f"{self.name}/*/*/{python}"
        started = time.monotonic()
        cpu_seconds, peak_memory = self.wheelyard("build", cell)
        seconds = time.monotonic() - started
        status = subprocess.check_output([self.program, "status", "--json", cell], cwd=self.folder)
        attempt = json.loads(status)["cells"][0]["attempt"]
        steps = attempt["steps"]
        return Cost(
            "wheelyard",
            python,
            cpu_seconds + sum(step["cpu_seconds"] for step in steps),
            seconds,
            max(peak_memory, *(step["peak_memory"] for step in steps)),
            seconds - sum(step["seconds"] for step in steps if step["step"] == "compile"),
            attempt["shortcuts"],
        )

    def layer(self, pattern: str, holding: str) -> Path:
        """The oldest such layer, since later ones add other packages' requirements."""
        layers = (root for root in self.toolchains.glob(f"{pattern}-*/root") if any(root.glob(holding)))
        return min(layers, key=lambda root: root.parent.stat().st_mtime)

    def with_pip(self, baseline: str, python: str) -> Cost:
        mounts = {
            "/opt/python": self.layer(f"torch-{TORCH}+*-cp{python.replace('.', '')}", "site/psutil"),
            "/opt/cuda": self.layer(f"cuda-{CUDA}", "bin/nvcc"),
            "/opt/gcc": self.layer("gcc-12", "bin/*g++"),
            "/opt/tools": self.layer("tools", "bin/ccache"),
            "/source": next(self.folder.glob("yard/cache/sources/[!.]*/root")),
            "/step": Path(__file__).parent,
        }
        env = self.package.env | {"TORCH_CUDA_ARCH_LIST": GPU, "MAX_JOBS": str(os.cpu_count())}
        targets = OWN_TARGETS if baseline == "own targets" else [GPU.replace(".", "")]
        env["GENCODE"] = " ".join(f"-gencode=arch=compute_{target},code=sm_{target}" for target in targets)
        if baseline in ("own targets", "one target"):
            env["ONE_FILE"] = TRIED_FILE
        if baseline == "shared ccache":
            env |= {"LAUNCHER": "ccache", "CCACHE_DIR": "/ccache", "CCACHE_BASEDIR": "/work"}
            env |= {"CCACHE_NOHASHDIR": "1", "CCACHE_COMPILERCHECK": "content"}
        command = ["docker", "run", "--rm", "--init", "--network=none", f"--user={os.getuid()}"]
        command += ["--tmpfs=/work:exec,mode=777", f"--volume={self.folder}/ccache:/ccache"]
        command += [f"--volume={host}:{target}:ro" for target, host in mounts.items()]
        command += [f"--env={name}={value}" for name, value in env.items()]
        images = subprocess.check_output(["docker", "images", "--quiet", "wheelyard-base"], text=True)
        started = time.monotonic()
        done = subprocess.run(
            [*command, images.split()[0], "bash", "/step/baseline.sh"],
            stdout=subprocess.PIPE,
            stderr=self.log,
        )
        if done.returncode != 0:
            raise SystemExit(f"pip wheel failed; see {self.log.name}")
        cpu_seconds, peak_memory = done.stdout.split()
        return Cost(baseline, python, float(cpu_seconds), time.monotonic() - started, int(peak_memory))


def five_pythons(costs: list[Cost], builder: str) -> float:
    """Extrapolated: the first Python, and four times the second."""
    first, further = (cost.cpu_seconds for cost in costs if cost.builder == builder)
    return first + 4 * further


def print_ratios(costs: list[Cost]) -> None:
    cpu = {(cost.builder, cost.python): cost.cpu_seconds for cost in costs}
    for baseline in ("pip wheel", "shared ccache"):
        if (baseline, PYTHONS[0]) in cpu:
            first, further = (cpu[baseline, python] / cpu["wheelyard", python] for python in PYTHONS)
            five = five_pythons(costs, baseline) / five_pythons(costs, "wheelyard")
            print(
                f"CPU time, {baseline} over wheelyard: {first:.1f} for the first Python, "
                f"{further:.1f} for a further one, {five:.1f} for five (extrapolated)"
            )
    if ("one cell alone", PYTHONS[0]) in cpu:
        ratio = cpu["pip wheel", PYTHONS[0]] / cpu["one cell alone", PYTHONS[0]]
        print(f"CPU time, pip wheel over wheelyard: {ratio:.1f} for a matrix of one cell")
    if ("own targets", PYTHONS[0]) in cpu:
        ratio = cpu["own targets", PYTHONS[0]] / cpu["one target", PYTHONS[0]]
        print(f"CPU time of {TRIED_FILE}, its own targets over {GPU} alone: {ratio:.1f}")


def print_sum(results: Path) -> None:
    files = [results / f"{name}.json" for name in PACKAGES]
    if all(file.exists() for file in files):
        runs = [[Cost(**cost) for cost in json.loads(file.read_text())] for file in files]
        pip, ours = (sum(five_pythons(run, side) for run in runs) for side in ("pip wheel", "wheelyard"))
        print(
            f"All three over five Pythons (extrapolated): {pip:.0f} s against {ours:.0f} s, {pip / ours:.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", choices=PACKAGES)
    parser.add_argument("--program", type=Path, default=ROOT / "build/release/wheelyard")
    parser.add_argument("--toolchains", type=Path, default=ROOT / "build/test-data/cache/toolchains")
    parser.add_argument("--results", type=Path, default=ROOT / "build/bench")
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    saved = options.results / f"{options.package}.json"
    costs: list[Cost] = []

    def keep(cost: Cost) -> None:
        costs.append(cost)
        rest = f", {cost.seconds_not_compiling:.0f} s not compiling" if cost.seconds_not_compiling else ""
        print(
            f"{cost.builder:14} Python {cost.python}: {cost.cpu_seconds:6.0f} CPU s, "
            f"{cost.seconds:5.0f} s by the clock, {cost.peak_memory / 1e9:.1f} GB{rest}",
            cost.shortcuts or "",
            flush=True,
        )
        saved.write_text(json.dumps([asdict(each) for each in costs], indent=2))

    with (
        tempfile.TemporaryDirectory(dir=options.results) as folder,
        saved.with_suffix(".log").open("w") as log,
    ):
        program, toolchains = options.program.resolve(), options.toolchains.resolve()
        bench = Bench(options.package, program, toolchains, Path(folder).resolve(), log)
        bench.plan(PLANNED)
        bench.wheelyard("build", "--fetch-only", *(f"*/*/*/{python}" for python in PYTHONS))
        for python in PYTHONS:
            keep(bench.with_wheelyard(python))
        if options.package == "transformer-engine-torch":
            alone = Bench(options.package, program, toolchains, bench.folder / "alone", log)
            alone.plan(PYTHONS[0])
            alone.wheelyard("build", "--fetch-only")
            keep(replace(alone.with_wheelyard(PYTHONS[0]), builder="one cell alone"))
        in_depth = options.package == "causal-conv1d"
        for baseline in ("pip wheel", "shared ccache") if in_depth else ("pip wheel",):
            for python in PYTHONS:
                keep(bench.with_pip(baseline, python))
        for baseline in ("one target", "own targets") if in_depth else ():
            keep(bench.with_pip(baseline, PYTHONS[0]))
    print_ratios(costs)
    print_sum(options.results)


if __name__ == "__main__":
    main()
