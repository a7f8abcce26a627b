"""A real browser on a stranger's page, and on the dashboard behind a proxy. Both names lead to loopback."""

import functools
import http.server
import json
import threading

import pytest
from playwright.sync_api import expect

from support import busy_yard as busy
from support.environments import ARCH, PYTHON
from support.proxy import free_port, make_certificate, reverse_proxy
from support.scheduler import FakeScheduler

MATRIX = f"axes: {{torch: [2.6.0], python: [{PYTHON}]}}\non_demand: true\npackages: [{{name: demo}}]\n"
WISH = {"package": "demo", "version": "7.0", "flavour": "2.6.0+cu124", "python": PYTHON, "arch": ARCH}
GUESS = f"/o/r/releases/download/v0/demo-7.0+cu12torch2.6cxx11abiFALSE-{PYTHON}-{PYTHON}-linux_{ARCH}.whl"
ASK = """([url, body, mode]) =>
  fetch(url + "/api/v1/requests", {method: "POST", headers: {"Content-Type": "application/json"}, body, mode})
    .then((response) => response.status, () => "blocked")"""
LOAD = """(src) => new Promise((done) =>
  Object.assign(new Image(), {referrerPolicy: "no-referrer", onerror: () => done(), src}))"""


@pytest.fixture
def visitor(browser):
    arguments = ["--no-proxy-server", "--host-resolver-rules=MAP *.test 127.0.0.1"]
    own = browser.browser_type.launch(executable_path="/usr/bin/chromium", args=arguments)
    yield own.new_page(ignore_https_errors=True)
    own.close()


@pytest.fixture
def stranger(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever).start()
        yield f"http://stranger.test:{site.server_port}/"
        site.shutdown()


def test_only_the_yards_own_page_gets_a_build(wheelyard, visitor, stranger):
    wheelyard.write_matrix(MATRIX)
    server = wheelyard.serve("--no-build", "--hold", "0", "--url", "http://yard.test", "--log-requests")
    named = server.url.replace("127.0.0.1", "yard.test")  # the browser sends it no Sec-Fetch-Site
    with FakeScheduler(wheelyard.folder / "yard"):
        visitor.goto(stranger)
        for url in server.url, named:
            visitor.evaluate(LOAD, url + GUESS)
            visitor.evaluate(ASK, [url, json.dumps(WISH), "no-cors"])
            assert visitor.evaluate(ASK, [url, json.dumps(WISH), "cors"]) == "blocked"
        log = server.output.read_text()
        assert (log.count(GUESS), log.count('"POST"')) == (2, 2)
        visitor.goto(server.url.replace("127.0.0.1", "stranger.test") + "/healthz")
        assert visitor.evaluate(ASK, ["", json.dumps(WISH), "cors"]) == 421
        assert server.json("/api/v1/queue")["queue"] == server.json("/api/v1/misses")["misses"] == []

        visitor.goto(named + "/healthz")
        assert visitor.evaluate(ASK, ["", json.dumps(WISH), "cors"]) == 200


def test_a_private_dashboard_behind_nginx(wheelyard, visitor, tmp_path):
    _, certificate, key = make_certificate(tmp_path / "tls")
    port = free_port()
    url = f"https://yard.test:{port}/yard"
    token = wheelyard.json("token", "create", "reader")["token"]
    with (
        busy.busy_yard(wheelyard, "--private", "--url", url) as yard,
        reverse_proxy(port, yard.url + "/", certificate, key),
    ):
        visitor.goto(f"{url}/#/matrix?cell={busy.READY}")
        visitor.locator("#notices").get_by_role("button", name="Sign in").click()
        visitor.get_by_label("Token").fill(token)
        visitor.keyboard.press("Enter")
        expect(visitor.locator(".commands")).to_contain_text(f"wheelyard use {url}")
