import html
import json
import re

import httpx
import psycopg
import pytest
from django.utils.html import strip_tags

from reviews.database import Lock
from tests.bench.scale import MULTIPLY, is_tallied
from tests.support import demo
from tests.support.console import eventually, signed


def words(page):
    return " ".join(html.unescape(strip_tags(page.replace("<", " <"))).split())


def listed(page):
    return re.findall(r"<td>([a-z]+\.[a-z]+) ", page)


def test_one_page_tells_who_saw_changed_and_caused_what(office, iris):
    iris.get("/audit/sealed.jsonl")
    whole = iris.page(f"/audit/reviews/{office.reviews.edited['id']}/")
    page = words(re.sub("<details.*?</details>", "", whole, flags=re.DOTALL))
    assert 'data.customer "Marta"' in words(whole) and "data.customer" not in page
    assert re.search("Amount 120.00 EUR → 95.50 EUR.*What was decided.*Amount 95.50 EUR.*Amount 120.00 EUR", page)
    for part in (
        "started by shop",
        "Approved with an edit by ana on",
        "Amount 120.00 EUR → 95.50 EUR",
        "as the graph proposed it Order A-1 Customer Marta",
        "the queue default , under no rule",
        "Ran pay Outcome Refunded 95.50 EUR",
        "decision.refused ana has already decided this review. ben in seal",
    ):
        assert part in page
    assert "not sealed yet" not in page and "Do not rely" not in page


def test_edits_to_tool_calls_and_to_state_are_shown(office, iris):
    root = office.api("root")
    (gate,) = root.start("deploy", {"service": "checkout", "version": "2.14.0"})["reviews"]
    root.answer(gate, {"update": {"version": "2.13.9"}})
    assert 'Version "2.14.0" → "2.13.9"' in words(iris.page(f"/audit/reviews/{gate['id']}/"))
    (calls,) = root.start("scheduler", {"topic": "Renewal"})["reviews"]
    request = (calls["payload"][0] if isinstance(calls["payload"], list) else calls["payload"])["action_request"]
    field, shown = next((key, value) for key, value in request["args"].items() if isinstance(value, str))
    root.answer(calls, [{"type": "edit", "args": request | {"args": request["args"] | {field: "Other"}}}])
    assert f'"{shown}" → "Other"' in words(iris.page(f"/audit/reviews/{calls['id']}/"))

    (declined,) = root.start("scheduler", {"topic": "Renewal"})["reviews"]
    page = words(demo.Visitor(office.url, "root").page(f"/reviews/{declined['id']}/"))
    assert "Edit before approving" in page and "Reject does not run it" in page
    root.answer(declined, [{"type": "ignore", "args": None}])
    assert "Rejected by root" in words(iris.page(f"/audit/reviews/{declined['id']}/"))
    for outcome, review, badge in (("approved", calls, "approved with an edit"), ("rejected", declined, "rejected")):
        page = iris.page("/audit/", outcome=outcome, pipeline="scheduler")
        assert review["id"] in page and f"review.decided {badge}" in words(page) and len(listed(page)) == 1


def test_a_webhooks_thread_names_its_trigger_and_tells_of_its_branches(office, iris):
    hook, body = json.loads(office.run("trigger", "add", "sales", "--pipeline", "contract").stdout), "{}"
    reply = httpx.post(office.url + hook["path"], content=body, headers=signed(hook["secret"], body), trust_env=False)
    root, path = office.api("root"), f"/threads/{reply.json()['thread']}/"
    mine, theirs = root.until(reply.json()["thread"], reviews=2)["reviews"]
    office.sql("UPDATE reviews_review SET queue = 'legal' WHERE id = %s", theirs["id"])
    office.sql(
        """UPDATE reviews_review SET stored_terms = '{"policy_version": 1, "exclude_requester": true}'
                  WHERE id = %s""",
        mine["id"],
    )
    ana = demo.Visitor(office.url, "ana")
    assert "Requester This thread has none" in words(ana.page(f"/reviews/{mine['id']}/"))
    for review in (mine, theirs):
        root.decide(review)
    for each in ("/threads/", path, f"/audit/reviews/{mine['id']}/"):
        assert "the trigger “sales”" in iris.page(each)
    for visitor, decisions, is_told in ((iris, 2, False), (ana, 1, True)):
        page = words(visitor.page(path))
        assert (page.count("in a branch"), "It has other branches" in page) == (decisions, is_told)


def test_the_page_warns_when_its_events_were_tampered_with(office, iris):
    review = office.reviews.rejected["id"]
    rename = """SET session_replication_role = replica;
                UPDATE reviews_event SET actor = '{}' WHERE review_id = '{}' AND actor = '{}'"""
    office.sql(rename.format("ana", review, "ben"))
    try:
        assert "Do not rely on this page" in iris.page(f"/audit/reviews/{review}/")
    finally:
        office.sql(rename.format("ben", review, "ana"))


def test_the_log_filters_and_searches(office, iris):
    assert listed(iris.page("/audit/", outcome="rejected", pipeline="refund")) == ["review.decided"]
    assert listed(iris.page("/audit/", outcome="refused", actor="ben")) == ["decision.refused"]
    assert listed(iris.page("/audit/", q="lena")) == listed(iris.page("/audit/", q=office.reviews.waiting["id"]))
    assert listed(iris.page("/audit/", q="lena")) == ["review.opened"]
    assert listed(iris.page("/audit/", q="shipping", type="review.decided")) == ["review.decided"]
    assert listed(iris.page("/audit/", outcome="approved", pipeline="refund")) == ["review.decided"]
    assert listed(iris.page("/audit/", q="95.50 EUR", type="review.decided")) == ["review.decided"]
    thread = office.reviews.waiting["thread"]
    assert listed(iris.page("/audit/", q=thread[-8:])) == listed(iris.page("/audit/", q=thread)) != []
    assert listed(iris.page("/audit/", q="crm")) == ["token.created", "account.created"]
    assert listed(iris.page("/audit/", until="2020-01-01")) == listed(iris.page("/audit/", since="9999-12-31")) == []
    assert "&lt;b&gt;Omar" in (page := iris.page("/audit/", q="omar")) and "<b>" not in page
    for query in ("since=soon", "q=%00", "type=x", "before=x"):
        assert iris.get(f"/audit/?{query}").status_code == iris.get(f"/audit/events.csv?{query}").status_code == 422


def test_logins_are_recorded_without_what_a_stranger_typed(office):
    demo.Visitor(office.url, "ben", "wrong")
    demo.Visitor(office.url, "my-password", "wrong")
    demo.Visitor(office.url, "ben").submit("/accounts/logout/")
    events = office.api("iris").ok("GET", "/audit", params={"limit": 1000})["items"]
    logins = [(each["type"], each["data"]["account"]) for each in events if each["type"].startswith("login.")]
    assert logins[-4:] == [
        ("login.failed", "ben"),
        ("login.failed", None),
        ("login.succeeded", "ben"),
        ("login.ended", "ben"),
    ]


def test_only_admins_and_auditors_get_in(office):
    ana, evidence = demo.Visitor(office.url, "ana"), f"/audit/reviews/{office.reviews.edited['id']}/"
    for path in ("/audit/", "/audit/events.csv", "/audit/sealed.jsonl", evidence, "/insights/", "/insights/reviews/"):
        assert (ana.get(path).status_code, httpx.get(office.url + path, trust_env=False).status_code) == (403, 302)


@pytest.mark.parametrize("by", ["pipeline", "queue", "reviewer"])
def test_each_count_links_to_that_many_reviews(iris, by):
    links = re.findall(r'<a href="(/insights/reviews/[^"]*)">(\d+)</a>', iris.page("/insights/", by=by))
    assert len(links) >= 2
    for href, count in links:
        assert iris.page(html.unescape(href)).count(">Evidence</a>") == int(count)


def test_rates_times_and_missed_deadlines(office, iris):
    shift = """UPDATE reviews_review SET created_at = coalesce(closed_at, now()) - %s::interval,
               due_at = now() - interval '1 hour' WHERE id = %s"""
    for review, age in zip(vars(office.reviews).values(), ("2 hours", "4 hours", "3 days"), strict=True):
        office.sql(shift, age, review["id"])
    assert "refund 3 1 3 d 2 h 4 h 3 \N{EN DASH} 50% \N{EN DASH} 50%" in words(iris.page("/insights/"))
    page = iris.page("/insights/reviews/", by="reviewer", name="ana", figure="edited")
    assert office.reviews.edited["id"] in page and office.reviews.rejected["id"] not in page
    assert office.reviews.waiting["id"] in iris.page("/insights/reviews/", figure="1 to 7 days")


def test_tallies_give_the_figures_that_the_reviews_do(fresh_console):
    console = fresh_console().serve()
    ana, iris = console.api("ana"), demo.Visitor(console.url, "iris")
    ana.decide(ana.start("simple"))

    def pages():
        return [words(iris.page("/insights/", by=by, days=90)) for by in ("pipeline", "queue", "reviewer")]

    with psycopg.connect(**console.database, autocommit=True) as holder:
        holder.execute("SELECT pg_advisory_lock(%s, 0)", [Lock.TALLYING.value])
        console.sql(MULTIPLY.format(size=7000))  # More than is tallied at once.
        counted = pages()
    eventually(lambda: is_tallied(console), 60)
    assert pages() == counted
    # Which shows that the old reviews are no longer read.
    console.sql("UPDATE reviews_decision SET verdict = 'reject' WHERE at < now() - interval '1 day'")
    assert pages() == counted


def test_with_no_policy_an_admin_is_offered_a_starter(office, iris):
    assert "# [[rules]]" in demo.Visitor(office.url, "root").page("/policy/")
    assert "An admin can write one here" in iris.page("/policy/")
