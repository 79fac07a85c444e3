from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from reviews.database import OUTAGES, WORKER_IS_ALIVE, in_database
from reviews.errors import Unavailable
from reviews.problems import problem


async def alive(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "alive"})


async def ready(request: HttpRequest) -> HttpResponse:
    try:
        workers = await in_database(count_workers)
    except OUTAGES as error:
        return problem(error)
    return (
        JsonResponse({"status": "ready", "workers": workers})
        if workers
        else problem(Unavailable("No worker is alive."))
    )


def count_workers() -> int:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT count(*) FROM procrastinate_workers WHERE {WORKER_IS_ALIVE}")
        return int(cursor.fetchone()[0])
