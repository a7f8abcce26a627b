import os

from setuptools import setup
from torch.utils.cpp_extension import CUDA_HOME, BuildExtension, CUDAExtension

stubs = os.path.join(CUDA_HOME, "lib64", "stubs")

setup(
    packages=["driver_link"],
    ext_modules=[
        CUDAExtension("driver_link_cpp", ["kernel.cu"], library_dirs=[stubs], extra_link_args=["-lcuda"])
    ],
    cmdclass={"build_ext": BuildExtension},
)
