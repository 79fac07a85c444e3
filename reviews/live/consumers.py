import asyncio
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

import orjson
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib import auth
from django.core.exceptions import ValidationError
from django.http import HttpRequest, parse_cookie

from reviews.database import OUTAGES, in_database
from reviews.live import notices
from reviews.live.layer import Message
from reviews.models import Thread, Token, User

RECHECK_SECONDS = 60
MAX_WATCHED = 50


class ReviewsConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    """Tells one page or program which reviews changed. `{"watch": [thread ids]}` adds news of those threads."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self.joined: set[str] = set()
        self.watched: list[str] = []
        self.wishes: dict[str, Any] = {}
        self.user: User | None = None
        self.recheck: asyncio.Task[None] | None = None
        try:
            await super().__call__(scope, receive, send)
        finally:
            if self.recheck:
                self.recheck.cancel()
            await self.join(set())
            self.channel_layer.close_channel(self.channel_name)

    async def connect(self) -> None:
        if await self._authorise():
            await self.accept()
            await self._forward({"type": "ready"})
            self.recheck = asyncio.create_task(self._notice_expiry())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            wishes = orjson.loads(text_data or "")
            self.watched = [str(each) for each in wishes["watch"][:MAX_WATCHED]]
        except (ValueError, KeyError, TypeError):
            await self._forward({"type": "error", "detail": 'The only message understood is {"watch": [thread ids]}.'})
            return
        self.wishes = wishes
        if await self._authorise():
            await self._forward({"type": "watching"})

    async def dispatch(self, message: Message) -> None:
        # Channels would take each message through its one sync thread, to close connections that we never opened.
        kind = message["type"]
        if kind.startswith("websocket."):
            await getattr(self, kind.replace(".", "_"))(message)
        elif kind == "access.changed":
            before = self.user and self.user.sight
            if await self._authorise() and self.user and self.user.sight != before:
                await self._forward({"type": "resync"})
        # A gap in the notices may have hidden a revocation.
        elif self.joined and (kind != "resync" or await self._authorise()):
            await self._forward(message)

    async def _forward(self, message: Message) -> None:
        await self.send(orjson.dumps(message).decode())

    async def _notice_expiry(self) -> None:
        """A session that runs out sends no notice."""
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            await self.channel_layer.send(self.channel_name, {"type": "access.changed"})

    async def _authorise(self) -> bool:
        try:
            groups, refusal = await in_database(self._groups), 4401
        except OUTAGES:
            groups, refusal = set(), 4503
        await self.join(groups)
        if not groups:
            await self.close(refusal)
        return bool(groups)

    async def join(self, groups: set[str]) -> None:
        for group in groups - self.joined:
            await self.channel_layer.group_add(group, self.channel_name)
        for group in self.joined - groups:
            await self.channel_layer.group_discard(group, self.channel_name)
        self.joined = groups

    def _groups(self) -> set[str]:
        user = self.user = self._user()
        if user is None:
            return set()
        try:
            threads = list(Thread.objects.visible_to(user).filter(pk__in=self.watched).values_list("pk", flat=True))
        except ValidationError:
            threads = []
        return {notices.SOCKETS, *notices.review_groups(user), *map(notices.thread_group, threads)}

    def _user(self) -> User | None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        if "authorization" in headers:
            token = Token.objects.presented(headers["authorization"])
            return token.user if token else None
        # Browsers send cookies with a socket that any site opens. The port is part of the origin.
        origin = headers.get("origin", "")
        if origin != settings.SITE_URL and urlsplit(origin).netloc != headers.get("host"):
            return None
        key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
        request = HttpRequest()
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
        user = auth.get_user(request)
        return user if isinstance(user, User) else None
