"""scripts/check-layers, on tiny trees."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check-layers"
CLEAN = {
    "CMakeLists.txt": "add_layer(base LIBRARIES fmt::fmt)\nadd_layer(app USES base\n  LIBRARIES fmt::fmt)\n",
    "base/text.hpp": "#include <nlohmann/json_fwd.hpp>\nstruct Text {\n  struct Part {};\n};\n",
    "base/text.cpp": '#include "base/text.hpp"\n#include <nlohmann/json.hpp>\nstruct Local {};\n',
    "app/main.cpp": '#include "app/net/socket.hpp"\n#include "app/web/pages/home.hpp"\nstruct Local {};\n',
    "app/net/socket.hpp": '#include "base/text.hpp"\nstruct Text;\nclass Socket {\n  struct Part {};\n};\n',
    "app/web/pages/home.hpp": '#include "app/net/socket.hpp"\n#include "app/web/parts/button.hpp"\n',
    "app/web/parts/button.hpp": "",
    "app/options.hpp": "",
}


def check(root, files):
    """Runs the script on the clean tree with these files added."""
    for name, text in {**CLEAN, **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True, timeout=60)


def faults(root, files):
    done = check(root, files)
    assert done.returncode == 1
    lines = done.stderr.splitlines()
    assert all(line.startswith("error: ") for line in lines), done.stderr
    return [line.removeprefix("error: ") for line in lines]


def test_a_clean_tree_passes(tmp_path):
    done = check(tmp_path, {})
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_an_include_from_a_layer_that_is_not_used_fails(tmp_path):
    files = {
        "CMakeLists.txt": CLEAN["CMakeLists.txt"] + "add_layer(tool USES base)\n",
        "tool/run.cpp": '#include "base/text.hpp"\n#include "app/options.hpp"\n',
    }
    assert faults(tmp_path, files) == [
        "tool/run.cpp includes app/options.hpp, and may include only from tool, base"
    ]


@pytest.mark.parametrize(
    ("file", "header", "way_back"),
    [
        ("app/net/a.cpp", "app/web/parts/button.hpp", "app/web/pages/home.hpp includes app/net/socket.hpp"),
        (
            "app/web/parts/a.cpp",
            "app/web/pages/home.hpp",
            "app/web/pages/home.hpp includes app/web/parts/button.hpp",
        ),
        ("app/net/a.cpp", "app/options.hpp", "app/main.cpp includes app/net/socket.hpp"),
    ],
    ids=["siblings at depth 2", "siblings at depth 3", "a folder and its subfolder"],
)
def test_a_cycle_fails(tmp_path, file, header, way_back):
    (fault,) = faults(tmp_path, {file: f'#include "{header}"\n'})
    title, includes = fault.split(": ")
    assert title == "folders form a cycle"
    assert set(includes.split("; ")) == {f"{file} includes {header}", way_back}


@pytest.mark.parametrize("library", ["boost/asio.hpp", "nlohmann/json.hpp", "yaml-cpp/yaml.h"])
def test_a_slow_library_in_a_header_fails(tmp_path, library):
    (fault,) = faults(tmp_path, {"app/slow.hpp": f"#pragma once\n#include <{library}>\n"})
    assert fault.startswith("app/slow.hpp includes a library that is slow to compile")


@pytest.mark.parametrize("twin", ["struct Text {", "class Text : public Socket {", "enum class Text {"])
def test_two_types_of_one_name_fail(tmp_path, twin):
    assert faults(tmp_path, {"app/twin.hpp": twin + "};\n"}) == [
        "both app/twin.hpp and base/text.hpp define Text"
    ]
