from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from standardwebhooks import Webhook, WebhookVerificationError

from reviews import jsondata
from reviews.actions import threads
from reviews.actions.actor import Actor
from reviews.database import in_database
from reviews.errors import NotFound, Unauthenticated
from reviews.models import Trigger
from reviews.problems import RateLimit, problem

rate = RateLimit()


@csrf_exempt
async def receive(request: HttpRequest, name: str) -> HttpResponse:
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    try:
        return await in_database(_deliver, request, name)
    except Exception as error:
        return problem(error)


def _deliver(request: HttpRequest, name: str) -> HttpResponse:
    trigger = Trigger.objects.filter(name=name).first()
    if trigger is None:
        raise NotFound(f"There is no trigger named {name!r}.")
    try:
        Webhook(trigger.secret).verify(request.body, dict(request.headers), json_parse=False)
    except WebhookVerificationError as error:
        raise Unauthenticated(f"The Standard Webhooks signature is not valid: {error}.") from None
    # Only after the signature, or a stranger could use up the sender's allowance.
    rate.count(name)
    thread, created = threads.start(
        trigger.pipeline,
        jsondata.parse(request.body),
        actor=Actor(f"trigger:{name}", via={"trigger": name}),
        idempotency_key=request.headers["webhook-id"],
    )
    return JsonResponse({"thread": thread.pk}, status=202 if created else 200)
