import pytest
from playwright.sync_api import expect

from tests.pages.browsing import NARROW, SEEDS, WIDE, button, check, expect_outcome, field, visit
from tests.support.demo import Visitor

MARKUP = '<img src=x onerror="alert(1)"></textarea><script>alert(1)</script>{{ 7|add:7 }}'


@pytest.mark.parametrize(("viewport", "scheme"), [(WIDE, "light"), (NARROW, "dark")], ids=["wide light", "narrow dark"])
def test_every_page_passes_axe_and_fits_the_screen(server, api, browse, viewport, scheme):
    browse.expected_errors.append("status of 404")
    page = browse("ana", viewport=viewport, color_scheme=scheme)
    check(visit(page, "/"))
    (server.folder / "outage").touch()
    failed = api.decide(api.start("payment"))
    threads = [api.start(name, SEEDS[name]) for name in ("sql_change", "support_agent", "deploy", "onboarding")]
    for thread in [*threads, api.decide(api.start("stamp"))]:
        visit(page, thread).keyboard.press("e")
        check(page)
    visit(page, "/").get_by_role("checkbox").first.check()
    button(page, "Bulk reject").click()
    page.wait_for_url("/reviews/bulk/")
    check(page)
    for path in ("/threads/", f"/threads/{failed['id']}/", "/pipelines/", "/nowhere/"):
        page.goto(path)
        check(page)
    stranger = browse(None, viewport=viewport, color_scheme=scheme)
    stranger.goto("/")
    check(stranger)


def test_markup_stays_text_everywhere(api, page):
    data = {
        MARKUP: MARKUP,
        "sql": MARKUP,
        "diff": MARKUP,
        "rows": [{MARKUP: MARKUP}],
        "mail": {"to": MARKUP, "subject": MARKUP},
    }
    description = f"{MARKUP} ![pixel](/static/logo.svg) [click](javascript:alert(1)) [bank](https://other.example)"
    schema = {"properties": {"sql": {"title": MARKUP, "description": MARKUP, "enum": [MARKUP]}}}
    asked = {
        "title": MARKUP,
        "data": data,
        "description": description,
        "schema": schema,
        "show": {"rows": f"money:{MARKUP}"},
    }
    thread = api.start("approval", {"ask": asked}, key=MARKUP, requested_by=MARKUP)
    planted = page.locator("main :is(img, script, [href^=javascript])")
    expect(visit(page, thread).locator("#heading")).to_have_text(MARKUP)
    expect(page.locator(".description")).to_contain_text("bank (https://other.example)")
    expect(planted).to_have_count(0)
    field(page, "Comment").fill(MARKUP)
    button(page, "Approve").click()
    expect_outcome(page)
    for path in ("/?view=decided", "/threads/", f"/threads/{thread['id']}/"):
        expect(visit(page, path).locator("main")).to_contain_text(MARKUP)
        expect(planted).to_have_count(0)


def test_hidden_characters_are_shown(api, page):
    visit(page, api.start("question", {"ask": {"question": "Pay\u200b?", "file": "invoice\u202efdp.exe"}}))
    expect(page.locator(".review .unseen").locator("visible=true")).to_have_text(["U+200B", "U+202E"])


def test_times_are_in_the_readers_zone(server, api, browse):
    thread = api.start("question", {"ask": "When?"})
    server.sql("UPDATE reviews_thread SET created_at = '2030-01-01 23:30Z' WHERE id = %s", thread["id"])
    page = visit(browse("ana", timezone_id="Asia/Tokyo", locale="en-GB"), f"/threads/{thread['id']}/")
    expect(page.locator("#thread time")).to_have_text("2 Jan 2030, 08:30:00")


def test_a_huge_payload_comes_in_parts_and_survives_an_edit(server, api, page):
    data = {"note": "Old", "rows": [{"n": n, "text": f"row {n} " + "x" * 500} for n in range(10_000)]}
    visit(page, thread := api.start("approval", {"ask": {"title": "Import?", "data": data}}))
    assert len(page.content()) < 500_000
    page.locator(".proposal").get_by_role("link", name="Show more (9,900 left)").click()
    expect(page.locator(".proposal tbody tr")).to_have_count(200)
    page.keyboard.press("e")
    field(page, "Note").fill("New")
    expect(page.locator("#preview ins")).to_have_text('"New"')
    button(page, "Approve with edits").click()
    expect_outcome(page)
    assert api.thread(thread)["state"]["answer"]["data"] == data | {"note": "New"}
    evidence = f"/audit/reviews/{thread['reviews'][0]['id']}/"
    assert len(Visitor(server.url, "iris").get(evidence).text) < 1_000_000


def test_a_long_conversation_shows_its_end_first(api, page):
    messages = [{"role": "user", "content": f"Line {number}"} for number in range(2000)]
    texts = visit(page, api.start("conversation", {"messages": messages})).locator(".message > .text")
    expect(texts).to_have_text([f"Line {number}" for number in range(1970, 2000)])
    expect(texts.last).to_be_in_viewport()
    page.get_by_role("link", name="Show earlier (1,970 left)").click()
    expect(texts).to_have_text([f"Line {number}" for number in range(1940, 2000)])
