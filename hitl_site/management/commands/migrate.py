import time
from typing import Any

import psycopg
from django.core.management import call_command
from django.core.management.commands import migrate

from reviews.database import Lock, connection_params
from reviews.engine.tables import create_langgraph_tables


class Command(migrate.Command):
    help = "Creates or upgrades the database's tables. Any number of these may run at once."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        with psycopg.connect(**connection_params(), autocommit=True) as session:
            # Polled, because a session that blocks on the lock deadlocks with the holder's CREATE INDEX CONCURRENTLY.
            while session.execute("SELECT pg_try_advisory_lock(%s, 0)", [Lock.MIGRATION.value]).fetchone() != (True,):
                time.sleep(0.1)
            super().handle(*args, **options | {"skip_checks": True})
            if not (options["plan"] or options["check_unapplied"]):
                call_command("createcachetable", verbosity=0)
                create_langgraph_tables(session)
