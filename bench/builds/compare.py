"""What cells cost with wheelyard, and with `pip wheel` on the same toolchain and GPU target.

Usage: python3 bench/builds/compare.py [PACKAGE...]. Needs Docker, and takes 75 minutes on two cores.
The table is printed, and saved with the logs in build/bench.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, TextIO

ROOT = Path(__file__).resolve().parents[2]
GPU = "9.0"
FIRST, FURTHER = "3.12", "3.13"


class Package(NamedTuple):
    version: str
    env: dict[str, str]  # the switches of wheelyard's recipe, so that both sides build the same


PACKAGES = {
    "torchsort": Package("0.1.10", {}),
    "diso": Package("0.1.4", {"FORCE_CUDA": "1"}),
    "chamferdist": Package("1.0.3", {"FORCE_CUDA": "1"}),
    "spatial-correlation-sampler": Package("0.5.0", {}),
    "causal-conv1d": Package("1.7.0", {"CAUSAL_CONV1D_FORCE_BUILD": "TRUE"}),
    "torch-cluster": Package("1.6.3", {"FORCE_ONLY_CUDA": "1"}),
}
# Their recipes join their files, so they are measured only when they are named.
JOINED = {
    "torch-scatter": Package("2.1.2", {"FORCE_ONLY_CUDA": "1"}),
    "transformer-engine-torch": Package("2.9.0", {"NVTE_NO_LOCAL_VERSION": "1"}),
}


@dataclass
class Cost:
    cpu_seconds: float
    peak_memory: int  # of the largest process
    wheel_bytes: int
    compile_seconds: float  # the part of `cpu_seconds` that the package's build takes


@dataclass
class Row:
    name: str
    pip: Cost
    first: Cost
    further: Cost
    comparison: str

    def ratios(self) -> list[float]:
        """pip's figure over wheelyard's. pip costs the same for each Python."""
        pip, first = self.pip, self.first
        return [
            pip.cpu_seconds / first.cpu_seconds,
            pip.cpu_seconds / first.compile_seconds,
            pip.cpu_seconds / self.further.cpu_seconds,
            pip.peak_memory / first.peak_memory,
            pip.wheel_bytes / first.wheel_bytes,
        ]

    def line(self) -> str:
        pip, first = self.pip, self.first
        cells = [self.name, *(f"{cost.cpu_seconds:.0f}" for cost in (pip, first, self.further))]
        cells += [f"{pip.peak_memory / 1e9:.1f}, {first.peak_memory / 1e9:.1f}"]
        cells += [f"{pip.wheel_bytes / 1e6:.1f}, {first.wheel_bytes / 1e6:.1f}"]
        return " | ".join([*cells, *(f"{ratio:.1f}" for ratio in self.ratios()), self.comparison])


class Bench:
    def __init__(self, name: str, options: argparse.Namespace, folder: Path, log: TextIO) -> None:
        self.name, self.package = name, (PACKAGES | JOINED)[name]
        self.program, self.toolchains = options.program.resolve(), Path(options.toolchains).resolve()
        self.torch, self.folder, self.log = options.torch, folder, log
        self.toolchains.mkdir(parents=True, exist_ok=True)
        (folder / "yard/cache").mkdir(parents=True)
        (folder / "yard/cache/toolchains").symlink_to(self.toolchains)
        (folder / "matrix.yaml").write_text(
            f"axes: {{torch: ['{self.torch}'], python: [{FIRST}, {FURTHER}]}}\ngpus: [{GPU}]\n"
            f"packages: [{{name: {name}, versions: [{self.package.version}]}}]\n"
        )
        self.wheelyard("build", "--fetch-only")

    def wheelyard(self, *arguments: str) -> float:
        """Returns the CPU seconds of the program itself."""
        process = subprocess.Popen(
            [self.program, *arguments], cwd=self.folder, stdout=self.log, stderr=self.log
        )
        _, status, usage = os.wait4(process.pid, 0)
        subprocess.run(
            [self.program, "logs", arguments[-1]], cwd=self.folder, stdout=self.log, stderr=self.log
        )
        if status != 0:
            raise SystemExit(f"wheelyard {' '.join(arguments)} failed; see {self.log.name}")
        return usage.ru_utime + usage.ru_stime

    def with_wheelyard(self, python: str) -> Cost:
        selector = f"{self.name}/*/*/{python}"
        own_seconds = self.wheelyard("build", selector)
        status = subprocess.check_output([self.program, "status", "--json", selector], cwd=self.folder)
        (cell,) = json.loads(status)["cells"]
        steps = {step["step"]: step for step in cell["attempt"]["steps"]}
        self.versions = cell["attempt"]["toolchain"]
        print(json.dumps(cell["attempt"]), file=self.log, flush=True)
        return Cost(
            own_seconds + sum(step["cpu_seconds"] for step in steps.values()),
            max(step["peak_memory"] for step in steps.values()),
            cell["wheel"]["size"],
            steps.get("compile", {}).get("cpu_seconds", 0),
        )

    def comparison(self) -> str:
        command = [self.program, "build", "--compare", f"{self.name}/*/*/{FIRST}"]
        done = subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=self.log, text=True)
        print(done.stdout, file=self.log, flush=True)
        return "the same" if done.returncode == 0 else "DIFFERS"

    def layer(self, pattern: str, holding: str) -> Path:
        """The oldest such layer, since later ones add other packages' requirements."""
        layers = (root for root in self.toolchains.glob(f"{pattern}-*/root") if any(root.glob(holding)))
        return min(layers, key=lambda root: root.parent.stat().st_mtime)

    def with_pip(self) -> Cost:
        cuda, gcc = self.versions["nvcc"].rpartition(".")[0], self.versions["gcc"].partition(".")[0]
        mounts = {
            "/opt/python": self.layer(f"torch-{self.torch}*-cp{FIRST.replace('.', '')}", "site/psutil"),
            "/opt/cuda": self.layer(f"cuda-{cuda}", "bin/nvcc"),
            "/opt/gcc": self.layer(f"gcc-{gcc}", "bin/*g++"),
            "/opt/tools": self.layer("tools", "bin/ninja"),
            "/source": next(self.folder.glob("yard/cache/sources/[!.]*/root")),
            "/step": Path(__file__).parent,
        }
        target = GPU.replace(".", "")
        env = self.package.env | {"TORCH_CUDA_ARCH_LIST": GPU, "MAX_JOBS": str(os.cpu_count())}
        env["GENCODE"] = f"-gencode=arch=compute_{target},code=sm_{target}"
        command = ["docker", "run", "--rm", "--init", "--network=none", f"--user={os.getuid()}"]
        command += ["--tmpfs=/work:exec,mode=777"]
        command += [f"--volume={host}:{target}:ro" for target, host in mounts.items()]
        command += [f"--env={name}={value}" for name, value in env.items()]
        images = subprocess.check_output(["docker", "images", "--quiet", "wheelyard-base"], text=True)
        command += [images.split()[0], "bash", "/step/baseline.sh"]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=self.log)
        if done.returncode != 0:
            raise SystemExit(f"pip wheel failed; see {self.log.name}")
        cpu_seconds, peak_memory, wheel_bytes = done.stdout.split()
        return Cost(float(cpu_seconds), int(peak_memory), int(wheel_bytes), float(cpu_seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=list(PACKAGES), help=", ".join(PACKAGES | JOINED))
    parser.add_argument("--torch", default="2.11")
    parser.add_argument("--no-compare", action="store_true", help="leave `build --compare` out")
    parser.add_argument("--program", type=Path, default=ROOT / "build/release/wheelyard")
    parser.add_argument("--toolchains", type=Path, default=ROOT / "build/test-data/cache/toolchains")
    parser.add_argument("--results", type=Path, default=ROOT / "build/bench")
    options = parser.parse_args()
    if unknown := set(options.packages) - set(PACKAGES | JOINED):
        parser.error(f"there is no package {min(unknown)} here")
    options.results.mkdir(parents=True, exist_ok=True)

    print(
        "Package | pip, CPU s | first Python | further Python | GB: pip, wheelyard | MB: pip, wheelyard | "
        "ratios: first | its compile step | further | memory | size | --compare"
    )
    rows: list[Row] = []
    for name in options.packages:
        with (
            tempfile.TemporaryDirectory(dir=options.results) as folder,
            (options.results / f"{name}.log").open("w") as log,
        ):
            bench = Bench(name, options, Path(folder).resolve(), log)
            first, further = bench.with_wheelyard(FIRST), bench.with_wheelyard(FURTHER)
            rows.append(
                Row(name, bench.with_pip(), first, further, "" if options.no_compare else bench.comparison())
            )
        print(rows[-1].line(), flush=True)
        (options.results / "builds.json").write_text(json.dumps([asdict(row) for row in rows], indent=2))
    means = (statistics.geometric_mean(column) for column in zip(*(row.ratios() for row in rows)))
    print("Geometric mean | | | | | | " + " | ".join(f"{mean:.2f}" for mean in means))


if __name__ == "__main__":
    main()
