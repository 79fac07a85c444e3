from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from django.utils import timezone

from reviews.actions.actor import OPERATOR
from reviews.actions.pruning import prune_some
from reviews.actions.retention import request_pruning
from reviews.errors import Invalid
from reviews.management.base import ConsoleCommand, progress
from reviews.models import Thread


class Command(ConsoleCommand):
    help = "Deletes the checkpoints of finished threads, except those that a next turn would read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--days", type=int, required=True, help="Only threads untouched for this many days")

    def handle(self, *, days: int, **options: Any) -> None:
        if not 0 <= days <= 36500:
            raise Invalid("--days must be from 0 to 36500.")
        old = Thread.objects.filter(updated_at__lt=timezone.now() - timedelta(days))
        count = request_pruning(old, actor=OPERATOR)
        with progress("threads", total=count) as meter:
            while done := prune_some():
                meter.update(done)
        self.stdout.write(f"Threads pruned: {count:,}.")
