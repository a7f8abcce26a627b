"""The lines that the Install view gives, copied from the page and run in a shell."""

import re
from collections.abc import Iterator

import pytest
from playwright.sync_api import Page, expect

from dashboard.acts import choose_way, copy_lines
from installers.lab import MATRIX, NEW, OLD, Lab, User, pin
from support import stand_ins
from support.environments import ARCH, PYTHON
from support.public_index import PublicIndex
from support.scheduler import FakeScheduler

FULL = pytest.mark.full
IN_AN_ENVIRONMENT = ["pip", "pip, no client", "uv pip"]
PIP_OR_FULL = ["pip", *(pytest.param(way, marks=FULL) for way in IN_AN_ENVIRONMENT[1:])]
OLD_TORCH, NEW_TORCH = ("2.6.0", "12.4"), ("2.7.1", "12.6")


@pytest.fixture
def lab(wheelyard, page, tmp_path_factory) -> Iterator[Lab]:
    """People install kernels as `model[gpu]`, and only that extra brings `plain`."""
    with PublicIndex() as index, FakeScheduler(wheelyard.folder / "yard") as scheduler:
        lab = Lab(wheelyard, scheduler, index, tmp_path_factory.getbasetemp())
        needs = [f'{name}; extra == "gpu"' for name in ("kernels", "plain")]
        index.add(stand_ins.wheel("model", "1.0", {"model.py": ""}, needs, extras=["gpu"]))
        wheelyard.write_matrix(
            MATRIX.replace("{name: kernels,", "{name: kernels, installs: 'model[gpu]=={version}',")
        )
        yield lab
        page.close()  # before its server goes


def show(page: Page, lab: Lab, way: str) -> None:
    page.goto(f"{lab.url}/#/install?package=kernels&torch=2.6.0&cuda=cu124&python={PYTHON}&arch={ARCH}")
    choose_way(page, way)


def pasted(page: Page) -> tuple[str, str, str]:
    return "/bin/sh", "-c", copy_lines(page)


def assert_usable(user: User, flavour: str) -> None:
    user.assert_fits(flavour)
    assert user.has("plain")


@pytest.mark.parametrize("way", IN_AN_ENVIRONMENT)
def test_the_lines_install_a_usable_package_and_never_change_torch(page, lab, way):
    lab.publish(OLD)
    lab.publish(NEW)
    show(page, lab, way)
    user = lab.user(torch=OLD_TORCH)
    user.run(*pasted(page))
    assert_usable(user, OLD)

    other = lab.user(torch=NEW_TORCH)
    if way == "pip":
        other.run(*pasted(page))
        assert_usable(other, NEW)
    else:
        assert "torch" in other.fails(*pasted(page))
        assert (other.version("torch"), other.version("kernels")) == ("2.7.1", None)


@pytest.mark.parametrize("way", PIP_OR_FULL)
def test_the_lines_for_a_missing_wheel_wait_for_it(page, lab, way):
    show(page, lab, way)
    assert lab.queue() == []
    user = lab.user(torch=OLD_TORCH)
    lab.play_build(user.start(*pasted(page)), OLD)
    assert_usable(user, OLD)
    expect(page.locator(".estimate")).to_have_count(0)


@pytest.mark.skipif(ARCH != "x86_64", reason="elsewhere this torch is not on the package index")
@pytest.mark.parametrize("way", PIP_OR_FULL)
def test_torchs_own_line_comes_only_when_it_is_asked_for(page, lab, way):
    lab.publish(OLD)
    show(page, lab, way)
    lines = page.locator(".commands pre")
    page.get_by_label(f"Install torch {OLD} first").check()
    expect(lines).to_contain_text(pin(OLD))
    user = lab.user()
    user.run(*pasted(page))
    assert_usable(user, OLD)
    page.reload()
    expect(lines).to_contain_text("kernels==1.0")
    expect(lines).not_to_contain_text(pin(OLD))


@FULL
def test_a_requirements_file_says_that_it_pins_torch_and_is_not_remembered(page, lab):
    lab.publish(OLD)
    show(page, lab, "requirements.txt with torch")
    expect(page.locator(".commands")).to_contain_text("replaces any other release")
    user = lab.user()
    (user.folder / "requirements.txt").write_text(copy_lines(page))
    user.pip("install", "-r", "requirements.txt")
    assert_usable(user, OLD)
    page.reload()
    expect(page.get_by_role("button", name="pip", exact=True)).to_have_attribute("aria-pressed", "true")


@pytest.mark.parametrize("way", ["uv", pytest.param("Poetry", marks=FULL), pytest.param("PDM", marks=FULL)])
def test_a_project_gets_the_wheel_for_its_own_torch(page, lab, way):
    lab.publish(OLD)
    lab.publish(NEW)
    show(page, lab, way)
    by_hand = re.findall(r"\S+==\S+", page.locator(".preface").inner_text())
    user = lab.project(way.lower(), pin(NEW), *by_hand)
    user.run(*pasted(page))
    assert_usable(user, NEW)
