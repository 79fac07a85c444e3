import secrets

from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from reviews.actions.actor import Actor
from reviews.actions.change import changing
from reviews.audit.vocabulary import EventType
from reviews.errors import Forbidden, Invalid
from reviews.live import notices
from reviews.models import Token, User


def add_user(name: str, role: str, *, groups: list[str], password: str | None, actor: Actor) -> User:
    """With no password, the account works only through tokens."""
    user = User(username=name, role=role)
    user.set_password(password)
    try:
        if User.objects.filter(username__iexact=name).exists():
            raise ValidationError(f"There is already an account named {name!r}.")
        user.full_clean()
        if password is not None:
            validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    with changing() as change:
        user.save()
        user.groups.set(Group.objects.get_or_create(name=group)[0] for group in groups)
        change.record(EventType.ACCOUNT_CREATED, None, actor, account=user.username, role=role, groups=groups)
    return user


def issue_token(user: User, *, can_decide: bool, actor: Actor) -> str:
    if can_decide and not user.can_decide:
        raise Forbidden(f"{user} has the role {user.role}, which cannot decide.")
    secret = f"hitl_{secrets.token_urlsafe(32)}"
    with changing() as change:
        token = Token.objects.create(user=user, digest=Token.digest_of(secret), hint=secret[:11], can_decide=can_decide)
        change.record(EventType.TOKEN_CREATED, None, actor, id=token.pk, account=user.username, can_decide=can_decide)
    return secret


def revoke_token(token: Token, *, actor: Actor) -> None:
    if actor.user and not actor.user.is_admin and actor.user != token.user:
        raise Forbidden("Only an admin can revoke another account's token.")
    with changing() as change:
        if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=change.now):
            change.record(EventType.TOKEN_REVOKED, None, actor, id=token.pk, account=token.user.username)
            change.notices.append(notices.of_access())


def record_login(type: EventType, account: User | None, address: str | None, *, actor: Actor) -> None:
    with changing() as change:
        change.record(type, None, actor, account=account and account.username, address=address)
