"""LangChain's HumanInTheLoopMiddleware, in its two modes."""

from typing import Any

from reviews.formats.schemas import TEXT, Schema, exactly, record
from reviews.formats.tools import CHOICES, Call, ToolCalls

ANY_ARGS: Schema = {"type": "object"}


class Middleware(ToolCalls):
    def decision(self, call: Call, choice: str, detail: Any = None) -> Any:
        if choice == "edit":
            return {"type": "edit", "edited_action": {"name": call.tool, "args": detail}}
        if choice == "respond" or (choice == "reject" and detail):
            return {"type": choice, "message": detail}
        return {"type": choice}

    def arguments(self, answer: Any) -> list[dict[str, Any] | None]:
        return [
            each["edited_action"]["args"]
            if each["type"] == "edit"
            else call.args
            if each["type"] == "approve"
            else None
            for call, each in zip(self.calls, answer.get("decisions", [answer]), strict=True)
        ]

    def decision_schema(self, call: Call) -> Schema:
        # The middleware would run whichever tool an edit names, even one that forbids edits.
        action = record({"name": {"const": call.tool}, "args": call.args_schema})
        required = {"edit": {"edited_action": action}, "respond": {"message": TEXT}}
        optional = {"reject": {"message": TEXT}}
        return {
            "anyOf": [
                record({"type": {"const": choice}} | required.get(choice, {}), optional.get(choice))
                for choice in call.allowed
            ]
        }


class BatchedCalls(Middleware):
    name = "batched_calls"

    def read_calls(self) -> list[Call]:
        requests, configs = self.payload["action_requests"], self.payload["review_configs"]
        by_tool = {config["action_name"]: config for config in configs}
        if len(configs) != len(requests):
            configs = [by_tool[request["name"]] for request in requests]
        return [
            Call(
                request["name"],
                request["args"],
                request.get("description") or "",
                [choice for choice in CHOICES if choice in config["allowed_decisions"]],
                # Its own $id keeps a "#/$defs/..." inside it valid, once it is part of a larger schema.
                {"$id": f"urn:call:{index}"} | config["args_schema"] if config.get("args_schema") else ANY_ARGS,
            )
            for index, (request, config) in enumerate(zip(requests, configs, strict=True))
        ]

    def join(self, decisions: list[Any]) -> Any:
        return {"decisions": decisions}

    @property
    def schema(self) -> Schema:
        return record({"decisions": exactly([self.decision_schema(call) for call in self.calls])})


class SingleCall(Middleware):
    name = "single_call"

    @classmethod
    def recognises(cls, payload: Any) -> bool:
        return super().recognises(payload) and payload.get("type") == "tool_approval" and "tool_call_id" in payload

    def read_calls(self) -> list[Call]:
        # What this mode allows is stated only by its response schema: one alternative for each choice.
        offered, args_schema = {"approve": ANY_ARGS, "reject": ANY_ARGS}, ANY_ARGS
        if self.declared:
            alternatives = map(self._resolve, self.declared.get("oneOf", [self.declared]))
            fields = [each.get("properties", {}) for each in alternatives]
            offered = {each.get("type", {}).get("const"): each for each in fields}
        if self.declared and "edit" in offered:
            args = self._resolve(self._resolve(offered["edit"]["edited_action"])["properties"]["args"])
            args_schema = {"$id": "urn:call:0", "$defs": self.declared.get("$defs", {})} | args
        allowed = [choice for choice in CHOICES if choice in offered]
        description = self.payload.get("description") or ""
        return [Call(self.payload["name"], self.payload["args"], description, allowed, args_schema)]

    def _resolve(self, schema: Schema) -> Schema:
        if self.declared and "$ref" in schema:
            return dict(self.declared["$defs"][schema["$ref"].rpartition("/")[2]])
        return schema

    def join(self, decisions: list[Any]) -> Any:
        return decisions[0]

    @property
    def schema(self) -> Schema:
        return self.decision_schema(self.calls[0])
