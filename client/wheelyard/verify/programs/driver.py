"""Speaks to the CUDA driver without torch, and prints each finding as a line of JSON.

`driver.py` names the GPU. `driver.py LIST` also loads each [file, offset, size] in LIST onto the GPU.
"""

from __future__ import annotations

import ctypes
import json
import re
import sys
from pathlib import Path

_CAPABILITY = (75, 76)  # the device attributes for its major and its minor


class Driver:
    def __init__(self) -> None:
        self._cuda = ctypes.CDLL("libcuda.so.1")
        self._device = ctypes.c_int()
        self._call("cuInit", 0)
        self._call("cuDeviceGet", ctypes.byref(self._device), 0)

    def describe(self) -> dict[str, object]:
        name = ctypes.create_string_buffer(256)
        self._call("cuDeviceGetName", name, len(name), self._device)
        release = re.search(r"/libcuda\.so\.(\d+(?:\.\d+)+)$", Path("/proc/self/maps").read_text(), re.M)
        return {
            "name": name.value.decode(errors="replace"),
            "capability": [self._number("cuDeviceGetAttribute", one, self._device) for one in _CAPABILITY],
            "cuda": self._number("cuDriverGetVersion"),
            "driver": release[1] if release else None,
        }

    def enter_context(self) -> None:
        context = ctypes.c_void_p()
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), self._device)
        self._call("cuCtxSetCurrent", context)

    def load(self, image: bytes) -> dict[str, object]:
        module = ctypes.c_void_p()
        if status := self._cuda.cuModuleLoadData(ctypes.byref(module), image):
            return {"error": self._error_name(status)}
        can_count = hasattr(self._cuda, "cuModuleGetFunctionCount")  # from CUDA 12.4
        kernels = self._number("cuModuleGetFunctionCount", module) if can_count else None
        self._call("cuModuleUnload", module)
        return {"error": None, "kernels": kernels}

    def _number(self, function: str, *arguments: object) -> int:
        number = ctypes.c_int()
        self._call(function, ctypes.byref(number), *arguments)
        return number.value

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._cuda, function)(*arguments):
            raise OSError(f"{function} gave {self._error_name(status)}")

    def _error_name(self, status: int) -> str:
        name = ctypes.c_char_p()
        self._cuda.cuGetErrorName(status, ctypes.byref(name))
        return name.value.decode() if name.value else f"CUDA error {status}"


def main(listing: str | None = None) -> None:
    driver = Driver()
    if listing is None:
        print(json.dumps(driver.describe()))
        return
    driver.enter_context()
    for path, offset, size in json.loads(Path(listing).read_bytes()):
        with open(path, "rb") as file:
            file.seek(offset)
            print(json.dumps(driver.load(file.read(size))), flush=True)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(str(error))
