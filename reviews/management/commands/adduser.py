import getpass
import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from reviews.actions.accounts import add_user
from reviews.actions.actor import OPERATOR
from reviews.management.base import ConsoleCommand
from reviews.models import Role


class Command(ConsoleCommand):
    help = "Adds an account, and any group that is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument("--group", action="append", default=[], help="May be repeated")
        parser.add_argument("--email", default="", help="Where its notifications go")
        parser.add_argument("--password-stdin", action="store_true", help="Read the password from standard input")

    def handle(
        self, *, name: str, role: str, group: list[str], email: str, password_stdin: bool, **options: Any
    ) -> None:
        password = None
        if password_stdin:
            password = sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
        elif role != Role.SERVICE and sys.stdin.isatty():
            password = getpass.getpass()
            if password != getpass.getpass("Password again: "):
                raise CommandError("The two passwords differ.")
        add_user(name, role, groups=group, password=password, email=email, actor=OPERATOR)
        self.stdout.write(
            f"Added {name} as {role}." + ("" if password else " It has no password, so only tokens work.")
        )
