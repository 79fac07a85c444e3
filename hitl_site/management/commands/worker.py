from typing import Any

from django.conf import settings

from hitl_site.database import private
from hitl_site.supervisor import end_with_supervisor
from reviews.engine import worker
from reviews.engine.project import read_project
from reviews.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Loads the graphs in langgraph.json, and runs threads."

    def handle(self, **options: Any) -> None:
        end_with_supervisor()
        if settings.PRIVATE_DATABASE:
            private.dedicate(settings.DATA_DIR, settings.GRAPHS_CONFIG)
        worker.main(read_project(settings.GRAPHS_CONFIG))
