import pytest

from tests.support.console import refusal, titled, titles


@pytest.mark.parametrize("pipeline", ["simple", "simple_async"])
def test_approving_resumes_the_graph_with_true(ana, pipeline):
    paused = ana.start(pipeline)
    (review,) = paused["reviews"]
    assert (paused["status"], review["kind"], review["payload"]) == ("paused", "question", "Go on?")
    done = ana.decide(paused)
    assert (done["status"], done["state"]["results"], done["next"]) == ("completed", True, [])
    assert ana.review(review)["status"] == "applied"


def test_rejecting_a_plain_question_stops_the_thread(console, ana):
    paused = ana.start("simple")
    assert ana.decide(paused, "reject")["status"] == "rejected"
    assert ana.review(paused["reviews"][0])["status"] == "applied"
    assert console.effects(paused) == ["prepare"]


@pytest.mark.parametrize(
    "value", [None, False, 0, "", {}, [], 1.0, 1e100, "no", {"b": [None], "a": {"0" * 32: 1}}], ids=repr
)
def test_any_json_answer_arrives_exactly(ana, value):
    assert repr(ana.answer(ana.start("simple"), value)["state"]["results"]) == repr(value)


def test_identical_questions_in_one_node_are_separate_reviews(ana):
    thread, ids = ana.start("identical"), set()
    for answer in "xyz":
        ids.add(thread["reviews"][0]["id"])
        thread = ana.answer(thread, answer)
    assert (len(ids), thread["state"]["log"]) == (3, ["x", "y", "z"])


def test_a_resent_decision_does_not_answer_the_next_question(ana):
    (first,) = ana.start("identical")["reviews"]
    second = ana.answer(first, "x")
    assert refusal(ana.vote(first, "answer", value="x")) == (409, "already_decided")
    assert ana.thread(second)["reviews"] == second["reviews"]


def test_a_later_question_names_the_approvals_whose_code_runs_again(console, ana):
    first = ana.start("acts_between")
    second = ana.decide(first)
    assert (first["reviews"][0]["repeats"], second["reviews"][0]["repeats"]) == ([], [first["reviews"][0]["id"]])
    assert console.effects(ana.decide(second)) == ["first", "first"]


def test_a_validation_loop_asks_until_it_is_content(ana):
    again = ana.answer(ana.start("validation"), "old")
    assert titles(again) == ["'old' is not a number. Age?"]
    assert ana.answer(again, 40)["state"]["value"] == 40


def test_each_visit_to_a_node_asks_anew(ana):
    thread = ana.start("revisit")
    for answer in (1, 2, 0):
        thread = ana.answer(thread, answer)
    assert (thread["status"], thread["state"]["log"]) == ("completed", [1, 2, 0])


def test_a_question_in_nested_subgraphs_has_its_node_path(ana):
    paused = ana.start("nested")
    assert paused["reviews"][0]["node"] == "outer/middle/inner"
    assert ana.answer(paused, "yes")["state"]["log"] == [["inner", "yes"]]


@pytest.mark.parametrize("pipeline", ["unsaved_subgraph", "unsaved_subgraph_sync"])
def test_a_subgraph_without_checkpoints_still_gets_each_answer(ana, pipeline):
    done = ana.answer(ana.answer(ana.start(pipeline), 1), 2)
    assert done["state"]["log"] == [["a", 1], ["b", 2]]


def test_a_subgraph_with_its_own_memory_asks_anew_on_each_turn(ana):
    done = ana.answer(ana.start("remembering_subgraph"), 1)
    done = ana.answer(ana.act(done, "input", input={}), 2)
    assert done["state"]["results"] == [["inner", 1], ["inner", 2]]


def test_two_calls_of_one_subgraph_get_their_own_answers(console, ana):
    done = ana.answer(ana.answer(ana.start("two_calls"), 1), 2)
    assert done["state"]["results"] == [[["inner", 1]], [["inner", 2]]]
    assert console.effects(done) == [["inner", 1], ["inner", 2]]


def test_tasks_of_an_entrypoint_ask_side_by_side(console, ana):
    paused = ana.start("functional", ["a", "b"])
    assert (sorted(titles(paused)), paused["reviews"][0]["node"]) == (["a?", "b?"], "functional/check")
    ana.answer(titled(paused, "b?"), 2)
    done = ana.answer(ana.answer(titled(paused, "a?"), 1), "end")
    assert done["state"] == {"answers": [1, 2], "last": "end"}
    assert console.effects(done) == [["b", 2], ["a", 1]]


def test_an_async_entrypoint_returns_its_value_as_the_state(ana):
    assert ana.answer(ana.answer(ana.start("functional_async", ["a", "a"]), 1), None)["state"] == [1, None]


def test_a_payload_that_is_not_json_is_shown_and_can_be_answered(ana):
    paused = ana.start("exotic")
    payload = paused["reviews"][0]["payload"]
    assert payload.pop("message")["content"] == "Hello"
    assert payload == {
        "model": {"name": "Zoë"},
        "date": "2030-01-02",
        "decimal": "19.90",
        "bytes": "base64:/wA=",
        "nan": "NaN",
        "nul": "a\x00b",
        "surrogate": "\\ud800",
        "huge": str(2**80),
        "set": ["a", "b"],
        "tuple": [1, 2],
        "uuid": "00000000-0000-0000-0000-000000000001",
        "object": {"size": 3},
        "7": "number key",
        "title": "Odd\x00 things",
    }
    assert ana.decide(paused)["status"] == "completed"


def test_nul_and_nan_in_the_state_survive_a_pause(ana):
    assert ana.decide(ana.start("awkward_state"))["state"]["log"] == [True, "a\x00b", "nan"]


def test_a_state_that_cannot_be_stored_fails_the_thread_visibly(ana):
    failed = ana.start("unstorable_state")
    assert failed["status"] == "failed"
    assert "64-bit" in failed["error"]


def test_a_users_own_models_come_back_whole_after_a_pause(ana):
    done = ana.decide(ana.start("model_state", {"amount": 1, "customer": {"name": "Ann"}}))
    assert done["state"]["tags"] == ["True", "Customer(name='Kept')", "Ticket(number=1, note='')"]


def test_a_nodes_own_retry_policy_gets_the_same_answer_again(console, ana):
    done = ana.answer(ana.start("retried"), "yes")
    assert (done["status"], console.effects(done)) == ("completed", ["yes", "yes"])


def test_a_completed_thread_takes_a_next_turn_and_a_paused_one_does_not(ana):
    paused = ana.start("successive", {"log": ["one"]})
    assert refusal(ana.post(f"/threads/{paused['id']}/input", json={"input": {}})) == (409, "thread_busy")
    done = ana.answer(ana.answer(paused, 1), 2)
    done = ana.answer(ana.answer(ana.act(done, "input", input={"log": ["two"]}), 3), 4)
    assert done["state"]["log"] == ["one", ["a", 1], ["b", 2], "two", ["a", 3], ["b", 4]]


def test_the_pending_work_of_a_stopped_turn_never_runs(console, ana):
    stopped = ana.decide(ana.start("leftovers", {"value": "x"}), "reject")
    assert ana.act(stopped, "input", input={"value": "z"})["status"] == "completed"
    assert console.effects(stopped) == ["x", "z"]


def test_threads_share_no_state(ana):
    first, second = ana.start("simple", {"log": ["mine"]}), ana.start("simple")
    assert ana.answer(second, 2)["state"] == {"results": 2, "log": ["prepare", "finish"]}
    assert ana.thread(first)["status"] == "paused"
    body = {"pipeline": "simple", "input": {}, "configurable": {"thread_id": first["id"]}}
    assert refusal(ana.post("/threads", json=body)) == (422, "invalid")


def test_context_and_configurable_reach_every_call_and_are_never_stored_in_clear(console, ana):
    paused = ana.start("with_context", context={"tenant": "tenant-3141"}, configurable={"api_key": "key-2718"})
    done = ana.decide(paused)
    assert console.effects(done) == [["tenant-3141", "key-2718"]] * 2
    for (table,) in console.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        for secret in ("tenant-3141", "key-2718"):
            pattern = f"{secret}|{secret.encode().hex()}"
            assert not console.sql(f"SELECT FROM {table} t WHERE t::text ~ %s", pattern), table


def test_a_node_that_swallows_its_pause_does_not_get_past_it(console, ana):
    failed = ana.start("swallowing")
    assert (failed["status"], failed["reviews"], console.effects(failed)) == ("failed", [], ["caught"])
    assert "GraphInterrupt" in failed["error"]


def test_a_pause_that_nobody_could_answer_is_a_failure(ana):
    failed = ana.start("unanswerable")
    assert (failed["status"], "interrupt()" in failed["error"]) == ("failed", True)


def test_a_router_may_ask(ana):
    assert ana.answer(ana.start("asks_in_router"), "a")["state"]["log"] == ["a"]
