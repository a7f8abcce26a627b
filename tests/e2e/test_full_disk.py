"""A yard and a backup on a small disk that really fills up."""

import contextlib
import hashlib
import http.server
import os
import shutil
import socketserver
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.program import Server, Wheelyard
from support.stock import (
    FLAVOUR,
    IMPORT,
    add_attempt,
    leftovers,
    random_wheel,
    sql,
    stock,
    tables,
    whole_wheels,
)
from support.wheels import make_wheel

MB = 1_000_000


@pytest.fixture
def disk(tmp_path: Path) -> Iterator[Path]:
    """It holds 16 MiB. Request it before `wheelyard`, whose programs must end first."""
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", str(folder)]
    if os.geteuid() != 0 or subprocess.run(mount, capture_output=True).returncode != 0:
        pytest.skip("only root can mount a small disk")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def yard(disk: Path, wheelyard: Wheelyard) -> Path:
    (disk / "yard").mkdir()
    (wheelyard.folder / "yard").symlink_to(disk / "yard")
    return disk / "yard/yard.db"


class IdleDaemon(http.server.BaseHTTPRequestHandler):
    """A Docker daemon that has every image and no container."""

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"[]" if "/containers/json" in self.path else b"{}")

    def log_message(self, *_: object) -> None:
        pass


@pytest.fixture
def idle_docker(monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.ThreadingUnixStreamServer(f"{folder}/socket", IdleDaemon) as daemon,
    ):
        threading.Thread(target=daemon.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/socket")
        monkeypatch.setenv("PIP_INDEX_URL", Path(folder).as_uri())
        yield
        daemon.shutdown()


def fill(disk: Path) -> None:
    with contextlib.suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    assert shutil.disk_usage(disk).free == 0


def assert_serves(server: Server, name: str, path: str) -> None:
    assert name in server.get(f"/whl/torch-{FLAVOUR}/").read().decode()
    assert hashlib.sha256(server.get(path).read()).hexdigest() in path
    assert server.get("/healthz").status == 200


def test_a_yard_is_served_backed_up_and_exported(disk: Path, yard: Path, wheelyard: Wheelyard) -> None:
    name, path = stock(wheelyard, size=MB)
    for command in [("status",), ("check",), ("backup", "copy.db"), ("export", "site"), ("gc", "-n")] * 2:
        fill(disk)  # each command must leave the next one its room
        wheelyard.run(*command)
    assert whole_wheels(wheelyard.folder / "copy.db") == {name}
    fill(disk)
    assert_serves(wheelyard.serve("--no-build"), name, path)


@pytest.mark.usefixtures("idle_docker")
def test_a_server_that_would_build_still_serves(disk: Path, yard: Path, wheelyard: Wheelyard) -> None:
    name, path = stock(wheelyard)
    wheelyard.write_matrix("axes: {torch: [2.6.0], python: [3.12]}\npackages: [{name: a, versions: [1]}]\n")
    wheelyard.serve("--no-build")  # with the yard open, the reserve stays whole and no write succeeds
    fill(disk)
    server = wheelyard.serve("--sandbox", "docker")
    assert_serves(server, name, path)
    assert "nothing is built until the yard can be written" in server.output.read_text()


@pytest.mark.parametrize("has_reserve", [True, False])
def test_gc_frees_the_cache(disk: Path, yard: Path, wheelyard: Wheelyard, has_reserve: bool) -> None:
    stock(wheelyard)
    entry = yard.parent / "cache/objects/a"
    entry.mkdir(parents=True)
    (entry / "object").write_bytes(bytes(5 * MB))
    if not has_reserve:
        (yard.parent / "reserve").unlink()
    fill(disk)
    wheelyard.run("gc", "cache", "--cache-budget", "0")
    assert shutil.disk_usage(disk).free > 3 * MB


@pytest.mark.parametrize("is_served", [False, True])
def test_gc_frees_wheels_and_logs(disk: Path, yard: Path, wheelyard: Wheelyard, is_served: bool) -> None:
    names = [stock(wheelyard, size=size, seed=size)[0] for size in (2 * MB, 1000, 2 * MB + 1, MB)]
    for _ in range(3):
        add_attempt(yard, f"demo/1.0/{FLAVOUR}/cp312/x86_64", "failed", bytes(300_000))
    if is_served:
        wheelyard.serve("--no-build")
    fill(disk)
    report = wheelyard.json("gc", "--older-than", "0")
    assert (len(report["wheels"]), len(report["logs"])) == (3, 2)
    assert shutil.disk_usage(disk).free > 4 * MB
    assert whole_wheels(yard) == {names[-1]} and leftovers(yard) == []
    wheelyard.run("check")


def test_gc_takes_back_what_an_import_filled_the_disk_with(
    disk: Path, yard: Path, wheelyard: Wheelyard
) -> None:
    name, _ = stock(wheelyard)
    wheelyard.run(*IMPORT, random_wheel(wheelyard.folder, "large", 17 * MB), "--data", "other")
    wheelyard.run("export", "site", "--data", "other")
    assert "disk" in wheelyard.run("import", "site", status=1).stderr
    wheelyard.run("gc")
    assert whole_wheels(yard) == {name} and leftovers(yard) == []
    assert shutil.disk_usage(disk).free > 12 * MB


def test_a_backup_drops_before_it_copies_if_both_do_not_fit(disk: Path, wheelyard: Wheelyard) -> None:
    yard, copy = wheelyard.folder / "yard/yard.db", disk / "copy.db"
    stock(wheelyard, size=8_500_000)
    wheelyard.run("backup", copy)
    newer, _ = stock(wheelyard, size=8_500_000, seed=1)

    before = whole_wheels(copy)
    assert "has room for" in wheelyard.run("backup", copy, status=1).stderr
    assert whole_wheels(copy) == before and leftovers(copy) == []

    wheelyard.run("gc", "--older-than", "0")
    report = wheelyard.json("backup", copy)
    assert (report["copied_wheels"], report["removed_wheels"]) == (1, 1)
    assert whole_wheels(copy) == {newer} and tables(copy) == tables(yard)
    assert sql(copy, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.usefixtures("yard")
def test_too_little_room_to_verify_an_upload_is_not_the_uploader_s_fault(wheelyard: Wheelyard) -> None:
    wheelyard.write_matrix("packages: []\n")
    token = wheelyard.run("token", "create", "ci", "--scope", "upload").stdout.strip()
    wheel = make_wheel(wheelyard.folder)
    head = f'--x\r\nContent-Disposition: form-data; name="content"; filename="{wheel.name}"\r\n\r\n'
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "multipart/form-data; boundary=x"}
    form = head.encode() + wheel.read_bytes() + b"\r\n--x--\r\n"
    answer = wheelyard.serve("--no-build").get(f"/whl/torch-{FLAVOUR}/", headers, data=form)
    assert (answer.status, b"free some space" in answer.read()) == (503, True)


def test_output_that_cannot_be_written_is_a_failure_and_no_crash(wheelyard):
    def run(*arguments, **streams):
        return subprocess.run([wheelyard.program, *arguments], cwd=wheelyard.folder, text=True, **streams)

    with open("/dev/full", "w") as full:
        done = run("token", "create", "ci", stdout=full, stderr=subprocess.PIPE)
        assert done.returncode == 1 and "output could not be written" in done.stderr
        assert run("diagnose", "absent.log", stderr=full).returncode == 2
