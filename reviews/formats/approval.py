from typing import Any

from reviews.formats.base import Format, Vote


class Approval(Format):
    """`ask(...)`. The graph receives the fields of an `Answer`, with `data` only if it was edited."""

    name = kind = "approval"

    @classmethod
    def recognises(cls, payload: Any) -> bool:
        return (
            isinstance(payload, dict)
            and payload.keys() == {"type", "title", "data", "description", "show"}
            and payload["type"] == "approval"
        )

    @property
    def title(self) -> str:
        return str(self.payload["title"])

    @property
    def verdicts(self) -> list[str]:
        nothing_to_edit = self.payload["data"] is None and self.declared is None
        return ["approve", "reject"] if nothing_to_edit else super().verdicts

    def subjects(self, vote: Vote | None) -> list[tuple[str, Any]]:
        return [("", vote.value if vote else self.payload["data"])]

    def approval(self, vote: Vote) -> Any:
        return {"approved": True, "comment": vote.comment, "by": vote.by, "key": vote.key}

    def rejection(self, vote: Vote) -> Any:
        return self.approval(vote) | {"approved": False}

    def answer(self, vote: Vote) -> Any:
        return self.approval(vote) | {"data": vote.value}
