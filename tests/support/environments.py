"""Real virtual environments with real pip, the client and a stand-in torch, made in milliseconds."""

import functools
import io
import os
import platform
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

from support import stand_ins

CLIENT = Path(__file__).parents[2] / "client/wheelyard"
PYTHON = f"cp3{sys.version_info.minor}"
ARCH = platform.machine()
UV = shutil.which("uv", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
OLDEST_PIP, NEWEST_PIP = "pip==23.0", "pip"


@functools.cache
def download(requirement, folder):
    """The wheel, and a folder with its content that all environments link to."""
    place = folder / requirement.replace("==", "-")
    command = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", place, requirement]
    subprocess.run(command, check=True)
    (file,) = place.glob("*.whl")
    zipfile.ZipFile(file).extractall(place / "content")
    return file, place / "content"


class Environment:
    """Its commands see only the given index, and their standard error is part of their output."""

    def __init__(self, folder, shared, index, pip=NEWEST_PIP, torch=("2.6.0", "12.4"), client=True):
        self.folder = folder
        venv.create(folder / "venv", symlinks=True)
        self.bin = folder / "venv/bin"
        (self.site,) = (folder / "venv/lib").glob("python*/site-packages")
        setuptools, _ = download("setuptools", shared)
        index.add((setuptools.name, setuptools.read_bytes()))
        for requirement in filter(None, [pip, "setuptools"]):
            for entry in download(requirement, shared)[1].iterdir():
                (self.site / entry.name).symlink_to(entry)
        for script in ("pip", f"pip3.{sys.version_info.minor}") if pip else ():
            program = "import sys\nfrom pip._internal.cli.main import main\nsys.exit(main())\n"
            (self.bin / script).write_text(f"#!{self.bin}/python\n{program}")
            (self.bin / script).chmod(0o755)
        (self.bin / "uv").symlink_to(UV)
        if client:
            (self.site / "wheelyard").symlink_to(CLIENT)
        if torch:
            self.unpack(stand_ins.torch(*torch))
        self._journal = folder / "journal.txt"
        self._journal.touch()
        self.variables = {
            "PATH": str(self.bin),
            "HOME": str(folder),
            "VIRTUAL_ENV": str(folder / "venv"),
            "CUDA_HOME": str(folder / "no-toolkit"),
            "JOURNAL": str(self._journal),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_ROOT_USER_ACTION": "ignore",
            "PIP_INDEX_URL": f"{index.url}/simple/",
            "UV_DEFAULT_INDEX": f"{index.url}/simple/",
            "UV_PYTHON": str(self.bin / "python"),
            "UV_PYTHON_DOWNLOADS": "never",
            "http_proxy": index.url,
            "https_proxy": index.url,
        }

    def unpack(self, wheel):
        zipfile.ZipFile(io.BytesIO(wheel[1])).extractall(self.site)

    def start(self, *command, **variables):
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env={**self.variables, **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *command, status=0, **variables):
        process = self.start(*command, **variables)
        try:
            output = process.communicate(timeout=300)[0]
        finally:
            process.kill()
        assert process.returncode == status, output
        return output

    def pip(self, *arguments, **options):
        return self.run("pip", *arguments, **options)

    def client(self, *arguments, **options):
        return self.run("python", "-m", "wheelyard", *arguments, **options)

    def journal(self):
        """The package code that ran."""
        return self._journal.read_text().splitlines()

    def version(self, name):
        found = [info.name for info in self.site.glob(f"{name.replace('-', '_')}-*.dist-info")]
        assert len(found) <= 1, found
        return found[0].removesuffix(".dist-info").split("-")[1] if found else None

    def build_tag(self, name):
        (file,) = self.site.glob(f"{name.replace('-', '_')}-*.dist-info/WHEEL")
        return dict(line.split(": ", 1) for line in file.read_text().splitlines() if line).get("Build", "")
