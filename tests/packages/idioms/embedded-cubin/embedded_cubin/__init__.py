import ctypes
from pathlib import Path

from . import _C

images = [_C.image(), (Path(__file__).parent / "extra.sm_90.cubin").read_bytes()]


def _launch(image):
    """Needs a current context."""
    driver = ctypes.CDLL("libcuda.so.1")
    module, kernel, address, value = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_int()
    status = (
        driver.cuModuleLoadData(ctypes.byref(module), image)
        or driver.cuModuleGetFunction(ctypes.byref(kernel), module, b"kernel")
        or driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None)
        or driver.cuModuleGetGlobal_v2(ctypes.byref(address), None, module, b"result")
        or driver.cuMemcpyDtoH_v2(ctypes.byref(value), address, ctypes.c_size_t(4))
    )
    if status:
        raise RuntimeError(f"CUDA error {status}")
    return value.value


def run():
    return [_launch(image) for image in images]
