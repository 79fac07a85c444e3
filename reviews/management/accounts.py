"""What the commands about accounts share."""

import getpass
import sys
from argparse import ArgumentParser

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from reviews.errors import NotFound
from reviews.models import User


def account_named(name: str) -> User:
    if user := User.objects.filter(username__iexact=name).first():
        return user
    raise NotFound(f"There is no account named {name!r}. Add it with `hitl adduser`.")


def add_password_option(parser: ArgumentParser) -> None:
    parser.add_argument("--password-stdin", action="store_true", help="Read the password from standard input")


def read_line() -> str:
    return sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")


def read_password(from_stdin: bool) -> str | None:
    if from_stdin:
        return read_line()
    if not sys.stdin.isatty():
        return None
    while True:
        try:
            validate_password(password := getpass.getpass())
            if password == getpass.getpass("Password again: "):
                return password
            print("The two passwords differ.", file=sys.stderr)
        except ValidationError as error:
            print(*error.messages, file=sys.stderr)
