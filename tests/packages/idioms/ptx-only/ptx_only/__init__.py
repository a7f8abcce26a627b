import torch  # noqa: F401

from ._C import compiled_for, run

__all__ = ["compiled_for", "run"]
