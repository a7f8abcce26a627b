"""The real server with a played scheduler, and people who install from it. Torch is a stand-in."""

import functools
import shutil
import subprocess
import sys

from support import stand_ins
from support.environments import ARCH, PYTHON, UV, Environment, download
from support.patience import wait_for
from support.wheels import make_wheel

OLD, NEW = "2.6.0+cu124", "2.7.1+cu126"
MATRIX = f"""
axes: {{torch: [2.6.0], python: [{PYTHON}], arch: [{ARCH}]}}
on_demand: true
packages:
  - {{name: kernels, versions: [1.0]}}
  - {{name: more-kernels, versions: [1.0]}}
"""
# What the played scheduler gives as the reason of a failure.
REASON = "the compiler stopped"
# PDM's newest dependencies can break it.
TOOLS = {"poetry": "poetry==2.5.4", "pdm": "pdm[locked]==2.29.3", "pip-compile": "pip-tools==7.7.0"}
PROJECT = f"""\
# The study's own comment.
[project]
name = "study"
version = "1"
requires-python = "==3.{sys.version_info.minor}.*"
dependencies = [NEEDS]  # and another
"""
SETTINGS = {
    "uv": "",
    "poetry": '\n[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "all"\nurl = "INDEX"\n',
    "pdm": '\n[tool.pdm]\ndistribution = false\n\n[[tool.pdm.source]]\nname = "pypi"\nurl = "INDEX"\n',
}
INSTALL = {"uv": ("uv", "sync"), "poetry": ("poetry", "install"), "pdm": ("pdm", "install")}


def pin(flavour):
    return f"torch=={flavour.partition('+')[0]}"


@functools.cache
def installed_tool(name, shared):
    """Each has an environment of its own, since their dependencies conflict."""
    folder = shared / f"tool-{name}"
    subprocess.run([UV, "venv", "-q", "--python", sys.executable, folder], check=True)
    subprocess.run([UV, "pip", "install", "-q", "--python", folder, TOOLS[name]], check=True)
    return folder / "bin" / name


class Lab:
    """The public index has only the source of kernels 1.0 and 2.0, and `model`, which needs kernels."""

    def __init__(self, wheelyard, scheduler, index, shared):
        self.wheelyard, self.scheduler, self.index, self.shared = wheelyard, scheduler, index, shared
        tomlkit, _ = download("tomlkit", shared)
        index.add((tomlkit.name, tomlkit.read_bytes()))
        index.add(stand_ins.wheel("model", "1.0", {"model.py": ""}, ["kernels"]))
        wheelyard.write_matrix(MATRIX)
        self.server = None
        self._builds = self._users = 0

    @property
    def url(self):
        if self.server is None:
            self.serve()
        return self.server.url

    def serve(self, *options):
        self.server = self.wheelyard.serve("--no-build", *options)

    def go_down(self):
        self.server.process.terminate()
        self.server.process.wait(60)

    def publish(self, flavour, name="kernels", version="1.0", requires=()):
        """The wheel's module has BUILT, which is also in the answer."""
        self._builds += 1
        built = f"{flavour} build {self._builds}"
        files = {f"{name.replace('-', '_')}.py": f"BUILT = {built!r}\n"}
        requires = [f"torch=={flavour.rpartition('.')[0]}.*", *requires]
        folder = self.wheelyard.folder / "built"
        wheel = make_wheel(folder, name, version, PYTHON, f"linux_{ARCH}", files, requires)
        (result,) = self.wheelyard.json("import", "--no-verify", "--torch", flavour, wheel)["wheels"]
        return {**result, "built": built}

    def queue(self):
        return [entry["cell"] for entry in self.server.json("/api/v1/queue")["queue"]]

    def play_build(self, process, flavour, succeeds=True, **wheel):
        """Waits until `process` has asked for kernels, ends that build, and returns the process's output."""
        try:
            wait_for(lambda: self.queue() or process.poll() is not None, 300)
            assert process.poll() is None, process.stdout.read()
            cell = f"kernels/1.0/{flavour}/{PYTHON}/{ARCH}"
            assert self.queue() == [cell]
            attempt = self.scheduler.start(cell)
            if succeeds:
                self.publish(flavour, **wheel)
                self.scheduler.succeed(attempt)
            else:
                self.scheduler.fail(attempt)
            output = process.communicate(timeout=300)[0]
        finally:
            process.kill()
        assert (process.returncode == 0) == succeeds, output
        return output

    def user(self, **options):
        """With a home, and so with caches, of their own. They have neither torch nor the client."""
        self._users += 1
        return User(self, self.wheelyard.folder / f"user-{self._users}", **options)

    def project(self, tool, *needs):
        user = self.user(tool=tool)
        settings = SETTINGS[tool].replace("INDEX", f"{self.index.url}/simple/")
        user.file.write_text(PROJECT.replace("NEEDS", ", ".join(f'"{one}"' for one in needs)) + settings)
        return user


class User(Environment):
    """Given a tool, they work in a project, whose environment that tool makes in .venv."""

    def __init__(self, lab, folder, tool=None, torch=None, client=False):
        super().__init__(folder, lab.shared, lab.index, torch=torch, client=client)
        self.lab, self.tool, self.home = lab, tool, folder
        (self.bin / "uvx").symlink_to(f"{UV}x")
        for name in ("dirname", "realpath"):  # for the scripts that uvx makes
            (self.bin / name).symlink_to(shutil.which(name))
        self.variables |= {"no_proxy": "127.0.0.1", "PIP_RETRIES": "1", "UV_HTTP_RETRIES": "0"}
        self.python = self.bin / "python"
        if tool:
            self.folder = folder / "study"
            self.folder.mkdir()
            self.file, self.lock = self.folder / "pyproject.toml", self.folder / f"{tool}.lock"
            self.python = self.folder / ".venv/bin/python"
            del self.variables["VIRTUAL_ENV"]
            self.variables |= {"POETRY_KEYRING_ENABLED": "0", "POETRY_VIRTUALENVS_IN_PROJECT": "1"}
            self.variables |= {"PDM_CHECK_UPDATE": "0", "COLUMNS": "1000"}
        if tool in TOOLS:
            (self.bin / tool).symlink_to(installed_tool(tool, lab.shared))

    def use_line(self, *options, address=None):
        url = self.lab.url
        fetch = ["uvx", "--no-index", "--find-links", f"{address or url}/client/"]
        return [*fetch, "wheelyard", "use", address or url, "--project", *options]

    def use(self, *options, **more):
        return self.run(*self.use_line(*options), **more)

    def install(self, *options, **more):
        return self.run(*INSTALL[self.tool], *options, **more)

    def edit(self, old, new):
        text = self.file.read_text()
        assert old in text, text
        self.file.write_text(text.replace(old, new, 1))

    def colleague(self):
        """Someone else, who has cloned the project."""
        other = self.lab.user(tool=self.tool)
        for file in (self.file, self.lock):
            shutil.copy(file, other.folder)
        return other

    def has(self, module):
        program = f"import importlib.util as u; print(bool(u.find_spec({module!r})))"
        return self.python.exists() and self.run(self.python, "-I", "-c", program).strip() == "True"

    def built(self, module="kernels"):
        return self.run(self.python, "-IB", "-c", f"import {module}; print({module}.BUILT)").strip()

    def assert_fits(self, flavour):
        """Torch and kernels are both this build, and no source release has run."""
        program = "import kernels, torch; print(torch.__version__, kernels.BUILT)"
        assert self.run(self.python, "-IB", "-c", program).split()[:2] == [flavour, flavour]
        assert [line for line in self.journal() if not line.startswith("import torch")] == []

    def fails(self, *command):
        """With any status but 0."""
        process = self.start(*command)
        try:
            output = process.communicate(timeout=300)[0]
        finally:
            process.kill()
        assert process.returncode != 0, output
        return output
