"""The GPU under test, and which troubles are the machine's and not a wheel's."""

from __future__ import annotations

import os
import re
import signal
import time
from pathlib import Path

from ..health.gpus import Gpu, find_gpus
from ..messages import BadInput, Stop
from ..target import Target
from .processes import Ended
from .scratch import Scratch

# A first import of torch from a network file system can take minutes, whatever --timeout gives a wheel.
_PROBE_SECONDS = 300.0
# What the driver, the runtime, torch, Triton and the loader say. They report to us only in text.
_TROUBLES = {
    "memory ran out": r"out of memory|OUT_OF_MEMORY|OutOfMemoryError|STATUS_ALLOC_FAILED|^MemoryError",
    "the GPU is busy": r"busy or unavailable|DEVICE_UNAVAILABLE|DevicesUnavailable|ALREADY_IN_USE|ERROR_MPS_",
    "the GPU has a hardware error": r"uncorrectable (ECC|NVLink)|(ECC|NVLINK)_UNCORRECTABLE",
    "the GPU is lost": r"GPU is lost|fallen off the bus|ERROR_NO_DEVICE|no CUDA-capable device|No CUDA GPUs",
    "a display's watchdog stopped a kernel": r"launch timed out|LAUNCH_TIMEOUT",
    "the driver is too old": r"UNSUPPORTED_PTX_VERSION|unsupported toolchain|driver version is insufficient"
    r"|requires a newer CUDA driver|CALL_REQUIRES_NEWER_DRIVER",
    "the driver is not whole": r"JIT_COMPILER_NOT_FOUND|JIT compiler library not found|DRIVER_MISMATCH",
    "the system's libraries are too old": r"version `(GLIBC|GLIBCXX|CXXABI)_[\d.]+' not found",
    "Triton has no compiler": r"Failed to find C compiler|Python\.h: No such file",
    "the scratch folder is full": r"No space left on device|Disk quota exceeded",
    "the scratch folder runs no programs": r"failed to map segment from shared object",
}


def trouble_in(text: str) -> str | None:
    return next((name for name, words in _TROUBLES.items() if re.search(words, text, re.MULTILINE)), None)


def trouble_of(ended: Ended) -> str | None:
    if ended.signal in (signal.SIGKILL, signal.SIGTERM):
        return "the system ended the process"
    return trouble_in(ended.output)


class Machine:
    def __init__(self, folder: Path, target: Target, device: int) -> None:
        """Raises Stop if the driver shows no such GPU."""
        if target.cuda is None:
            raise Stop(f"torch {target.flavour} cannot use a GPU. Install a CUDA build of torch.")
        self.variables = _only_device(device)
        # Plain torch runs in a twin too, so that a twin that does not work here fails no wheel.
        self._plain = Scratch(folder, self.variables)
        ended = self._plain.run_program("driver", timeout=_PROBE_SECONDS)
        if not ended.ok:
            raise Stop(f"found no GPU {device} ({ended.reason()}). Run this where `nvidia-smi` lists one.")
        found = ended.findings()[-1]
        self.gpu = Gpu(found["name"], found["driver"] or _reported_driver(), tuple(found["capability"]))
        major, minor = map(int, target.cuda.split(".")[:2])
        self.driver_predates_torch: bool = found["cuda"] < major * 1000 + minor * 10
        self.cupti: str | None = None

    def probe(self) -> str | None:
        """Why plain torch cannot compute on the GPU now, if it cannot."""
        ended = self._plain.run_program("probe", timeout=_PROBE_SECONDS)
        if not ended.ok:
            return f"plain torch does not work on this GPU: {ended.reason()}"
        installed = sorted(self._plain.site.glob("nvidia/*/lib/libcupti.so*"))
        self.cupti = ended.findings()[-1]["cupti"] or next(map(str, installed), None)
        return None

    def is_too_slow_for(self, timeout: float) -> bool:
        """True if plain torch needs more than a quarter of that time to start and compute."""
        start = time.monotonic()
        return self.probe() is not None or time.monotonic() - start > timeout / 4


def _only_device(device: int) -> dict[str, str]:
    """Counts among the GPUs that a scheduler gave us, or else as nvidia-smi does."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return {"CUDA_VISIBLE_DEVICES": str(device), "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    if device >= len(visible.split(",")):
        raise BadInput(f"CUDA_VISIBLE_DEVICES={visible} has no GPU {device}. --device counts from 0.")
    return {"CUDA_VISIBLE_DEVICES": visible.split(",")[device]}


def _reported_driver() -> str:
    try:
        return find_gpus()[0].driver
    except Stop:
        return "unknown"
