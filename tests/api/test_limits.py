import json
import socket

import pytest

from reviews.jsondata import MAX_BYTES
from tests.support.console import eventually, refusal


@pytest.mark.parametrize("body", [b"{", b"{'pipeline': 1}", b'{"a": "\xff"}'])
def test_malformed_json_is_a_400(shop, body):
    assert refusal(shop.post("/threads", content=body)) == (400, "malformed")


@pytest.mark.parametrize("body", [b"", b"[]", b"null", b"3"])
def test_a_body_that_is_not_an_object_is_refused(shop, body):
    assert refusal(shop.post("/threads", content=body)) == (422, "invalid")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_bom_and_crlf_are_ordinary(shop, encoding):
    body = json.dumps({"pipeline": "plain", "input": {"value": "Zoë"}}, indent=1, ensure_ascii=False)
    assert shop.post("/threads", content=body.replace("\n", "\r\n").encode(encoding)).json()["input"] == {
        "value": "Zoë"
    }


@pytest.mark.parametrize(
    "bad", [r'"a\u0000"', "NaN", "-Infinity", "1e999", r'"\ud800"', str(2**64), "9" * 5000], ids=lambda bad: bad[:12]
)
def test_a_value_that_cannot_be_stored_is_named_and_the_review_stays_open(ana, bad):
    (review,) = ana.start("simple")["reviews"]
    body = f'{{"digest": "{review["digest"]}", "verdict": "answer", "value": {{"rows": [1, {bad}]}}}}'
    response = ana.post(f"/reviews/{review['id']}/decisions", content=body)
    assert (refusal(response), response.json()["field"]) == ((422, "invalid"), "value.rows.1")
    assert ana.review(review)["status"] == "open"


@pytest.mark.parametrize(("depth", "status"), [(98, 201), (101, 422), (100_000, 422)])
def test_nesting_is_limited(shop, depth, status):
    body = f'{{"pipeline": "simple", "input": {{"value": {"[" * depth}{"]" * depth}}}}}'
    response = shop.post("/threads", content=body, headers={"Prefer": "wait=30"})
    assert (response.status_code, response.json().get("error")) == (status, None)


def test_a_body_just_under_the_limit_goes_all_the_way(ana):
    text = "x" * (MAX_BYTES - 200)
    assert ana.answer(ana.start("simple_async"), text)["state"]["results"] == text


def test_an_oversized_body_is_refused_before_it_is_sent(console):
    with socket.create_connection(("127.0.0.1", console.port), timeout=4) as connection:
        connection.sendall(f"POST /hooks/any HTTP/1.1\r\nHost: localhost\r\nContent-Length: {10**10}\r\n\r\n".encode())
        assert connection.recv(4000).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("wrap", [bytes, lambda body: iter([body])], ids=["with a length", "chunked"])
def test_a_client_that_sends_it_all_first_still_reads_the_refusal(shop, wrap):
    assert refusal(shop.post("/threads", content=wrap(b" " * (MAX_BYTES + 1)))) == (413, "too_large")


def test_each_token_has_its_own_rate(fresh_console):
    console = fresh_console(HITL_RATE_LIMIT="5")
    console.spawn("web", "--port", str(console.port))
    eventually(lambda: console.is_ready("/healthz"), 60)
    replies = [console.api("shop").get("/threads") for _ in range(11)]  # The minute may turn once on the way.
    assert replies[0].is_success
    assert refusal(max(replies, key=lambda reply: reply.status_code)) == (429, "rate_limited")
    assert console.api("crm").get("/threads").is_success
    assert not console.is_ready()
