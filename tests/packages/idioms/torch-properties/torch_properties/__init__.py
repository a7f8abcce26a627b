import torch  # noqa: F401

from ._C import bf16, edition, known, run, warps

__all__ = ["bf16", "edition", "known", "run", "warps"]
