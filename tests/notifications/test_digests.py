from tests.support.console import Case, eventually
from tests.support.demo import Visitor

TEAMS = "workflows"


def ask(console, title="Pay?", **input):
    return console.api("shop").start("simple", {"value": title, **input})


def refund(console, amount):
    case = Case(console)
    case.set("amount", amount)
    return console.api("shop").start("approval", configurable={"case": case["id"]})


def make_overdue(console, thread):
    console.sql("UPDATE reviews_review SET due_at = now() WHERE thread_id = %s", thread["id"])
    eventually(lambda: console.sql("SELECT FROM reviews_review WHERE thread_id = %s AND reminded", thread["id"]))


def test_a_new_review_reaches_its_queue_alone_as_a_title_and_a_link(console, post):
    (review,) = ask(console, "Pay Müller?", finance=True)["reviews"]
    arrived = post.collect()
    assert set(arrived) == {"ana", "finance-chat", "all-chat"}
    assert arrived["ana"]["Subject"] == "[HITL] New: Pay Müller?"
    assert arrived["ana"].get_content().splitlines()[:4] == ["New: Pay Müller?", review["url"], "", "-- "]
    assert arrived["finance-chat"]["message"].splitlines() == ["New: Pay Müller?", review["url"]]
    assert "hush" not in str(console.sql("SELECT * FROM reviews_delivery"))


def test_a_burst_is_one_digest_without_what_is_decided_already(console, post):
    threads = [ask(console, f"Number {number}") for number in range(23)]
    console.api("ben").decide(threads[0])
    assert refund(console, 5)["status"] == "completed"
    arrived = post.collect()
    assert set(arrived) == {"root", "ana", "ben", "lee", "all-chat"}
    assert arrived["ben"]["Subject"] == "[HITL] 22 new"
    body = arrived["ben"].get_content()
    assert (body.count("/reviews/"), "And 2 more" in body, "Number 0" in body) == (20, True, False)


def test_an_escalation_reaches_the_new_queue_and_the_admins(console, post):
    thread = ask(console, finance=True)
    post.collect()
    make_overdue(console, thread)
    arrived = post.collect()
    assert set(arrived) == {"lee", "root", TEAMS, "all-chat"}
    assert arrived["lee"]["Subject"] == "[HITL] Escalated: Pay?"
    make_overdue(console, ask(console))
    assert post.collect()["ben"]["Subject"] == "[HITL] Overdue: Pay?"


def test_an_edit_that_moves_a_review_is_news_and_a_plain_vote_is_not(console, post):
    thread = refund(console, 100)
    post.collect()
    edit = thread["reviews"][0]["payload"]["data"] | {"amount": 5000}
    console.api("ben").answer(thread, edit)
    assert set(post.collect()) == {"ana", "finance-chat", "all-chat"}
    assert console.api("ana").answer(thread, edit)["status"] == "paused"
    assert post.collect() == {}


def test_a_failure_reaches_those_who_can_see_the_thread_without_its_error(console, post):
    failed = console.api("ana").answer(console.api("shop").start("breakable"), 0)
    arrived = post.collect()
    assert set(arrived) == {"ana", "root", "finance-chat", "all-chat"}
    assert arrived["ana"]["Subject"].startswith("[HITL] Failed: breakable")
    assert failed["url"] in arrived["ana"].get_content() and "Zero" not in str(arrived["ana"])


def test_a_reviewer_turns_their_own_email_off(console, post):
    Visitor(console.url, "ben").submit("/accounts/", do="email", wanted="off")
    ask(console)
    assert set(post.collect()) == {"root", "ana", "lee", "all-chat"}


def test_a_title_stays_text(console, post):
    title = "Hi\r\nBcc: x@evil.example <!channel> <at>all</at> [a](https://evil.example) *b* =?utf-8?q?=0A?= \u202e"
    thread = ask(console, title, finance=True)
    make_overdue(console, thread)
    arrived, link = post.collect(), thread["reviews"][0]["url"]
    assert arrived["lee"]["Bcc"] is None and "= ?utf-8?q?=0A?=" in arrived["lee"]["Subject"]
    card = arrived[TEAMS]["attachments"][0]["content"]
    markdown = card["body"][-1]["text"]
    assert markdown.endswith(f"]({link})") and markdown.count("]") == 1 and r"\*b\*" in markdown
    assert "entities" not in card["msteams"]
    for text in (markdown, arrived["all-chat"]["message"]):
        assert text.count("://") == 1 and not set(text) & set("<>@\u202e")


def test_a_retry_after_a_restart_sends_only_what_its_reader_may_still_see(console, post):
    erased, _, _ = ask(console, "Erase me"), ask(console, "For finance", finance=True), ask(console, "For everyone")
    post.refusal = "451 Try later"
    post.end_the_wait()
    eventually(lambda: len(post.pending("log[1] ~ 'SMTP 451'")) == len(post.pending()) == 4)
    console.api("root").act(erased, "cancel")
    console.stop()
    assert console.run("erase", erased["id"]).returncode == 0
    console.sql(
        """DELETE FROM reviews_user_groups WHERE user_id = (SELECT id FROM reviews_user WHERE username = 'ana');
           UPDATE reviews_user SET is_active = false WHERE username = 'ben';
           UPDATE reviews_delivery SET leased_until = NULL"""
    )
    post.refusal = None
    console.serve()
    subjects = {name: each["Subject"] for name, each in post.collect().items() if "chat" not in name}
    assert subjects == dict.fromkeys(("root", "ana", "lee"), "[HITL] New: For everyone")
    assert "Erase me" not in str(console.sql("SELECT * FROM reviews_delivery")) + console.log


def test_a_chat_that_is_down_is_tried_again_and_holds_up_no_email(console, post, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(post.chats[0], "reply", lambda request: request.answer(500))
        ask(console)
        post.end_the_wait()
        eventually(lambda: len(post.mail) == 4 and post.pending("log[1] ~ 'refused it' AND leased_until IS NULL"))
    post.chats[0].seen.clear()
    assert "all-chat" in post.collect()
    assert "500" in console.log and "hush" not in console.log
    assert "ben" in Visitor(console.url, "root").page("/admin/reviews/delivery/", channel="email")
