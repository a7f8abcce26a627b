import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class Build(build_ext):
    def get_ext_filename(self, name):
        return name.replace(".", "/") + ".so"

    def build_extension(self, ext):
        target = Path(self.get_ext_fullpath(ext.name)).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        objects = []
        for width in (32, 64, 128):
            source = Path(self.build_temp, f"width{width}", "instance.cu")
            source.parent.mkdir(parents=True, exist_ok=True)
            source.write_text(f'#define WIDTH {width}\n#include "instance.h"\n')
            objects.append(source.with_name(f"width{width}.o"))
            subprocess.check_call(
                ["nvcc", "-c", "-arch=all-major", "-I.", "-Xcompiler=-fPIC", source, "-o", objects[-1]]
            )
        archive = Path(self.build_temp, "libinstances.a")
        subprocess.check_call(["nvcc", "-lib", *objects, "-o", archive])
        flags = [f"-Xlinker=--whole-archive,{archive},--no-whole-archive"]
        subprocess.check_call(["nvcc", "-shared", "-Xcompiler=-fPIC", *flags, *ext.sources, "-o", target])


setup(
    packages=["generated_kernels"],
    ext_modules=[Extension("generated_kernels.libkernels", ["registry.cpp"])],
    cmdclass={"build_ext": Build},
)
