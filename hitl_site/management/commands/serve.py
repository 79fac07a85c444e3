import contextlib
import os
from argparse import ArgumentParser
from typing import Any

import httpx
from django.conf import settings

from hitl_site import listening
from hitl_site.database import private
from hitl_site.supervisor import Supervisor
from reviews.engine.project import read_project
from reviews.errors import Invalid
from reviews.management.base import ConsoleCommand, require_schema
from reviews.models import Pipeline, User


class Command(ConsoleCommand):
    help = "Migrates the database, then runs and supervises the web server and the workers."
    needs_schema = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        listening.add_address_options(parser)
        parser.add_argument("--workers", type=int, default=1, help="Worker processes. Default: 1")

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        if workers < 1:
            raise Invalid("--workers must be at least 1. `hitl web` serves without a worker.")
        read_project(settings.GRAPHS_CONFIG)
        # Held here, so that requests wait, and are not refused, while the web process restarts.
        listener = listening.listen(host, port)
        url = (os.environ.get("HITL_URL") or listening.address(listener)).rstrip("/")
        require_schema(upgrade=True)
        if settings.PRIVATE_DATABASE:
            private.dedicate(settings.DATA_DIR, settings.GRAPHS_CONFIG)
        commands = [["web", "--fd", str(listener.fileno())], *[["worker"]] * workers]
        with Supervisor(commands, {"HITL_URL": url}, {"web": [listener.fileno()]}) as supervisor:
            announced = False
            while supervisor.tend():
                if not announced and (announced := _is_ready(listening.address(listener))):
                    self.announce(url)
                    self.stdout.flush()
            listener.close()
            with contextlib.suppress(OSError):  # The terminal may be what has gone.
                self.stderr.write("Stopping, once each running thread reaches its next step. Ctrl-C stops it now.", str)

    def announce(self, url: str) -> None:
        pipelines = ", ".join(Pipeline.objects.filter(error="").values_list("name", flat=True)) or "none"
        self.stdout.write(f"HITL Console is ready at {url}/ (pipelines: {pipelines}). Ctrl-C stops it.")
        if not User.objects.exists():
            self.stdout.write("It has no accounts yet. Add one: hitl adduser NAME --role admin")


def _is_ready(address: str) -> bool:
    try:
        return httpx.get(f"{address}/readyz", timeout=1, trust_env=False, verify=False).is_success
    except httpx.TransportError:
        return False
