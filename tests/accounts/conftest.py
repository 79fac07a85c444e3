import json
import os
from unittest import mock
from uuid import uuid4

import pytest
from oidc_provider_mock import run_server_in_thread

from tests.accounts.helpers import Person
from tests.support import site
from tests.support.console import PASSWORD

ROLES = {"admin": "it-ops", "reviewer": ["staff", "cn=contractors,ou=people"], "auditor": "compliance"}


@pytest.fixture(scope="package")
def provider():
    with mock.patch.dict(os.environ, AUTHLIB_INSECURE_TRANSPORT="1"), run_server_in_thread() as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture(scope="package")
def server(django_db_setup, provider):
    oidc = {"ISSUER": provider, "CLIENT_ID": "console", "CLIENT_SECRET": "hush", "ROLES": json.dumps(ROLES)}
    with site.fresh_console(**{f"HITL_OIDC_{name}": value for name, value in oidc.items()}) as console:
        yield console.serve()


@pytest.fixture(scope="package")
def admin(server):
    return Person(server, "root")


@pytest.fixture
def hire(server, admin):
    """Adds an account through the page, and logs in as it."""

    def hire(role="reviewer", **fields):
        name = f"{role}-{uuid4().hex[:6]}"
        admin.do("/people/", "add_user", name=name, role=role, password=PASSWORD, **fields)
        return Person(server, name)

    return hire
