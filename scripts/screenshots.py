"""Photographs the dashboard of a running yard: every view and the manual, wide and narrow, light and dark.

Usage: build/venv/bin/python scripts/screenshots.py URL FOLDER [NAME...]
NAMEs are globs over the files' names, as in matrix-wide-light. A private yard's token is WHEELYARD_TOKEN;
an admin's token there also shows an admin's buttons.
"""

from __future__ import annotations

import argparse
import fnmatch
import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

SIZES = {"wide": (1280, 800), "narrow": (390, 844)}
THEMES = ("light", "dark")
INSTALL_AXES = "package={}&version={}&torch={}&cuda={}&python={}&arch={}"
Shot = tuple[str, str, str]  # its name, its address, and an element that shows once it is drawn


def shots(cells: list[dict[str, Any]]) -> Iterator[Shot]:
    yield "matrix", "#/matrix", ".card, .notes > *"
    yield "install", "#/install", ".result > *"
    yield "install-t4", "#/install?gpu=T4", ".result > *"
    yield "queue", "#/queue", ".panel"
    yield "demand", "#/demand", ".chart"
    yield "diagnose", "#/diagnose", ".findings > *"
    yield "manual", "manual/", ".manual"
    yield "manual-page", "manual/using-a-yard.md", ".manual"
    yield "manual-tables", "manual/reference/client.md", ".manual"
    kinds: dict[str, dict[str, Any]] = {}
    for cell in cells:
        kinds.setdefault("served" if cell["green"] else cell["work_state"], cell)
    for kind, cell in kinds.items():
        yield f"cell-{kind}", f"#/matrix?cell={cell['id']}", ".line" if cell["attempt"] else ".facts > *"
        axes = INSTALL_AXES.format(
            *cell["id"].split("/")[:2], *cell["flavour"].split("+"), cell["python"], cell["arch"]
        )
        yield f"install-{kind}", f"#/install?{axes}", ".result > *"


def photograph(page: Page, url: str, shot: Shot, failed_log: str, file: Path) -> None:
    name, address, drawn = shot
    page.goto("about:blank")  # or the last shot's view could still be there
    page.goto(url + address)
    page.wait_for_selector(".connection.live, .manual")
    page.wait_for_selector(drawn)
    if name == "diagnose" and failed_log:
        page.fill("textarea", failed_log)
        page.wait_for_selector(".diagnosis")
    page.wait_for_timeout(300)  # for the icons
    page.screenshot(path=file)
    print(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=["*"])
    parser.add_argument("--height", type=int, help="of the window, in place of the usual ones")
    parser.add_argument("--scale", type=float, default=1, help="device pixels per CSS pixel")
    options = parser.parse_args()
    url = options.url.rstrip("/") + "/"
    token = os.environ.get("WHEELYARD_TOKEN", "")

    with sync_playwright() as playwright:
        api = playwright.request.new_context(extra_http_headers={"Authorization": f"Bearer {token}"})
        cells = api.get(f"{url}api/v1/cells", fail_on_status_code=True).json()["cells"]
        failed = [cell["attempt"]["id"] for cell in cells if cell["work_state"] == "failed"]
        failed_log = api.get(f"{url}api/v1/attempts/{failed[0]}/log").json()["text"] if failed else ""

        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium")
        page = browser.new_page(device_scale_factor=options.scale)
        page.add_init_script(f"location.host && sessionStorage.setItem('token', {json.dumps(token)})")
        for shot, (size, (width, height)), theme in itertools.product(shots(cells), SIZES.items(), THEMES):
            name = f"{shot[0]}-{size}-{theme}"
            if any(fnmatch.fnmatch(name, glob) for glob in options.names):
                page.set_viewport_size({"width": width, "height": options.height or height})
                page.emulate_media(color_scheme="dark" if theme == "dark" else "light")
                photograph(page, url, shot, failed_log, options.folder / f"{name}.png")


if __name__ == "__main__":
    main()
