import re

import pytest
from playwright.sync_api import expect

from tests.accounts.helpers import code
from tests.pages.browsing import NARROW, WIDE, button, check, chromium, field, log_in
from tests.support.console import PASSWORD


@pytest.fixture
def browse(server):
    errors = []

    def open_page(**options):
        page = browser.new_page(base_url=server.url, **options)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        # The provider's own page names a stylesheet on the internet.
        page.route(re.compile("^https:"), lambda route: route.fulfill(content_type="text/css"))
        page.route("**/favicon.ico", lambda route: route.fulfill())
        return page

    with chromium() as browser:
        yield open_page
    assert errors == []


def test_an_admin_adds_someone_who_sets_up_their_account_and_is_then_removed(browse):
    root, mia = browse(viewport=WIDE), browse(viewport=NARROW, color_scheme="dark")
    root.goto("/people/")
    log_in(root, "root")
    root.get_by_text("Add a group").click()
    field(root, "Group name").fill("support")
    button(root, "Add the group").click()
    root.get_by_text("Add an account").click()
    for label, value in {"Username": "mia", "Password": PASSWORD, "Email": "mia@example.com"}.items():
        field(root, label).fill(value)
    field(root, "support").check()
    check(root)
    button(root, "Add the account").click()

    mia.goto("/accounts/")
    log_in(mia, "mia")
    mia.get_by_role("link", name="Set up two-factor login").click()
    field(mia, "Current password").fill(PASSWORD)
    check(mia)
    field(mia, "Code from the app").fill(code(mia.locator("#key").inner_text()))
    button(mia, "Turn on").click()
    spare = mia.locator("#codes li").first.inner_text()
    check(mia)
    mia.get_by_role("link", name="I have saved them").click()
    mia.get_by_text("Make a token").click()
    button(mia, "Make the token").click()
    expect(mia.locator("#new-token")).to_contain_text("hitl_")
    check(mia)
    mia.context.clear_cookies()
    mia.goto("/")
    log_in(mia, "mia")
    field(mia, "Code").fill(spare)
    check(mia)
    button(mia, "Log in").click()
    expect(mia.locator("#connection")).to_have_attribute("data-state", "live")

    root.get_by_role("link", name="mia", exact=True).click()
    expect(field(root, "support")).to_be_checked()
    check(root)
    button(root, "Deactivate").click()
    expect(field(mia, "Username")).to_be_visible()


def test_single_sign_on_works_under_the_content_security_policy(browse, admin, provider):
    admin.put(f"{provider}/users/noor", json={"preferred_username": "noor", "groups": ["staff"]})
    page = browse()
    page.goto("/accounts/")
    check(page)
    page.get_by_role("link", name="Continue with single sign-on").click()
    page.get_by_placeholder("sub").fill("noor")
    button(page, "Authorize").click()
    expect(page.locator("#password")).to_contain_text("You log in through single sign-on")
