"""One run of a thread: which reviews its graph may come to, and what has happened that is not yet reported."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from langgraph.errors import GraphBubbleUp
from langgraph.runtime import RunControl

from reviews.actions.runs import Report
from reviews.engine.serde import Serializer
from reviews.formats import Format
from reviews.jsondata import storable
from reviews.models import Review, ReviewStatus, Thread
from reviews.models.fields import Words

TITLE_LENGTH = 200


class Halt(GraphBubbleUp):
    """Fails the thread. Like a pause, it passes through retry policies and error handlers, and is not stored."""

    def __init__(self, reason: str, node: str = "") -> None:
        super().__init__(reason)
        self.hitl_node = node


class Control(RunControl):
    """Stops one run at its next step: when its pipeline is held, or when its worker is to stop."""

    worker: RunControl | None = None

    @property
    def drain_requested(self) -> bool:
        return super().drain_requested or (self.worker is not None and self.worker.drain_requested)


class Run:
    """Sync nodes reach it from threads of their own, so whatever changes it holds its lock."""

    def __init__(self, thread: Thread, standing: Iterable[Review], serde: Serializer, hurry: Callable[[], Any]) -> None:
        self.thread, self.serde = thread, serde
        self.hurry = hurry
        """Asks for a report soon: someone is waiting to hear of it."""
        self.lock = threading.RLock()
        self.control = Control()
        self.news = Report()
        self.memos: dict[str, Any] = {}
        self.unsaved: list[tuple[str, str, Any]] = []
        self.root_loop: Any = None
        self.state_before_edit: Any = None
        self.halted: Halt | None = None
        self.waits_for_branches = False
        self.is_over = False
        self._at: dict[tuple[str, int], Review] = {}
        self._under: dict[str, set[Review]] = defaultdict(set)
        for review in standing:
            self._index(review)

    def at(self, slot: str, position: int) -> Review | None:
        return self._at.get((slot, position))

    def under(self, part: str | None) -> list[Review]:
        """The reviews raised within a checkpoint, task or tool call, or within the whole thread, oldest first."""
        with self.lock:
            return sorted(self._under.get(part, ()) if part else self._at.values(), key=lambda review: review.pk)

    def resume_at(self, checkpoint_id: str, memos: dict[str, Any]) -> None:
        """Catch up with what an earlier run did, and died before it could report."""
        self.memos = memos
        for review in self.under(None):
            if review.status == ReviewStatus.DECIDED and str(review.pk) in memos:
                self._note_taken(review, memos[str(review.pk)])
            if not review.slot.startswith(checkpoint_id):
                self.release(review.slot.partition("/")[0])

    def open(self, pause: Format, slot: str, position: int, **fields: Any) -> None:
        """Ask. What stood at this place, and the answers that built on it, are void."""
        with self.lock:
            replaced = self.at(slot, position)
            if replaced and not fields.get("note"):
                is_asked_again = replaced.status == ReviewStatus.WITHDRAWN
                fields["note"] = (
                    "It is asked again." if is_asked_again else "The question changed when its node ran again."
                )
            for later in self.under(slot.rpartition("/")[2]):
                if later.slot == slot and later.position >= position:
                    self._withdraw(later, fields.get("note") or "An earlier question changed.")
            review = Review(
                thread_id=self.thread.pk,
                root_id=self.thread.root_id,
                pipeline=self.thread.pipeline,
                node=pause.node,
                format=pause.name,
                title=storable(" ".join(pause.title[: TITLE_LENGTH * 2].split())[:TITLE_LENGTH]),
                payload=pause.payload,
                declared=pause.declared,
                digest=pause.digest(),
                words=f"{self._thread_words} {Words.of([pause.node, pause.title[:TITLE_LENGTH], pause.payload])}",
                slot=slot,
                position=position,
                replaces_id=replaced.pk if replaced else None,
                **fields | {"note": storable(fields.get("note", ""))},
            )
            self._index(review)
            self.news.opened.append(review)
        self.hurry()

    def take(self, review: Review, **details: Any) -> None:
        with self.lock:
            if review.status == ReviewStatus.DECIDED:
                self._note_taken(review, details)
                self.remember(review.slot, str(review.pk), details)

    def remember(self, slot: str, key: str, value: Any) -> None:
        """Keep a value with the root's current checkpoint. It is stored no later than the graph's next write."""
        with self.lock:
            self.memos[key] = value
            self.unsaved.append((slot.partition("/")[0], key, value))

    def take_unsaved(self) -> list[tuple[str, str, Any]]:
        with self.lock:
            unsaved, self.unsaved = self.unsaved, []
        return unsaved

    def release(self, part: str | None) -> None:
        """The graph is past a checkpoint, task or tool call, and that is on disk."""
        with self.lock:
            self.withdraw_open(part)
            for review in self.under(part):
                # Nothing gets past an answer without taking it, so here an earlier run did.
                if review.status == ReviewStatus.DECIDED:
                    self._note_taken(review, {})
                self._forget(review)
                self.news.released.add(review)

    def withdraw_open(self, part: str | None) -> None:
        with self.lock:
            for review in self.under(part):
                if review.is_open:
                    self._withdraw(review, "The graph no longer asks this.")

    def halt(self, reason: str, node: str) -> Halt:
        """Remembered, since the graph's own code may catch the exception."""
        self.halted = self.halted or Halt(reason, node)
        return self.halted

    def refuse_unread(self, reviews: Iterable[Review]) -> None:
        for review in reviews:
            raise self.halt(
                f"{review.node!r} went on without reading its answer, so the thread was halted. "
                "Restore the code that asks and retry, or ask again to go on without that answer.",
                review.node,
            )

    def take_news(self) -> Report:
        with self.lock:
            news, self.news = self.news, Report()
        return news

    @cached_property
    def _thread_words(self) -> str:
        return Words.of([self.thread.pipeline, self.thread.input], most_bytes=2000)

    def _note_taken(self, review: Review, details: dict[str, Any]) -> None:
        review.status = ReviewStatus.APPLIED
        self.news.taken[review] = details

    def _withdraw(self, review: Review, reason: str) -> None:
        self._forget(review)
        if review in self.news.opened:
            self.news.opened.remove(review)
        elif review.status == ReviewStatus.WITHDRAWN:
            self.news.released.add(review)
        else:
            self.news.withdrawn[review] = reason

    def _index(self, review: Review) -> None:
        self._at[review.slot, review.position] = review
        for part in review.slot.split("/"):
            self._under[part].add(review)

    def _forget(self, review: Review) -> None:
        del self._at[review.slot, review.position]
        for part in review.slot.split("/"):
            self._under[part].remove(review)
