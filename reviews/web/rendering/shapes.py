"""Recognising the common shapes of values, so that they get their rendering unasked."""

import contextlib
import json
import re
from typing import Any

from reviews.formats.money import currency_of

SQL = re.compile(
    r"\s*(SELECT\s.{1,2000}\sFROM|INSERT\s+INTO|UPDATE\s+\S+\s+SET|DELETE\s+FROM|WITH\s+\w+\s+AS|TRUNCATE"
    r"|(CREATE|ALTER|DROP)\s+(TABLE|INDEX|VIEW|SCHEMA|DATABASE))\s",
    re.DOTALL,
)
HUNK = re.compile(r"^@@ -\d+(,\d+)? \+\d+(,\d+)? @@", re.MULTILINE)
MARKDOWN = re.compile(r"(^|\s)\*\*\w[^*\n]{0,200}\*\*|^```\w*$", re.MULTILINE)
BY_KEY = {"sql": "sql", "diff": "diff", "patch": "diff", "markdown": "markdown", "command": "code:bash"}
EMAIL_HEADERS = ("from", "to", "recipient", "recipients", "cc", "bcc", "reply_to", "subject")
EMAIL_BODIES = ("body", "content", "text", "message")
ROLES = {"human": "user", "ai": "assistant"} | {role: role for role in ("user", "assistant", "system", "tool")}
# What a message's bubble stands for, and the bookkeeping behind its "All fields". Any other key is shown in it.
MESSAGE_KEYS = {"role", "type", "content", "name", "tool_calls"}
MESSAGE_KEYS |= {"id", "tool_call_id", "response_metadata", "usage_metadata"}
ACRONYMS = {"api", "html", "iban", "id", "ip", "json", "sku", "sql", "url", "vat"}
MOST_COLUMNS = 8
# The node of LangChain's middleware, and the key of the state in which it notes edits for itself.
MIDDLEWARE_NODE, MIDDLEWARE_NOTES = "HumanInTheLoopMiddleware.after_model", "hitl_edited_tool_calls"


def guess(value: Any, key: str, siblings: dict[str, Any]) -> str:
    """The `show` that a value gets when its graph names none."""
    if currency := currency_of(key, siblings):
        return f"money:{currency}"
    if isinstance(value, str):
        return _guess_text(value[:4000], key, siblings)
    if isinstance(value, dict) and "subject" in value and value.keys() & {"to", "recipient", "recipients"}:
        return "email"
    if is_conversation(value):
        return "conversation"
    return "table" if is_records(value) and _is_narrow(value) else "tree"


def _guess_text(start: str, key: str, siblings: dict[str, Any]) -> str:
    if key in ("code", "script") and ("language" in siblings or "\n" in start):
        return f"code:{siblings.get('language', 'python')}"
    # A letter is shown as its reader will get it.
    if key in EMAIL_BODIES and "subject" in siblings:
        return "text"
    found = (("sql", SQL.match(start)), ("diff", HUNK.search(start)), ("markdown", MARKDOWN.search(start)))
    return BY_KEY.get(key) or next((style for style, match in found if match), "text")


def is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) and row for row in value)


def _is_narrow(rows: list[dict[str, Any]]) -> bool:
    is_flat = not any(isinstance(cell, dict) for row in rows for cell in row.values())
    return is_flat and len({key for row in rows for key in row}) <= MOST_COLUMNS


def role_of(message: dict[str, Any]) -> str | None:
    return ROLES.get(str(message.get("role", message.get("type"))))


def is_conversation(value: Any) -> bool:
    return is_records(value) and all("content" in message and role_of(message) for message in value)


def says_nothing(key: str, value: Any) -> bool:
    """Of a message's field."""
    return key in MESSAGE_KEYS or value in (None, [], {}) or (key, value) == ("status", "success")


def is_tool_call(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("name"), str) and isinstance(value.get("args"), dict)


def written_out(text: str) -> Any:
    """The dict or list that LangChain turned into this text. None if reading it would lose a digit or a key."""
    with contextlib.suppress(ValueError, RecursionError):
        if text.startswith(("{", "[")) and json.dumps(value := json.loads(text), ensure_ascii=False) == text:
            return value
    return None


def step_name(node: str) -> str:
    return node.replace(MIDDLEWARE_NODE, "tool approval")


def label(key: str) -> str:
    """A key as people write it. One that is not plain snake case may matter as it is, and so stays."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", key):
        return key or '""'
    words = " ".join(word.upper() if word in ACRONYMS else word for word in key.split("_"))
    return words[0].upper() + words[1:]
