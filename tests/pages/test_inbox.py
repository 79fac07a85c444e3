import re

from playwright.sync_api import expect

from tests.pages.browsing import SEEDS, button, expect_outcome, field, press_when_armed, rows, visit
from tests.support.console import eventually


def ask(api, *titles):
    return [api.start("question", {"ask": title})["reviews"][0] for title in titles]


def test_a_new_install_says_how_to_start(page):
    visit(page, "/").get_by_role("link", name="Choose a pipeline").click()
    expect(page).to_have_url("/pipelines/")


def test_views_filters_and_search_live_in_the_address(server, api, page):
    late, mine, done = ask(api, "Late lamp?", "My lamp?", "Done?")
    api.start("refund", SEEDS["refund"])
    api.decide(done)
    server.sql("UPDATE reviews_review SET due_at = now() - interval '2 hours', priority = 3 WHERE id = %s", late["id"])
    button(visit(page, mine), "Claim").click()
    expect(page.locator(".row", has_text="My lamp?")).to_contain_text("claimed by ana")
    expect(page.locator(".row").first).to_contain_text(re.compile(r"urgent\s+due 2h ago"))
    for view, title in (("Mine", "My lamp?"), ("Overdue", "Late lamp?"), ("Decided", "Done?")):
        page.get_by_role("link", name=view, exact=True).click()
        expect(rows(page)).to_have_text([title])

    visit(page, "/").keyboard.press("/")
    page.keyboard.type("cracked")
    expect(rows(page)).to_have_text([re.compile("Refund")])
    field(page, "Search").fill("lam")
    field(page, "Filters").click()
    field(page, "Pipeline").select_option("question")
    expect(page).to_have_url("/?q=lam&pipeline=question")
    page.reload()
    expect(rows(page)).to_have_text(["Late lamp?", "My lamp?"])


def test_a_long_inbox_is_live_and_paged(api, page, browse):
    items = [{"item": f"item {number}"} for number in range(53)]
    visit(page, "/").route("/", lambda request: request.abort())  # So the rows can only come over the socket.
    browse.expected_errors.append("net::ERR_FAILED")
    api.start("expenses", {"expenses": items})
    expect(rows(page)).to_have_count(50)
    page.unroute("/")
    first = rows(page).all_text_contents()
    rows(page).last.click()
    expect(page.locator("#heading")).to_have_text(first[-1])
    page.keyboard.press("j")
    expect(rows(page)).to_have_count(3)
    assert len({*first, *rows(page).all_text_contents()}) == 53
    next_up = rows(page).first.text_content()
    page.get_by_role("link", name="First page").click()
    expect(rows(page)).to_have_count(50)
    rows(page).last.click()
    expect(page.locator("#heading")).to_have_text(first[-1])
    press_when_armed(page, "a")
    expect(page.locator("#heading")).to_have_text(next_up)


def test_a_row_that_is_pushed_off_the_page_stays_ticked_until_it_closes(server, api, page):
    api.start("expenses", {"expenses": [{"item": f"item {number}"} for number in range(52)]})
    eventually(lambda: server.sql("SELECT count(*) FROM reviews_review WHERE status = 'open'") == [(52,)])
    first, second, last = api.ok("GET", "/reviews", params={"status": "open", "limit": 3})["items"]
    row = visit(page, "/").locator(f"#row-{last['id']}")
    row.get_by_role("checkbox").check()
    page.mouse.move(1000, 500)
    server.sql("UPDATE reviews_review SET priority = 3 WHERE id = ANY(%s::uuid[])", [first["id"], second["id"]])
    ask(api, "News?")
    expect(rows(page)).to_have_count(52)
    expect(row.get_by_role("checkbox")).to_be_checked()
    button(page, "Select all").click()
    api.decide(last)
    expect(rows(page)).to_have_count(51)
    expect(page.locator("#selected")).to_have_text("51 selected")


def test_a_resting_pointer_never_keeps_new_rows_out(api, page):
    ask(api, "Stays?")
    rows(visit(page, "/")).first.hover()
    for turn in range(4):
        many = api.start("expenses", {"expenses": [{"item": f"turn {turn}"}] * 45})
        expect(rows(page)).to_have_count(46)
        api.act(many, "cancel")
        expect(rows(page)).to_have_text(["Stays?"])


def test_arrivals_and_departures_move_nothing_under_the_pointer(api, page):
    first, second = ask(api, "First?", "Second?")
    row = visit(page, second).locator(".row", has_text="Second?")
    row.hover()
    row.get_by_role("checkbox").check()
    place = row.bounding_box()
    api.decide(first)
    ask(api, "Third?")
    expect(rows(page)).to_have_text(["Second?", "Third?"])
    assert row.bounding_box() == place
    expect(row.get_by_role("checkbox")).to_be_checked()
    expect(row.get_by_role("link")).to_have_attribute("aria-current", "true")


def test_notifications_come_only_once_turned_on(api, page):
    page.add_init_script(
        """document.hasFocus = () => false;
        window.Notification = class {
          static permission = "granted";
          static requestPermission = async () => "granted";
          constructor(title, { body }) { document.body.dataset.told = (document.body.dataset.told ?? "") + body; }
        };"""
    )
    visit(page, "/")
    ask(api, "Unannounced?")
    expect(rows(page)).to_have_count(1)
    button(page, "Account").click()
    button(page, "Desktop notifications").click()
    expect(button(page, "Desktop notifications")).to_have_attribute("aria-pressed", "true")
    ask(api, "Announced?")
    expect(page.locator("body")).to_have_attribute("data-told", "A new review is waiting.")


def test_bulk_shows_what_it_covers_and_reports_each_result(server, api, page):
    raced, tampered = ask(api, "Raced?", "Tampered?")
    refund, typed = (api.start(name, SEEDS[name]) for name in ("refund", "onboarding"))
    for box in visit(page, "/").locator(".row").get_by_role("checkbox").all():
        box.check()
    button(page, "Bulk approve").click()
    items = page.locator(".bulk-item")
    expect(items).to_contain_text(["sends true", "sends true", "cracked shade", "needs an answer of its own"])
    server.api("ben").decide(raced, "reject")
    items.nth(1).locator("input").evaluate("input => input.value += '0'")
    button(page, "Approve 3 reviews").click()
    expect(page.get_by_role("heading", name="Approved 1 of 3")).to_be_visible()
    expect(items).to_contain_text(["ben has already rejected", "That digest is not this review's", "approved"])
    assert [api.thread(each)["status"] for each in (refund, typed, tampered["thread"])] == [
        "completed",
        "paused",
        "paused",
    ]


def test_a_claim_reserves_and_passes_from_hand_to_hand(api, browse):
    (review,) = ask(api, "Whose?")
    ana, ben, root = (visit(browse(name), review) for name in ("ana", "ben", "root"))
    ana.keyboard.press("c")
    expect_outcome(ben, "ana has claimed this review")
    expect(button(ben, "Approve")).to_be_disabled()
    expect(button(ben, "Take over")).to_have_count(0)
    assert api.vote(review).json()["code"] == "claimed"
    ana.get_by_text("Hand over…").click()
    field(ana, "Hand over to").select_option("ben")
    ana.get_by_role("button", name="Hand over", exact=True).click()
    expect(button(ben, "Approve")).to_be_enabled()
    button(root, "Take over").click()
    expect_outcome(ben, "root has claimed")
    button(root, "Release").click()
    expect(button(ana, "Approve")).to_be_enabled()
    expect(ana.locator("#activity li")).to_contain_text(
        ["ana claimed", "ana handed ben", "root took from ben", "root released"]
    )


def test_a_claim_lasts_while_its_holder_works_and_then_expires(server, api, page):
    (review,) = ask(api, "Mine?")
    button(visit(page, review), "Claim").click()
    expect(button(page, "Release")).to_be_visible()
    server.sql("UPDATE reviews_review SET claimed_until = now() + interval '1 minute' WHERE id = %s", review["id"])
    with page.expect_response("**/claim/"):
        page.keyboard.press("m")
    assert server.sql("SELECT FROM reviews_review WHERE claimed_until > now() + '10 min' AND id = %s", review["id"])
    server.sql("UPDATE reviews_review SET claimed_until = now() WHERE id = %s", review["id"])
    assert api.decide(review)["status"] == "completed"


def test_a_comment_reaches_others_and_decides_nothing(api, browse):
    (review,) = ask(api, "Sure?")
    ana, ben = visit(browse("ana"), review), visit(browse("ben"), review)
    field(ana, "Comment").fill(" ")
    button(ana, "Comment only").click()
    expect(ana.get_by_role("alert")).to_contain_text("Write something first")
    field(ana, "Comment").fill("Ben, is this <b>yours</b>?")
    button(ana, "Comment only").click()
    expect(ben.locator("#activity")).to_contain_text("Ben, is this <b>yours</b>?")
    expect(field(ana, "Comment")).to_have_value("")
    assert api.review(review)["status"] == "open"


def test_a_held_or_repeated_key_never_decides_the_next_review(api, page):
    first, second = ask(api, "First?", "Second?")
    page.clock.install()
    visit(page, first)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 10)
    page.keyboard.down("a")
    expect(page.locator("#heading")).to_have_text("Second?")
    for _ in range(5):
        page.clock.run_for(300)
        page.keyboard.press("r")
    page.clock.resume()
    expect(button(page, "Approve")).to_be_enabled()
    page.keyboard.down("a")
    page.keyboard.up("a")
    page.keyboard.press("f")
    expect_outcome(page)
    assert [api.thread(each["thread"])["state"]["answer"] for each in (first, second)] == [True, False]


def test_twenty_mixed_reviews_are_cleared_by_keyboard_alone(api, page):
    edit = ["e", "Control+a", *"B7", "edited", "Control+Enter"]
    plan = [
        ("refund", SEEDS["refund"], ["a"], "approve"),
        ("refund", SEEDS["refund"], edit, "answer"),
        ("email", SEEDS["email"], ["m", *"rude", "Escape", "r"], "reject"),
        ("sql_change", {}, ["f"], "answer"),
        ("support_agent", SEEDS["support_agent"], ["a"], "approve"),
        ("deploy", SEEDS["deploy"], ["r"], "reject"),
        ("scheduler", {}, ["c", "claimed", "a"], "approve"),
        ("question", {"ask": "Which?"}, ["e", *"jar", "Control+Enter"], "answer"),
        ("expenses", {"expenses": [{"item": "lunch"}]}, ["r"], "reject"),
        ("stop", {"tags": []}, ["a"], "approve"),
    ] * 2
    reviews = [api.start(pipeline, input)["reviews"][0] for pipeline, input, _, _ in plan]
    visit(page, "/").keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Next or previous review")
    for key in ("Escape", "j", "j", "k"):
        page.keyboard.press(key)
    for review, (_, _, keys, _) in zip(reviews, plan, strict=True):
        expect(page.locator("#pane")).to_have_attribute("data-review", review["id"])
        for key in keys:
            if key == "edited":
                expect(page.locator("#preview ins")).to_have_text('"B7"')
            elif key == "claimed":
                expect(button(page, "Release")).to_be_visible()
            else:
                press_when_armed(page, key)
    expect_outcome(page)
    expect(rows(page)).to_have_count(0)
    decisions = [api.review(each)["decisions"][0] for each in reviews]
    assert [each["verdict"] for each in decisions] == [verdict for *_, verdict in plan]
    assert (decisions[1]["value"]["order"], decisions[2]["comment"], decisions[7]["value"]) == ("B7", "rude", "jar")
