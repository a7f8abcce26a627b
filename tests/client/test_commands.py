"""`python -m wheelyard ...`."""

import json
import subprocess

import pytest

from support import stand_ins

LOADED = "import sys; print(sorted(sys.modules))"


def test_use_loads_two_modules_at_start_and_off_leaves_nothing(make_env, yard):
    env = make_env(use=False)
    files, modules = set(env.site.iterdir()), env.run("python", "-c", LOADED)
    env.client("use", f"{yard.url}/whl/torch-2.6.0+cu124/")
    assert env.run("python", "-c", LOADED).replace(", 'wheelyard', 'wheelyard.startup'", "") == modules
    assert env.client("url") == f"{yard.url}/whl/torch-2.6.0+cu124/\n"
    env.client("use", "--off")
    assert set(env.site.iterdir()) == files
    assert "use URL` first" in env.client("url", status=2)


def test_the_pth_is_harmless_once_the_package_is_gone(env):
    (env.site / "wheelyard").unlink()
    assert env.run("python", "-c", "pass") == ""


def test_one_command_can_go_without_the_yard(env, index):
    index.add(stand_ins.wheel("kernels", "3.0"))
    env.pip("install", "kernels", WHEELYARD_DISABLE="1")
    assert env.version("kernels") == "3.0"


def test_use_changes_nothing_unless_a_yard_answers(env, yard, index):
    assert "is not a yard." in env.client("use", index.url, status=1)
    assert "not a yard's address" in env.client("use", "ftp://x", status=2)
    assert env.client("url").startswith(yard.url)


def test_a_damaged_settings_file_is_named_and_use_mends_it(env, yard):
    (env.site / "wheelyard.json").write_text("{")
    assert "wheelyard.json" in env.pip("install", "kernels", status=1)
    env.client("use", yard.url)
    env.client("url")


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_install_waits_then_installs_with_whichever_is_there(make_env, yard, index, installer):
    env = make_env(use=False, pip="pip" if installer == "pip" else None)
    yard.script = [{"work_state": "queued", "queue_position": 1}]
    output = env.client("install", "Kernels == 2.0", "plain", WHEELYARD_URL=yard.url)
    assert "queued, position 1" in output
    assert (env.version("kernels"), env.version("plain")) == ("2.0", "1.0")
    assert env.journal() == index.refused == []


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_sync_follows_a_rebuild_and_a_yank_and_brings_new_dependencies(env, yard, installer):
    env.unpack((None, yard.wheels[0]["_data"]))
    assert "Nothing to reinstall" in env.client("sync")
    rebuilt = yard.add("1.0", requires=["plain"])
    assert "the yard has rebuilt it" in env.client("sync", "--installer", installer)
    assert (env.build_tag("kernels")[0], env.version("plain")) == ("2", "1.0")
    rebuilt["yanked"] = "wrong results"
    assert "yanked from the yard (wrong results)" in env.client("sync", "--installer", installer)
    assert (env.build_tag("kernels")[0], env.version("torch")) == ("1", "2.6.0")


def test_sync_mends_what_it_can_and_names_the_rest(make_env, yard):
    yard.packages.append("other")
    env = make_env(torch=("2.7.1", "12.6"))
    for wheel in (yard.wheels[0], yard.add("1.0", name="other")):
        env.unpack((None, wheel["_data"]))
    yard.add("1.0", "2.7.1+cu126", name="other")
    yard.refusal = (404, "kernels needs an older torch")
    assert "kernels stays as it is: kernels needs an older torch" in env.client("sync", status=1)
    assert ("torch2.7.1" in env.build_tag("other"), env.version("torch")) == (True, "2.7.1")


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_install_takes_a_requirements_file_as_windows_saves_it(env, yard, installer):
    yard.promised = [("kernels", "2.0")]
    (env.folder / "more.txt").write_text("kernels==2.0  # built on request")
    (env.folder / "needs.txt").write_bytes(b"\xef\xbb\xbfplain\r\ntorch\r\n-r more.txt\r\n")
    env.client("install", "--installer", installer, "-r", "needs.txt")
    assert [env.version(name) for name in ("kernels", "plain", "torch")] == ["2.0", "1.0", "2.6.0"]
    assert [one["version"] for one in yard.requests] == ["2.0"]
    env.client("install", "--installer", installer, "torch>=2.7", status=1)
    assert env.version("torch") == "2.6.0"
    assert "no requirements file none.txt" in env.client("install", "-r", "none.txt", status=2)


def test_list_and_install_name_what_people_really_install(env, yard):
    yard.packages.append("other")
    yard.installs["kernels"] = "engine[torch]==1.0"
    hint = env.client("install", "--installer", "uv", "kernels")
    assert "run `python -m wheelyard install 'engine[torch]==1.0'`" in hint
    yard.requests.clear()
    assert [" ".join(line.split()) for line in env.client("list").splitlines()[3:5]] == [
        "engine[torch]==1.0 ready 8.0 only its part kernels is installed",
        "other==2.0 on request 8.0 about 12 min",
    ]
    assert json.loads(env.client("list", "--json"))["packages"][1]["seconds_left"] == 720
    env.unpack(stand_ins.wheel("engine", "1.0"))
    row = json.loads(env.client("list", "--json"))["packages"][0]
    assert (row["installed"], row["note"]) == (True, "installed")
    assert yard.requests == []


def test_use_and_doctor_object_to_a_torch_with_the_other_abi(env, yard):
    (env.site / "torch/lib").mkdir()
    (env.site / "torch/lib/libc10.so").write_bytes(b"_ZN3c105ErrorC2ENS_14SourceLocationENSt7__cxx11")
    assert "none of them would load" in env.client("use", yard.url, status=1)
    assert findings(env, 1)["torch"].startswith("problem: this torch 2.6.0+cu124 has the C++11 ABI")
    env.unpack((None, yard.add("1.0", files={"kernels.py": "import torch"})["_data"]))
    for output in (env.client("doctor", status=1), env.run("python", "-c", "import kernels")):
        assert "other C++ ABI" in output and "wheelyard sync" not in output
    (env.site / "torch/lib/libc10.so").write_bytes(b"_ZN3c105ErrorC2ENS_14SourceLocationESs")
    env.client("use", yard.url)


def test_importing_a_wheel_for_another_torch_names_the_cure(env, yard):
    files = {"kernels/__init__.py": "import torch\n", "kernels_cuda.py": "raise ImportError('no symbol')\n"}
    env.unpack((None, yard.add("1.0", files=files)["_data"]))
    assert env.run("python", "-c", "import kernels") == ""
    env.unpack(stand_ins.torch("2.7.1", "12.6"))
    hint = "kernels 1.0 was built for torch 2.6.0+cu124, and this is torch 2.7.1+cu126"
    output = env.run("python", "-c", "import kernels, kernels_cuda", status=1)
    assert (output.count(hint), "`python -m wheelyard sync`" in output) == (1, True)
    assert hint in env.run("python", "-W", "error", "-c", "import torch, kernels")
    assert env.run("python", "-c", "import torch, json") == ""
    assert env.run("python", "-c", "import sys; sys.stderr.close(); import kernels") == ""
    (env.site / "kernels-1.0.dist-info/RECORD").write_bytes(b"\xff")
    assert env.run("python", "-c", "import kernels") == ""


def findings(env, status):
    listed = json.loads(env.client("doctor", "--json", status=status))["findings"]
    return {one["subject"]: f"{one['status']}: {one['detail']}" for one in listed}


def test_doctor_checks_the_driver_and_the_gpu(env, yard):
    env.unpack((None, yard.wheels[0]["_data"]))
    assert findings(env, 0)["gpu"].startswith("unknown: there is no nvidia-smi")
    (env.site / "torch/lib").mkdir()
    (env.site / "torch/lib/libtorch_python.so").write_bytes(b"\0sm_75 sm_80 sm_90\0")

    def with_gpu(row, status):
        (env.bin / "nvidia-smi").write_text(f"#!/bin/sh\necho '{row}'\n")
        (env.bin / "nvidia-smi").chmod(0o755)
        return findings(env, status)

    assert all(text.startswith("ok") for text in with_gpu("NVIDIA L4, 550.54.14, 8.9", 0).values())
    found = with_gpu("NVIDIA B200, 470.82.01, 10.0", 1)
    assert found["driver"] == "problem: 470.82.01 is too old for CUDA 12.4"
    assert found["gpu"].startswith("problem: torch has kernels for 7.5, 8.0, 9.0, and none")
    assert found["kernels 1.0"].startswith("problem: has kernels for 8.0, and none for the NVIDIA B200")
    assert "no driver is loaded" in with_gpu("no driver is loaded", 0)["gpu"]
    assert env.journal() == []


def test_extensions_from_elsewhere_are_judged_by_their_symbols(env, yard):
    def library(path, source, *flags):
        subprocess.run(
            ["g++", "-shared", "-fPIC", "-xc++", "-", "-o", path, *flags], input=source, check=True
        )
        return path.read_bytes()

    lib = env.site / "torch/lib"
    lib.mkdir()
    library(lib / "libc10.so", b"namespace c10 { void set_device(int) {} }")
    source = b"namespace c10 { void set_device(int); } void run() { c10::set_device(0); }"
    module = library(env.folder / "module.so", source, f"-L{lib}", "-lc10")
    for name in ("kernels", "homemade"):
        env.unpack(stand_ins.wheel(name, "1.0", {f"{name}/_C.so": module}))
    assert findings(env, 0)["homemade 1.0"].startswith("unknown: not from a yard")

    library(lib / "libc10.so", b"namespace c10 { void set_device(int, bool) {} }")
    assert findings(env, 1)["homemade 1.0"] == (
        "problem: _C.so needs the symbol _ZN3c1010set_deviceEi, which this torch lacks"
    )
    assert "homemade stays as it is: the yard does not look after it" in env.client("sync", status=1)
    assert "cu124torch2.6.0" in env.build_tag("kernels")
