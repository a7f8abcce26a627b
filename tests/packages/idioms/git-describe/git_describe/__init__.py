import ctypes
from pathlib import Path

_library = ctypes.CDLL(str(Path(__file__).parent / "libkernels.so"))
run = _library.run
description = _library.description
description.restype = ctypes.c_char_p
