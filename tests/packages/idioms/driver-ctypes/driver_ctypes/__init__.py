import torch  # noqa: F401

from ._C import edition, run

__all__ = ["edition", "run"]
