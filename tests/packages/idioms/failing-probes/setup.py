import json
import subprocess
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

WGMMA = '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }'
PROBES = {
    "wgmma_on_90": (WGMMA, "-c", "-arch=sm_90"),
    "wgmma_on_90a": (WGMMA, "-c", "-gencode=arch=compute_90a,code=sm_90a"),
    "grid_control_on_80": (
        '__global__ void k() { asm volatile("griddepcontrol.wait;"); }',
        "-c",
        "-arch=sm_80",
    ),
    "kepler": ("__global__ void k() {}", "-c", "-arch=sm_35"),
    "library": ("int main() {}", "-lno_such_library"),
}


def works(code, *flags):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.cu").write_text(code + "\n")
        return subprocess.run(["nvcc", "probe.cu", *flags], cwd=folder, capture_output=True).returncode == 0


class Build(build_ext):
    def get_ext_filename(self, name):
        return name.replace(".", "/") + ".so"

    def build_extension(self, ext):
        target = Path(self.get_ext_fullpath(ext.name)).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        features = {name: works(*probe) for name, probe in PROBES.items()}
        (target.parent / "features.json").write_text(json.dumps(features))
        sm = "90" if features["wgmma_on_90"] else "90a"
        flags = [f"-gencode=arch=compute_{sm},code=sm_{sm}"]
        subprocess.check_call(["nvcc", "-shared", "-Xcompiler=-fPIC", *flags, *ext.sources, "-o", target])


setup(
    packages=["failing_probes"],
    ext_modules=[Extension("failing_probes.libkernels", ["kernel.cu"])],
    cmdclass={"build_ext": Build},
)
