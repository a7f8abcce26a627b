"""The Install view's ticks, and its choice of a GPU."""

import itertools

import pytest
from playwright.sync_api import expect

from dashboard.acts import pick
from support.stock import sql
from support.wheels import make_wheel
from wheelyard.health.gpus import runs_on

MATRIX = """
axes: {torch: [2.6.0, 2.7.1, 2.11.0], python: [3.12], arch: [x86_64]}
packages: [{name: demo, versions: [1.0]}]
"""
WHEELS = {"2.6.0+cu124": '["7.5","8.0"]', "2.11.0+cu130": '["8.0","9.0+PTX"]'}
COLLECTED = """PyTorch version: 2.11.0+cu130\r
CUDA used to build PyTorch: 13.0\r
Python version: 3.12.3 (main) [GCC 13.2.0] (64-bit runtime)\r
Python platform: Linux-6.8.0-x86_64-with-glibc2.39\r
GPU models and configuration: GPU 0: Tesla T4\r
Nvidia driver version: 580.65.06"""


@pytest.fixture
def url(wheelyard, page):
    wheelyard.write_matrix(MATRIX)
    for flavour, gpus in WHEELS.items():
        (done,) = wheelyard.json("import", "--no-verify", "--torch", flavour, make_wheel(wheelyard.folder))[
            "wheels"
        ]
        sql(
            wheelyard.folder / "yard/yard.db",
            "UPDATE wheels SET gpus = ? WHERE filename = ?",
            gpus,
            done["wheel"],
        )
    yield wheelyard.serve("--no-build").url
    page.close()  # before its server goes


def ticked_torches(page):
    return page.get_by_role("radiogroup", name="torch").locator("label:has(.ready)")


def test_a_ready_torch_has_its_tick_while_another_is_selected(page, url):
    # 2.6.0 has a build for CUDA 12.6 too, but its wheel is for 12.4.
    page.goto(f"{url}/#/install?torch=2.7.1&cuda=cu126")
    expect(ticked_torches(page)).to_have_text(["2.6.0 has a wheel", "2.11.0 has a wheel"])
    for flavour in WHEELS:
        pick(page, "torch", flavour.split("+")[0])
        expect(page.locator(".result header")).to_contain_text(f"unverifiedtorch {flavour}")
        expect(ticked_torches(page)).to_have_count(2)


def test_a_gpus_name_picks_a_wheel_that_runs_on_it(page, url):
    page.goto(f"{url}/#/install")
    result = page.locator(".result")
    expect(result).to_contain_text("GPU code for 8.0 (A100")
    for gpu, torch in [("T4", "2.6.0"), ("B200", "2.11.0")]:
        page.get_by_label("GPU", exact=True).select_option(gpu)
        expect(result).to_contain_text(f"GPU code that runs on the {gpu}")
        expect(result.locator("header")).to_contain_text(f"torch {torch}")
        expect(ticked_torches(page)).to_contain_text([torch])
        expect(ticked_torches(page)).to_have_count(1)

    page.goto(f"{url}/#/install?gpu=<b>Voodoo")
    expect(page.locator(".axes .problem")).to_contain_text("knows no GPU named “<b>Voodoo”")


def test_a_pasted_gpu_that_cannot_run_the_wheel_is_warned_of(page, url):
    page.goto(f"{url}/#/install")
    page.locator("textarea").fill(COLLECTED)
    warning = page.get_by_label("Wrong GPU")
    expect(warning).to_contain_text("This wheel cannot run on compute capability 7.5 (T4")
    expect(page.locator(".result header")).to_contain_text("torch 2.11.0+cu130")
    page.locator(".cell-list").get_by_role("link", name="torch 2.6.0+cu124").click()
    expect(page.locator(".result")).to_contain_text("GPU code that runs on compute capability 7.5")
    expect(warning).to_have_count(0)

    page.get_by_role("link", name="Diagnose").click()
    failure = "Collecting demo\n  Downloading demo-1.0.tar.gz\n  ERROR: Failed building wheel for demo\n"
    page.get_by_label("The log of a failed install").fill(failure + COLLECTED)
    expect(warning).to_contain_text("cannot run on compute capability 7.5")


def test_the_page_and_the_client_agree_on_what_runs_where(page, url):
    gpus = [
        "5.3",
        "6.0",
        "6.2",
        "7.0",
        "7.2",
        "7.5",
        "8.0",
        "8.6",
        "8.7",
        "8.9",
        "9.0",
        "10.0",
        "10.3",
        "12.0",
    ]
    codes = ["".join(parts) for parts in itertools.product(gpus, ["", "a", "f"], ["", "+PTX"])]
    pairs = list(itertools.product(codes, gpus))
    page.goto(url)
    # The client does not know a wheel's CUDA, and gives a Jetson Orin the benefit of 13.2.
    answers = page.evaluate(
        """async (pairs) => {
          const { runsOn } = await import("./web/lib/gpus.js");
          return pairs.map(([code, gpu]) => runsOn([code], gpu, "cu132"));
        }""",
        pairs,
    )
    expected = {(code, gpu): runs_on([code], tuple(map(int, gpu.split(".")))) for code, gpu in pairs}
    assert dict(zip(pairs, answers, strict=True)) == expected
