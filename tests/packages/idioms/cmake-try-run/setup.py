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
        options = [f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={target.parent}", "-DCMAKE_BUILD_TYPE=Release"]
        subprocess.check_call(["cmake", "-G", "Ninja", "-S", ".", "-B", self.build_temp, *options])
        subprocess.check_call(["cmake", "--build", self.build_temp])


setup(
    packages=["cmake_try_run"],
    ext_modules=[Extension("cmake_try_run.libkernels", ["kernel.cu"])],
    cmdclass={"build_ext": Build},
)
