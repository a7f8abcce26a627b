"""`build` with a real sandbox and a real compiler, on packages that take seconds."""

import os
import signal
import subprocess
import zipfile

import pytest

from support.builds import cells, containers_of, matrix, plain, steps_of, write_package
from support.program import wait_for

pytestmark = pytest.mark.docker

SLEEPS_ONCE = """
import os, time
if not os.path.exists("/ccache/slept"):
    open("/ccache/slept", "w").close()
    print("asleep", flush=True)
    time.sleep(600)
"""


def attempt_ids(builder):
    return {name: cell["attempt"]["id"] for name, cell in cells(builder).items()}


def wait_until_asleep(builder):
    wait_for(lambda: steps_of(builder) and "asleep" in builder.run("logs", "slow").stdout, 900)


def test_a_failure_stops_nothing_and_only_what_changed_is_done_again(builder):
    write_package(builder.folder / "good", "good")
    write_package(builder.folder / "other", "other")
    write_package(builder.folder / "bad", "bad", code="#include <libaio.h>\n")
    builder.write_matrix(matrix(plain("good"), plain("other"), plain("bad")))
    assert "2 of 3 cells are green" in builder.run("build", status=1).stdout
    failed = cells(builder)["bad"]
    assert (failed["work_state"], failed["attempt"]["diagnosis"]["cause"]) == ("failed", "missing-system-dev")
    log = builder.run("logs", "bad").stdout.splitlines()
    assert "libaio.h" in log[failed["attempt"]["diagnosis"]["line"] - 1]

    first = attempt_ids(builder)
    builder.run("build", status=1, env={"DOCKER_HOST": "unix:///nowhere"})
    assert attempt_ids(builder) == first

    served = {name: cell["wheel"] for name, cell in cells(builder).items()}
    test = "test: \"python -c 'import other; assert other.answer == 42'\""
    builder.write_matrix(matrix(plain("good", "env: {A: b}"), plain("other", test), plain("bad")))
    assert cells(builder)["good"]["wheel_state"] == "stale"
    builder.run("build", status=1)
    after = cells(builder)
    assert after["bad"]["attempt"]["id"] == first["bad"]
    assert after["good"]["green"] and after["good"]["wheel"]["filename"] != served["good"]["filename"]
    compiled = next(step for step in after["good"]["attempt"]["steps"] if step["step"] == "compile")
    assert (compiled["cache_hits"], compiled["cache_misses"]) == (1, 0)
    assert (after["other"]["evidence"], after["other"]["wheel"]) == ("tested", served["other"])

    builder.run("build", "bad", "--retry", status=1)
    assert attempt_ids(builder)["bad"] > first["bad"]


@pytest.mark.full
def test_a_header_that_gains_a_hard_link_during_the_compile_is_still_cached(builder):
    keeps_linking = """
    import itertools, os, threading, time
    def link():
        for number in itertools.count():
            os.link("header.h", f"link{number}")
            time.sleep(0.01)
    threading.Thread(target=link, daemon=True).start()
    """
    folder = write_package(builder.folder / "demo", "demo", keeps_linking, code='#include "header.h"\n')
    (folder / "header.h").write_text("int declared();\n")
    builder.write_matrix(matrix(plain("demo")))
    builder.run("build")
    assert sum(step["cache_misses"] for step in cells(builder)["demo"]["attempt"]["steps"]) == 1


def test_a_wheel_that_does_not_load_is_not_published(builder):
    write_package(builder.folder / "demo", "demo", code="int nowhere();\n", answer="nowhere()")
    builder.write_matrix(matrix(plain("demo")))
    builder.run("build", status=1)
    cell = cells(builder)["demo"]
    assert (cell["wheel"], cell["attempt"]["step"]) == (None, "verify")
    assert "undefined symbol" in builder.run("logs", "demo").stdout


@pytest.mark.full
def test_new_library_features_stay_within_manylinux(builder):
    code = """
    #include <filesystem>
    #include <iostream>
    #include <sstream>
    static int compute() {
      std::ostringstream text;
      text << std::filesystem::path("/a/42.txt").stem().string();
      std::cout << "from C++" << std::endl;
      try { return std::filesystem::file_size("/absent"); } catch (const std::exception&) {}
      return std::stoi(text.str());
    }
    """
    write_package(builder.folder / "demo", "demo", code=code, answer="compute()")
    test = "test: \"python -c 'import demo; assert demo.answer == 42'\""
    builder.write_matrix(matrix(plain("demo", "axes: {cuda: [cpu]}, " + test)))
    builder.run("build")
    builder.run("export", "site", "--no-releases")
    (wheel,) = builder.folder.glob("site/files/*/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        (binary,) = (archive.read(name) for name in archive.namelist() if name.endswith(".so"))
    assert b"filesystem" in binary and b".debug_info" not in binary
    assert "manylinux_2_28" in cells(builder)["demo"]["wheel"]["filename"]
    assert "from C++" in builder.run("logs", "demo").stdout


@pytest.mark.sandboxes("docker", "bubblewrap")
def test_package_code_runs_unprivileged_offline_and_within_limits(builder, sandbox):
    checks = """
    import os, pathlib, resource, socket
    status = dict(line.split(":", 1) for line in open("/proc/self/status"))
    assert os.getuid() != 0
    assert [int(status[name], 16) for name in ("CapPrm", "NoNewPrivs", "Seccomp")] == [0, 1, 2]
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    for folder in ("/", "/opt/python", "/opt/gcc", "/source", "/step", "/usr", "/etc"):
        assert os.statvfs(folder).f_flag & os.ST_RDONLY, folder
    def limit(*names):
        files = (pathlib.Path("/sys/fs/cgroup", name) for name in names)
        return next(int(file.read_text()) for file in files if file.exists())
    """ + {
        "docker": """
    assert limit("memory.max", "memory/memory.limit_in_bytes") == 3 << 30
    assert limit("pids.max", "pids/pids.max") == 1024 + 64
    """,
        "bubblewrap": "assert resource.getrlimit(resource.RLIMIT_NPROC) == (1024 + 64, 1024 + 64)",
    }[sandbox]
    write_package(builder.folder / "demo", "demo", before_setup=checks)
    builder.write_matrix(matrix(plain("demo")))
    said = builder.run("build", "--memory", "3GiB", "--cores", "1").stderr
    assert said.count("has no control groups") == (sandbox == "bubblewrap")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_build_leaves_no_container_and_goes_on(builder, sandbox, how):
    write_package(builder.folder / "slow", "slow", before_setup=SLEEPS_ONCE)
    builder.write_matrix(matrix(plain("slow")))
    process, _ = builder.start("build")
    wait_until_asleep(builder)
    process.send_signal(how)
    assert process.wait(60) != 0
    outlives_wheelyard = sandbox == "docker" and how == signal.SIGKILL
    wait_for(lambda: bool(steps_of(builder)) == outlives_wheelyard)

    builder.run("build")
    assert steps_of(builder) == []


def test_a_server_builds_requests_follows_the_matrix_and_takes_a_build_s_cells(builder):
    write_package(builder.folder / "demo", "demo")
    entry = plain("demo", "exclude: ['*/cp312']")
    builder.write_matrix(matrix(entry, top="on_demand: true"))
    server = builder.serve()

    guess = "/a/b/releases/download/v1.0/demo-1.0+cu12torch2.6cxx11abiFALSE-cp313-cp313-linux_x86_64.whl"
    answer = server.get(guess + "?flavour=2.6.0%2Bcu124")
    assert answer.status == 302, answer.read()
    assert "cu124torch2.6.0cxx11abiFALSE-cp313-" in answer.headers["Location"]

    builder.write_matrix("packages: [")
    wait_for(lambda: server.json("/api/v1/yard")["matrix_error"])
    builder.write_matrix(matrix(plain("demo")))
    wait_for(lambda: len(server.json("/api/v1/cells")["cells"]) == 2)
    assert "1 of 1 cells are green" in builder.run("build").stdout
    assert len(server.json("/api/v1/attempts")["attempts"]) == 2


@pytest.mark.full
def test_an_older_setuptools_and_fewer_jobs_are_tried(builder):
    hungry = "import os\nballast = b'x' * (1700 << 20) * int(os.environ['MAX_JOBS']) ** 2"
    write_package(builder.folder / "old", "old", before_setup="import pkg_resources")
    write_package(builder.folder / "hungry", "hungry", before_setup=hungry)
    builder.write_matrix(matrix(plain("old"), plain("hungry")))
    builder.run("build", "old")
    builder.run("build", "hungry", "--cores", "2", "--memory", "6000")
    repairs = {name: cell["attempt"]["repairs"] for name, cell in cells(builder).items()}
    assert repairs == {"old": ["setuptools<82"], "hungry": ["jobs=1"]}


def test_what_cannot_be_built_here_is_blocked_with_the_reason(builder):
    write_package(builder.folder / "demo", "demo")
    builder.write_matrix(matrix(plain("demo", "axes: {cuda: [11.8, 12.6], arch: [x86_64, aarch64]}")))
    assert "only an aarch64 machine can build it" in builder.run("plan").stdout
    builder.run("build", "demo/*/*/*/aarch64", status=1)
    reasons = [cell["reason"] for cell in builder.json("status")["cells"] if cell["work_state"] == "blocked"]
    assert len(reasons) == 1
    assert "cannot cross-compile for aarch64 with CUDA 12.6" in reasons[0]


def test_without_docker_the_remedy_is_named(wheelyard):
    write_package(wheelyard.folder / "demo", "demo")
    wheelyard.write_matrix(matrix(plain("demo")))
    for command in ("build", "serve"):
        error = wheelyard.run(command, status=1, env={"DOCKER_HOST": "unix:///nowhere"}).stderr
        assert "cannot reach Docker at /nowhere" in error
        assert all(way in error for way in ("unset DOCKER_HOST", "--sandbox bubblewrap", "--no-build"))
    assert "put unix:// before" in wheelyard.run("build", status=1, env={"DOCKER_HOST": "/nowhere"}).stderr


def test_a_container_that_is_killed_from_outside_is_no_failure(builder, sandbox):
    write_package(builder.folder / "slow", "slow", before_setup=SLEEPS_ONCE)
    builder.write_matrix(matrix(plain("slow")))
    process, output = builder.start("build")
    wait_until_asleep(builder)
    if sandbox == "docker":
        subprocess.run(["docker", "kill", *containers_of(builder)], check=True)
    else:
        os.kill(int(steps_of(builder)[0]), signal.SIGKILL)
    assert process.wait(300) == 0
    assert "interrupted in compile" in output.read_text()


def test_a_module_that_links_the_driver_is_loaded_against_its_stub(builder):
    folder = write_package(builder.folder / "demo", "demo", code="#include <cuda.h>\n", answer="cuInit(0)")
    setup = (folder / "setup.py").read_text()
    (folder / "setup.py").write_text(setup.replace("['module.cpp']", "['module.cpp'], libraries=['cuda']"))
    builder.write_matrix(matrix(plain("demo")))
    builder.run("build")
    assert "loaded demo.cpython-312" in builder.run("logs", "demo").stdout


def test_what_the_backend_asks_for_is_installed_before_the_build(builder):
    folder = write_package(builder.folder / "demo", "demo")
    (folder / "pyproject.toml").write_text(
        "[build-system]\nrequires = []\nbuild-backend = 'own'\nbackend-path = ['.']"
    )
    (folder / "own.py").write_text(
        "from setuptools import build_meta\n"
        "def get_requires_for_build_wheel(config_settings=None):\n"
        "    return ['six>=1.16', 'ninja', 'torch', 'no-such-package; os_name == \"nt\"']\n"
        "def build_wheel(*arguments):\n"
        "    import six\n"
        "    return build_meta.build_wheel(*arguments)\n"
    )
    builder.write_matrix(matrix(plain("demo")))
    builder.run("build")
    assert "wheelyard: the build backend also asks for six>=1.16\n" in builder.run("logs", "demo").stdout


def test_each_check_is_kept_and_a_gpu_test_without_a_gpu_is_skipped(builder):
    def checks():
        cell = server.json("/api/v1/cells/" + cells(builder)["demo"]["id"])
        return {check["name"]: check["result"] for check in cell["checks"]}

    write_package(builder.folder / "demo", "demo")
    builder.write_matrix(matrix(plain("demo", "test: 'true', gpu_test: 'false'")))
    builder.run("build")
    server = builder.serve("--no-build")
    assert checks().items() >= {"archive": "passed", "test": "passed", "gpu_test": "skipped"}.items()

    builder.write_matrix(matrix(plain("demo", "test: 'false'")))
    builder.run("build", status=1)
    assert (checks()["load"], checks()["test"]) == ("passed", "failed")
    builder.run("build", "--retry", status=1)
    assert [entry["action"] for entry in builder.json("audit")["acts"]] == ["retry"]
