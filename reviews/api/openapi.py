"""What the OpenAPI document needs beyond the code: examples of replies, and the paths outside /api/v1."""

from typing import Any

Json = dict[str, Any]

AT = "2027-01-04T09:30:00Z"
THREAD_ID, REVIEW_ID = "01a3c5e0-7b1d-7c42-9a10-5d3f6e8b2a71", "01a3c5e0-7b62-7e05-8c33-0f41d2b7c9e4"
DIGEST = "9f2c4e7a1b8d3065f4a9c2e1d7b6083a5c4f1e9d2b7a6c30e8f5d4b1a2c39076"
INPUT = {"order": "A-1042", "customer": "Marta Keller", "amount": 120}

REVIEW = {
    **{"id": REVIEW_ID, "thread": THREAD_ID, "pipeline": "refund", "node": "review", "kind": "approval"},
    "title": "Refund 120 EUR?",
    "payload": {"type": "approval", "title": "Refund 120 EUR?", "data": INPUT, "description": "", "show": {}},
    **{"schema": None, "digest": DIGEST, "verdicts": ["approve", "reject", "answer"], "status": "open"},
    **{
        "queue": "default",
        "priority": "normal",
        "due_at": None,
        "expires_at": None,
        "rule": None,
        "doubts": [],
        "inputs": [],
        "approvals": {"needed": 1, "given": 0},
    },
    **{"decisions": [], "replaces": None, "note": "", "repeats": [], "created_at": AT},
    "url": f"https://console.example.com/reviews/{REVIEW_ID}/",
}
THREAD = {
    **{"id": THREAD_ID, "key": None, "pipeline": "refund", "status": "paused", "input": INPUT, "state": INPUT},
    **{"next": ["review"], "step": 1, "error": None, "reviews": [REVIEW], "parent": None, "branches": []},
    **{"url": f"https://console.example.com/threads/{THREAD_ID}/", "created_at": AT},
}
DECISION = {"by": "ana", "verdict": "approve", "value": None, "comment": "Within policy.", "at": AT}
EVENT = {
    **{"id": "412", "type": "review.decided", "at": AT, "actor": "ana", "thread": THREAD_ID, "review": REVIEW_ID},
    "data": {"digest": DIGEST, "verdict": "approve", "comment": "Within policy."},
}
EXAMPLES: Json = {
    "Start": {"pipeline": "refund", "input": INPUT},
    "NextTurn": {"input": INPUT | {"amount": 15}},
    "Retry": {"ask_again": False},
    "Decide": {"digest": DIGEST, "verdict": "approve", "comment": "Within policy."},
    "Thread": THREAD,
    "Review": REVIEW,
    "Decided": {
        "review": REVIEW | {"status": "applied", "approvals": {"needed": 1, "given": 1}, "decisions": [DECISION]},
        "thread": THREAD | {"status": "completed", "next": [], "reviews": []},
    },
    "Threads": {"items": [THREAD], "next": None},
    "Reviews": {"items": [REVIEW], "next": None},
    "Events": {"items": [EVENT], "next": "412"},
    "Problem": {
        **{"title": "Conflict", "status": 409, "code": "already_decided"},
        **{"detail": "ana has already approved this review.", "field": None},
    },
}

PROBES = """

| For operators | Token | Example reply |
| --- | --- | --- |
| `GET /healthz` | None | `{"status": "alive"}` while the web process answers |
| `GET /readyz` | None | `{"status": "ready", "workers": 1}`, or 503 without a database or a worker |
| `GET /metrics` | `HITL_METRICS_TOKEN`, or an auditor's | `hitl_open_reviews{pipeline="refund",queue="default"} 3.0` |
"""


def complete(document: Json) -> Json:
    document["paths"]["/hooks/{name}"] = {"post": _hook()}
    document["info"]["description"] += PROBES
    for operation in (each for path in document["paths"].values() for each in path.values()):
        for part in (operation.get("requestBody", {}), *operation["responses"].values()):
            content = part.get("content", {})
            if media := content.get("application/json"):
                schema = media.get("schema", {})
                name = schema.get("allOf", [schema])[0].get("$ref", "").rpartition("/")[2]
                media.setdefault("example", EXAMPLES.get(name))
                if name == "Problem":
                    content["application/problem+json"] = content.pop("application/json")
    return document


def _hook() -> Json:
    def reply(description: str, example: Any) -> Json:
        return {"description": description, "content": {"application/json": {"example": example}}}

    def refusal(description: str) -> Json:
        problem = {"schema": {"$ref": "#/components/schemas/Problem"}}
        return {"description": description, "content": {"application/json": problem}}

    started = {"thread": THREAD_ID}
    return {
        "summary": "Deliver A Webhook",
        "description": "Starts the trigger's pipeline. Sign it by the trigger's scheme: standard, github or bearer.",
        "tags": ["Triggers"],
        "parameters": [
            {
                "name": "name",
                "in": "path",
                "required": True,
                "schema": {"type": "string", "pattern": "^[-a-zA-Z0-9_]+$"},
            }
        ],
        "requestBody": {"required": True, "content": {"application/json": {"schema": {}, "example": INPUT}}},
        "responses": {
            "200": reply("A repeated delivery, and the thread that the first one started", started),
            "202": reply("It started a thread", started),
            "204": {"description": "The trigger's filter turned it away, or it is a ping"},
            "401": refusal("The signature or secret is wrong"),
            "4XX": refusal("The trigger is unknown or disabled, or the body does not suit it"),
        },
    }
