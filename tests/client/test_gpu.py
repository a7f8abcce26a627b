"""`python -m wheelyard test`, with real binaries and installers on a stand-in for the driver and torch."""

import json
import os
import shutil
import struct
import subprocess
import time
from pathlib import Path

import pytest

from support import stand_ins

TORCH = """
import ctypes, os
if os.path.exists(os.environ["LOST_GPU"]):
    raise RuntimeError("CUDA error: unknown error")
_kernels = ctypes.CDLL(os.path.dirname(__file__) + "/lib/libtorch_cuda.so")
_cupti = ctypes.CDLL(os.environ["LD_LIBRARY_PATH"] + "/libcupti.so.12")

class ones:
    def __init__(self, *_, device=None):
        if device:
            _kernels.torch_launch()
    __matmul__ = sum = lambda self, *_: self
    item = lambda self: 64**3
"""
PACKAGE = """
import ctypes, os
_own = ctypes.CDLL(os.path.dirname(__file__) + "/_C.so")
launch, through_torch = _own.launch, _own.through_torch
"""
EXTENSION = """
int cuLaunchKernel(void), torch_launch(void);
int launch(void) { return cuLaunchKernel(); }
int through_torch(void) { return torch_launch(); }
__attribute__((section(".nv_fatbin"), used)) static const char code[1024] = "PLACEHOLDER";
"""
SOUND = ((90, "sound"),)


@pytest.fixture(scope="session")
def native(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")

    def compile_c(name, source, *flags):
        command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", name, f"-Wl,-soname,{name}", "-L.", *flags]
        subprocess.run(command, input=source.encode(), cwd=folder, check=True)

    compile_c("libcuda.so.1", Path(__file__).with_name("fake_cuda.c").read_text())
    # The loader names a library by the first path that it was mapped from.
    os.link(folder / "libcuda.so.1", folder / "libcuda.so.550.54.14")
    (folder / "libcuda.so.1").unlink()
    (folder / "libcuda.so.1").symlink_to("libcuda.so.550.54.14")
    compile_c("libcupti.so.12", "", "-Wl,--no-as-needed", "-l:libcuda.so.1")
    launch = "int cuLaunchKernel(void); int torch_launch(void) { return cuLaunchKernel(); }"
    compile_c("libtorch_cuda.so", launch, "-l:libcuda.so.1")
    compile_c("_C.so", EXTENSION, "-l:libcuda.so.1", "-ltorch_cuda", "-Wl,-rpath,$ORIGIN/../torch/lib")
    (folder / "driver").mkdir()
    for name in ("libcuda.so.1", "libcupti.so.12"):
        (folder / "driver" / name).symlink_to(folder / name)
    return folder


class Lab:
    """An environment with a GPU, and a yard that has no wheels yet."""

    def __init__(self, env, yard, native):
        self.env, self.yard, self._native = env, yard, native
        self.scratch = env.folder / "scratch folder"
        self.scratch.mkdir()
        yard.wheels.clear()
        kernels = (native / "libtorch_cuda.so").read_bytes()
        files = {"torch/__init__.py": TORCH, "torch/lib/libtorch_cuda.so": kernels}
        env.unpack(stand_ins.torch("2.6.0", "12.4", files))
        env.variables.update(
            LD_LIBRARY_PATH=str(native / "driver"),
            FAKE_DRIVER_CUDA="12040",
            LOST_GPU=str(env.folder / "lost"),
            TMPDIR=str(self.scratch),
            WHEELYARD_URL=yard.url,
            WHEELYARD_TOKEN=yard.verify_token,
        )

    def binary(self, images):
        code = b""
        for target, text in images:
            entry = struct.pack("<H2xIQ12xI8xQ16s", 2, 48, 16, target, 0, text.encode())
            code += struct.pack("<I2xHQ", 0xBA55ED50, 16, len(entry)) + entry + bytes(8)
        return (
            (self._native / "_C.so")
            .read_bytes()
            .replace(*(part.ljust(1024, b"\0") for part in (b"PLACEHOLDER", code)))
        )

    def add(
        self, name, code=None, images=SOUND, gpus=("9.0",), files=(), requires=(), version="1.0", **check
    ):
        """`code` is Python for the `gpu_test`, which knows the package as `it`."""
        files = {f"{name}/__init__.py": PACKAGE, f"{name}/_C.so": self.binary(images), **dict(files)}
        wheel = self.yard.add(version, name=name, files=files, requires=requires)
        wheel["gpus"] = gpus
        command = code and f"python -c 'import os, torch, {name} as it; {code}'"
        wheel["_gpu_check"].update({"gpu_test": command, **check})
        return wheel

    def test(self, *arguments, **options):
        before = self._installed()
        output = self.env.client("test", *arguments, **options)
        assert self._installed() == before
        assert list(self.scratch.iterdir()) == []
        return output

    def results(self, runs=None):
        return {
            run["cell"].split("/")[0]: [f"{one['result']}: {one['detail']}" for one in run["checks"]]
            for run in (self.yard.gpu_runs if runs is None else runs)
        }

    def saved(self):
        return [
            run for file in self.env.folder.glob("*.json") for run in json.loads(file.read_text())["runs"]
        ]

    def _installed(self):
        files = (file for file in (self.env.folder / "venv").rglob("*") if "__pycache__" not in file.parts)
        return {file: file.read_bytes() for file in files if file.is_file() and not file.is_symlink()}


@pytest.fixture
def make_lab(make_env, yard, native):
    return lambda pip=None: Lab(make_env(use=False, pip=pip), yard, native)


@pytest.fixture
def lab(make_lab):
    return make_lab()


def wait_until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_run_names_the_wheel_the_gpu_and_the_driver(lab):
    wheel = lab.add("kernels", 'assert not os.listdir() and "WHEELYARD_TOKEN" not in os.environ; it.launch()')
    lab.add("other")
    assert "1 passed, 0 failed, 0 skipped." in lab.test("Kernels==1.0")
    (run,) = lab.yard.gpu_runs
    assert 0 <= time.time() - run.pop("finished") < 600
    assert run == {
        "cell": lab.yard.cell("kernels", "1.0", "2.6.0+cu124")["id"],
        "sha256": wheel["sha256"],
        "gpu": "NVIDIA H100",
        "capability": "9.0",
        "driver": "550.54.14",
        "test_key": "first",
        "checks": [
            {
                "name": "gpu_load",
                "result": "passed",
                "detail": "imported kernels, and loaded 1 module with 3 kernels",
            },
            {
                "name": "gpu_test",
                "result": "passed",
                "detail": "the test passed, and _C.so launched a kernel",
            },
        ],
    }
    assert lab.saved() == []


def test_gpu_load_judges_each_module_of_device_code(lab):
    lab.add("partial", images=[*SOUND, (100, "sound"), (80, "\x7fELF")])
    lab.add("bundles", files={"bundles.libs/libcublas-1a2b.so.12": lab.binary([(90, "corrupt")])})
    lab.add("unclaimed", images=[(80, "sound")], gpus=["8.0"])
    lab.add("claimed", images=[(80, "sound")], gpus=["8.0+PTX"])
    for text in ("corrupt", "crash", "mislabelled", "new ptx"):
        lab.add(text.replace(" ", ""), images=[*SOUND, (90, text)])
    lab.add("damaged", files={"damaged/_C.so": lab.binary(SOUND).replace(b"\x50\xed\x55\xba", b"junk")})
    lab.add("hostonly", images=[])
    lab.add("raises", files={"raises/__init__.py": "raise RuntimeError('no\\x1b[1m good' + 'é' * 600)"})
    lab.add("undeclared", files={"undeclared/__init__.py": "import einops"})
    lab.test(status=1)
    results = {name: load for name, (load,) in lab.results().items()}
    expected = {
        "partial": ("passed", "1 of 2 modules with 3 kernels; coverage is partial"),
        "bundles": ("passed", "loaded 1 module"),
        "unclaimed": ("skipped", "is for 8.0, and not for the NVIDIA H100"),
        "claimed": ("failed", "claims 8.0+PTX, but has no kernel"),
        "corrupt": ("failed", "of _C.so: CUDA_ERROR_INVALID_IMAGE"),
        "crash": ("failed", "of _C.so: it died of SIGABRT"),
        "mislabelled": ("failed", "CUDA_ERROR_NO_BINARY_FOR_GPU"),
        "newptx": ("skipped", "the driver is too old"),
        "damaged": ("failed", "the device code of _C.so is damaged"),
        "hostonly": ("skipped", "has no device code"),
        "raises": ("failed", "importing raises failed: RuntimeError: no good"),
        "undeclared": ("skipped", "lacks the module einops"),
    }
    for name, (result, words) in expected.items():
        assert results[name].startswith(result) and words in results[name], results[name]
    assert len(results["raises"].removeprefix("failed: ").encode()) <= 500


def test_a_gpu_test_counts_only_if_the_wheel_used_the_gpu(lab):
    lab.add("cpu", "torch.ones(1)")
    lab.add("delegates", "it.through_torch()")
    lab.add("hostonly", "it.through_torch()", images=[])
    lab.add("wrong", 'it.launch(); assert 0 == 42, "wrote 0"')
    assert "1 passed, 1 failed, 2 skipped." in lab.test(status=1, PYTHONOPTIMIZE="1")
    uncounted = "skipped: the test does not count, because"
    assert {name: test for name, (_, test) in lab.results().items()} == {
        "cpu": f"{uncounted} it launched no kernel on the GPU",
        "delegates": f"{uncounted} none of the kernels that it launched came from this wheel",
        "hostonly": "passed: the test passed, and launched a kernel",
        "wrong": "failed: AssertionError: wrote 0",
    }


def test_the_machines_troubles_fail_no_wheel(lab):
    lab.add("a", 'raise RuntimeError("CUDA out of memory")')
    lab.add("b", images=[(90, "corrupt")])
    lab.add("c", 'import sys; assert "_wheelyard_launches" not in sys.modules')
    lab.add("d", 'open(os.environ["LOST_GPU"], "w"); assert False')
    lab.add("e", "it.launch()")
    assert "no wheel could be tested here" in lab.test(status=3, FAKE_DRIVER_CUDA="12020")
    results = lab.results()
    assert all(line.startswith("skipped") for lines in results.values() for line in lines)
    assert "memory ran out" in results["a"][1]
    assert "the driver is older than this torch's CUDA" in results["b"][0]
    assert "passed untraced" in results["c"][1]
    for name in "de":
        assert "plain torch does not work on this GPU: RuntimeError: CUDA error" in results[name][1]


def test_a_hung_test_is_stopped_with_its_descendants(lab):
    pids = lab.env.folder / "pids"
    leaves_the_group = f'os.fork() or os.setsid(); print(os.getpid(), file=open("{pids}", "a"), flush=True)'
    lab.add("hangs", f"{leaves_the_group}; import time; time.sleep(60)")
    lab.test("--timeout", "3", status=1)
    assert lab.results()["hangs"][1] == "failed: it was stopped after 3 seconds"

    def is_running(pid):
        stat = Path("/proc", pid, "stat")
        return stat.exists() and ") Z " not in stat.read_text()

    assert len(pids.read_text().split()) == 4
    wait_until(lambda: not any(map(is_running, pids.read_text().split())))


def test_a_timeout_that_is_too_short_for_this_machine_fails_no_wheel(lab):
    lab.add("kernels")
    with (lab.env.site / "torch/__init__.py").open("a") as torch:
        torch.write("import time; time.sleep(1.2)")
    assert "plain torch is slow here too; raise --timeout" in lab.test("--timeout", "1", status=3)


def test_the_scratch_copy_wins_and_shares_folders_with_its_dependencies(lab):
    script = "[console_scripts]\nrunner = runner:main\n"
    runner = "def main():\n import kernels, engine.core, engine.plugin\n kernels.launch()"
    files = {"runner.py": runner, "runner-1.0.dist-info/entry_points.txt": script, "engine/core.py": ""}
    lab.env.unpack(stand_ins.wheel("runner", "1.0", files))
    lab.env.unpack(stand_ins.wheel("kernels", "0.9", {"kernels/__init__.py": "1/0", "kernels_old.py": ""}))
    own = {"engine/plugin.py": "", "kernels-1.0.data/scripts/own": "#!python\nimport kernels"}
    lab.add("kernels", files=own, gpu_test="runner && own && ! python3 -c 'import kernels_old'")
    lab.test(PYTHONPATH=str(lab.env.site))
    assert lab.results()["kernels"][1].startswith("passed")


@pytest.mark.parametrize("pip", ["pip", None], ids=["pip", "uv"])
def test_dependencies_go_into_the_scratch_folder_and_torch_stays(make_lab, index, pip):
    lab = make_lab(pip)
    lab.env.unpack(stand_ins.wheel("helper", "1.0", {"helper/__init__.py": "version = 1"}))
    index.add(stand_ins.wheel("helper", "2.0", {"helper/__init__.py": "version = 2"}, ["torch"]))
    index.add(stand_ins.wheel("eager", "1.0", requires=["torch>=2.7"]))
    index.add(stand_ins.wheel("sibling", "9.0", {"sibling.py": "1/0"}))
    lab.add("sibling")
    requires = ["helper>=2", "sibling", 'absent; extra == "dev"', 'absent; python_version < "3"']
    code = "import helper, plain, sibling; assert helper.version == 2; it.launch()"
    lab.add("kernels", code, requires=requires, verify_requires=["plain==1.0"])
    lab.add("moves", requires=["eager"])
    lab.yard.packages = [*lab.yard.packages, "unbuilt"]
    index.add(stand_ins.wheel("unbuilt", "9.0"))
    lab.add("waits", requires=["unbuilt"])
    lab.test("kernels", "moves", "waits")
    results = lab.results()
    assert results["kernels"][1].startswith("passed"), results
    assert results["moves"][0].startswith("skipped: the wheel's dependencies could not be installed")
    assert "the yard has no wheel of it" in results["waits"][0]


def test_a_dependency_is_the_yards_wheel_in_range_and_a_fork_only_if_meant(lab):
    for version in ("1.0", "2.0", "3.0+lab"):
        lab.add("sibling", version=version, files={"sibling/which.py": f"version = {version!r}"})
    lab.add("lone", version="1.0+lab")
    cases = {
        "plain": ("sibling", "2.0"),
        "older": ("sibling (<2)", "1.0"),
        "pins": ("sibling==3.0+lab", "3.0+lab"),
    }
    for name, (requirement, version) in cases.items():
        code = f'import sibling.which as which; assert which.version == "{version}"; it.launch()'
        lab.add(name, code, requires=[requirement])
    lab.add("kin", version="1.0+lab", requires=["lone"])
    lab.add("stranger", requires=["lone"])
    assert "4 passed, 0 failed, 1 skipped" in lab.test(*cases, "kin==1.0+lab", "stranger")
    assert "the yard has only forks of it" in lab.results()["stranger"][0]


@pytest.mark.full
@pytest.mark.parametrize("pip", ["pip", None], ids=["pip", "uv"])
def test_a_dependency_may_have_only_a_source_release(make_lab, index, pip):
    lab = make_lab(pip)
    files = {
        "PKG-INFO": "Metadata-Version: 2.1\nName: aged\nVersion: 1.0\n",
        "setup.py": "import setuptools\nsetuptools.setup(name='aged', version='1.0', py_modules=['aged'])\n",
        "aged.py": "",
    }
    folder = lab.env.folder / "aged-1.0"
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    archive = Path(shutil.make_archive(str(folder), "gztar", folder.parent, folder.name))
    index.add((archive.name, archive.read_bytes()))
    lab.add("kernels", "import aged; it.launch()", requires=["aged"])
    assert "1 passed" in lab.test()


def test_without_an_installer_only_what_is_there_can_be_used(lab):
    (lab.env.bin / "uv").unlink()
    lab.env.unpack(stand_ins.wheel("plain", "1.0"))
    lab.add("has", requires=["plain>=1"])
    lab.add("lacks", requires=["absent"])
    lab.add("unsure", "assert False", requires=["plain>=2"])
    lab.test()
    results = lab.results()
    assert results["has"][0].startswith("passed")
    assert results["lacks"][0].startswith("skipped: the wheel needs absent")
    assert results["unsure"][1].startswith("skipped: there is neither pip nor uv to confirm plain>=2")


def test_an_export_needs_no_yard(lab):
    older = lab.add("kernels")
    lab.add("kernels", images=[(90, "corrupt")])["yanked"] = "bad"
    changed = lab.add("changed")
    lab.add("escapes", files={"../outside.py": ""})
    lab.yard.add("1.0", "2.7.1+cu126", name="elsewhere")
    manifest = lab.yard.export(lab.env.folder / "export")
    (manifest.parent / changed["url"].lstrip("/")).write_bytes(older["_data"])
    output = lab.test("--export", "export")
    (report,) = lab.env.folder.glob("*.json")
    assert f"wheelyard import {report.name}\n" in output
    results = lab.results(lab.saved())
    assert sorted(results) == ["changed", "escapes", "kernels"]
    assert "its SHA-256 differs" in results["changed"][0]
    assert "lies outside its folder" in results["escapes"][0]
    assert lab.yard.asked == []

    assert [run["sha256"] for run in lab.saved() if run["cell"].startswith("kernels/")] == [older["sha256"]]

    manifest.write_text(manifest.read_text().replace('"served"', '"other"'))
    assert "from an older wheelyard" in lab.test("--export", "export", status=2)


@pytest.mark.parametrize(("token", "words"), [("", "needs a token"), ("wrong", "refused your token")])
def test_results_that_the_yard_does_not_take_are_saved(lab, token, words):
    lab.add("kernels")
    output = lab.test(status=3, WHEELYARD_TOKEN=token)
    assert words in output
    assert "wheelyard import wheelyard-gpu-report-" in output
    assert lab.results(lab.saved())["kernels"][0].startswith("passed")
    lab.test(
        "--yard", lab.yard.url, "--token", lab.yard.verify_token, WHEELYARD_TOKEN=token, WHEELYARD_URL=""
    )
    ((sent,), (saved,)) = lab.yard.gpu_runs, lab.saved()
    assert sent.pop("finished") >= saved.pop("finished") and sent == saved


def test_a_named_report_needs_no_token(lab):
    lab.add("kernels")
    assert "wheelyard import mine.json" in lab.test("--report", "mine.json", WHEELYARD_TOKEN="")
    assert len(lab.saved()) == 1


def test_when_nothing_can_be_tested_it_says_why(lab):
    assert "has no wheel for torch 2.6.0+cu124" in lab.test(status=3)
    assert "has no wheel of typo" in lab.test("typo", status=3)
    assert "found no GPU 1 (cuInit gave CUDA_ERROR_NO_DEVICE)" in lab.test("--device", "1", status=3)
    assert "has no GPU 1" in lab.test("--device", "1", status=2, CUDA_VISIBLE_DEVICES="0")
    assert "scope `verify`" in lab.test("--watch", status=2, WHEELYARD_TOKEN="")
    assert "`wheelyard export` wrote" in lab.test("--export", ".", status=2)
    assert "cannot write the report" in lab.test("--report", "absent/report.json", status=2)
    lab.yard.takes_gpu_reports = False
    assert "too old to take GPU reports" in lab.test(status=3)
    (lab.env.site / "torch/version.py").unlink()
    assert "torch is not installed" in lab.test(status=3)


def test_watch_tests_only_what_is_new_and_outlasts_an_outage(lab):
    yard, run = lab.yard, {"gpu": "NVIDIA H100", "capability": "9.0", "driver": "1", "checks": []}
    for name, earlier in {
        "judged": {"result": "failed"},
        "rekeyed": {"result": "passed", "test_key": "older"},
        "skipped": {"result": "skipped"},
        "unjudged": {"result": "passed", "gpu": "NVIDIA H200"},
    }.items():
        lab.add(name)["_gpu_runs"].append({**run, "test_key": "first", **earlier})
    yard.outage = ("GET", "POST")
    process = lab.env.start("python", "-m", "wheelyard", "test", "--watch", "0.05")
    try:
        wait_until(lambda: len(yard.asked) > 2)
        yard.outage = ("POST",)
        wait_until(lambda: len(lab.saved()) == 3)
        yard.outage = ()
        wait_until(lambda: len(yard.gpu_runs) == 3)
        lab.add("new")
        wait_until(lambda: len(yard.gpu_runs) == 4)
        # The yard has the report before the client hears so, and only then does the client drop its copy.
        wait_until(lambda: not lab.saved())
    finally:
        process.terminate()
        output = process.communicate(timeout=30)[0]
    assert sorted(lab.results()) == ["new", "rekeyed", "skipped", "unjudged"]
    assert sum(path.startswith("/files/") for path in yard.asked) == 4
    assert output.count("does not answer") == 1
    assert lab.saved() == list(lab.scratch.iterdir()) == []
