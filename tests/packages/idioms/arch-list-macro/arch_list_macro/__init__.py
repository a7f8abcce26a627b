import ctypes
from pathlib import Path

_library = ctypes.CDLL(str(Path(__file__).parent / "libkernels.so"))
run = _library.run
tile = _library.tile
