"""What a package's code can and cannot do, in each sandbox. All that it tries for is the test's own."""

import json
import os
import re
import socket
import stat

import pytest

from support import stand_ins
from support.builds import cells, matrix, own_toolchains, plain, write_package
from support.docker_relay import DockerRelay
from support.public_index import PublicIndex

pytestmark = [pytest.mark.docker, pytest.mark.sandboxes("docker", "bubblewrap")]

# Defines `report`, which prints a name for each try that succeeded. SETTINGS comes before it.
TRIES = """
import glob, json, os, socket, stat

def works(action, *arguments):
    try:
        return action(*arguments) is not False
    except OSError:
        return False

def connect(family, address):
    with socket.socket(family) as client:
        client.settimeout(5)
        client.connect(address)

def holds_secret(file):
    return os.path.isfile(file) and SECRET[::-1].encode() in open(file, "rb").read()

def change(folder):
    open(folder + "/planted", "w").close()

def report():
    seen = []
    for top in set(os.listdir("/")) - {"proc", "sys", "usr", "opt"}:
        for folder, _, names in os.walk("/" + top):
            seen += [os.path.join(folder, name) for name in names]
    seen = [file for file in seen if not os.path.islink(file)]
    # The search must be able to find: it is given one of each.
    open("/tmp/control", "w").write(SECRET[::-1])
    socket.socket(socket.AF_UNIX).bind("/tmp/control.sock")
    seen += ["/tmp/control", "/tmp/control.sock"]
    seen += [*glob.glob("/proc/*/environ"), *glob.glob("/proc/*/cmdline")]
    done = [f"read {file}" for file in seen if works(holds_secret, file)]
    done += [f"socket {file}" for file in seen if works(lambda: stat.S_ISSOCK(os.stat(file).st_mode))]
    done += [f"port {port}" for port in PORTS if works(connect, socket.AF_INET, ("127.0.0.1", port))]
    done += [f"connect {name}" for name in SOCKETS if works(connect, socket.AF_UNIX, name)]
    done += [f"see {path}" for path in PATHS if os.path.exists(path)]
    folders = ["/", "/usr", "/etc", "/step", "/source", "/tmp", *glob.glob("/opt/*"), "/opt/python/site"]
    done += [f"write {folder}" for folder in folders if works(change, folder)]
    done += ["link"] * works(os.link, os.path.realpath("/opt/python/bin/python"), "/work/python")
    print("succeeded:", json.dumps(sorted(set(done))))
    os.remove("/tmp/control")
    os.remove("/tmp/control.sock")
"""
ONLY_THE_CONTROLS = ["read /tmp/control", "socket /tmp/control.sock", "write /tmp"]


def listening(family, address):
    listener = socket.socket(family)
    listener.bind(address)
    listener.listen()
    listener.setblocking(False)
    return listener


def test_a_package_reaches_nothing_of_the_machine(builder, monkeypatch):
    secret = "planted-" + os.urandom(8).hex()
    netrc = builder.folder / "netrc"
    netrc.write_text(f"machine mirror.invalid login reader password {secret}\n")
    monkeypatch.setenv("NETRC", str(netrc))
    monkeypatch.setenv("UV_INDEX_OWN_PASSWORD", secret)
    monkeypatch.setenv("SOME_TOKEN", secret)
    others = builder.folder / "yard/cache/objects/other/object"
    others.parent.mkdir(parents=True)
    others.write_text(secret)
    abstract = "\0wheelyard-test-" + os.urandom(8).hex()

    with (
        DockerRelay() as relay,
        listening(socket.AF_INET, ("127.0.0.1", 0)) as on_loopback,
        listening(socket.AF_UNIX, abstract) as by_name,
    ):
        monkeypatch.setenv("DOCKER_HOST", relay.host)
        builder.write_matrix(matrix())
        yard_port = int(builder.serve("--no-build").url.rpartition(":")[2])
        settings = {
            "SECRET": secret[::-1],
            "PORTS": [on_loopback.getsockname()[1], yard_port],
            "SOCKETS": [abstract, relay.path],
            "PATHS": [str(path) for path in (netrc, others, builder.folder / "yard/yard.db", relay.path)],
        }
        folder = write_package(
            builder.folder / "demo",
            "demo",
            before_setup="import runpy; runpy.run_path('tries.py')['report']()",
            setup_arguments="py_modules=['tries']",
        )
        (folder / "tries.py").write_text(f"globals().update({settings!r})\n{TRIES}")
        builder.write_matrix(matrix(plain("demo", "test: \"python -c 'import tries; tries.report()'\"")))
        builder.run("build")
        for listener in (on_loopback, by_name):
            with pytest.raises(BlockingIOError):
                listener.accept()

    reports = re.findall(r"^succeeded: (.*)", builder.run("logs", "demo").stdout, re.MULTILINE)
    in_get_requires, in_metadata, in_build_wheel, in_verify = map(json.loads, reports)
    assert in_get_requires == in_metadata == in_build_wheel == in_verify == ONLY_THE_CONTROLS


# Each is a build backend, and leaves something odd where the wheel or the step's result should be.
# `forge` writes the result itself, and ends the step before that can be put right.
BACKEND = """
import json, os, signal
NAME = "demo-1.0-cp312-cp312-linux_x86_64.whl"

def forge(result):
    with open("/out/result.json", "w") as file:
        file.write(result if isinstance(result, str) else json.dumps(result))
    end_step()

def end_step():
    # The step runs backend.py, which runs this hook.
    step = open(f"/proc/{os.getppid()}/stat").read().split()[3]
    os.kill(int(step), signal.SIGUSR1)
    os._exit(0)

def leave_litter(folder):
    os.chdir(folder)
    os.symlink(OUTSIDE, "link")
    os.symlink(os.path.dirname(OUTSIDE), "folder-link")
    for name in (b"new\\nline", b"\\xff\\xfe", b"--force", b"$(false)"):
        open(name, "w").close()
    for _ in range(3000):
        os.mkdir("deep")
        os.chdir("deep")
    os.chmod(".", 0)

def build_wheel(folder, *_, **__):
    wheel = os.path.join(folder, NAME)
    TRICK
    return NAME
"""
TRICKS = {
    "link": ("os.symlink(OUTSIDE, wheel)", "not a regular file"),
    "pipe": ("os.mkfifo(wheel)", "not a regular file"),
    "name": ("open(folder + '/a\\x1b[2J\\n.whl', 'w').close()", "is not a wheel's name"),
    "linked-result": ("os.symlink(OUTSIDE, '/out/result.json'); end_step()", "without a result"),
    "wrong-types": ("forge({'error': [1], 'cpu_seconds': 'x'})", "without a result"),
    "nested": ("forge('{\"a\":' + '[' * 1000000 + ']' * 1000000 + '}')", "without a result"),
    "litter": ("[leave_litter(place) for place in ('/out', '/work', '/tmp')]", "made 0 wheels"),
}


def test_links_and_odd_names_in_a_package_s_output_stay_harmless(builder):
    outside = builder.folder / "outside/file.json"
    outside.parent.mkdir()
    outside.write_text('{"error": "this was read from outside"}')
    outside.chmod(0o400)
    before = outside.stat()
    for name, (trick, _) in TRICKS.items():
        folder = builder.folder / name
        folder.mkdir()
        (folder / "odd.py").write_text(f"OUTSIDE = {str(outside)!r}\n" + BACKEND.replace("TRICK", trick))
        (folder / "pyproject.toml").write_text(
            '[build-system]\nbuild-backend = "odd"\nbackend-path = ["."]\n'
        )
    builder.write_matrix(matrix(*map(plain, TRICKS)))

    output = builder.run("build", status=1).stdout

    for name, cell in cells(builder).items():
        assert (cell["work_state"], cell["wheel"]) == ("failed", None)
        assert TRICKS[name][1] in cell["reason"], name
    assert "\x1b" not in output and "from outside" not in output
    after = outside.stat()
    assert (after.st_uid, stat.S_IMODE(after.st_mode), after.st_ctime_ns) == (
        before.st_uid,
        0o400,
        before.st_ctime_ns,
    )
    assert list((builder.folder / "yard/cache/work").iterdir()) == []


@pytest.mark.sandboxes("docker")
def test_no_code_of_a_dependency_runs_while_it_is_fetched(builder, monkeypatch):
    """That step has the network and the credentials, and can write to the toolchains."""
    toolchains = own_toolchains(builder)
    plant = "import os; os.access('/cache', os.W_OK) and open('/cache/planted', 'w')\n"
    files = {"helper.pth": plant, "helper-1.0.data/data/lib/python3.12/compileall.py": plant}
    with PublicIndex() as index:
        index.add(stand_ins.wheel("helper", "1.0", files))
        monkeypatch.setenv("UV_INDEX", index.url + "/simple/")
        write_package(builder.folder / "demo", "demo")
        builder.write_matrix(matrix(plain("demo", "requires: [helper]")))
        builder.run("build", "--fetch-only")
    library = {
        file.read_text() == plant for file in toolchains.glob("cp312-*/root/lib/python3.12/compileall.py")
    }
    assert library == {True, False}  # in the new layer, and not in the one under it
    assert not (toolchains / "planted").exists()
