"""Cells that need other cells, and dependencies that have only a source release."""

import re

import pytest

from support import stand_ins
from support.builds import cells, matrix, plain, write_package
from support.cuda_packages import has_note, unpack
from support.projects import begin_matrix, repository, source_release


def needing(folder, *needs, **options):
    write_package(folder, folder.name, setup_arguments=f"install_requires={list(needs)}", **options)
    return plain(folder.name)


@pytest.mark.full
def test_a_cycle_and_a_failed_dependency_block_a_cell_and_say_so(builder, extra_index, tmp_path):
    # The index's package would bring in a stranger's of the same name.
    extra_index.add(stand_ins.wheel("between", "1.0", requires=["ydep"]))
    extra_index.add(stand_ins.wheel("ydep", "9.0"))
    builder.write_matrix(
        matrix(needing(tmp_path / "yapp", "between>=1,<1.0.1"), needing(tmp_path / "ydep", "yapp"))
    )
    output = builder.run("build", "yapp", status=1).stdout
    assert "cycle: ydep needs yapp needs ydep" in output
    assert {cell["work_state"] for cell in cells(builder).values()} == {"blocked"}

    needing(tmp_path / "ydep", code="#error not yet\n")
    assert "it needs ydep 1.0: that cell has failed" in builder.run("build", status=1).stdout

    needing(tmp_path / "ydep")
    builder.run("build", "yapp")
    assert has_note(cells(builder)["yapp"], "needs ydep 1.0", "from this yard")
    assert "between" in extra_index.asked and "ydep" not in extra_index.asked


@pytest.mark.full
def test_a_wheel_is_compiled_again_when_a_header_of_its_dependency_changes(builder, tmp_path):
    write_package(tmp_path / "yapp", "yapp", "import ydep\nprint('it says', ydep.answer)")
    builder.write_matrix(matrix(plain("yapp", "requires: [ydep]"), needing(tmp_path / "ydep", answer="1")))
    builder.run("build")
    needing(tmp_path / "ydep", answer="2")
    assert cells(builder)["yapp"]["wheel_state"] == "stale"
    builder.run("build")
    assert "it says 2" in builder.run("logs", "yapp").stdout


@pytest.mark.full
def test_a_requirement_by_url_becomes_the_yards_wheel(builder, tmp_path):
    begin_matrix(builder)
    url = repository(tmp_path / "ydep", "ydep")
    added = builder.json("add", repository(tmp_path / "yapp", "yapp", [f"ydep @ {url}"]))["packages"]
    assert [line["reason"] for line in added] == [None, "yapp needs it"]
    builder.run("build")
    (metadata,) = unpack(builder, cells(builder)["yapp"]).glob("*/METADATA")
    assert re.findall("Requires-Dist: (.*)", metadata.read_text()) == ["ydep==1.0"]


@pytest.mark.full
def test_a_source_release_is_built_once_and_a_broken_one_is_named(builder, extra_index, tmp_path):
    extra_index.add(source_release("yard_ply", "0.9"))
    extra_index.add(source_release("yard_bad", "1.0", "raise OSError('no SDK here')"))
    entries = [
        needing(tmp_path / name, need)
        for name, need in {"ya": "yard-ply", "yb": "yard-ply", "yc": "yard-bad"}.items()
    ]
    builder.write_matrix(matrix(*entries))
    output = builder.run("build", "--cores", "1", status=1).stdout
    assert "its dependency yard-bad 1.0 does not build" in output and "no SDK here" in output
    logs = [builder.run("logs", name).stdout for name in ("ya", "yb")]
    assert sum("building yard-ply 0.9" in log for log in logs) == 1
