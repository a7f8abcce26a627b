"""What a layer records of its packages, with real uv."""

import hashlib
import json
import subprocess
import sys
import venv

import inventory
from support.environments import ARCH, PYTHON, UV
from support.wheels import make_wheel


def test_it_has_the_hash_of_the_archive_that_uv_chose(tmp_path):
    root, base, index = tmp_path / "root", tmp_path / "base", tmp_path / "index"
    venv.create(root, symlinks=True)
    (root / "site").symlink_to(f"lib/python3.{sys.version_info.minor}/site-packages")
    chosen = make_wheel(index / "my-kernels", "My.Kernels", "1.0+cu124", PYTHON, f"linux_{ARCH}")
    make_wheel(index / "my-kernels", "My.Kernels", "1.0+cu124", "py3", "any")
    make_wheel(index / "inherited", "inherited", "2.0", "py3", "any")
    for project in index.iterdir():
        links = [
            f"{file.name}#sha256={hashlib.sha256(file.read_bytes()).hexdigest()}"
            for file in project.iterdir()
        ]
        (project / "index.html").write_text("".join(f'<a href="{link}">wheel</a>' for link in links))
    (base / "site/inherited-2.0.dist-info").mkdir(parents=True)

    def uv(verb):
        options = ["--no-config", "--no-cache", "--default-index", index.as_uri()]
        return [UV, "pip", verb, "--python", str(root / "bin/python"), *options]

    subprocess.run([*uv("install"), "my-kernels", "inherited"], check=True)
    release = {"kind": "pypi", "name": "my-kernels", "version": "1.0+cu124"}
    archive = {"file": chosen.name, "sha256": hashlib.sha256(chosen.read_bytes()).hexdigest()}
    assert inventory.python_packages(root, base, uv("compile"), {}) == [release | archive]
    assert inventory.python_packages(root, base, ["false"], {}) == [release]


def test_a_conda_record_may_lack_its_hash(tmp_path):
    (tmp_path / "conda-meta").mkdir()
    records = [
        {"name": "a", "version": "1", "fn": "a-1-0.conda", "sha256": "ab"},
        {"name": "b", "version": "2"},
    ]
    for record in records:
        (tmp_path / f"conda-meta/{record['name']}.json").write_text(json.dumps(record))
    assert [(found["file"], found["sha256"]) for found in inventory.conda_packages(tmp_path)] == [
        ("a-1-0.conda", "ab"),
        ("", ""),
    ]
