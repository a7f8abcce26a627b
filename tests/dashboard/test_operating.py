"""Queue and Demand, and what a token allows."""

import re

from playwright.sync_api import expect

from dashboard.acts import give_token
from support import busy_yard as busy


def test_the_queue_is_shown_to_all_and_changed_with_a_token(page, yard, wheelyard):
    page.goto(yard.url + "/#/queue")
    running, waiting, failed, wheels = (
        page.get_by_role("region", name=name).get_by_role("listitem")
        for name in ("Building", "Waiting", "Failed", "Newest wheels")
    )
    expect(running).to_contain_text(re.compile(r"compile 3 of 4 files.*about \d+ \w+ left"))
    expect(waiting).to_contain_text([re.compile("Waits for free memory.*takes about"), "other 1.0"])

    expect(page.locator("main").get_by_role("button")).to_have_text(["Sign in as an admin"])
    running.get_by_role("link").click()
    expect(page.locator("#cell").locator(".status, .facts").get_by_role("button")).to_have_text(
        ["Sign in as an admin"]
    )
    page.keyboard.press("Escape")

    page.locator("main").get_by_role("button", name="Sign in").click()
    give_token(page, "wrong")
    expect(page.get_by_role("dialog")).to_contain_text("unknown or revoked")
    give_token(page, wheelyard.run("token", "create", "ops", "--scope", "admin").stdout)
    waiting.get_by_role("button", name="Move up").click()
    expect(waiting).to_contain_text(["other 1.0", "demo 2.0"])
    expect(page.get_by_role("button", name="Sign in")).to_have_count(0)

    failed.get_by_role("button", name="Retry").click()
    expect(waiting).to_have_count(3)
    waiting.first.get_by_role("button", name="Cancel").click()
    expect(failed).to_contain_text("Cancelled before it started")
    wheels.first.get_by_role("button", name="Yank").click()
    page.get_by_label("Reason").fill("<i>crashes</i>")
    page.keyboard.press("Enter")
    expect(wheels.first).to_contain_text("yanked")
    wheels.first.get_by_role("link").click()
    expect(page.get_by_role("dialog")).to_contain_text("<i>crashes</i>")
    page.get_by_role("dialog").get_by_role("button", name="Restore").click()
    expect(page.get_by_role("dialog")).to_contain_text("SHA-256")

    acts = [act["action"] for act in wheelyard.json("audit")["acts"] if act["actor"] == "token ops"]
    assert acts == ["move-up", "retry", "cancel", "yank", "unyank"]


def test_a_private_yard_asks_for_a_token(page, wheelyard):
    page.allowed = "401"
    secret = wheelyard.run("token", "create", "reader", "--scope", "read").stdout
    with busy.busy_yard(wheelyard, "--private") as yard:
        page.goto(f"{yard.url}/#/matrix?cell={busy.SERVED_BUT_FAILED}")
        expect(page.locator("#notices")).to_contain_text("This yard is private")
        page.locator("#notices").get_by_role("button", name="Sign in").click()
        give_token(page, secret)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        assert download.value.path().read_text() == busy.LOG
        expect(page.locator(".commands")).to_contain_text("machine 127.0.0.1 login token")

        page.keyboard.press("Escape")
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("#notices")).to_contain_text("This yard is private")
        expect(page.locator(".card")).to_have_count(0)
        page.close()


def test_demand_counts_downloads_time_saved_and_misses(page, yard):
    for cell in (busy.READY, busy.READY, busy.SERVED_BUT_FAILED):
        yard.server.get(yard.server.json(f"/api/v1/cells/{cell}")["wheel"]["url"]).read()
    guess = "/o/r/releases/download/v1/{}-1.0+cu12torch2.6cxx11abiTRUE-cp312-cp312-linux_x86_64.whl"
    for name in ("rare", "wanted", "wanted"):
        assert yard.server.get(guess.format(name)).status == 404

    page.goto(yard.url + "/#/demand")
    expect(page.locator(".total")).to_have_text(["3", "30 min", "3"])
    expect(page.get_by_label("Most wanted").get_by_role("listitem")).to_contain_text(["2×wanted", "1×rare"])
    expect(page.get_by_label("Most downloaded")).to_contain_text("demo330 min")
    page.get_by_role("link", name="7 days").click()
    expect(page.get_by_label("Misses").locator(".bars span")).to_have_count(7)
