from typing import Any

from django.core.management import CommandError

from reviews.management.base import ConsoleCommand


class Command(ConsoleCommand):
    """Django's own would make an account with no role, and leave no audit event."""

    needs_schema = False

    def handle(self, **options: Any) -> None:
        raise CommandError("Use `hitl adduser NAME --role admin`.")
