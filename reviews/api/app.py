"""The API's frame: who calls, how bodies are read, and how refusals are sent."""

import re
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import HttpError, ValidationError
from ninja.parser import Parser
from ninja.security import HttpBearer

from reviews import jsondata
from reviews.actions.actor import Actor
from reviews.api.endpoints import router
from reviews.api.openapi import complete
from reviews.database import in_database
from reviews.errors import Invalid, NotFound, Unauthenticated
from reviews.models import Token
from reviews.problems import RateLimit, problem


class TokenAuth(HttpBearer):
    rate = RateLimit()

    async def __call__(self, request: HttpRequest) -> Actor:
        return await self.authenticate(request, request.headers.get("Authorization", ""))

    async def authenticate(self, request: HttpRequest, token: str) -> Actor:
        found = await in_database(Token.objects.presented, token)
        if found is None:
            raise Unauthenticated(
                "Send `Authorization: Bearer TOKEN`, with a live token from `hitl token NAME`. "
                "A token of a single sign-on account also needs a recent login."
            )
        self.rate.count(found.pk)
        return Actor.of_token(found)


class StrictParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return jsondata.parse(request.body)


class Api(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> Any:
        return complete(super().get_openapi_schema(**options))


api = Api(
    title="HITL Console",
    version="1",
    description="Start threads, read their reviews and decide them. Errors are RFC 9457 problem documents.",
    auth=TokenAuth(),
    parser=StrictParser(),
    # Swagger's default is to have a public service validate the document.
    docs=Swagger(settings={"validatorUrl": None}),
)
api.add_router("", router)


@api.exception_handler(Exception)
def refuse(request: HttpRequest, error: Exception) -> HttpResponse:
    return problem(error)


@api.exception_handler(HttpError)
def refuse_body(request: HttpRequest, error: HttpError) -> HttpResponse:
    return problem(error.__cause__ if isinstance(error.__cause__, Exception) else error)


@api.exception_handler(ValidationError)
def refuse_field(request: HttpRequest, error: ValidationError) -> HttpResponse:
    first = error.errors[0]
    source, *path = first["loc"]
    if source == "path":
        return problem(NotFound("Nothing has that id."))
    field = jsondata.dotted(
        [part for part in path[source in ("body", "query") :] if re.fullmatch(r"[\w -]+", str(part))]
    )
    return problem(Invalid(f"{first['msg']}.", field=field) if field else Invalid("The body must be a JSON object."))


def unknown_path(request: HttpRequest, rest: str) -> HttpResponse:
    return problem(NotFound("The API has no such path. /api/v1/docs lists them."))


unknown_path.csrf_exempt = True  # type: ignore[attr-defined]
