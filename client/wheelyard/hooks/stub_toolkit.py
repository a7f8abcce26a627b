"""Most setup.py files ask nvcc for its version before they guess. This toolkit can say only that."""

import atexit
import os
import shlex
import shutil
import tempfile
from pathlib import Path

GET_A_TOOLKIT = (
    "Install the CUDA toolkit that matches torch, or load its module, and set CUDA_HOME. "
    "Or install the package by its name alone, which gets the yard's wheel of the unedited release."
)
_CANNOT_COMPILE = (
    f"wheelyard: this setup.py wants to compile, and the machine has no CUDA toolkit. {GET_A_TOOLKIT}"
)
_PREFIX = "wheelyard-cuda-"


def has_nvcc() -> bool:
    """A real one. Looks where torch does."""
    if is_stub_in_use():
        return False
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    if not home and shutil.which("nvcc"):
        return True
    return Path(home or "/usr/local/cuda", "bin", "nvcc").is_file()


def is_stub_in_use() -> bool:
    return Path(os.environ.get("CUDA_HOME", "")).name.startswith(_PREFIX)


def use_stub_toolkit(cuda: str) -> None:
    """For this process and its children, until it exits."""
    home = Path(tempfile.mkdtemp(prefix=_PREFIX))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    nvcc = home / "bin" / "nvcc"
    nvcc.parent.mkdir()
    release = shlex.quote(f"Cuda compilation tools, release {cuda}, V{cuda}.0")
    nvcc.write_text(
        f'#!/bin/sh\ncase "$1" in -V | --version) echo {release}; exit 0;; esac\n'
        f"echo {shlex.quote(_CANNOT_COMPILE)} >&2\nexit 1\n"
    )
    nvcc.chmod(0o755)
    os.environ["CUDA_HOME"] = str(home)
