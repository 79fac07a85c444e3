"""One application for pages, programs and sockets."""

import asyncio
from typing import Any

from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.core.handlers.exception import convert_exception_to_response

from reviews.web.feeds import InboxConsumer

PROGRAM_PATHS = ("/api/v1/threads", "/api/v1/reviews", "/api/v1/audit", "/hooks/", "/healthz", "/readyz", "/metrics")


class ProgramRequest(ASGIRequest):
    content_type, content_params = "", {}

    def _set_content_type_params(self, meta: Any) -> None:
        """Django reads the header with the email package, which takes longer than a query. No view here asks."""


class ProgramHandler(ASGIHandler):
    """Django without its middleware and request signals, each of which costs a trip to another thread.

    These paths use no cookies and return no HTML, and their views manage their own connections.
    """

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware = self._template_response_middleware = self._exception_middleware = []  # type: ignore[var-annotated]
        self.respond: Any = convert_exception_to_response(self._get_response_async)  # type: ignore[attr-defined]

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        with await self.read_body(receive) as body:
            response = await self.respond(ProgramRequest(scope, body))
        response["X-Content-Type-Options"], response["Cache-Control"] = "nosniff", "no-store"
        response["Content-Length"] = len(response.content)
        await self.send_response(response, send)


class Pace:
    """Sends no faster than the client reads. Daphne would keep the rest of a download in memory, however large."""

    def __init__(self, request: Any, send: Any) -> None:
        self.request, self.unpaced, self.clear = request, send, asyncio.Event()
        self.clear.set()
        # Twisted's interface for a producer.
        self.pauseProducing, self.resumeProducing, self.stopProducing = self.clear.clear, self.clear.set, self.clear.set
        request.registerProducer(self, True)

    async def send(self, message: Any) -> None:
        await self.clear.wait()
        if message["type"] == "http.response.body" and not message.get("more_body") and self.request.channel:
            self.request.unregisterProducer()
        await self.unpaced(message)


class PageHandler(ASGIHandler):
    async def send_response(self, response: Any, send: Any) -> None:
        is_download = response.streaming and response.get("Content-Disposition", "").startswith("attachment")
        # Daphne's `send` is a partial, over Twisted's request.
        if is_download and (request := getattr(send, "args", [None])[0]) and request.channel:
            send = Pace(request, send).send
        await super().send_response(response, send)


pages, programs, sockets = PageHandler(), ProgramHandler(), InboxConsumer.as_asgi()


async def application(scope: Any, receive: Any, send: Any) -> None:
    if scope["type"] == "http":
        await (programs if scope["path"].startswith(PROGRAM_PATHS) else pages)(scope, receive, send)
    elif scope["path"] == "/ws/reviews/":
        await sockets(scope, receive, send)
    else:
        await send({"type": "websocket.close"})
