import json

import pytest

from hearthwatch.domain.positions import Position
from hearthwatch.protocols.device_reports import DeviceReport
from hearthwatch.protocols.messages import decode
from hearthwatch.protocols.traccar import FORWARDED
from tests.family import NOON
from tests.forwarding import forwarded


def read(**position):
    return decode(FORWARDED, json.dumps(forwarded("7000000001", NOON, **position)).encode()).report()


def test_a_position_gives_its_networks_fix_battery_and_steps():
    heard = {"02:00:00:00:00:0a": -60}
    report = read(rssi=heard, place=(51.5, -0.25), batteryLevel=40, steps=7, heartRate=70)
    assert report == DeviceReport(NOON, rssi=heard, position=Position(51.5, -0.25), battery=0.4, steps=7)


def test_the_old_fix_that_comes_with_a_heartbeat_is_no_position():
    assert read(place=(51.5, -0.25), fixed_at=NOON - 60_000) == DeviceReport(NOON)


def test_battery_is_per_cent_only_from_thinkrace():
    assert read(protocol="trv", battery=80).battery == 0.8
    assert read(protocol="minifinder2", battery=3.9).battery is None


@pytest.mark.parametrize(
    ("protocol", "alarm", "codes"),
    [
        ("trv", "sos", {"sos"}),
        ("trv", "lowBattery,fallDown", {"fallDown"}),
        ("trv", "somethingNew", {"somethingNew"}),
        ("trv", "lowBattery", set()),
        ("trv", "removing", {"takenOff"}),
        ("watch", "removing", {"removing"}),
        ("watch", "geofenceExit", {"geofenceExit"}),
    ],
)
def test_only_words_known_to_be_mild_are_no_alarm(protocol, alarm, codes):
    report = read(protocol=protocol, alarm=alarm)
    assert (report.alarm, report.codes) == (bool(codes), codes)


def test_an_odd_attribute_costs_only_itself():
    assert read(alarm="sos", steps="many", batteryLevel=255) == read(alarm="sos")
