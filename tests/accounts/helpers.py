import base64
import json
import re
import time
from contextlib import contextmanager

import httpx
import pytest
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from websockets.exceptions import ConnectionClosed

from tests.api.test_socket import open_socket
from tests.support.console import PASSWORD, Console, eventually
from tests.support.demo import Visitor


class Person(Visitor):
    """With no password, not yet logged in."""

    def __init__(self, server, name, password=PASSWORD):
        self.server, self.name = server, name
        if password:
            super().__init__(server.url, name, password)
        else:
            httpx.Client.__init__(self, base_url=server.url, trust_env=False, verify=False, timeout=60)

    @property
    def path(self):
        ((id,),) = self.server.sql("SELECT id FROM reviews_user WHERE username = %s", self.name)
        return f"/people/{id}/"

    @property
    def is_in(self):
        return self.get("/accounts/").status_code == 200

    def do(self, path, do, **fields):
        response = self.submit(path, do=do, **fields)
        assert response.status_code in (200, 302), response.text
        return response

    def refusal(self, path, do, **fields):
        response = self.submit(path, do=do, **fields)
        assert response.is_client_error, response.text
        return text_of(response, 'role="alert"|id="refusal"')

    def new_token(self, path="/accounts/", **fields):
        return text_of(self.do(path, "issue_token", **fields), 'id="new-token"')

    def socket(self):
        cookie = f"hitl_session={self.cookies['hitl_session']}"
        return open_socket(self.server, headers={"Cookie": cookie}, origin=self.server.url)

    def events(self, *types):
        """The type, actor and data of those about this account, oldest first."""
        query = """SELECT type, actor, data::json FROM reviews_event JOIN reviews_eventcontent ON event_id = id
                   WHERE thread_id IS NULL AND data::json->>'account' = %s AND type = ANY(%s) ORDER BY id"""
        return self.server.sql(query, self.name, list(types))


def text_of(response, attribute):
    return re.search(rf"(?:{attribute})[^>]*>([^<]*)", response.text)[1]


def recovery_codes(response):
    return re.findall(r"<li>(\d{8})</li>", response.text)


def code(key):
    return TOTP(base64.b32decode(key), 6, SHA1(), 30).generate(time.time()).decode()


@contextmanager
def web_process(server, **env):
    """On the same database, with other settings."""
    with Console(server.database, server.tokens, **env) as other:
        other.spawn("web", "--port", str(other.port))
        eventually(lambda: other.is_ready("/healthz"), 90)
        yield other


@contextmanager
def ended(opening):
    """What happens inside must close that socket."""
    with opening as socket:
        yield
        with pytest.raises(ConnectionClosed) as closed:
            while True:
                assert json.loads(socket.recv(20))["type"] == "resync"
        assert closed.value.rcvd.code == 4401
