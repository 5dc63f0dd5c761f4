"""Keeping an answer for its sender alone. It may hold a token or a link, so it is encrypted.

The `secret` must have 128 random bits or more, and be stored nowhere on the server.
"""

import hmac
from base64 import urlsafe_b64encode
from contextlib import AbstractContextManager

from cryptography.fernet import Fernet

from hearthwatch.clock import HOUR
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import sealed_answers

LIFETIME = HOUR  # long enough to go back for a token, and short for a screen that others may use


def seal(db: Connection, secret: bytes, answer: bytes, now: int) -> None:
    sealed_answers.put(db, _id(secret), _cipher(secret).encrypt(answer), now, now + LIFETIME)


def unseal(db: Connection, secret: bytes, now: int) -> bytes | None:
    sealed = sealed_answers.get(db, _id(secret), now)
    return None if sealed is None else _cipher(secret).decrypt(sealed)


def one_at_a_time(db: Connection, secret: bytes) -> AbstractContextManager[None]:
    return sealed_answers.locked(db, _id(secret))


def _id(secret: bytes) -> bytes:
    return hmac.digest(secret, b"id", "sha256")


def _cipher(secret: bytes) -> Fernet:
    return Fernet(urlsafe_b64encode(hmac.digest(secret, b"key", "sha256")))
