"""For each kind of pause, the form that makes the value of an `answer`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.http import QueryDict

from reviews import jsondata
from reviews.differences import differences
from reviews.errors import Invalid
from reviews.formats import Call, Format, ToolCalls
from reviews.formats.breakpoint import Breakpoint
from reviews.jsondata import ABSENT
from reviews.web.forms.editor import Editor
from reviews.web.forms.fields import as_json, unix_lines
from reviews.web.rendering.changes import Change, changes, edits


class AnswerForm:
    template = "forms/answer.html"
    invitation = "Write an answer"
    button = "Send answer"

    def __init__(self, pause: Format, posted: QueryDict) -> None:
        self.pause, self.posted = pause, posted

    @cached_property
    def editor(self) -> Editor:
        return Editor("value", "Answer", self.pause.schema, ABSENT, self.posted)

    @property
    def editors(self) -> list[Editor]:
        return [self.editor]

    @property
    def size(self) -> int:
        return sum(1 for editor in self.editors for _ in editor.root.walk())

    def read(self) -> Any:
        return self.editor.value if self.editor.check() else ABSENT

    @cached_property
    def value(self) -> Any:
        """ABSENT while the form has a fault."""
        return self.read()

    @property
    def changes(self) -> list[Change]:
        """How the answer alters what the graph proposed."""
        return []

    @property
    def fingerprint(self) -> str:
        """Sent back with the form, as proof that these very changes were on the screen."""
        return jsondata.digest(self.value) if self.value is not ABSENT and self.changes else ""


class EditForm(AnswerForm):
    invitation = "Edit before approving"
    button = "Approve with edits"

    @cached_property
    def editor(self) -> Editor:
        data = self.pause.payload["data"]
        return Editor("value", "Data", self.pause.schema, ABSENT if data is None else data, self.posted)

    @property
    def changes(self) -> list[Change]:
        return edits(self.pause, self.editor.value)


class StateForm(AnswerForm):
    """An update goes through the graph's reducers, so it holds only the keys that changed."""

    template = "forms/state.html"
    button = "Approve with edits"
    pause: Breakpoint

    @property
    def invitation(self) -> str:  # type: ignore[override]
        return "Pass data" if self.pause.inputs else "Edit the state, or pass data"

    @cached_property
    def state(self) -> dict[str, Any]:
        """What can be edited."""
        return self.pause.payload if isinstance(self.pause.payload, dict) and not self.pause.inputs else {}

    @cached_property
    def editor(self) -> Editor:
        return Editor("value", "State", {"type": "object"}, self.state, self.posted)

    @cached_property
    def resume_data(self) -> Editor:
        schema = {"description": "Nodes read it as resume_data, until the next pause."}
        return Editor("resume", "Resume data", schema, ABSENT, self.posted, required=False)

    @cached_property
    def edited(self) -> dict[str, Any]:
        now = self.editor.value if isinstance(self.editor.value, dict) else {}
        return {key: now[key] for key in now if any(differences(self.state.get(key, ABSENT), now[key]))}

    @property
    def lists(self) -> list[tuple[str, str, str]]:
        """Each edited list that has a reducer, and its choice's name and value. A reducer may add, or may replace."""
        return [
            (key, f"send.{number}", self.posted.get(f"send.{number}", ""))
            for number, (key, held) in enumerate(self.state.items())
            if key in self.pause.reducers and held and isinstance(held, list) and isinstance(self.edited.get(key), list)
        ]

    def read(self) -> Any:
        if self.editor.check() and (gone := self.state.keys() - self.editor.value.keys()):
            self.editor.blame(
                Invalid("A key of the state can be changed, but not removed.", field=f"value.{min(gone)}")
            )
        if not (self.editor.is_valid and self.resume_data.is_valid and all(how for *_, how in self.lists)):
            return ABSENT
        update = dict(self.edited)
        for key, _, how in self.lists:
            if how == "new":
                update[key] = _not_among(update[key], self.state[key])
        answer = {"update": update or ABSENT, "resume_data": self.resume_data.value}
        return {key: value for key, value in answer.items() if value is not ABSENT}

    @property
    def changes(self) -> list[Change]:
        return changes(self.state, self.editor.value)


def _not_among(items: list[Any], held: list[Any]) -> list[Any]:
    unmatched, new = list(map(as_json, held)), []
    for item in items:
        if as_json(item) in unmatched:
            unmatched.remove(as_json(item))
        else:
            new.append(item)
    return new


@dataclass
class CallForm:
    """Running approves a call that is untouched and edits one that is not, so that no edit can be left behind."""

    call: Call
    name: str
    posted: QueryDict
    error: str = ""

    @property
    def options(self) -> dict[str, str]:
        labels = {"run": "Run it", "reject": "Do not run it", "respond": "Reply in its place"}
        offered = {"run" if choice in ("approve", "edit") else choice for choice in self.call.allowed}
        return {choice: label for choice, label in labels.items() if choice in offered}

    @property
    def choice(self) -> str:
        return self.posted.get(self.name, "run")

    @property
    def message(self) -> str:
        return unix_lines(self.posted.get(f"{self.name}:message", ""))

    @cached_property
    def editor(self) -> Editor | None:
        if "edit" not in self.call.allowed:
            return None
        # Where the request gives no schema, the tool may well need each argument that it was called with.
        given = [name for name, value in self.call.args.items() if value not in (None, "")]
        schema = (
            self.call.args_schema
            if "properties" in self.call.args_schema
            else self.call.args_schema | {"required": given}
        )
        return Editor(f"{self.name}.args", "Arguments", schema, self.call.args, self.posted)

    @property
    def changes(self) -> list[Change]:
        if self.editor is None or self.choice != "run":
            return []
        return changes({self.call.tool: self.call.args}, {self.call.tool: self.editor.value})

    def read(self, pause: ToolCalls) -> Any:
        if self.choice not in self.options:
            self.error = "Choose what happens to this call."
        elif self.choice == "respond" and not self.message.strip():
            self.error = "Write the reply that the agent gets in place of the tool's result."
        elif self.choice != "run":
            return pause.decision(self.call, self.choice, self.message or unix_lines(self.posted.get("comment", "")))
        elif self.editor is None or (self.editor.is_valid and not self.changes and "approve" in self.call.allowed):
            return pause.decision(self.call, "approve")
        elif self.editor.check():
            return pause.decision(self.call, "edit", self.editor.value)
        return ABSENT


class CallsForm(AnswerForm):
    template = "forms/calls.html"
    pause: ToolCalls

    def __init__(self, pause: Format, posted: QueryDict) -> None:
        super().__init__(pause, posted)
        if len(self.pause.calls) > 1:
            self.invitation, self.button = "Edit, or decide each call", "Send decisions"
        else:
            self.invitation = EditForm.invitation if "edit" in self.pause.calls[0].allowed else "Write to the agent"
            self.button = "Send decision"

    @cached_property
    def calls(self) -> list[CallForm]:
        return [CallForm(call, f"call{number}", self.posted) for number, call in enumerate(self.pause.calls)]

    @property
    def editors(self) -> list[Editor]:
        return [call.editor for call in self.calls if call.editor]

    def read(self) -> Any:
        decisions = [call.read(self.pause) for call in self.calls]
        return ABSENT if ABSENT in decisions else self.pause.join(decisions)

    @property
    def changes(self) -> list[Change]:
        return [change for call in self.calls for change in call.changes]


FORMS = {"approval": EditForm, "tool_calls": CallsForm, "before": StateForm, "after": StateForm}


def answer_form(pause: Format, posted: QueryDict) -> AnswerForm:
    return FORMS.get(pause.kind, AnswerForm)(pause, posted)
