"""Options that take a size or a time."""

import pytest


@pytest.mark.parametrize(
    ("flag", "value", "words"),
    [
        ("--memory", "16 gigs", "is not a size"),
        ("--memory", "1.5", "is not a size"),
        ("--memory", "255", "from 256 to 100000000 MiB"),
        ("--memory", "256MB", "from 256 to"),
        ("--disk-limit", "4096TiB", "out of range"),
        ("--time-limit", "2m", "write it like 90min"),
        ("--time-limit", "59s", "from 1 to 1000000 min"),
    ],
)
def test_a_wrong_amount_is_named(wheelyard, flag, value, words):
    said = wheelyard.run("build", flag, value, status=2).stderr
    assert flag in said and value in said and words in said


@pytest.mark.parametrize("options", [["--memory", "256MiB"], ["--memory=256"], ["--time-limit", "1.5 h"]])
def test_an_amount_may_have_a_unit(wheelyard, options):
    assert "nothing.yaml" in wheelyard.run("build", *options, "--matrix", "nothing.yaml", status=2).stderr


def test_the_client_s_commands_go_to_its_script(wheelyard, tmp_path):
    path = {"PATH": f"{wheelyard.program.parent}:{tmp_path}"}
    assert "python -m wheelyard doctor" in wheelyard.run("doctor", status=2, env=path).stderr
    (tmp_path / "wheelyard").write_text('#!/bin/sh\n# from wheelyard.script import main\necho "client $2"\n')
    (tmp_path / "wheelyard").chmod(0o755)
    assert wheelyard.run("use", "a b", env=path).stdout == "client a b\n"
