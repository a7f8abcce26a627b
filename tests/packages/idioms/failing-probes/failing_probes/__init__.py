import ctypes
import json
from pathlib import Path

_library = ctypes.CDLL(str(Path(__file__).parent / "libkernels.so"))
run = _library.run
features = json.loads((Path(__file__).parent / "features.json").read_text())
