"""What a researcher reads: the dashboard's words, and the manual that it links to."""

import re

from playwright.sync_api import expect

from dashboard.acts import OTHER_WAYS, TABS, choose_way
from support import busy_yard as busy

OWN_WORDS = re.compile(r".*\b(?:cell|flavour|channel)s?\b.*", re.I)


def test_no_view_uses_the_yards_own_words(page, yard):
    yard.server.get(
        "/o/r/releases/download/v1/rare-1.0+cu12torch2.6cxx11abiTRUE-cp312-cp312-linux_x86_64.whl"
    )
    for address, drawn in {
        "matrix": ".card",
        "matrix?q=nothing": ".empty",
        "install": ".result .snippet",
        f"install?package=other&python={busy.OTHER_PYTHON}": ".estimate",
        "install?package=demo&python=cp38": ".result .cell-list",
        "queue": ".queue li",
        "demand": ".times",
        f"matrix?cell={busy.SERVED_BUT_FAILED}": ".line",
        f"matrix?cell={busy.UNBUILT}": ".facts .estimate",
    }.items():
        page.goto(f"{yard.url}/#/{address}")
        page.wait_for_selector(drawn)
        assert OWN_WORDS.findall(page.locator("body").inner_text()) == [], address


def test_each_way_links_to_its_part_of_the_manual(page, yard):
    page.goto(yard.url + "/#/install")
    links = set()
    for way in TABS + OTHER_WAYS:
        choose_way(page, way)
        links.add(page.get_by_role("link", name="More in the manual").evaluate("a => a.href"))
    for link in links:
        page.goto(link)
        expect(page.locator(".manual :target")).to_be_in_viewport()


def test_the_manual_fits_a_phone_and_follows_the_chosen_theme(page, yard):
    background = "getComputedStyle(document.documentElement).backgroundColor"
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(yard.url + "/manual/")
    light = page.evaluate(background)
    page.goto(yard.url)
    page.get_by_label("Switch between light and dark").click()
    page.get_by_role("link", name="Manual").click()
    expect(page.locator(".manual")).to_be_visible()
    pages = page.locator(".manual a").evaluate_all("all => all.map(a => a.href)")
    # These have the widest tables, code and pictures.
    widest = [f"{yard.url}/manual/{name}.md" for name in ("performance", "reference/dashboard", "tutorial")]
    assert set(widest) <= set(pages)
    for address in widest:
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, address
        assert page.evaluate(background) != light, address
