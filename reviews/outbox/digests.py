"""Notifications. Events wait briefly as `news`, then become one delivery for each reader and chat."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from email.utils import parseaddr
from smtplib import SMTPRecipientsRefused, SMTPResponseException

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.db import connection, transaction
from django.db.models.functions import Now
from django.utils.crypto import salted_hmac
from django.utils.text import Truncator

from reviews.models import Delivery, DeliveryStatus
from reviews.outbox import news
from reviews.outbox.outbound import Undelivered, Unwanted

EVENTS_AT_ONCE = 2000
LISTED = 20
NOTHING_LEFT = "Not sent: it no longer concerns them."

# Chat services each have their own syntax for links and mentions, and Teams has no escape for its `<at>`.
LOOKALIKES = str.maketrans(
    {"<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}", ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"}
    | {"[": "(", "]": ")", "@": "\N{FULLWIDTH COMMERCIAL AT}"}
)


def gather() -> None:
    waiting = Delivery.objects.filter(channel="news", status=DeliveryStatus.PENDING).order_by("pk")
    ripe = waiting.filter(due_at__lte=Now() - timedelta(seconds=settings.DIGEST_SECONDS))
    if not news.wanted_types() or not ripe.exists():
        return
    with transaction.atomic():
        # Of two workers, the second waits here and then finds these rows gone, so they cannot split one burst.
        taken = dict(waiting.select_for_update().values_list("pk", "event")[:EVENTS_AT_ONCE])
        if not ripe.filter(pk__in=taken).exists():
            return
        items = news.items(taken.values())
        # All email shares one address, which bounds the connections to the mail server.
        digests = [
            Delivery(channel="email", address="mail server", recipient=user, digest_of=events)
            for user in (news.readers() if settings.MAIL_SERVER and items else ())
            if (events := [item.event for item in items if item.is_for(user)])
        ] + [
            Delivery(channel="chat", address=_name_of(url), digest_of=events)
            for url, queues in settings.CHATS.items()
            if (events := [item.event for item in items if item.is_in(queues)])
        ]
        Delivery.objects.bulk_create(digests)
        Delivery.objects.filter(pk__in=taken).delete()


def send_email(delivery: Delivery) -> str:
    if not settings.MAIL_SERVER:
        raise Undelivered("This worker has no HITL_SMTP_URL.")
    user = news.readers().filter(pk=delivery.recipient_id or 0).first()
    if not user or not (items := [item for item in news.items(delivery.digest_of) if item.is_for(user)]):
        return NOTHING_LEFT
    connection.close()  # A slow server must not keep it from the pool.
    subject = f"{items[0].kind}: {_one_line(items[0].title)}" if len(items) == 1 else _summary(items)
    body = f"{_listing(items, _as_text)}\n\n-- \nTurn these emails off: {settings.SITE_URL}/accounts/\n"
    # The same on every attempt, so that a mailbox can drop the repeat if a worker died just after sending.
    id = f"<{_keyed(f'{delivery.pk} {delivery.digest_of}')}@{parseaddr(settings.MAIL_FROM)[1].rpartition('@')[2]}>"
    headers = {"Message-ID": id, "Auto-Submitted": "auto-generated"}
    server = get_connection("django.core.mail.backends.smtp.EmailBackend", **settings.MAIL_SERVER)
    # Mail programs would decode "=?...?=" into characters that `_one_line` never saw.
    subject = f"[HITL] {subject}".replace("=?", "= ?")
    try:
        EmailMessage(subject, body, settings.MAIL_FROM, [user.email], headers=headers, connection=server).send()
    except SMTPRecipientsRefused as error:
        ((code, _),) = error.recipients.values()
        raise (Unwanted if code >= 500 else Undelivered)(f"SMTP {code}: the address was refused.") from None
    except SMTPResponseException as error:
        # Without the server's words, which may quote the message.
        raise Undelivered(f"SMTP {error.smtp_code}: {type(error).__name__}.") from None
    except OSError as error:
        raise Undelivered(f"{type(error).__name__}: {error}") from None
    return f"Sent: {_summary(items)}."


def send_chat(delivery: Delivery) -> str:
    url = next((url for url in settings.CHATS if _name_of(url) == delivery.address), None)
    if url is None:
        raise Undelivered("This worker's HITL_CHAT does not have that URL.")
    if not (items := [item for item in news.items(delivery.digest_of) if item.is_in(settings.CHATS[url])]):
        return NOTHING_LEFT
    connection.close()
    from apprise import Apprise, AppriseAsset, NotifyFormat  # An extra, which the settings have checked for.

    # apprise's own images would be fetched from its authors' site.
    chat = Apprise(url, asset=AppriseAsset(app_id="HITL Console", image_url_mask="", image_url_logo=""))
    # For a service that takes only Markdown, such as Teams, apprise would put backslashes into our links.
    is_markdown = chat[0].notify_format == NotifyFormat.MARKDOWN
    format, entry = (NotifyFormat.MARKDOWN, _as_markdown) if is_markdown else (NotifyFormat.TEXT, _as_chat_text)
    if not chat.notify(_listing(items, entry), _summary(items), body_format=format, timeout=60):
        raise Undelivered("The service refused it, or could not be reached. The worker's log says which.")
    return f"Sent: {_summary(items)}."


def _summary(items: list[news.Item]) -> str:
    return ", ".join(f"{count} {kind.lower()}" for kind, count in Counter(item.kind for item in items).items())


def _listing(items: list[news.Item], entry: Callable[[str, str], str]) -> str:
    rows = [(f"{item.kind}: {_one_line(item.title)}", item.path) for item in items[:LISTED]]
    if len(items) > LISTED:
        rows.append((f"And {len(items) - LISTED} more", "/"))
    return "\n\n".join(entry(words, settings.SITE_URL + path) for words, path in rows)


def _as_text(words: str, link: str) -> str:
    return f"{words}\n{link}"


def _as_chat_text(words: str, link: str) -> str:
    return _as_text(words.translate(LOOKALIKES), link)


def _as_markdown(words: str, link: str) -> str:
    escaped = re.sub(r"[\\`*_~&]", r"\\\g<0>", words.translate(LOOKALIKES))
    return f"[{escaped}]({link})"


def _one_line(title: str) -> str:
    """A title is a stranger's text. It must not add a line, hide characters, or offer a link beside ours."""
    shown = "".join(each if each.isprintable() else " " for each in title)
    return Truncator(" ".join(shown.replace("://", ": //").split())).chars(120)


def _name_of(url: str) -> str:
    """The URL itself is a secret."""
    return f"{url.partition(':')[0]} {_keyed(url)[:12]}"


def _keyed(text: str) -> str:
    return salted_hmac(__name__, text).hexdigest()
