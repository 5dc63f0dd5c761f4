"""Choosing a password, and checking one no faster than a person would."""

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from hearthwatch.clock import MINUTE
from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import accounts, credentials

SHORTEST = 12
LONGEST = 256
ATTEMPTS_AN_ACCOUNT = 5  # in `credentials.ATTEMPT_WINDOW`
ATTEMPTS_AN_ADDRESS = 50  # a provider's whole office may share one

_HASHER = PasswordHasher()  # argon2id, with RFC 9106's profile for 64 MiB


class TooManyAttemptsError(InputError):
    pass


def hash_password(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(f"a password needs {SHORTEST} to {LONGEST} characters; a few words make a good one")
    return _HASHER.hash(password)


def check_password(db: Connection, email: str, password: str, address: str, now: int) -> None:
    """Raise `InputError` unless it is right. Call it outside a transaction, so that a failure is counted."""
    limits = {
        f"address {address}": ATTEMPTS_AN_ADDRESS,
        f"account {accounts.email_key(email)}": ATTEMPTS_AN_ACCOUNT,
    }
    # Counted before the slow check, or attempts made at once would all pass under the limit.
    if any(credentials.count_attempt(db, key, now) > limit for key, limit in limits.items()):
        wait = credentials.ATTEMPT_WINDOW // MINUTE
        raise TooManyAttemptsError(f"too many attempts have failed; try again in {wait} minutes")
    if not _matches(accounts.password_hash_of(db, email), password):
        raise InputError("that e-mail address and password do not match")
    for key in limits:
        credentials.uncount_attempt(db, key)


def _matches(password_hash: str | None, password: str) -> bool:
    if password_hash is None:
        _HASHER.hash(password)  # as slow as a real check, so that timing does not tell who has an account
        return False
    try:
        return _HASHER.verify(password_hash, password)
    except VerifyMismatchError:
        return False
