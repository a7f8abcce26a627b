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
        subprocess.check_call(["make", f"TARGET={target}"])


setup(
    packages=["smi_query"],
    ext_modules=[Extension("smi_query.libkernels", ["kernel.cu"])],
    cmdclass={"build_ext": Build},
)
