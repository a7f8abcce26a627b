"""The matrix, and the frame around every view."""

import re
from xml.etree import ElementTree

from playwright.sync_api import expect

from support import busy_yard as busy
from support.wheels import make_wheel


def square(page, cell):
    return page.locator(f'.square[href$="cell={cell}"]')


def test_squares_show_both_parts_of_a_state_and_follow_the_yard(page, yard):
    page.goto(yard.url)
    for cell, state in {
        busy.READY: "ready, not run on a GPU",
        busy.SERVED_BUT_FAILED: "unverified and failed, not run on a GPU",
        busy.RUNNING: "building",
        busy.QUEUED: "queued",
        busy.UNBUILT: "not built",
        busy.IMPOSSIBLE: "impossible",
    }.items():
        expect(square(page, cell)).to_have_accessible_name(state)
    shapes = page.locator(".chip .icon").evaluate_all("all => all.map(e => getComputedStyle(e).maskImage)")
    assert len(set(shapes)) == len(shapes) == 7
    expect(page.locator(".chips")).to_contain_text("6 in all")
    square(page, busy.IMPOSSIBLE).hover()
    expect(page.get_by_role("tooltip")).to_contain_text("has no build for Python 3.8")
    page.get_by_text("1 combination in the matrix cannot exist").click()
    expect(page.get_by_text("has no cu130 build")).to_be_visible()

    square(page, busy.RUNNING).focus()
    yard.scheduler.fail(3)
    expect(square(page, busy.RUNNING)).to_have_accessible_name("failed")
    expect(page.locator(".chip.failed")).to_have_text("2 failed")
    expect(square(page, busy.RUNNING)).to_be_focused()


def test_filters_and_the_open_cell_are_in_the_address(page, yard):
    page.goto(yard.url)
    page.get_by_label("Filter packages").fill("DEM")
    expect(page.locator(".card")).to_have_count(2)
    page.get_by_label("Python", exact=True).select_option(busy.OTHER_PYTHON)
    expect(page.locator(".square")).to_have_count(2)
    page.locator(".chip.failed").click()
    expect(page.locator(".square")).to_have_count(1)
    page.locator(".square").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    assert page.url.endswith(f"?q=DEM&python={busy.OTHER_PYTHON}&state=failed&cell={busy.SERVED_BUT_FAILED}")

    page.reload()
    expect(page.get_by_role("dialog")).to_contain_text("A header is missing")
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator(".square")).to_have_count(1)
    expect(page.get_by_label("Filter packages")).to_have_value("DEM")


def test_the_keyboard_reaches_a_cell_and_comes_back(page, yard):
    page.goto(yard.url + "/#/matrix?q=other")
    page.get_by_role("link", name="other").focus()
    for key in ["Tab", "ArrowRight", "ArrowRight", "ArrowLeft", "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_contain_text("other 1.0")
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile(r"\?q=other$"))
    expect(page.locator(".square").nth(1)).to_be_focused()


def test_an_untried_recipe_is_cautioned_against_even_where_nothing_builds(page, wheelyard):
    wheelyard.write_matrix(
        "axes: {torch: [2.6], python: [3.12]}\npackages: [{name: demo, versions: [1.0], untried: true}]"
    )
    page.goto(wheelyard.serve("--no-build").url)
    page.locator(".square").click()
    expect(page.get_by_role("dialog")).to_contain_text("no build has tried its recipe")
    page.close()


def test_a_large_matrix_has_squares_wherever_the_reader_scrolls(page, wheelyard):
    packages = ", ".join(f"{{name: p{number:03}, versions: [1.0]}}" for number in range(100))
    wheelyard.write_matrix(f"axes: {{torch: [2.6, 2.7], python: [3.11, 3.12]}}\npackages: [{packages}]")
    page.goto(wheelyard.serve("--no-build").url)
    expect(page.locator(".chips")).to_contain_text("400 in all")
    last = page.locator(".card").last
    expect(last.locator(".square")).to_have_count(0)
    height = last.bounding_box()["height"]
    last.get_by_role("link", name="p099").focus()
    expect(last.locator(".square")).to_have_count(4)
    assert last.bounding_box()["height"] == height
    page.close()


def test_an_idle_page_asks_only_for_the_revision(page, yard):
    page.goto(yard.url)
    expect(page.locator(".connection")).to_have_text("Live")
    asked = []
    page.on("request", lambda request: "/api/" in request.url and asked.append(request.url))
    while len(asked) < 2:
        page.wait_for_event("request")
    assert set(asked) == {yard.url + "/api/v1/revision"}


def test_an_empty_yard_a_broken_matrix_and_a_lost_connection_are_told(page, wheelyard, tmp_path):
    server = wheelyard.serve("--no-build")
    page.goto(server.url)
    expect(page.get_by_text("This yard is empty")).to_be_visible()
    wheelyard.write_matrix(page.locator(".snippet pre").first.text_content())
    expect(page.locator(".card")).to_contain_text("causal-conv1d 1.7.0")

    wheelyard.write_matrix("<script>: 1\n")
    expect(page.locator("#notices .notice")).to_contain_text(
        re.compile("matrix file is broken.*<script>", re.S)
    )
    expect(page.locator(".card")).to_have_count(1)
    wheelyard.write_matrix(busy.MATRIX)
    expect(page.locator("#notices .notice")).to_have_count(0)

    page.allowed = "ERR_CONNECTION|ERR_EMPTY_RESPONSE"
    server.process.terminate()
    server.process.wait()
    expect(page.locator("#notices .notice")).to_contain_text("connection to the yard is lost")
    expect(page.locator(".card")).to_have_count(3)
    wheelyard.run("import", "--no-verify", "--torch", "2.6.0+cu124", make_wheel(tmp_path, "late"))
    wheelyard.start("serve", "--no-build", "--listen", server.url.removeprefix("http://"))
    expect(page.locator(".card")).to_have_count(4)
    expect(page.locator("#notices .notice")).to_have_count(0)


def test_every_view_fits_a_phone_and_has_two_themes(page, yard):
    page.set_viewport_size({"width": 360, "height": 700})
    for address, drawn in {
        "matrix": ".card",
        "install": ".result .snippet",
        "queue": ".queue li",
        "demand": ".chart",
        "diagnose": ".findings p",
        f"matrix?cell={busy.SERVED_BUT_FAILED}": ".line",
    }.items():
        page.goto(f"{yard.url}/#/{address}")
        page.wait_for_selector(drawn, state="attached")
        assert page.locator("html, .panes").evaluate_all("all => all.every(e => e.scrollWidth <= 360)"), (
            address
        )

    page.keyboard.press("Escape")
    background = "getComputedStyle(document.documentElement).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    assert page.evaluate(background) == light


def test_the_page_works_under_a_prefix(page, yard):
    def forward(route):
        route.fulfill(response=route.fetch(url=route.request.url.replace("/team/yard", "", 1)))

    outside = []
    page.on("request", lambda request: "/team/yard/" in request.url or outside.append(request.url))
    page.route("**/team/yard/**", forward)
    page.goto(f"{yard.url}/team/yard/#/matrix?cell={busy.READY}")
    expect(page.locator(".snippet")).to_contain_text(f"{yard.url}/team/yard/client/")
    assert page.locator("a.mono").evaluate("a => a.pathname").startswith("/team/yard/files/")
    page.unroute_all(behavior="ignoreErrors")
    page.allowed = "404"
    assert outside == []


def test_the_badge_counts_a_packages_cells(yard):
    def words(name):
        with yard.server.get(f"/badge/{name}.svg") as response:
            assert response.headers.get_content_type() == "image/svg+xml"
            return ElementTree.parse(response).find("{*}title").text

    assert words("Demo") == "demo: 1/4 ready, 1 failed"
    assert words("other") == "other: 0/2 ready"
    assert words("bare") == "bare: no wheels yet"
    for path in ["/badge/nothing.svg", "/badge/demo", "/web/nothing.js", "/web/index.html"]:
        assert yard.server.get(path).status == 404
