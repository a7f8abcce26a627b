import ctypes
from pathlib import Path

(_file,) = Path(__file__).parent.glob("libbackend_*.so")
backend = _file.stem.removeprefix("libbackend_")
library = ctypes.CDLL(str(_file))
