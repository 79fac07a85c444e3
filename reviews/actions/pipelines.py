from django.db import transaction

from reviews.models import Pipeline

REMOVED = "It is no longer in the workers' langgraph.json."


@transaction.atomic
def publish(pipelines: list[Pipeline]) -> None:
    fields = [field.name for field in Pipeline._meta.fields if not field.primary_key]
    # In order, so that workers which start together do not deadlock.
    ordered = sorted(pipelines, key=str)
    Pipeline.objects.bulk_create(ordered, update_conflicts=True, unique_fields=["name"], update_fields=fields)
    Pipeline.objects.exclude(name__in=map(str, pipelines)).update(error=REMOVED, traceback="")
