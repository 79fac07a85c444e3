from tests.support import demo
from tests.support.console import eventually, refusal

SECRET = "Zephyrine"


def traces(console, text):
    """The tables in which the text occurs, as text, as bytes or as a search word."""
    tables = [name for (name,) in console.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    pattern = f"{text}|{text.encode().hex()}"
    return {name for name in tables if console.sql(f"SELECT FROM {name} t WHERE t::text ~* %s LIMIT 1", pattern)}


def idle(console):
    eventually(lambda: console.sql("SELECT count(*) FROM procrastinate_jobs") == [(0,)])


def test_erasure_leaves_no_trace_and_a_chain_that_verifies(office, iris):
    root, ana = office.api("root"), office.api("ana")
    thread = root.start("contract", {"vendor": SECRET}, key=SECRET, requested_by=SECRET, configurable={"a": SECRET})
    first, second = root.until(thread, reviews=2)["reviews"]
    assert ana.vote(first, "answer", value=SECRET, ignore=[SECRET]).status_code == 422
    ana.answer(first, {"note": SECRET}, comment=SECRET)
    assert "Cancel it first" in office.run("erase", thread["id"]).stderr
    ana.decide(second, comment=SECRET)
    root.until(thread, status="completed")
    idle(office)
    assert traces(office, SECRET) >= {"reviews_thread", "reviews_review", "reviews_eventcontent", "checkpoint_writes"}

    admin = demo.Visitor(office.url, "root")
    iris.act("thread", "erase", thread["id"], reason="")
    assert traces(office, SECRET)
    admin.act("thread", "erase", first["thread"], reason="")
    assert "A branch shares its content" in admin.page("/admin/reviews/thread/")
    assert "cannot be undone" in admin.act("thread", "erase", thread["id"]).text
    admin.act("thread", "erase", thread["id"], reason="Request 17")

    assert traces(office, SECRET) == set()
    assert office.sql("SELECT private FROM reviews_thread WHERE id = %s", thread["id"]) == [(None,)]
    *earlier, erasure = root.events(thread)
    assert (erasure["type"], erasure["actor"], erasure["data"]) == ("thread.erased", "root", {"reason": "Request 17"})
    assert {each["data"] for each in earlier} == {None}
    result = office.run("audit", "verify")
    assert (result.returncode, "(0 erased)" in result.stdout) == (0, False), result.stderr
    assert (root.thread(thread)["input"], root.review(first)["title"]) == (None, "Erased")
    for path in (f"/reviews/{first['id']}/", f"/threads/{thread['id']}/", f"/threads/{first['thread']}/", "/audit/"):
        assert "contract" in iris.page(path)
    page = iris.page(f"/audit/reviews/{first['id']}/")
    assert "content was removed" in page and "Do not rely" not in page
    assert refusal(root.post(f"/threads/{thread['id']}/input", json={"input": {}})) == (409, "thread_busy")
    assert ana.vote(first, "approve").status_code == 409 and root.events(thread)[-1] == erasure


def test_pruning_keeps_what_a_next_turn_and_a_paused_thread_need(office):
    def checkpoints(thread):
        return office.sql("SELECT count(*) FROM checkpoints WHERE thread_id = %s", thread["id"])[0][0]

    root = office.api("root")
    finished, paused = root.start("diary"), root.start("sql_change", {"ticket": "OPS-1"})
    assert office.run("prune", "--days", "1").stdout == "Threads pruned: 0.\n"
    had, held = checkpoints(finished), checkpoints(paused)
    demo.Visitor(office.url, "root").act("thread", "prune", finished["id"], paused["id"])
    eventually(lambda: root.events(finished)[-1]["type"] == "thread.pruned")
    assert checkpoints(finished) < had and checkpoints(paused) == held
    assert root.act(finished, "input", input={})["state"] == {"whole": [0, 1, 2, 3], "deltas": [0, 1, 2, 3]}
    assert root.decide(paused)["status"] == "completed"


def test_the_command_prunes_each_thread_once(office):
    idle(office)
    first, again = (office.run("prune", "--days", "0").stdout for _ in range(2))
    assert first != again == "Threads pruned: 0.\n"
    thread = office.reviews.edited["thread"]
    assert office.sql("SELECT count(*) FROM checkpoints WHERE thread_id = %s", thread) == [(1,)]
