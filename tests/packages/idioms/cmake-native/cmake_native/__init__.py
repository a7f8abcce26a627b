import ctypes
from pathlib import Path

_library = ctypes.CDLL(str(Path(__file__).parent / "libkernels.so"))
edition = _library.edition
run = _library.run
