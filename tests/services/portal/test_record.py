"""Who has looked at a resident."""

import pytest

from hearthwatch.clock import DAY, to_datetime
from hearthwatch.store.people import audit, households
from hearthwatch.store.people.accounts import Role

pytestmark = pytest.mark.caregivers


def looks_at(site, team, resident_id):
    return [entry.action for entry in audit.entries(site.db, team.id, 10, audit.Filter(resident_id))][::-1]


def test_a_list_is_a_look_at_those_on_it_and_at_nobody_else(site, team):
    robin, zoe = team.ids["resident_id"], households.add_resident(site.db, team.ids["home_id"], "Zoe")
    for path in ("/?find=zoe", "/alerts", "/api/v1/alerts"):
        team.caregiver.read(path)
    # Zoe has no alert, but the page of alerts offers her name as a filter.
    assert looks_at(site, team, zoe) == ["viewed the list of residents", "viewed the list of alerts"]
    assert looks_at(site, team, robin) == ["viewed the list of alerts", "read the list of alerts by the API"]


def test_a_list_that_refreshes_records_only_those_who_are_new_to_it(site, team):
    team.caregiver.read("/")
    zoe = households.add_resident(site.db, team.ids["home_id"], "Zoe")
    for _ in range(3):
        team.caregiver.read("/")
    for resident_id in (team.ids["resident_id"], zoe):
        assert looks_at(site, team, resident_id) == ["viewed the list of residents"]


def test_the_record_is_filtered_by_date_and_by_person(site, team):
    site.signed_in(site.add_account(team.id, Role.CAREGIVER, "Early Bird")).read("/")
    site.clock.ahead = 4 * DAY
    site.signed_in(site.add_account(team.id, Role.CAREGIVER, "Late Comer")).read("/")
    between = to_datetime(site.clock() - 2 * DAY).date()

    def who(query):
        page = team.administrator.read(team.path("/record?resident={resident_id}&") + query)
        assert "Who has looked at Robin" in page
        return [name for name in ("Early Bird", "Late Comer") if f"· {name}" in page]

    assert who("") == ["Early Bird", "Late Comer"]
    assert who(f"to={between}") == who("person=bird") == ["Early Bird"]
    assert who(f"from={between}") == ["Late Comer"]
    assert who(f"from={between}&person=bird") == who("person=%25") == []
