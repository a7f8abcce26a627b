"""How fast the dashboard draws 10,000 cells and a log of 100,000 lines, beside plain HTML.

Usage: build/venv/bin/python bench/dashboard.py [--program build/release/wheelyard]
"""

from __future__ import annotations

import argparse
import os
import random
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.browser import chromium  # type: ignore[import-not-found]  # noqa: E402
from support.program import Wheelyard  # type: ignore[import-not-found]  # noqa: E402
from support.scheduler import FakeScheduler  # type: ignore[import-not-found]  # noqa: E402

PACKAGES = 500  # of 20 cells each
AXES = (
    "axes: {torch: [2.7.1, 2.8.0], cuda: [12.6, 12.8], python: [3.9, 3.10, 3.11, 3.12, 3.13], arch: [x86_64]}"
)
LINES = 100_000
ROUNDS = 3
FRAMES = 30

# Milliseconds from the start of navigation until the frame with the element in it has been painted.
PAINTED = """(selector) => new Promise((resolve) => {
  const look = () => document.querySelector(selector) && document.readyState === "complete"
    ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
  requestAnimationFrame(look);
})"""
SCROLL = """async ([selector, screens, frames]) => {
  const box = document.querySelector(selector);
  box.scrollTop = 0;
  for (let frame = 0; frame < frames; frame++) {
    box.scrollTop += screens * box.clientHeight;
    await new Promise(requestAnimationFrame);
  }
}"""
SEARCH = """() => {
  const box = document.querySelector(".log input");
  box.value = "file_77777.";
  box.dispatchEvent(new Event("input"));
  if (!document.querySelector(".marked mark")) throw new Error("the search found nothing");
}"""


class Tab:
    """A page with a cold cache, loaded until `selector` is painted."""

    def __init__(self, browser: Any, url: str, selector: str) -> None:
        self.page = browser.new_page(viewport={"width": 1280, "height": 800})
        self._devtools = self.page.context.new_cdp_session(self.page)
        self._devtools.send("Performance.enable")
        self.page.goto(url, wait_until="commit", timeout=0)
        self.clock_ms = float(self.page.evaluate(PAINTED, selector))
        self.load_cpu_ms = self._cpu_ms()

    def _cpu_ms(self) -> float:
        """Of the main thread, since the page was opened. Other programs hardly move it."""
        metrics = self._devtools.send("Performance.getMetrics")["metrics"]
        return 1000 * float(next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime"))

    def cpu_ms_of(self, script: str, *arguments: Any) -> float:
        before = self._cpu_ms()
        self.page.evaluate(script, list(arguments))
        return self._cpu_ms() - before

    def scroll(self, selector: str, screens: float) -> None:
        cost = self.cpu_ms_of(SCROLL, selector, screens, FRAMES) / FRAMES
        print(f"  scrolling {screens} screens a frame: {cost:.1f} ms of CPU a frame")


def load(browser: Any, name: str, url: str, selector: str) -> tuple[Tab, float]:
    """The last of some loads, which is still open, and their median CPU time."""
    tabs = [Tab(browser, url, selector)]
    for _ in range(ROUNDS - 1):
        tabs[-1].page.close()
        tabs.append(Tab(browser, url, selector))
    cpu = statistics.median(tab.load_cpu_ms for tab in tabs)
    print(f"{name}: {cpu:.0f} ms of CPU; by the clock", ", ".join(f"{tab.clock_ms:.0f}" for tab in tabs))
    return tabs[-1], cpu


def compare(browser: Any, tab: Tab, cpu: float, plain: Path, html: str) -> None:
    tab.page.close()
    plain.write_text(html)
    peer, peer_cpu = load(browser, "  the same as plain HTML, from a file", plain.as_uri(), "body > *")
    peer.page.close()
    print(f"  ratio of CPU times: {cpu / peer_cpu:.2f}")


def measure_matrix(browser: Any, server: Any, cells: list[str], plain: Path) -> None:
    tab, cpu = load(browser, f"{len(cells):,} cells", server.url, ".square")
    assert tab.page.locator(".card").count() == PACKAGES
    tab.scroll("html", 0.1)
    print(f"  /api/v1/matrix: {len(server.get('/api/v1/matrix').read()):,} bytes")
    compare(browser, tab, cpu, plain, "<table>" + "".join(f"<tr><td><a href=#>{c}</a><td>ok" for c in cells))


def measure_log(browser: Any, server: Any, scheduler: Any, cell: str, plain: Path) -> None:
    flags = " -I/toolchain/site/torch/include" * 12
    log = "".join(f"[{n}/{LINES}] nvcc -c csrc/file_{n}.cu{flags * (n % 10 == 0)}\n" for n in range(LINES))
    scheduler.log(scheduler.start(cell), log.encode())
    address = f"{server.url}/#/diagnose?cell={cell}"
    tab, cpu = load(browser, f"{LINES:,} lines, {len(log) / 1e6:.1f} MB", address, f'[data-number="{LINES}"]')
    tab.scroll(".scroller", 0.1)
    tab.scroll(".scroller", 20)
    print(f"  a search: {tab.cpu_ms_of(SEARCH):.0f} ms of CPU")
    compare(browser, tab, cpu, plain, f"<pre style='white-space: pre-wrap'>{log}</pre>")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/release/wheelyard")
    program = parser.parse_args().program.resolve()
    with tempfile.TemporaryDirectory() as name, Wheelyard(program, Path(name)) as wheelyard:
        packages = "".join(f"  - {{name: package-{n}, versions: [1.0]}}\n" for n in range(PACKAGES))
        wheelyard.write_matrix(f"{AXES}\npackages:\n{packages}")
        cells = [cell["id"] for cell in wheelyard.json("plan", "--offline")["cells"]]
        server = wheelyard.serve("--no-build")
        with FakeScheduler(Path(name) / "yard") as scheduler, chromium() as browser:
            logged, *failed = random.Random(1).sample(cells, 50)
            for cell in failed:
                scheduler.fail(scheduler.start(cell))
            measure_matrix(browser, server, cells, Path(name) / "plain.html")
            measure_log(browser, server, scheduler, logged, Path(name) / "plain.html")
    print(f"load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
