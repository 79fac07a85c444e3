from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from reviews import jsondata
from reviews.actions import receipts, threads
from reviews.actions.actor import Actor
from reviews.cel import Failure, bind
from reviews.database import in_database
from reviews.errors import Forbidden, Invalid, NotFound, Refusal
from reviews.models import Outcome, Receipt, Trigger
from reviews.problems import RateLimit, problem
from reviews.triggers.schemes import SCHEMES, Message

CREDENTIALS = {"authorization", "cookie", "webhook-signature", "x-hub-signature", "x-hub-signature-256"}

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
    message = SCHEMES[trigger.scheme](request.body, {key.lower(): value for key, value in request.headers.items()})
    common = {"trigger": trigger, "sender_id": message.sender_id}
    # It needs no signature: the reply is made with a key of its own, and can sign no delivery.
    if trigger.enabled and (headers := message.challenge_reply(trigger.secret)):
        receipts.keep(Receipt(**common, outcome=Outcome.IGNORED, reason="It is a challenge."))
        return HttpResponse(status=204, headers=headers)
    try:
        receipt = Receipt(**common, **_judge(trigger, message))
    except Refusal as refusal:
        receipts.keep(Receipt(**common, outcome=Outcome.REFUSED, reason=str(refusal)))
        raise
    receipts.keep(receipt)
    if receipt.outcome == Outcome.IGNORED:
        return HttpResponse(status=204)
    return JsonResponse({"thread": receipt.thread_id}, status=202 if receipt.outcome == Outcome.ACCEPTED else 200)


def _judge(trigger: Trigger, message: Message) -> dict[str, Any]:
    message.authenticate(trigger.secrets)
    # Only after the signature, or a stranger could use up the sender's allowance.
    rate.count(trigger.name)
    if not trigger.enabled:
        raise Forbidden("This trigger is disabled.")

    key = message.identity + message.occasion
    # What was filtered out is remembered too, or a replay could pass the same filter with other, unsigned, headers.
    started, filtered = (
        jsondata.digest([trigger.name, *parts]) if key else None for parts in ([key], [message.identity, trigger.when])
    )
    if earlier := trigger.receipts.filter(fingerprint__in=[started, filtered]).order_by("thread_id").first():
        outcome = Outcome.REPEATED if earlier.thread_id else Outcome.IGNORED
        return {"outcome": outcome, "reason": f"It was {earlier.outcome} before.", "thread_id": earlier.thread_id}

    body = message.document()
    if message.is_ping(body):
        return {"outcome": Outcome.IGNORED, "reason": "It is a ping."}
    variables = {"body": body, "headers": {k: v for k, v in message.headers.items() if k not in CREDENTIALS}}
    if not _evaluate(trigger, "when", variables, True):
        return {"outcome": Outcome.IGNORED, "reason": f"This is false: {trigger.when}", "fingerprint": filtered}
    if not isinstance(requester := _evaluate(trigger, "requested_by", variables, ""), str):
        raise Invalid("The trigger's expression must give an account's name, as text.", field="requested_by")
    thread, is_new = threads.start(
        trigger.pipeline,
        _evaluate(trigger, "input", variables, body),
        context=_evaluate(trigger, "context", variables, None),
        requested_by=requester or None,
        actor=Actor(f"trigger:{trigger.name}", via={"trigger": trigger.name}),
        # For twins that arrive together, before either has a receipt.
        idempotency_key=key,
    )
    outcome, reason = (Outcome.ACCEPTED, "It started a thread.") if is_new else (Outcome.REPEATED, "It came twice.")
    return {"outcome": outcome, "reason": reason, "thread_id": thread.pk, "fingerprint": started}


def _evaluate(trigger: Trigger, field: str, variables: dict[str, Any], default: Any) -> Any:
    if (expression := trigger.expression(field)) is None:
        return default
    result = (expression.holds if field == "when" else expression.value)(bind(variables))
    if isinstance(result, Failure):
        raise Invalid(f"The trigger's expression cannot be evaluated on this delivery. {result.reason}.", field=field)
    jsondata.check(result, (field,))
    return result
