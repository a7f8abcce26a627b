from ._C import block, run

__all__ = ["block", "run"]
