"""One cell of the example from end to end: Docker, nvcc, torch, the server, and pip by both routes."""

import re
import shutil

import pytest

from assemble import HEADER_TIME
from support.builds import REPOSITORY, TOOLCHAINS, cells, torch_environment
from support.program import wait_for

pytestmark = pytest.mark.docker

MATRIX = """
axes: {torch: [2.6], python: [3.12]}
gpus: [8.0, 9.0+PTX]
packages:
  - {name: yard-saxpy, versions: [1.0.0], source: {path: example}, test: python -m yard_saxpy}
"""


def test_the_example_is_built_served_and_installed(builder):
    example = shutil.copytree(REPOSITORY / "examples/yard-saxpy", builder.folder / "example")
    builder.write_matrix(MATRIX)
    server = builder.serve()
    wait_for(lambda: re.search(r"  (green|failed|blocked)", server.output.read_text()), 1800)

    cell = cells(builder)["yard-saxpy"]
    log = builder.run("logs", "yard-saxpy").stdout
    assert cell["green"], log
    assert cell["evidence"] == "tested"
    assert cell["wheel"]["gpus"] == ["8.0", "9.0+PTX"]
    assert re.fullmatch(
        r"yard_saxpy-1\.0\.0-\d+cu124torch2\.6\.0cxx11abiFALSE-cp312-cp312-manylinux_2_28_x86_64\.whl",
        cell["wheel"]["filename"],
    )
    assert "Precompiled wheel not found" in log
    assert (cell["attempt"]["files_done"], cell["attempt"]["files_total"]) == (2, 2)
    headers = TOOLCHAINS.glob("torch-2.6.0+cu124-cp312-*/root/site/torch/include/ATen/ops/*.h")
    assert HEADER_TIME in {header.stat().st_mtime for header in headers}

    run = torch_environment(builder.folder / "user", "2.6.0+cu124", "cp312")
    printed = wait_for(lambda: re.search(r"^  (pip install .*)$", server.output.read_text(), re.MULTILINE))
    run(printed[1])
    assert "agrees with torch" in run("python -m yard_saxpy")

    run("pip uninstall --yes yard-saxpy")
    output = run(f"pip install -v --no-build-isolation {example}", WHEELYARD_URL=server.url)
    assert f"Guessing wheel URL: {server.url}/" in output
    assert "Building from source" not in output
    assert "agrees with torch" in run("python -m yard_saxpy")

    inspected = builder.folder / cell["wheel"]["filename"]
    inspected.write_bytes(server.get(cell["wheel"]["url"]).read())
    checks = builder.json("inspect", inspected, "--torch", "2.6.0+cu124")["checks"]
    assert {check["name"] for check in checks if check["result"] == "passed"} >= {"symbols", "load"}

    server.process.terminate()
    server.process.wait()
    builder.write_matrix(MATRIX.replace("9.0+PTX", "7.5"))
    adopt = ["import", "--torch", "2.6.0+cu124", "--data", "other", inspected]
    (builder.folder / "other/cache").mkdir(parents=True)
    (builder.folder / "other/cache/toolchains").symlink_to(TOOLCHAINS)
    assert "7.5" in builder.run(*adopt, status=1).stderr
    builder.write_matrix(MATRIX)
    assert builder.json(*adopt)["wheels"][0]["cells"][0]["evidence"] == "imported"
