from typing import Any

from psycopg.conninfo import make_conninfo

from reviews.database import connection_params
from reviews.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Prints the database's address, without any password, for pg_dump and psql."
    needs_schema = False

    def handle(self, **options: Any) -> None:
        params = connection_params()
        self.stdout.write(make_conninfo("", **{name: params.get(name) for name in ("host", "port", "user", "dbname")}))
