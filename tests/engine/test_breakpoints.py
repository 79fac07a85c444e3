import pytest

from tests.support.console import refusal, titled


def gate(thread):
    (review,) = thread["reviews"]
    return review["kind"], review["node"]


@pytest.mark.parametrize(
    ("pipeline", "stop"), [("before", ("before", "b")), ("after", ("after", "a")), ("both", ("before", "b"))]
)
def test_a_breakpoint_pauses_once_and_says_where(console, ana, pipeline, stop):
    paused = ana.start(pipeline)
    assert (gate(paused), paused["next"], paused["step"]) == (stop, ["b"], 1)
    assert paused["reviews"][0]["payload"] == paused["state"] == {"log": ["a"]}
    assert (ana.decide(paused)["status"], console.effects(paused)) == ("completed", ["a", "b"])


def test_rejecting_a_breakpoint_stops_the_thread(console, ana):
    stopped = ana.decide(ana.start("before"), "reject")
    assert (stopped["status"], console.effects(stopped)) == ("rejected", ["a"])


def test_a_breakpoint_after_the_last_node_is_not_completion(ana):
    paused = ana.start("after_last")
    assert (paused["status"], paused["next"], gate(paused)) == ("paused", [], ("after", "a"))
    done = ana.answer(paused, {"update": {"log": ["edit"]}})
    assert (done["status"], done["state"]["log"]) == ("completed", ["a", "edit"])
    assert ana.act(done, "input", input={})["state"]["log"] == ["a", "edit", "a"]


@pytest.mark.parametrize(
    ("pipeline", "log"), [("before", ["a", "edit", "b"]), ("in_subgraph", ["a", "edit", "b", "z"])]
)
def test_an_edit_is_applied_once(ana, pipeline, log):
    assert ana.answer(ana.start(pipeline), {"update": {"log": ["edit"]}})["state"]["log"] == log


def test_an_edit_keeps_the_route_that_a_command_chose(ana):
    assert ana.answer(ana.start("routed"), {"update": {"value": 1}})["state"] == {"value": 1, "log": ["left"]}


@pytest.mark.parametrize(
    ("pipeline", "update", "reason"),
    [
        ("before", {"value": 1, "log": 5}, "can only concatenate"),
        ("before", {"lgo": []}, "no key 'lgo'"),
        ("typed_state", {"amount": "lots"}, "valid integer"),
        ("typed_last", {"amount": "lots"}, "valid integer"),
    ],
)
def test_an_edit_that_the_graph_refuses_reopens_the_review_with_the_reason(ana, pipeline, update, reason):
    first = ana.start(pipeline)
    again = ana.answer(first, {"update": update})
    (review,) = again["reviews"]
    assert (reason in review["note"], review["replaces"]) == (True, first["reviews"][0]["id"])
    assert again["state"] == review["payload"] == first["state"]
    assert ana.decide(again)["status"] == "completed"


def test_resume_data_reaches_nodes_until_the_next_pause_even_across_a_retry(case, root):
    case.set("broken")
    failed = root.answer(case.start("with_data"), {"resume_data": {"ticket": 7}})
    case.set("broken", False)
    root.decide(root.act(failed, "retry"))
    given = [effect[1] for effect in case.effects if effect[0] == "resume_data"]
    assert given == [{"ticket": 7}, {"ticket": 7}, None]


def test_asking_again_at_a_breakpoint_undoes_its_edit(case, root):
    case.set("broken")
    again = root.act(root.answer(case.start("with_data"), {"update": {"log": ["bad"]}}), "retry", ask_again=True)
    assert (gate(again), again["state"]) == (("before", "b"), {"log": ["a"]})


def test_a_star_steps_through_every_node(root):
    thread, stops = root.start("around_subgraph", interrupt_before="*"), []
    while thread["status"] == "paused":
        stops.append(gate(thread)[1])
        thread = root.decide(thread)
    assert (stops, thread["status"]) == (["sub", "sub/a", "sub/b"], "completed")


def test_breakpoints_given_at_the_start_add_to_the_compiled_ones(root):
    first = root.start("in_subgraph", interrupt_before=["sub/a"], interrupt_after=["z"])
    second = root.decide(first)
    third = root.decide(second)
    assert list(map(gate, [first, second, third])) == [("before", "sub/a"), ("before", "sub/b"), ("after", "z")]


def test_an_unknown_node_is_refused_with_the_valid_ones(root):
    response = root.post("/threads", json={"pipeline": "in_subgraph", "input": {}, "interrupt_after": ["nope"]})
    assert refusal(response) == (422, "invalid")
    assert "sub, sub/a, sub/b, z" in response.json()["detail"]


def test_only_an_admin_adds_breakpoints(ana):
    response = ana.post("/threads", json={"pipeline": "plain", "input": {}, "interrupt_before": ["a"]})
    assert refusal(response) == (403, "forbidden")


def test_a_siblings_answer_does_not_pass_a_breakpoint(console, ana):
    paused = ana.start("beside_question")
    still = ana.decide(titled(paused, "q?"))
    assert still["reviews"] == [titled(paused, "Paused before sub/b")]
    assert "b" not in console.effects(paused)
    assert ana.decide(still)["status"] == "completed"


def test_a_retry_does_not_pass_a_breakpoint(case, root):
    failed = case.start("beside_failure")
    case.set("fixed")
    paused = root.act(failed, "retry")
    assert (failed["status"], gate(paused), "b" in case.effects) == ("failed", ("before", "sub/b"), False)


def test_an_edit_that_could_not_reach_a_send_is_refused_and_its_input_is_shown(case, root):
    paused = case.start("before_tools", {"messages": [{"role": "user", "content": "Hello"}]})
    (review,) = paused["reviews"]
    response = root.vote(review, "answer", value={"update": {"messages": []}})
    assert (response.json()["field"], list(review["schema"]["properties"])) == ("value.update", ["resume_data"])
    assert ([each["node"] for each in review["inputs"]], "'amount': 100" in str(review["inputs"])) == (
        ["tools"] * 2,
        True,
    )
    assert (root.decide(review)["status"], len(case.effects)) == ("completed", 2)


def test_an_entrypoints_breakpoint_shows_its_argument(root):
    (review,) = root.start("functional", ["a"], interrupt_before="*")["reviews"]
    assert review["inputs"] == [{"node": "functional", "input": ["a"]}]


def test_a_state_that_is_one_dict_is_edited_by_key(ana):
    assert ana.answer(ana.start("plain_dict"), {"update": {"x": 5}})["state"] == {"x": 5, "y": 2}
