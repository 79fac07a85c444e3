from importlib.metadata import version
from typing import Any

import psycopg
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from reviews.database import connection_params


class ConsoleCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--no-color",
        "--force-color",
    }
    needs_schema = True

    def execute(self, *args: Any, **options: Any) -> Any:
        if self.needs_schema:
            require_schema()
        return super().execute(*args, **options)


def require_schema(*, upgrade: bool = False) -> None:
    """Set up a new database. Upgrading one is the operator's decision, since older processes may still use it."""
    # Directly, since the pool would report a time-out in place of the reason.
    with psycopg.connect(**connection_params()) as session:
        ((made_for,),) = session.execute("SELECT obj_description(to_regclass('store_vectors'), 'pg_class')")
    executor = MigrationExecutor(connection)
    if made_for != version("langgraph-checkpoint-postgres") or executor.migration_plan(
        executor.loader.graph.leaf_nodes()
    ):
        if made_for and not upgrade:
            raise CommandError("The database is from another release. Run `hitl migrate` first.")
        call_command("migrate", verbosity=0)
    connection.close()
