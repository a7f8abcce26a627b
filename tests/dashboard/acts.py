"""What a reader does on the dashboard, for several tests."""

from playwright.sync_api import Page, expect

TABS = ("pip", "uv", "Poetry", "PDM")
OTHER_WAYS = ("pip, no client", "uv pip", "requirements.txt with torch")


def give_token(page: Page, secret: str) -> None:
    page.get_by_label("Token").fill(secret)
    page.keyboard.press("Enter")


def sign_in(page: Page, secret: str) -> None:
    page.get_by_role("banner").get_by_role("button", name="Sign in").click()
    give_token(page, secret)
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def pick(page: Page, axis: str, value: str) -> None:
    page.get_by_role("radiogroup", name=axis).locator("label", has_text=value).click()


def choose_way(page: Page, label: str) -> None:
    if label in TABS:
        tab = page.get_by_role("button", name=label, exact=True)
        tab.click()
        expect(tab).to_have_attribute("aria-pressed", "true")
    else:
        page.get_by_label("Another way").select_option(label=label)
        expect(page.get_by_label("Another way").locator("[selected]")).to_have_text(label)


def copy_lines(page: Page) -> str:
    page.locator(".commands").get_by_role("button", name="Copy").click()
    shown = page.locator(".commands pre").text_content()
    assert page.evaluate("navigator.clipboard.readText()") == shown
    # Over plain http the page copies a selection.
    selected = page.locator(".commands pre").evaluate(
        "pre => (getSelection().selectAllChildren(pre), `${getSelection()}`)"
    )
    assert selected.strip() == shown
    return shown
