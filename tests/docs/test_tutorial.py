"""Follows docs/tutorial.md as its reader would.

An `sh` block is run. A `text` block holds lines that the block before it must have printed, and a line
"..." stands for others. A comment `<!-- test: INSTRUCTION -->` before a block asks for something else:
see `Reader.follow`.
"""

import itertools
import os
import re
import shlex
import subprocess
from typing import NamedTuple

import pytest

from support.builds import REPOSITORY, share_toolchains, torch_environment
from support.program import Wheelyard

PAGES_URL = "http://127.0.0.1:8080"


class Block(NamedTuple):
    instruction: str
    language: str
    text: str


def blocks():
    page = (REPOSITORY / "docs/tutorial.md").read_text()
    pattern = r"^(?:<!-- test: ([^\n]*) -->\n)?```(\w*)\n(.*?)^```$"
    return [Block(*found) for found in re.findall(pattern, page, re.MULTILINE | re.DOTALL)]


class Reader:
    """Starts in a checkout, with wheelyard on PATH."""

    def __init__(self, wheelyard, scratch):
        self.wheelyard, self.scratch = wheelyard, scratch
        self.folder = scratch / "checkout"
        self.folder.mkdir()
        (self.folder / "examples").symlink_to(REPOSITORY / "examples")
        (scratch / "bin").mkdir()
        (scratch / "bin/wheelyard").symlink_to(wheelyard.program.absolute())
        self.run = self.run_in_first_terminal
        self.url = PAGES_URL
        self.printed = ""

    def run_in_first_terminal(self, script):
        last_folder = self.scratch / "last-folder"
        done = subprocess.run(
            ["bash", "-c", f"{script}pwd >{shlex.quote(str(last_folder))}"],
            cwd=self.folder,
            env={**os.environ, "PATH": f"{self.scratch}/bin:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            timeout=3600,
        )
        assert done.returncode == 0, script + done.stdout + done.stderr
        self.folder = self.folder / last_folder.read_text().strip()
        return done.stdout + done.stderr

    def follow(self, block):
        text = block.text.replace(PAGES_URL, self.url)
        if block.instruction == "skip":
            pass
        elif block.instruction.startswith("save as "):
            (self.folder / block.instruction.removeprefix("save as ")).write_text(text)
        elif block.instruction == "leave running":
            words = shlex.split(text)
            assert words[:2] == ["wheelyard", "serve"]
            server = self.wheelyard.serve(*words[2:])  # on a free port
            self.url, self.printed = server.url, server.output.read_text()
        elif block.instruction == "use the cached torch instead":
            assert "python3.12 -m venv" in text and "pip install torch==2.6.0\n" in text
            self.run = torch_environment(self.scratch / "user", "2.6.0+cu124", "cp312")
        elif (block.instruction, block.language) == ("", "sh"):
            self.printed = self.run(f"set -e\n{text}")
        elif (block.instruction, block.language) == ("", "text"):
            printed = [line.rstrip() for line in self.printed.splitlines()]
            for line in text.splitlines():
                assert line == "..." or line in printed, self.printed
        else:
            pytest.fail(f"the test cannot follow {block}")


@pytest.fixture
def reader(program, tmp_path):
    with Wheelyard(program, tmp_path / "first-yard") as wheelyard:
        yield Reader(wheelyard, tmp_path)


def test_the_tutorial_works_up_to_its_build(reader):
    for block in itertools.takewhile(lambda block: "wheelyard build" not in block.text, blocks()):
        reader.follow(block)
    assert "1 cell, 0 pruned" in reader.printed


@pytest.mark.docker
@pytest.mark.sandboxes("docker")
@pytest.mark.full
def test_the_tutorial_ends_with_a_working_wheel(reader, sandbox, monkeypatch):
    monkeypatch.setenv("WHEELYARD_SANDBOX", sandbox)
    share_toolchains(reader.wheelyard)
    for block in blocks():
        reader.follow(block)
    assert "saxpy agrees with torch" in reader.printed
