import os

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension

if os.environ.get("CPU_DEFAULT_BACKEND") == "cuda":
    extension = CUDAExtension("cpu_default._C", ["module.cpp", "gpu.cu"])
else:
    extension = CppExtension(
        "cpu_default._C",
        ["module.cpp", "cpu.cpp"],
        extra_compile_args=["-fopenmp"],
        extra_link_args=["-fopenmp"],
    )

setup(packages=["cpu_default"], ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
