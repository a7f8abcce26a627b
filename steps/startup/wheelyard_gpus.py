"""Makes torch answer with the cell's GPUs. It runs under the cell's Python."""

from __future__ import annotations

import importlib.machinery
import json
import os
import sys
from collections.abc import Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

# JSON: {"devices": [{"name", "major", "minor", "memory_mb"}], "driver", "cuda", "questions"}
VARIABLE = "WHEELYARD_GPUS"


def machine() -> dict[str, Any]:
    described: dict[str, Any] = json.loads(os.environ.get(VARIABLE, '{"devices": []}'))
    return described


def note_question(about: str) -> None:
    """`about` is a device's index, or the program that listed them all."""
    with open(machine()["questions"], "a") as file:
        print(about, file=file)


def answer_for(torch: Any) -> None:
    devices = machine()["devices"]
    current = 0

    def index_of(device: Any) -> int:
        index = device if device is None or isinstance(device, int) else torch.device(device).index
        return current if index is None else int(index)

    def properties(device: Any = None) -> SimpleNamespace:
        index = index_of(device)
        if not 0 <= index < len(devices):
            raise AssertionError("Invalid device id")
        note_question(str(index))
        sizes = {"multi_processor_count": 108, "warp_size": 32, "max_threads_per_multi_processor": 2048}
        return SimpleNamespace(**devices[index], **sizes, total_memory=devices[index]["memory_mb"] << 20)

    def set_device(device: Any) -> None:
        nonlocal current
        current = index_of(device)

    torch.cuda.is_available = lambda: True
    torch.cuda.init = lambda: None
    torch.cuda.device_count = lambda: len(devices)
    torch.cuda.current_device = lambda: current
    torch.cuda.set_device = set_device
    torch.cuda.get_device_properties = properties  # which gives the name and the capability


class AfterTorch:
    """A finder that lets torch import as usual, and changes its answers afterwards."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path, target) if name == "torch" else None
        if spec is not None and spec.loader is not None:
            run = spec.loader.exec_module

            def run_and_answer(module: ModuleType) -> None:
                run(module)
                answer_for(module)

            spec.loader.exec_module = run_and_answer  # type: ignore[method-assign]
        return spec


def install() -> None:
    if not machine()["devices"]:
        return
    if "torch" in sys.modules:
        answer_for(sys.modules["torch"])
    else:
        sys.meta_path.insert(0, AfterTorch)
