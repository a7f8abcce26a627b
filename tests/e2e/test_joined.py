"""Headers that are parsed once for many files: joined files, and a precompiled header."""

import pytest

from support.cuda_packages import answers, build, module, with_torch, write_project

pytestmark = pytest.mark.docker

HEADER = {
    "shared.h": "#pragma once\ninline const char* where() { return __FILE__; }\n",
    "size.h": "#pragma once\nstatic inline int size() { return SIZE; }\n",
}


def pair(name, text, **options):
    """A module of three files. Two of them are `text`, for N of 1 and 2, and each gives one digit."""
    parts = {f"{name}_{n}.cpp": text.replace("@N", n) for n in "12"}
    return module(code="int part1(), part2();", answer="part1() * 10 + part2()", parts=parts, **options)


SAFE = pair("safe", '#include "shared.h"\nint part@N() { return @N; }\n')
SAFE.parts["safe_2.cpp"] = SAFE.parts["safe_2.cpp"].replace("shared.h", "demo/../shared.h")
# Joined, the second file would get the first file's `size`.
BY_MACRO = '#define SIZE @N\n#include "size.h"\nint part@N() { return size(); }\n'


@pytest.mark.full
def test_files_are_joined_only_where_that_leaves_their_text_the_same(builder):
    """The case joined-macro, and two forms of it in which the compiler gives no warning."""
    modules = {
        "_safe": SAFE,
        "_redefined": pair("redefined", BY_MACRO),
        "_silenced": pair("silenced", BY_MACRO, extra_compile_args=["-w"]),
        "_undefined": pair("undefined", BY_MACRO + "#undef SIZE\n"),
    }
    write_project(builder.folder / "demo", modules, files=HEADER, torch=True)
    cell = build(builder, f"join_files: true, {answers(**dict.fromkeys(modules, 12))}", entry=with_torch)
    assert cell["attempt"]["shortcuts"]["joined"] == 3
    assert "wheelyard: joined: _safe.cpp safe_1.cpp safe_2.cpp\n" in builder.run("logs", "demo").stdout


@pytest.mark.full
def test_files_that_do_not_compile_joined_are_compiled_one_by_one(builder):
    modules = {"_m": pair("clash", "static int own() { return @N; }\nint part@N() { return own(); }\n")}
    write_project(builder.folder / "demo", modules, torch=True)
    cell = build(builder, f"join_files: true, {answers(_m=12)}", entry=with_torch)
    assert "joined" not in cell["attempt"]["shortcuts"]
    assert not any("failed" in note for note in cell["notes"]), "the unit's failure is not the package's"


@pytest.mark.full
def test_joining_can_be_turned_off(builder):
    write_project(builder.folder / "demo", {"_m": SAFE}, files=HEADER, torch=True)
    cell = build(
        builder, f"join_files: true, shortcuts: {{joined: false}}, {answers(_m=12)}", entry=with_torch
    )
    assert "joined" not in cell["attempt"]["shortcuts"]


# Together these pass the 3 MB from which a precompiled header pays.
HEAVY = "#include <bits/stdc++.h>\n#include <immintrin.h>\n#include <cusparse.h>\n"


@pytest.mark.full
@pytest.mark.parametrize("is_on", [True, False])
def test_a_precompiled_header_serves_the_fifth_file_on_and_changes_no_result(builder, is_on):
    """The last file's macro changes a layout in the headers, so that file cannot share them."""
    parts = {
        f"part{n}.cpp": f'{HEAVY}#define SIZE {n}\n#include "size.h"\n'
        f"int part{n}() {{ return std::string(size(), 'x').size(); }}\n"
        for n in range(1, 7)
    }
    parts["part7.cpp"] = (
        f"#define _GLIBCXX_DEBUG\n{HEAVY}"
        "int part7() { return sizeof(std::vector<int>) > 3 * sizeof(void*) ? 7 : 0; }\n"
    )
    code = "".join(f"int part{n}();\n" for n in range(1, 8))
    answer = " + ".join(f"part{n}() * {10 ** (7 - n)}" for n in range(1, 8))
    write_project(
        builder.folder / "demo", {"_m": module(code=code, answer=answer, parts=parts)}, files=HEADER
    )
    switch = "" if is_on else "shortcuts: {precompiled_header: false}"
    cell = build(builder, f"device_code: false, {answers(_m=1234567)}, {switch}")
    assert cell["attempt"]["shortcuts"].get("precompiled_header", 0) == (2 if is_on else 0)
