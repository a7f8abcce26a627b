from ._C import devices, run

__all__ = ["devices", "run"]

if not devices():
    raise OSError("Cannot tell which kernels suit this machine.")
