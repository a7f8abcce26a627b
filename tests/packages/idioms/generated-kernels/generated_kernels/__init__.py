import ctypes
from pathlib import Path

_library = ctypes.CDLL(str(Path(__file__).parent / "libkernels.so"))
has = _library.has
run = _library.run
