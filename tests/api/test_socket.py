import json
from contextlib import contextmanager

import pytest
from django.test import Client
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from reviews.actions.accounts import issue_token, revoke_token
from reviews.actions.actor import OPERATOR
from reviews.models import Token, User


@contextmanager
def open_socket(console, token=None, **options):
    headers = {"Authorization": f"Bearer {token}"} if token else options.pop("headers", {})
    with connect(
        f"ws://127.0.0.1:{console.port}/ws/reviews/", additional_headers=headers, proxy=None, **options
    ) as socket:
        assert hear(socket) == {"type": "ready"}
        yield socket


def hear(socket):
    return json.loads(socket.recv(20))


def hear_until(socket, kind, review):
    """Everything before that notice."""
    heard = []
    while (message := hear(socket)) != {"type": kind, "review": review["id"], "thread": review["thread"]}:
        heard.append(message)
    return heard


def test_a_review_is_announced_to_those_who_may_see_it_and_to_nobody_else(console, ana, shop):
    crm = console.api("crm")
    with open_socket(console, ana.token) as reviewer, open_socket(console, crm.token) as stranger:
        (review,) = shop.start("simple")["reviews"]
        hear_until(reviewer, "review.opened", review)
        ana.decide(review)
        hear_until(reviewer, "review.closed", review)
        hear_until(reviewer, "review.updated", review)
        stranger.send(json.dumps({"watch": [review["thread"]]}))
        assert hear(stranger) == {"type": "watching"}
        shop.act({"id": review["thread"]}, "input", input={})
        assert hear_until(stranger, "review.opened", crm.start("simple")["reviews"][0]) == []


def test_a_page_must_be_logged_in_and_of_the_same_origin(console):
    browser = Client()
    browser.force_login(User.objects.get(username="ana"))
    cookie = {"Cookie": f"hitl_session={browser.cookies['hitl_session'].value}"}
    with open_socket(console, headers=cookie, origin=console.url):
        pass
    for headers, origin in [
        (cookie, "http://127.0.0.1:1"),
        (cookie, "https://example.com"),
        (cookie, None),
        ({}, console.url),
    ]:
        with pytest.raises(InvalidStatus), open_socket(console, headers=headers, origin=origin):
            pass


def test_revoking_a_token_closes_its_socket(console):
    secret = issue_token(User.objects.get(username="crm"), can_decide=False, actor=OPERATOR)
    with open_socket(console, secret) as socket:
        revoke_token(Token.objects.get(digest=Token.digest_of(secret)), actor=OPERATOR)
        with pytest.raises(ConnectionClosed):
            hear(socket)


@pytest.mark.parametrize(
    "upset",
    [
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query = 'LISTEN hitl' AND datname = 'hitl'",
        "NOTIFY hitl, 'not a notice'",
    ],
)
def test_a_gap_in_the_notices_is_followed_by_a_resync(console, upset):
    crm = console.api("crm")
    with open_socket(console, crm.token) as socket:
        console.sql(upset)
        assert hear(socket) == {"type": "resync"}
        assert hear_until(socket, "review.opened", crm.start("simple")["reviews"][0]) == []


@pytest.mark.parametrize("query", ["", "?view=mine&after=%00", "?q=%ff&priority=x"])
def test_an_inbox_is_sent_only_its_own_readers_list(console, shop, query):
    crm = console.api("crm")
    with open_socket(console, shop.token) as owner, open_socket(console, crm.token) as other:
        for socket in (owner, other):
            socket.send(json.dumps({"watch": [], "list": query}))
            assert [hear(socket)["type"] for _ in range(2)] == ["watching", "list"]
        hidden, own = (api.start("simple")["reviews"][0]["id"] for api in (shop, crm))
        while own not in str((batch := hear(other))["news"]):
            assert hidden not in str(batch)
        assert (hidden in str(batch), own in batch["html"]) == (False, query == "")


@pytest.mark.parametrize("message", ["x" * 100_000, ["x" * 10_000] * 10], ids=["one frame", "many frames"])
def test_an_oversized_message_closes_the_socket(console, message):
    with open_socket(console, console.api("crm").token) as socket, pytest.raises(ConnectionClosed):
        socket.send(message)
        hear(socket)
