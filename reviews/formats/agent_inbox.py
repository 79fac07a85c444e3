from typing import Any

from reviews.formats.schemas import TEXT, Schema, exactly, record
from reviews.formats.tools import Call, ToolCalls

FLAGS = {"approve": "allow_accept", "edit": "allow_edit", "reject": "allow_ignore", "respond": "allow_respond"}
TYPES = {"approve": "accept", "edit": "edit", "reject": "ignore", "respond": "response"}


class AgentInbox(ToolCalls):
    """An Agent Inbox request, or a list of them. The answer is always a list."""

    name = "agent_inbox"

    def read_calls(self) -> list[Call]:
        return [
            Call(
                request["action_request"]["action"],
                request["action_request"]["args"],
                request.get("description") or "",
                [choice for choice, flag in FLAGS.items() if request["config"].get(flag)],
                {"type": "object"},
            )
            for request in (self.payload if isinstance(self.payload, list) else [self.payload])
        ]

    def decision(self, call: Call, choice: str, detail: Any = None) -> Any:
        args = {"edit": {"action": call.tool, "args": detail}, "respond": detail}
        return {"type": TYPES[choice], "args": args.get(choice)}

    def arguments(self, answer: Any) -> list[dict[str, Any] | None]:
        return [
            each["args"]["args"] if each["type"] == "edit" else call.args if each["type"] == "accept" else None
            for call, each in zip(self.calls, answer, strict=True)
        ]

    @property
    def schema(self) -> Schema:
        return exactly([{"anyOf": [self._schema(call, choice) for choice in call.allowed]} for call in self.calls])

    def _schema(self, call: Call, choice: str) -> Schema:
        kind = {"type": {"const": TYPES[choice]}}
        args = {"edit": record({"action": {"const": call.tool}, "args": call.args_schema}), "respond": TEXT}
        return record(kind | {"args": args[choice]}) if choice in args else record(kind, {"args": {"type": "null"}})
