import psycopg
import pytest
from playwright.sync_api import expect

from tests.pages.browsing import SEEDS, button, check, field, log_in, post, rows, visit
from tests.support.console import eventually


def test_login_leads_back_and_logout_ends_the_other_tabs(browse):
    page = browse(None)
    page.goto("/threads/")
    log_in(page, "ben")
    expect(page.get_by_role("heading", name="Threads")).to_be_visible()
    other = visit(page.context.new_page(), "/")
    button(page, "Account").click()
    button(page, "Log out").click()
    expect(field(other, "Username")).to_be_visible()


def test_login_is_throttled(server, browse):
    page = browse(None)
    page.goto("/")
    for _ in range(5):
        assert "not correct" in post(page, "/accounts/login/", login="iris", password="a wrong guess").text()
    log_in(page, "iris")
    expect(page.get_by_role("alert")).to_contain_text("Too many failed login attempts")
    server.sql("DELETE FROM hitl_cache")


def test_a_decision_needs_the_csrf_token_and_the_digest(api, page):
    (review,) = api.start("refund", SEEDS["refund"])["reviews"]
    path = f"/reviews/{review['id']}/"
    forged = page.request.post(path, form={"verdict": "approve", "digest": review["digest"]})
    assert (forged.status, "That form has expired" in forged.text()) == (403, True)
    assert post(page, path, verdict="approve", digest="stale").status == 409
    assert api.review(review)["status"] == "open"
    assert post(page, path, verdict="approve", digest=review["digest"]).status == 302


def test_an_auditor_reads_and_changes_nothing(api, browse):
    thread = api.start("refund", SEEDS["refund"])
    (review,), page = thread["reviews"], visit(browse("iris"), thread)
    expect(page.locator(".proposal")).to_contain_text("Marta Keller")
    expect(page.locator("#pane").get_by_role("button")).to_have_count(0)
    refused = [
        post(page, f"/reviews/{review['id']}/", verdict="approve", digest=review["digest"]),
        post(page, f"/reviews/{review['id']}/", do="comment", comment="Hello"),
        post(page, f"/reviews/{review['id']}/claim/"),
        post(page, "/reviews/bulk/", verdict="approve", review=f"{review['id']} {review['digest']}", confirmed=""),
        post(page, f"/threads/{thread['id']}/", do="cancel"),
        post(page, "/pipelines/", pipeline="question"),
    ]
    assert [each.status for each in refused] == [403] * 6
    page.get_by_role("link", name="Audit record").click()
    expect(page).to_have_url(f"/audit/reviews/{review['id']}/")


def test_another_queue_is_nowhere_to_be_seen(server, api, page):
    thread = api.start("refund", SEEDS["refund"], configurable={"secret": "hunter2"})
    review, event = thread["reviews"][0]["id"], api.events(thread)[0]["id"]
    paths = [
        f"/reviews/{review}/",
        f"/reviews/{review}/outcome/",
        f"/values/review/{review}/",
        f"/values/event/{event}/",
    ]
    paths += [f"/threads/{thread['id']}/", f"/values/thread/{thread['id']}/"]
    assert [(reply.status, "hunter2" in reply.text()) for reply in map(page.request.get, paths)] == [(200, False)] * 6
    server.sql("UPDATE reviews_review SET queue = 'finance' WHERE id = %s", review)
    assert [page.request.get(path).status for path in paths] == [404] * 6
    assert post(page, f"/reviews/{review}/claim/").status == 404
    expect(rows(visit(page, "/?q=Marta"))).to_have_count(0)


@pytest.mark.parametrize("query", ["q=%00", "q=%27%26%21", "after=1&view=x&priority=9&kind=%00&status=%00&before=x"])
def test_a_mistyped_address_still_gives_a_page(api, page, query):
    thread = api.start("question", {"ask": "Go?"})
    for path in ("/", "/threads/", f"/threads/{thread['id']}/"):
        assert page.request.get(f"{path}?{query}").status == 200
    assert page.request.get(f"/values/thread/{thread['id']}/?at=[1,2]&{query}").status == 404


def test_pages_say_when_the_database_is_down_and_recover(server, page):
    name = server.database["dbname"]
    with psycopg.connect(**server.database | {"dbname": "postgres"}, autocommit=True) as session:
        session.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        try:
            session.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
            replies = [page.request.get(path) for path in ("/", "/accounts/login/")]
        finally:
            session.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert [(each.status, "database cannot be reached" in each.text()) for each in replies] == [(503, True)] * 2
    eventually(lambda: server.is_ready() and page.request.get("/").ok, 60)


def test_a_fault_of_the_console_gives_a_page_without_its_details(server, api, browse):
    (review,) = api.start("question", {"ask": "Go?"})["reviews"]
    browse.expected_errors.append("status of 500")
    page = browse("ana")
    server.sql("UPDATE reviews_review SET format = 'unheard of' WHERE id = %s", review["id"])
    reply = page.goto(f"/reviews/{review['id']}/")
    server.sql("UPDATE reviews_review SET format = 'question' WHERE id = %s", review["id"])
    assert (reply.status, "Traceback" in reply.text()) == (500, False)
    assert f"Internal Server Error: /reviews/{review['id']}/" in server.log
    expect(page.get_by_role("heading")).to_have_text("The console failed")
    check(page)
