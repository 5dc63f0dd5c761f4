"""The data folder, which no other user of the machine may read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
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
    """Replace a file, all or nothing, with one that only its owner can read."""
    draft = path.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    with new_private_file(draft) as file:
        file.write(content)
    draft.replace(path)


@contextmanager
def new_private_file(path: Path) -> Iterator[IO[bytes]]:
    """A new file that only its owner can read. It ends up whole and on the disk, or else removed."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
