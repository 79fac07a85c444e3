"""What was approved is what runs."""

import pytest

from tests.support.console import refusal, titled, titles


def test_a_recomputed_payload_opens_a_new_review(case, root):
    (seen,) = case.start("recomputed")["reviews"]
    case.set("amount", 200)
    (new,) = root.decide(seen)["reviews"]
    assert (new["payload"]["amount"], new["replaces"], case.effects) == (200, seen["id"], [])
    assert root.review(seen)["status"] == "withdrawn"
    root.decide(new)
    assert case.effects == [200]


def test_an_open_review_is_replaced_if_its_node_runs_again_and_asks_otherwise(case, root):
    paused = case.start("beside_a_task")
    case.set("amount", 200)
    (new,) = root.decide(titled(paused, "Agreed?"))["reviews"]
    assert (new["title"], new["replaces"]) == ("Pay 200?", titled(paused, "Pay 100?")["id"])


def test_a_replaced_decision_never_comes_back_to_life(case, root):
    first = case.start("recomputed")
    case.set("amount", 200)
    second = root.decide(first)
    case.set("amount", 100)
    third = root.decide(second)
    assert (third["reviews"][0]["digest"], case.effects) == (first["reviews"][0]["digest"], [])
    assert refusal(root.vote(first["reviews"][0])) == (409, "review_changed")


def test_when_a_question_changes_the_answers_that_followed_it_are_void(case, root):
    sure = root.decide(case.start("recomputed_twice"))
    case.set("amount", 200)
    changed = root.decide(sure)
    assert (titles(changed), titles(root.decide(changed)), case.effects) == (["Pay 200?"], ["Are you sure?"], [])


def test_swapped_parallel_questions_do_not_take_one_anothers_answer(case, root):
    (first,) = case.start("swapped")["reviews"]
    case.set("late", "A")
    (new,) = root.decide(first)["reviews"]
    assert (first["title"], new["title"], new["replaces"], case.effects) == ("Pay A?", "Pay B?", first["id"], [])


class TestIgnore:
    @pytest.fixture
    def ticking(self, case, root):
        first = case.start("recomputed")
        assert refusal(root.vote(first["reviews"][0], ignore=["/at"])) == (422, "invalid")
        case.set("at", "09:01")
        second = root.decide(first)
        case.set("at", "09:02")
        return second["reviews"][0]

    def test_it_lets_a_timestamp_through_and_audits_what_really_came(self, case, root, ticking):
        done = root.decide(ticking, ignore=["/at"])
        (applied,) = (event for event in root.events(done) if event["type"] == "review.applied")
        assert (case.effects, applied["data"]["payload"]["at"]) == ([100], "09:02")

    @pytest.mark.parametrize("pointer", ["/amount", "", "/nothing", "at"])
    def test_it_takes_only_leaves_that_differed(self, root, ticking, pointer):
        assert root.vote(ticking, ignore=[pointer]).json()["field"] == "ignore"

    @pytest.mark.parametrize(("name", "value"), [("amount", 200), ("at", {"also": "pay B"})])
    def test_it_lets_nothing_else_through(self, case, root, ticking, name, value):
        case.set(name, value)
        assert (root.decide(ticking, ignore=["/at"])["status"], case.effects) == ("paused", [])


@pytest.mark.parametrize("pipeline", ["skipping", "skipping_handled"])
def test_a_node_that_does_not_read_its_answer_halts_the_thread(case, root, pipeline):
    paused = case.start(pipeline)
    case.set("skip")
    failed = root.answer(paused, "no")
    assert (failed["status"], "without reading its answer" in failed["error"], case.effects) == ("failed", True, [])
    assert root.act(failed, "retry")["status"] == "failed"
    case.set("skip", False)
    assert root.act(failed, "retry")["state"]["results"] == "no"


def test_asking_again_lets_a_node_that_no_longer_asks_go_on(case, root):
    paused = case.start("skipping")
    case.set("skip")
    assert root.act(root.decide(paused), "retry", ask_again=True)["state"]["results"] == "skipped"


@pytest.mark.parametrize("pipeline", ["renamable", "renamable_inside", "renamable_gate", "renamable_join"])
def test_a_renamed_node_is_a_failure_until_the_code_is_restored(case, root, pipeline):
    paused = case.start(pipeline)
    before = case.effects
    case.set("name", "new")
    failed = root.decide(paused)
    assert (failed["status"], "old" in failed["error"], case.effects) == ("failed", True, before)
    assert root.act(failed, "retry", ask_again=True)["status"] == "failed"
    case.set("name", "old")
    assert root.decide(root.act(failed, "retry"))["status"] == "completed"


def test_the_answers_key_is_the_same_on_every_retry(case, root):
    case.set("broken")
    failed = root.act(root.decide(case.start("approval")), "retry")
    case.set("broken", False)
    assert root.act(failed, "retry")["status"] == "completed"
    assert case.effects == [case.effects[0]] * 3


@pytest.mark.parametrize("inputs_have_a_timestamp", [False, True])
def test_parallel_calls_of_a_subgraph_keep_their_answers_when_their_order_swaps(case, root, inputs_have_a_timestamp):
    case.set("stamped", inputs_have_a_timestamp)
    case.set("late", "B")
    paused = case.start("swapped_subgraphs")
    case.set("late", "A")
    root.answer(titled(paused, "Pay A?"), "yes")
    assert root.answer(titled(paused, "Pay B?"), "no")["state"]["results"] == [["A", "yes"], ["B", "no"]]


def test_a_call_that_took_anothers_place_is_caught_and_a_retry_puts_it_right(case, root):
    case.set("absent", "A")
    paused = case.start("swapped_subgraphs")
    case.set("absent", None)
    case.set("late", "B")
    failed = root.answer(paused, "no")
    assert (failed["status"], "another order" in failed["error"]) == ("failed", True)
    assert root.answer(root.act(failed, "retry"), "yes")["state"]["results"] == [["A", "yes"], ["B", "no"]]


def test_a_lone_call_whose_input_changes_still_resumes(root):
    assert root.answer(root.start("changing_input"), "yes")["state"]["results"] == "yes"


def test_an_error_before_the_answer_is_read_is_not_handled_away(case, root):
    paused = case.start("handled_too_early")
    case.set("broken")
    failed = root.answer(paused, "no")
    assert (failed["error"], case.effects) == ("RuntimeError: The look-up broke", [])
    case.set("broken", False)
    assert root.act(failed, "retry")["state"]["results"] == "no"


def test_branches_that_changed_in_a_deploy_never_get_one_anothers_results(case, root):
    parent = root.until(case.start("changing_branches"), reviews=2)
    case.set("names", "abc")
    for review in parent["reviews"]:
        root.answer(review, review["title"])
    failed = root.until(parent, status="failed")
    assert "other branches" in failed["error"]
    case.set("names", "ba")
    assert {name: each["results"] for name, each in root.act(failed, "retry")["state"]["results"].items()} == {
        "a": "a",
        "b": "b",
    }
