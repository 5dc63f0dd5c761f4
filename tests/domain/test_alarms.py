import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearthwatch.domain.alarms import Meaning, TaughtCodes, meaning_of
from hearthwatch.domain.positions import Position

UNTRIED = TaughtCodes()
USUAL = TaughtCodes(frozenset({"16"}), frozenset({"20"}))
OTHER_MAKER = TaughtCodes(frozenset({"18"}), frozenset({"22"}))
CODES = st.frozensets(st.sampled_from(["16", "17", "18", "20", "21", "22"]))


@pytest.mark.parametrize(
    ("codes", "taught", "battery", "meaning"),
    [
        ("16 17", UNTRIED, 0.1, Meaning.BUTTON),
        ("21", UNTRIED, 0.9, Meaning.FALL),
        ("20", UNTRIED, 0.9, Meaning.UNEXPLAINED),
        ("17", UNTRIED, 0.1, Meaning.UNEXPLAINED),
        ("", USUAL, 0.1, Meaning.UNEXPLAINED),
        ("20", USUAL, 0.9, Meaning.TAKEN_OFF),
        ("takenOff", UNTRIED, 0.9, Meaning.TAKEN_OFF),
        ("20 21", USUAL, 0.9, Meaning.FALL),
        ("17", USUAL, 0.1, Meaning.LOW_BATTERY),
        ("17", USUAL, 0.9, Meaning.UNEXPLAINED),
        ("18", OTHER_MAKER, 0.9, Meaning.BUTTON),
        ("22", OTHER_MAKER, 0.9, Meaning.TAKEN_OFF),
        ("20", OTHER_MAKER, 0.9, Meaning.UNEXPLAINED),
    ],
)
def test_an_alarm_means_what_this_watch_was_seen_to_mean_by_it(codes, taught, battery, meaning):
    assert meaning_of(frozenset(codes.split()), taught, battery) is meaning


@given(CODES, CODES, CODES, st.floats(0, 1))
def test_nothing_that_is_taught_silences_the_button(button, taken_off, others, battery):
    codes = button | others if button else button
    assert meaning_of(codes, TaughtCodes(button, taken_off), battery).is_call


def test_distances_hold_across_the_date_line():
    assert Position(60, 179.999).metres_from(Position(60, -179.999)) == pytest.approx(111, abs=1)
