import asyncio
import sys
from collections.abc import Iterator
from typing import Any

import psycopg
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from hitl_site.database.keeper import OLDEST
from reviews.actions.advice import advise
from reviews.database import OUTAGES, connection_params
from reviews.engine import hooks, loading
from reviews.engine.describe import describe_all
from reviews.engine.project import read_project
from reviews.engine.selfcheck import selfcheck
from reviews.engine.store import index_config
from reviews.errors import Invalid, Refusal
from reviews.management.base import ConsoleCommand, require_schema
from reviews.models import Pipeline, Policy, Role, Subscription, Thread, Trigger, User
from reviews.outbox import outbound

Finding = tuple[str, str]
OK, NOTE, FAULT = "ok", "note", "FAULT"


class Command(ConsoleCommand):
    help = "Checks the database, langgraph.json and every graph, and says how to fix what it finds."
    needs_schema = False

    def handle(self, **options: Any) -> None:
        faults = 0
        loaded: list[Pipeline] = []
        for check in (_project, _database):
            for level, text in _findings(check(loaded)):
                self.stdout.write(f"{level:6} {text}")
                faults += level == FAULT
        sys.exit(bool(faults))


def _findings(check: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from check
    except OUTAGES as error:
        yield FAULT, f"Cannot reach the database. Check HITL_DATABASE_URL, and that PostgreSQL runs. {error}"
    except (Refusal, ImproperlyConfigured, psycopg.Error) as error:
        yield FAULT, str(error)


def _database(loaded: list[Pipeline]) -> Iterator[Finding]:
    with psycopg.connect(**connection_params()) as session:
        major, ((fsync,),) = session.info.server_version // 10_000, session.execute("SHOW fsync")
        where = f"private, in {settings.DATA_DIR}" if settings.PRIVATE_DATABASE else f"at {session.info.host}"
    if major < OLDEST:
        raise Invalid(f"This is PostgreSQL {major}. Upgrade it to {OLDEST} or newer.")
    yield OK, f"PostgreSQL {major}, {where}."
    if fsync != "on":
        yield FAULT, "PostgreSQL has fsync off, so a power cut can lose decisions. Turn it on."
    require_schema()
    try:
        Trigger.objects.first()
        Thread.objects.exclude(private=None).order_by("pk").only("private").last()
    except InvalidToken:
        yield FAULT, "Stored secrets were encrypted under another key. Set HITL_SECRET_KEY to the one that was used."
    if not User.objects.filter(role=Role.ADMIN, is_active=True).exists():
        yield NOTE, "There is no admin. Add one: hitl adduser NAME --role admin"
    if policy := Policy.objects.order_by("version").last():
        yield from ((NOTE, note) for note in advise(policy.text, loaded))
    for trigger in Trigger.objects.only("pipeline").exclude(pipeline__in=map(str, loaded)) if loaded else ():
        yield NOTE, f"The trigger {trigger} starts {trigger.pipeline!r}, which this project lacks."
    for id, url in Subscription.objects.filter(enabled=True).values_list("pk", "url"):
        try:
            outbound.check(url)
        except Refusal as refusal:
            yield NOTE, f"The subscription {id} cannot be sent to. {refusal}"


def _project(loaded: list[Pipeline]) -> Iterator[Finding]:
    project = read_project(settings.GRAPHS_CONFIG)
    yield OK, f"{settings.GRAPHS_CONFIG}."
    yield from ((NOTE, warning) for warning in project.warnings)
    loading.enter(project)
    hooks.install()
    asyncio.run(selfcheck())
    loaded += asyncio.run(describe_all(project, loading.load(project)))
    for pipeline in loaded:
        yield (
            (FAULT, f"{pipeline}: {pipeline.error}") if pipeline.error else (OK, f"{pipeline}, from {pipeline.source}.")
        )
    index_config(project)
