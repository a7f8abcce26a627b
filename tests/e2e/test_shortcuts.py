"""What builds share, and above all what they must not."""

import pytest

from support.builds import REPOSITORY, matrix, plain, write_abi3, write_package
from support.cuda_packages import kernel, module, write_project
from support.program import wait_for

pytestmark = pytest.mark.docker

PARTS = {
    "neutral": "#include <Python.h>\nlong neutral() { return abs(-2.5) * 2; }\n",
    "version": "#include <Python.h>\nlong version() { return PY_VERSION_HEX; }\n",
    "branch": "#include <Python.h>\nlong branch() { return 12\n#if PY_MINOR_VERSION > 12\n+ 1\n#endif\n; }\n",
    # By a name that does not look like Python's.
    "layout": "#include <Python.h>\nlong layout() { return sizeof(struct _heaptypeobject); }\n",
}
CHECK = """
import ctypes, sys, demo
library = ctypes.CDLL(demo.__file__)
got = [getattr(library, f"_Z{len(name)}{name}v")() for name in ("neutral", "version", "branch", "layout")]
assert got == [5, sys.hexversion, sys.version_info.minor, type.__basicsize__], got
"""


def write_parts(folder, parts, extension_arguments=""):
    write_package(folder, "demo")
    for name, code in parts.items():
        (folder / f"{name}.cpp").write_text(code)
    setup = (folder / "setup.py").read_text()
    sources = ["module.cpp", *(f"{name}.cpp" for name in parts)]
    (folder / "setup.py").write_text(setup.replace("['module.cpp']", f"{sources}, {extension_arguments}"))
    return folder


def attempts(builder):
    return [cell["attempt"] for cell in builder.json("status")["cells"]]


def compiled(attempt):
    """How many files were compiled, or None if there was no such step."""
    return next((step["cache_misses"] for step in attempt["steps"] if step["step"] == "compile"), None)


def answers(value):
    return f"test: \"python -c 'import demo; assert demo.answer == {value}, demo.answer'\""


def test_pythons_share_only_the_objects_that_hold_no_trace_of_one(builder):
    write_parts(builder.folder / "demo", PARTS)
    test = "exec(bytes.fromhex('" + CHECK.encode().hex() + "'))"
    builder.write_matrix(matrix(plain("demo", f'test: "python -c \\"{test}\\""'), python="3.12, 3.13"))
    builder.run("build")
    first, second = attempts(builder)
    assert (compiled(first), first["shortcuts"]) == (5, {"without_python": 3})
    assert (compiled(second), second["shortcuts"]) == (4, {"without_python": 3, "cached": 1})
    assert "wheelyard: cached: neutral.cpp\n" in builder.run("logs", second["cell"]).stdout


@pytest.mark.full
def test_an_object_is_shared_though_each_python_compiles_in_its_own_folder(builder):
    """As torch's BuildExtension does."""
    elsewhere = """
        import os, subprocess, sys, sysconfig
        os.makedirs(sys.implementation.cache_tag, exist_ok=True)
        command = ["g++", "-I" + sysconfig.get_path("include"), "-c", "../neutral.cpp", "-o", "neutral.o"]
        subprocess.run(command, cwd=sys.implementation.cache_tag, check=True)
    """
    folder = write_package(builder.folder / "demo", "demo", elsewhere)
    (folder / "neutral.cpp").write_text(PARTS["neutral"])
    builder.write_matrix(matrix(plain("demo"), python="3.12, 3.13"))
    builder.run("build")
    assert [compiled(attempt) for attempt in attempts(builder)] == [2, 1]


@pytest.mark.full
def test_a_change_compiles_what_it_touches_and_no_more(builder):
    parts = {"value": "#include <value.h>\nint value() { return VALUE + EXTRA; }\n", "other": "int other;\n"}
    folder = write_parts(builder.folder / "demo", parts, "include_dirs=['first', 'second']")
    write_module = (folder / "module.cpp").read_text().replace("42", "value()")
    (folder / "module.cpp").write_text("int value();\n" + write_module)
    (folder / "second").mkdir()

    def build(answer, extra=0, more=""):
        settings = f"{answers(answer)}, env: {{CPPFLAGS: -DEXTRA={extra}}}, {more}"
        builder.write_matrix(matrix(plain("demo", settings)))
        builder.run("build")
        return compiled(attempts(builder)[0])

    (folder / "second/value.h").write_text("#define VALUE 1\n")
    assert build(1) == 3
    (folder / "value.cpp").write_text(parts["value"].replace("VALUE", "VALUE * 10"))
    assert build(10) == 1
    (folder / "second/value.h").write_text("#define VALUE 2\n")
    assert build(20) == 1
    (folder / "first").mkdir()
    (folder / "first/value.h").write_text("#define VALUE 3\n")
    assert build(30) == 1, "a new header hides the one that was read"
    assert build(35, extra=5) == 3
    assert build(35, extra=5, more="toolchain: {gcc: 13}") == 3


def test_one_build_serves_every_cell_that_it_fits(builder):
    write_abi3(builder.folder / "demo", code="#define Py_LIMITED_API\n")
    builder.write_matrix(matrix(plain("demo", answers(42)), torch="2.5.1, 2.6", python="3.12, 3.13"))
    builder.run("build")
    cells = builder.json("status")["cells"]
    assert [compiled(cell["attempt"]) for cell in cells] == [1, None, None, None]
    assert {cell["evidence"] for cell in cells} == {"tested"}
    assert all("it is the build of demo/1.0/" in cell["notes"][0] for cell in cells[1:])
    names = [cell["wheel"]["filename"] for cell in cells]
    assert names[0] == names[1] and "torch2.5.1" in names[0] and "torch2.6.0" in names[2]


@pytest.mark.full
def test_a_wheel_that_fails_in_another_cell_is_built_there_and_no_cache_builds_all(builder):
    """The package claims abi3 and is not: its answer is the Python that compiled it."""
    write_abi3(builder.folder / "demo", answer="PY_MINOR_VERSION")
    test = answers('__import__(\\"sys\\").version_info.minor')
    builder.write_matrix(matrix(plain("demo", test), python="3.12, 3.13"))
    builder.run("build")
    assert [compiled(attempt) for attempt in attempts(builder)] == [1, 1]
    assert "that wheel does not pass here" in builder.run("logs", attempts(builder)[1]["cell"]).stdout

    builder.write_matrix(matrix(plain("demo", test), torch="2.5.1"))
    builder.run("build", "--no-cache")
    attempt = attempts(builder)[0]
    assert "2.5.1" in attempt["cell"] and compiled(attempt) is not None and attempt["shortcuts"] == {}


KERNEL = """
#ifndef __CUDA_ARCH__
#include "host.h"
#endif
__global__ void fill(int* values) { values[threadIdx.x] = PYBIND11_ON_DEVICE; }
int answer() {
#ifndef __CUDA_ARCH__
  return IN_HEADER + PYBIND11_ON_HOST;
#endif
}
"""
NVCC_SETUP = """
import subprocess
subprocess.run("nvcc -c kernel.cu -o kernel.o -Xcompiler=-fPIC", shell=True, check=True)
subprocess.run("cuobjdump -ptx kernel.o | grep 'mov.*, [0-9][0-9][0-9];'", shell=True, check=True)
"""


@pytest.mark.full
def test_device_code_is_shared_while_the_device_s_program_is_the_same(builder):
    folder = write_package(builder.folder / "demo", "demo", NVCC_SETUP, "int answer();\n", "answer()")
    links = "extra_objects=['kernel.o'], libraries=['cudart_static', 'rt', 'dl', 'pthread']"
    setup = (folder / "setup.py").read_text()
    (folder / "setup.py").write_text(setup.replace("['module.cpp']", f"['module.cpp'], {links}"))
    (folder / "kernel.cu").write_text(KERNEL)

    def build(in_header, on_host, on_device, standard=17):
        """Only the flags that each torch sets in its own way may differ, and pybind11's are among those."""
        (folder / "host.h").write_text(f"#define IN_HEADER {in_header}\n")
        flags = f"-std=c++{standard} -DPYBIND11_ON_HOST={on_host} -DPYBIND11_ON_DEVICE={on_device}"
        env = f"env: {{NVCC_APPEND_FLAGS: '{flags}'}}, gpus: [8.0, 9.0+PTX]"
        builder.write_matrix(matrix(plain("demo", f"{answers(in_header + on_host)}, {env}")))
        builder.run("build")
        (attempt,) = attempts(builder)
        assert f", {on_device};" in builder.run("logs", attempt["cell"]).stdout
        return attempt["shortcuts"].keys() & {"device_code", "machine_code"}

    assert not build(10, 1, 111)
    assert build(10, 2, 111) == {"device_code"}
    assert build(10, 2, 111, standard=20) == {"machine_code"}
    assert not build(10, 2, 222)
    assert not build(20, 2, 222), "a header that only the host's pass reads has changed"


def test_a_stopped_build_goes_on_from_its_finished_objects(builder):
    stops_once = """
        import os, subprocess, sys, time
        if "bdist_wheel" in sys.argv:
            subprocess.run("g++ -c early.cpp -o early.o".split(), check=True)
            if not os.path.exists("/ccache/stopped"):
                open("/ccache/stopped", "w").close()
                time.sleep(600)
    """
    (write_package(builder.folder / "demo", "demo", stops_once) / "early.cpp").write_text("int early;\n")
    builder.write_matrix(matrix(plain("demo")))
    process, _ = builder.start("build")
    wait_for((builder.folder / "yard/cache/objects/demo/stopped").exists, 600)
    process.kill()
    process.wait()
    builder.run("build")
    (attempt,) = attempts(builder)
    assert (attempt["id"], compiled(attempt), attempt["shortcuts"]["cached"]) == (2, 1, 1)
    assert "wheelyard: cached: early.cpp\n" in builder.run("logs", "demo").stdout


@pytest.mark.full
@pytest.mark.sandboxes("docker")
def test_pruning_changes_nothing_in_a_package_that_is_written_to_trip_it(builder):
    entry = f"name: traps, source: {{path: {REPOSITORY}/tests/packages/pruning}}, test: python -m traps"
    builder.write_matrix(matrix(entry, torch="2.11"))
    assert "no difference" in builder.run("build", "--compare").stdout
    assert attempts(builder)[0]["shortcuts"]["pruned"] == 3


@pytest.mark.full
@pytest.mark.sandboxes("docker")
@pytest.mark.parametrize(
    ("torch", "flags", "is_compressed"),
    [("2.11", "", True), ("2.11", "--no-compress", False), ("2.6", "", False)],
)
def test_kernels_are_compressed_only_where_every_driver_can_load_them(builder, torch, flags, is_compressed):
    many = "\n".join(f"__global__ void more{n}(int* out) {{ *out = {n}; }}" for n in range(200))
    write_project(builder.folder / "demo", {"_m": module(kernel("fill", flags, before=many))})
    builder.write_matrix(matrix(plain("demo"), torch=torch))
    assert "no difference" in builder.run("build", "--compare").stdout
    assert ("compressed" in attempts(builder)[0]["shortcuts"]) == is_compressed
