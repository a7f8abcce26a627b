"""Imports a package after a torch that sees the cell's GPUs, and marks the moment: traced_import.py NAME"""

import contextlib
import importlib
import os
import sys

if __name__ == "__main__":
    sys.path.insert(0, os.path.join(os.path.dirname(__file__), "../startup"))
    importlib.import_module("wheelyard_gpus").install()
    with contextlib.suppress(ImportError):
        importlib.import_module("torch")
    print("wheelyard: importing", file=sys.stderr, flush=True)
    importlib.import_module(sys.argv[1])
