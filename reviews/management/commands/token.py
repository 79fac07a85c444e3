from argparse import ArgumentParser
from typing import Any

from reviews.actions.accounts import issue_token, revoke_token
from reviews.actions.actor import OPERATOR
from reviews.errors import NotFound
from reviews.management.accounts import account_named
from reviews.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Makes an API token for an account, and prints it. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="The account")
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--decide", action="store_true", help="Let the token decide reviews")
        choice.add_argument(
            "--revoke", metavar="PREFIX", help="Make none, and revoke the token with these first 11 characters"
        )

    def handle(self, *, name: str, decide: bool, revoke: str | None, **options: Any) -> None:
        user = account_named(name)
        if revoke is None:
            self.stdout.write(issue_token(user, can_decide=decide, actor=OPERATOR))
        elif token := user.tokens.filter(hint=revoke[:11]).first():
            revoke_token(token, actor=OPERATOR)
            self.stdout.write(f"Revoked {token}")
        else:
            live = ", ".join(user.tokens.filter(revoked_at=None).values_list("hint", flat=True)) or "none"
            raise NotFound(f"{name} has no such token. Its tokens start with: {live}.")
