import re

from playwright.sync_api import expect

from tests.pages.browsing import SEEDS, button, field, visit
from tests.support.console import eventually


def states(page, state):
    return page.locator(f'graph-diagram [data-state="{state}"]')


def test_the_start_form_comes_from_the_input_schema(page):
    page.goto("/pipelines/")
    refund = page.get_by_role("region", name="refund")
    refund.get_by_text("Start a thread").click()
    field(refund, "Order").fill("007")
    field(refund, "Customer").fill("Ida")
    field(refund, "Amount").fill("12,50")
    button(refund, "Start refund").click()
    page.get_by_role("link", name="Refund 12.50 EUR to Ida?").first.click()
    expect(page.locator(".proposal")).to_contain_text("007")


def test_input_that_the_graph_would_refuse_is_named_and_kept(browse, page):
    browse.expected_errors.append("status of 422")
    page.goto("/pipelines/")
    refund = page.get_by_role("region", name="refund")
    refund.get_by_text("Start a thread").click()
    for label, text in (("Order", "A-1"), ("Customer", "Ida"), ("Amount", "-5")):
        field(refund, label).fill(text)
    field(refund, "Amount").press("Enter")
    expect(field(refund, "Amount")).to_have_accessible_description("Input should be greater than 0.")
    expect(field(refund, "Customer")).to_have_value("Ida")


def test_pipelines_show_counts_and_a_broken_graph(api, browse):
    api.start("sql_change")
    for name, tracebacks in (("ana", 0), ("root", 1)):
        page = browse(name)
        page.goto("/pipelines/")
        broken = page.get_by_role("region", name="broken")
        expect(broken).to_contain_text(re.compile(r"broken\.py.*No API key was found", re.DOTALL))
        expect(broken.get_by_text("Traceback", exact=True)).to_have_count(tracebacks)
    page.get_by_role("region", name="sql_change").get_by_role("link", name="1 paused").click()
    expect(page.locator("tbody tr")).to_contain_text(["sql_change"])
    field(page, "Status").select_option("failed")
    expect(page.get_by_text("No thread matches")).to_be_visible()


def test_a_filter_chosen_before_the_script_arrives_still_applies(page):
    held = []
    page.route("**/threads.js", lambda route: held.append(route))
    page.goto("/threads/", wait_until="commit")
    field(page, "Status").select_option("failed")
    eventually(lambda: page.wait_for_timeout(10) or held)[0].continue_()
    expect(page).to_have_url("/threads/?status=failed")


def test_a_thread_draws_its_path_and_follows_it_live(api, page):
    thread = api.start("refund", SEEDS["refund"])
    visit(page, f"/threads/{thread['id']}/")
    expect(states(page, "waiting")).to_have_text(["review"])
    api.decide(thread)
    expect(page.locator("#status")).to_have_text("completed")
    expect(states(page, "done")).to_have_count(5)
    expect(page.locator("graph-diagram .edge:not(.taken)")).to_have_count(1)
    expect(page.locator("#timeline li")).to_contain_text(
        ["root started", "assess ran", "root approved", "Refunded 120"]
    )


def test_branches_are_listed_and_cancelled_with_their_parent(server, page):
    thread = server.api("ana").start("contract", SEEDS["contract"])
    visit(page, f"/threads/{thread['id']}/")
    branches = page.locator("section", has_text="Branches").get_by_role("listitem")
    expect(branches).to_have_text([re.compile("legal.*paused"), re.compile("finance.*paused")])
    button(page, "Cancel thread").click()
    button(page, "Yes, cancel it").click()
    expect(branches).to_contain_text(["cancelled", "cancelled"])


def test_a_failed_thread_is_asked_again_and_retried(server, api, browse):
    (server.folder / "outage").touch()
    thread = api.decide(api.start("payment"))
    path = f"/threads/{thread['id']}/"
    expect(visit(browse("root"), path).get_by_text("Traceback", exact=True)).to_be_visible()
    page = visit(browse("ana"), path)
    expect(page.locator("#thread")).to_contain_text(re.compile("Failed in fragile.*The bank is down", re.DOTALL))
    assert "Traceback" not in page.content()
    button(page, "Ask again").click()
    expect(page.locator("#waiting")).to_contain_text("Charge the card?")
    api.answer(api.thread(thread), "second")
    expect(states(page, "failed")).to_have_text(["fragile"])
    (server.folder / "outage").unlink()
    button(page, "Retry").click()
    expect(page.locator("#status")).to_have_text("completed")
    assert api.thread(thread)["state"]["answer"] == "second"


def test_a_completed_conversation_takes_a_next_turn(server, page):
    ana = server.api("ana")
    thread = ana.decide(ana.start("conversation", {"messages": [{"role": "user", "content": "Hello"}]}))
    visit(page, f"/threads/{thread['id']}/").get_by_text("Give it a next turn").click()
    field(page, "Messages").fill("One more thing")
    button(page, "Send next turn").click()
    expect(page.locator("#state .message > .text")).to_have_text(["Hello", "Sent.", "One more thing"])


def test_an_erased_thread_and_its_review_still_have_pages(server, api, browse):
    thread = api.start("support_agent", SEEDS["support_agent"])
    api.decide(thread)
    eventually(lambda: server.run("erase", thread["id"]).returncode == 0)
    page = browse("root")
    expect(visit(page, thread).locator("#standing")).to_contain_text("Approved by root")
    expect(visit(page, f"/threads/{thread['id']}/").locator("#timeline")).to_contain_text("erased the thread's content")
    assert "Jonas" not in page.content()


def test_a_branchs_page_draws_its_own_graph(api, page):
    parent = api.until(api.start("contract"), reviews=2)
    visit(page, f"/threads/{parent['branches'][0]}/")
    expect(states(page, "waiting")).to_have_text(re.compile("liability"))
