"""Django's PostgreSQL backend, which starts the private server when a process first needs it."""

from functools import cached_property
from typing import Any

from django.conf import settings
from django.db.backends.postgresql import base
from django.db.utils import DatabaseErrorWrapper, OperationalError
from psycopg import errors

from hitl_site.database import private


class Errors(DatabaseErrorWrapper):
    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        # A process that wakes from a freeze meets the first, and one that a failover leaves on a standby the second.
        # psycopg files them under internal errors, but they are outages, which pass.
        if isinstance(error, errors.IdleInTransactionSessionTimeout | errors.ReadOnlySqlTransaction):
            raise OperationalError(*error.args) from error
        super().__exit__(kind, error, traceback)


class DatabaseWrapper(base.DatabaseWrapper):
    @cached_property
    def wrap_database_errors(self) -> Errors:
        return Errors(self)

    def get_connection_params(self) -> dict[str, Any]:
        params: dict[str, Any] = super().get_connection_params()
        return params | private.attach(settings.DATA_DIR) if settings.PRIVATE_DATABASE else params
