import time

import pytest

from tests.api.test_socket import hear_until, open_socket
from tests.engine.test_agents import HELLO
from tests.support.console import eventually, refusal

PAIRS = {"rule": "pairs"}


def given(response):
    assert response.status_code == 201, response.text
    review = response.json()["review"]
    return review["approvals"]["given"], review["approvals"]["needed"], review["status"] == "open"


def test_only_a_queues_groups_see_its_reviews(console, refund, ana, fay, shop):
    with open_socket(console, ana.token) as outside, open_socket(console, fay.token) as inside:
        thread = refund(5000)
        (review,) = thread["reviews"]
        hear_until(inside, "review.opened", review)
        assert review["id"] not in str(hear_until(outside, "review.opened", refund(100)["reviews"][0]))
    assert (review["queue"], review["priority"], review["rule"], fay.review(review)) == (
        "finance",
        "high",
        "large",
        review,
    )
    for response in (ana.get(f"/reviews/{review['id']}"), ana.get(f"/threads/{thread['id']}"), ana.vote(review)):
        assert refusal(response) == (404, "not_found")
    for path in ("/reviews", "/threads", "/audit"):
        assert thread["id"] not in ana.get(path, params={"q": "5000"}).text
        assert thread["id"] in fay.get(path, params={"q": "5000"}).text


def test_a_requester_outside_the_queue_sees_their_thread_but_not_its_review(case, ana, fay):
    case.set("amount", 5000)
    thread = ana.start("approval", configurable={"case": case["id"]})
    assert (thread["status"], thread["reviews"], len(fay.thread(thread)["reviews"])) == ("paused", [], 1)
    assert [event["review"] for event in ana.events(thread)] == [None, None]


class TestFourEyes:
    def test_it_takes_two_different_people(self, refund, fay, finn):
        (review,) = refund(5000)["reviews"]
        assert given(fay.vote(review, comment="Checked")) == (1, 2, True)
        assert refusal(fay.vote(review)) == (409, "already_voted")
        answer = finn.decide(review, comment="Me too")["state"]["results"]
        assert (answer["approved"], answer["by"], answer["comment"]) == (True, "fay, finn", "Checked\nMe too")

    def test_one_rejection_ends_it(self, refund, fay, finn):
        (review,) = refund(5000)["reviews"]
        fay.vote(review)
        assert finn.decide(review, "reject")["state"]["results"]["approved"] is False

    def test_a_different_answer_starts_the_count_again(self, shop, ana, ben):
        (review,) = shop.start("simple", PAIRS)["reviews"]
        ana.vote(review)
        assert given(ben.vote(review, "answer", value=1)) == (1, 2, True)
        assert ana.review(review)["decisions"][-1]["value"] == 1
        assert given(ana.vote(review, "answer", value=True)) == (1, 2, True)
        assert ben.decide(review)["state"]["results"] is True

    def test_so_does_a_different_ignore(self, case, root, fay, finn):
        case.set("amount", 5000)
        thread = case.start("recomputed")
        case.set("at", "10:00")
        fay.vote(thread["reviews"][0])
        (review,) = finn.decide(thread)["reviews"]
        fay.vote(review)
        assert given(finn.vote(review, ignore=["/at"])) == (1, 2, True)

    def test_neither_a_requester_nor_an_admin_shortcuts_it(self, root, ana, ben):
        thread = ana.start("simple", PAIRS, requested_by="Ben")
        (review,) = thread["reviews"]
        assert {refusal(each.vote(review)) for each in (ana, ben)} == {(403, "forbidden")}
        assert given(root.vote(review)) == (1, 2, True)
        assert refusal(root.vote(review)) == (409, "already_voted")
        assert ana.decide(review, "reject")["status"] == "rejected"
        assert refusal(root.vote(root.act(thread, "input", input=PAIRS)["reviews"][0])) == (403, "forbidden")

    def test_an_edit_is_judged_again_and_counts_only_from_someone_who_may_approve_it(self, refund, ana, fay, finn):
        (review,), edit = refund(100)["reviews"], {"amount": 5000}
        assert given(ana.vote(review, "answer", value=edit)) == (0, 2, True)
        assert (fay.review(review)["queue"], fay.review(review)["decisions"][0]["value"]) == ("finance", edit)
        assert given(fay.vote(review, "answer", value={"amount": 15})) == (1, 2, True)
        assert given(fay.vote(review, "answer", value=edit)) == (1, 2, True)
        assert finn.answer(review, edit)["state"]["results"]["data"] == edit

    def test_a_dict_answer_to_a_plain_question_is_judged_as_an_edit(self, case, fay):
        (review,) = case.start("recomputed")["reviews"]
        assert given(fay.vote(review, "answer", value={"amount": 5000})) == (1, 2, True)

    def test_a_batch_needs_each_queue_that_one_of_its_calls_belongs_to(self, case, fay, finn, lea):
        (review,) = case.start("batched", HELLO)["reviews"]
        assert [given(each.vote(review)) for each in (fay, finn)] == [(1, 3, True), (2, 3, True)]
        assert (lea.review(review)["queue"], case.effects) == ("leads", [])
        assert (lea.decide(review)["status"], len(case.effects)) == ("completed", 2)

    def test_an_answer_that_refuses_every_call_ends_it_like_a_rejection(self, case, fay, finn):
        (review,) = case.start("batched", HELLO)["reviews"]
        fay.vote(review)
        done = finn.answer(review, {"decisions": [{"type": "reject", "message": "Fraud"}, {"type": "reject"}]})
        assert (done["status"], case.effects) == ("completed", [])

    def test_an_edit_that_a_rule_would_reject_is_refused(self, refund, root):
        (review,) = refund(100)["reviews"]
        assert "“forbidden”" in root.vote(review, "answer", value={"amount": 10**6}).json()["detail"]
        assert root.review(review) == review


class TestAutomatic:
    @pytest.mark.parametrize(("amount", "rule", "approved"), [(15, "small", True), (10**6, "forbidden", False)])
    def test_it_is_an_ordinary_audited_decision(self, refund, root, amount, rule, approved):
        done = refund(amount)
        assert (done["status"], done["state"]["results"]["approved"]) == ("completed", approved)
        (decided,) = (event for event in root.events(done) if event["type"] == "review.decided")
        assert (decided["actor"], decided["data"]["rule"], decided["data"]["policy_version"]) == (
            f"rule:{rule}",
            rule,
            1,
        )

    def test_a_rejection_that_stops_the_thread_takes_its_other_reviews_along(self, shop):
        stopped = shop.start("parallel", {"rule": "stopped"})
        statuses = sorted(
            each["status"] for each in shop.ok("GET", "/reviews", params={"thread": stopped["id"]})["items"]
        )
        assert (stopped["status"], stopped["state"], statuses) == ("rejected", {"log": ["c"]}, ["applied", "withdrawn"])

    def test_a_doubt_leaves_it_to_people_and_says_why(self, refund):
        (review,) = refund("5000")["reviews"]
        assert (review["approvals"]["needed"], "got text and a number" in review["doubts"][0]) == (2, True)

    def test_a_question_that_needs_an_answer_is_left_to_a_person(self, shop):
        assert "needs an answer" in shop.start("typed", {"rule": "waved"})["reviews"][0]["doubts"][0]

    def test_a_loop_that_rules_would_keep_going_comes_to_a_person(self, root):
        (review,) = root.start("revisit", {"rule": "waved"})["reviews"]
        assert "last 12 reviews, so a person decides" in review["doubts"][0]
        assert root.answer(review, False)["state"]["log"] == [True] * 12 + [False]

    def test_a_question_that_has_changed_is_left_to_a_person(self, case, root):
        paused = case.start("recomputed")
        case.set("amount", 15)
        assert (root.decide(paused)["status"], case.effects) == ("paused", [])


@pytest.mark.parametrize(("at", "effects"), [("09:30", [100]), ("10:00", [])], ids=["same rule", "another rule"])
def test_what_is_volatile_may_change_so_long_as_the_rule_stays_the_same(case, root, at, effects):
    paused = case.start("recomputed")
    case.set("at", at)
    root.decide(paused)
    assert case.effects == effects


@pytest.mark.parametrize(("verdict", "received"), [("approve", {"ok": True}), ("reject", "no")])
def test_a_rule_sets_what_a_plain_interrupt_receives_and_what_a_decision_needs(ana, ben, verdict, received):
    (review,) = ana.start("simple", {"rule": "worded"})["reviews"]
    assert refusal(ana.vote(review, comment="Mine")) == (403, "forbidden")
    assert ben.vote(review, verdict, comment=" ").json()["field"] == "comment"
    assert ben.decide(review, verdict, comment="Why")["state"]["results"] == received


class TestDeadlines:
    def kinds(self, root, thread):
        return [event["type"] for event in root.events(thread)]

    def test_an_overdue_review_escalates_once(self, shop, root, ana, lea):
        thread = shop.start("simple", {"rule": "due"})
        eventually(lambda: root.review(thread["reviews"][0])["queue"] == "leads")
        root.until(
            shop.start("simple", {"rule": "expiring"}), status="rejected"
        )  # Both workers have swept again by now.
        assert self.kinds(root, thread).count("review.overdue") == 1
        assert refusal(ana.vote(thread["reviews"][0])) == (404, "not_found")
        assert lea.decide(thread)["status"] == "completed"

    def test_expiry_rejects_once_even_across_a_restart(self, console, shop, root):
        threads = [shop.start("simple", {"rule": "expiring"}) for _ in range(5)]
        console.stop()
        console.serve(workers=2)
        for thread in threads:
            root.until(thread, status="rejected")
            assert [self.kinds(root, thread).count(kind) for kind in ("review.expired", "review.decided")] == [1, 1]

    def test_a_decision_against_an_expiry_has_one_winner(self, console, shop, ana):
        threads = [shop.start("simple", {"rule": "expiring"}) for _ in range(20)]
        for thread in threads:
            time.sleep(0.08)
            response = ana.vote(thread["reviews"][0])
            assert response.status_code in (201, 409)
            thread["outcome"] = "completed" if response.is_success else "rejected"
        for thread in threads:
            ana.until(thread, status=thread["outcome"])
            assert len(ana.review(thread["reviews"][0])["decisions"]) == 1
        assert threads[-1]["outcome"] == "rejected"


def test_a_held_pipeline_stores_its_work_and_runs_none_until_released(console, case, root):
    running = case.start("only_slow", wait=0)
    paused = root.start("simple")
    eventually(lambda: "slow began" in case.effects)
    for pipeline in ("only_slow", "simple"):
        assert console.run("pipeline", "hold", pipeline, "--reason", "Incident").returncode == 0
    case.set("go")
    held = [root.until(running, status="queued"), root.decide(paused, wait=0), root.start("simple", wait=2)]
    assert [root.thread(each, wait=0)["status"] for each in held] == ["queued"] * 3
    assert (case.effects[-1], console.effects(paused), console.effects(held[2])) == ("slow ended", ["prepare"], [])
    assert root.start("plain")["status"] == "completed"
    for pipeline in ("only_slow", "simple"):
        console.run("pipeline", "release", pipeline)
    assert [root.thread(each)["status"] for each in held] == ["completed", "completed", "paused"]


def test_a_draft_is_tested_against_the_past_and_a_faulty_one_changes_nothing(console, ana, tmp_path):
    for verdict in ("approve", "approve", "reject"):
        ana.decide(ana.start("simple_async"), verdict)
    draft = tmp_path / "draft.toml"
    draft.write_text("""[[rules]]\nname = "all"\nwhen = 'pipeline == "simple_async"'\nauto = "approve"\n""")
    assert (
        "would have approved 3 automatically, of which people rejected 1" in console.run("policy", "test", draft).stdout
    )
    draft.write_text(draft.read_text() + 'queue = "nope"')
    refused = console.run("policy", "apply", draft)
    assert (refused.returncode, "draft.toml: Line 5" in refused.stderr) == (1, True)
    draft.write_text("")
    assert "remove every rule" in console.run("policy", "apply", draft).stderr
    assert console.sql("SELECT version FROM reviews_policy") == [(1,)]


def test_a_misspelt_tool_is_pointed_out(console, tmp_path):
    (tmp_path / "draft.toml").write_text('[[rules]]\nname = "typo"\nwhen = \'tool == "pya" || tool == "wipe"\'')
    notes = console.run("policy", "test", tmp_path / "draft.toml").stderr
    assert (notes.count("Note"), "the tool 'pya'" in notes, "pay, transfer" in notes) == (1, True, True)
