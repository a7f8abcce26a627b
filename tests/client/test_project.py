"""`use --project` on files as people write them. tests/installers runs it with the real tools."""

import codecs
from pathlib import Path

import pytest

from support.environments import download
from wheelyard.messages import BadInput, Stop
from wheelyard.project import command, toml_file, uv
from wheelyard.project.layout import find_project
from wheelyard.project.metadata import Metadata
from wheelyard.project.programs import Program

HEAD = '# Our study.\n[project]\nname = "study"\t# its name\ndependencies = [\n  "kernels",  # fast\n]\n'
LAYOUTS = {
    "bare": "",
    "tables apart": """
[tool.uv]
package = false

# About ruff.
[tool.ruff]
fix = true

[tool.uv.sources]
a = {path = "a"}  # near

[build-system]
requires = []

[[tool.uv.index]]  # CUDA
name = "pt"
url = "http://127.0.0.1/pt"
""",
    "only inner tables": '[tool.uv.sources]\ntorch = {index = "pt"}\n\n# About ruff.\n[tool.ruff]\n',
    "other tools": '[tool.a]\nb = """\n# Text.\n[c]\n"""\nd = [\n  # One.\n  [1]\n]\n',
    "inline": '[tool.uv]\nindex = [{name = "pt", url = "x"}]  # CUDA\nsources = {torch = {index = "pt"}}\n',
    "dotted": '[tool.uv]\nsources.torch = {index = "pt"}  # CUDA\nextra-build-variables.kernels.JOBS = "2"\n',
    "one line": "[tool]\nuv = {package = false}  # a script\n",
    "own headers": '[tool.uv]\nconstraint-dependencies = [\n  # Why.\n  "numpy<2",  # old\n]\n'
    '[tool.uv.extra-build-variables.kernels]\nJOBS = "2"  # few\n',
}


@pytest.fixture
def set_up(tmp_path, tmp_path_factory, monkeypatch, yard):
    """Runs the command on a file with this content, and returns what it leaves. uv does nothing."""
    monkeypatch.syspath_prepend(download("tomlkit", tmp_path_factory.getbasetemp())[1])
    monkeypatch.setattr(Program, "output", lambda *_: "")
    monkeypatch.setenv("UV", "true")
    monkeypatch.chdir(tmp_path)

    def run(content, address=yard.url):
        (tmp_path / "pyproject.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        command.set_up(address, None, None)
        return (tmp_path / "pyproject.toml").read_bytes()

    return run


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_keeps_its_text_and_gains_the_settings(set_up, yard, layout):
    before = HEAD + LAYOUTS[layout]
    after = set_up(before).decode()
    characters = iter(after)
    assert all(one in characters for one in before), after
    assert all(line in after for line in before.splitlines() if line.startswith(("#", "["))), after
    assert "\n\n# About ruff.\n[tool.ruff]" in after or "About" not in before, after
    settings = toml_file._loads(after)["tool"]["uv"]
    assert settings["index"][-1] == {
        "name": "wheelyard",
        "url": f"{yard.url}/any-torch/simple/",
        "explicit": True,
    }
    assert settings["sources"]["kernels"] == {"index": "wheelyard"}
    assert settings["extra-build-variables"]["kernels"]["WHEELYARD_URL"] == yard.url
    assert set_up(after, None).decode() == after
    uv.take_out(find_project(Path.cwd(), None))
    assert toml_file.TomlFile(Path("pyproject.toml")).data == toml_file._loads(before)


def test_a_bom_crlf_and_no_final_newline_give_the_same_settings(set_up):
    text = HEAD + LAYOUTS["tables apart"]
    clean = set_up(text)
    assert set_up(text.rstrip()) == clean
    saved = codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()
    assert set_up(saved) == codecs.BOM_UTF8 + clean.replace(b"\n", b"\r\n")


@pytest.mark.parametrize(
    "own",
    [
        '[tool.uv.sources]\nKernels = {git = "http://127.0.0.1/kernels"}\n',
        '[dependency-groups]\ndev = ["kernels @ git+http://127.0.0.1/kernels"]\n',
    ],
)
def test_a_package_with_a_source_of_its_own_is_left_alone(set_up, capsys, own):
    settings = toml_file._loads(set_up(HEAD + own).decode())["tool"]["uv"]
    assert "kernels" not in {**settings.get("sources", {}), **settings.get("extra-build-variables", {})}
    assert "keep the source that the project gives them: kernels" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (HEAD + "[tool.uv\n", "pyproject.toml is not valid TOML .*line 7"),
        (b"\xff\xfe", "pyproject.toml is not valid TOML"),
        (HEAD + "[tool.uv]\nno-build = true\n", "`no-build-package` instead"),
        (HEAD + "[tool.uv]\nno-build-isolation = true\n", "`no-build-isolation-package` instead"),
        (HEAD + "[tool]\nuv.package = false\n", "a header of its own"),
        (HEAD + '[tool.uv]\nindex = "x"\n', "`index` .* must be a list of tables"),
        (HEAD + '[tool.uv]\nsources = "x"\n', "`sources` .* must be a table"),
        (HEAD + "[tool.uv]\npackage = false\n[tool.poetry]\npackage-mode = false\n", "uv and poetry.*--tool"),
        (HEAD + "[tool.pixi.workspace]\nchannels = []\n", "a project of pixi"),
    ],
)
def test_a_project_that_cannot_be_set_up_is_told_why_and_not_changed(set_up, tmp_path, content, words):
    with pytest.raises(BadInput, match=words):
        set_up(content)
    assert (tmp_path / "pyproject.toml").read_bytes() == (
        content.encode() if isinstance(content, str) else content
    )


def test_a_missing_project_address_tool_or_yard_is_named(set_up, tmp_path, yard, monkeypatch):
    with pytest.raises(BadInput, match="no pyproject.toml"):
        command.set_up(yard.url, None, None)
    with pytest.raises(BadInput, match="names no yard yet"):
        set_up(HEAD, None)
    with pytest.raises(BadInput, match="'2.6' is not a CUDA or CPU build"):
        command.set_up(yard.url, None, "2.6")
    yard.stop()
    with pytest.raises(Stop, match="does not answer.*not changed"):
        set_up(HEAD)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Stop, match="pdm, which is not on PATH"):
        command.set_up(yard.url, "pdm", None)


def test_a_lock_file_says_the_tool_and_a_build_backend_does_not(tmp_path):
    (tmp_path / "pyproject.toml").write_text(HEAD + "[tool.pdm.build]\nincludes = []\n")
    assert find_project(tmp_path, None).tool == "uv"
    (tmp_path / "poetry.lock").touch()
    (tmp_path / "src").mkdir()
    project = find_project(tmp_path / "src", None)
    assert (project.folder, project.tool) == (tmp_path, "poetry")


@pytest.mark.full
def test_pip_fetches_the_toml_library_where_there_is_no_uv(make_env, index, yard, tmp_path_factory):
    env = make_env(use=False)
    (env.bin / "uv").unlink()
    source = (
        f'[[tool.pdm.source]]\nname = "wheelyard-torch"\nurl = "{yard.url}/whl/torch-2.6.0+cu124/simple/"\n'
    )
    (env.folder / "pyproject.toml").write_text(HEAD + source)
    assert "cannot fetch tomlkit" in env.client("use", "--off", "--project", status=1)
    library, _ = download("tomlkit", tmp_path_factory.getbasetemp())
    index.add((library.name, library.read_bytes()))
    env.client("use", "--off", "--project")
    assert ((env.folder / "pyproject.toml").read_text(), env.version("tomlkit")) == (HEAD, None)


def test_requirements_are_compared_by_meaning_and_without_torch():
    def metadata(*requires):
        return Metadata.parse("\nRequires-Dist: ".join(["Name: k\nVersion: 1", *requires]).encode())

    locked = metadata("torch", "A_b[y,x] (>=1, <2) ; extra == 'all'", "torchvision")
    assert metadata("torch==2.6.*", 'a-b[x,y]<2,>=1; extra == "all"').beyond(locked) == []
    others = ["a-b[x,y]<2,>=1", "torchvision>=0.2", "runtime-cu13"]
    assert metadata(*others).beyond(locked) == others
