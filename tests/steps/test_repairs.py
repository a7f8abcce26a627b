"""Which repairs a failure calls for, and what they do to a source."""

import random
import subprocess
import sys

import pytest

import flags
import wheelyard_stand_ins
from repairs import cxx, deciding, switches
from repairs.tree import Tree

REQUEST = {
    "name": "demo",
    "repairs": [],
    "requires": [],
    "build_requires": [],
    "own_packages": [],
    "env": {},
    "config_settings": {},
    "has_cuda": True,
    "device_code": None,
    "only_metadata": False,
}
ALL = [rewrite.id for rewrite in deciding.REWRITES]
RENAMING = [each for each in ALL if each.startswith("rewrite:") and each != "rewrite:dispatch-overload"]
NO_CONVERSION = 'a.cu(3): error: no conversion from "const at::DeprecatedTypeProperties" to "c10::ScalarType"'


def repaired(files, repairs=ALL, cuda=13):
    tree = Tree(files, cuda=cuda)
    for _, changed in deciding.rewritten(tree, repairs):
        tree = tree.with_files(changed)
    return tree.texts


def proposed(log, files=None, others=(), **request):
    tree = Tree(files or {}, frozenset(others), cuda=13)
    proposal = deciding.after_failure(log, tree, REQUEST | request, {"os", "setuptools", "torch"})
    return proposal.repairs if proposal else None


def missing(module):
    return f"ModuleNotFoundError: No module named '{module}'"


RESPELLED = [
    ('AT_DISPATCH_ALL_TYPES(x.type(), "f", g);', 'AT_DISPATCH_ALL_TYPES(x.scalar_type(), "f", g);'),
    (
        'AT_DISPATCH_ALL_TYPES_AND(kHalf,\n f(a, b)->type() , "f", [&] { g(y.type()); });',
        'AT_DISPATCH_ALL_TYPES_AND(kHalf,\n f(a, b)->scalar_type() , "f", [&] { g(y.type()); });',
    ),
    (
        'AT_DISPATCH_ALL_TYPES_AND_HALF(x.type(), "f", g);',
        'AT_DISPATCH_ALL_TYPES_AND(at::kHalf, x.scalar_type(), "f", g);',
    ),
    ('AT_CHECK(x.type().is_cuda(), "AT_CHECK");', 'TORCH_CHECK(x.type().is_cuda(), "AT_CHECK");'),
    ("\n#define CHECK(x) \\\n AT_CHECK(x)\n", "\n#define CHECK(x) \\\n TORCH_CHECK(x)\n"),
    ("n = 1'000; AT_WARN(c, '\"');", "n = 1'000; TORCH_WARN(c, '\"');"),
    ('\n#include "THC/THC.h"\n', "\n#include <ATen/cuda/CUDAContext.h>\n"),
    ("extern THCState *state;", ""),
    ('THError("no, never");', 'TORCH_CHECK(false, "no, never");'),
    ("cudaThreadSynchronize();", "cudaDeviceSynchronize();"),
]
UNTOUCHED = [
    "auto kind = x.device().type();",
    "f(x.type(), y.type());",
    "// AT_CHECK(x) isn't THCudaCheck\n",
    "// goes on \\\n AT_CHECK(x);\n",
    '/* AT_DISPATCH_ALL_TYPES(x.type(), "f", g)\n#include <THC/THC.h>\n*/',
    'puts("\\" AT_CHECK(x) // ");',
    'auto code = R"x(AT_CHECK(")" cub::Max\n#include <THC/THC.h>\n)x";',
    "MY_AT_CHECK(x); AT_CHECK_2(y); own::AT_CHECK(z);",
    "cub::DeviceReduce::Sum(a); cub::MaxOf b;",
    'THError("%d", n);',
    'AT_DISPATCH_ALL_TYPES(x.type().scalarType(), "f", g);',
    "\n#ifndef AT_CHECK\n#define AT_CHECK TORCH_CHECK\n#endif\n",
    "\n#include <THC/THCAtomics.cuh>\n",
]


@pytest.mark.parametrize("seed", range(40))
def test_only_what_was_removed_changes_however_it_is_mixed_with_its_lookalikes(seed):
    choice = random.Random(seed)
    pieces = choice.choices([*RESPELLED, *((each, each) for each in UNTOUCHED)], k=25)
    gaps = choice.choices([" ", "\n", "\r\n", " /* ' */ ", "\n\xe9;"], k=25)
    before, after = ("".join(piece[side] + gap for piece, gap in zip(pieces, gaps)) for side in (0, 1))
    assert repaired({"a.cu": before}, RENAMING) == {"a.cu": after}
    assert repaired({"a.cu": after}, RENAMING) == {"a.cu": after}


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
@pytest.mark.parametrize("seed", range(40))
def test_any_text_keeps_its_length_as_code_and_survives_every_repair(seed):
    bits = [*"\"'\\\n(){},<>#/* ", 'R"(', "//", "AT_DISPATCH_X(", ".type()", "#include ", "uint8_t", "'''"]
    text = "".join(random.Random(seed).choices(bits, k=300))
    assert len(cxx.code_of(text)) == len(text)
    assert repaired({"a.cu": text, "setup.py": text})["setup.py"] == text
    assert switches.find(Tree({"setup.py": text, "CMakeLists.txt": text})) == []


def test_a_successor_comes_with_its_header_and_lines_keep_their_numbers():
    text = "#define A 1\np = THCudaMalloc(\n  state,\n  THCCeilDiv(n, 8));\n"
    new = repaired({"a.cu": text}, ["rewrite:thc"])["a.cu"]
    opening, code = new.split("#line 2\n")
    assert opening.startswith("#define A 1\n") and "#include <ATen/ceil_div.h>" in opening
    assert "raw_alloc(" in code and code.splitlines()[2] == "  at::ceil_div(n, 8));"


@pytest.mark.parametrize(
    "files",
    [
        {"a.cu": "AT_CHECK(x);", "b.h": "#define AT_CHECK(x) abort()"},
        {"a.cu": "THCCeilDiv(a, b);", "b.h": "template <class T> T THCCeilDiv(T a, T b) { return a; }"},
        {"a.cu": "CHECK_EQ(a, b);", "b.h": "#include <glog/logging.h>"},
        {"a.cu": "#include <THC/THC.h>", "compat/THC/THC.h": ""},
        {"a.cu": 'namespace a {\n#include "b.inl"\n}', "b.inl": "uint32_t x;"},
        {"demo/module.py": "np.float(1)", "README.md": "AT_CHECK(x)"},
    ],
)
def test_what_the_source_provides_for_itself_is_left_alone(files):
    assert repaired(files) == files


def test_a_repair_for_cuda_13_does_nothing_to_a_sibling_cell():
    files = {"a.cu": "reduce(x, cub::Max());"}
    assert "::cuda::maximum<> ()" in repaired(files)["a.cu"]
    assert repaired(files, cuda=12) == files


def test_an_old_copy_of_cub_is_renamed_with_its_users():
    files = {
        "cub/util_namespace.cuh": "namespace cub { CUB_X }",
        "a.cu": "#include <cub/cub.cuh>\ncub::Max m; at::cuda::cub::f(); int cube;",
    }
    assert list(repaired(files).values()) == [
        "namespace own_cub { own_CUB_X }",
        "#include <cub/cub.cuh>\nown_cub::Max m; at::cuda::cub::f(); int cube;",
    ]


def test_setup_py_is_modernised_outside_its_strings_and_comments():
    kept = "# np.int's\nnp.int32, 'np.int', '''\nimport imp\n'''\nimport importlib\n"
    old = (
        "import os, imp\nopen('a', 'rU'), np.float, configparser.SafeConfigParser, 'torch>=1.4.*', 'a==1.*'\n"
    )
    new = "import os, wheelyard_imp as imp\n"
    new += "open('a', 'r'), float, configparser.ConfigParser, 'torch>=1.4', 'a==1.*'\n"
    assert repaired({"setup.py": kept + old}) == {"setup.py": kept + new}


def test_all_that_the_source_evidently_needs_is_proposed_at_once_and_only_once():
    files = {"a.cu": 'AT_DISPATCH_ALL_TYPES(x.type(), "f", g);', "b.cpp": "AT_CHECK(x); THCudaCheck(y);"}
    repairs = proposed(NO_CONVERSION, files)
    assert repairs == ["rewrite:thc", "rewrite:torch-names", "rewrite:dispatch-type"]
    assert proposed(NO_CONVERSION, files, repairs=repairs) is None
    assert proposed("a.cu(3): error: expected a ;", files) is None


@pytest.mark.parametrize(
    "error, text, repairs",
    [
        ("a.h:4:1: error: ‘uint32_t’ does not name a type", "uint32_t x;", ["include:standard"]),
        ("a.h:4:1: error: ‘uintptr_t’ is not a member of ‘std’", "std::uintptr_t x;", ["include:standard"]),
        ('a.h(4): error: identifier "FLT_MAX" is undefined', "x = FLT_MAX;", ["include:standard"]),
        ('a.h(4): error: namespace "thrust" has no member "sort"', "thrust::sort(a);", ["include:thrust"]),
        ('a.h(4): error: identifier "C10_CUDA_CHECK" is undefined', "C10_CUDA_CHECK(a);", ["include:torch"]),
        (NO_CONVERSION, "OWN_DISPATCH(x.type(), f);", ["rewrite:dispatch-overload"]),
        ("a.h:1:10: fatal error: b/c.h: No such file or directory", "", ["include-path:src"]),
        ("a.h:1:10: fatal error: numpy/arrayobject.h: No such file or directory", "", ["provide:numpy"]),
        ("a.h:1:1: error: unused variable ‘x’ [-Werror=unused-variable]", "", ["flags:no-werror"]),
        (
            "FileNotFoundError: [Errno 2] No such file or directory: 'README.md'",
            "",
            ["placeholder:README.md"],
        ),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'requirements.txt'", "", None),
        ("FileNotFoundError: [Errno 2] No such file or directory: '/etc/README'", "", None),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'history.py'", "", None),
        ("ImportError: cannot import name 'x' from 'setuptools.command'", "", ["requires:setuptools<70"]),
        ("a.h:4:1: warning: ‘uint32_t’ was not declared", "uint32_t x;", None),
    ],
)
def test_each_symptom_has_its_repair(error, text, repairs):
    assert proposed(error, {"a.h": text, "src/b/c.h": ""}) == repairs


@pytest.mark.parametrize(
    "module, settings, repairs",
    [
        ("Cython", {}, ["requires:cython"]),
        ("cv2", {}, ["requires:opencv-python-headless"]),
        ("cv2", {"own_packages": ["cv2"]}, ["requires:cv2"]),
        ("some_thing", {}, ["requires:some-thing"]),
        ("some_thing", {"requires": ["Some.Thing<2"]}, ["requires:Some.Thing<2"]),
        ("helpers", {}, None),
        ("compiled", {}, None),
        ("demo", {}, None),
        ("beside", {}, ["python-path:project"]),
        ("Cython", {"only_metadata": True}, ["requires:cython"]),
        ("some_thing", {"only_metadata": True}, ["stand-in:some_thing"]),
        ("cv2", {"only_metadata": True}, ["stand-in:cv2"]),
    ],
)
def test_a_missing_module_is_fetched_only_where_its_name_is_safe(module, settings, repairs):
    files = {"setup.py": "Extension('compiled', [])", "tools/helpers.py": "", "beside.py": ""}
    assert proposed(missing(module), files, **settings) == repairs


def test_a_file_that_a_release_lacks_is_named():
    log = 'a.cu:8:10: fatal error: a.cuh: No such file or directory\n    8 | #include "a.cuh"'
    assert "has no a.cuh" in deciding.hint_for(log, Tree({}, frozenset({"PKG-INFO"})), REQUEST)
    assert not deciding.hint_for(log, Tree({}), REQUEST)


def test_a_standard_in_two_words_is_raised():
    assert flags.portable(["--std", "c++14", "-x", "c++"], "17") == ["--std", "c++17", "-x", "c++"]


def test_what_setup_py_would_miss_next_is_asked_for_too():
    script = "import os, toml\nfrom yaml import load\ntry:\n  import optional\nexcept ImportError:\n  pass"
    assert proposed(missing("toml"), {"setup.py": script}) == ["requires:toml", "requires:pyyaml"]


def test_a_stand_in_serves_a_setup_py():
    code = """if True:
        import wheelyard_stand_ins
        wheelyard_stand_ins.install(["sibling", "json"])
        import json, os
        from sibling.build import Base, folders, get_include
        class Build(Base): pass
        assert ["a"] + folders() == ["a"] and os.path.join(get_include(), "b") and json.loads("1") == 1
    """
    folder = wheelyard_stand_ins.__file__.rpartition("/")[0]
    subprocess.run([sys.executable, "-B", "-c", code], cwd=folder, check=True)


@pytest.mark.parametrize(
    "file, text, found",
    [
        ("setup.py", "if os.getenv('WITH_CUDA'): pass", ["WITH_CUDA=1"]),
        ("setup.py", "on = os.environ.get('USE_GPU', 'no')\nif on.upper() == 'TRUE': pass", ["USE_GPU=TRUE"]),
        ("setup.py", "'A_BUILD_EXT' in os.environ; env_flag('A_CUDA')", ["A_CUDA=1", "A_BUILD_EXT=1"]),
        ("setup.py", "os.getenv('SKIP_CUDA_BUILD', 'TRUE') == 'TRUE'", ["SKIP_CUDA_BUILD=FALSE"]),
        ("setup.py", "to = os.getenv('TARGET', 'cpu')\nif to in ('cuda', 'hip'): pass", ["TARGET=cuda"]),
        ("setup.py", "os.getenv('NO_CUDA'), os.getenv('CUDA_HOME'), os.getenv('CUDA_FAST_MATH')", []),
        ("setup.py", "os.getenv('USE_CUDA', '1'); os.environ['A_CUDA'] = '1' # os.getenv('B_CUDA')", []),
        ("CMakeLists.txt", 'option(A_CUDA "Use (it)" OFF)\noption(A_GPU_TESTS "" OFF)', ["-DA_CUDA=ON"]),
        ("CMakeLists.txt", 'option(CPU_ONLY "" ON)\n# option(A_CUDA "" OFF)', ["-DCPU_ONLY=OFF"]),
        ("CMakeLists.txt", 'set(TO "cpu" CACHE STRING "")\nif(${TO} STREQUAL "cuda")', ["-DTO=cuda"]),
        ("CMakeLists.txt", "if(WITH_CUDA)\nendif()", ["-DWITH_CUDA=ON"]),
        ("third_party/a/CMakeLists.txt", 'option(A_CUDA "" OFF)', []),
        ("pyproject.toml", 'A = {env = "A_CUDA", default = "OFF"}', ["A_CUDA=ON"]),
    ],
)
def test_a_switch_is_found_with_the_value_that_turns_cuda_on(file, text, found):
    assert list(map(str, switches.find(Tree({file: text})))) == found


def test_switches_are_tried_alone_and_then_together_unless_the_operator_has_spoken():
    tree = Tree({"setup.py": "os.getenv('A_CUDA'), os.getenv('CUDA_F16'), os.getenv('B_CUDA')"})

    def after(*repairs, **settings):
        proposal = deciding.next_switch(tree, REQUEST | {"repairs": list(repairs)} | settings, "")
        return proposal and proposal.repairs

    assert after("include:standard") == ["include:standard", "env:A_CUDA=1"]
    assert after("env:A_CUDA=1") == ["env:B_CUDA=1"]
    assert after("env:B_CUDA=1") == ["env:A_CUDA=1", "env:B_CUDA=1"]
    assert after("env:A_CUDA=1", "env:B_CUDA=1") == []
    assert (
        after(env={"A_CUDA": "0"}) == after(config_settings={"cmake.args": "-DA_CUDA=0"}) == ["env:B_CUDA=1"]
    )
    assert after(device_code=False) is after(has_cuda=False) is after(only_metadata=True) is None
    assert deciding.about_switches(tree, REQUEST).endswith("its build also knows CUDA_F16=1")


@pytest.mark.parametrize(
    "asked, kept",
    [
        ("-Wall -Werror a.cpp -Werror=return-type", "-Wall a.cpp -Werror=return-type"),
        ("-Xcompiler -Werror -Xcompiler=-Wall,-Werror,-g -Xptxas -Werror", "-Xcompiler=-Wall,-g"),
        ("--Werror all-warnings -c", "-c"),
        ("-Werror reorder,cross-execution-space-call", "-Werror=cross-execution-space-call"),
    ],
)
def test_warnings_stop_being_errors_unless_they_name_a_mistake(asked, kept):
    assert flags.without_werror(asked.split()) == kept.split()
