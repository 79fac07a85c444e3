"""Regenerates docs/images/ from the demo's pipelines: python -m tests.pages.screenshots"""

from playwright.sync_api import expect

from reviews import demo
from reviews.demo import seeds
from tests.pages.browsing import NARROW, SEEDS, WIDE, button, chromium, field, log_in, visit
from tests.support import site
from tests.support.console import ROOT, eventually
from tests.support.demo import join

IMAGES = ROOT / "docs/images"


def fill(console):
    shop = console.api("shop")
    console.run("policy", "apply", seeds.POLICY)
    join(console, seeds.GROUPS)
    threads = {name: shop.start(name, input) for name, input in SEEDS.items()}
    threads["large"] = shop.start("refund", seeds.LARGE_REFUND)
    edit = seeds.LARGE_REFUND | {"amount": 1800.0, "currency": "EUR"}
    console.api("ben").answer(threads["large"], edit, comment="Three of the desks did arrive.")
    eventually(lambda: len(shop.thread(threads["contract"])["reviews"]) == 2)
    # An inbox whose reviews all came in the same second would not look like a real one.
    console.sql(
        """UPDATE reviews_review SET created_at = created_at - later * interval '4 minutes'
           FROM (SELECT id, row_number() OVER (ORDER BY id DESC) AS later FROM reviews_review) AS ranks
           WHERE ranks.id = reviews_review.id"""
    )
    return threads


def shoot(page, name):
    expect(page.locator("#guard:disabled")).to_have_count(0)
    page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")


def main():
    IMAGES.mkdir(exist_ok=True)
    with site.fresh_console(demo.CONFIG) as console, chromium("--disable-lcd-text") as browser:
        threads = fill(console.serve())
        page = browser.new_page(base_url=console.url, viewport=WIDE)
        page.goto("/")
        log_in(page, "ana")
        button(visit(page, threads["sql_change"]), "Claim").click()
        button(page, "Release").wait_for()
        shoot(visit(page, threads["support_agent"]), "inbox")
        shoot(visit(page, threads["large"]), "four-eyes")

        page.emulate_media(color_scheme="dark")
        shoot(visit(page, threads["sql_change"]), "inbox-dark")
        page.emulate_media(color_scheme="light")

        page.set_viewport_size(NARROW)
        shoot(visit(page, threads["email"]), "phone")
        page.set_viewport_size(WIDE)

        visit(page, threads["refund"]).keyboard.press("e")
        field(page, "Amount").fill("95,50")
        field(page, "Comment").fill("Only the shade is damaged.")
        expect(page.locator("#preview")).to_contain_text("Only the shade")
        page.locator("#pane").evaluate("pane => pane.scrollTo(0, pane.scrollHeight)")
        shoot(page, "edit")

        button(page, "Approve with edits").click()
        expect(page.locator("#toasts")).to_contain_text("completed")
        shoot(visit(page, f"/threads/{threads['refund']['id']}/"), "thread")


if __name__ == "__main__":
    main()
