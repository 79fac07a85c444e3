"""Keeping open inboxes current. Pages that show the same list share one query, and one message for each burst."""

import asyncio
import contextlib
import logging
from collections import defaultdict
from typing import Any

import orjson
from autobahn.exception import Disconnected
from django.http import HttpRequest, QueryDict
from django.template.loader import render_to_string

from reviews.database import OUTAGES, in_database
from reviews.live import notices
from reviews.live.consumers import ReviewsConsumer
from reviews.live.layer import Message, layer
from reviews.models import User
from reviews.web.inbox import Listing

log = logging.getLogger(__name__)

GATHER_SECONDS, REST_SECONDS = 0.05, 0.4

_feeds: dict[Any, "Feed"] = {}


class InboxConsumer(ReviewsConsumer):
    """After `{"list": "?view=..."}`, notices of reviews come in batches, each with the list as it then stands."""

    feed: "Feed | None" = None

    async def join(self, groups: set[str]) -> None:
        was, self.feed = self.feed, None
        if groups and self.user and isinstance(query := self.wishes.get("list"), str):
            shared = frozenset(notices.review_groups(self.user))
            is_personal = QueryDict(query.removeprefix("?")).get("view", "").strip() == "mine"
            key = (shared, self.user.role, is_personal and self.user.pk, query)
            self.feed = _feeds.get(key) or _feeds.setdefault(key, await Feed(key, shared, query).start())
            self.feed.readers[self] = self.user
            groups = groups - shared
            if self.feed is not was:  # Its page may have missed a change on the way here.
                await layer().send(self.feed.channel, {"type": "joined"})
        if was and was is not self.feed:
            was.leave(self)
        await super().join(groups)


class Feed:
    def __init__(self, key: Any, groups: frozenset[str], query: str) -> None:
        self.key, self.groups, self.query = key, groups, query
        self.readers: dict[InboxConsumer, User] = {}

    async def start(self) -> "Feed":
        self.channel = await layer().new_channel()
        for group in self.groups:
            await layer().group_add(group, self.channel)
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(lambda _: layer().close_channel(self.channel, self.groups))
        return self

    def leave(self, reader: InboxConsumer) -> None:
        del self.readers[reader]
        if not self.readers:
            del _feeds[self.key]
            self.task.cancel()

    async def _run(self) -> None:
        while True:
            news = [await layer().receive(self.channel)]
            await asyncio.sleep(GATHER_SECONDS)
            news += layer().take_waiting(self.channel)
            try:
                await self._send(news, await in_database(self._render, list(self.readers.values())))
            except Exception as error:
                log.log(logging.DEBUG if isinstance(error, OUTAGES) else logging.ERROR, "A feed failed", exc_info=error)
                await self._send(news, {})  # With no list, each page asks for its own.
            await asyncio.sleep(REST_SECONDS)

    async def _send(self, news: list[Message], lists: dict[int | None, str]) -> None:
        texts: dict[str | None, str] = {}
        for reader, user in list(self.readers.items()):
            if (html := lists.get(user.pk)) not in texts:
                texts[html] = orjson.dumps({"type": "list", "query": self.query, "html": html, "news": news}).decode()
            with contextlib.suppress(Disconnected):
                await reader.send(texts[html])

    def _render(self, users: list[User]) -> dict[int | None, str]:
        """The list for each user. It differs only for those who have voted on one of its rows."""
        request: Any = HttpRequest()
        request.GET, request.user = QueryDict(self.query.removeprefix("?").encode(errors="replace")), users[0]
        listing, alike = Listing(request), defaultdict(list)
        voters = {vote.user_id for row in listing.page[0] if row.approvals_given for vote in row.decisions.all()}
        for user in users:
            alike[user.pk in voters and user.pk].append(user)
        lists: dict[int | None, str] = {}
        for group in alike.values():
            html = render_to_string("inbox/rows.html", {"listing": listing, "user": group[0]})
            lists |= dict.fromkeys((user.pk for user in group), html)
        return lists
