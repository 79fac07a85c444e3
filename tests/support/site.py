"""The test run's PostgreSQL, for pytest and for the benchmarks and the fault harness alike."""

import os
from functools import cache
from uuid import uuid4

import django
import psycopg
from django.core.management import call_command
from django.db import connection

from tests.support.console import CAST, PASSWORD, PROJECT, Console
from tests.support.forks import cheapen_passwords


@cache
def prepare():
    """Migrate, add the cast, and keep a copy to make fresh databases from. Returns the parameters and the tokens."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    cheapen_passwords()
    from reviews.actions.accounts import add_user, issue_token
    from reviews.actions.actor import OPERATOR

    call_command("migrate", verbosity=0)
    tokens = {}
    for name, role in CAST.items():
        user = add_user(name, role, groups=[], password=None if role == "service" else PASSWORD, actor=OPERATOR)
        tokens[name] = issue_token(user, can_decide=user.can_decide, actor=OPERATOR)
    params = {key: connection.get_connection_params()[key] for key in ("host", "port", "user", "dbname")}
    connection.close()
    connection.close_pool()
    create_database(params, "pristine", template="hitl")
    return params, tokens


def create_database(params, name, template):
    with psycopg.connect(**params | {"dbname": "postgres"}, autocommit=True) as session:
        session.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return params | {"dbname": name}


def fresh_console(config=PROJECT, template="pristine", **env):
    """Not yet started, on a database of its own."""
    params, tokens = prepare()
    return Console(create_database(params, f"test_{uuid4().hex}", template), tokens, config, **env)
