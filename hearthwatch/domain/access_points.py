"""Access points as 48-bit keys, so that models and stored scans need no strings.

A BSSID is its own key, however it is spelled. Any other name is hashed.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hearthwatch.compiling import kernel
from hearthwatch.errors import InputError

KEY_BYTES = 6
# Stands for a satellite fix with no Wi-Fi about. It is a group address, which no access point can have.
OUTDOORS_KEY, OUTDOORS_DBM = 0x03_47_50_53_00_00, -40

_HEX_DIGITS = 2 * KEY_BYTES
_KEY_MASK = np.uint64((1 << 8 * KEY_BYTES) - 1)
_FNV_BASIS = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_SPACE, _COLON, _HYPHEN = b" :-"

# By byte: how many of a BSSID's digits it makes (too many, if it has no place in one), and its value.
_DIGITS, _VALUES = np.full(256, _HEX_DIGITS + 2), np.zeros(256, np.int64)
_DIGITS[list(b":-. ")] = 0
_DIGITS[list(b"0123456789abcdef")] = 1
_VALUES[list(b"0123456789abcdef")] = range(16)


def access_point_keys(names: Sequence[str]) -> NDArray[np.int64]:
    """One key for each name. Case, spaces, and a BSSID's separators and leading zeros make no difference."""
    return keys_in(spelled(names), len(names))


def spelled(names: Sequence[str]) -> bytes:
    """The names in lower case, each ended by a NUL: the form in which a kernel takes them."""
    text = ("\0".join(names) + "\0").lower().encode() if names else b""
    if text.count(0) != len(names):
        raise InputError("an access point's name holds a NUL character")
    return text


def access_point_name(key: int) -> str:
    """A name that reads back as the same key."""
    return int(key).to_bytes(KEY_BYTES).hex(":")


@kernel()
def keys_in(text: bytes, count: int) -> NDArray[np.int64]:
    """Read so many `spelled` names, each as a BSSID if it is one and else as its FNV-1a hash."""
    keys, at = np.empty(count, np.int64), 0
    for name in range(len(keys)):
        first, bssid, digits = at, 0, 0
        while text[at] != 0:
            digits += _DIGITS[text[at]]
            bssid = bssid << 4 * (_DIGITS[text[at]] & 1) | _VALUES[text[at]]
            at += 1
        if digits != _HEX_DIGITS:
            bssid = _unpadded(text, first, at)
        if bssid >= 0:
            keys[name] = bssid
        else:
            hashed = _FNV_BASIS
            for i in range(first, at):
                if text[i] != _SPACE:
                    hashed = (hashed ^ np.uint64(text[i])) * _FNV_PRIME
            keys[name] = np.int64(hashed & _KEY_MASK)
        at += 1
    return keys


@kernel()
def _unpadded(text: bytes, first: int, end: int) -> int:
    """The BSSID that six groups of one or two digits spell, such as 2:7:e:0:1a:b, or else -1."""
    bssid, group, digits, groups = 0, 0, 0, 1
    for at in range(first, end):
        byte = text[at]
        if _DIGITS[byte] == 1 and digits < 2:
            group, digits = group << 4 | _VALUES[byte], digits + 1
        elif (byte == _COLON or byte == _HYPHEN) and digits:  # noqa: SIM109
            bssid, group, digits, groups = bssid << 8 | group, 0, 0, groups + 1
        elif byte != _SPACE:
            return -1
    return bssid << 8 | group if digits and groups == KEY_BYTES else -1
