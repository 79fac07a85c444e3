import re

import pytest
from playwright.sync_api import expect

from reviews.demo.seeds import LARGE_REFUND, SMALL_REFUND, UNDER_RULES
from tests.pages.browsing import SEEDS, button, check, expect_outcome, field, post, press_when_armed, rows, visit
from tests.support.demo import Visitor

pytestmark = pytest.mark.usefixtures("policy")


def refund_of(amount):
    return LARGE_REFUND | {"amount": amount, "currency": "EUR"}


def test_two_people_approve_the_demos_large_refund(server, api, browse):
    thread = server.api("shop").start("refund", LARGE_REFUND)
    ana, ben = visit(browse("ana"), thread), visit(browse("ben"), "/")
    expect(ben.locator(".row")).to_contain_text("0 of 2")
    expect(ana.locator("#terms")).to_contain_text("large refunds")

    button(ana, "Approve").click()
    expect(ana.locator("#obstacle")).to_contain_text("You have approved this")
    expect(button(ana, "Approve")).to_be_disabled()
    expect(button(ana, "Reject")).to_be_enabled()
    expect(ana.locator(".row:not(.gone)")).to_contain_text("you approved")
    assert api.thread(thread)["status"] == "paused"

    expect(ben.locator(".row")).to_contain_text("1 of 2")
    ben.keyboard.press("j")
    expect(ben.locator(".votes")).to_contain_text("1 of 2 approvals ana")
    press_when_armed(ben, "a")
    for page in (ana, ben):
        expect_outcome(page, "Approved by ana and ben. The thread completed.")
    assert api.thread(thread)["state"]["outcome"].startswith("Refunded 2,400.00 EUR")

    iris = visit(browse("iris"), thread)
    iris.get_by_role("link", name="Audit record").click()
    expect(iris.locator("main")).to_contain_text("That made 1 of 2 approvals")
    iris.get_by_role("link", name="policy version").first.click()
    expect(iris.locator("main")).to_contain_text('name = "large refunds"')


def test_the_second_approver_agrees_to_the_edit_that_they_saw(server, api, page):
    thread, ben = api.start("refund", LARGE_REFUND), server.api("ben")
    ben.answer(thread, refund_of(2000))
    expect(visit(page, thread).locator("#proposed ins")).to_have_text("2,000.00 EUR")
    expect(page.locator(".row")).to_contain_text("edited")
    expect(page.locator("#terms")).to_contain_text("Requesterroot")
    check(page)

    ben.answer(thread, refund_of(9000))
    expect(page.locator("#proposed ins")).to_have_text("9,000.00 EUR")
    expect(page.locator(".proposal .money:visible")).to_have_text(["9,000.00 EUR"])
    button(page, "Approve ben").click()
    expect(page.get_by_role("alert")).to_contain_text("ben gave another answer meanwhile")
    assert len(api.review(thread["reviews"][0])["decisions"]) == 2

    button(page, "Approve ben").click()
    expect_outcome(page, "Approved with an edit by ben and ana. The thread completed.")
    assert api.thread(thread)["state"]["approved"]["amount"] == 9000


def test_the_evidence_tells_an_edit_from_agreeing_to_it(server, api, browse):
    thread = api.start("refund", LARGE_REFUND | {"amount": 100})
    for name in ("ben", "ana"):
        server.api(name).answer(thread, refund_of(5000))
    page = browse("iris")
    page.goto(f"/audit/reviews/{thread['reviews'][0]['id']}/")
    expect(page.get_by_text("They agreed to the answer that ben had given")).to_have_count(1)
    expect(page.get_by_text("An edit then brought it under")).to_contain_text("large refunds")


def test_only_a_deliberate_choice_starts_the_count_again(server, api, page):
    (review,) = api.start("refund", LARGE_REFUND)["reviews"]
    server.api("ben").answer(review, refund_of(2000))
    assert post(page, f"/reviews/{review['id']}/", verdict="approve", digest=review["digest"]).status == 409
    selection = {"verdict": "approve", "review": f"{review['id']} {review['digest']}"}
    assert "ben has changed it" in post(page, "/reviews/bulk/", **selection).text()
    assert "ben gave another answer" in post(page, "/reviews/bulk/", **selection, confirmed="").text()
    assert len(api.review(review)["decisions"]) == 1

    button(visit(page, review), "Go back to the original").click()
    expect(page.locator(".votes")).to_contain_text("1 of 2 approvals ana")
    expect(page.locator("#proposed")).to_be_hidden()
    expect(page.locator(".proposal .money:visible")).to_have_text(["2,400.00 EUR"])


def test_the_second_approver_sees_each_changed_call_and_sends_the_same(server, api, page):
    thread = api.start("support_agent", SEEDS["support_agent"])
    less = {"name": "issue_refund", "args": {"order": "A-10533", "amount": 49, "currency": "EUR"}}
    choices = [{"type": "edit", "edited_action": less}, {"type": "reject", "message": "Call him"}]
    server.api("ben").answer(thread, {"decisions": choices})
    expect(visit(page, thread).locator("#proposed ins")).to_have_text(["49.00 EUR", '"not run (reject): Call him"'])
    expect(page.locator(".proposal:visible")).to_contain_text(["49.00 EUR", "not run"])
    button(page, "Approve ben").click()
    expect_outcome(page, "Approved in part by ben and ana. The thread completed")
    for path in (page.url, f"/threads/{thread['id']}/"):
        assert not re.search("HumanInTheLoop|hitl.edited", page.request.get(path).text(), re.IGNORECASE)
    assert "Refunded 49.00 EUR" in str(api.thread(thread)["state"])


def test_the_second_approver_lets_through_what_the_first_did(server, api, page):
    thread, ben = api.start("stamp", {"pair": True}), server.api("ben")
    ben.decide(thread)
    again = server.api("ana").decide(thread)
    ben.decide(again, ignore=["/at"])
    expect(visit(page, again).locator("#proposed")).to_contain_text("they go through: /at")
    button(page, "Approve").click()
    expect_outcome(page)


def test_keys_and_bulk_leave_a_vote_open_and_move_past_it(server, api, page):
    first, second, third = (api.start("question", {"ask": ask, "pair": True}) for ask in ("One?", "Two?", "Three?"))
    server.api("ana").decide(second)
    press_when_armed(visit(page, first), "a")
    expect(page.locator("#heading")).to_have_text("Three?")
    expect(page.locator("#toasts")).to_contain_text("It waits for 1 more person")
    expect(rows(page)).to_have_count(3)

    for box in page.locator(".row input").all():
        box.check()
    button(page, "Bulk approve").click()
    expect(page.get_by_text("You have approved this")).to_have_count(2)
    button(page, "Approve 1 review").click()
    expect(page.locator(".bulk-item")).to_contain_text("approved, and waits for 1 more")
    assert api.review(third["reviews"][0])["approvals"] == {"needed": 2, "given": 1}


def test_the_requester_can_only_reject(server, page):
    visit(page, server.api("ana").start("refund", LARGE_REFUND))
    expect(page.locator("#obstacle")).to_contain_text("You requested this")
    expect(button(page, "Approve")).to_be_disabled()
    button(page, "Reject").click()
    expect_outcome(page, "Rejected by ana")


def test_an_edit_that_needs_another_queue_tells_its_author_where_it_went(server, api, page):
    thread = api.start("approval", {"ask": {"title": "Scale up?", "data": {"servers": 2}}})
    visit(page, thread).keyboard.press("e")
    field(page, "Servers").fill("50")
    expect(page.locator("#preview ins")).to_have_text("50")
    button(page, "Approve with edits").click()
    expect(page.locator("#pane")).to_contain_text("The review is now in the queue “platform”")
    expect(visit(page, thread).locator("#pane")).to_contain_text("Your decision is stored")
    assert "Scale up?" not in page.content()
    ((edit,),) = server.sql("SELECT id FROM reviews_decision WHERE review_id = %s", thread["reviews"][0]["id"])
    assert page.request.get(f"/values/edit/{edit}/").status == 404
    assert Visitor(server.url, "ben").get(f"/values/edit/{edit}/").json() == {"data": {"servers": 50}}
    assert "Sent on" in page.request.get(f"/reviews/{thread['reviews'][0]['id']}/outcome/").text()


def test_an_escalation_leaves_one_page_and_reaches_another(server, api, browse):
    thread = api.start(*UNDER_RULES[-1])
    server.sql("UPDATE reviews_review SET due_at = now() + '1h' WHERE root_id = %s", thread["id"])
    ana, ben = visit(browse("ana"), "/"), visit(browse("ben"), thread)
    expect(ben.locator("#terms")).to_contain_text("then it moves to on-call")
    expect(rows(ana)).to_have_count(0)
    server.sql("UPDATE reviews_review SET due_at = now() WHERE root_id = %s", thread["id"])
    expect(ben.locator("#pane")).to_contain_text("It is now in a queue that you are not in")
    ana.get_by_role("link", name="escalated").click()
    expect(ana.locator("#activity")).to_contain_text("Escalated this review from platform to on-call")


def test_automatic_and_expired_decisions_are_told_in_words(server, api, page):
    small, late = api.start("refund", SMALL_REFUND), api.start("question", {"ask": "Late?", "reasons": True})
    server.sql("UPDATE reviews_review SET expires_at = now() WHERE root_id = %s", late["id"])
    expect_outcome(visit(page, late), "Expired, and so rejected")
    expect(visit(page, "/?view=decided").locator(".row .badge")).to_have_text(["expired", "automatically approved"])
    rows(page).last.click()
    expect_outcome(page, "Approved automatically by the rule “small refunds”")
    timeline = visit(page, f"/threads/{small['id']}/").locator("#timeline")
    expect(timeline).to_contain_text("The rule “small refunds” automatically approved")


def test_the_page_gives_the_terms_and_the_doubts(api, page):
    visit(page, api.start("question", {"ask": {"question": "Sure?"}, "unsure": True}))
    expect(page.locator("#standing")).to_contain_text("The rule “unsure” could not be evaluated")
    visit(page, api.start("stamp", {"reasons": True}))
    expect(page.locator("#decision")).to_contain_text("The policy lets these differ when the step runs again: /at")
    press_when_armed(page, "a")
    expect(page.get_by_role("alert")).to_have_text("The rule “reasons” asks for a comment with each decision.")
    expect(field(page, "Comment")).to_be_focused()


def test_a_forbidden_call_cannot_be_approved(api, page):
    config = {"allow_accept": True, "allow_ignore": True}
    calls = [{"action_request": {"action": tool, "args": {}}, "config": config} for tool in ("wipe", "nap")]
    visit(page, api.start("question", {"ask": calls}))
    expect(page.locator("#obstacle")).to_contain_text("The rule “no wiping” does not allow this")
    expect(button(page, "Approve")).to_be_disabled()


def test_a_review_gives_away_nothing_of_its_relatives_in_another_queue(server, api, page):
    def hidden(review):
        server.sql("UPDATE reviews_review SET queue = 'platform' WHERE id = %s", review["id"])
        return review["id"]

    two, stamp, parallel = api.start("two"), api.start("stamp"), api.start("parallel")
    later = [api.decide(two, comment="Confidential"), api.decide(stamp, comment="Confidential"), parallel]
    secrets = [hidden(each["reviews"][-1]) for each in (two, stamp, parallel)]
    secrets += ["First?", "Confidential", str(stamp["reviews"][0]["payload"]["at"]), "Right?", "other review"]
    for thread in later:
        for path in (f"/reviews/{thread['reviews'][0]['id']}/", f"/threads/{thread['id']}/", "/?view=decided"):
            reply = page.request.get(path)
            assert (reply.status, [each for each in secrets if each in reply.text()]) == (200, []), path
