import asyncio
import functools
import math
import time
from collections.abc import Awaitable, Callable, Generator
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import httpx

from reviews.client.types import Review, Thread, Verdict
from reviews.jsondata import ABSENT

P = ParamSpec("P")
T = TypeVar("T")

Exchange = Generator[httpx.Request, httpx.Response, T]
"""A method's logic, written once: it yields each request and is sent the reply, by a sync or an async caller."""


class ConsoleError(Exception):
    """A refusal. `code` is the API's, such as "already_decided"."""

    def __init__(self, code: str, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.code, self.status = code, status


def _sync(method: Callable[Concatenate["Client", P], Exchange[T]]) -> Callable[Concatenate["Client", P], T]:
    @functools.wraps(method)
    def call(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        exchange = method(client, *args, **kwargs)
        try:
            request = next(exchange)
            while True:
                try:
                    response = client._http.send(request)
                except httpx.TransportError as error:
                    request = exchange.throw(error)
                else:
                    request = exchange.send(response)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]

    return call


def _async(method: Callable[Concatenate["Client", P], Exchange[T]]) -> Callable[Concatenate["Client", P], Awaitable[T]]:
    @functools.wraps(method)
    async def call(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        exchange = method(client, *args, **kwargs)
        try:
            request = next(exchange)
            while True:
                try:
                    response = await client._ahttp.send(request)
                except httpx.TransportError as error:
                    request = exchange.throw(error)
                else:
                    request = exchange.send(response)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]

    return call


class Client:
    """`wait` is the most seconds to wait for the thread to rest. After that it is returned as it is."""

    def __init__(self, url: str, token: str) -> None:
        headers = {"Authorization": f"Bearer {token.strip()}"}
        self._http = httpx.Client(base_url=f"{url.rstrip('/')}/api/v1", headers=headers, timeout=90)
        self._of_loop: tuple[asyncio.AbstractEventLoop, httpx.AsyncClient] | None = None

    @property
    def _ahttp(self) -> httpx.AsyncClient:
        """Connections belong to the event loop that made them."""
        if self._of_loop is None or self._of_loop[0] is not asyncio.get_running_loop():
            self._of_loop = asyncio.get_running_loop(), httpx.AsyncClient()
        return self._of_loop[1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._http.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        self._http.close()
        await self._ahttp.aclose()

    def _start(
        self, /, pipeline: str, input: Any, *, wait: float = 60, idempotency_key: str | None = None, **options: Any
    ) -> Exchange[Thread]:
        """`options` are the other fields of POST /threads, such as `key` and `context`."""
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        return self._resting("POST", "/threads", wait, {"pipeline": pipeline, "input": input, **options}, headers)

    def _wait(self, thread: Thread | str, wait: float = 60) -> Exchange[Thread]:
        return self._resting("GET", f"/threads/{_id(thread)}", wait)

    def _send(self, thread: Thread | str, input: Any, *, wait: float = 60) -> Exchange[Thread]:
        """Give a finished thread its next turn."""
        return self._resting("POST", f"/threads/{_id(thread)}/input", wait, {"input": input})

    def _cancel(self, thread: Thread | str) -> Exchange[Thread]:
        return self._resting("POST", f"/threads/{_id(thread)}/cancel", 0)

    def _retry(self, thread: Thread | str, *, ask_again: bool = False, wait: float = 60) -> Exchange[Thread]:
        return self._resting("POST", f"/threads/{_id(thread)}/retry", wait, {"ask_again": ask_again})

    def _reviews(self, thread: Thread | str | None = None, *, status: str = "open") -> Exchange[list[Review]]:
        """Oldest first. A status of "" lists them all."""
        params, found = {"status": status, "limit": "200"} | ({"thread": _id(thread)} if thread else {}), []
        while True:
            page = yield from self._request("GET", "/reviews", params=params)
            found += [Review.model_validate(item) for item in page["items"]]
            if page["next"] is None:
                return found[::-1]
            params["cursor"] = page["next"]

    def _decide(
        self, /, review: Review, verdict: Verdict, value: Any = ABSENT, *, wait: float = 60, **options: Any
    ) -> Exchange[Thread]:
        """`options` are `comment` and `ignore`."""
        body = {"digest": review.digest, "verdict": verdict, **options} | ({} if value is ABSENT else {"value": value})
        return self._resting("POST", f"/reviews/{review.id}/decisions", wait, body)

    def _resume(self, paused: Thread | Review, input: Any = ABSENT, *, wait: float = 60) -> Exchange[Thread]:
        """Answer with `input`, or with none approve, a review or a thread's only open review."""
        if not isinstance(paused, Thread | Review):
            raise TypeError("Pass the Thread or Review that you saw. An id could answer a question you never saw.")
        reviews = paused.reviews if isinstance(paused, Thread) else [paused]
        if not reviews:
            raise ConsoleError("not_paused", f"This thread is {paused.status}, and has no open review to resume.")
        if len(reviews) > 1:
            raise ConsoleError("ambiguous", f"This thread has {len(reviews)} open reviews. Pass one of them.")
        thread = yield from self._decide(reviews[0], "approve" if input is ABSENT else "answer", input, wait=wait)
        is_branch = isinstance(paused, Thread) and thread.id != paused.id
        return (yield from self._wait(paused.id, wait)) if is_branch else thread

    start, astart = _sync(_start), _async(_start)
    wait, await_rest = _sync(_wait), _async(_wait)
    send, asend = _sync(_send), _async(_send)
    cancel, acancel = _sync(_cancel), _async(_cancel)
    retry, aretry = _sync(_retry), _async(_retry)
    reviews, areviews = _sync(_reviews), _async(_reviews)
    decide, adecide = _sync(_decide), _async(_decide)
    resume, aresume = _sync(_resume), _async(_resume)

    def _resting(
        self, method: str, path: str, wait: float, body: Any = None, headers: dict[str, str] | None = None
    ) -> Exchange[Thread]:
        deadline, waited_for = time.monotonic() + wait, set[str]()
        thread = None
        while True:
            prefer = {"Prefer": f"wait={math.ceil(min(max(deadline - time.monotonic(), 0), 60))}"}
            try:
                reply = yield from self._request(method, path, json=body, headers=prefer | (headers or {}))
            except ConsoleError as error:
                if thread and error.code in ("unreachable", "unavailable"):
                    return thread  # The request itself succeeded, which an error would hide.
                raise
            thread = Thread.model_validate(reply.get("thread", reply))
            if time.monotonic() >= deadline:
                return thread
            # A parent is paused from the moment that it starts its branches, before they have had time to ask.
            if (
                thread.status == "paused"
                and not thread.reviews
                and (unseen := [each for each in thread.branches if each not in waited_for])
            ):
                waited_for.update(unseen)
                for branch in unseen:
                    yield from self._wait(branch, deadline - time.monotonic())
            elif thread.status not in ("queued", "running"):
                return thread
            method, path, body = "GET", f"/threads/{thread.id}", None

    def _request(self, method: str, path: str, **options: Any) -> Exchange[Any]:
        try:
            response = yield self._http.build_request(method, path, **options)
        except httpx.TransportError as error:
            raise ConsoleError("unreachable", f"No reply from {self._http.base_url}: {error!r}") from error
        if response.headers.get("Content-Type") == "application/problem+json":
            raise ConsoleError(response.json()["code"], response.json()["detail"], response.status_code)
        if not response.is_success:
            detail = f"{response.url} gave HTTP {response.status_code}, and not a reply of the console's API."
            raise ConsoleError("unexpected", detail, response.status_code)
        return response.json()


def _id(thread: Thread | str) -> str:
    return thread.id if isinstance(thread, Thread) else thread
