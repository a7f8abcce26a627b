"""The server beside clients, writers and daemons that stall, leave or ask for too much."""

import contextlib
import fcntl
import json
import socket

import pytest

from support.environments import ARCH
from support.program import wait_for
from support.scripted_docker import ScriptedDocker
from support.stock import stock

MATRIX = """
axes: {torch: [2.6], python: [3.11]}
gpus: [9.0]
on_demand: true
packages: [{name: demo, versions: [1.0]}, {name: flash-attn}]
"""


def guess(version="1.0"):
    return f"/o/r/releases/download/v1/demo-{version}+cu12torch2.6cxx11abiFALSE-cp311-cp311-linux_{ARCH}.whl"


def send(server, path, headers=""):
    """Asks, and leaves the answer in the socket."""
    client = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), 60)
    client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode())
    return client


def request(server, client, package, version):
    cell = {"package": package, "version": version, "flavour": "2.6.0+cu124", "python": "cp311", "arch": ARCH}
    headers = {"Content-Type": "application/json", "X-Forwarded-For": client}
    return server.get("/api/v1/requests", headers, data=json.dumps(cell).encode())


def test_a_paused_writer_holds_up_neither_reads_nor_a_stop(wheelyard):
    _, path = stock(wheelyard)
    server = wheelyard.serve("--no-build")
    with (wheelyard.folder / "yard/write.lock").open("r+") as lock, contextlib.ExitStack() as clients:
        fcntl.lockf(lock, fcntl.LOCK_EX, 1)
        for _ in range(20):
            assert server.get(path).read()  # a count to be saved
            clients.enter_context(send(server, "/api/v1/demand"))
        for one in path, "/healthz", "/whl/torch-2.11.0+cu130/", "/metrics":
            assert server.get(one).status == 200
        server.process.terminate()
        assert server.process.wait(60) == 0


def test_one_client_cannot_take_the_queue(wheelyard):
    wheelyard.write_matrix(MATRIX)
    with ScriptedDocker() as daemon:
        server = wheelyard.serve("--queue-share", "12h", env=daemon.environment)
        answers = [request(server, f"192.0.2.1:{patch}", "flash-attn", f"2.8.{patch}") for patch in range(20)]
        assert (answers[0].status, answers[-1].status) == (200, 429)
        assert int(answers[-1].headers["Retry-After"]) > 3600
        queue = server.json("/api/v1/queue")["queue"]
        assert 0 < sum(entry["cpu_minutes"] for entry in queue if entry["priority"] == "request") <= 12 * 60
        assert json.load(request(server, "192.0.2.2", "demo", "2.0"))["queue_position"] in (None, 1, 2)


def test_a_held_guess_outlasts_a_change_of_the_server_in_charge(wheelyard):
    wheelyard.write_matrix(MATRIX)
    with ScriptedDocker() as daemon:
        old, new = (wheelyard.serve(env=daemon.environment) for _ in range(2))
        with send(new, guess()) as client:
            wait_for(lambda: daemon.containers and b"held_guesses 1" in new.get("/metrics").read())
            old.process.terminate()
            assert old.process.wait(60) == 0
            wait_for(lambda: len(daemon.containers) > 1)
            client.settimeout(0.5)
            with pytest.raises(TimeoutError):
                client.recv(100)


@pytest.mark.full
def test_a_daemon_that_hangs_does_not_hold_up_a_stop(wheelyard):
    wheelyard.write_matrix(MATRIX)
    with ScriptedDocker() as daemon:
        server = wheelyard.serve(env=daemon.environment)
        wait_for(lambda: daemon.containers)
        daemon.hangs = True
        server.process.terminate()
        assert server.process.wait(60) == 0


def test_gc_takes_the_requested_cells_that_never_succeeded(wheelyard):
    wheelyard.write_matrix(MATRIX)
    with ScriptedDocker(status=1) as daemon:
        server = wheelyard.serve("--hold", "0", env=daemon.environment)

        def states():
            return {cell["version"]: cell["work_state"] for cell in server.json("/api/v1/cells")["cells"]}

        assert server.get(guess("9.1")).status == 404
        wait_for(lambda: states() == {"1.0": "blocked", "9.1": "blocked"})
        # The server may try a blocked cell again, and gc leaves a cell alone for that moment.
        wait_for(lambda: wheelyard.run("gc", "--older-than", "0") and list(states()) == ["1.0"])


@pytest.mark.docker
@pytest.mark.full
def test_a_guess_at_a_version_that_does_not_exist_leaves_nothing(builder):
    builder.write_matrix(
        "axes: {torch: [2.6], python: [3.11]}\non_demand: true\npackages: [{name: causal-conv1d}]"
    )
    server = builder.serve()
    answer = server.get(guess("99.1").replace("demo", "causal_conv1d"))
    assert answer.status == 404 and b"has no release 99.1" in answer.read()
    assert server.json("/api/v1/cells")["cells"] == []
    wait_for(lambda: server.json("/api/v1/attempts")["attempts"] == [], 60)


def test_a_post_that_needs_no_body_needs_no_type(wheelyard):
    name, _ = stock(wheelyard)
    token = wheelyard.json("token", "create", "admin", "--scope", "admin")["token"]
    server = wheelyard.serve("--no-build")
    answer = server.get(f"/api/v1/wheels/{name}/yank", {"Authorization": f"Bearer {token}"}, "POST")
    assert answer.status == 200 and json.load(answer)["yanked"] is not None


def test_a_download_counts_only_when_it_ends(wheelyard):
    _, path = stock(wheelyard, size=20_000_000)
    server = wheelyard.serve("--no-build")

    def downloads():
        return sum(day["downloads"] for day in server.json("/api/v1/demand")["days"])

    with send(server, path) as client:
        assert client.recv(12) == b"HTTP/1.1 200"
    assert downloads() == 0
    assert server.get(path, {"Range": "bytes=1000-"}).read()
    assert downloads() == 1


@pytest.mark.full
def test_every_miss_counts_towards_its_day(wheelyard):
    server = wheelyard.serve("--no-build")
    count = 3000
    requests = "".join(f"GET {guess(f'1.{i}')} HTTP/1.1\r\nHost: localhost\r\n\r\n" for i in range(100))
    with send(server, "/healthz") as client:
        heard = b""
        for batch in range(1, count // 100 + 1):
            client.sendall(requests.replace("demo-1.", f"demo-{batch}.").encode())
            while heard.count(b"HTTP/1.1 404") < 100 * batch:
                heard += client.recv(1 << 20)
    assert sum(day["misses"] for day in server.json("/api/v1/demand")["days"]) == count
