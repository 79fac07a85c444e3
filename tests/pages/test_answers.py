"""Each kind of pause, answered in the browser."""

import json
import re

from playwright.sync_api import expect

from tests.pages.browsing import SEEDS, button, expect_live, expect_outcome, field, visit


def edit(page, thread):
    visit(page, thread).keyboard.press("e")


def send(page, api, thread, name, showing):
    """Wait until the preview shows this, send, and return the graph's final state."""
    expect(page.locator("#preview")).to_contain_text(showing)
    button(page, name).click()
    expect_outcome(page)
    return api.thread(thread)["state"]


def test_a_plain_question_takes_text_or_json(api, page):
    for typed, as_json, received in (("007", False, "007"), ("null", True, None), ('{"n": 0}', True, {"n": 0})):
        edit(page, thread := api.start("question", {"ask": "What?"}))
        expect(page.locator("#editor")).to_contain_text("Any answer, even the text “no”, lets the graph go on")
        field(page, "Answer").fill(typed)
        page.get_by_label("Read as JSON").set_checked(as_json)
        assert send(page, api, thread, "Send answer", json.dumps(received))["answer"] == received


def test_a_typed_question_gets_a_form_with_errors_beside_the_fields(api, page):
    visit(page, thread := api.start("onboarding", SEEDS["onboarding"]))
    expect(button(page, "Approve")).to_have_count(0)
    field(page, "Seats").fill("9000")
    button(page, "Send answer").click()
    expect(field(page, "Plan")).to_have_accessible_description("This is required.")
    expect(field(page, "Seats")).to_have_accessible_description("9000 is greater than the maximum of 5000")
    field(page, "Plan").select_option("team")
    field(page, "Seats").fill("1,250")
    expect(field(page, "Seats")).to_have_accessible_description("1,250 is ambiguous. Write 1250 or 1.25.")
    field(page, "Seats").fill("1 250")
    field(page, "Starts on").fill("2031-03-01")
    for number, domain in enumerate(("old.example", "fjord.example"), 1):
        button(page, "Add to Domains").click()
        field(page, f"Domains {number}").fill(domain)
    button(page, "Remove Domains 1").click()
    expect(field(page, "Domains 1")).to_have_value("fjord.example")
    button(page, "Send answer").click()

    page.get_by_role("link", name="Open the new review").click()
    expect_live(page)
    field(page, "Account manager").fill("Priya")
    field(page, "Region").fill("0047")
    state = send(page, api, thread, "Send answer", "0047")
    terms = {"plan": "team", "seats": 1250, "starts_on": "2031-03-01", "single_sign_on": False}
    assert (state["terms"], state["region"]) == (terms | {"domains": ["fjord.example"]}, "0047")


def test_an_edit_shows_its_diff_and_leaves_the_rest_exactly_as_it_was(api, page):
    data = {
        "amount": 15,
        "code": "007",
        "big": 2**62 + 1,
        "ratio": 1.0,
        "none": None,
        "empty": "",
        "items": [1, "1", {}],
    }
    data |= {"letter": "\nDear\r\nyou\rtoo ", "a.b": {"": True}, "account": "001"}
    edit(page, thread := api.start("approval", {"ask": {"title": "Pay?", "data": data}}))
    expect(page.get_by_role("button", name="Approve", exact=True)).to_have_count(0)
    field(page, "Amount").fill("12,50")
    field(page, "Account").fill("002")
    field(page, "Account").press("Enter")
    expect(page.locator("#preview .changes dd")).to_have_text(["15 → 12.5", '"001" → "002"'])
    received = send(page, api, thread, "Approve with edits", "002")["answer"]["data"]
    assert json.dumps(received) == json.dumps(data | {"amount": 12.5, "account": "002"})


def test_the_json_editor_carries_edits_both_ways(api, page):
    edit(page, thread := api.start("approval", {"ask": {"title": "Pay?", "data": {"to": "A"}}}))
    field(page, "To").fill("B")
    button(page, "Edit as JSON").click()
    expect(page.locator("textarea.json")).to_have_value('{\n  "to": "B"\n}')
    page.locator("textarea.json").fill('{"to": "B", "fee": ')
    expect(page.locator("#editor")).to_contain_text("This is not valid JSON")
    page.locator("textarea.json").fill('{"to": "B", "fee": 2}')
    button(page, "Edit as a form").click()
    field(page, "Fee").fill("3")
    assert send(page, api, thread, "Approve with edits", '"fee": 3')["answer"]["data"] == {"to": "B", "fee": 3}


def test_a_draft_survives_a_siblings_decision_and_a_reload(server, api, page):
    thread = api.until(api.start("contract", SEEDS["contract"]), reviews=2)
    legal, budget = sorted(thread["reviews"], key=lambda review: review["title"])
    edit(page, budget)
    field(page, "Comment").fill("Half a thou")
    field(page, "Cost centre").fill("0099")
    server.api("ben").decide(legal)
    expect(page.locator(".row:not(.gone)")).to_have_count(1)
    expect(field(page, "Cost centre")).to_be_focused()
    for _ in range(2):
        expect(field(page, "Cost centre")).to_have_value("0099")
        expect(field(page, "Comment")).to_have_value("Half a thou")
        page.reload()
    assert send(page, api, thread, "Approve with edits", "0099")["outcome"] == "Signed."


def test_tool_calls_are_decided_one_by_one(api, page):
    edit(page, thread := api.start("support_agent", SEEDS["support_agent"]))
    expect(page.locator(".proposal h2")).to_have_text(["issue_refund", "send_email"])
    expect(page.locator(".conversation")).to_contain_text("I was charged twice")
    page.keyboard.type("refund")
    refund, email = page.locator(".call").all()
    expect(refund.get_by_label("Reply in its place")).to_have_count(0)
    refund.get_by_label("Amount").fill("200")
    email.get_by_label("Reply in its place").check()
    email.get_by_label("Message to the agent").fill("I phoned him.")
    last = send(page, api, thread, "Send decisions", "I phoned him.")["messages"][-1]["content"]
    assert "Refunded 200.00 EUR" in last and "I phoned him." in last


def test_an_agent_inbox_request_is_edited(api, page):
    edit(page, thread := api.start("scheduler", SEEDS["scheduler"]))
    field(page, "Day").fill("Friday")
    page.locator("#editor > summary").click()
    expect(page.get_by_text("your edits will not be sent")).to_be_visible()
    page.keyboard.press("e")
    assert send(page, api, thread, "Send decision", "Friday")["outcome"] == "Booked Q2 renewal review for Friday."


def test_a_breakpoint_sends_only_what_changed_and_doubles_no_list(api, page):
    edit(page, thread := api.start("stop", {"ask": "Kept", "notes": ["one"], "tags": ["a", "b"]}))
    button(page, "Add to Notes").click()
    field(page, "Notes 2").fill("two")
    field(page, "Tags 2").fill("c")
    page.get_by_role("group", name="How to send notes").get_by_label("It adds to the list").check()
    expect(page.get_by_role("group", name="How to send tags")).to_have_count(0)
    field(page, "Resume data").fill("carefully")
    sent = '{"update": {"notes": ["two"], "tags": ["a", "c"]}, "resume_data": "carefully"}'
    assert send(page, api, thread, "Approve with edits", sent) == {
        "ask": "Kept",
        "notes": ["one", "two"],
        "tags": ["a", "c"],
    }


def test_a_rejection_that_stops_the_thread_says_what_goes_with_it(api, page):
    parallel = api.start("parallel")
    button(visit(page, parallel), "Reject and stop, with 1 other review").click()
    expect_outcome(page, "The thread was rejected")
    assert [api.review(each)["status"] for each in parallel["reviews"]] == ["applied", "withdrawn"]


def test_a_changed_question_shows_the_difference_and_lets_a_timestamp_through(api, page):
    button(visit(page, thread := api.start("stamp")), "Approve").click()
    page.get_by_role("link", name="Open the new review").click()
    expect_live(page)
    expect(page.locator("#changed del")).to_have_text(str(thread["reviews"][0]["payload"]["at"]))
    page.get_by_label("Let “At” through").check()
    button(page, "Approve").click()
    expect_outcome(page)


def test_a_later_question_names_the_answers_whose_code_runs_again(api, page):
    visit(page, api.decide(api.start("two")))
    expect(page.locator(".notice", has_text="runs this step again")).to_contain_text("First?")
    expect(page.locator("#activity")).to_contain_text("root approved First?")


def test_a_long_form_opens_on_demand_and_its_edits_can_be_discarded(api, page):
    data = {f"line_{number}": number for number in range(60)}
    edit(page, thread := api.start("approval", {"ask": {"title": "Book?", "data": data}}))
    expect(field(page, "Line 0")).to_be_focused()
    field(page, "Line 59").fill("1")
    button(page, "Discard changes").click()
    expect(button(page, "Approve")).to_have_accessible_name("Approve")
    page.keyboard.press("e")
    field(page, "Line 1").fill("7")
    assert send(page, api, thread, "Approve with edits", "1 → 7")["answer"]["data"] == data | {"line_1": 7}


def test_a_breakpoint_before_a_send_shows_its_input_and_offers_no_edit(api, page):
    visit(page, api.start("sent", {"note": "Hello"}))
    expect(page.locator(".proposal").first).to_contain_text(re.compile("What pay will run on.*9999", re.DOTALL))
    page.get_by_text("Pass data").click()
    expect(page.get_by_text("the state cannot be edited here")).to_be_visible()
    button(page, "Approve").last.click()
    expect_outcome(page)
