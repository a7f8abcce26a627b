import subprocess
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class Build(build_ext):
    def build_extension(self, ext):
        target = Path(self.get_ext_fullpath(ext.name)).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        flags = [
            "-I" + sysconfig.get_path("include"),
            "--gpu-architecture",
            "compute_90",
            "--gpu-code",
            "sm_90,compute_90",
        ]
        subprocess.check_call(["nvcc", "-shared", "-Xcompiler=-fPIC", *flags, *ext.sources, "-o", target])


setup(
    packages=["import_needs_gpu"],
    ext_modules=[Extension("import_needs_gpu._C", ["kernel.cu"])],
    cmdclass={"build_ext": Build},
)
