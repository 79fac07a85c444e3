import json
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from reviews.models import Thread
from tests.support.console import refusal, signed

BODY = '{"value": "Ship it?"}'


@pytest.fixture(scope="module")
def hook(console):
    trigger = json.loads(console.run("trigger", "add", "orders", "--pipeline", "simple").stdout)
    assert trigger["path"] == "/hooks/orders"
    with httpx.Client(base_url=console.url) as client:
        client.secret = trigger["secret"]
        client.deliver = lambda body, headers: client.post(trigger["path"], content=body, headers=headers)
        yield client


def test_a_signed_webhook_starts_one_thread_however_often_it_is_delivered(hook, root):
    headers = signed(hook.secret, BODY)
    first, again = hook.deliver(BODY, headers), hook.deliver(BODY, headers)
    assert (first.status_code, again.status_code, again.json()) == (202, 200, first.json())
    thread = root.thread(first.json()["thread"])
    assert (thread["reviews"][0]["title"], root.events(thread)[0]["data"]["trigger"]) == ("Ship it?", "orders")
    assert hook.deliver(BODY, signed(hook.secret, BODY)).json() != first.json()


def test_a_bad_delivery_starts_nothing(hook):
    before, long_ago = Thread.objects.count(), datetime.now(UTC) - timedelta(hours=1)
    good = signed(hook.secret, BODY)
    for headers in (
        {},
        signed("whsec_b3RoZXI=", BODY),
        signed(hook.secret, "{}"),
        signed(hook.secret, BODY, at=long_ago),
        good | {"webhook-id": "another"},
        good | {"webhook-signature": "nonsense"},
    ):
        assert refusal(hook.deliver(BODY, headers)) == (401, "unauthenticated")
    assert refusal(hook.deliver("{", signed(hook.secret, "{"))) == (400, "malformed")
    assert refusal(hook.deliver("[]", signed(hook.secret, "[]"))) == (422, "invalid")
    assert refusal(hook.post("/hooks/unknown", content=BODY, headers=good)) == (404, "not_found")
    assert Thread.objects.count() == before


def test_a_trigger_needs_a_real_pipeline(console):
    refused = console.run("trigger", "add", "typo", "--pipeline", "simpel")
    assert (refused.returncode, "no pipeline named 'simpel'" in refused.stderr) == (1, True)
