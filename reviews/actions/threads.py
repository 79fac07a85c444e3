"""Starting a thread, and giving one that has stopped more to do."""

from typing import Any
from uuid import UUID

from django.db import IntegrityError

from reviews import jsondata
from reviews.actions import inputs
from reviews.actions.actor import Actor
from reviews.actions.change import START, Change, changing
from reviews.actions.stopping import stop, withdraw
from reviews.audit.vocabulary import EventType
from reviews.errors import Forbidden, Invalid, KeyTaken, NotFound, ThreadBusy
from reviews.models import FINISHED, Review, ReviewStatus, Thread, ThreadStatus
from reviews.prepared import Given, Query

NO_ERROR = {"error": None, "error_node": "", "traceback": "", "attempts": 0}

_started_with = Query(lambda: Thread.objects.light().filter(idempotency_key=Given()))


def start(
    pipeline: str,
    input: Any,
    *,
    actor: Actor,
    key: str | None = None,
    context: Any = None,
    configurable: dict[str, Any] | None = None,
    requested_by: str | None = None,
    interrupt_before: list[str] | str | None = None,
    interrupt_after: list[str] | str | None = None,
    idempotency_key: str | None = None,
) -> tuple[Thread, bool]:
    """The thread, and whether it is new. It is not when this actor has sent the same `idempotency_key` before."""
    if actor.user and not actor.user.can_start:
        raise Forbidden("An auditor cannot start threads.")
    if (interrupt_before or interrupt_after) and actor.user and not actor.user.is_admin:
        raise Forbidden("Only an admin can add breakpoints.")
    thread = Thread(pipeline=pipeline, input=input, key=key, requester=actor.user, requested_by=requested_by or "")
    if idempotency_key:
        request = [pipeline, input, key, context, configurable, requested_by, interrupt_before, interrupt_after]
        thread.idempotency_key = jsondata.digest([actor.user.pk if actor.user else actor.name, idempotency_key])
        thread.request_digest = jsondata.digest(request)
        if earlier := _repeated(thread):
            return earlier, False

    target = inputs.runnable_pipeline(pipeline)
    inputs.check_input(target, input, first_turn=True)
    inputs.check_context(target, context, configurable)
    if context is not None or configurable:
        thread.private = {"context": context, "configurable": configurable or {}}
    if interrupt_before or interrupt_after:
        thread.breakpoints = {
            "before": inputs.check_breakpoints(target, "interrupt_before", interrupt_before),
            "after": inputs.check_breakpoints(target, "interrupt_after", interrupt_after),
        }
    details = {"key": key, "requested_by": requested_by, "breakpoints": thread.breakpoints}
    try:
        with changing() as change:
            launch(change, thread, actor, **{name: value for name, value in details.items() if value})
    except IntegrityError:
        # A twin of this request got in between the look-up above and the insert.
        if earlier := _repeated(thread):
            return earlier, False
        raise KeyTaken(f"You already have a thread with the key {key!r}.", field="key") from None
    return thread, True


def launch(change: Change, thread: Thread, actor: Actor, **details: Any) -> None:
    change.add(thread)
    change.record(EventType.THREAD_STARTED, thread, actor, pipeline=thread.pipeline, input=thread.input, **details)
    change.enqueue(thread, START)


def _repeated(thread: Thread) -> Thread | None:
    earlier = next(iter(_started_with(thread.idempotency_key)), None)
    if earlier and earlier.request_digest != thread.request_digest:
        raise Invalid("This key was already used with a different body.", field="Idempotency-Key")
    return earlier


def next_turn(thread_id: UUID, input: Any, *, actor: Actor) -> Thread:
    with changing() as change:
        thread = _lock_controlled(change, thread_id, actor)
        if thread.parent_id:
            raise ThreadBusy("A branch takes its input from its parent. Send the next turn there.")
        if thread.status not in FINISHED:
            raise ThreadBusy(f"This thread is {thread.status}. It takes new input once it has ended or is cancelled.")
        inputs.check_input(inputs.runnable_pipeline(thread.pipeline), input, first_turn=thread.step is None)
        change.update(thread, input=input, turn=thread.turn + 1, resume_data=None, **NO_ERROR)
        change.record(EventType.THREAD_CONTINUED, thread, actor, input=input, turn=thread.turn)
        change.enqueue(thread)
    return thread


def cancel(thread_id: UUID, *, actor: Actor) -> Thread:
    with changing() as change:
        thread = _lock_controlled(change, thread_id, actor)
        if thread.status in FINISHED:
            raise ThreadBusy(f"This thread has already ended as {thread.status}.")
        stop(change, thread, ThreadStatus.CANCELLED, actor)
    return thread


def retry(thread_id: UUID, *, actor: Actor, ask_again: bool = False) -> Thread:
    with changing() as change:
        thread = _lock_visible(change, thread_id, actor)
        if actor.user and not actor.user.can_start:
            raise Forbidden("An auditor cannot retry threads.")
        if thread.status != ThreadStatus.FAILED:
            raise ThreadBusy(f"Only a failed thread can be retried, and this one is {thread.status}.")
        change.record(EventType.THREAD_RETRIED, thread, actor, ask_again=ask_again)
        if ask_again:
            answered = thread.reviews.filter(binding=True, status__in=[ReviewStatus.DECIDED, ReviewStatus.APPLIED])
            if actor.user and answered.exclude(pk__in=Review.objects.visible_to(actor.user)).exists():
                raise Forbidden("Asking again would void a decision in a queue that is not yours.")
            # Still binding, so that the worker can link each new review to the one that it replaces.
            withdraw(change, answered.light(), f"{actor.name} had it asked again.", actor, binding=True)
            change.update(thread, resume_data=None)
        change.update(thread, **NO_ERROR)
        change.enqueue(thread)
    return thread


def _lock_visible(change: Change, thread_id: UUID, actor: Actor) -> Thread:
    if actor.user and not Thread.objects.visible_to(actor.user).filter(pk=thread_id).exists():
        raise NotFound("There is no such thread.")
    return change.lock(thread_id)


def _lock_controlled(change: Change, thread_id: UUID, actor: Actor) -> Thread:
    thread = _lock_visible(change, thread_id, actor)
    if actor.user and not thread.is_controlled_by(actor.user):
        raise Forbidden("Only an admin, or the account that started this thread, can do that.")
    return thread
