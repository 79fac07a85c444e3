import os
import subprocess
import sys
from argparse import REMAINDER, ArgumentParser
from pathlib import Path
from typing import Any

from psycopg.conninfo import make_conninfo

from hitl_site.database import keeper
from reviews.database import connection_params
from reviews.errors import Invalid
from reviews.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Runs pg_dump, pg_restore or psql on the console's database, which is up for as long as that takes."
    needs_schema = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("program", choices=["pg_dump", "pg_restore", "psql"])
        parser.add_argument("arguments", nargs=REMAINDER, help="The program's own")

    def handle(self, *, program: str, arguments: list[str], **options: Any) -> None:
        params = connection_params()
        # In the environment, since anyone can read a command line.
        env = os.environ | {"PGPASSWORD": params.pop("password")} if "password" in params else None
        address = make_conninfo("", **params | {"options": None})
        try:
            path = (keeper.programs() or Path()) / program
            sys.exit(subprocess.run([path, "--dbname", address, *arguments], env=env).returncode)
        except FileNotFoundError:
            raise Invalid(f"{program} is not installed. Run `{keeper.install_command()}`.") from None
