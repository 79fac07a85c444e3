import html
import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import urlencode
from uuid import uuid4

import httpx
import pytest
from standardwebhooks import Webhook

from reviews.actions import endpoints, receipts
from reviews.actions.actor import OPERATOR
from reviews.errors import Invalid
from reviews.models import Event, Receipt, Thread, Trigger
from reviews.models.integrations import new_secret
from reviews.triggers.schemes import GitHub
from tests.support import demo
from tests.support.console import refusal, signed
from tests.support.webhooks import from_github

BODY = '{"value": "Ship it?"}'
OPENED = json.dumps({"action": "opened", "issue": {"title": "Crème + 100% & more"}}, ensure_ascii=False)


@pytest.fixture(scope="module")
def client(console):
    with httpx.Client(base_url=console.url, trust_env=False, timeout=30) as client:
        yield client


def trigger(**fields):
    return endpoints.save_trigger(Trigger(name=uuid4().hex), pipeline="simple", actor=OPERATOR, **fields)


def test_githubs_published_example_passes():
    headers = {"x-hub-signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}
    assert GitHub(b"Hello, World!", headers).fault("It's a Secret to Everybody") is None
    assert GitHub(b"Hello, World?", headers).fault("It's a Secret to Everybody")


@pytest.mark.parametrize("body", [OPENED, urlencode({"payload": OPENED})], ids=["json", "form"])
def test_github_is_filtered_mapped_and_never_replayed(console, client, root, body):
    options = ["--when", 'headers["x-github-event"] == "issues" && body.action == "opened"', "--scheme", "github"]
    options += ["--input", '{"value": body.issue.title, "items": [headers["x-github-delivery"]]}']
    console.run("trigger", "add", name := uuid4().hex, "--pipeline", "simple", *options)
    hook = Trigger.objects.get(name=name)
    first, replay = from_github(client, hook, body), from_github(client, hook, body)
    assert (first.status_code, replay.status_code, replay.json()) == (202, 200, first.json())
    assert root.thread(first.json()["thread"])["reviews"][0]["title"] == "Crème + 100% & more"
    assert from_github(client, hook, body.replace("opened", "closed")).status_code == 204
    assert refusal(from_github(client, hook, body, secret="wrong")) == (401, "unauthenticated")
    assert refusal(client.post(hook.path, content=body)) == (401, "unauthenticated")


def test_a_replay_under_another_event_header_starts_nothing_until_the_filter_changes(client):
    hook = trigger(scheme="github", when='headers["x-github-event"] == "issues"')
    ping = '{"zen": "Keep it logically awesome.", "hook_id": 1}'
    for body, event in ((ping, "ping"), (ping, "issues"), (BODY, "push"), (BODY, "issues")):
        assert from_github(client, hook, body, event).status_code == 204
    endpoints.save_trigger(hook, when="true", actor=OPERATOR)
    assert from_github(client, hook, BODY, "push").status_code == 202


def test_twins_that_arrive_together_start_one_thread(client):
    hook = trigger(scheme="github")
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: from_github(client, hook, BODY), range(8)))
    assert sorted(each.status_code for each in replies) == [200] * 7 + [202]
    assert len({each.json()["thread"] for each in replies}) == 1


def test_bearer_keeps_its_secret_from_the_expressions_and_repeats_only_by_key(client):
    hook = trigger(scheme="bearer", input='{"value": headers}', context='{"tenant": body.value}')

    def post(secret=hook.secret, **headers):
        return client.post(hook.path, content=BODY, headers={"Authorization": f"bearer {secret}", **headers})

    assert refusal(post("wrong")) == (401, "unauthenticated")
    keyed = {"Idempotency-Key": "7"}
    assert [each.status_code for each in (post(), post(), post(**keyed), post(**keyed))] == [202, 202, 202, 200]
    thread = Thread.objects.get(pk=post().json()["thread"])
    assert "host" in thread.input["value"] and "authorization" not in thread.input["value"]
    assert thread.private["context"] == {"tenant": "Ship it?"}


def test_bad_expressions_are_refused_with_their_place(client):
    with pytest.raises(Invalid, match="when: At line 1, column 1: undeclared reference to 'bdy'"):
        trigger(when="bdy")
    for fields in ({"when": "body.amount > 1"}, {"when": "body.value"}, {"input": "body.value + 1"}):
        hook = trigger(**fields)
        reply = client.post(hook.path, content=BODY, headers=signed(hook.secret, BODY))
        assert (refusal(reply), [reply.json()["field"]]) == ((422, "invalid"), list(fields))


def test_rotation_overlaps_and_an_admin_sees_why_each_delivery_fared_as_it_did(console, client):
    hook, admin = trigger(when="body.value != ''"), demo.Visitor(console.url, "root")

    def status(secret, body=BODY):
        return client.post(hook.path, content=body, headers=signed(secret, body)).status_code

    second = re.search(r"whsec_[^<]+", admin.act("trigger", "rotate", hook.name).text)[0]
    assert (status(hook.secret), status(second), status(second, '{"value": ""}')) == (202, 202, 204)
    third = endpoints.rotate(hook, overlap=timedelta(0), actor=OPERATOR)
    assert (status(hook.secret), status(second), status(third)) == (401, 401, 202)
    demo.Visitor(console.url, "iris").act("trigger", "disable", hook.name)
    assert status(third) == 202
    admin.act("trigger", "disable", hook.name)
    assert status(third) == 403
    console.run("trigger", "enable", hook.name)
    assert status(third) == 202

    page = html.unescape(admin.page("/admin/reviews/receipt/", trigger__name__exact=hook.name))
    for reason in ("It started a thread", "This is false: body.value != ''", "No matching signature", "is disabled"):
        assert reason in page
    assert "whsec_" not in admin.page(f"/admin/reviews/trigger/{hook.name}/change/")
    events = [each for each in Event.objects.filter(thread=None).order_by("pk") if each.data.get("name") == hook.name]
    assert [each.type.partition(".")[2] for each in events] == ["created", "rotated", "rotated", "disabled", "enabled"]
    assert "whsec_" not in str([each.data for each in events])


def test_a_trigger_can_name_the_requester(client):
    hook = trigger(scheme="github", requested_by="body.sender.login")
    started = from_github(client, hook, '{"sender": {"login": "Ana"}}').json()["thread"]
    assert Thread.objects.get(pk=started).requested_by == "Ana"
    for nameless in ('{"sender": {}}', '{"sender": {"login": 7}}'):
        assert from_github(client, hook, nameless).json()["field"] == "requested_by"


def test_a_trigger_can_take_the_senders_own_secret(console, client):
    first, second, adding = new_secret(), new_secret(), ("trigger", "add", "theirs", "--pipeline", "simple")
    assert "whsec_" in console.run(*adding, "--secret-stdin", input="not base64, though long enough").stderr
    console.run(*adding, "--secret-stdin", input=f"\ufeff{first} \r\n").check_returncode()
    console.run("trigger", "rotate", "theirs", "--secret-stdin", input=second).check_returncode()
    for secret, status in [(first, 202), (second, 202), (new_secret(), 401)]:
        assert client.post("/hooks/theirs", content=BODY, headers=signed(secret, BODY)).status_code == status


def test_old_refusals_are_trimmed_and_what_stops_a_replay_is_not(client):
    hook = trigger(scheme="github")
    from_github(client, hook, BODY)
    Receipt.objects.bulk_create(Receipt(trigger=hook, outcome="refused") for _ in range(receipts.RECENT + 5))
    receipts.trim()
    assert (hook.receipts.count(), from_github(client, hook, BODY).status_code) == (receipts.RECENT + 1, 200)


@pytest.mark.parametrize(
    ("event", "field"), [("repository_dispatch", "client_payload"), ("workflow_dispatch", "inputs")]
)
def test_two_dispatches_with_one_body_start_two_threads(client, event, field):
    hook, body = trigger(scheme="github", input='{"value": 1}'), json.dumps({field: {"to": "production"}})
    first, second = (from_github(client, hook, body, event) for _ in range(2))
    redelivered = client.send(first.request)
    assert [each.status_code for each in (first, second, redelivered)] == [202, 202, 200]
    assert [from_github(client, hook, BODY, event).status_code for _ in range(2)] == [202, 200]
    hook = trigger(scheme="github", when='headers["x-github-event"] == "issues"')
    assert [from_github(client, hook, body, each).status_code for each in (event, "issues")] == [204, 204]


def test_a_challenge_is_answered_and_starts_nothing(client):
    hook = trigger()
    reply = client.post(hook.path, content=BODY, headers=signed(hook.secret, BODY) | {"webhook-challenge": "abcd"})
    assert (reply.status_code, hook.receipts.get().thread) == (204, None)
    Webhook(hook.secret).verify_endpoint_verification_response("abcd", reply.headers["webhook-challenge-response"])


def test_the_server_leaves_the_path_and_the_body_to_the_console(client, shop):
    headers = {"Daphne-Root-Path": "/hooks", "Authorization": f"Bearer {shop.token}"}
    assert client.get("/hooks/api/v1/threads", headers=headers).status_code == 404
    hook = trigger()
    headers = signed(hook.secret, BODY) | {"Content-Type": "multipart/form-data"}
    assert client.post(hook.path, content=BODY, headers=headers).status_code == 202
