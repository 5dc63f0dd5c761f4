from contextlib import suppress
from datetime import timedelta
from importlib.resources import files

import jsonschema
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from hearthwatch.clock import to_datetime, to_millis
from hearthwatch.domain.access_points import access_point_keys, access_point_name
from hearthwatch.errors import InputError
from hearthwatch.protocols.messages import (
    MESSAGE,
    UPLOAD,
    Heartbeat,
    Scan,
    ScanMessage,
    decode,
    encode,
    scans_of,
)
from hearthwatch.protocols.packing import (
    entries_of,
    pack_entries,
    unpack_entries,
    unpack_reported,
    unpack_scans,
)
from hearthwatch.schemas.generate import generated, message_schema
from hearthwatch.store.migrations import applied_versions, has_timescale, migrate, migrations
from hearthwatch.topic import PackedUpload, compact, from_bytes, to_bytes, unpack
from tests.household import START

maybe = st.none() | st.booleans()
scans = st.builds(
    Scan,
    time=st.integers(START, START + 599_999).map(to_datetime),
    rssi=st.none()
    | st.dictionaries(
        st.integers(0, 2**48 - 1).map(access_point_name),
        st.integers(-127, -5).filter(lambda dbm: dbm != -100),
    ),
    battery=st.none() | st.integers(0, 200).map(lambda step: step / 200),
    charging=maybe,
    worn=maybe,
    steps=st.none() | st.integers(0, 2**31 - 1),
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("2024-03-04T00:00:00Z"),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["scans", "time", "rssi", "sent", "a"]), inner)
    ),
)


@given(st.binary(min_size=6, max_size=6), st.sampled_from(":-"))
def test_a_bssid_without_its_leading_zeros_is_the_same(bssid, separator):
    assert access_point_keys([separator.join(f"{byte:X}" for byte in bssid)]) == [int.from_bytes(bssid)]


def test_spellings_of_one_access_point_are_one():
    same = access_point_keys(["AA-BB-CC-00-00-01", "aa:bb:cc:00:00:01", " aabb.cc00.0001 ", "AABBCC000001"])
    assert set(same) == {0xAABBCC000001}
    assert len(set(access_point_keys(["ap1", " AP1", "ap2", "Küche", "KÜCHE", "aa:bb:cc:00:00"]))) == 4
    assert len(set(access_point_keys(["1:2:3:4:5:6", "1:2:3:4:5:", "1:2:3:4:5:006", "1:2:3:4:5:6:7"]))) == 4


@given(st.lists(scans, min_size=1, max_size=8, unique_by=lambda scan: scan.time))
def test_packed_scans_read_back_whole(reported):
    reported.sort(key=lambda scan: scan.time)
    entries, _ = entries_of(reported)
    arrays, packed = entries.scans, pack_entries(entries)
    assert (unpack_entries(arrays.times[0], packed).status == entries.status).all()
    assert unpack_reported(arrays.times[0], packed) == reported
    assert unpack_scans(arrays.times[0], packed).off_wrist.tolist() == [
        scan.off_wrist for scan in reported if scan.rssi is not None
    ]


@given(st.lists(scans, min_size=1, max_size=4), st.lists(st.integers(0, 1500), min_size=4, max_size=4))
def test_a_message_crosses_the_topic_with_every_scan(reported, microseconds):
    moved = [
        replace(s, time=s.time + timedelta(microseconds=us))
        for s, us in zip(reported, microseconds, strict=False)
    ]
    message = ScanMessage(1, 7, 12, to_datetime(START), moved, to_datetime(START + 5))
    carried = from_bytes(to_bytes(compact(message)))
    if isinstance(carried, PackedUpload):
        to_the_millisecond = [replace(scan, time=to_datetime(to_millis(scan.time))) for scan in moved]
        assert unpack(carried) == replace(message, scans=to_the_millisecond)
    else:
        assert carried == message


def test_scans_of_one_millisecond_are_not_packed_together():
    twins = [Scan(to_datetime(START) + timedelta(microseconds=us), {}) for us in (1, 2)]
    assert isinstance(compact(ScanMessage(1, 7, 12, to_datetime(START), twins)), ScanMessage)


def test_the_first_packed_message_still_opens():
    value = bytes.fromhex("02 97 07 0c cd07d0 c0 cd03e8 00 c414 01010001000000 000000000964 010000ccbbaa d0")
    scan = Scan(to_datetime(1000), {"aa:bb:cc:00:00:01": -48}, 0.5, True, False)
    assert unpack(from_bytes(value)) == ScanMessage(1, 7, 12, to_datetime(2000), [scan])
    assert to_bytes(compact(unpack(from_bytes(value)))) == value


@given(st.lists(scans, min_size=1, max_size=1), st.integers(0, 60), st.binary(max_size=3), st.integers(0, 3))
def test_a_damaged_packed_message_is_read_or_refused(reported, at, inserted, removed):
    value = to_bytes(compact(ScanMessage(1, 7, 12, to_datetime(START), reported)))
    with suppress(ValueError, OverflowError):  # which the pipeline sets aside
        message = unpack(from_bytes(value[:at] + inserted + value[at + removed :]))
        assert decode(MESSAGE, encode(message)) == message


def test_the_first_stored_format_still_opens():
    stored = bytes.fromhex("01 0100 01000000  00000000 09 64  010000ccbbaa  d0")
    assert unpack_reported(START, stored) == [
        Scan(to_datetime(START), {"aa:bb:cc:00:00:01": -48}, 0.5, True, False)
    ]


@given(st.binary() | json_values.map(encode))
def test_any_body_is_read_or_refused_with_a_reason(body):
    try:
        upload = decode(UPLOAD, body)
    except InputError as error:
        reason = str(error)
        assert reason
    else:
        assert len(scans_of(upload.scans)[0]) == len(upload.scans)


@pytest.mark.parametrize("decoder", [UPLOAD, MESSAGE])
def test_deep_nesting_is_refused(decoder):
    with pytest.raises(InputError):
        decode(decoder, b'{"scans":' + b"[" * 1_000_000)


@given(st.lists(scans, min_size=1, max_size=2))
def test_messages_match_the_published_schema(reported):
    for message in (ScanMessage(1, 1, 1, to_datetime(START), reported), Heartbeat(1, to_datetime(START), 4)):
        jsonschema.Draft202012Validator(message_schema()).validate(msgspec.json.decode(encode(message)))
        assert decode(MESSAGE, encode(message)) == message


def test_the_published_schemas_are_current():
    for name, content in generated().items():
        assert (files("hearthwatch.schemas") / name).read_bytes() == content, "run `make generate`"


def test_migrating_again_changes_nothing_and_a_newer_database_is_refused(db):
    migrate(db)
    assert applied_versions(db) == set(migrations())
    db.execute("INSERT INTO migrations (version) VALUES (9999)")
    with pytest.raises(InputError, match="upgrade Hearthwatch"):
        migrate(db)


def test_uploads_are_a_hypertable(db):
    if not has_timescale(db):
        pytest.skip("this server is plain PostgreSQL")
    assert ("uploads",) in db.execute("SELECT hypertable_name FROM timescaledb_information.hypertables")
