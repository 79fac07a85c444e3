from argparse import ArgumentParser
from typing import Any

from reviews.actions.accounts import add_user
from reviews.actions.actor import OPERATOR
from reviews.management.accounts import add_password_option, read_password
from reviews.management.base import ConsoleCommand
from reviews.models import Role


class Command(ConsoleCommand):
    help = "Adds an account, and any group that is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument("--group", action="append", default=[], help="May be repeated")
        parser.add_argument("--email", default="", help="Where its notifications go")
        add_password_option(parser)

    def handle(
        self, *, name: str, role: str, group: list[str], email: str, password_stdin: bool, **options: Any
    ) -> None:
        password = read_password(password_stdin) if password_stdin or role != Role.SERVICE else None
        add_user(name, role, groups=group, password=password, email=email, actor=OPERATOR)
        self.stdout.write(
            f"Added {name} as {role}." + ("" if password else " It has no password, so only tokens work.")
        )
