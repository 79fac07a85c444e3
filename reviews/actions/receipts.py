"""The record of what triggers received."""

from django.db import connection

from reviews.jsondata import storable
from reviews.models import Receipt

RECENT = 500


def keep(receipt: Receipt) -> None:
    receipt.reason, receipt.sender_id = storable(receipt.reason)[:500], storable(receipt.sender_id)[:200]
    receipt.save()


def trim() -> None:
    """Anyone can cause a refusal, so only each trigger's latest stay. Those that stop replays all do."""
    with connection.cursor() as cursor:
        cursor.execute(
            """DELETE FROM reviews_receipt WHERE id IN (SELECT id FROM (
                   SELECT id, row_number() OVER (PARTITION BY trigger_id, outcome ORDER BY id DESC) AS age
                   FROM reviews_receipt WHERE fingerprint IS NULL) AS aged WHERE age > %s)""",
            [RECENT],
        )
