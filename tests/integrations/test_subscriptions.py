import contextlib
import json
import ssl
import subprocess
import time
from ipaddress import ip_network

import pytest
from django.utils.http import http_date
from standardwebhooks import Webhook

from reviews.actions.actor import OPERATOR
from reviews.actions.endpoints import add_subscription
from reviews.errors import Invalid
from reviews.outbox import courier, outbound
from tests.support.console import eventually


@pytest.fixture
def subscribe(hub):
    def add(receiver, *events, options=()):
        result = hub.run("subscription", "add", receiver.url, *options, *(f"--event={each}" for each in events))
        return json.loads(result.stdout)

    yield add
    hub.sql("DELETE FROM reviews_subscription; DELETE FROM reviews_delivery")


@pytest.fixture
def loopback_allowed(settings):
    settings.OUTBOUND_ALLOW = [ip_network("127.0.0.1/32")]


def delivery(hub, condition="true"):
    """The id, status and log of the only delivery, once it meets the condition."""
    return eventually(lambda: hub.sql(f"SELECT id, status, log FROM reviews_delivery WHERE {condition}"))[0]


def test_events_arrive_signed_and_a_rotation_signs_with_both_secrets(hub, subscribe, receiver):
    subscription = subscribe(receiver, "review.*", "thread.completed")
    rotated = json.loads(hub.run("subscription", "rotate", subscription["id"]).stdout)
    thread = hub.api("shop").start("simple", {"value": "Ship it?"})
    hub.api("ana").decide(thread, comment="Fine")
    eventually(lambda: len(receiver.seen) == 4)
    for message in receiver.seen:
        for secret in (subscription["secret"], rotated["secret"]):
            assert Webhook(secret).verify(message.body, message.headers).keys() == {"type", "timestamp", "data"}
    data = {each.json["type"]: each.json["data"] for each in receiver.seen}
    assert data.keys() == {"review.opened", "review.decided", "review.applied", "thread.completed"}
    expected = {"thread": thread["id"], "review": thread["reviews"][0]["id"], "actor": "ana", "comment": "Fine"}
    assert data["review.decided"].items() >= expected.items()
    assert (receiver.seen[0].path, receiver.seen[0].headers["Host"]) == (
        "/in?token=hush",
        f"127.0.0.1:{receiver.server_port}",
    )
    assert "hush" not in hub.api("iris").get("/audit?type=subscription.created").text

    eventually(lambda: hub.sql("SELECT count(*) FROM procrastinate_jobs") == [(0,)])
    assert hub.run("erase", thread["id"]).returncode == 0
    assert hub.sql("SELECT count(*) FROM reviews_delivery") == [(0,)]


def test_a_pipelines_subscriber_hears_of_one_completion_with_its_state_and_none_of_its_branches(
    hub, subscribe, receiver
):
    subscribe(receiver, "thread.completed", "review.opened", options=["--pipeline", "branches"])
    root = hub.api("root")
    root.decide(root.start("simple"))
    parent = root.until(root.start("branches", key="release 7"), reviews=2)
    for review in parent["reviews"]:
        root.decide(review)
    state = root.until(parent, status="completed")["state"]
    eventually(lambda: len(receiver.seen) == 3)
    assert hub.sql("SELECT count(*) FROM reviews_delivery") == [(3,)]
    data = {each.json["data"]["branch"]: each.json["data"] for each in receiver.seen}
    assert {each["root"] for each in data.values()} == {parent["id"]} and "legal" in data
    assert (data[None]["key"], data[None]["state"]) == ("release 7", state)

    root.act(parent, "input", input={})
    hub.sql("UPDATE reviews_delivery SET status = 'pending', due_at = now() WHERE event_id = %s", data[None]["event"])
    (late,) = eventually(lambda: [each.json["data"] for each in receiver.seen if "truncated" in each.json["data"]])
    assert "state" not in late


def test_a_failure_is_retried_under_one_id_for_days_and_can_be_redelivered(hub, admin, subscribe, receiver):
    assert courier.RETRY_SECONDS[0] < 9 and sum(courier.RETRY_SECONDS) > 72 * 3600
    subscribe(receiver, "thread.started")
    receiver.reply = lambda request: request.answer(500)
    hub.api("shop").start("simple", {"value": "x" * 300_000})
    delivery(
        hub, "cardinality(log) = 1 AND due_at BETWEEN now() - interval '1 minute' AND now() + interval '5 seconds'"
    )
    hub.sql("UPDATE reviews_delivery SET due_at = now(), attempts = %s", len(courier.RETRY_SECONDS))
    id, _, log = delivery(hub, "status = 'failed'")
    assert log[-1].endswith("HTTP 500") and "Redeliver" in admin.page(f"/admin/reviews/delivery/{id}/change/")
    receiver.reply = lambda request: request.answer(200)
    admin.act("delivery", "redeliver", id)
    delivery(hub, "status = 'delivered'")
    assert len(receiver.seen) >= 3 and len({(each.headers["webhook-id"], each.body) for each in receiver.seen}) == 1
    assert receiver.seen[0].json["data"]["truncated"] and len(receiver.seen[0].body) < 1000
    assert "HTTP 200" in admin.page("/admin/reviews/delivery/")


def test_a_receiver_can_ask_for_a_pause_or_for_no_more(hub, subscribe, receiver, loopback_allowed):
    subscribe(receiver, "thread.started")
    receiver.reply = lambda request: request.answer(429, **{"Retry-After": "600"})
    hub.api("shop").start("plain", wait=0)
    delivery(hub, "due_at > now() + interval '9 minutes'")
    receiver.reply = lambda request: request.answer(410)
    hub.sql("UPDATE reviews_delivery SET due_at = now()")
    delivery(hub, "status = 'failed' AND attempts = 2")
    for given, seconds in ((http_date(time.time() + 600), 600), ("9" * 500, 24 * 3600), ("soon", 0), ("-1", 0)):
        receiver.reply = lambda request, given=given: request.answer(503, **{"Retry-After": given})
        with pytest.raises(outbound.Undelivered) as raised:
            outbound.post(receiver.url, b"{}", {})
        assert raised.value.wait == pytest.approx(seconds, abs=30)


def test_a_stuck_receiver_delays_no_thread_and_its_delivery_outlives_the_worker(hub, subscribe, receiver):
    subscribe(receiver, "thread.started")
    receiver.reply = lambda request: receiver.done.wait()
    thread = hub.api("shop").start("simple")
    eventually(lambda: receiver.seen)
    assert hub.api("ana").decide(thread)["status"] == "completed"
    (worker := hub.part("worker")).kill()
    worker.wait()
    hub.keep_a_worker()
    receiver.reply = lambda request: request.answer(204)
    assert delivery(hub)[1] == "pending"
    hub.sql("UPDATE reviews_delivery SET leased_until = now()")
    eventually(lambda: hub.sql("SELECT FROM reviews_delivery WHERE status = 'delivered'"), 60)
    assert len({each.headers["webhook-id"] for each in receiver.seen}) == 1


def test_two_workers_send_each_delivery_once(hub, subscribe, receiver):
    subscribe(receiver, "thread.started")
    started = hub.sql("SELECT now()")[0][0]
    second = hub.spawn("worker")
    eventually(lambda: hub.sql("SELECT FROM reviews_worker WHERE started_at > %s", started), 60)
    receiver.reply = lambda request: receiver.done.wait(0.3) or request.answer(204)
    for _ in range(30):
        hub.api("shop").start("plain", wait=0)
    eventually(lambda: hub.sql("SELECT count(*) FROM reviews_delivery WHERE status = 'delivered'") == [(30,)])
    second.terminate()
    assert len(receiver.seen) == len({each.headers["webhook-id"] for each in receiver.seen}) == 30


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_a_private_address_is_refused_however_it_is_spelled(receiver, host):
    url = f"http://{host}:{receiver.server_port}/"
    with pytest.raises(Invalid, match="HITL_OUTBOUND_ALLOW"):
        add_subscription(url, [], actor=OPERATOR)
    with pytest.raises(outbound.Undelivered, match="private address"):
        outbound.post(url, b"{}", {})
    assert receiver.seen == []


def test_what_is_no_address_or_no_event_is_refused(receiver, loopback_allowed):
    for url in ("", "hook", receiver.url.replace("http", "ftp"), receiver.url.replace("//", "//me:pw@"), "http://[::1"):
        with pytest.raises(Invalid, match="Give an address like"):
            add_subscription(url, [], actor=OPERATOR)
    with pytest.raises(Invalid, match=r"Choose from: review\.\*"):
        add_subscription(receiver.url, ["login.failed"], actor=OPERATOR)


def test_redirects_endless_replies_and_dripping_ones_go_nowhere(receiver, loopback_allowed, monkeypatch):
    def drip(request, opening):
        request.wfile.write(opening)
        with contextlib.suppress(OSError):
            while not receiver.done.wait(0.01):
                request.wfile.write(b"x")

    receiver.reply = lambda request: request.answer(307, Location="/elsewhere")
    with pytest.raises(outbound.Undelivered, match="Redirects are not followed"):
        outbound.post(receiver.url, b"{}", {})
    assert len(receiver.seen) == 1
    receiver.reply = lambda request: drip(request, b"HTTP/1.1 200 OK\r\n\r\n")
    assert outbound.post(receiver.url.replace("127.0.0.1", "localhost"), b"{}", {}) == "HTTP 200"
    monkeypatch.setattr(outbound, "SECONDS", 0.3)
    receiver.reply = lambda request: drip(request, b"HTTP/1.1 200 OK\r\nSlow: ")
    with pytest.raises(outbound.Undelivered, match="No reply within"):
        outbound.post(receiver.url, b"{}", {})


def test_a_certificate_is_checked_against_the_name_although_the_address_is_pinned(
    receiver, loopback_allowed, tmp_path, monkeypatch
):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext"
    subprocess.run(["openssl", *request.split(), "subjectAltName=DNS:localhost"], cwd=tmp_path, check=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(tmp_path / "cert", tmp_path / "key")
    accept = receiver.get_request
    receiver.get_request = lambda: (context.wrap_socket((pair := accept())[0], server_side=True), pair[1])
    monkeypatch.setattr(outbound, "_trust", lambda: ssl.create_default_context(cafile=tmp_path / "cert"))
    assert outbound.post(f"https://localhost:{receiver.server_port}/", b"{}", {}) == "HTTP 204"
    with pytest.raises(outbound.Undelivered, match="CERTIFICATE_VERIFY_FAILED"):
        outbound.post(f"https://127.0.0.1:{receiver.server_port}/", b"{}", {})
