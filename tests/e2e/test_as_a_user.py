"""The yard builds from a clone and imports the package, as a user would."""

import base64
import gzip
import subprocess

import pytest

from support.builds import commit_all, git, plain
from support.cuda_packages import (
    answers,
    build,
    has_note,
    kernel,
    module,
    module_names,
    python_test,
    recorded,
    requirements,
    unpack,
    why_red,
    with_torch,
    write_project,
)
from support.public_index import Handler, LoopbackServer

pytestmark = pytest.mark.docker

SECRET = "s3cret-word"
LOGIN = base64.b64encode(f"reader:{SECRET}".encode()).decode()


def checks(builder, cell):
    found = builder.serve("--no-build").json("/api/v1/cells/" + cell["id"])["checks"]
    return {check["name"]: check["result"] for check in found}


def assert_does_not_load(builder, cell, message):
    assert (cell["wheel"], cell["attempt"]["step"]) == (None, "verify"), why_red(cell)
    assert message in builder.run("logs", "demo").stdout


def test_a_package_that_reads_the_build_s_cuda_home_on_import_is_red(builder):
    """The case package-not-imported."""
    init = """
        import json, os
        with open(os.path.dirname(__file__) + "/recorded.json") as file:
            headers = os.listdir(json.load(file)["home"] + "/include")
    """
    bakes = "record(home=os.environ['CUDA_HOME'])"
    write_project(builder.folder / "demo", {"_m": module()}, init=init, in_setup=bakes)
    assert_does_not_load(builder, build(builder, status=1), "FileNotFoundError")


@pytest.mark.full
def test_a_package_that_imports_what_torch_no_longer_has_is_red(builder):
    modules = {"_m": module()}
    write_project(builder.folder / "demo", modules, init="import torch._six", install_requires=["torch"])
    assert_does_not_load(builder, build(builder, entry=with_torch, status=1), "torch._six")


@pytest.mark.full
@pytest.mark.parametrize("is_at_hand", [True, False])
def test_an_undeclared_numpy_is_added_to_the_wheel_s_requirements(builder, is_at_hand):
    write_project(builder.folder / "demo", {"_m": module()}, init="import numpy")
    if is_at_hand:
        cell = build(builder, entry=with_torch)
    else:
        assert "`dependencies`" in why_red(build(builder, status=1))
        cell = build(builder, "dependencies: [numpy]")
    assert requirements(unpack(builder, cell)) == {"numpy"}
    assert has_note(cell, "numpy"), cell["notes"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("init", "entry"),
    [
        pytest.param("import ctypes\nctypes.CDLL('libcuda.so.1')", plain, id="driver"),
        pytest.param("import torch\ntorch.zeros(1, device='cuda')", with_torch, id="tensor"),
        pytest.param(
            "import torch\nif not torch.cuda.is_available(): raise RuntimeError('Get a better computer')",
            with_torch,
            id="own-message",
        ),
    ],
)
def test_an_import_that_fails_for_want_of_a_gpu_is_only_noted(builder, init, entry):
    needs = ["torch"] if entry is with_torch else []
    write_project(builder.folder / "demo", {"_m": module()}, init=init, install_requires=needs)
    cell = build(builder, entry=entry)
    assert has_note(cell, "demo", "driver") or has_note(cell, "demo", "GPU"), cell["notes"]


@pytest.mark.full
def test_an_import_that_asks_torch_for_a_gpu_and_fails_with_or_without_one_is_red(builder):
    init = "import torch\ntorch.cuda.is_available()\nraise RuntimeError('built for another torch')"
    write_project(builder.folder / "demo", {"_m": module()}, init=init, install_requires=["torch"])
    cell = build(builder, "axes: {torch: [2.11]}", entry=with_torch, status=1)
    assert_does_not_load(builder, cell, "built for another torch")


def test_twins_and_modules_that_need_each_other_are_loaded_as_the_package_would(builder):
    """Like operators of one name, the twins abort if they meet in a process."""
    registers = """
        #include <cstdlib>
        #include <string>
        #include <unistd.h>
        static std::string key = "REGISTERED_" + std::to_string(getpid());
        static int once = getenv(key.c_str()) ? (abort(), 0) : setenv(key.c_str(), "1", 1);
    """
    modules = {
        "_twin_cpu": module(code=registers, answer="1"),
        "_twin_cuda": module(code=registers, answer="2"),
        # The archive has this module before the one that it needs.
        "_a_user": module(code="int provided();", answer="provided()"),
        "_z_core": module(code="int provided() { return 7; }"),
    }
    init = """
        import ctypes
        from importlib.machinery import PathFinder
        from . import _twin_cpu, _z_core
        assert PathFinder().find_spec("_twin_cuda", __path__)  # as PyG's packages choose
        ctypes.CDLL(_z_core.__file__, ctypes.RTLD_GLOBAL)
    """
    write_project(builder.folder / "demo", modules, init=init)
    cell = build(builder, answers(_twin_cpu=1, _a_user=7))
    assert module_names(unpack(builder, cell)) == set(modules)


@pytest.mark.full
def test_twins_with_the_same_operators_are_green(builder):
    """The case alternatives-refused."""
    code = """
        #include <torch/library.h>
        TORCH_LIBRARY(demo, library) { library.def("which", []() -> int64_t { return WHICH; }); }
    """
    modules = {
        name: module(code=code.replace("WHICH", which), extra_compile_args=["-O0"])
        for name, which in [("_cpu", "1"), ("_cuda", "2")]
    }
    init = "if torch.cuda.is_available(): from . import _cuda\nelse: from . import _cpu"
    write_project(builder.folder / "demo", modules, init=init, torch=True)
    test = python_test("import demo, torch; assert torch.ops.demo.which() == 1 + torch.cuda.is_available()")
    cell = build(builder, test, entry=with_torch)
    assert module_names(unpack(builder, cell)) == {"_cpu", "_cuda"}


@pytest.mark.full
def test_a_module_may_link_a_library_that_torch_loads_lazily(builder):
    code = """
        #include <cusolverDn.h>
        static int solver() { int value = 0; cusolverGetProperty(MAJOR_VERSION, &value); return value; }
    """
    modules = {"_solver": module(code=code, answer="solver()", libraries=["cusolver"])}
    write_project(builder.folder / "demo", modules, torch=True)
    cell = build(builder, answers(_solver=11), entry=with_torch)
    assert module_names(unpack(builder, cell)) == {"_solver"}, "torch brings cuSOLVER, so it is not bundled"


def test_a_module_that_links_libcudart_imports_without_torch(builder):
    """The case cudart-rpath."""
    code = """
        #include <cuda_runtime_api.h>
        static int runtime() { int version = 0; cudaRuntimeGetVersion(&version); return version / 1000; }
    """
    modules = {"_m": module(kernel("fill"), code=code, answer="runtime()", libraries=["cudart"])}
    rpath = "modules['_m'].runtime_library_dirs = [os.environ['CUDA_HOME'] + '/lib64']"
    write_project(builder.folder / "demo", modules, in_setup=rpath)
    test = python_test("import sys; sys.modules['torch'] = None; from demo import _m; assert _m.answer == 12")
    wheel = unpack(builder, build(builder, test))
    is_bundled = any(wheel.rglob("libcudart*"))
    assert requirements(wheel) == (set() if is_bundled else {"nvidia-cuda-runtime-cu12"})


@pytest.mark.full
def test_the_sandbox_has_the_system_libraries_that_opencv_needs(builder):
    modules = {"_m": module()}
    write_project(builder.folder / "demo", modules, init="import cv2", install_requires=["opencv-python"])
    test = python_test("import demo; assert demo.cv2.getStructuringElement(0, (2, 3)).sum() == 6")
    assert build(builder, test)["evidence"] == "tested"


@pytest.mark.full
def test_getline_works_with_the_old_abi_and_hidden_static_libraries(builder):
    """The case hidden-libstdcxx. `shrink_to_fit` draws a string's code from the static part of libstdc++."""
    code = """
        #include <sstream>
        void compact(std::string& text) { text.shrink_to_fit(); }
        static int second_line() {
          std::istringstream text("1\\n23\\n");
          std::string first, second;
          std::getline(std::getline(text, first), second);
          return std::stoi(second);
        }
    """
    flags = {
        "define_macros": [("_GLIBCXX_USE_CXX11_ABI", "0")],
        "extra_link_args": ["-Wl,--exclude-libs,ALL"],
    }
    write_project(builder.folder / "demo", {"_m": module(code=code, answer="second_line()", **flags)})
    assert build(builder, answers(_m=23))["evidence"] == "tested"


@pytest.mark.full
def test_a_gpu_test_that_did_not_run_is_no_evidence(builder):
    write_project(builder.folder / "demo", {"_m": module(kernel("fill"))})
    cell = build(builder, "gpu_test: 'false'")
    assert cell["evidence"] == "imported"
    assert checks(builder, cell).items() >= {"load": "passed", "gpu_test": "skipped"}.items()


def test_setuptools_scm_finds_a_git_source_s_tag_and_package_data(builder):
    """The case scm-data."""
    files = {
        "pyproject.toml": (
            "[build-system]\nrequires = ['setuptools', 'setuptools-scm']\n"
            "build-backend = 'setuptools.build_meta'\n"
            "[project]\nname = 'demo'\ndynamic = ['version']\n[tool.setuptools_scm]\n"
        ),
        "demo/table.txt": "128",
    }
    describes = "print('described as', subprocess.check_output(['git', 'describe', '--tags'], text=True))"
    folder = builder.folder / "demo"
    write_project(folder, {"_m": module()}, in_setup=describes, files=files, version=None, package_data=None)
    commit_all(folder)
    git(folder, "tag", "v1.0")
    cell = build(builder, entry=lambda name, _: f"name: {name}, source: {{git: ./demo}}, links_torch: false")
    assert cell["wheel"]["version"] == "1.0"
    assert (unpack(builder, cell) / "demo/table.txt").read_text() == "128"
    assert "described as v1.0\n" in builder.run("logs", "demo").stdout


class _PrivateGit(Handler):
    """Serves `server.repository` by git's smart protocol, to a reader who has the password."""

    def upload_pack(self, kind, *options, start=b"", request=b""):
        if self.headers["Authorization"] != f"Basic {LOGIN}":
            return self.reply(401, "", **{"WWW-Authenticate": "Basic"})
        command = ["git", "-c", "uploadpack.allowAnySHA1InWant=true", "upload-pack", "--stateless-rpc"]
        done = subprocess.run(
            [*command, *options, self.server.repository], input=request, capture_output=True
        )
        return self.reply(200, start + done.stdout, f"application/x-git-upload-pack-{kind}")

    def do_GET(self):
        self.upload_pack("advertisement", "--advertise-refs", start=b"001e# service=git-upload-pack\n0000")

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        is_packed = self.headers["Content-Encoding"] == "gzip"
        self.upload_pack("result", request=gzip.decompress(body) if is_packed else body)


@pytest.mark.full
def test_the_clone_that_a_build_sees_holds_no_password(builder):
    reads_its_clone = """
        files = (file for file in pathlib.Path(".git").rglob("*") if file.is_file())
        record(**{str(file): file.read_text("latin-1") for file in files if "objects" not in file.parts})
    """
    folder = write_project(builder.folder / "demo", {"_m": module()}, in_setup=reads_its_clone)
    commit_all(folder)
    with LoopbackServer(_PrivateGit) as server:
        server.repository = folder
        url = server.url.replace("//", f"//reader:{SECRET}@") + "/demo.git"
        source = f"source: {{git: '{url}'}}, links_torch: false"
        cell = build(builder, entry=lambda name, _: f"name: {name}, {source}")
    clone = recorded(unpack(builder, cell))
    assert ".git/HEAD" in clone
    assert [file for file, text in clone.items() if SECRET in text or LOGIN in text] == []
