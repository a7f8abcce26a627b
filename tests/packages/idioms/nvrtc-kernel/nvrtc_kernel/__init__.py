import ctypes
from importlib import metadata
from pathlib import Path

INCLUDE = Path(__file__).parent / "include"
SOURCE = b"""#include "tiles.h"
__device__ int result;
extern "C" __global__ void kernel() { result = area<N>(); }
"""


def _nvrtc():
    """The copy that came with torch."""
    for distribution in metadata.distributions():
        if distribution.name.replace("_", "-").startswith("nvidia-cuda-nvrtc"):
            paths = [
                f.locate() for f in distribution.files if f.match("libnvrtc*.so.*") and ".alt" not in f.name
            ]
            # The built-ins sort first, and the compiler needs them.
            return [ctypes.CDLL(str(path)) for path in sorted(paths)][-1]
    raise RuntimeError("NVRTC is not installed")


def _compile(n):
    nvrtc, program, size = _nvrtc(), ctypes.c_void_p(), ctypes.c_size_t()
    options = (ctypes.c_char_p * 3)(b"-arch=compute_80", b"-DN=%d" % n, b"-I" + bytes(INCLUDE))
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), SOURCE, b"kernel.cu", 0, None, None)
    if status := nvrtc.nvrtcCompileProgram(program, len(options), options):
        raise RuntimeError(f"NVRTC error {status}")
    nvrtc.nvrtcGetPTXSize(program, ctypes.byref(size))
    ptx = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetPTX(program, ptx)
    return ptx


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


def run(n):
    return _launch(_compile(n))
