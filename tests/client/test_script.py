"""The `wheelyard` script shares its name with the server's program."""

import os
import re
import subprocess
import sys

import pytest

from support.environments import CLIENT
from wheelyard.script import COMMANDS

SCRIPT = f"#!{sys.executable}\nimport sys\nfrom wheelyard.script import main\nsys.exit(main())\n"
SERVER = '#!/bin/sh\nprintf "server:"; printf " [%s]" "$@"; exit 7\n'


@pytest.fixture
def run(tmp_path):
    def run(programs, *arguments):
        """Each program is a `wheelyard` in a folder of its own on PATH."""
        folders = [tmp_path / str(number) for number in range(len(programs))]
        for folder, text in zip(folders, programs):
            folder.mkdir(exist_ok=True)
            (folder / "wheelyard").write_text(text)
            (folder / "wheelyard").chmod(0o755)
        variables = {"PATH": os.pathsep.join(map(str, folders * 2)), "PYTHONPATH": str(CLIENT.parent)}
        done = subprocess.run(
            ["wheelyard", *arguments], env=variables, capture_output=True, text=True, timeout=120
        )
        return done.returncode, done.stdout + done.stderr

    return run


def test_the_clients_commands_run_in_the_script(run):
    status, output = run([SCRIPT, SERVER], "url")
    assert (status, "uses no yard" in output) == (2, True)
    listed = re.findall(r"^    (\w+) ", run([SCRIPT], "--help")[1], re.MULTILINE)
    assert sorted(listed) == sorted(COMMANDS)


def test_other_commands_reach_the_server_past_other_scripts_and_shims(run, tmp_path):
    shim = f'#!/bin/sh\nexec {tmp_path}/0/wheelyard "$@"\n'
    assert run([SCRIPT, shim, SCRIPT, SERVER], "add", "a b", "") == (7, "server: [add] [a b] []")


def test_help_shows_both_once(run):
    output = run([SCRIPT, SCRIPT, SERVER], "--help")[1]
    assert (output.count("usage:"), output.endswith("server: [--help]")) == (1, True)


def test_without_a_server_its_commands_say_so(run):
    status, output = run([SCRIPT, SCRIPT], "serve")
    assert status == 2
    assert "'serve' is not a command of the client" in output and "PATH" in output
    assert run([SCRIPT, SCRIPT], "--help")[1].count("usage:") == 1
    assert run([SCRIPT], "--version")[1].startswith("wheelyard 0.")
