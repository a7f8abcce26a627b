import subprocess
from pathlib import Path

import pynvml
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


def capabilities():
    try:
        pynvml.nvmlInit()
        devices = [pynvml.nvmlDeviceGetHandleByIndex(i) for i in range(pynvml.nvmlDeviceGetCount())]
        pairs = {tuple(pynvml.nvmlDeviceGetCudaComputeCapability(device)) for device in devices}
        pynvml.nvmlShutdown()
    except pynvml.NVMLError:
        return []
    return sorted(10 * major + minor for major, minor in pairs)


class Build(build_ext):
    def get_ext_filename(self, name):
        return name.replace(".", "/") + ".so"

    def build_extension(self, ext):
        target = Path(self.get_ext_fullpath(ext.name)).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        if found := capabilities():
            command = ["nvcc", "-Xcompiler=-fPIC", *(f"-gencode=arch=compute_{n},code=sm_{n}" for n in found)]
        else:
            command = ["c++", "-fPIC", "-x", "c++"]
        edition = f"-DEDITION={max(found, default=0)}"
        subprocess.check_call([*command, edition, "-shared", *ext.sources, "-o", target])


setup(
    packages=["nvml_query"],
    ext_modules=[Extension("nvml_query.libkernels", ["kernel.cu"])],
    cmdclass={"build_ext": Build},
)
