"""Loads an installed wheel's compiled modules under the cell's Python: load.py SITE-PACKAGES REPORT"""

from __future__ import annotations

import ctypes
import importlib
import importlib.machinery
import importlib.util
import json
import re
import sys
import traceback
from pathlib import Path

NO_DRIVER = re.compile(
    r"libcuda\.so[.\d]*(: cannot open| cannot found)|libnvidia-ml\.so|0 active drivers|no NVIDIA driver"
    r"|No CUDA GPUs are available|CUDA driver version is insufficient"
)


def load_binary(path: Path, module: str) -> None:
    """Loads the file itself, since a package may import well without it."""
    ctypes.CDLL(str(path))  # binds every symbol now
    if module:
        loader = importlib.machinery.ExtensionFileLoader(module, str(path))
        spec = importlib.util.spec_from_loader(module, loader, origin=str(path))
        assert spec
        try:
            instance = importlib.util.module_from_spec(spec)
        except SystemError as error:
            # Libraries for torch.ops.load_library carry a dummy PyInit function that returns NULL.
            if "without raising an exception" not in str(error):
                raise
        else:
            sys.modules[module] = instance
            loader.exec_module(instance)


def imports_without_a_driver(name: str) -> bool:
    """Any failure but the want of a driver ends this program."""
    try:
        importlib.import_module(name)
    except Exception as error:
        if not NO_DRIVER.search(traceback.format_exc()):
            raise
        print(f"wheelyard: {name} needs a GPU driver: {error}", flush=True)
        return False
    print(f"wheelyard: imported {name}", flush=True)
    return True


def check(request_file: Path, site: Path, report: Path, driver_stub: Path | None = None) -> None:
    request = json.loads(request_file.read_text())["load"]
    if request["torch"]:
        importlib.import_module("torch")

    # Packages come first, so that modules load in the order that their authors meant.
    unimported = [name for name in request["imports"] if not imports_without_a_driver(name)]
    if driver_stub:
        ctypes.CDLL(str(driver_stub), ctypes.RTLD_GLOBAL)
    for pattern in request["preload"]:
        for library in sorted(site.glob(pattern)):
            ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
    loaded = {getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())}
    for binary in request["binaries"]:
        if str(site / binary["path"]) not in loaded:
            load_binary(site / binary["path"], binary["module"])
        print(f"wheelyard: loaded {binary['path']}", flush=True)
    report.write_text(json.dumps({"unimported": unimported}))


if __name__ == "__main__":
    check(*map(Path, sys.argv[1:]))
