"""The data folder, which no other user of the machine may read."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

from hearthwatch.errors import InputError
from hearthwatch.settings import Settings


def private_folder(settings: Settings, name: str = ".") -> Path:
    folder = settings.data_folder / name
    try:
        settings.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot make {folder}: {error.strerror}. HEARTHWATCH_HOME names the data folder"
        ) from None
    return folder


def log_file(settings: Settings, name: str) -> Path:
    return private_folder(settings, "logs") / f"{name}.log"


def write_secret(path: Path, content: bytes) -> None:
    with _private_file(path) as file:
        file.write(content)


def new_private_file(path: Path) -> AbstractContextManager[IO[bytes]]:
    if os.path.lexists(path):
        raise InputError(f"cannot write {path}: {os.strerror(errno.EEXIST)}")
    return _private_file(path)


@contextmanager
def _private_file(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read it, and it takes its name only once it is whole and on the disk."""
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.part")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            try:
                yield file
                file.flush()
                os.fsync(file.fileno())
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
