import contextlib
import email.policy
import json
import ssl
import subprocess

import pytest
from aiosmtpd.controller import Controller

from tests.support import site
from tests.support.console import eventually, free_port
from tests.support.webhooks import receiving

POLICY = """
[queues.finance]
groups = ["finance"]

[queues.leads]
groups = ["leads"]

[[rules]]
name = "large"
when = 'pipeline == "approval" && data.amount > 1000'
queue = "finance"
approvals = 3

[[rules]]
name = "small"
when = 'pipeline == "approval" && data.amount <= 20'
auto = "approve"

[[rules]]
name = "finance"
when = 'pipeline == "breakable" || has(input.finance)'
queue = "finance"
due = "1h"
escalate_to = "leads"
"""


class Post:
    """A mail server, a receiver of plain JSON and a stand-in for Teams, with what they took."""

    def __init__(self):
        self.mail, self.refusal = [], None

    async def handle_DATA(self, server, session, envelope):
        if not self.refusal:
            self.mail.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.SMTP)))
        return self.refusal or "250 OK"

    def pending(self, condition="true"):
        return self.console.sql(f"SELECT FROM reviews_delivery WHERE status = 'pending' AND {condition}")

    def end_the_wait(self):
        self.console.sql("UPDATE reviews_delivery SET due_at = now() - interval '1 day' WHERE status = 'pending'")

    def collect(self):
        """What then arrives, by the name of its reader or chat. Nobody may get two messages."""
        self.end_the_wait()
        eventually(lambda: not self.pending())
        arrived = [(to.partition("@")[0], message) for (to,), message in self.mail]
        arrived += [(each.path.split("/")[1], each.json) for server in self.chats for each in server.seen]
        for each in (self.mail, *(server.seen for server in self.chats)):
            each.clear()
        assert len(dict(arrived)) == len(arrived)
        return dict(arrived)


@pytest.fixture(scope="package")
def office(django_db_setup, tmp_path_factory):
    """With two workers, and a wait for more news that only `Post.end_the_wait` ends."""
    folder, post, tls = tmp_path_factory.mktemp("office"), Post(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert"
    subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
    tls.load_cert_chain(folder / "cert", folder / "key")
    smtp = Controller(post, hostname="127.0.0.1", port=free_port(), ready_timeout=60)
    smtp.start()
    servers = contextlib.ExitStack()
    plain, teams = post.chats = [servers.enter_context(receiving(200, each)) for each in (None, tls)]
    chats = {
        "finance": f"json://127.0.0.1:{plain.server_port}/finance-chat/hush",
        "*": f"json://127.0.0.1:{plain.server_port}/all-chat/hush",
        "leads": f"workflows://127.0.0.1:{teams.server_port}/leads/hush?verify=no",
    }
    with site.fresh_console(
        HITL_SMTP_URL=f"smtp://127.0.0.1:{smtp.port}",
        HITL_EMAIL_FROM="Console <console@example.com>",
        HITL_CHAT=json.dumps(chats),
        HITL_DIGEST_SECONDS="3600",
    ) as post.console:
        (folder / "policy.toml").write_text(POLICY)
        assert post.console.run("policy", "apply", folder / "policy.toml").returncode == 0
        post.console.sql("UPDATE reviews_user SET email = username || '@example.com'")
        post.console.run("adduser", "lee", "--role", "reviewer", "--group", "leads", "--email", "lee@example.com")
        post.console.serve(workers=2)
        yield post
    smtp.stop()
    servers.close()


@pytest.fixture
def post(office):
    """Ana is in finance, Lee in leads, and Ben in no group."""
    office.refusal = None
    office.collect()
    office.console.sql(
        """UPDATE reviews_user SET wants_email = true, is_active = true;
           INSERT INTO reviews_user_groups (user_id, group_id) SELECT u.id, g.id FROM reviews_user u, auth_group g
           WHERE username = 'ana' AND name = 'finance' ON CONFLICT DO NOTHING"""
    )
    return office


@pytest.fixture
def console(post):
    return post.console
