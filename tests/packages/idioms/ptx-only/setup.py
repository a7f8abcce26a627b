from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

flags = ["--generate-code=arch=compute_80,code=compute_80"]

setup(
    packages=["ptx_only"],
    ext_modules=[CUDAExtension("ptx_only._C", ["kernel.cu"], extra_compile_args={"nvcc": flags})],
    cmdclass={"build_ext": BuildExtension},
)
