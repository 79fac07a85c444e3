"""Changing the policy, and holding a pipeline."""

from django.contrib.auth.models import Group
from django.db import connection

from reviews import jsondata, policy
from reviews.actions.actor import Actor, require_admin
from reviews.actions.change import changing
from reviews.audit.vocabulary import EventType
from reviews.errors import Invalid, NotFound, ReviewChanged
from reviews.live import notices
from reviews.models import Hold, Pipeline, Policy, Queue, Review


def clean(text: str) -> str:
    """As any editor or browser might have saved it."""
    jsondata.check(text)
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def apply_policy(text: str, *, actor: Actor, based_on: int | None = None) -> Policy:
    """Reviews that are open keep their terms. `based_on` is the version that the text was edited from, 0 for none."""
    require_admin(actor)
    rules = policy.parse(text := clean(text))
    with changing() as change:
        with connection.cursor() as cursor:
            cursor.execute("LOCK reviews_policy IN SHARE ROW EXCLUSIVE MODE")
        current = Policy.objects.order_by("version").last()
        if current and based_on not in (None, current.version):
            raise ReviewChanged(f"{current.by} has applied version {current.version} since. Start again from that.")
        stored = Policy.objects.create(version=current.version + 1 if current else 1, text=text, by=actor.name)
        for name, queue in rules.queues.items():
            groups = [Group.objects.get_or_create(name=group)[0] for group in queue.groups]
            Queue.objects.get_or_create(name=name)[0].groups.set(groups)
        # A queue that is dropped stays until its open reviews are decided, or only admins would see them.
        Queue.objects.exclude(name__in=rules.queues).exclude(name__in=Review.objects.open().values("queue")).delete()
        change.record(EventType.POLICY_APPLIED, None, actor, policy_version=stored.version, text=text)
        change.notices.append(notices.of_access())
    return stored


def hold(pipeline: str, *, actor: Actor, reason: str = "") -> None:
    """Starts and decisions are still stored. A thread that is running stops before its next step."""
    require_admin(actor)
    jsondata.check([pipeline, reason])
    if not Pipeline.objects.filter(name=pipeline).exists():
        raise NotFound(f"There is no pipeline named {pipeline!r}.")
    with changing() as change:
        if Hold.objects.get_or_create(pipeline=pipeline, defaults={"by": actor.name, "reason": reason})[1]:
            change.record(EventType.PIPELINE_HELD, None, actor, pipeline=pipeline, reason=reason)
            change.notices.append(notices.of_everything())


def release(pipeline: str, *, actor: Actor) -> None:
    """Its threads are queued and have no job, which the workers' recovery puts right within a second."""
    require_admin(actor)
    with changing() as change:
        if not Hold.objects.filter(pipeline=pipeline).delete()[0]:
            raise Invalid(f"{pipeline!r} is not on hold.")
        change.record(EventType.PIPELINE_RELEASED, None, actor, pipeline=pipeline)
        change.notices.append(notices.of_everything())
