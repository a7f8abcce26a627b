import ctypes
from pathlib import Path

from own_cmake import modern

legacy = ctypes.CDLL(str(Path(__file__).with_name("liblegacy.so")))
__all__ = ["legacy", "modern"]
