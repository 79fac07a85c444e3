"""What the browser tests and the screenshots share."""

import contextlib
import os
import re
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from reviews.demo import seeds
from tests.support.console import PASSWORD

# The headless shell takes a third of the CPU time of the whole browser.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, BROWSERS)), None)
NO_CHROMIUM = "No Chromium is on PATH. Run `apt install chromium-headless-shell` or `brew install chromium`."
# Chromium would otherwise draw through an emulated graphics card, at a higher cost.
FLAGS = ["--disable-gpu"]
PROJECT = Path(__file__).with_name("project") / "langgraph.json"
SEEDS = dict(seeds.THREADS)
WIDE, NARROW = {"width": 1440, "height": 860}, {"width": 375, "height": 720}


@contextlib.contextmanager
def chromium(*flags):
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(NO_CHROMIUM)
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[*FLAGS, *flags])


def log_in(page, name, password=PASSWORD):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()


def button(page, name):
    return page.get_by_role("button", name=re.compile(f"^{re.escape(name)}"))


def field(page, label):
    return page.get_by_label(label, exact=True)


def rows(page):
    return page.locator(".row:not(.gone) .title")


def visit(page, target):
    """Go to a path, a review, or a thread's first review, and wait until the page hears of changes."""
    page.goto(target if isinstance(target, str) else f"/reviews/{target.get('reviews', [target])[0]['id']}/")
    expect_live(page)
    return page


def expect_live(page):
    page.wait_for_load_state()
    expect(page.locator("#connection")).to_have_attribute("data-state", "live")


def press_when_armed(page, key):
    expect(page.locator("#guard")).to_have_js_property("disabled", False)
    page.keyboard.press(key)


def expect_outcome(page, words="The thread completed"):
    expect(page.locator("#standing")).to_contain_text(words)


def check(page):
    expect(page.locator("#guard:disabled")).to_have_count(0)
    results = Axe().run(page)
    assert results.violations_count == 0, f"{page.url}\n{results.generate_report()}"
    too_wide = (
        "[document.documentElement, ...document.querySelectorAll('.pane')].some(e => e.scrollWidth > e.clientWidth)"
    )
    assert not page.evaluate(too_wide), page.url


def post(page, path, **form):
    token = next(each["value"] for each in page.context.cookies() if each["name"] == "hitl_csrf")
    return page.request.post(path, form={"csrfmiddlewaretoken": token, **form}, max_redirects=0)
