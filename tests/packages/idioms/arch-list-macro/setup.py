import os
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

options = Path("targets.txt").resolve()
os.environ["NVCC_APPEND_FLAGS"] = os.environ.get("NVCC_APPEND_FLAGS", "") + f" --options-file {options}"


class Build(build_ext):
    def get_ext_filename(self, name):
        return name.replace(".", "/") + ".so"

    def build_extension(self, ext):
        target = Path(self.get_ext_fullpath(ext.name)).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        flags = ["-std=c++17"]
        subprocess.check_call(["nvcc", "-shared", "-Xcompiler=-fPIC", *flags, *ext.sources, "-o", target])


setup(
    packages=["arch_list_macro"],
    ext_modules=[Extension("arch_list_macro.libkernels", ["kernel.cu"])],
    cmdclass={"build_ext": Build},
)
