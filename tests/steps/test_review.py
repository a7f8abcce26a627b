"""How a build that says it succeeded is judged: by its compiler calls, its source and its packages."""

import zipfile
from pathlib import PurePosixPath

import pytest

import calls
import compare_wheels
import cuda_sources
import declared
import places
from support.cuda_packages import write_files


def call(name, status, **more):
    return calls.Call([f"{places.TREE}/{name}"], f"{places.TREE}/build/{name}.o", status, **more)


def review(*made, optional=()):
    return calls.review(list(made), list(optional), lambda file: "generated" not in file)


def test_a_failed_file_is_lost_unless_it_is_optional_a_probe_or_compiled_later():
    assert review(call("a.cu", 0), call("b.cu", 1)).lost == ["b.cu"]
    assert review(call("generated.cu", 1, size=50_000)).lost == ["generated.cu"]
    assert review(calls.Call([f"{places.TREE}/b.cu"], f"{places.TMP}/b.o", 1)).lost == ["b.cu"]
    for excused in (
        review(call("b.cu", 1), optional=["b.*"]),
        review(call("b.cu", 1, has_main=True)),
        review(call("generated.cu", 1, size=50)),
        review(call("b.cu", 1), call("b.cu", 0)),
    ):
        assert not excused.lost and ".cu" in excused.notes[0]


def test_a_compiler_that_was_killed_is_never_excused():
    assert review(call("b.cu", 137, has_main=True), optional=["*"]).lost == ["b.cu"]
    assert review(call("b.cu", 255, has_main=True)).lost == [], "that is ptxas's refusal"


@pytest.mark.parametrize(
    ("shipped", "left_out", "can_compile", "used_cuda", "kind"),
    [
        ([], ["k.cu"], True, False, "left_out"),
        ([], [], True, False, "left_out"),
        (["k.cu"], [], False, False, "run_time"),
        (["k.cu"], [], True, False, "doubtful"),
        ([], ["k.cu"], False, False, "doubtful"),
        ([], [], False, False, "none"),
    ],
)
def test_why_a_wheel_has_no_device_code(shipped, left_out, can_compile, used_cuda, kind):
    facts = cuda_sources.Facts(["k.cu"], shipped, left_out, can_compile, used_cuda)
    assert cuda_sources.verdict(facts)[0] == kind


@pytest.mark.parametrize(
    ("files", "kind", "has_native_code"),
    [
        (
            {"setup.py": "Extension()", "a.cpp": "#ifdef GPU\n#include <cublas_v2.h>\n#endif"},
            "doubtful",
            True,
        ),
        ({"setup.py": "Extension()", "a.cpp": "int a;"}, "none", True),
        ({"pyproject.toml": "", "benchmarks/k.cu": "", "tools/helper.c": ""}, "none", False),
    ],
)
def test_a_source_without_kernels_to_compile(tmp_path, files, kind, has_native_code):
    write_files(tmp_path / "root", files)
    zipfile.ZipFile(tmp_path / "wheel", "w").close()
    facts, found = cuda_sources.survey(tmp_path / "root", tmp_path / "root", tmp_path / "wheel", set(), False)
    assert (cuda_sources.verdict(facts)[0], found) == (kind, has_native_code)


def test_a_comparison_passes_over_only_the_imports_of_inline_code():
    def named(yard, plain):
        both = ({"import of m.so": {name: {""} for name in names}} for names in (yard, plain))
        return len(compare_wheels.differences(*both))

    assert named(["memcpy"], ["PyDict_New", "std::locale::locale()"]) == 0
    assert named(["PyDict_New"], ["getppid", "at::empty()"]) == 3
    assert named(["__assert_fail", "torch::autograd::ForwardADLevel::try_get_by_idx(unsigned long)"], []) == 0
    assert named(["__assert_fail"], []) == 1


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("my_ext/__init__.py my_ext/sub/__init__.py tests/__init__.py", (["my_ext"], [])),
        ("other/__init__.py other/_C.so utils/__init__.py", (["other"], ["utils"])),
        ("space/inner/__init__.py", (["space.inner"], [])),
        ("my_ext.py _C.so", (["my_ext"], [])),
        ("_C.so", ([], [])),
    ],
)
def test_the_packages_that_a_user_would_import(files, expected):
    assert declared.packages("my-ext", list(map(PurePosixPath, files.split()))) == expected
