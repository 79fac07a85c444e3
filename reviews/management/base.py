import sys
from importlib.metadata import version
from typing import Any

import psycopg
from django.core.management import BaseCommand, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from tqdm import tqdm

from reviews.database import connection_params
from reviews.errors import Invalid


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


def progress(unit: str, items: Any = None, total: int | None = None) -> Any:
    """A meter on the terminal, if there is one, for work that turns out to take more than a second."""
    return tqdm(items, total=total, unit=f" {unit}", unit_scale=True, delay=1, leave=False, disable=None)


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
            raise Invalid("The database is from another release. Run `hitl migrate` first.")
        if sys.stderr.isatty():
            print("Upgrading the database…" if made_for else "Setting up the database…", file=sys.stderr)
        call_command("migrate", verbosity=0)
    connection.close()
