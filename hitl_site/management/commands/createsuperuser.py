from typing import Any

from reviews.errors import Invalid
from reviews.management.base import ConsoleCommand


class Command(ConsoleCommand):
    """Django's own would make an account with no role, and leave no audit event."""

    needs_schema = False

    def handle(self, **options: Any) -> None:
        raise Invalid("Use `hitl adduser NAME --role admin`.")
