"""Accounts, and the passwords, tokens and sessions that open them.

Each action writes its rows before it records: recording takes a lock that all of them share, so that must come last.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from allauth.usersessions.models import UserSession
from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.db.models import Q, QuerySet

from reviews import jsondata
from reviews.actions.actor import Actor, require_admin
from reviews.actions.change import Change, changing
from reviews.audit.vocabulary import EventType
from reviews.errors import Forbidden, Invalid
from reviews.live import notices
from reviews.models import Role, Token, User

LONGEST_LABEL = 100


def add_user(
    name: str,
    role: str,
    *,
    groups: list[str],
    password: str | None,
    actor: Actor,
    email: str = "",
    subject: str | None = None,
) -> User:
    """With no password and no single sign-on subject, the account works only through tokens."""
    require_admin(actor)
    jsondata.check({"name": name, "email": email})
    user = User(username=name, role=role, email=email, subject=subject)
    user.set_password(password)
    with _validating():
        if User.objects.filter(username__iexact=User.normalize_username(name)).exists():
            raise ValidationError(f"There is already an account named {name!r}.")
        user.full_clean()
        if password is not None:
            validate_password(password, user)
    with _validating(), changing() as change:
        user.save()
        user.groups.set(map(_group, groups))
        details = {"role": role, "groups": groups, "email": email, "subject": subject}
        change.record(EventType.ACCOUNT_CREATED, None, actor, account=user.username, **details)
    return user


def change_user(user: User, *, role: str, groups: list[str], email: str, actor: Actor) -> None:
    require_admin(actor)
    if user.subject and actor.user:
        raise Forbidden(f"The role, groups and email of {user} come from single sign-on. Change them there.")
    with _validating(), changing() as change, _keeping_an_admin(user, actor):
        before = _details(user)
        user.role, user.email = role, email
        user.clean_fields()
        user.save(update_fields=["role", "email"])
        user.groups.set(map(_group, groups))
        changes = {
            name: {"from": before[name], "to": now} for name, now in _details(user).items() if now != before[name]
        }
        if changes:
            record_access(change, EventType.ACCOUNT_CHANGED, user, actor, **changes)


def set_active(user: User, active: bool, *, actor: Actor, lapsed: bool = False) -> None:
    """Deactivating ends the account's sessions and tokens for good, so that reactivating revives none of them."""
    require_admin(actor)
    with changing() as change, _keeping_an_admin(user, actor):
        if (user.is_active, user.lapsed) == (active, lapsed):
            return
        user.is_active, user.lapsed = active, lapsed
        user.save(update_fields=["is_active", "lapsed"])
        if active:
            record_access(change, EventType.ACCOUNT_REACTIVATED, user, actor)
            return
        drop_sessions(sessions_of(user))
        tokens = user.tokens.filter(revoked_at=None).update(revoked_at=change.now)
        record_access(change, EventType.ACCOUNT_DEACTIVATED, user, actor, tokens_revoked=tokens)


def set_wants_email(user: User, wanted: bool, *, actor: Actor) -> None:
    require_owner_or_admin(user, actor)
    with changing() as change:
        if User.objects.filter(pk=user.pk, wants_email=not wanted).update(wants_email=wanted):
            turned = {"from": not wanted, "to": wanted}
            change.record(EventType.ACCOUNT_CHANGED, None, actor, account=user.username, wants_email=turned)


def set_password(user: User, password: str, *, actor: Actor, keep_session: str | None = None) -> None:
    require_owner_or_admin(user, actor)
    if user.subject:
        raise Forbidden(f"{user} logs in through single sign-on, and a password would get round it.")
    with _validating():
        validate_password(password, user)
    user.set_password(password)
    with changing() as change:
        user.save(update_fields=["password"])
        drop_sessions(sessions_of(user).exclude(session_key=keep_session))
        record_access(change, EventType.PASSWORD_CHANGED, user, actor)


def issue_token(user: User, *, can_decide: bool, actor: Actor, label: str = "") -> str:
    require_owner_or_admin(user, actor)
    if actor.user not in (None, user) and user.role != Role.SERVICE:
        raise Forbidden(f"A token would let you act as {user}. People make their own.")
    if not user.is_active:
        raise Forbidden(f"{user} is deactivated, so a token would not work.")
    if can_decide and not user.can_decide:
        raise Forbidden(f"{user} has the role {user.role}, which cannot decide.")
    jsondata.check(label, ("label",))
    if len(label) > LONGEST_LABEL:
        raise Invalid(f"Use {LONGEST_LABEL} characters at most.", field="label")
    secret, details = f"hitl_{secrets.token_urlsafe(32)}", {"can_decide": can_decide, "label": label}
    with changing() as change:
        token = Token.objects.create(user=user, digest=Token.digest_of(secret), hint=secret[:11], **details)
        change.record(EventType.TOKEN_CREATED, None, actor, id=token.pk, account=user.username, **details)
    return secret


def revoke_token(token: Token, *, actor: Actor) -> None:
    require_owner_or_admin(token.user, actor)
    with changing() as change:
        if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=change.now):
            record_access(change, EventType.TOKEN_REVOKED, token.user, actor, id=token.pk)


def revoke_session(session: UserSession, *, actor: Actor) -> None:
    require_owner_or_admin(session.user, actor)
    with changing() as change:
        if drop_sessions(UserSession.objects.filter(pk=session.pk)):
            record_access(change, EventType.SESSION_REVOKED, session.user, actor, address=session.ip)


def record_login(type: EventType, account: User | None, address: str | None, *, actor: Actor, **data: Any) -> None:
    with changing() as change:
        change.record(type, None, actor, account=account and account.username, address=address, **data)


def record_logout(user: User, session_key: str | None, address: str | None) -> None:
    with changing() as change:
        # Django deletes it a moment later, by when the sockets would have checked it and found it good.
        Session.objects.filter(session_key=session_key).delete()
        UserSession.objects.filter(session_key=session_key).delete()
        record_access(change, EventType.LOGIN_ENDED, user, Actor.of(user), address=address)


def sessions_of(user: User) -> QuerySet[Any]:
    return UserSession.objects.filter(user=user)  # type: ignore[no-any-return]


def drop_sessions(sessions: QuerySet[Any]) -> bool:
    Session.objects.filter(session_key__in=sessions.values("session_key")).delete()
    return bool(sessions.delete()[0])


def record_access(change: Change, type: EventType, user: User, actor: Actor, /, **data: Any) -> None:
    """Record a change to what an account may reach, and have every socket check its rights again."""
    change.record(type, None, actor, account=user.username, **data)
    change.notices.append(notices.of_access())


def require_owner_or_admin(user: User, actor: Actor) -> None:
    if actor.user != user:
        require_admin(actor)


def add_group(name: str, *, actor: Actor) -> None:
    require_admin(actor)
    with _validating(), changing() as change:
        if Group.objects.filter(name=_group_name(name)).exists():
            raise Invalid(f"There is already a group named {name!r}.")
        Group.objects.create(name=name)
        change.record(EventType.GROUP_CREATED, None, actor, group=name)


def remove_group(group: Group, *, actor: Actor) -> None:
    require_admin(actor)
    with changing() as change:
        if queue := group.queues.first():
            raise Invalid(f"The queue “{queue}” goes to {group}. Take the group out of the policy first.")
        members = sorted(User.objects.filter(groups=group).values_list("username", flat=True))
        group.delete()
        change.record(EventType.GROUP_REMOVED, None, actor, group=group.name, members=members)


def _group(name: str) -> Group:
    return Group.objects.get_or_create(name=_group_name(name))[0]


def _group_name(name: str) -> str:
    if not (0 < len(name) <= 150 and name.isprintable()):
        raise Invalid("A group's name has 1 to 150 printable characters.")
    return name


def _details(user: User) -> dict[str, Any]:
    return {"role": user.role, "email": user.email, "groups": sorted(user.groups.values_list("name", flat=True))}


@contextmanager
def _keeping_an_admin(user: User, actor: Actor) -> Iterator[None]:
    """Lock and reload the user. The admins are locked too, or two of them could remove each other at once."""
    admins = Q(role=Role.ADMIN, is_active=True)
    locked = User.objects.filter(admins | Q(pk=user.pk)).order_by("pk").select_for_update(no_key=True)
    others = [each for each in locked if each != user and each.can_log_in]
    user.refresh_from_db()
    was_the_last = user.is_admin and user.can_log_in and not others
    yield
    # Single sign-on is not held to this: whoever the provider has removed must not stay an admin.
    if actor.user and was_the_last and not (user.is_admin and user.is_active):
        raise Invalid(f"{user} is the last admin who can log in. Make someone else an admin first.")


@contextmanager
def _validating() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    except IntegrityError:
        raise Invalid("Someone else has just taken that name.") from None
