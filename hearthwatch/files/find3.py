"""FIND3's dumps: one fingerprint a line."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hearthwatch.domain.scans import Survey
from hearthwatch.errors import InputError
from hearthwatch.files import cells
from hearthwatch.files.lines import Source, name_of, read_lines
from hearthwatch.files.readings import report_impossible
from hearthwatch.files.scans import join_scans, survey_of
from hearthwatch.files.uploads import decode_lines
from hearthwatch.protocols.find3 import FINGERPRINT
from hearthwatch.protocols.messages import MAX_SCANS_PER_MESSAGE, Scan, Upload, encode, scans_of

_BYSTANDER = re.compile(r"(wifi|bluetooth)-([0-9a-f]{2}:){5}[0-9a-f]{2}")  # as passive scanning names one

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Dump:
    survey: Survey | None
    uploads: dict[str, bytearray]  # each device's other scans, as a file of uploads


def read_dump(sources: Iterable[Source]) -> Dump:
    """One family's files: FIND3 writes one of learning scans, and one of tracking scans."""
    labelled: list[Scan] = []
    rooms: list[str] = []
    uploads: dict[str, bytearray] = defaultdict(bytearray)
    for device, room, scan in _scans(sources):
        if room:
            labelled.append(scan)
            rooms.append(room)
        else:
            uploads[device] += encode(Upload([scan])) + b"\n"
    if not labelled and not uploads:
        raise InputError("the dump holds no Wi-Fi scans")
    return Dump(_survey(labelled, rooms) if labelled else None, dict(uploads))


def _scans(sources: Iterable[Source]) -> Iterator[tuple[str, str | None, Scan]]:
    families = set()
    for source in sources:
        file, skipped = name_of(source), 0
        for number, found in decode_lines(file, read_lines(source), FINGERPRINT):
            device = found.device.strip().lower()
            families.add(found.family.strip().lower())
            try:
                if len(families) > 1:
                    raise ValueError("this is a second family; import one at a time")
                if found.sensors.wifi is None or _BYSTANDER.fullmatch(device):
                    skipped += 1
                elif not found.time:
                    raise ValueError("the time `t` is missing")
                else:
                    yield device, found.room and cells.surveyed_room(found.room), found.scan(now=0)
            except ValueError as error:
                raise InputError(f"{file}, line {number}: {error}") from None
        if skipped:
            log.warning(f"{file}: left out {skipped:,} scans that have no Wi-Fi or are passive")


def _survey(labelled: list[Scan], rooms: list[str]) -> Survey:
    step = MAX_SCANS_PER_MESSAGE
    parts = [scans_of(labelled[start : start + step]) for start in range(0, len(labelled), step)]
    report_impossible("the survey", sum(dropped for _, dropped in parts))
    return survey_of(join_scans(scans for scans, _ in parts), rooms)
