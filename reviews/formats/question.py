from typing import Any

from reviews.formats.base import STOP, Format, Vote
from reviews.formats.schemas import errors

TITLE_KEYS = ("question", "title", "message", "prompt", "instruction", "summary", "task", "action", "description")


class Question(Format):
    """A plain `interrupt(x)`. It does not say how it understands "no", so rejecting stops the thread."""

    name = kind = "question"

    @classmethod
    def recognises(cls, payload: Any) -> bool:
        return True

    @property
    def title(self) -> str:
        texts = [self.payload.get(key) for key in TITLE_KEYS] if isinstance(self.payload, dict) else [self.payload]
        return next((text for text in texts if isinstance(text, str) and text.strip()), f"Question from {self.node}")

    @property
    def is_yes_or_no(self) -> bool:
        return self.declared is not None and self.declared.get("type") == "boolean"

    @property
    def verdicts(self) -> list[str]:
        takes_yes = self.declared is None or self.is_yes_or_no or "approve" in self.replies
        return super().verdicts if takes_yes and not errors(self.approval(), self.declared) else ["reject", "answer"]

    def approval(self, vote: Vote | None = None) -> Any:
        return self.replies.get("approve", True)

    def rejection(self, vote: Vote) -> Any:
        if "reject" in self.replies and not errors(self.replies["reject"], self.declared):
            return self.replies["reject"]
        return False if self.is_yes_or_no else STOP
