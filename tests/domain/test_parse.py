"""The parsers of what people type."""

from datetime import date, time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearthwatch.domain import parse
from hearthwatch.domain.presence import RoomKind
from hearthwatch.errors import FieldError

PARSERS = (
    parse.line,
    parse.whole_number,
    parse.day,
    parse.time_of_day,
    parse.ends_of_hours,
    parse.time_zone,
    parse.email,
    parse.phone,
    parse.rooms,
)


@pytest.mark.parametrize("typed", ["22.30-7.30", "22:30 - 07:30", "22:30\u201307:30", "22.30 to 7:30:00"])
def test_hours_are_read_however_they_are_written(typed):
    assert parse.hours(*parse.ends_of_hours(typed, "hours")) == (time(22, 30), time(7, 30))


@pytest.mark.parametrize("typed", ["", "22:00", "22.3-7.3", "10pm-7am", "22-7-8", "24:30-7", "-"])
def test_hours_that_could_be_misread_are_refused(typed):
    with pytest.raises(FieldError, match="“hours” must be hours such as"):
        parse.ends_of_hours(typed, "hours")


@given(st.times(), st.sampled_from(":."))
def test_every_minute_of_the_day_reads_back(at, mark):
    assert parse.time_of_day(f"{at.hour}{mark}{at.minute:02}", "at") == time(at.hour, at.minute)


@given(st.text() | st.text("0123456789:.-@/ ²"), st.sampled_from(PARSERS))
def test_whatever_is_refused_is_refused_in_the_name_of_its_field(typed, parser):
    refused = "answer"
    try:
        parser(typed, "answer")
    except FieldError as error:
        refused = error.field
    assert refused == "answer"


def test_other_values_are_read_as_people_type_them():
    assert parse.day(" 2027-01-31", "until") == date(2027, 1, 31)
    assert parse.choice(" Kitchen", "kind", RoomKind) is RoomKind.KITCHEN
    assert parse.rooms("Study, dining room;\n", "rooms") == ["study", "dining room"]
    assert parse.comparable("Pat  O\u2019Neil") == parse.comparable("pat o'neil")
