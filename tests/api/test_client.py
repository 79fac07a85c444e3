import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from reviews.client import Client, ConsoleError
from tests.support.console import Case, eventually


@pytest.fixture
def client(console):
    with Client(console.url, console.tokens["ana"]) as client:
        yield client


def test_start_wait_list_and_resume(client):
    thread = client.wait(client.start("successive", {}, wait=0).id)
    assert (thread.status, client.reviews(thread)) == ("paused", thread.reviews)
    done = client.resume(client.resume(thread), None)
    assert done.state["log"] == [["a", True], ["b", None]]
    assert [review.title for review in client.reviews(done, status="")] == ["a?", "b?"]
    assert client.cancel(client.send(done, {})).status == "cancelled"


def test_the_async_forms(console):
    async def use():
        async with Client(console.url, console.tokens["ana"]) as client:
            thread = await client.await_rest(await client.astart("breakable", {}, wait=0))
            failed = await client.aresume((await client.areviews(thread))[0], 0)
            return await client.aresume(await client.aretry(failed, ask_again=True), 5)

    assert asyncio.run(use()).state["results"] == 20


def test_resuming_never_answers_a_question_that_the_caller_did_not_see(client):
    seen = client.start("successive", {})
    client.resume(seen)
    with pytest.raises(ConsoleError, match="ana has already approved") as refused:
        client.resume(seen)
    assert (refused.value.code, refused.value.status) == ("already_decided", 409)
    with pytest.raises(TypeError, match="never saw"):
        client.resume(seen.id)
    with pytest.raises(ConsoleError, match="2 open reviews"):
        client.resume(client.start("parallel", {}))


def test_resuming_a_finished_thread_is_a_clear_error(client):
    with pytest.raises(ConsoleError, match="is completed"):
        client.resume(client.start("plain", {}))


def test_waiting_on_a_parent_waits_for_its_branches_to_ask(client):
    done = client.resume(client.start("items", {"items": [{"value": "a"}]}), "yes")
    assert (done.status, done.parent) == ("completed", None)


def test_one_client_serves_one_event_loop_after_another(client):
    assert [asyncio.run(client.astart("plain", {})).status for _ in range(2)] == ["completed"] * 2


def test_a_wrong_address_is_a_console_error(console):
    with pytest.raises(ConsoleError, match="not a reply of the console's API"):
        Client(f"{console.url}/elsewhere", "token").reviews()


def test_a_web_process_that_stops_answers_those_who_wait_and_is_then_unreachable(fresh_console):
    console = fresh_console().serve()
    case, client = Case(console), Client(console.url, console.tokens["root"])
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.start, "only_slow", {}, configurable={"case": case["id"]})
        eventually(lambda: "slow began" in case.effects)
        (web := console.part("web")).terminate()
        assert (waiting.result().status, web.wait(20)) == ("running", 0)
    case.set("go")
    for call in (client.reviews, lambda: asyncio.run(client.areviews())):
        with pytest.raises(ConsoleError, match="No reply from"):
            call()
