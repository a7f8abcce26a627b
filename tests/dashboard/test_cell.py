"""A cell's dialog, and its log."""

import re

from playwright.sync_api import expect

from support import busy_yard as busy

HTML = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>&amp;</b></span></div>'


def open_cell(page, yard, cell):
    page.goto(f"{yard.url}/#/matrix?cell={cell}")
    return page.get_by_role("dialog")


def test_a_built_cell_shows_its_wheel_and_what_it_cost(page, yard):
    wheel = yard.server.json(f"/api/v1/cells/{busy.READY}")["wheel"]
    dialog = open_cell(page, yard, busy.READY)
    for text in [wheel["sha256"], "compiled modules load", "nvcc 12.4", "c++20", "5 min 00 s", "3 of 4"]:
        expect(dialog).to_contain_text(text)
    load = dialog.locator(".checks li", has=page.get_by_text("load", exact=True))
    expect(load.locator(".pill")).to_have_text("passed")
    with page.expect_download() as download:
        dialog.get_by_role("link", name=wheel["filename"]).click()
    assert download.value.path().stat().st_size == wheel["size"]
    provenance = dialog.get_by_role("link", name="Provenance").get_attribute("href")
    assert yard.server.json("/" + provenance)["subject"][0]["digest"]["sha256"] == wheel["sha256"]

    dialog = open_cell(page, yard, busy.IMPOSSIBLE)
    expect(dialog).to_contain_text("has no build for Python 3.8")
    expect(dialog.locator(".cell-list a")).to_have_count(2)
    page.allowed = "400"
    expect(open_cell(page, yard, "<b>%")).to_contain_text("is not a cell")


def test_checks_are_shown_as_text(page, yard):
    checks = [
        {"name": "gpu_test", "result": "failed", "detail": HTML, "cause": "no-kernel-image", "device": "9.0"},
        {"name": "test", "result": "skipped", "detail": "", "cause": None, "device": None},
    ]
    cell = yard.server.json(f"/api/v1/cells/{busy.READY}")
    page.route("**/api/v1/cells/**", lambda route: route.fulfill(json={**cell, "checks": checks}))
    rows = open_cell(page, yard, busy.READY).locator(".checks li")
    expect(rows).to_have_text([f"failedgpu_test on GPU 9.0{HTML}Cause: no-kernel-image", "skippedtest"])


def test_a_failure_comes_first_and_links_to_its_line(page, yard):
    yard.scheduler.log(2, b"later\n" * 500)
    yard.scheduler.start(busy.SERVED_BUT_FAILED)
    dialog = open_cell(page, yard, busy.SERVED_BUT_FAILED)
    expect(dialog.locator(".facts > *").first).to_contain_text("3 of 4 files")
    dialog.locator(".history a", has_text="failed").click()
    cause = dialog.locator(".facts > *").first
    expect(cause).to_contain_text(re.compile("A header is missing.*Remedy: Add libaio to system"))

    expect(dialog.locator(".summary")).to_have_text("503 lines")
    dialog.get_by_role("region", name="Log").press("End")
    expect(dialog.locator('[data-number="503"]')).to_be_in_viewport()
    cause.get_by_role("link", name="Show line 2").click()
    expect(dialog.locator(".marked")).to_have_text("fatal error: libaio.h")
    expect(dialog.locator(".marked")).to_be_in_viewport()
    assert page.url.endswith("&attempt=2&line=2")


def test_a_log_full_of_html_stays_text_and_follows_the_build(page, yard):
    yard.scheduler.log(3, f"{HTML}\n".encode() * 200)
    dialog = open_cell(page, yard, busy.RUNNING)
    last = dialog.locator(".line").last
    expect(last).to_have_text(HTML)
    yard.scheduler.log(3, b"\x1b[31mred\x1b[0m\n10%\r90%\rdone \xff\r\nhal")
    expect(last).to_have_text("hal")
    yard.scheduler.log(3, b"ves\n")
    expect(last).to_have_text("halves")
    expect(last).to_be_in_viewport()
    assert dialog.locator(".line").all_text_contents()[-3:] == ["red", "done \ufffd", "halves"]

    dialog.get_by_label("Search the log").fill("<SCRIPT>")
    expect(dialog.locator("mark").first).to_have_text("<script>")
    expect(dialog.get_by_role("button", name="Follow")).to_have_attribute("aria-pressed", "false")
    assert dialog.locator(".scroller :is(img, script, b)").count() == 0
    assert page.title() != "1"
    refusal = page.evaluate(
        "() => { try { document.body.innerHTML = '<b>' } catch (e) { return e.message } }"
    )
    assert "TrustedHTML" in refusal
    page.allowed = "TrustedHTML"


def test_a_long_log_is_searched_and_downloaded_whole_with_few_elements(page, yard):
    lines = [f"[{number}] {'x' * (number % 7 == 0) * 300}" for number in range(1, 100_001)]
    lines[11] = lines[76_542] = "a (needle)"
    log = "\n".join(lines).encode()
    yard.scheduler.log(1, log)
    dialog = open_cell(page, yard, busy.READY)
    expect(dialog.locator(".summary")).to_have_text("100,000 lines")
    expect(dialog.get_by_text("[100000]")).to_be_in_viewport()
    assert dialog.locator(".line").count() < 200

    page.keyboard.press("/")
    page.keyboard.insert_text("(NEEDLE")
    expect(dialog.locator(".summary")).to_have_text("1 of 2")
    page.keyboard.press("Enter")
    found = dialog.locator('.marked [data-number="76543"]')
    expect(found).to_be_in_viewport()
    dialog.get_by_role("button", name="Wrap").click()
    expect(found).to_be_in_viewport()
    with page.expect_download() as download:
        dialog.get_by_role("link", name="Download").click()
    assert download.value.path().read_bytes() == log
