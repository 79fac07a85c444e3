"""How each kind of sender proves who it is, and names and wraps its message."""

import hashlib
import hmac
from abc import ABC, abstractmethod
from typing import Any
from urllib.parse import unquote_to_bytes

from standardwebhooks import Webhook, WebhookVerificationError

from reviews import jsondata
from reviews.errors import Unauthenticated
from reviews.models import Scheme

# GitHub's events that hold no id or time of their own, each with a field by which its signed body is known.
DISPATCHES = {"repository_dispatch": "client_payload", "workflow_dispatch": "inputs"}


class Message(ABC):
    id_header: str

    def __init__(self, body: bytes, headers: dict[str, str]) -> None:
        """`headers` has lower-case names."""
        self.body, self.headers = body, headers

    @property
    def sender_id(self) -> str:
        return self.headers.get(self.id_header, "")

    @property
    def identity(self) -> str:
        """What a replay has in common with the first delivery. Empty if nothing tells them apart."""
        return self.sender_id

    @property
    def occasion(self) -> str:
        """What tells apart two events with one identity, where there can be such."""
        return ""

    def challenge_reply(self, secret: str) -> dict[str, str]:
        """The headers to reply with, if this is no delivery but the sender's check of the address."""
        return {}

    @abstractmethod
    def fault(self, secret: str) -> str | None:
        """Why the request was not made with this secret."""

    def authenticate(self, secrets: list[str]) -> None:
        faults = [self.fault(secret) for secret in secrets]
        if None not in faults:
            raise Unauthenticated(str(faults[0]))

    def document(self) -> Any:
        return jsondata.parse(self.body)

    def is_ping(self, document: Any) -> bool:
        return False


class Bearer(Message):
    id_header = "idempotency-key"

    def fault(self, secret: str) -> str | None:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        is_right = scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode(), secret.encode())
        return None if is_right else "Send `Authorization: Bearer SECRET`, with the trigger's secret."


class Standard(Message):
    id_header = "webhook-id"

    def challenge_reply(self, secret: str) -> dict[str, str]:
        if challenge := self.headers.get("webhook-challenge"):
            return {"webhook-challenge-response": Webhook(secret).endpoint_verification_response(challenge)}
        return {}

    def fault(self, secret: str) -> str | None:
        try:
            Webhook(secret).verify(self.body, self.headers, json_parse=False)
        except WebhookVerificationError as error:
            return f"The Standard Webhooks signature is not valid: {error}."
        return None


class GitHub(Message):
    """GitHub signs the body and nothing else, so no header can be trusted to say what a delivery is."""

    id_header = "x-github-delivery"

    @property
    def identity(self) -> str:
        return hashlib.sha256(self.body).hexdigest()

    @property
    def occasion(self) -> str:
        field = DISPATCHES.get(self.headers.get("x-github-event", ""))
        return self.sender_id if field and isinstance(body := self.document(), dict) and field in body else ""

    def fault(self, secret: str) -> str | None:
        if not (given := self.headers.get("x-hub-signature-256")):
            return "There is no X-Hub-Signature-256 header. Give the webhook the trigger's secret in GitHub."
        expected = f"sha256={hmac.digest(secret.encode(), self.body, 'sha256').hex()}"
        return None if hmac.compare_digest(given.encode(), expected.encode()) else "X-Hub-Signature-256 does not match."

    def document(self) -> Any:
        if self.body.startswith(b"payload="):
            return jsondata.parse(unquote_to_bytes(self.body[8:].partition(b"&")[0].replace(b"+", b" ")))
        return super().document()

    def is_ping(self, document: Any) -> bool:
        has_its_fields = isinstance(document, dict) and {"zen", "hook_id"} <= document.keys()
        return has_its_fields or self.headers.get("x-github-event") == "ping"


SCHEMES: dict[str, type[Message]] = {Scheme.STANDARD: Standard, Scheme.GITHUB: GitHub, Scheme.BEARER: Bearer}
