"""Scans that the server has not yet kept: a folder with one upload in each file."""

import logging
from collections import deque
from pathlib import Path

from hearthwatch.errors import InputError
from hearthwatch.files.writing import write_atomically
from hearthwatch.protocols.messages import UPLOAD, Scan, Upload, decode, encode

MAX_BYTES = 128 * 2**20  # about two weeks of five scans a minute, of 30 access points
BATCH_BYTES = 256 * 2**10  # well under the 1 MiB that proxies commonly allow
DISK_BLOCK = 4096

_SUFFIX = ".v1.json"

log = logging.getLogger(__name__)


class UnsentScans:
    """Files are numbered, not dated, so that their order outlives a change of the clock."""

    def __init__(self, folder: Path, max_bytes: int = MAX_BYTES) -> None:
        self._folder, self._max_bytes = folder, max_bytes
        self._files = deque((file, _on_disk(file)) for file in sorted(folder.glob("[0-9]" * 12 + _SUFFIX)))

    def __len__(self) -> int:
        return len(self._files)

    def add(self, scans: list[Scan]) -> None:
        number = int(self._files[-1][0].name.removesuffix(_SUFFIX)) + 1 if self._files else 0
        file = self._folder / f"{number:012}{_SUFFIX}"
        write_atomically(file, encode(Upload(scans)))
        self._files.append((file, _on_disk(file)))
        while sum(size for _, size in self._files) > self._max_bytes:
            log.warning("the backlog is full: dropping its oldest scans")
            self.forget(1)

    def oldest(self) -> tuple[list[Scan], int]:
        """The scans of the next upload, and how many files to forget once it is kept."""
        scans: list[Scan] = []
        count = size = 0
        for file, on_disk in self._files:
            try:
                scans += decode(UPLOAD, file.read_bytes()).scans
            except (InputError, FileNotFoundError):
                log.warning(f"skipping {file.name}, which is damaged or gone")
            count, size = count + 1, size + on_disk
            if size >= BATCH_BYTES:
                break
        return scans, count

    def forget(self, count: int) -> None:
        for _ in range(count):
            self._files.popleft()[0].unlink(missing_ok=True)


def _on_disk(file: Path) -> int:
    return (file.stat().st_size // DISK_BLOCK + 1) * DISK_BLOCK
