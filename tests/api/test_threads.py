from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from reviews.models import Event, Thread
from tests.support.console import refusal

ORDER = {"amount": 5, "customer": {"name": "Ann"}}


def test_a_thread_has_the_documented_fields(console, shop):
    key = uuid4().hex
    thread = shop.start("simple", {"z": 1, "a": 2.0}, key=key, requested_by="Dana")
    assert thread == {
        "id": thread["id"],
        "key": key,
        "pipeline": "simple",
        "status": "paused",
        "input": {"z": 1, "a": 2.0},
        "state": {"log": ["prepare"]},
        "next": ["confirm"],
        "step": 1,
        "error": None,
        "reviews": [shop.review(thread["reviews"][0])],
        "parent": None,
        "branches": [],
        "url": f"{console.url}/threads/{thread['id']}/",
        "created_at": thread["created_at"],
    }
    assert list(thread["input"]) == ["z", "a"]
    assert shop.ok("GET", "/threads", params={"key": key})["items"] == [thread]
    assert refusal(shop.post("/threads", json={"pipeline": "simple", "input": {}, "key": key})) == (409, "key_taken")
    assert console.api("crm").start("simple", key=key)["id"] != thread["id"]


def test_repeated_starts_make_one_thread_however_close_together(console, shop):
    headers = {"Idempotency-Key": uuid4().hex, "Prefer": "wait=30"}

    def start(api=shop, input=None):
        return api.post("/threads", json={"pipeline": "plain", "input": input or {}}, headers=headers)

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: start(), range(8)))
    assert sorted(each.status_code for each in replies) == [200] * 7 + [201]
    assert len({each.json()["id"] for each in replies}) == 1
    assert console.effects(replies[0].json()) == ["a", "b"]
    assert refusal(start(input={"value": 1})) == (422, "invalid")
    assert start(console.api("crm")).status_code == 201


def test_a_wait_that_runs_out_returns_the_thread_as_it_is(case, root):
    assert case.start("only_slow", wait=1)["status"] == "running"
    case.set("go")


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ({"pipeline": "nope", "input": {}}, "pipeline", "simple"),
        ({"pipeline": "simple"}, "input", "required"),
        ({"pipeline": "simple", "input": None}, "input", "null"),
        ({"pipeline": "simple", "input": [1]}, "input", "dictionary"),
        ({"pipeline": "simple", "input": {}, "inptu": 1}, "inptu", "not permitted"),
        ({"pipeline": "model_state", "input": {"amount": 5}}, "input.customer", "required"),
        ({"pipeline": "model_state", "input": ORDER | {"amount": 0}}, "input.amount", "greater than 0"),
        ({"pipeline": "model_state", "input": ORDER | {"customer": {"name": 7}}}, "input.customer.name", "string"),
        ({"pipeline": "dataclass_state", "input": {}}, "input.number", "required"),
        ({"pipeline": "with_context", "input": {}, "context": {"tenat": "x"}}, "context.tenant", "required"),
    ],
)
def test_a_bad_start_names_its_cause_and_changes_nothing(shop, body, field, words):
    before = Thread.objects.count(), Event.objects.filter(actor="shop").count()
    response = shop.post("/threads", json=body)
    assert (refusal(response), response.json()["field"]) == ((422, "invalid"), field)
    assert words in response.json()["detail"]
    assert (Thread.objects.count(), Event.objects.filter(actor="shop").count()) == before


@pytest.mark.parametrize(
    ("pipeline", "input"),
    [
        ("simple", {"items": "not a list", "unknown": 1}),
        ("model_state", ORDER | {"amount": "5", "code": "seven", "unknown": 1}),
        ("dataclass_state", {"number": "not a number"}),
        ("functional", "ab"),
    ],
)
def test_input_that_the_graph_takes_is_not_refused(shop, pipeline, input):
    assert shop.start(pipeline, input)["error"] is None


def test_a_next_turn_need_not_repeat_required_input(ana):
    done = ana.decide(ana.start("model_state", ORDER))
    assert refusal(ana.post(f"/threads/{done['id']}/input", json={"input": {"amount": "x"}})) == (422, "invalid")
    assert ana.act(done, "input", input={"amount": 6})["state"]["customer"] == {"name": "Ann"}


def test_lists_page_filter_and_search(ana):
    word = f"zebra{uuid4().hex}"
    threads = [ana.start("simple", {"value": {"question": "Go?", "to": f"Zoë.{word}@example.com"}}) for _ in range(5)]
    ana.decide(threads[0])
    for path, wanted in [("/threads", threads), ("/reviews", [each["reviews"][0] for each in threads])]:
        found, params = [], {"q": f"{word[:-3].upper()} zoë", "pipeline": "simple", "limit": 2}
        while (page := ana.ok("GET", path, params=params))["next"]:
            found, params["cursor"] = found + page["items"], page["next"]
        assert [each["id"] for each in found + page["items"]] == [each["id"] for each in reversed(wanted)]
    assert len(ana.ok("GET", "/reviews", params={"q": word, "status": "open"})["items"]) == 4
    assert ana.ok("GET", "/reviews", params={"q": "'&|!:*"})["items"] == []
    assert ana.get("/reviews", params={"status": "opne"}).json()["field"] == "status"
