import json
import shlex
import sys
import time
from argparse import ArgumentParser
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

import httpx
from django.conf import settings
from standardwebhooks import Webhook

from hitl_site.folders import generated_secret
from hitl_site.management.commands import serve
from reviews.actions import threads
from reviews.actions.accounts import add_user
from reviews.actions.actor import OPERATOR, Actor
from reviews.actions.endpoints import save_trigger
from reviews.actions.policies import apply_policy
from reviews.demo import seeds
from reviews.errors import Invalid
from reviews.models import ACTIVE, Policy, Review, Role, Thread, Trigger, User

ACCOUNTS = {"admin": Role.ADMIN, "ana": Role.REVIEWER, "ben": Role.REVIEWER, "auditor": Role.AUDITOR}


class Command(serve.Command):
    help = "Serves the example pipelines and a filled inbox, in a database of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="Default: 8000")
        parser.add_argument("--fire", action="store_true", help="Send a signed webhook to the demo that is running")

    def handle(self, *, port: int, fire: bool, **options: Any) -> None:  # type: ignore[override]
        self.port = port
        if fire:
            self._fire()
        else:
            super().handle(host="127.0.0.1", port=port, workers=1)

    def announce(self, url: str) -> None:
        password = generated_secret(settings.DATA_DIR, "demo-password")[:14]
        for name, role in ACCOUNTS.items():
            if not User.objects.filter(username=name).exists():
                add_user(name, role, groups=seeds.GROUPS.get(name, []), password=password, actor=OPERATOR)
        if not Policy.objects.exists():
            apply_policy(seeds.POLICY.read_text("utf-8"), actor=OPERATOR)
        if not Trigger.objects.filter(name="refunds").exists():
            save_trigger(Trigger(name="refunds"), pipeline="refund", actor=OPERATOR)
        if not Review.objects.open().exists():
            self._fill_inbox()
        folder = f"HITL_DATA_DIR={shlex.quote(str(settings.DATA_DIR.parent))}"
        self.stdout.write(
            f"\nThe HITL Console demo is ready at {url}/\n\n"
            f"  Log in as  ana or ben (reviewers), admin or auditor\n"
            f"  Password   {password}\n\n"
            "The large refund needs both ana and ben, the small one is under Decided, and a deploy that ben\n"
            "leaves for 15 seconds escalates to ana. The rules are at /policy/, for admin and auditor.\n\n"
            "To watch a review arrive, keep the inbox open and fire a webhook from another terminal:\n\n"
            f"  {folder} {shlex.quote(sys.executable)} -m hitl_site demo --fire --port {self.port}\n\n"
            "Ctrl-C stops the demo."
        )

    def _fill_inbox(self) -> None:
        for pipeline, input in (*seeds.THREADS, *seeds.UNDER_RULES):
            threads.start(pipeline, input, actor=Actor("system:demo"))
            # One at a time, so that the inbox opens in this order.
            deadline = time.monotonic() + 10
            while Thread.objects.filter(status__in=ACTIVE).exists() and time.monotonic() < deadline:
                time.sleep(0.02)

    def _fire(self) -> None:
        body, id, now = json.dumps(seeds.WEBHOOK_BODY), f"msg_{uuid4().hex}", datetime.now(UTC)
        url = f"http://127.0.0.1:{self.port}"
        try:
            httpx.get(f"{url}/healthz", trust_env=False).raise_for_status()
        except httpx.HTTPError:
            raise Invalid(f"No demo is running at {url}. Start it with `hitl demo`.") from None
        trigger = Trigger.objects.get(name="refunds")
        headers = {
            "webhook-id": id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(trigger.secret).sign(id, now, body),
        }
        reply = httpx.post(url + trigger.path, content=body, headers=headers, trust_env=False)
        self.stdout.write(f"POST {trigger.path} -> {reply.status_code} {reply.text}")
