import torch  # noqa: F401

from ._C import threads

__all__ = ["threads"]
