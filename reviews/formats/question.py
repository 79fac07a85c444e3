from typing import Any

from reviews.formats.base import STOP, Format, Vote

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
        return super().verdicts if self.declared is None or self.is_yes_or_no else ["reject", "answer"]

    def approval(self, vote: Vote) -> Any:
        return True

    def rejection(self, vote: Vote) -> Any:
        return False if self.is_yes_or_no else STOP
