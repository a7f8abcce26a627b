"""Lets a build see the cell's GPUs: one device for each target, the lowest first."""

from __future__ import annotations

import json
from pathlib import Path

import places
from step import STEP, Json, run

# A GPU that people have, and its memory in GiB, for each compute capability.
MODELS = {
    60: ("Tesla P100-PCIE-16GB", 16),
    70: ("Tesla V100-SXM2-32GB", 32),
    75: ("Tesla T4", 15),
    80: ("NVIDIA A100-SXM4-80GB", 80),
    86: ("NVIDIA GeForce RTX 3090", 24),
    89: ("NVIDIA GeForce RTX 4090", 24),
    90: ("NVIDIA H100 80GB HBM3", 80),
    100: ("NVIDIA B200", 180),
    103: ("NVIDIA B300", 270),
    120: ("NVIDIA GeForce RTX 5090", 32),
    121: ("NVIDIA GB10", 120),
}


def describe(gpus: list[Json], cuda: str, env: dict[str, str]) -> Json:
    """As on any machine, an empty CUDA_VISIBLE_DEVICES hides them."""
    numbers = sorted({int(gpu["code"].rstrip("af")) for gpu in gpus})
    devices = []
    for number in [] if env.get("CUDA_VISIBLE_DEVICES") in ("", "-1") else numbers:
        name, memory = MODELS.get(number, (f"NVIDIA GPU sm_{number}", 16))
        devices.append({"name": name, "major": number // 10, "minor": number % 10, "memory_mb": memory << 10})
    driver = "575.57.08" if cuda.startswith("12.") else "580.65.06"
    return {"devices": devices, "cuda": cuda, "driver": driver, "questions": places.GPU_QUESTIONS}


def make_libraries(machine: Json, tools: str) -> None:
    """The driver's two libraries, and the answers for a program that links the runtime."""
    major, minor = map(int, machine["cuda"].split("."))
    rows = (f"{{{', '.join(map(json.dumps, device.values()))}}}" for device in machine["devices"])
    gcc = [
        tools + "gcc",
        "-fPIC",
        f"-DDEVICES={', '.join(rows)}",
        f"-DCUDA_NUMBER={major * 1000 + minor * 10}",
    ]
    gcc += [f'-DDRIVER_VERSION="{machine["driver"]}"', f'-DQUESTIONS="{places.GPU_QUESTIONS}"']
    folder = Path(places.DRIVER)
    folder.mkdir()
    Path(places.GPU_QUESTIONS).touch()
    doing = "making the stand-in for the GPU driver"
    run(
        doing,
        [*gcc, "-shared", "-Wl,-soname,libcuda.so.1", STEP / "gpus/driver.c", "-o", folder / "libcuda.so.1"],
    )
    for name in ("libcuda.so", "libnvidia-ml.so", "libnvidia-ml.so.1"):
        (folder / name).symlink_to("libcuda.so.1")
    stub = f"{places.CUDA_HOME}/lib64/stubs/libcuda.so"
    run(doing, [f"{places.TOOLS}/bin/patchelf", "--add-needed", stub, folder / "libcuda.so.1"])
    Path(places.RUNTIME_ANSWERS).parent.mkdir()
    run(
        doing,
        [*gcc, f"-I{places.CUDA_HOME}/include", "-c", STEP / "gpus/runtime.c", "-o", folder / "runtime.o"],
    )
    run(doing, [tools + "ar", "rcs", places.RUNTIME_ANSWERS, folder / "runtime.o"])


def notes(machine: Json, questions: set[str]) -> list[str]:
    """`questions` has the index of each device that was asked about, and "nvidia-smi" if that listed all."""
    names = [f"{device['major']}.{device['minor']}" for device in machine["devices"]]
    asked = [name for index, name in enumerate(names) if str(index) in questions]
    if 0 < len(asked) < len(names):
        what = f"about the GPU {', '.join(asked)} alone, of {', '.join(names)}"
    elif "nvidia-smi" in questions:
        what = f"nvidia-smi, which lists {names[0]} first"
    else:
        return []
    return [f"its build asked {what}, and the answer may have chosen an edition"]
