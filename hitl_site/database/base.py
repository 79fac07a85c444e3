"""Django's PostgreSQL backend, which starts the private server when a process first needs it."""

from typing import Any

from django.conf import settings
from django.db.backends.postgresql import base

from hitl_site.database import private


class DatabaseWrapper(base.DatabaseWrapper):
    def get_connection_params(self) -> dict[str, Any]:
        params: dict[str, Any] = super().get_connection_params()
        return params | private.attach(settings.DATA_DIR) if settings.PRIVATE_DATABASE else params
