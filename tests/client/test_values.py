"""The client's parsers and pure decisions."""

import contextlib
import random
from pathlib import Path

import pytest

from support.environments import ARCH
from wheelyard import waiting
from wheelyard.cell import Cell
from wheelyard.health import elf
from wheelyard.health.gpus import driver_needed, runs_on
from wheelyard.login import Login
from wheelyard.messages import BadInput, Stop, Unreachable
from wheelyard.names import Requirement, Variant, build_tag_of
from wheelyard.target import installed_target, target_from_metadata
from wheelyard.yard import parse_yard_url


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" yard:8080/ ", "http://yard:8080"),
        ("HTTPS://lab.example/yard/client/", "https://lab.example/yard"),
        ("http://[::1]:80/whl/torch-2.6.0+cu124/simple/", "http://[::1]:80"),
        ("http://yard/#/cells", "http://yard"),
    ],
)
def test_addresses_as_people_type_them(typed, url):
    assert parse_yard_url(typed) == url


@pytest.mark.parametrize("typed", ["", "http://", "yard:port", "a b", "http://[::1"])
def test_what_is_no_address(typed):
    with pytest.raises(BadInput):
        parse_yard_url(typed)


def test_a_login_is_taken_out_of_the_address():
    for typed, login in (
        ("http://me:secret@yard", Login("me", "secret")),
        ("secret@yard/", Login("token", "secret")),
        (" http://me@lab:se%2Fcret@yard/client/", Login("me@lab", "se/cret")),
        ("http://yard/whl/a@b", None),
    ):
        assert (parse_yard_url(typed), Login.in_address(typed)) == ("http://yard", login)
    with pytest.raises(BadInput) as refusal:
        parse_yard_url("http://me:secret@yard:port")
    assert "secret" not in str(refusal.value)


def test_any_address_is_refused_or_settles_at_once():
    rng = random.Random(1)
    pieces = ["http://", "yard", ":", "80", "/", "[", "]", "::1", "@", "?", "#", "%", " ", "é", "whl/", "."]
    for _ in range(5000):
        with contextlib.suppress(BadInput):
            url = parse_yard_url("".join(rng.choices(pieces, k=rng.randint(1, 7))))
            assert parse_yard_url(url) == url


def target_of(folder, version_py):
    (folder / "torch").mkdir()
    (folder / "torch/version.py").write_text(version_py)
    return installed_target([str(folder)])


@pytest.mark.parametrize(
    ("version_py", "flavour"),
    [
        ("__version__ = '2.1.2+cu121'\ndebug = False\ncuda = '12.1'\nhip = None\n", "2.1.2+cu121"),
        ('__version__ = "2.5.1"\r\ncuda: Optional[str] = "12.4"\r\n', "2.5.1+cu124"),
        ("__version__ = '2.9.0+cpu'\ncuda: str | None = None\n", "2.9.0+cpu"),
        ("__version__ = '2.8.0a0+5228986c39.nv25.06'\ncuda = '12.9'\n", "2.8.0a0+cu129"),
    ],
)
def test_the_flavour_is_read_from_version_py(tmp_path, version_py, flavour):
    assert target_of(tmp_path, version_py).flavour == flavour


@pytest.mark.parametrize(
    "version_py", ["__version__ = '2.6.0'\nhip = '6.2'\n", "__version__ = '2.6.0+xpu'\n"]
)
def test_a_torch_for_other_gpus_is_not_taken_for_a_cpu_build(tmp_path, version_py):
    with pytest.raises(Stop, match="not a CUDA or CPU build"):
        target_of(tmp_path, version_py)


@pytest.mark.parametrize(
    ("version", "requires", "flavour"),
    [
        ("2.6.0+cu118", [], "2.6.0+cu118"),
        ("2.6.0+cpu", [], "2.6.0+cpu"),
        ("2.1.2", [f'nvidia-cuda-runtime-cu12 (==12.1.105) ; platform_machine == "{ARCH}"'], "2.1.2+cu121"),
        ("2.11.0", ["sympy", 'cuda-toolkit[cublas,cudart]==13.0.2; sys_platform == "linux"'], "2.11.0+cu130"),
    ],
)
def test_the_flavour_of_a_torch_that_is_not_installed_yet(version, requires, flavour):
    assert target_from_metadata(version, requires).flavour == flavour


def test_a_pin_for_another_cpu_says_nothing_of_this_one():
    with pytest.raises(Stop, match="Install torch first"):
        target_from_metadata("2.6.0", ['nvidia-cuda-runtime-cu12==12.4.127; platform_machine == "s390x"'])


def test_build_tags():
    name = "a_b-1.7.0-1798200000cu124torch2.6.0cxx11abiFALSE-cp312-cp312-manylinux_2_28_x86_64.whl"
    assert Variant.parse(build_tag_of(name)) == Variant("2.6.0+cu124", False)
    assert Variant.parse("1cputorch2.10.0cxx11abiTRUE") == Variant("2.10.0+cpu", True)
    assert Variant.parse(build_tag_of("a-1-2-py3-none-any.whl")) is None


def test_requirements():
    assert Requirement.parse("Flash_Attn [a, b] >= 2, <3") == Requirement("flash-attn", "[a,b]", ">=2,<3")
    for text in ("./local", "a b", "a=1", "--pre"):
        with pytest.raises(BadInput):
            Requirement.parse(text)


@pytest.mark.parametrize(
    ("code", "runs", "does_not"),
    [
        ("8.0", [(8, 0), (8, 9)], [(7, 5), (9, 0)]),
        ("9.0a+PTX", [(9, 0)], [(10, 0)]),
        ("10.0f", [(10, 3)], [(10, 1), (12, 0)]),
        ("8.6+PTX", [(12, 0)], [(8, 0)]),
        ("8.7", [(8, 7)], [(8, 9)]),
    ],
)
def test_which_gpus_run_which_code(code, runs, does_not):
    assert [gpu for gpu in runs + does_not if runs_on([code], gpu)] == runs


def test_drivers_compare_as_numbers():
    assert driver_needed("525.105.17", "12.8") is None
    assert driver_needed("575.51.03", "13.0") == "580"


def test_a_damaged_library_reads_as_less_and_never_raises(tmp_path):
    maps = Path("/proc/self/maps").read_text().split()
    libm = next(Path(word) for word in maps if "/libm." in word or "/libm-" in word)
    assert "libc.so.6" in elf.needed_libraries(libm)
    assert "cos" in elf.symbols(libm).defined
    rng, whole, damaged = random.Random(1), libm.read_bytes(), tmp_path / "damaged.so"
    for _ in range(100):
        content = bytearray(whole)
        for _ in range(40):
            content[rng.randrange(-2000, 64)] = rng.randrange(256)  # the section table and the header
        damaged.write_bytes(content[: rng.choice([None, rng.randrange(len(whole))])])
        elf.needed_libraries(damaged)
        elf.symbols(damaged)


def test_a_wait_outlasts_a_restart_of_the_yard_but_not_its_end(monkeypatch):
    def cell(wheel):
        return Cell("a/1/2.6.0+cu124/cp312/x86_64", "a", "1", "queued", wheel, (), (), "queued", "", "")

    class Restarting:
        def page_of(self, _):
            return "http://yard"

        def __init__(self):
            self.answers = [None, None, cell("a.whl")]

        def cell(self, _):
            if answer := self.answers.pop(0):
                return answer
            raise Unreachable("down")

    monkeypatch.setattr(waiting, "_POLL_SECONDS", 0)
    assert waiting.wait_for_wheel(Restarting(), cell(None)).wheel == "a.whl"
    monkeypatch.setattr(waiting, "_OUTAGE_SECONDS", -1)
    monkeypatch.setattr(waiting, "timeout_seconds", lambda: -1)
    with pytest.raises(Unreachable):
        waiting.wait_for_wheel(Restarting(), cell(None))
