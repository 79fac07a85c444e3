import json
import re

import httpx
from playwright.sync_api import expect

from tests.pages.browsing import SEEDS, button, expect_outcome, field, rows, visit
from tests.support.console import signed


class Line:
    """Stands between a page and its socket, and can be cut."""

    def __init__(self, page):
        self.is_up = True
        page.route_web_socket("**/ws/reviews/", self.connect)

    def connect(self, socket):
        self.socket = socket
        if self.is_up:
            socket.connect_to_server()
        else:
            socket.close()

    def cut(self):
        self.is_up = False
        self.socket.close()


def test_a_webhook_reaches_two_inboxes_and_the_second_decision_is_refused(server, api, browse):
    trigger = json.loads(server.run("trigger", "add", "refunds", "--pipeline", "refund").stdout)
    ana, ben = visit(browse("ana"), "/"), browse("ben")
    line = Line(ben)
    visit(ben, "/")

    body = json.dumps(SEEDS["refund"])
    reply = httpx.post(
        server.url + trigger["path"], content=body, headers=signed(trigger["secret"], body), trust_env=False
    )
    for page in (ana, ben):
        page.get_by_role("link", name="Refund 120.00 EUR to Marta Keller?").click()
        expect(button(page, "Approve")).to_be_enabled()
    expect(ana).to_have_title(re.compile(r"^\(1\) Inbox"))

    line.cut()
    field(ana, "Comment").fill("Photo checked")
    button(ana, "Approve").click()
    expect_outcome(ana, "Approved by ana. The thread completed.")
    assert api.thread(reply.json()["thread"])["state"]["outcome"].startswith("Refunded 120.00 EUR")

    field(ben, "Comment").fill("Too much")
    button(ben, "Reject").click()
    expect(ben.get_by_role("alert")).to_have_text("ana has already approved this review.")
    expect(button(ben, "Reject")).to_have_count(0)
    expect(field(ben, "Comment")).to_have_value("Too much")
    expect(ben.locator("#activity")).to_contain_text("Photo checked")


def test_a_page_that_lost_its_socket_says_so_and_catches_up(api, page):
    early = api.start("question", {"ask": "Early?"})
    line = Line(page)
    visit(page, "/")
    line.cut()
    expect(page.locator("#connection")).to_contain_text("Reconnecting")
    api.decide(early)
    api.start("question", {"ask": "Late?"})
    line.is_up = True
    expect(rows(page)).to_have_text(["Late?"])
    expect(page.locator("#connection")).to_be_hidden()


def test_a_decision_elsewhere_disarms_the_page(server, api, page):
    thread = api.start("refund", SEEDS["refund"])
    visit(page, thread)
    server.api("ben").decide(thread, "reject")
    expect_outcome(page, "Rejected by ben")
    expect(button(page, "Approve")).to_have_count(0)


def test_the_toast_follows_each_decision_to_its_outcome(server, api, page):
    (server.folder / "outage").touch()
    first, _, _, _ = (api.start(name, {"ask": "Plain?"}) for name in ("question", "two", "payment", "question"))
    visit(page, first)
    for outcome in ("The thread completed", "Paused again: Second?", "The thread failed: ConnectionError"):
        button(page, "Approve").click()
        expect(page.locator("#toasts")).to_contain_text(outcome)


def test_an_edit_is_decided_without_scripts(api, browse):
    browse("ana")
    thread, page = api.start("refund", SEEDS["refund"]), browse("ana", java_script_enabled=False)
    page.goto("/")
    page.get_by_role("link", name="Refund 120.00").click()
    page.get_by_text("Edit before approving").click()
    field(page, "Amount").fill("80")
    browse.expected_errors.append("status of 422")
    button(page, "Approve with edits").click()
    expect(page.locator("#preview")).to_contain_text("120.00 EUR → 80.00 EUR")
    assert api.thread(thread)["status"] == "paused"
    button(page, "Approve with edits").click()
    expect_outcome(page, "Approved with an edit by ana")
    expect(page.locator("#proposed ins")).to_have_text("80.00 EUR")
    expect(page.locator(".proposal .money:visible")).to_have_text(["80.00 EUR"])
    page.get_by_text("As the graph proposed it").click()
    expect(page.locator(".proposal .money:visible")).to_have_text(["80.00 EUR", "120.00 EUR"])
    assert api.thread(thread)["state"]["approved"]["amount"] == 80
