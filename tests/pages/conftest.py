import pytest

from reviews.demo import seeds
from tests.pages.browsing import PROJECT, WIDE, chromium, log_in
from tests.support import site
from tests.support.demo import Visitor, join


# For this package only: Playwright runs an event loop in this thread, which would upset the ORM in later tests.
@pytest.fixture(scope="package")
def browser(server):
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def server(django_db_setup):
    with site.fresh_console(PROJECT) as console:
        yield console.serve()


@pytest.fixture(scope="package")
def sessions():
    """Cookies by account, since a login is slow on purpose."""
    return {}


@pytest.fixture(scope="module")
def policy(server):
    """The demo's, and some more rules. Ana and Ben are in finance, and only Ben is in platform."""
    root = Visitor(server.url, "root")

    def apply(text):
        ((version,),) = server.sql("SELECT coalesce(max(version), 0) FROM reviews_policy")
        assert root.submit("/policy/", do="apply", text=text, based_on=version).status_code == 302

    apply(text := seeds.POLICY.read_text() + PROJECT.with_name("rules.toml").read_text())
    join(server, seeds.GROUPS)
    yield text
    apply("")


@pytest.fixture
def api(server):
    """An admin's. After the test, reviewers find the inbox as empty as on a new install."""
    api = server.api("root")
    yield api
    for (thread,) in server.sql("SELECT DISTINCT root_id FROM reviews_review WHERE status = 'open'"):
        api.post(f"/threads/{thread}/cancel")
    server.sql("UPDATE reviews_review SET queue = 'earlier tests'")


@pytest.fixture
def browse(browser, server, sessions, api):
    """Opens a browser session. Any error in its console, other than a status that a test asks for, fails the test."""
    contexts, errors = [], []

    def note(message):
        if message.type == "error" and not any(each in message.text for each in open_as.expected_errors):
            errors.append(message.text)

    def open_as(name, **options):
        options = {"viewport": WIDE, "storage_state": sessions.get(name)} | options
        contexts.append(context := browser.new_context(base_url=server.url, **options))
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(error.stack))
        if name and name not in sessions:
            page.goto("/")
            log_in(page, name)
            page.wait_for_url("/")
            sessions[name] = context.storage_state()
        return page

    open_as.expected_errors = []
    yield open_as
    seen = list(errors)
    for context in contexts:
        context.close()
    assert seen == []


@pytest.fixture
def page(browse):
    return browse("ana")
