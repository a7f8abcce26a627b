"""The client, real installers and the real server together. Only torch and the public index are stand-ins."""

import fcntl
import json
import shutil
import subprocess
import sys

import pytest

from support import stand_ins
from support.builds import commit_all
from support.environments import ARCH, NEWEST_PIP, OLDEST_PIP, PYTHON, UV, Environment
from support.program import wait_for
from support.public_index import PublicIndex
from support.wheels import make_wheel

MATRIX = f"""
axes: {{torch: [2.6.0], python: [{PYTHON}], arch: [{ARCH}]}}
gpus: [9.0]
on_demand: true
packages:
  - name: kernels
"""


class Site:
    """A served yard, and the public index that has only the source of kernels 1.0 and 2.0."""

    def __init__(self, wheelyard, index, shared):
        self.wheelyard, self.index, self._shared = wheelyard, index, shared
        wheelyard.write_matrix(MATRIX)
        self.server = wheelyard.serve("--no-build")
        self._builds = 0

    def publish(self, version, flavour="2.6.0+cu124"):
        self._builds += 1
        files = {"kernels.py": f"BUILD = {self._builds}\n"}
        requires = [f"torch=={flavour.rpartition('.')[0]}.*"]
        folder = self.wheelyard.folder / "built"
        wheel = make_wheel(folder, "kernels", version, PYTHON, f"linux_{ARCH}", files, requires)
        return self.wheelyard.json("import", "--no-verify", "--torch", flavour, wheel)["wheels"][0]

    def environment(self, use=True, **options):
        env = Environment(self.wheelyard.folder / "user", self._shared, self.index, **options)
        if use:
            env.client("use", self.server.url)
        return env

    def build_on_request(self, process, version):
        """Plays the scheduler for one request of `process`, and returns that process's output."""
        try:
            queue = wait_for(lambda: self.server.json("/api/v1/queue")["queue"] or process.poll() is not None)
            assert process.poll() is None, process.stdout.read()
            assert [entry["cell"] for entry in queue] == [f"kernels/{version}/2.6.0+cu124/{PYTHON}/{ARCH}"]
            self.publish(version)
            output = process.communicate(timeout=120)[0]
        finally:
            process.kill()
        assert process.returncode == 0, output
        return output


@pytest.fixture
def site(wheelyard, tmp_path_factory):
    with PublicIndex() as index:
        yield Site(wheelyard, index, tmp_path_factory.getbasetemp())


@pytest.fixture
def scheduled(site):
    """The server queues requests only while somebody holds the scheduler's lock."""
    with (site.wheelyard.folder / "yard/scheduler.lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        yield


def installed_build(env):
    return int(env.run("python", "-B", "-c", "import kernels; print(kernels.BUILD)"))


def test_from_the_served_client_to_the_wheel_and_to_a_refusal(site):
    site.publish("1.0")
    env = site.environment(use=False, client=False)
    env.pip("install", "--no-index", "--find-links", f"{site.server.url}/client/", "wheelyard", no_proxy="*")
    env.client("use", site.server.url)
    env.pip("install", "kernels")
    assert (env.version("kernels"), installed_build(env)) == ("1.0", 1)
    assert "this yard serves only" in env.pip("install", "kernels==2.0", status=1)
    assert env.journal() == site.index.refused == []
    env.pip("uninstall", "--yes", "wheelyard")
    assert env.run("python", "-c", "pass") == ""


@pytest.mark.parametrize(
    ("pip", "wanted", "version"), [(OLDEST_PIP, "==1.0", "1.0"), (NEWEST_PIP, "", "2.0")]
)
def test_a_miss_is_queued_awaited_and_installed_by_one_pip_command(site, scheduled, pip, wanted, version):
    env = site.environment(pip=pip)
    output = site.build_on_request(env.start("pip", "install", f"kernels{wanted}"), version)
    assert "queued, position 1" in output
    assert (env.version("kernels"), env.journal()) == (version, [])


def test_a_fresh_environment_gets_the_ready_torch_and_only_looking_queues_nothing(site, scheduled):
    site.publish("1.0")
    env = site.environment(torch=None)
    assert "taking torch 2.6.0 and not 2.7.1" in env.pip("install", "torch>=2.4", "kernels")
    assert (env.version("torch"), installed_build(env)) == ("2.6.0", 1)
    assert "Would install kernels-2.0" in env.pip("install", "--dry-run", "kernels>1")
    (row,) = json.loads(env.client("list", "--json"))["packages"]
    assert (row["install"], row["state"], row["installed"]) == ("kernels==1.0", "ready", True)
    assert site.server.json("/api/v1/queue")["queue"] == []

    (env.site / "torch/lib").mkdir()
    (env.site / "torch/lib/libc10.so").write_bytes(b"_ZN3c105ErrorC2ENS_14SourceLocationENSt7__cxx11")
    assert "none of them would load" in env.client("doctor", status=1)


def test_list_offers_no_build_of_a_yard_that_only_serves(site):
    site.wheelyard.write_matrix(MATRIX + "    versions: [1.0]\n")
    wait_for(lambda: site.server.json("/api/v1/cells")["cells"])
    (row,) = json.loads(site.environment().client("list", "--json"))["packages"]
    assert row["state"] == "unavailable" and "serves only" in row["note"]


def test_a_path_of_this_machine_is_compiled_and_waits_for_no_admin(site, scheduled):
    site.publish("1.0")
    env = site.environment()
    for path, text in stand_ins.extension_files("kernels", "1.0", guesses=True).items():
        (env.folder / "lab" / path).parent.mkdir(parents=True, exist_ok=True)
        (env.folder / "lab" / path).write_text(text)
    commit_all(env.folder / "lab")
    (env.bin / "git").symlink_to(shutil.which("git"))
    stand_ins.give_toolkit(env)
    output = env.pip("install", "--no-build-isolation", f"git+file://{env.folder}/lab")
    assert "is a path of this machine" in output
    assert (env.site / "kernels.built").exists()
    assert site.server.json("/api/v1/additions")["additions"] == []


def test_a_setup_pys_guess_is_held_until_the_wheel_is_there(site, scheduled):
    env = site.environment()
    command = ["pip", "install", "--no-build-isolation", "--no-binary", "kernels", "kernels"]
    site.build_on_request(env.start(*command), "2.0")
    assert "setup.py kernels" in env.journal()
    assert (installed_build(env), site.index.refused) == (1, [])


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_after_torch_is_upgraded_doctor_names_the_extension_and_sync_mends_it(site, installer):
    site.publish("1.0")
    site.publish("1.0", "2.7.1+cu126")
    env = site.environment()
    env.client("install", "--installer", installer, "kernels")
    assert "kernels 1.0: fits this torch" in env.client("doctor")

    env.run("uv", "pip", "install", "--upgrade", "torch")
    report = env.client("doctor", status=1)
    assert "kernels 1.0: built for torch 2.6.0+cu124, not 2.7.1+cu126" in report
    assert "python -m wheelyard sync" in report
    env.client("sync", "--installer", installer)
    assert (env.version("torch"), installed_build(env)) == ("2.7.1", 2)

    rebuilt = site.publish("1.0", "2.7.1+cu126")
    env.client("sync", "--installer", installer)
    assert installed_build(env) == 3
    site.wheelyard.run("yank", rebuilt["wheel"], "--reason", "wrong results")
    assert "wrong results" in env.client("sync", "--installer", installer)
    assert installed_build(env) == 2
    assert all(one["status"] != "problem" for one in json.loads(env.client("doctor", "--json"))["findings"])


@pytest.mark.parametrize("use", [True, False])
def test_locked_hashes_outlive_a_rebuild(site, use):
    locked = site.publish("1.0")
    site.publish("1.0")
    env = site.environment(use)
    (env.folder / "lock.txt").write_text(f"kernels==1.0 --hash=sha256:{locked['sha256']}\n")
    channel = [] if use else ["--find-links", f"{site.server.url}/whl/torch-2.6.0+cu124/"]
    env.pip("install", "--require-hashes", "--no-deps", *channel, "-r", "lock.txt", no_proxy="127.0.0.1")
    assert installed_build(env) == 1


PROJECT = """
[project]
name = "study"
version = "1"
requires-python = "==3.{minor}.*"
dependencies = ["kernels", "torch==2.6.0"]
"""
SOURCES = {
    "poetry": """
[tool.poetry]
package-mode = false
dependencies = {{kernels = {{source = "yard"}}}}
source = [{{name = "public", url = "{public}"}}, {{name = "yard", url = "{channel}", priority = "explicit"}}]
""",
    "pdm": """
[tool.pdm]
distribution = false
source = [
  {{name = "pypi", url = "{public}"}},
  {{name = "yard", url = "{channel}", include_packages = ["kernels"]}},
]
""",
}


@pytest.mark.full
@pytest.mark.parametrize("tool", SOURCES)
def test_poetry_and_pdm_lock_and_install_from_a_channel(site, tmp_path, tool):
    subprocess.run([UV, "venv", "-q", "--python", sys.executable, tmp_path / "tool"], check=True)
    requirement = "pdm[locked]" if tool == "pdm" else tool  # PDM's newest dependencies can break it
    subprocess.run([UV, "pip", "install", "-q", "--python", tmp_path / "tool", requirement], check=True)
    wheel = site.publish("1.0")
    env = site.environment(torch=None, use=False)
    urls = {
        "public": f"{site.index.url}/simple/",
        "channel": f"{site.server.url}/whl/torch-2.6.0+cu124/simple/",
    }
    project = (PROJECT + SOURCES[tool]).format(minor=sys.version_info.minor, **urls)
    (env.folder / "pyproject.toml").write_text(project)
    variables = {"no_proxy": "127.0.0.1", "PDM_CHECK_UPDATE": "0", "POETRY_KEYRING_ENABLED": "0"}
    env.run(tmp_path / "tool/bin" / tool, "lock", **variables)
    assert wheel["sha256"] in (env.folder / f"{tool}.lock").read_text()
    site.publish("1.0")
    env.run(tmp_path / "tool/bin" / tool, "install", **variables)
    assert (installed_build(env), env.journal()) == (1, [])
