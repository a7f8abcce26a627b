"""`init` and `add`: from what a user would give to pip, to a wheel that installs."""

import json
import os
import re
import shlex
import subprocess
import sys
import urllib.parse

import pytest

from support.builds import TOOLCHAINS, cells, commit_all, git, installers_of, share_toolchains, write_package
from support.cuda_packages import has_note, kernel, module, write_project
from support.patience import wait_for
from support.projects import MATRIX, begin_matrix, repository, source_release

# In the yard's sandbox, which has its source in /work, nothing must answer.
OFFLINE = """
import os, socket
assert not os.getcwd().startswith("/work/src") or socket.socket().connect_ex(("127.0.0.1", {port})) != 0
"""


def environment(folder):
    """A function that runs a command in a new Python 3.12 with real pip."""
    layer = next(each for each in TOOLCHAINS.glob("cp312-x86_64-*") if "uv" not in installers_of(each))
    python = layer / "root/bin/python"
    subprocess.run([python, "-m", "venv", "--system-site-packages", "--without-pip", folder], check=True)

    def run(line, status=0):
        words = shlex.split(line)
        command = [folder / "bin/python", *(["-m", *words] if words[0] == "pip" else words[1:])]
        done = subprocess.run(command, capture_output=True, text=True, cwd=folder)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


def test_init_describes_this_machine_and_overwrites_nothing(wheelyard, tmp_path):
    (tmp_path / "site/torch").mkdir(parents=True)
    (tmp_path / "site/torch/__init__.py").write_text("raise SystemExit('too slow')")
    (tmp_path / "site/torch/version.py").write_text("__version__ = '2.7.1'\ncuda = '12.8'")
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\nprintf '9.0\\n8.6\\n9.0\\n'")
    (tmp_path / "nvidia-smi").chmod(0o755)
    path = f"{tmp_path}:{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    wheelyard.run("init", env=os.environ | {"PATH": path, "PYTHONPATH": str(tmp_path / "site")})

    text = (tmp_path / "matrix.yaml").read_text()
    wheelyard.write_matrix(text.replace("packages: []", "packages: [a==1]"))
    (cell,) = json.loads(wheelyard.run("plan", "--offline", "--json").stdout)["cells"]
    assert cell["id"] == f"a/1/2.7.1+cu128/cp3{sys.version_info.minor}/x86_64"
    assert (cell["gpus"], cell["estimate"]["basis"]) == (["8.6", "9.0"], "guess")
    assert "exists already" in wheelyard.run("init", status=2).stderr
    assert "a==1" in (tmp_path / "matrix.yaml").read_text()


def test_a_splatting_project_takes_add_build_and_one_install(builder, extra_index, tmp_path):
    """It has two git lines, a submodule, a fork, a source release and an extension that needs another."""
    begin_matrix(builder)
    extra_index.add(source_release("yard_ply", "0.9", OFFLINE.format(port=extra_index.server_port)))
    extra_index.add(source_release("yard_ply", "2.0"))
    upstream = repository(tmp_path / "upstream/raster", "raster", answer="1")
    builder.run("add", upstream)
    builder.run("build")

    (tmp_path / "glm").mkdir()
    (tmp_path / "glm/glm.h").write_text("#define FROM_GLM 2\n")
    commit_all(tmp_path / "glm")
    fork = tmp_path / "ours/raster"
    write_project(
        fork,
        {"_C": module(kernel("blend"), code='#include "glm/glm.h"\n', answer="FROM_GLM")},
        "raster",
        init="from ._C import answer",
    )
    commit_all(fork)
    git(fork, "-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "glm", "glm")
    commit_all(fork)
    # Its setup.py imports the fork, and compiles what that says into the module.
    asks_raster = "import raster\nopen('answer.h', 'w').write(f'#define RASTER {raster.answer}')"
    fused = tmp_path / "fused"
    repository(
        fused,
        "fused",
        ["raster", "yard-ply<1"],
        before_setup=asks_raster,
        code='#include "answer.h"\n',
        answer="RASTER",
    )
    write_package(tmp_path / "project/submodules/knn", "knn")
    (tmp_path / "project/requirements.txt").write_text(
        f"--extra-index-url {extra_index.url}/simple/\ntorch==2.6.0\nsix  # has a wheel\nyard-ply<1\n"
        "pywin32; sys_platform == 'win32'\n"
        f"git+file://{fused}@{git(fused, 'rev-parse', '--short', 'HEAD')}\n-e git+file://{fork}@main#egg=raster\nsubmodules/knn\n"
    )

    server = builder.serve("--no-build")
    added = builder.json("add", "-r", "project/requirements.txt", "--url", server.url)
    assert [line["result"] for line in added["packages"]] == ["skipped"] * 5 + ["added"] * 3
    for line, words in zip(added["packages"][1:], ["PyTorch", "has a wheel", "plain Python", "marker"]):
        assert words in line["reason"]
    assert (tmp_path / "matrix.yaml").read_text().startswith(MATRIX.partition("packages")[0])
    assert "# `add` fills this" in (tmp_path / "matrix.yaml").read_text()

    builder.run("build")
    assert len(list(tmp_path.glob("yard/cache/objects/raster@*"))) == 3  # the first alone, then both as forks
    assert has_note(cells(builder)["fused"], "needs raster 1.0+ours.")
    assert not {"raster", "fused", "knn"} & set(extra_index.asked)
    wait_for(lambda: server.get("/whl/torch-2.6.0+cu124/simple/raster/").status == 404)
    assert b"raster" not in server.get("/whl/torch-2.6.0+cu124/").read()

    run = environment(tmp_path / "researcher")
    run(added["install"]["2.6.0+cu124"])
    code = "import fused, knn, raster, six, yard_ply; print(fused.answer, raster.answer, yard_ply.VERSION)"
    assert run(f"python -c '{code}'") == "2 2 0.9\n"
    (other,) = (cell["id"] for cell in builder.json("status")["cells"] if "+upstream." in cell["id"])
    run(server.json("/api/v1/install?cell=" + urllib.parse.quote(other))["commands"]["pip"])
    assert run("python -c 'import raster; print(raster.answer)'") == "1\n"


def test_a_mistake_is_named_before_anything_compiles_and_leaves_the_matrix_alone(
    builder, extra_index, tmp_path
):
    begin_matrix(builder)
    extra_index.add(source_release("yard_ply", "0.9"))
    good = repository(tmp_path / "good", "good")
    broken = repository(tmp_path / "broken", "broken", before_setup="raise RuntimeError('set MY_SDK first')")
    (tmp_path / "submodule").mkdir()
    mistakes = {
        "yard-ply>1": "its newest is 0.9",
        f"{good}@abcdef0": "has no branch, tag or commit",
        f"other @ {good}": "the source is good, not other",
        broken: "set MY_SDK first",
        "./submodule": "git submodule update",
        "bitsandbytes": "prebuilt libraries and no source",
    }
    lines = json.loads(builder.run("add", "--json", *mistakes, status=2).stdout)["packages"]
    for line, words in zip(lines, mistakes.values(), strict=True):
        assert line["result"] == "failed" and words in line["reason"]
    assert (tmp_path / "matrix.yaml").read_text() == MATRIX

    builder.write_matrix(MATRIX.replace("[]", "[{name: good, versions: 2.0, source: ./good}, yard-ply==3]"))
    assert "yard-ply 3 cannot be built" in builder.run("plan").stdout
    assert "the source is good 1.0, not good 2.0" in builder.run("build", "good", status=1).stdout
    assert "module.cpp" not in builder.run("logs", "good").stdout


@pytest.mark.full
def test_a_server_reads_what_is_typed_into_its_matrix_or_allowed(builder, tmp_path):
    begin_matrix(builder, f"allow: ['file://{tmp_path}/lab/*']\n")
    server = builder.serve()
    write_package(tmp_path / "typed", "typed", code="#ifndef MINE\n#error\n#endif\n")
    (tmp_path / "matrix.yaml").write_text((tmp_path / "matrix.yaml").read_text().replace("[]", "[./typed]"))

    def request(url):
        body = {"source": url, "flavour": "2.6.0+cu124", "python": "3.12", "arch": "x86_64"}
        return server.get(
            "/api/v1/requests", {"Content-Type": "application/json"}, data=json.dumps(body).encode()
        )

    def states():
        return {
            cell["package"]: (cell["wheel_state"], cell["work_state"])
            for cell in server.json("/api/v1/cells")["cells"]
        }

    assert request(repository(tmp_path / "lab/allowed", "allowed")).status == 429
    assert b"approval" in request(repository(tmp_path / "stranger", "stranger")).read()
    green = ("current", "idle")
    wait_for(lambda: states() == {"allowed": green, "typed": ("none", "failed")}, 300)

    (tmp_path / "recipes.yaml").write_text("default: {links_torch: false, env: {CXXFLAGS: -DMINE}}")
    (waiting,) = (
        each for each in server.json("/api/v1/additions")["additions"] if each["state"] == "waiting"
    )
    token = re.search(r"\S{30,}", builder.run("token", "create", "boss", "--scope", "admin").stdout).group()
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
    assert server.get(f"/api/v1/additions/{waiting['id']}/approve", headers, data=b"{}").status == 200
    wait_for(lambda: states().get("stranger") == states()["typed"] == green, 300)
    page = server.get("/whl/torch-2.6.0+cu124/").read()
    assert b"typed" in page and b"stranger" not in page and b"allowed" not in page


@pytest.mark.full
def test_a_backend_gets_its_config_settings(builder, tmp_path):
    begin_matrix(builder)
    write_package(tmp_path / "demo", "demo", answer="CHOSEN")
    settings = "config_settings: {--global-option: [build_ext, -DCHOSEN]}"
    builder.write_matrix(MATRIX.replace("[]", f"[{{source: ./demo, {settings}}}]"))
    builder.run("build")
    assert "-DCHOSEN" in builder.run("logs", "demo").stdout


@pytest.mark.full
@pytest.mark.sandboxes("docker")
def test_a_source_whose_recipe_is_untried_gets_the_caution(builder, tmp_path):
    begin_matrix(builder)
    with (tmp_path / "recipes.yaml").open("a") as recipes:
        recipes.write("demo: [{untried: true}]\n")
    for name in ("demo", "other"):
        write_package(tmp_path / name, name)
    assert builder.run("add", "./demo", "./other").stdout.count("no build has tried its recipe") == 1


def test_a_further_version_does_not_lose_the_settings_of_its_package(wheelyard, extra_index):
    extra_index.add(source_release("yard_ply", "0.9"))
    text = "axes: {torch: [2.6], python: [3.12]}\n"
    text += "packages:\n  - {name: yard-ply, versions: [0.8], env: {A: b}}\n"
    wheelyard.write_matrix(text)
    done = share_toolchains(wheelyard).run("add", "yard-ply==0.9", status=2)
    assert "such as `env`" in done.stdout + done.stderr
    assert (wheelyard.folder / "matrix.yaml").read_text() == text


@pytest.mark.parametrize("content", [b"\xef\xbb\xbf[global]\r\n", b"timeout = 5\n", b"\xff\xfe[\x00"])
def test_a_pip_conf_that_pip_refuses_is_named(wheelyard, content):
    begin_matrix(wheelyard)
    (file := wheelyard.folder / "pip.conf").write_bytes(content)
    done = wheelyard.run("add", "demo", status=1, env=os.environ | {"PIP_CONFIG_FILE": str(file)})
    assert str(file) in done.stdout + done.stderr and "mend that file" in done.stdout + done.stderr
