"""What the commands about accounts share."""

import getpass
import sys
from argparse import ArgumentParser

from reviews.errors import Invalid, NotFound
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
    if (password := getpass.getpass()) != getpass.getpass("Password again: "):
        raise Invalid("The two passwords differ.")
    return password
