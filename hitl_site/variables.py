"""Reading the HITL_ variables. A refusal names the variable, and never repeats a value that may hold a secret."""

import json
import os
from email.utils import parseaddr
from typing import Any
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

LOOPBACK = ("localhost", "127.0.0.1", "::1")
SMTP_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def number(name: str, default: int, least: int = 1) -> int:
    given = text(name, str(default))
    if not given.isdecimal() or int(given) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number from {least} up, not {given!r}.")
    return int(given)


def choice(name: str, default: str, *others: str) -> str:
    given = text(name, default).lower()
    if given not in (default, *others):
        raise ImproperlyConfigured(f"{name} must be one of {', '.join((default, *others))}, not {given!r}.")
    return given


def table(name: str, example: str) -> dict[str, list[str]]:
    """A JSON object whose values are each a string or a list of them."""
    try:
        given = json.loads(text(name, "{}"))
        rows = {key: value if isinstance(value, list) else [value] for key, value in given.items()}
        if all(isinstance(each, str) and each for values in rows.values() for each in values):
            return rows
    except (ValueError, AttributeError):
        pass
    raise ImproperlyConfigured(f"{name} must be a JSON object like {example}.")


def single_sign_on() -> dict[str, Any] | None:
    required = [f"HITL_OIDC_{each}" for each in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET", "ROLES")]
    if not any(map(text, required)):
        return None
    if missing := [name for name in required if not text(name)]:
        raise ImproperlyConfigured(f"Single sign-on also needs {' and '.join(missing)}.")
    issuer = urlsplit(text("HITL_OIDC_ISSUER"))
    # An ID token is trusted because it came over TLS from the issuer.
    if issuer.scheme != "https" and not (issuer.scheme == "http" and issuer.hostname in LOOPBACK):
        raise ImproperlyConfigured("HITL_OIDC_ISSUER must be like https://login.example.com/realms/staff.")
    roles = table("HITL_OIDC_ROLES", '{"admin": "it-ops", "reviewer": ["finance", "support"]}')
    if not roles or set(roles) - {"admin", "reviewer", "auditor"}:
        raise ImproperlyConfigured("The keys of HITL_OIDC_ROLES must be among admin, reviewer and auditor.")
    return {
        "issuer": issuer.geturl().rstrip("/"),
        "client_id": text("HITL_OIDC_CLIENT_ID"),
        "secret": text("HITL_OIDC_CLIENT_SECRET"),
        "label": text("HITL_OIDC_LABEL", "single sign-on"),
        "scope": sorted({"openid", *text("HITL_OIDC_SCOPES", "profile email").split()}),
        "name_claim": text("HITL_OIDC_NAME_CLAIM", "preferred_username"),
        "groups_claim": text("HITL_OIDC_GROUPS_CLAIM", "groups"),
        "roles": roles,
        "groups": table("HITL_OIDC_GROUPS", '{"finance": ["emea-finance", "us-finance"]}'),
    }


def mail_server() -> dict[str, Any] | None:
    """The arguments of Django's SMTP backend."""
    if not text("HITL_SMTP_URL"):
        return None
    try:
        url = urlsplit(text("HITL_SMTP_URL"))
        usual_port = SMTP_PORTS[url.scheme]
        port = url.port or usual_port
        if not url.hostname:
            raise ValueError
    except (KeyError, ValueError):
        raise ImproperlyConfigured(
            "HITL_SMTP_URL must be like smtp://user:password@host:587, or start with smtps:// or smtp+plain://."
        ) from None
    if "@" not in parseaddr(text("HITL_EMAIL_FROM"))[1]:
        raise ImproperlyConfigured("Email also needs HITL_EMAIL_FROM, an address like console@example.com.")
    return {
        "host": url.hostname,
        "port": port,
        "username": unquote(url.username or ""),
        "password": unquote(url.password or ""),
        "use_tls": url.scheme == "smtp" and url.hostname not in LOOPBACK,
        "use_ssl": url.scheme == "smtps",
        "timeout": 10,
    }


def chats() -> dict[str, set[str]]:
    """Each apprise URL, with the queues that it hears of."""
    found: dict[str, set[str]] = {}
    for queue, urls in table("HITL_CHAT", '{"finance": "slack://TOKEN_A/TOKEN_B/TOKEN_C"}').items():
        try:
            from apprise import Apprise
        except ImportError:
            raise ImproperlyConfigured("HITL_CHAT needs apprise: pip install apprise") from None
        for url in urls:
            if Apprise.instantiate(url) is None:
                raise ImproperlyConfigured(f"HITL_CHAT has a URL for {queue!r} that apprise does not understand.")
            found.setdefault(url, set()).add(queue)
    return found
