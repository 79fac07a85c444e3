import base64
import secrets

from django.core.exceptions import ValidationError
from django.db import transaction

from reviews.actions.actor import Actor
from reviews.actions.change import changing
from reviews.audit.vocabulary import EventType
from reviews.errors import Invalid
from reviews.models import Pipeline, Trigger

REMOVED = "It is no longer in the workers' langgraph.json."


@transaction.atomic
def publish(pipelines: list[Pipeline]) -> None:
    fields = [field.name for field in Pipeline._meta.fields if not field.primary_key]
    # In order, so that workers which start together do not deadlock.
    ordered = sorted(pipelines, key=str)
    Pipeline.objects.bulk_create(ordered, update_conflicts=True, unique_fields=["name"], update_fields=fields)
    Pipeline.objects.exclude(name__in=map(str, pipelines)).update(error=REMOVED, traceback="")


def add_trigger(name: str, pipeline: str, *, actor: Actor) -> Trigger:
    trigger = Trigger(
        name=name, pipeline=pipeline, secret=f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    )
    try:
        trigger.full_clean()
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    with changing() as change:
        trigger.save(force_insert=True)
        change.record(EventType.TRIGGER_CREATED, None, actor, name=name, pipeline=pipeline)
    return trigger
