"""uv projects, beyond the squares of the table."""

import shlex
import shutil

import pytest

from installers.lab import MATRIX, NEW, OLD, pin
from support import stand_ins
from support.stock import stock_fork

full = pytest.mark.full


@pytest.fixture
def other(lab):
    """A second CUDA build of the new torch. The index has both, as PyTorch's own does."""
    other = "2.7.1+cu128"
    for flavour, cuda in [(NEW, "12.6"), (other, "12.8")]:
        lab.publish(flavour)
        files = {"torch/__init__.py": "from .version import __version__\n"}
        files["torch/version.py"] = f"__version__ = '{flavour}'\ncuda = '{cuda}'\n"
        lab.index.add(stand_ins.wheel("torch", flavour, files))
    return other


def test_the_wheel_follows_torchs_cuda_build_and_comes_back_from_the_cache(lab, other):
    user = lab.project("uv", "kernels", f"torch=={NEW}")
    user.use()
    user.install()
    for before, after in [(NEW, other), (other, NEW)]:
        user.edit(before, after)
        output = user.install()
        user.assert_fits(after)
    assert "Building" not in output


@full
def test_the_wheel_follows_the_extra_that_chooses_torch(lab, other):
    user = lab.project("uv", "kernels")
    extras = f'[project.optional-dependencies]\na = ["torch=={NEW}"]\nb = ["torch=={other}"]\n'
    conflict = '[tool.uv]\nconflicts = [[{extra = "a"}, {extra = "b"}]]\n'
    user.file.write_text(user.file.read_text() + extras + conflict)
    user.use()
    for extra, flavour in [("a", NEW), ("b", other)]:
        user.install("--extra", extra)
        user.assert_fits(flavour)


def test_a_dependencys_dependency_and_a_package_added_later_come_from_the_yard(lab):
    lab.publish(OLD)
    later = lab.publish(OLD, "more-kernels")
    user = lab.project("uv", "plain")
    user.use()
    user.run("uv", "add", "model", pin(OLD))
    user.assert_fits(OLD)
    assert not user.has("more_kernels")
    user.run("uv", "add", "more-kernels")
    assert user.built("more_kernels") == later["built"]
    assert "kernels" not in lab.index.asked


def test_requirements_that_differ_by_torch_stop_uv_and_the_printed_command_mends_them(lab):
    needs = {OLD: "runtime-cu12", NEW: "runtime-cu13"}
    for flavour, name in needs.items():
        lab.index.add(stand_ins.wheel(name, "1.0", {f"{name.replace('-', '_')}.py": ""}))
        lab.publish(flavour, requires=[name])
    user = lab.project("uv", "kernels", pin(OLD))
    user.use()
    user.install()
    for before, after in [(OLD, NEW), (NEW, OLD)]:
        user.edit(pin(before), pin(after))
        # The stand-in has the requirements of one of the wheels, and uv may have that wheel in its cache.
        output = user.install(status=1)
        assert f"needs {needs[after]}" in output
        (line,) = (line for line in output.splitlines() if line.strip().startswith("uvx "))
        user.run(*shlex.split(line))
        user.install()
        user.assert_fits(after)
        assert [user.has(needs[one].replace("-", "_")) for one in (before, after)] == [False, True]


@full
def test_the_command_gets_a_rebuilt_or_yanked_wheel_out_of_everyones_cache(lab):
    first = lab.publish(OLD)
    user = lab.project("uv", "kernels", pin(OLD))
    user.use()
    colleague = user.colleague()
    colleague.install()

    def pull():
        user.use()
        for file in (user.file, user.lock):
            shutil.copy(file, colleague.folder)
        colleague.install("--locked")
        return colleague.built()

    second = lab.publish(OLD)
    assert pull() == second["built"]
    lab.wheelyard.run("yank", second["wheel"], "--reason", "wrong results")
    assert pull() == first["built"]


def test_settings_that_name_one_torch_are_replaced_and_so_is_their_wheel(lab):
    lab.publish(OLD)
    lab.publish(NEW)
    user = lab.project("uv", "kernels", pin(OLD))
    index = f"{lab.url}/whl/torch-{OLD}/simple/"
    earlier = f'[tool.uv]\nno-build-package = ["kernels"]\n[[tool.uv.index]]\nurl = "{index}"\n'
    user.file.write_text(user.file.read_text() + earlier)
    user.install()
    lab.publish(OLD, version="2.0")
    output = user.use()
    assert "uninstalling kernels 1.0" in output and "A colleague whose .venv is older" in output
    assert "/whl/" not in user.file.read_text() + user.lock.read_text()
    assert "/kernels-1.0." in user.lock.read_text()
    user.edit(pin(OLD), pin(NEW))
    user.install()
    user.assert_fits(NEW)


def test_a_private_yard_works_from_netrc_or_uvs_variable_and_no_token_is_written(lab):
    lab.publish(OLD)
    token = lab.wheelyard.json("token", "create", "reader", "--scope", "read")["token"]
    lab.serve("--private")
    user = lab.project("uv", "kernels", pin(OLD))
    output = user.run(*user.use_line(address=lab.url.replace("//", f"//token:{token}@")))
    assert token not in output + user.file.read_text() + user.lock.read_text()
    assert "401" in user.fails("uv", "sync", "--no-cache")
    user.install(UV_INDEX_WHEELYARD_USERNAME="token", UV_INDEX_WHEELYARD_PASSWORD=token)
    user.assert_fits(OLD)
    colleague = user.colleague()
    (colleague.home / ".netrc").write_text(f"machine 127.0.0.1 login token password {token}\n")
    colleague.install("--locked")
    colleague.assert_fits(OLD)


@full
def test_a_fork_comes_only_for_its_pin(lab):
    stock_fork(lab.wheelyard, "kernels", "1.1+lab", OLD)
    lab.publish(OLD)
    user = lab.project("uv", "kernels==1.1+lab", pin(OLD))
    user.use()
    assert "kernels==1.1+lab" in user.install()
    user.edit("kernels==1.1+lab", "kernels")
    user.use()
    user.install()
    user.assert_fits(OLD)
    assert "~lab" not in user.file.read_text()


@full
def test_from_a_member_the_workspace_is_set_up_and_its_own_package_stays_its_own(lab):
    lab.publish(OLD)
    user = lab.project("uv", pin(OLD))
    root = user.folder
    user.file.write_text(user.file.read_text() + '[tool.uv.workspace]\nmembers = ["parts/*"]\n')
    for name, needs in [("trainer", '"kernels"'), ("more-kernels", "")]:
        (root / "parts" / name).mkdir(parents=True)
        text = f'[project]\nname = "{name}"\nversion = "1"\ndependencies = [{needs}]\n'
        (root / "parts" / name / "pyproject.toml").write_text(text)
    user.folder = root / "parts/trainer"
    assert "keep the source that the project gives them: more-kernels" in user.use()
    assert "wheelyard" not in (user.folder / "pyproject.toml").read_text()
    user.install("--all-packages")
    user.assert_fits(OLD)


@full
@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("uv.toml", "# uv reads this file in place of [tool.uv].\n"),
        (
            "pyproject.toml",
            '[tool.uv]\nno-build-isolation-package = ["kernels"]\n'
            'extra-build-dependencies = {Kernels = ["torch==2.6.0", "plain"]}\n',
        ),
    ],
    ids=["uv.toml", "settings-for-compiling"],
)
def test_a_projects_other_settings_do_not_stop_the_wheel_from_following_torch(lab, file, text):
    lab.publish(OLD)
    lab.publish(NEW)
    user = lab.project("uv", "kernels", pin(OLD))
    with (user.folder / file).open("a") as stream:
        stream.write(text)
    user.use()
    user.install()
    user.edit(pin(OLD), pin(NEW))
    user.install()
    user.assert_fits(NEW)


@full
def test_a_build_without_isolation_is_refused_since_it_sees_the_torch_before(lab):
    lab.publish(OLD)
    lab.publish(NEW)
    user = lab.project("uv", "kernels", pin(OLD))
    user.use()
    user.install()
    user.edit(pin(OLD), pin(NEW))
    assert "leave out --no-build-isolation" in user.install("--no-build-isolation", status=1)
    user.install()
    user.assert_fits(NEW)


def test_with_the_yard_down_other_packages_install_and_cached_wheels_too(lab):
    lab.publish(OLD)
    unrelated, user = lab.project("uv", pin(OLD)), lab.project("uv", "kernels", pin(OLD))
    for one in (unrelated, user):
        one.use()
    user.install()
    lab.go_down()
    unrelated.run("uv", "add", "plain")
    shutil.rmtree(user.folder / ".venv")
    user.install()
    user.assert_fits(OLD)
    user.run("uv", "pip", "install", "--python", user.python, "plain")
    assert unrelated.has("plain") and user.has("plain")


@full
def test_a_wait_is_announced_on_the_terminal_which_uv_would_keep_silent(lab):
    lab.publish(NEW)
    user = lab.project("uv", "kernels", pin(OLD))
    user.use()
    in_terminal = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(['uv', 'sync'])))"
    output = lab.play_build(user.start("python", "-c", in_terminal), OLD)
    assert f"the yard is building kernels 1.0 for torch {OLD}" in output and f"{lab.url}/#/" in output


@full
def test_a_wheel_that_no_gpu_here_could_run_is_not_waited_for(lab):
    lab.publish(NEW)
    lab.wheelyard.write_matrix(f"{MATRIX}gpus: [9.0]\n")
    user = lab.project("uv", "kernels", pin(OLD))
    stand_ins.give_gpu(user, "7.5")
    user.use()
    assert "WHEELYARD_ANY_GPU=1" in user.install(status=1)


def test_twice_changes_nothing_a_failure_changes_nothing_and_off_undoes_it(lab):
    lab.publish(OLD)
    user = lab.project("uv", "kernels", "absent")
    before = user.file.read_text()
    assert "absent" in user.use(status=1)
    assert (user.file.read_text(), user.lock.exists()) == (before, False)

    user.edit(', "absent"', "")
    before = user.file.read_text()
    user.use()
    once = user.file.read_text(), user.lock.read_text()
    assert once[0].startswith(before)
    script = user.use_line()[:5]
    user.run(*script, "use", "--project")
    assert (user.file.read_text(), user.lock.read_text()) == once
    user.use("--off")
    assert user.file.read_text().strip() == before.strip()
