"""A second factor: six digits from an authenticator app (TOTP, RFC 6238)."""

import re

import pyotp

from hearthwatch.actions.actor import Actor
from hearthwatch.actions.passwords import check_own_password, count_attempt
from hearthwatch.clock import SECOND
from hearthwatch.errors import FieldError, InputError
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import accounts, credentials
from hearthwatch.store.people.accounts import Account
from hearthwatch.store.people.credentials import Kind

STEP = 30 * SECOND  # for which a code is shown; apps assume it
STEPS_OUT = 1  # either way, for a phone's clock and for slow typing
ATTEMPTS = 5  # in `credentials.ATTEMPT_WINDOW`

_SECRET = re.compile("[A-Z2-7]{32}")  # 160 bits


def kept_or_new_secret(kept: str) -> str:
    return kept if _SECRET.fullmatch(kept) else pyotp.random_base32()


def link_for_app(account: Account, secret: str) -> str:
    """What the QR code holds."""
    return pyotp.TOTP(secret).provisioning_uri(
        name=f"{account.email} ({account.team})", issuer_name="Hearthwatch"
    )


def turn_on(
    db: Connection, actor: Actor, account: Account, secret: str, code: str, password: str, address: str
) -> str:
    """Keep the secret if `code` shows that the app has it. Call it outside a transaction.

    Ends every session and API token that the password alone opened, and gives a new session's token.
    """
    if account.has_second_factor:
        raise InputError("you have a second factor already")
    if not _SECRET.fullmatch(secret):
        raise InputError("that form is out of date; scan the new QR code")
    step = _step_of(secret, code, actor.now)
    check_own_password(db, account, password, address, actor.now)
    with db.transaction():
        accounts.set_second_factor(db, account.id, secret, step)
        credentials.revoke_all(db, Kind.API, account.id)
        actor.record(db, account.team_id, "turned on their second factor")
        return credentials.replace(db, Kind.SESSION, account.id, actor.now)


def turn_off(db: Connection, actor: Actor, account: Account, password: str, address: str) -> None:
    """Where one is required, they must then set up another. Call it outside a transaction."""
    check_own_password(db, account, password, address, actor.now)
    with db.transaction():
        accounts.set_second_factor(db, account.id, None, None)
        actor.record(db, account.team_id, "turned off their second factor")


def require(db: Connection, actor: Actor, team_id: int, required: bool) -> None:
    """Whoever lacks one can then do nothing but set it up, and answer alerts by their links."""
    if required and actor.account_id and not accounts.get_account(db, actor.account_id).has_second_factor:
        raise InputError("turn on your own second factor first, on your Account page")
    with db.transaction():
        accounts.require_second_factor(db, team_id, required)
        actor.record(db, team_id, f"made a second factor {'required' if required else 'optional'}")


def check_code(db: Connection, account_id: int, code: str, now: int) -> None:
    """Raise unless it is right and unused. Call it outside a transaction, so that a failure is counted."""
    secret = accounts.totp_secret_of(db, account_id)
    if secret is None:
        return
    key = f"code {account_id}"
    count_attempt(db, key, ATTEMPTS, now)
    if not accounts.use_totp_step(db, account_id, _step_of(secret, code, now)):
        raise FieldError("code", "has been used already; wait for the app's next one")
    credentials.uncount_attempt(db, key)


def _step_of(secret: str, code: str, now: int) -> int:
    for step in range(now // STEP - STEPS_OUT, now // STEP + STEPS_OUT + 1):
        if pyotp.utils.strings_equal(pyotp.TOTP(secret).generate_otp(step), "".join(code.split())):
            return step
    raise FieldError("code", "is not the one that the app shows now")
