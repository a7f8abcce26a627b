import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class Build(build_ext):
    def build_extension(self, ext):
        target = Path(self.get_ext_fullpath(ext.name)).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        temp = Path(self.build_temp)
        temp.mkdir(parents=True, exist_ok=True)
        for cubin, value in ((temp / "main.cubin", 42), (target.parent / "extra.sm_90.cubin", 43)):
            subprocess.check_call(
                ["nvcc", "-cubin", "-arch=sm_90", f"-DVALUE={value}", "kernel.cu", "-o", cubin]
            )
        array = subprocess.check_output(["bin2c", "--const", "--name", "cubin", temp / "main.cubin"])
        (temp / "cubin.inc").write_bytes(array)
        ext.include_dirs.append(str(temp))
        super().build_extension(ext)


setup(
    packages=["embedded_cubin"],
    ext_modules=[Extension("embedded_cubin._C", ["module.cpp"])],
    cmdclass={"build_ext": Build},
)
