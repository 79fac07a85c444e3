"""What each release stored opens in this one: its threads go on, and its audit log verifies."""

import json
from importlib.metadata import version

import httpx
import pytest

from reviews.formats import FORMATS
from tests.stored.record import FOLDER, PROJECT, SECRET_KEY
from tests.support import demo, site
from tests.support.console import eventually, signed

RELEASES = [each.parent for each in sorted(FOLDER.glob("*/database.dump"))]
ANSWERS = {"Limit?": {"euros": 7}, "By what?": 4}
PAID = ["Hello", "", "paid A", "paid B", "done"]
ENDINGS = {
    "question": [True],
    "twice": [["first", True]],
    "typed": [7],
    "step": True,
    "approval": [["ben", {"amount": 5}]],
    "half approved": [["ana, ben", {"amount": 4000}]],
    "remembering": [[True, "Zoë", "hush"]],
    "dividing": [0.25],
    "agent_inbox": [[{"type": "accept", "args": None}]],
    "batched": PAID,
    "per_call": PAID,
    "tool_node": ["Hello", "", "A: True", "B: True"],
    "before": ["acted"],
    "after": ["acted", "ended"],
    "subgraph": [True],
    "called_subgraph": [[True]],
    "sends": [True, True],
    "branches": {"a": {"value": 5, "log": [True]}, "b": {"value": 5, "log": ["acted"]}},
    "functional": [True],
    "decided": ["stored"],
    "queued": [True],
    "completed": [True],
}


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def opened(request, django_db_setup):
    with site.fresh_console(PROJECT, "template0", HITL_SECRET_KEY=SECRET_KEY) as console:
        console.release, console.facts = request.param, json.loads((request.param / "facts.json").read_text())
        console.tokens = console.facts["tokens"]
        console.postgres("pg_restore", "--no-owner", "--single-transaction", request.param / "database.dump")
        console.run("migrate").check_returncode()
        yield console.serve()


def ending(state):
    return [each["content"] for each in state["messages"]] if "messages" in state else state["log"] or state["value"]


def test_this_version_is_among_them():
    assert FOLDER / version("hitl-console") in RELEASES, "Run `python -m tests.stored.record`."


def test_its_threads_go_on_and_its_log_still_verifies(opened, tmp_path):
    root, ben = opened.api("root"), opened.api("ben")
    stored = opened.sql("SELECT id::text, format FROM reviews_review WHERE status = 'open'")
    if opened.release.name == version("hitl-console"):
        assert {format for _, format in stored} == FORMATS.keys()
    reader = demo.Visitor(opened.url, "ben")
    for id, _ in stored:
        assert "Reject" in reader.page(f"/reviews/{id}/")

    opened.run("pipeline", "release", "question").check_returncode()
    root.act(*root.ok("GET", "/threads?status=failed")["items"], "retry", ask_again=True)

    def decide_all():
        for review in ben.ok("GET", "/reviews?status=open")["items"]:
            assert review["replaces"] is None or review["title"] == "By what?", "It was asked again."
            value = ANSWERS.get(review["title"]) or next((each["value"] for each in review["decisions"]), None)
            ben.answer(review, value) if value else ben.decide(review)
        threads = root.ok("GET", "/threads?limit=100")["items"]
        return all(each["status"] in ("completed", "failed") for each in threads) and threads

    ends = {each["key"]: each["error"] or ending(each["state"]) for each in eventually(decide_all, 60) if each["key"]}
    assert ends == ENDINGS

    export = opened.release / "export.jsonl"
    (tmp_path / "seal").write_text(export.read_text().splitlines()[-1])
    assert opened.run("audit", "verify", "--seal", tmp_path / "seal").stdout.startswith("Intact")
    assert opened.run("audit", "verify", export, "--key", opened.facts["key"]).stdout.startswith("Intact")


def test_its_trigger_takes_the_same_secret(opened):
    trigger, body = opened.facts["trigger"], '{"value": 5}'
    headers = signed(trigger["secret"], body)
    reply = httpx.post(opened.url + trigger["path"], content=body, headers=headers, trust_env=False)
    assert opened.api("ana").decide(opened.api("root").thread(reply.json()["thread"]))["status"] == "completed"
