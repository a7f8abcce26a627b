"""A virtual environment that starts as a twin of this one, made of links, and is free to change.

Nothing is ever written or removed through a link. A linked folder is first replaced by a folder of links.
"""

from __future__ import annotations

import os
import pkgutil
import re
import shlex
import shutil
import sys
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path, PurePosixPath

from ..messages import Stop
from ..names import normal_name
from ..target import this_python, torch_folder
from . import processes

# The first three would let other code win over the wheel, and the next two change how kernels load.
_DROPPED_VARIABLES = {
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONSTARTUP",
    "CUDA_FORCE_PTX_JIT",
    "CUDA_DISABLE_PTX_JIT",
    "PYTHONOPTIMIZE",  # it would turn a test's assertions off
    "PYTHONWARNINGS",
    "WHEELYARD_TOKEN",
    "WHEELYARD_URL",
}
_CACHE_VARIABLES = ("CUDA_CACHE_PATH", "TORCH_EXTENSIONS_DIR", "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR")
_NOT_LINKED = {"__pycache__", "wheelyard.pth", "wheelyard.json", "wheelyard.login"}


class Scratch:
    def __init__(self, folder: Path, variables: Mapping[str, str]) -> None:
        self.folder = folder = folder.resolve()
        version = f"python3.{sys.version_info.minor}"
        self.site = folder / "lib" / (version + "t" * this_python().endswith("t")) / "site-packages"
        self.python = folder / "bin/python"
        self.site.mkdir(parents=True)
        self.python.parent.mkdir()
        if sys.platlibdir != "lib":
            (folder / sys.platlibdir).symlink_to("lib")
        base = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
        for name in ("python", "python3", version):
            self.python.with_name(name).symlink_to(base)
        (folder / "pyvenv.cfg").write_text(f"home = {base.parent}\ninclude-system-site-packages = false\n")
        if (pip_settings := Path(sys.prefix, "pip.conf")).is_file():
            shutil.copy(pip_settings, folder)
        for source in _package_folders():
            self._link(source, self.site)
        path = [self.python.parent, Path(sys.executable).parent, os.environ.get("PATH", os.defpath)]
        self.variables = {
            **{name: value for name, value in os.environ.items() if name not in _DROPPED_VARIABLES},
            **{name: str(folder / "cache" / name.lower()) for name in _CACHE_VARIABLES},
            "PATH": os.pathsep.join(map(str, path)),
            "VIRTUAL_ENV": str(folder),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
            **variables,
        }

    def run(self, command: Sequence[str | Path], timeout: float, **variables: str) -> processes.Ended:
        """Each command starts in an empty folder."""
        empty = self.folder / "work"
        shutil.rmtree(empty, ignore_errors=True)
        empty.mkdir(exist_ok=True)
        return processes.run(command, {**self.variables, **variables}, empty, timeout)

    def add_program(self, name: str) -> str:
        """Installs a file of `programs` as a module, and returns the module's name."""
        module = f"_wheelyard_{name}"
        source = pkgutil.get_data(f"{__package__}.programs", f"{name}.py")
        self.make_room(self.site / f"{module}.py").write_bytes(source or b"")
        return module

    def run_program(self, name: str, *arguments: str, timeout: float, **variables: str) -> processes.Ended:
        return self.run([self.python, "-m", self.add_program(name), *arguments], timeout, **variables)

    def distribution(self, name: str) -> metadata.Distribution | None:
        return next(map(metadata.PathDistribution, self._metadata_folders(name)), None)

    def unpack(self, wheel: Path) -> list[Path]:
        """Installs the wheel in place of any copy of its package, and returns its files."""
        self.remove(wheel.name.partition("-")[0])
        files = []
        try:
            with zipfile.ZipFile(wheel) as archive:
                for member in archive.infolist():
                    if not member.is_dir():
                        files.append(self._extract(archive, member))
        except (zipfile.BadZipFile, zlib.error) as error:
            raise Stop(f"{wheel.name} cannot be unpacked ({error})") from error
        return files

    def adopt(self, installed: Path) -> None:
        """Moves in what an installer put into its --target."""
        for info in installed.glob("*.dist-info"):
            self.remove(info.name.partition("-")[0])
        for file in [file for file in installed.rglob("*") if not file.is_dir()]:
            path = file.relative_to(installed)
            file.replace(self.make_room((self.folder if path.parts[0] == "bin" else self.site) / path))

    def remove(self, name: str) -> None:
        """Hides an installed package, so that none of its files can stand in for one that a wheel lacks."""
        for info in list(self._metadata_folders(name)):
            record = info / "RECORD"
            rows = record.read_text(encoding="utf-8").splitlines() if record.is_file() else []
            for path in (PurePosixPath(row.rsplit(",", 2)[0].strip('"')) for row in rows):
                if _stays_inside(path) and os.path.lexists(self.site / path):
                    self._prune(self.make_room(self.site / path).parent)
            self.make_room(info)

    def write_scripts(self) -> None:
        """The environment's own scripts would start the environment's Python, which lacks the wheel."""
        for distribution in metadata.distributions(path=[str(self.site)]):
            for entry in distribution.entry_points:
                target = re.match(r"([\w.]+)\s*:\s*([\w.]+)", entry.value)
                is_script = entry.group in ("console_scripts", "gui_scripts")
                if is_script and target and re.fullmatch(r"(?!python[\d.]*$)\w[\w.+-]*", entry.name):
                    module, function = target.groups()
                    program = f"import sys\nfrom {module} import {function.partition('.')[0]}\n"
                    script = self.make_room(self.python.with_name(entry.name))
                    script.write_bytes(self._shebang() + f"{program}sys.exit({function}())\n".encode())
                    script.chmod(0o755)

    def own_metadata(self) -> None:
        """uv overlooks a package whose metadata folder is a link."""
        for info in list(self.site.glob("*.dist-info")):
            self._own(info)

    def make_room(self, file: Path) -> Path:
        """Clears the path, and makes each folder above it the scratch environment's own."""
        self._own(file.parent)
        if file.is_dir() and not file.is_symlink():
            shutil.rmtree(file)
        else:
            file.unlink(missing_ok=True)
        return file

    def _own(self, folder: Path) -> None:
        if folder == self.folder:
            return
        self._own(folder.parent)
        if folder.is_symlink():
            source = folder.resolve()
            folder.unlink()
            folder.mkdir()
            self._link(source, folder)
        folder.mkdir(exist_ok=True)

    def _link(self, source: Path, into: Path) -> None:
        """What is there already wins, as on sys.path. Only namespace packages are merged."""
        for entry in source.iterdir() if source.is_dir() else ():
            twin = into / entry.name
            if entry.name in _NOT_LINKED:
                continue
            if not os.path.lexists(twin):
                if not (entry.suffix == ".dist-info" and self._is_shadowed(entry)):
                    twin.symlink_to(entry)
            elif all(_is_namespace(one) for one in (entry, twin)):
                self._own(twin)
                self._link(entry, twin)

    def _is_shadowed(self, info: Path) -> bool:
        twins = self.site.glob(f"{info.name.partition('-')[0]}-*.dist-info")
        return any(twin.is_symlink() and Path(os.readlink(twin)).parent != info.parent for twin in twins)

    def _prune(self, folder: Path) -> None:
        while folder != self.site and not any(folder.iterdir()):
            folder.rmdir()
            folder = folder.parent

    def _metadata_folders(self, name: str) -> Iterator[Path]:
        for info in self.site.glob("*-info"):
            if normal_name(info.stem.partition("-")[0]) == normal_name(name):
                yield info

    def _extract(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Path:
        path, root = PurePosixPath(member.filename), self.site
        if not _stays_inside(path):
            raise Stop(f"the wheel holds {member.filename!r}, which lies outside its folder")
        if path.parts[0].endswith(".data") and len(path.parts) > 2:
            roots = {"scripts": self.python.parent, "data": self.folder, "headers": self.folder / "include"}
            path, root = PurePosixPath(*path.parts[2:]), roots.get(path.parts[1], self.site)
        file, is_script = self.make_room(root / path), root == self.python.parent
        with archive.open(member) as source, file.open("wb") as target:
            if is_script:
                first = source.readline()
                target.write(self._shebang() if first.startswith(b"#!python") else first)
            shutil.copyfileobj(source, target)
        if is_script or member.external_attr >> 16 & 0o100:
            file.chmod(0o755)
        return file

    def _shebang(self) -> bytes:
        """Both a shell and Python can read these lines, and the path may be long or hold spaces."""
        return os.fsencode(f"#!/bin/sh\n'''exec' {shlex.quote(str(self.python))} \"$0\" \"$@\"\n' '''\n")


def _package_folders() -> list[Path]:
    """The folders of sys.path that hold installed packages, in its order."""
    folders = dict.fromkeys(Path(entry).resolve() for entry in sys.path if entry and os.path.isdir(entry))
    beside_torch = torch_folder().parent.resolve()
    return [
        folder
        for folder in folders
        if folder == beside_torch or folder.name.endswith("-packages") or any(folder.glob("*.dist-info"))
    ]


def _is_namespace(folder: Path) -> bool:
    """NVIDIA's wheels share their folder, though each of them puts an empty __init__.py there."""
    start = folder / "__init__.py"
    is_shared = not start.exists() or folder.name == "nvidia"
    return folder.is_dir() and folder.name.isidentifier() and is_shared


def _stays_inside(path: PurePosixPath) -> bool:
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts
