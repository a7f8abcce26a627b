"""The pure parts of the compilers' wrappers."""

import random
from pathlib import Path

import call
import device_code
import ninja_wrapper
import nvcc_steps
from unit import Unit

TORCH = "/opt/python/site/torch/include/"
PYTHON = "/opt/python/include/python/Python.h"
HEADERS = {
    TORCH + "torch/all.h": "#include <vector>",
    TORCH + "torch/csrc/python_headers.h": "#include <Python.h>",
    TORCH + "torch/python.h": "#include <torch/csrc/python_headers.h>",
}


def unit_of(*parts, source="int main();"):
    text = '# 0 "a.cpp"\n' + "".join(f'# 1 "{file}" 1\n{text}\n# 2 "a.cpp" 2\n' for file, text in parts)
    files = HEADERS | {"a.cpp": source}
    return Unit.parse((text + source + "\n").encode(), lambda file: files.get(file.decode(), "").encode())


def with_python(version, system=("int a;", "int b;"), **options):
    return unit_of(
        (TORCH + "torch/all.h", "class Tensor;"),
        (PYTHON, f"struct object {{ char fields[{version}]; }};"),
        *((f"/opt/gcc/c++/{text}.h", text) for text in system),
        ("/opt/gcc/sys/time.h", "struct timezone;" * (version < 13)),
        (TORCH + "torch/csrc/python_headers.h", ""),
        (TORCH + "torch/python.h", f"object wrap{version}();"),
        **options,
    )


def test_without_python_all_that_stands_on_it_goes_and_the_rest_decides():
    bare = with_python(12).without_python()
    assert b"object" not in bare.text() and b"class Tensor;" in bare.text() and b"int a;" in bare.text()
    assert with_python(12).digest() != with_python(13).digest()
    assert bare.digest() == with_python(13, system=("int b;", "int a;")).without_python().digest()
    assert bare.digest() != with_python(13, system=("int a;", "long b;")).without_python().digest()
    assert bare.digest() != with_python(12, source="\nint main();").without_python().digest()
    assert with_python(12, source="py::module m;").uses_python()
    assert not with_python(12, source='fail("please report a bug to PyTorch");').uses_python()


def test_only_a_unit_that_keeps_python_s_headers_tells_pythons_apart():
    assert with_python(12).python_text() != with_python(13).python_text()
    assert with_python(12).python_text() == with_python(12, system=(), source="int other;").python_text()
    assert with_python(12).without_python().python_text() == b""


def test_the_prefix_ends_where_python_or_the_package_begins():
    prefix, rest = with_python(12).split_prefix()
    assert prefix.text() == with_python(13).split_prefix()[0].text()
    assert b"class Tensor;" in prefix.text() and b"class Tensor;" not in rest.text()
    assert b"struct object" in rest.text() and b"int main();" in rest.text()
    assert (
        b"Tensor" not in unit_of(("own.h", "int first;"), (TORCH + "a.h", "Tensor")).split_prefix()[0].text()
    )


def test_any_preprocessed_text_is_written_back_as_it_was_read():
    chance = random.Random(6)
    lines = ['# 3 "x.h" 1 3', '# 9 "a b.cpp" 2', "", "#pragma once", 'const char* s = "# 1 \\"y\\"";', "\xff"]
    for _ in range(300):
        text = '# 0 "a.cpp"\n' + "".join(chance.choice(lines) + "\n" for _ in range(chance.randrange(20)))
        assert Unit.parse(text.encode("latin-1")).text() == text.encode("latin-1")


def test_only_the_usual_kind_of_call_is_taken_apart():
    usual = ["g++", "-O2", "-MD", "-MF", "a.d", "-c", "a.cpp", "-o", "a.o", "-Iinclude"]
    assert call.parse(usual) == call.Call("g++", ["-O2", "-Iinclude"], "a.cpp", "a.o", "a.d")
    for more in (["b.cpp"], ["-x", "c"], ["@flags"], ["--keep"], ["-Xcompiler=-O2,-fprofile-use"], ["-dlto"]):
        assert call.parse(usual + more) is None, more


LISTING = """#$ CICC_PATH=/nvvm/bin
#$ gcc -E a.cu -o "a.cpp1.ii"
#$ gcc -E a.cu -o "a.cpp4.ii"
#$ -- Filter Dependencies -- > a.d
#$ cudafe++ --gen_module_id_file a.cpp4.ii
#$ "$CICC_PATH/cicc" a.cpp1.ii -o 80.ptx
#$ ptxas 80.ptx
#$ cicc a.cpp1.ii -o 90.ptx
#$ fatbinary "--cmdline= -v "
#$ gcc -c a.cudafe1.cpp
"""


def test_nvcc_s_steps_are_grouped_by_target_or_left_alone():
    script = nvcc_steps.parse_script(LISTING)
    assert [[command[0] for command in target] for target in script.targets] == [
        ["/nvvm/bin/cicc", "ptxas"],
        ["cicc"],
    ]
    assert script.front_end == ["cudafe++", "a.cpp4.ii"] and len(script.preprocess) == 2
    assert script.finish == [["fatbinary", "--cmdline= -v "], ["gcc", "-c", "a.cudafe1.cpp"]]
    assert nvcc_steps.parse_script(LISTING.replace("#$ ptxas", "#$ nvlink")) is None
    assert nvcc_steps.parse_script("nvcc fatal: unknown option") is None


def test_device_code_is_known_by_its_program_and_not_by_its_place():
    program = b'# 7 "a.h"\nvoid k(int __T4){ int __cuda_local_var_9_1_x = __T4 + __T5; }'
    moved = b'# 8 "b.h"\nvoid k(int __T14){ int __cuda_local_var_77_1_x = __T14 + __T15; }'
    assert device_code.identity(program, b"stub") == device_code.identity(moved, b"stub")
    assert device_code.identity(program, b"stub") != device_code.identity(moved, b"other stub")
    assert device_code.identity(program, b"") != device_code.identity(program.replace(b"__T5", b"__T4"), b"")
    assert device_code.describes(program, b".entry k(")
    assert not device_code.describes(b"void k(int);", b".entry k(")


def test_ptx_is_known_by_all_but_its_line_numbers():
    ptx = b"{\n\t.local .b8 d[8];\n\t.loc\t10 129 7\n\tmov.u32 %r2, 111;\n}"
    known = device_code.ptx_identity(ptx)
    assert device_code.ptx_identity(ptx.replace(b"129", b"130")) == known
    for old, new in [(b"111", b"112"), (b"d[8]", b"d[4]")]:
        assert device_code.ptx_identity(ptx.replace(old, new)) != known


def test_joining_keeps_every_object_and_each_language_apart():
    build = "build a.o: compile /a.cpp\nbuild b.o: compile /b.cpp\nbuild k.o: cuda_compile /k.cu\n"
    joined, sources, files = ninja_wrapper.unity_build(build, Path("/j"), jobs=8)
    assert joined.splitlines() == [
        "build a.o: compile /j/a_joined0.cpp",
        "build b.o: compile /j/empty.cpp",
        "build k.o: cuda_compile /k.cu",
    ]
    assert sources[Path("/j/a_joined0.cpp")] == '#include "/a.cpp"\n#include "/b.cpp"\n'
    assert files == ["/a.cpp", "/b.cpp"]


def test_units_are_as_many_as_memory_needs_and_cores_can_use():
    assert [
        ninja_wrapper.unit_count(files, jobs) for files, jobs in ((28, 8), (33, 1), (64, 8), (64, 3))
    ] == [1, 2, 4, 3]
