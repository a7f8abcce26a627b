"""The manual agrees with the program, and scripts/check-doc-paths notices when it disagrees with the tree."""

import os
import re
import subprocess
import sys

import pytest

from support.builds import REPOSITORY


def test_the_command_reference_is_up_to_date(program, tmp_path):
    fresh = tmp_path / "commands.md"
    script = REPOSITORY / "scripts/make-command-reference"
    # The variable changes a default that --help prints, and must not change the page.
    variables = {**os.environ, "WHEELYARD_SANDBOX": "bubblewrap"}
    subprocess.run([sys.executable, script, program, "--output", fresh], check=True, env=variables)
    kept = REPOSITORY / "docs/reference/commands.md"
    assert kept.read_text() == fresh.read_text(), f"run: scripts/make-command-reference {program}"


def whole_matrices():
    for page in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/how-to/*.md"))]:
        for number, block in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL), 1):
            if re.search(r"^axes:", block, re.MULTILINE):
                yield pytest.param(block, id=f"{page.stem}-{number}")


@pytest.mark.parametrize("matrix", list(whole_matrices()))
def test_a_guides_matrix_is_valid(wheelyard, matrix):
    wheelyard.write_matrix(matrix)
    assert wheelyard.json("plan")["cells"]


def check_paths(root, text):
    (root / "docs/how-to").mkdir(parents=True)
    (root / "README.md").write_text("# A cell's `state`\n\n## Twice\n\n## Twice\n\n```sh\n# Comment\n```\n")
    (root / "CONTRIBUTING.md").touch()
    (root / "docs/how-to/page.md").write_text(f"# Page\n\n{text}\n")
    script = REPOSITORY / "scripts/check-doc-paths"
    return subprocess.run([sys.executable, script, root], capture_output=True, text=True)


def test_sound_paths_and_links_pass(tmp_path):
    done = check_paths(
        tmp_path,
        "[a](../../README.md#a-cells-state) [b](../../README.md#twice-1) [c](#page) [d](https://example.org/x)"
        " `docs/how-to/` `tests/NAME` `build/docs/made.md` `[e](code.md)`",
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("`core/gone.cpp`", "core/gone.cpp"),
        ("`python3 bench/gone.py --fast`", "bench/gone.py"),
        ("```sh\nscripts/gone\n```", "scripts/gone"),
        ("[a](README.md)", "README.md"),
        ("![a](gone.png)", "gone.png"),
        ("[`a`](#gone)", "#gone"),
        ("[a](../../README.md#comment)", "#comment"),
    ],
)
def test_a_broken_path_or_link_fails(tmp_path, text, named):
    done = check_paths(tmp_path, text)
    assert done.returncode == 1
    assert done.stderr.startswith("error: docs/how-to/page.md:") and named in done.stderr
