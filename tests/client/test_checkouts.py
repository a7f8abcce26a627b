"""Repositories and folders get the yard's build of that very commit, or a compile. Never the stock wheel."""

import io
import json
import shutil
import subprocess
import tarfile

import pytest

from support import stand_ins
from support.environments import NEWEST_PIP, OLDEST_PIP
from support.stand_ins import give_toolkit
from wheelyard.checkout import Edited, published_commit

FORK = "1.0+lab.f12ab3"
INSTALL = ["install", "--no-build-isolation"]
full = pytest.mark.full


def git(folder, *arguments):
    options = ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "protocol.file.allow=always"]
    done = subprocess.run(["git", *options, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def make_upstream(folder, files):
    write(folder, {**files, ".gitignore": "*.h\nbuild/\n"})
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "first")
    git(folder, "tag", "v1")
    return folder


def clone(env, name="kernels", guesses=True):
    """Makes `upstream` and its clone `checkout`, and returns the clone."""
    (env.bin / "git").symlink_to(shutil.which("git"))
    make_upstream(env.folder / "upstream", stand_ins.extension_files(name, "1.0", guesses))
    git(env.folder, "clone", "-q", "upstream", "checkout")
    git(env.folder / "checkout", "remote", "set-url", "origin", remote(env))
    write(env.folder, {".gitconfig": f'[url "file://{env.folder}/upstream"]\ninsteadOf = {remote(env)}\n'})
    return env.folder / "checkout"


def remote(env):
    """The address under which git finds `upstream`."""
    return f"{env.variables['http_proxy']}/lab/kernels"


def compiled(env, name="kernels"):
    """The kernel's text, if the installed package was compiled here."""
    file = env.site / f"{name}.built"
    return file.read_text() if file.exists() else None


@pytest.mark.parametrize("pip", [pytest.param(OLDEST_PIP, marks=full), NEWEST_PIP])
def test_a_repository_gets_the_yards_build_of_that_commit(make_env, yard, pip):
    env = make_env(pip=pip, torch=None)
    commit, url = git(clone(env), "rev-parse", "HEAD"), f"git+{remote(env)}"
    yard.allows, yard.script = ("kernels", FORK), [{"work_state": "queued", "queue_position": 1}]
    (env.folder / "needs.txt").write_text(f"{url}@v1\ntorch==2.7.0\n")
    env.pip("install", "-r", "needs.txt")
    assert [(one["source"], one["flavour"]) for one in yard.requests] == [(f"{url}@{commit}", "2.7.0+cu126")]
    assert (env.version("kernels"), env.journal()) == (FORK, [])
    (origin,) = env.site.glob("kernels-*.dist-info/direct_url.json")
    assert json.loads(origin.read_text())["vcs_info"]["commit_id"] == commit


def test_a_clean_checkout_does_too_and_may_leave_torch_open(make_env, yard):
    env = make_env(torch=None)
    commit = git(clone(env), "rev-parse", "HEAD")
    yard.allows = ("kernels", FORK)
    env.pip("install", "./checkout")
    assert [one["source"] for one in yard.requests] == [f"git+{remote(env)}@{commit}"]
    assert (env.version("kernels"), env.version("torch"), env.journal()) == (FORK, "2.6.0", [])


def test_a_repository_meets_a_range_and_is_cloned_once(make_env, yard):
    env = make_env(torch=None)
    clone(env)
    yard.allows = ("kernels", FORK)
    output = env.pip("install", f"kernels @ git+{remote(env)}", "kernels>=1")
    assert (env.version("kernels"), output.count("git clone")) == (FORK, 1)


@full
def test_a_setup_py_that_fails_early_without_a_toolkit_is_explained(env):
    write(clone(env), {"setup.py": "sources = ['a.cu']\nprint(bare_metal_version)"})
    assert "no CUDA toolkit, which is the likely cause" in env.pip(*INSTALL, "./checkout", status=1)


def test_a_ref_that_the_yard_lists_serves_only_at_the_same_commit(env, yard):
    commit, source = git(clone(env), "rev-parse", "HEAD"), f"git+{remote(env)}@v1"
    yard.sources[source], yard.allows = ("kernels", "1.0", commit), "it waits for an admin's approval"
    env.pip(*INSTALL, f"kernels @ {source}")
    assert (env.build_tag("kernels")[0], env.journal(), yard.requests) == ("1", [], [])

    write(env.folder / "upstream", {"csrc/kernel.cu": "moved"})
    git(env.folder / "upstream", "commit", "-qam", "second")
    git(env.folder / "upstream", "tag", "-f", "v1")
    give_toolkit(env)
    assert "it waits for an admin's approval" in env.pip(*INSTALL, f"kernels @ {source}")
    assert compiled(env) == "moved"


def test_a_path_of_this_machine_gets_a_build_only_from_a_yard_that_has_it(env, yard):
    commit, url = git(clone(env), "rev-parse", "HEAD"), f"git+file://{env.folder}/upstream"
    git(env.folder, "clone", "-q", "checkout", "second")
    yard.allows = "it waits for an admin's approval"
    give_toolkit(env)
    for place in (url, "./second"):
        assert "is a path of this machine" in env.pip(*INSTALL, place)
    assert compiled(env) and yard.requests == []
    yard.sources[f"{url}@{commit}"] = ("kernels", FORK, commit)
    env.pip(*INSTALL, url)
    assert env.version("kernels") == FORK


def test_a_dry_run_of_a_repository_asks_for_nothing(env, yard):
    clone(env)
    yard.allows = ("kernels", FORK)
    assert "Would install kernels-1.0" in env.pip(*INSTALL, "--dry-run", "./checkout")
    assert yard.requests == yard.guesses == []


def uncommitted(checkout):
    write(checkout, {"csrc/kernel.cu": "edited"})
    return "./checkout"


def unpushed(checkout):
    uncommitted(checkout)
    git(checkout, "commit", "-qam", "mine")
    return "./checkout"


def unpacked(checkout):
    _, data = stand_ins.sdist("kernels", "1.0", stand_ins.extension_files("kernels", "1.0", True))
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        archive.extractall(checkout / "build")
    uncommitted(checkout / "build/kernels-1.0")
    return "./checkout/build/kernels-1.0"


def repacked(checkout):
    files = {**stand_ins.extension_files("kernels", "1.0", True), "csrc/kernel.cu": "edited"}
    name, data = stand_ins.sdist("kernels", "1.0", files)
    (checkout / name).write_bytes(data)
    return f"./checkout/{name}"


@pytest.mark.parametrize(
    ("edit", "guesses", "command"),
    [
        (uncommitted, True, "pip install --no-build-isolation"),
        (unpushed, False, "pip install --no-build-isolation"),
        (unpacked, True, "uv pip install --no-build-isolation"),
        (repacked, True, "pip install --no-build-isolation"),
        pytest.param(unpushed, True, "pip install", marks=full),
        pytest.param(uncommitted, False, "pip install", marks=full),
        pytest.param(unpacked, True, "pip install --no-build-isolation", marks=full),
        pytest.param(repacked, True, "uv pip install --no-build-isolation", marks=full),
    ],
)
def test_edits_are_compiled_and_stay(env, yard, index, edit, guesses, command):
    place = edit(clone(env, guesses=guesses))
    env.unpack((None, yard.wheels[0]["_data"]))
    yard.allows = ("kernels", FORK)
    give_toolkit(env)
    env.run(*command.split(), place)
    assert (compiled(env), env.build_tag("kernels")) == ("edited", "")
    assert yard.requests == yard.guesses == index.refused == []
    assert "kernels" not in env.client("doctor")  # so `sync` leaves it too
    env.client("install", "--installer", "uv", "kernels")
    assert compiled(env) == "edited"


@full
@pytest.mark.parametrize("pip", [OLDEST_PIP, NEWEST_PIP])
def test_an_editable_install_is_compiled_even_without_edits(make_env, yard, pip):
    env = make_env(pip=pip)
    clone(env)
    yard.allows = ("kernels", FORK)
    assert "this machine has no CUDA toolkit" in env.pip(*INSTALL, "-e", "./checkout", status=1)
    give_toolkit(env)
    env.pip(*INSTALL, "-e", "./checkout")
    assert (env.version("kernels"), yard.requests, yard.guesses) == ("1.0", [], [])


@full
@pytest.mark.parametrize("edit", [uncommitted, unpushed, unpacked])
def test_a_setup_py_that_is_run_by_hand_compiles_its_edits(env, yard, edit):
    folder = env.folder / edit(clone(env))
    give_toolkit(env)
    env.run("/bin/sh", "-c", f"cd {folder} && python setup.py bdist_wheel")
    env.unpack((None, next(folder.glob("dist/*.whl")).read_bytes()))
    assert (compiled(env), yard.guesses) == ("edited", [])


def test_edits_of_a_package_that_is_not_the_yards_are_compiled_too(env, index):
    give_toolkit(env)
    env.pip(*INSTALL, uncommitted(clone(env, "theirs")))
    assert (compiled(env, "theirs"), index.refused) == ("edited", [])


@pytest.mark.parametrize("guesses", [True, pytest.param(False, marks=full)])
def test_without_a_toolkit_edits_stop_with_a_sentence(env, guesses):
    output = env.pip(*INSTALL, uncommitted(clone(env, guesses=guesses)), status=1)
    assert "is compiled here, because csrc/kernel.cu is edited" in output
    assert "kernels has to be compiled here, and this machine has no CUDA toolkit" in output
    assert "Traceback" not in output
    assert env.version("kernels") is None


@full
def test_the_indexs_own_archive_still_gets_the_wheel_from_disk(env, index):
    (env.folder / "kernels-1.0.tar.gz").write_bytes(index.files["kernels-1.0.tar.gz"])
    env.pip(*INSTALL, "./kernels-1.0.tar.gz")
    assert "cu124torch2.6.0" in env.build_tag("kernels")


@full
def test_where_the_client_cannot_enter_the_build_it_stops(make_env, yard):
    env = make_env(use=False)
    (env.folder / "needs.txt").write_text(uncommitted(clone(env)))
    output = env.client("install", "-r", "needs.txt", status=1, WHEELYARD_URL=yard.url)
    assert f"Run `python -m wheelyard use {yard.url}` first" in output
    assert env.journal() == []


@pytest.fixture
def checkout(tmp_path):
    """With its package in a subdirectory, and a submodule."""
    make_upstream(tmp_path / "library", {"a.cuh": "a"})
    upstream = make_upstream(tmp_path / "upstream", {"ext/setup.py": "", "shared.cuh": "a"})
    git(upstream, "submodule", "add", "-q", "../library", "library")
    git(upstream, "commit", "-qm", "second")
    git(tmp_path, "clone", "-q", "--recursive", "upstream", "checkout")
    return tmp_path / "checkout"


def test_leftovers_are_no_edits_and_a_password_stays_here(checkout):
    leftovers = [
        "ext/build/a.o",
        "ext/a.egg-info/PKG-INFO",
        "ext/__pycache__/a.pyc",
        "env/pyvenv.cfg",
        "env/a.py",
    ]
    write(checkout, dict.fromkeys(leftovers, ""))
    git(checkout, "remote", "set-url", "origin", "https://me:secret@example.org/lab/kernels.git")
    commit = published_commit(checkout / "ext")
    assert commit.hash == git(checkout, "rev-parse", "HEAD")
    assert [commit.source(url, "v2") for url in commit.urls] == [
        "git+https://example.org/lab/kernels.git@v2#subdirectory=ext"
    ]
    git(checkout, "remote", "set-url", "origin", "git@example.org:lab/kernels")
    assert published_commit(checkout / "ext").urls[0] == "https://example.org/lab/kernels"


@pytest.mark.parametrize(
    ("file", "then", "reason"),
    [
        ("shared.cuh", "update-index --assume-unchanged shared.cuh", "../shared.cuh is edited"),
        ("shared.cuh", "update-index --skip-worktree shared.cuh", "../shared.cuh is edited"),
        ("ext/new.cu", "add .", "new.cu is not in its commit"),
        ("ext/ignored.h", "status", "ignored.h is not in its commit"),
        ("library/a.cuh", "config submodule.library.ignore all", "../library/a.cuh is edited"),
        ("library/ignored.h", "status", "../library/ignored.h is not in its commit"),
        ("library/a.cuh", "-C library commit -am mine", "../library is edited"),
        ("shared.cuh", "commit -am mine", "is not pushed"),
    ],
)
def test_hidden_edits_are_found(checkout, file, then, reason):
    write(checkout, {file: "b"})
    git(checkout, *then.split())
    with pytest.raises(Edited, match=reason):
        published_commit(checkout / "ext")
