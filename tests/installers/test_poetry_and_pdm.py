"""Poetry and PDM projects, beyond the squares of the table."""

import shutil
import sys

import pytest

from installers.lab import NEW, OLD, REASON, pin
from support import stand_ins
from support.stock import stock_fork

pytestmark = [pytest.mark.full, pytest.mark.parametrize("tool", ["poetry", "pdm"])]


def test_an_upgrade_keeps_the_version_swaps_the_requirements_and_reaches_a_colleague(lab, tool):
    """The project needs kernels only through `model`."""
    for flavour, name in [(OLD, "runtime-cu12"), (NEW, "runtime-cu13")]:
        lab.index.add(stand_ins.wheel(name, "1.0", {f"{name.replace('-', '_')}.py": ""}))
        lab.publish(flavour, requires=[name])
    lab.index.files.pop("kernels-2.0.tar.gz")
    lab.index.files.pop("kernels-1.0.tar.gz")
    lab.index.add(stand_ins.wheel("kernels", "1.0", {"kernels.py": "BUILT = 'public'"}, ["torch"]))
    user = lab.project(tool, "model", pin(OLD))
    user.use()
    user.assert_fits(OLD)
    colleague = user.colleague()
    colleague.install()

    for flavour in (OLD, NEW):
        lab.publish(flavour, version="2.0")
    user.edit(pin(OLD), pin(NEW))
    user.use()
    for file in (user.file, user.lock):
        shutil.copy(file, colleague.folder)
    colleague.use()
    for one in (user, colleague):
        one.assert_fits(NEW)
        assert one.has("runtime_cu13")
        assert "kernels-1.0-" in one.lock.read_text() and '"runtime-cu12' not in one.lock.read_text()
    assert (colleague.file.read_text(), colleague.lock.read_text()) == (
        user.file.read_text(),
        user.lock.read_text(),
    )
    assert "# The study's own comment." in user.file.read_text() and "2-6-0" not in user.file.read_text()


def test_a_failed_upgrade_leaves_the_project_and_its_environment_as_they_were(lab, tool):
    lab.publish(OLD)
    user = lab.project(tool, "kernels", pin(OLD))
    user.use()
    user.edit(pin(OLD), pin(NEW))
    before = user.file.read_text(), user.lock.read_text()
    assert REASON in lab.play_build(user.start(*user.use_line()), NEW, succeeds=False)
    assert (user.file.read_text(), user.lock.read_text()) == before
    user.assert_fits(OLD)


def test_the_command_takes_a_rebuilt_wheel_from_a_private_yard_and_off_undoes_it(lab, tool):
    lab.publish(OLD)
    token = lab.wheelyard.json("token", "create", "reader", "--scope", "read")["token"]
    lab.serve("--private")
    user = lab.project(tool, "kernels", pin(OLD))
    before = user.file.read_text()
    line = user.use_line(address=lab.url.replace("//", f"//token:{token}@"))
    user.run(*line)
    rebuilt = lab.publish(OLD)
    user.run(*line)
    assert user.built() == rebuilt["built"]
    assert token not in user.file.read_text() + user.lock.read_text()
    user.run(*line[:5], "use", "--off", "--project")
    assert user.file.read_text().strip() == before.strip()


EARLIER = {
    "poetry": """
[tool.poetry]
package-mode = false
source = [{{name = "all", url = "{public}"}}, {{name = "yard", url = "{yard}", priority = "explicit"}}]

[tool.poetry.dependencies]
python = "~3.{minor}"
torch = "2.6.0"
kernels = {{version = "^1.0", source = "yard"}}  # fast
""",
    "pdm": """
[project]
name = "study"
version = "1"
requires-python = "==3.{minor}.*"
dependencies = ["torch==2.6.0", "kernels"]  # fast

[tool.pdm]
distribution = false
source = [
  {{name = "pypi", url = "{public}"}},
  {{name = "yard", url = "{yard}", include_packages = ["kernels"]}},
]
""",
}


def test_a_source_that_was_written_by_hand_is_taken_over(lab, tool):
    lab.publish(OLD)
    lab.publish(NEW)
    user = lab.user(tool=tool)
    addresses = {"public": f"{lab.index.url}/simple/", "yard": f"{lab.url}/whl/torch-{OLD}/simple/"}
    user.file.write_text(EARLIER[tool].format(minor=sys.version_info.minor, **addresses))
    user.install()
    user.edit('2.6.0"', '2.7.1"')
    user.use()
    user.assert_fits(NEW)
    assert "# fast" in user.file.read_text() and OLD not in user.file.read_text()


def test_a_fork_comes_for_its_pin(lab, tool):
    fork = stock_fork(lab.wheelyard, "kernels", "1.1+lab", OLD)
    lab.publish(OLD)
    user = lab.project(tool, "kernels==1.1+lab", pin(OLD))
    user.use()
    assert fork in user.lock.read_text()
    assert list(user.folder.glob(".venv/lib/*/site-packages/kernels-1.1+lab.dist-info"))


def with_own_environment(user, *wheels):
    """Makes the project's .venv by hand, before there is a lock."""
    user.run("uv", "venv", "-q", ".venv")
    (user.site,) = user.folder.glob(".venv/lib/*/site-packages")
    for wheel in wheels:
        user.unpack(wheel)


def test_an_unlocked_project_keeps_its_torch_and_hears_of_its_editable_install(lab, tool):
    lab.publish(OLD)
    lab.publish(NEW)
    user = lab.project(tool, "kernels", "torch>=2.4")
    origin = '{"url": "file:///my/kernels", "dir_info": {"editable": true}}'
    editable = stand_ins.wheel("kernels", "1.0", {"kernels-1.0.dist-info/direct_url.json": origin})
    with_own_environment(user, stand_ins.torch("2.6.0", "12.4"), editable)
    assert "your own build or editable install from file:///my/kernels" in user.use()
    user.assert_fits(OLD)
    assert "2.7.1" not in user.lock.read_text() and "==2.6.0" not in user.file.read_text()


def test_a_torch_that_cannot_be_locked_is_replaced_only_on_request(lab, tool):
    lab.publish(NEW)
    user = lab.project(tool, "kernels", "torch>=2.4")
    with_own_environment(user, stand_ins.torch("2.5.1", "12.4"))
    before = user.file.read_text()
    assert f"again with --torch {NEW}" in user.use(status=1)
    assert (user.file.read_text(), user.lock.exists(), user.version("torch")) == (before, False, "2.5.1")
    user.use("--torch", NEW)
    user.assert_fits(NEW)
