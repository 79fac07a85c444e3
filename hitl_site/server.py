"""Daphne, refusing an oversized body as it arrives. Left alone, it would store the whole of it first."""

import asyncio
import gc
import socket
from typing import Any

import uvloop
from django.urls import get_resolver

# Daphne makes its event loop when it is imported.
asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())

from daphne import http_protocol, server, ws_protocol  # noqa: E402
from twisted.internet import defer, reactor  # noqa: E402

from hitl_site.asgi import application  # noqa: E402
from reviews.errors import TooLarge  # noqa: E402
from reviews.jsondata import MAX_BYTES  # noqa: E402
from reviews.live.layer import layer  # noqa: E402
from reviews.problems import problem  # noqa: E402

MAX_SOCKET_MESSAGE = 16 * 1024
LINGER_SECONDS = 5
FINISH_SECONDS = 5


class LimitedRequest(http_protocol.WebRequest):  # type: ignore[misc]
    received = 0
    refused = False

    def gotLength(self, length: int | None) -> None:
        if length and length > MAX_BYTES:
            self._refuse()
        super().gotLength(0 if self.refused else length)

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        if self.received > MAX_BYTES and not self.refused:
            self._refuse()
        if not self.refused:
            super().handleContentChunk(data)

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        if self.refused:
            self.channel.loseConnection()
        else:
            # Daphne takes this from any client, and Django would then route by a path that no proxy had checked.
            self.requestHeaders.removeHeader(b"daphne-root-path")
            # Twisted would parse a stranger's form on the event loop, for a result that Daphne never reads.
            self._parsePOSTFormSubmission = False
            super().requestReceived(command, path, version)

    def _refuse(self) -> None:
        self.refused = True
        self.requestHeaders.removeHeader(b"expect")
        reply = problem(TooLarge(f"A body may be at most {MAX_BYTES // 2**20} MB."))
        reply["Content-Length"], reply["Connection"] = len(reply.content), "close"
        self.transport.write(b"HTTP/1.1 413 Content Too Large\r\n" + reply.serialize())
        # Closing at once, with data unread, would reset the connection and lose the reply. The rest is discarded.
        asyncio.get_running_loop().call_later(LINGER_SECONDS, self.transport.abortConnection)


class LimitedSocket(ws_protocol.WebSocketProtocol):  # type: ignore[misc]
    def sendMessage(self, *arguments: Any) -> None:
        """Autobahn would hold what we send to the limit on what we receive, and a full inbox is larger."""
        self.maxMessagePayloadSize = 0
        try:
            super().sendMessage(*arguments)
        finally:
            self.maxMessagePayloadSize = MAX_SOCKET_MESSAGE


class Server(server.Server):  # type: ignore[misc]
    def kill_all_applications(self) -> Any:
        """Daphne's last act, which would drop each request without a reply."""
        kill = super().kill_all_applications
        return defer.Deferred.fromFuture(asyncio.ensure_future(self._finish_requests())).addBoth(lambda _: kill())

    async def _finish_requests(self) -> None:
        self.port.stopListening()
        layer().stop()
        requests = [each for protocol, each in self.connections.items() if isinstance(protocol, LimitedRequest)]
        if running := [each["application_instance"] for each in requests if "application_instance" in each]:
            await asyncio.wait(running, timeout=FINISH_SECONDS)
            await asyncio.sleep(0.1)  # For Twisted to write the replies out.


def run(listener: socket.socket) -> None:
    http_protocol.WebRequest, ws_protocol.WebSocketFactory.protocol = LimitedRequest, LimitedSocket
    daphne = Server(
        application,
        endpoints=["adopted"],
        websocket_timeout=-1,  # By default Daphne closes each socket after a day.
        websocket_max_message_size=MAX_SOCKET_MESSAGE,
        websocket_max_frame_size=MAX_SOCKET_MESSAGE,
        request_buffer_size=256 * 1024,
    )
    daphne.endpoints = []

    def listen() -> None:
        get_resolver().resolve("/")  # Imports every view now, and not under the first request.
        gc.freeze()  # What is loaded by now stays, so the collector need not walk it again and again.
        daphne.port = reactor.adoptStreamPort(listener.fileno(), listener.family, daphne.http_factory)
        listener.close()  # Twisted has its own copy. This one would take connections that nobody serves.
        asyncio.get_event_loop().call_soon(layer().start)

    daphne.ready_callable = listen
    daphne.run()
