import pytest

from tests.support.console import refusal


def test_an_answer_must_pass_the_response_schema_before_it_is_stored(ana):
    (review,) = ana.start("typed")["reviews"]
    assert (review["verdicts"], review["schema"]["required"]) == (["reject", "answer"], ["amount"])
    assert refusal(ana.vote(review)) == (422, "invalid")
    assert ana.vote(review, "answer", value={"amount": -1}).json()["field"] == "value.amount"
    assert ana.review(review)["decisions"] == []
    assert ana.answer(review, {"amount": 5})["state"]["results"] == "Refund(amount=5, note='')"


@pytest.mark.parametrize("pipeline", ["typed", "approval"])
def test_an_answer_that_the_graphs_own_validator_refuses_is_asked_again_with_the_reason(ana, pipeline):
    first = ana.start(pipeline)
    (again,) = ana.answer(first, {"amount": 13})["reviews"]
    assert (again["replaces"], "13 is unlucky" in again["note"]) == (first["reviews"][0]["id"], True)
    assert ana.answer(again, {"amount": 14})["status"] == "completed"


@pytest.mark.parametrize(("verdict", "received"), [("approve", True), ("reject", False)])
def test_a_boolean_schema_gets_true_or_false(ana, verdict, received):
    assert ana.decide(ana.start("yes_or_no"), verdict)["state"]["results"] is received


def test_a_dict_schema_is_enforced_too(ana):
    (review,) = ana.start("given_schema", {"value": {"enum": ["red", "blue"]}})["reviews"]
    assert refusal(ana.vote(review, "answer", value="green")) == (422, "invalid")
    assert ana.answer(review, "red")["state"]["results"] == "red"


def test_a_remote_ref_is_never_fetched(console, ana):
    (review,) = ana.start("given_schema", {"value": {"$ref": f"{console.url}/healthz"}})["reviews"]
    assert "schema is faulty" in ana.vote(review, "answer", value=1).json()["detail"]


@pytest.mark.parametrize(
    ("verdict", "sent", "approved", "data"),
    [
        ("approve", {}, True, {"amount": 120}),
        ("reject", {}, False, {"amount": 120}),
        ("answer", {"value": {"amount": 80}}, True, {"amount": 80}),
    ],
)
def test_ask_receives_an_answer(ana, ben, verdict, sent, approved, data):
    (review,) = ana.start("approval")["reviews"]
    assert (review["kind"], review["title"]) == ("approval", "Refund?")
    assert review["payload"] == {
        "type": "approval",
        "title": "Refund?",
        "data": {"amount": 120},
        "description": "**Why**",
        "show": {"amount": "money:EUR"},
    }
    answer = ben.decide(review, verdict, comment="Checked", **sent)["state"]["results"]
    assert answer == {"approved": approved, "data": data, "comment": "Checked", "by": "ben", "key": review["id"]}


def test_interrupt_steps_store_one_key_several_or_none(ana):
    thread = ana.answer(ana.start("interrupt_steps"), "Ann")
    (review,) = thread["reviews"]
    assert (review["payload"], list(review["schema"]["properties"])) == ({"question": "Details?"}, ["items", "results"])
    assert refusal(ana.vote(review, "answer", value="not a dict")) == (422, "invalid")
    thread = ana.answer(thread, {"items": [1], "results": None, "value": "not asked for"})
    assert thread["reviews"][0]["payload"] == "Pipeline interrupted."
    assert ana.decide(thread)["state"] == {"value": "Ann", "items": [1], "results": None, "log": []}
