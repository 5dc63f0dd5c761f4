"""A `bytea[]` parameter, written at once. psycopg's own arrays ask each element for its type."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.adapt import Dumper
from psycopg.pq import Format

_BYTEA = psycopg.postgres.types["bytea"]
# Dimensions, whether any is null, the elements' type, how many, first index.
_HEADER = struct.Struct("!iiIii")


@dataclass(frozen=True, slots=True)
class ByteaArray:
    elements: Sequence[Any]  # bytes, and never None


class ByteaArrayDumper(Dumper):
    format, oid = Format.BINARY, _BYTEA.array_oid

    def dump(self, obj: ByteaArray) -> bytes:
        header = _HEADER.pack(1, 0, _BYTEA.oid, len(obj.elements), 1)
        return b"".join([header, *[len(element).to_bytes(4) + element for element in obj.elements]])
