"""A place in a running graph: a checkpoint, one of its tasks, or a tool call. It travels in the task's config."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from django import db
from langchain_core.runnables import RunnableConfig
from langgraph.config import get_config
from langgraph.errors import GraphInterrupt

from reviews import policy
from reviews.actions.runs import branches_of
from reviews.database import OUTAGES
from reviews.engine.run import Run
from reviews.formats import Format
from reviews.jsondata import jsonable
from reviews.models import Review, ReviewStatus, Thread
from reviews.steps.branches import SCOPE, Launch

UNSAVED = "__hitl_unsaved"
"""Set within a subgraph that keeps no checkpoints. Its ids change on every run, so it shares its caller's scope."""

ANSWERED = (ReviewStatus.DECIDED, ReviewStatus.APPLIED)


@dataclass(eq=False)
class Scope:
    run: Run
    id: str = ""
    parent: "Scope | None" = None
    state_keys: frozenset[str] | None = None
    """Only on the scope of a checkpoint."""
    taken: list[Review] = field(default_factory=list)
    paused_at: str | None = None
    joins: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    """Of the tool calls and subgraph calls that look alike."""
    subgraphs: dict[int, str] = field(default_factory=dict)
    is_one_subgraph: bool = False
    is_tool_call: bool = False
    finished_calls: dict[str, Any] = field(default_factory=dict)

    @property
    def slot(self) -> str:
        return f"{self.parent.slot}/{self.id}" if self.parent and self.parent.id else self.id

    @property
    def checkpoint(self) -> "Scope":
        return self.parent.checkpoint if self.parent and self.state_keys is None else self

    @property
    def task(self) -> "Scope":
        return self.parent.task if self.parent and self.is_tool_call else self

    def child(self, id: str, state_keys: frozenset[str] | None = None) -> "Scope":
        return Scope(self.run, id, self, state_keys)

    def start_again(self) -> None:
        self.taken, self.paused_at, self.joins = [], None, 0
        self.counts.clear()
        self.subgraphs.clear()

    @property
    def is_waiting(self) -> bool:
        """Whether running here could only repeat the code that leads up to a question that is still open."""
        reviews = self.run.under(self.id)
        return any(each.is_open and each.slot == self.slot for each in reviews) and not any(
            each.status in (ReviewStatus.DECIDED, ReviewStatus.WITHDRAWN) for each in reviews
        )

    def answer_to(self, pause: Format) -> Review | None:
        """The decided review of this very question, at this very place. With none, the question is now open."""
        if self.paused_at is not None:
            return None
        review = self.run.at(self.slot, len(self.taken))
        if review and review.status in ANSWERED and self._was_decided_for(review, pause):
            return review
        if review and review.is_open and review.digest == pause.digest():
            self.paused_at = pause.node
        else:
            self.ask(pause)
        return None

    def _was_decided_for(self, review: Review, pause: Format) -> bool:
        allowed = review.reply.get("allow", {})
        if review.reply["digest"] != pause.digest(**allowed):
            return False
        if not allowed or not review.rules.rules:
            return True
        # What may differ must not carry the question over to another rule.
        now = policy.judge(review.rules, pause, pipeline=self.run.thread.pipeline, input=self.run.thread.input)
        return now.matched == review.terms.matched and set(now.doubts) <= set(review.terms.doubts)

    def ask(self, pause: Format, note: str = "") -> None:
        self.paused_at = pause.node
        self.run.open(pause, self.slot, len(self.taken), note=note, repeats=self._taken_on_the_way())

    def take(self, review: Review, pause: Format) -> None:
        self.taken.append(review)
        self.run.take(
            review, **({"payload": pause.payload, **allowed} if (allowed := review.reply.get("allow")) else {})
        )

    def _taken_on_the_way(self) -> list[str]:
        return (self.parent._taken_on_the_way() if self.parent else []) + [str(each.pk) for each in self.taken]

    def check_finished(self) -> None:
        """Refuse the output of a task or call that went round its question."""
        if self.paused_at is not None:
            self.run.withdraw_open(self.id)
            raise self.run.halt(
                f"{self.paused_at!r} caught the exception with which interrupt() pauses, and went on unanswered. "
                "Let GraphInterrupt through, then retry.",
                self.paused_at,
            )
        self.run.refuse_unread(self.unread())

    def unread(self) -> list[Review]:
        return [
            each
            for each in self.run.under(self.id)
            if each.status == ReviewStatus.DECIDED
            or (each.status == ReviewStatus.APPLIED and each.slot == self.slot and each not in self.taken)
        ]

    def join(self, launches: list[Launch]) -> list[Any]:
        """The outputs of a Branches step. Until they are all in, this starts the branches or waits for them."""
        run, parent, self.joins = self.run, self.run.thread, self.joins + 1
        slot = f"{self.slot}#{self.joins}"
        try:
            results = branches_of(parent.pk, slot)
        except OUTAGES:  # The console's trouble, and not the graph's: the thread goes back on the queue.
            run.control.request_drain("outage")
            raise GraphInterrupt() from None
        finally:
            db.connection.close()
        if results or not launches:
            return self._outputs(results or [], launches)
        if results is not None:
            inherited = ("pipeline", "private", "breakpoints", "requester_id", "requested_by")
            branches = [
                Thread(
                    **{name: getattr(parent, name) for name in inherited},
                    input=jsonable(seed),
                    seed=run.serde.pack(seed),
                    parent_id=parent.pk,
                    ancestors=[*parent.ancestors, parent.pk],
                    route=[*parent.route, [node_names(get_config()), branch]],
                    slot=slot,
                    position=position,
                )
                for position, (branch, seed) in enumerate(launches)
            ]
            with run.lock:
                run.news.branches += branches
            run.hurry()
        run.waits_for_branches = True
        raise GraphInterrupt()

    def _outputs(self, results: list[tuple[str | None, bytes | None]], launches: list[Launch]) -> list[Any]:
        names = [name for name, _ in launches]
        if Counter(names) != Counter(name for name, _ in results):
            node = self.node_path(get_config())
            raise self.run.halt(
                f"{node!r} has other branches than when it started them. Restore them, then retry.", node
            )
        ordered = sorted(results, key=lambda result: names.index(result[0]))
        return [self.run.serde.unpack(output) if output else None for _, output in ordered]

    def node_path(self, config: RunnableConfig, *names: str) -> str:
        return self.run.thread.node_prefix + "/".join([*node_names(config), *names])


def node_names(config: RunnableConfig) -> list[str]:
    """A namespace is like "outer:id|1|inner:id", where a bare number counts the subgraphs that one node calls."""
    parts = config["configurable"].get("checkpoint_ns", "").split("|")
    return [part.partition(":")[0] for part in parts if part and not part.isdigit()]


def saved_scope(config: RunnableConfig) -> Scope | None:
    """None for a graph that is not the console's to resume: one that a node runs by itself, or one that is unsaved."""
    configurable = config.get("configurable", {})
    return None if UNSAVED in configurable else configurable.get(SCOPE)
