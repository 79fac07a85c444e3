from argparse import ArgumentParser
from typing import Any
from uuid import UUID

from reviews.actions.actor import OPERATOR
from reviews.actions.retention import erase
from reviews.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Erases the content of a finished thread and its branches, for good. The audit log still verifies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("thread", type=UUID, help="The thread's id")
        parser.add_argument("--reason", default="", help="Kept in the audit log, so leave personal data out of it")

    def handle(self, *, thread: UUID, reason: str, **options: Any) -> None:
        erase(thread, reason=reason, actor=OPERATOR)
        self.stdout.write(f"Erased {thread}.")
