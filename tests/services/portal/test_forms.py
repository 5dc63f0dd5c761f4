"""What every form does alike."""

import re

import pytest

from .people import words

pytestmark = pytest.mark.caregivers

RESIDENT = "/residents/{resident_id}"


@pytest.mark.parametrize(
    ("path", "fields", "said"),
    [
        (RESIDENT + "/rules", {"bathroom_minutes": "5"}, "“Longest stay in a bathroom, in minutes” must be"),
        (RESIDENT + "/details", {"name": " "}, "“Resident\u2019s name” is empty."),
        (RESIDENT + "/charging", {"room": "bedroom", "from": "22:00"}, "“Until” must be a time of day"),
        ("/homes/{home_id}/time-zone", {"time_zone": "Mars"}, "“Time zone” cannot be used"),
    ],
)
def test_an_error_stands_by_its_field_under_the_label_that_the_form_shows(team, path, fields, said):
    answer = team.administrator.submit(team.path(path), **fields)
    assert answer.status_code == 400
    assert said in words(answer)
    assert len(re.findall("aria-invalid", answer.text)) == 1
