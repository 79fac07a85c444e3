import contextlib

import pytest

from tests.support import site
from tests.support.console import Case, Console
from tests.support.webhooks import receiving


@pytest.fixture(scope="session")
def django_db_setup(django_db_blocker):
    # Rows are really committed, so that the server's processes see them. Tests keep apart by using their own threads.
    django_db_blocker.unblock()
    return site.prepare()


@pytest.fixture(scope="session")
def console(django_db_setup):
    """Shared by most tests, on the database that the ORM also sees."""
    with Console(*django_db_setup) as console:
        yield console.serve()


@pytest.fixture
def fresh_console(django_db_setup):
    """Makes consoles, not yet started, each on a database of its own."""
    with contextlib.ExitStack() as stack:
        yield lambda *args, **env: stack.enter_context(site.fresh_console(*args, **env))


# Each account's view of the API, on whichever console a folder's tests use.
for name in ("root", "ana", "ben", "shop", "fay", "finn", "lea"):
    globals()[name] = pytest.fixture(lambda console, name=name: console.api(name), name=name)


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


@pytest.fixture
def case(console):
    return Case(console)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests share a server, so one process runs them all. The slowest are shared out, and go first."""
    items.sort(key=lambda item: item.path.stem not in ("test_faults", "test_serving"))
    for item in items:
        folder = item.path.parent.name
        group = {"faults": item.name, "pages": item.path.stem, "site": item.path.stem}.get(folder, folder)
        item.add_marker(pytest.mark.xdist_group(group))
