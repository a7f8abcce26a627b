import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


def git(*arguments):
    return subprocess.check_output(["git", *arguments], text=True).strip()


try:
    description = git("describe", "--tags") + ("-dirty" if git("status", "--porcelain") else "")
except (OSError, subprocess.CalledProcessError):
    description = "v0.0-unknown"


class Build(build_ext):
    def get_ext_filename(self, name):
        return name.replace(".", "/") + ".so"

    def build_extension(self, ext):
        target = Path(self.get_ext_fullpath(ext.name)).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        flags = ["-arch=native", f'-DDESCRIPTION="{description}"']
        subprocess.check_call(["nvcc", "-shared", "-Xcompiler=-fPIC", *flags, *ext.sources, "-o", target])


setup(
    version=description[1:].replace("-", "+", 1),
    packages=["git_describe"],
    ext_modules=[Extension("git_describe.libkernels", ["kernel.cu"])],
    cmdclass={"build_ext": Build},
)
