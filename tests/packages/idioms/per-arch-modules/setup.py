import subprocess
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class Build(build_ext):
    def build_extension(self, ext):
        target = Path(self.get_ext_fullpath(ext.name)).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        sm = target.parent.name.removeprefix("sm")
        flags = ["-I" + sysconfig.get_path("include"), f"-DEDITION={sm}", f"-arch=sm_{sm}"]
        subprocess.check_call(["nvcc", "-shared", "-Xcompiler=-fPIC", *flags, *ext.sources, "-o", target])


setup(
    packages=["per_arch_modules"],
    ext_modules=[Extension(f"per_arch_modules.sm{sm}._C", ["kernel.cu"]) for sm in (80, 90)],
    cmdclass={"build_ext": Build},
)
