import ctypes

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

MAJOR, MINOR = 75, 76  # CUdevice_attribute


def capability():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    failed = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetAttribute(ctypes.byref(major), MAJOR, device)
        or driver.cuDeviceGetAttribute(ctypes.byref(minor), MINOR, device)
    )
    return None if failed else 10 * major.value + minor.value


sm = capability() or 75
flags = [f"-DEDITION={sm}", f"-gencode=arch=compute_{sm},code=[sm_{sm},compute_{sm}]"]

setup(
    packages=["driver_ctypes"],
    ext_modules=[CUDAExtension("driver_ctypes._C", ["kernel.cu"], extra_compile_args={"nvcc": flags})],
    cmdclass={"build_ext": BuildExtension},
)
