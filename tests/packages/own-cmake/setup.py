"""Calls CMake itself, for one project of each generation."""

import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildWithCMake(build_ext):
    def run(self):
        output = Path(self.build_lib, "own_cmake").resolve()
        options = [f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={output}", f"-DPython_EXECUTABLE={sys.executable}"]
        for project, generator in (("modern", "Ninja"), ("legacy", "Unix Makefiles")):
            folder = Path(self.build_temp, project)
            subprocess.run(["cmake", "-S", project, "-B", folder, "-G", generator, *options], check=True)
            subprocess.run(["cmake", "--build", folder], check=True)


setup(
    name="own-cmake",
    version="1.0",
    packages=["own_cmake"],
    ext_modules=[Extension("own_cmake.modern", [])],
    cmdclass={"build_ext": BuildWithCMake},
)
