"""Choosing a password, and checking one no faster than a person would."""

from collections.abc import Mapping
from typing import TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from hearthwatch.clock import MINUTE
from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import accounts, credentials
from hearthwatch.store.people.accounts import Account

SHORTEST = 12
LONGEST = 256
ATTEMPTS_AN_ACCOUNT = 5  # in `credentials.ATTEMPT_WINDOW`
ATTEMPTS_AN_ADDRESS = 50  # a provider's whole office may share one

Whose = TypeVar("Whose", int, str)  # an account's id, or an address that has none

_HASHER = PasswordHasher()  # argon2id, with RFC 9106's profile for 64 MiB


class TooManyAttemptsError(InputError):
    def __init__(self) -> None:
        wait = credentials.ATTEMPT_WINDOW // MINUTE
        super().__init__(f"too many attempts have failed; try again in {wait} minutes")


def hash_password(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(f"a password needs {SHORTEST} to {LONGEST} characters; a few words make a good one")
    return _HASHER.hash(password)


def set_password(db: Connection, account_id: int, password: str) -> None:
    """It ends all that the old one opened, and forgives the wrong guesses at it."""
    accounts.set_password_hash(db, account_id, hash_password(password))
    credentials.forget_attempts(db, _key(account_id))


def check_password(db: Connection, email: str, password: str, address: str, now: int) -> list[int]:
    """The accounts that it opens, or else `InputError`. Outside a transaction, so that failures count."""
    hashes = accounts.password_hashes(db, email)
    if not hashes:  # throttled as an account is, so that the answer does not tell them apart
        _opened(db, {accounts.email_key(email): None}, password, address, now)
    elif opened := _opened(db, hashes, password, address, now):
        return opened
    raise InputError("that e-mail address and password do not match")


def check_own_password(db: Connection, account: Account, password: str, address: str, now: int) -> None:
    own = accounts.password_hashes(db, account.email).get(account.id)
    if not _opened(db, {account.id: own}, password, address, now):
        raise InputError("that is not your password")


def count_attempt(db: Connection, key: str, limit: int, now: int) -> None:
    """Before the slow check, or attempts made at once would all pass under the limit."""
    if credentials.count_attempt(db, key, now) > limit:
        raise TooManyAttemptsError


def _opened(
    db: Connection, hashes: Mapping[Whose, str | None], password: str, address: str, now: int
) -> list[Whose]:
    """Each account counts its own failures: having one in another team gives no free guesses at this one."""
    count_attempt(db, f"address {address}", ATTEMPTS_AN_ADDRESS, now)
    allowed = [one for one in hashes if credentials.count_attempt(db, _key(one), now) <= ATTEMPTS_AN_ACCOUNT]
    if not allowed:
        raise TooManyAttemptsError
    opened = [one for one in allowed if _matches(hashes[one], password)]
    for one in opened:
        credentials.uncount_attempt(db, _key(one))
    if opened:
        credentials.uncount_attempt(db, f"address {address}")
    return opened


def _key(whose: int | str) -> str:
    return f"account {whose!r}"  # quoted, so that typing a number for an address locks no account


def _matches(password_hash: str | None, password: str) -> bool:
    if password_hash is None:
        _HASHER.hash(password)  # as slow as a real check, so that timing does not tell who has an account
        return False
    try:
        return _HASHER.verify(password_hash, password)
    except VerifyMismatchError:
        return False
