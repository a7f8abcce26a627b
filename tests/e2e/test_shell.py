"""`wheelyard shell`: a failed build is mended by hand, and the mend becomes a patch."""

import json
import os
import pty

import pytest

from support.builds import cells, write_package
from support.patience import wait_for
from support.projects import MATRIX, begin_matrix


@pytest.mark.full
def test_edits_in_a_shell_become_a_patch_that_the_matrix_uses(builder, tmp_path):
    begin_matrix(builder)
    write_package(tmp_path / "demo", "demo", "open('made-by-the-build.txt', 'w')", answer="MISSPELT")
    builder.write_matrix(MATRIX.replace("[]  # `add` fills this", "\n  - ./demo  # ours"))
    builder.run("build", status=1)

    done = builder.run("shell", "demo", "--no-save", input="echo $CUDA_HOME; rm setup.py; exit 3", status=3)
    assert done.stdout == "/work/cuda\n" and not (tmp_path / "patches").exists()

    for options, is_cached in (([], True), (["--no-cache"], False)):
        shown = builder.run("shell", "demo", *options, "-c", "cat /work/rules.json", input="").stdout
        assert ("cached" in json.loads(shown)["shortcuts"]) == is_cached

    script = "wheelyard-build || sed -i s/MISSPELT/42/ module.cpp; wheelyard-build"
    output = builder.run("shell", "demo", "-c", script, input="").stdout
    assert "MISSPELT" in output and "built demo-1.0" in output
    patch = (tmp_path / "patches/demo-1.0-1.patch").read_text()
    assert [line for line in patch.splitlines() if line.startswith("+++")] == ["+++ b/module.cpp\t"]
    assert "# ours" in (tmp_path / "matrix.yaml").read_text()
    assert "MISSPELT" in (tmp_path / "demo/module.cpp").read_text()
    builder.run("build")
    assert cells(builder)["demo"]["wheel_state"] == "current"

    # On a terminal, Ctrl-C is for the shell's command, and a lost terminal loses no edit.
    ours, theirs = pty.openpty()
    process, output = builder.start("shell", "demo", stdin=theirs)
    os.close(theirs)
    for prompt, typed in [
        ("wheelyard-build ", b"tty; echo waits$((1+1)); sleep 600\n"),
        ("waits2", b"\x03echo 1 >new.txt; echo done$((1+1))\n"),
        ("done2", b""),
    ]:
        wait_for(lambda: prompt in output.read_text(), 300)  # noqa: B023
        os.write(ours, typed)
    os.close(ours)
    process.wait(60)
    assert "/dev/pts/" in output.read_text()
    assert "new.txt" in (tmp_path / "patches/demo-1.0-2.patch").read_text()
    assert (tmp_path / "matrix.yaml").read_text().count("patches/demo") == 2
