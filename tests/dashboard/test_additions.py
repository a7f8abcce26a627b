"""Requests beyond the matrix, forks, and cells that need one another."""

import re

from playwright.sync_api import expect

from dashboard.acts import choose_way, sign_in
from support import busy_yard as busy
from support.stock import stock_fork

FORK = "3.5+lab.f12ab3"


def ask(page, text):
    page.get_by_label("Not listed?").fill(text)
    page.keyboard.press("Enter")


def test_a_request_waits_until_an_admin_decides(page, yard, wheelyard, tmp_path):
    page.allowed = "404|400"
    source = f"git+file://{tmp_path}/ops@<i>v1</i>"
    page.goto(yard.url + "/#/install")
    ask(page, source.removeprefix("git+"))
    expect(page.locator(".ask")).to_contain_text(re.compile("<i>v1</i>.*an admin's approval"))
    ask(page, "<b>")
    expect(page.locator(".ask .problem")).to_contain_text("<b>")
    ask(page, "New_Thing == 1.5")
    expect(page.locator(".ask")).to_contain_text("an admin's approval")

    page.get_by_role("link", name="Matrix").click()
    expect(page.locator(".matrix .notice")).to_contain_text("2 requests wait")
    page.get_by_role("link", name="Review in the queue").click()
    rows = page.get_by_role("region", name="Requests to approve").get_by_role("listitem")
    expect(rows.filter(has_text="new-thing")).to_contain_text(re.compile("1.5 · torch.*Waits for an admin"))
    expect(rows.get_by_role("button")).to_have_count(0)
    sign_in(page, wheelyard.run("token", "create", "ops", "--scope", "admin").stdout)
    rows.filter(has_text=source).get_by_role("button", name="Decline").click()
    expect(rows).to_have_count(1)
    rows.get_by_role("button", name="Approve").click()
    expect(rows).to_have_count(0)
    page.get_by_text("Earlier requests (2)").click()
    expect(page.locator("details li", has_text=source)).to_contain_text("Declined")

    page.get_by_role("link", name="Install").click()
    page.get_by_role("radiogroup", name="Package").locator("label", has_text="new-thing").click()
    expect(page.get_by_role("button", name="Ask for the newest")).to_be_visible()
    ask(page, "new-thing==1.5")
    expect(page.locator(".result header")).to_contain_text(re.compile("new-thing 1.5.*queued"))


def test_the_page_keeps_asking_while_a_repository_is_read(page, yard):
    page.allowed = "429"
    reading = {"status": 429, "json": {"error": "the yard is reading it; ask again in a minute"}}
    answers = [reading, {"json": {"id": busy.QUEUED_LAST}}]
    page.route("**/api/v1/requests", lambda route: route.fulfill(**answers.pop(0)))
    page.goto(yard.url + "/#/install")
    ask(page, "git+https://example.org/lab/other")
    expect(page.locator(".ask")).to_contain_text("The yard is reading it. This page keeps asking.")
    expect(page.locator(".result h2")).to_have_text("other 1.0")


def test_a_fork_is_marked_and_never_chosen_over_a_plain_version(page, wheelyard):
    for name in ("alone", "bare", "other"):
        stock_fork(wheelyard, name, FORK, busy.FLAVOUR)
    with busy.busy_yard(wheelyard) as yard:
        page.goto(yard.url + "/#/matrix?q=other")
        expect(page.locator(".card h2")).to_have_text(["other 1.0", f"other {FORK} fork"])
        page.locator(".card").last.get_by_role("link", name="unverified").click()
        expect(page.locator("#cell-title")).to_have_text(f"other {FORK} fork")
        choose_way(page, "pip, no client")
        expect(page.locator("#cell .commands")).to_contain_text("~lab.f12ab3/")

        for name, chosen in {
            "": "demo 1.0",
            "alone": f"alone {FORK} fork",
            "bare": "bare",
            "other": "other 1.0",
        }.items():
            page.goto(f"{yard.url}/#/install{name and '?package='}{name}")
            expect(page.locator(".result h2")).to_have_text(chosen)
        page.get_by_role("radiogroup", name="Version").locator("label", has_text="fork").click()
        expect(page.locator(".result .commands")).to_contain_text(f"other=={FORK}")
        page.reload()
        expect(page.locator(".result")).to_contain_text("This is a fork.")
        page.close()


def test_a_cell_links_to_the_one_that_it_needs_and_a_failed_one_offers_a_shell(page, yard):
    attempt = yard.scheduler.start(busy.UNBUILT)
    reason = "it needs demo 1.0: that cell has failed: the compiler stopped"
    yard.scheduler.play("blocked", attempt=attempt, reason=reason, repairs=["setuptools<82"])
    waits = busy.cell("bare/1.0")
    yard.scheduler.enqueue(waits, f"waits for {busy.UNBUILT}")
    page.goto(f"{yard.url}/#/matrix?cell={waits}")
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("link", name=busy.UNBUILT).click()
    expect(dialog.locator("dd code")).to_have_text("setuptools<82")
    expect(dialog).not_to_contain_text("wheelyard shell")
    dialog.get_by_label("Cause").get_by_role("link", name="demo 1.0").click()
    expect(dialog).to_contain_text(f"wheelyard shell {busy.SERVED_BUT_FAILED}")
