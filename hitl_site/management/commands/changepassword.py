from argparse import ArgumentParser
from typing import Any

from reviews.actions.accounts import set_password
from reviews.actions.actor import OPERATOR
from reviews.errors import Invalid
from reviews.management.accounts import account_named, add_password_option, read_password
from reviews.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Sets an account's password, and ends its sessions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        add_password_option(parser)

    def handle(self, *, name: str, password_stdin: bool, **options: Any) -> None:
        user = account_named(name)
        if (password := read_password(password_stdin)) is None:
            raise Invalid("There is no terminal to ask on. Use --password-stdin.")
        set_password(user, password, actor=OPERATOR)
        self.stdout.write(f"Changed the password of {user}.")
