"""The patch that a shell's edits become."""

import random
import shutil
import subprocess

import edits


def tree(root):
    return {str(file.relative_to(root)): file.read_bytes() for file in root.rglob("*") if file.is_file()}


def write(root, files):
    root.mkdir()
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def test_the_patch_gives_the_edited_tree(tmp_path):
    chance = random.Random(15)
    names = ["a.cu", "with space.h", "csrc/b.cpp", "csrc/__init__.py", "é.py"]
    lines = [b"one\n", b"two\r\n", b"caf\xe9\n", b"--- a/x\n", b"no end"]

    def some_files():
        chosen = chance.sample(names, chance.randrange(len(names) + 1))
        return {name: b"".join(chance.choices(lines, k=chance.randrange(4))) for name in chosen}

    for _ in range(60):
        before, after = (write(tmp_path / name, some_files()) for name in ("before", "after"))
        patch, left_out = edits.patch_between(before, after)
        if patch:
            subprocess.run(
                ["patch", "-p1", "--batch", "--forward", "-s"], input=patch, cwd=before, check=True
            )
        assert (tree(before), left_out) == (tree(after), []), patch
        shutil.rmtree(before)
        shutil.rmtree(after)


def test_what_a_build_leaves_is_no_edit_and_a_binary_file_is_named(tmp_path):
    before = write(tmp_path / "before", {"build/own.py": b"1\n", "data.bin": b"\0a"})
    left = {"build/a.o": b"x", "x.egg-info/PKG-INFO": b"x", "a.cu~": b"x", ".git/index": b"x"}
    after = write(tmp_path / "after", {"build/own.py": b"2\n", "data.bin": b"\0b", **left})
    patch, left_out = edits.patch_between(before, after)
    assert [line for line in patch.splitlines() if line.startswith(b"+++")] == [b"+++ b/build/own.py\t"]
    assert left_out == ["data.bin"]


def test_a_new_file_under_build_or_dist_is_saved_or_named(tmp_path):
    own = {"setup.py": b"", "pkg/__init__.py": b"", "pkg/build/own.py": b"1\n"}
    before = write(tmp_path / "before", own)
    new = {"pkg/build/new.py": b"2\n", "pkg/dist/new.h": b"3\n", "build/lib/own.py": b"1\n"}
    patch, left_out = edits.patch_between(before, write(tmp_path / "after", own | new))
    saved = [line.strip() for line in patch.splitlines() if line.startswith(b"+++")]
    assert (saved, left_out) == ([b"+++ b/pkg/build/new.py", b"+++ b/pkg/dist/new.h"], ["build/"])
