"""Using the pages as a person does."""

import re

from playwright.sync_api import expect

HOSTILE = "![x](http://127.0.0.1:1/x.png) <img src=x> *a* :smile:"


def go(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).click()
    settle(page)


def settle(page):
    """Wait until the page has answered, as a person would before typing again."""
    page.wait_for_timeout(400)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def press(page, name, role="button"):
    page.get_by_role(role, name=re.compile(f"(^| ){re.escape(name)}( |$)")).first.click()
    settle(page)


def menu(page, name, item):
    page.get_by_label(f"Add {name}", exact=True).select_option(item)
    settle(page)


def type_in(page, label, value):
    field = page.locator(f'input[aria-label="{label}"]')
    field.fill(str(value))
    field.press("Enter")
    settle(page)


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def row(page, id):
    return page.locator(f'.ll-table tbody[data-id="{id}"]')


def expect_layers(page, *names):
    shown = [re.compile(f"^{name}(keyboard_arrow_\\w+)?$") for name in ("input", *names)]
    expect(page.locator(".ll-table .lead + .words > span")).to_have_text(shown)


def expect_state(page, state):
    expect(page.locator(".ll-state")).to_have_text(state, timeout=180_000)


def start_from(page, preset):
    press(page, "Start from")
    page.locator(f'.ll-presets [data-id="{preset}"]').click()
    settle(page)


def popover(page, name):
    page.get_by_test_id("stPopoverButton").filter(has_text=name).first.click()
    settle(page)


def download(page, label):
    with page.expect_download() as pending:
        press(page, label)
    return pending.value.path().read_text("utf-8-sig")
