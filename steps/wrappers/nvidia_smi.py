"""Stands in for nvidia-smi, with the cell's GPUs."""

from __future__ import annotations

import argparse
import sys
from typing import Any

import places
from context import rules


def fields_of(index: int, machine: dict[str, Any]) -> dict[str, str]:
    device = machine["devices"][index]
    memory = f"{device['memory_mb']} MiB"
    return {
        "index": str(index),
        "count": str(len(machine["devices"])),
        "name": device["name"],
        "gpu_name": device["name"],
        "uuid": f"GPU-00000000-0000-0000-0000-{index:012}",
        "compute_cap": f"{device['major']}.{device['minor']}",
        "driver_version": machine["driver"],
        "memory.total": memory,
        "memory.free": memory,
        "memory.used": "0 MiB",
    }


def answer(arguments: list[str], machine: dict[str, Any]) -> tuple[list[str], list[int]]:
    """The lines to print, and the devices that they tell of."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for names in (["--query-gpu"], ["--format"], ["-i", "--id"]):
        parser.add_argument(*names, default="")
    parser.add_argument("-L", "--list-gpus", action="store_true")
    parser.add_argument("-q", "--query", action="store_true")
    options = parser.parse_known_args(arguments)[0]
    indexes = [index for index in range(len(machine["devices"])) if str(index) in options.id.split(",")]
    rows = [
        fields_of(index, machine) for index in (indexes if options.id else range(len(machine["devices"])))
    ]
    if not rows:
        sys.exit("No devices were found")
    told = [int(row["index"]) for row in rows]
    if options.query_gpu:
        asked = [name.strip() for name in options.query_gpu.split(",")]
        lines = [", ".join(row.get(name, "[N/A]") for name in asked) for row in rows]
        lines = [line.replace(" MiB", "") if "nounits" in options.format else line for line in lines]
        heading = [] if "noheader" in options.format else [", ".join(asked)]
        return heading + lines, told if {"name", "gpu_name", "compute_cap"} & set(asked) else []
    if options.list_gpus:
        return [f"GPU {row['index']}: {row['name']} (UUID: {row['uuid']})" for row in rows], told
    driver, cuda = machine["driver"], machine["cuda"]
    if options.query:
        heading = [f"Driver Version : {driver}", f"CUDA Version : {cuda}", f"Attached GPUs : {len(rows)}"]
        return heading + [f"    Product Name : {row['name']}" for row in rows], told
    heading = [f"| NVIDIA-SMI {driver}    Driver Version: {driver}    CUDA Version: {cuda}    |"]
    return heading + [f"|   {row['index']}  {row['name']}    On  |" for row in rows], []


if __name__ == "__main__":
    printed, devices = answer(sys.argv[1:], rules()["machine"])
    with open(places.GPU_QUESTIONS, "a") as questions:
        questions.write("nvidia-smi\n" if len(devices) > 1 else "".join(f"{index}\n" for index in devices))
    print("\n".join(printed))
