import pytest

from tests.support import demo, site


@pytest.fixture(scope="package")
def hub(django_db_setup):
    with site.fresh_console(HITL_OUTBOUND_ALLOW="127.0.0.1/32") as console:
        yield console.serve()


@pytest.fixture(scope="package")
def admin(hub):
    return demo.Visitor(hub.url, "root")
