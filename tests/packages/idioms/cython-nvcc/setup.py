import shutil
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

nvcc = shutil.which("nvcc")
toolkit = Path(nvcc).parent.parent
for needed in ("include/cuda_runtime.h", "lib64/libcudart_static.a"):
    if not (toolkit / needed).exists():
        raise SystemExit(f"{toolkit} is no CUDA toolkit: it lacks {needed}")


class Build(build_ext):
    def build_extensions(self):
        host_compile = self.compiler._compile

        def compile_one(target, source, suffix, arguments, *rest):
            if suffix == ".cu":
                self.spawn([nvcc, *arguments, "--compiler-options", "'-fPIC'", source, "-o", target])
            else:
                host_compile(target, source, suffix, arguments, *rest)

        self.compiler.src_extensions = [*self.compiler.src_extensions, ".cu"]
        self.compiler._compile = compile_one
        super().build_extensions()


extension = Extension(
    "cython_nvcc",
    ["cython_nvcc.pyx", "kernel.cu"],
    language="c++",
    include_dirs=[numpy.get_include(), str(toolkit / "include")],
    library_dirs=[str(toolkit / "lib64")],
    libraries=["cudart_static", "rt", "dl", "pthread"],
)
setup(packages=[], ext_modules=cythonize([extension], language_level=3), cmdclass={"build_ext": Build})
