"""An account's authenticator app, and the recovery codes that stand in for it."""

from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP

from reviews.actions.accounts import drop_sessions, record_access, require_owner_or_admin, sessions_of
from reviews.actions.actor import Actor
from reviews.actions.change import changing
from reviews.audit.vocabulary import EventType
from reviews.errors import Invalid
from reviews.models import User


def enable(user: User, secret: str, *, keep_session: str | None) -> list[str]:
    """Returns the recovery codes. The sessions that were opened without a code end."""
    with changing() as change:
        User.objects.select_for_update(no_key=True).get(pk=user.pk)
        if user.has_two_factor:
            raise Invalid("Two-factor login is already on for this account.")
        TOTP.activate(user, secret)
        codes = _new_codes(user)
        drop_sessions(sessions_of(user).exclude(session_key=keep_session))
        record_access(change, EventType.TWO_FACTOR_ENABLED, user, Actor.of(user))
    return codes


def disable(user: User, *, actor: Actor) -> None:
    require_owner_or_admin(user, actor)
    with changing() as change:
        if Authenticator.objects.filter(user=user).delete()[0]:
            # An admin does this for a lost phone, which may hold a session.
            if actor.user != user:
                drop_sessions(sessions_of(user))
            record_access(change, EventType.TWO_FACTOR_DISABLED, user, actor)


def renew_codes(user: User) -> list[str]:
    with changing() as change:
        codes = _new_codes(user)
        change.record(EventType.RECOVERY_CODES_RENEWED, None, Actor.of(user), account=user.username)
    return codes


def _new_codes(user: User) -> list[str]:
    Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).delete()
    return list(RecoveryCodes.activate(user).get_unused_codes())
