"""Which alerts are passed on to Home Assistant."""

from hearthwatch.alerts.lifecycle import raise_alert
from hearthwatch.clock import DAY, MINUTE
from hearthwatch.store.alerts.alerts import add_called_off
from hearthwatch.store.reports import sharing
from tests.household import START, move_in


def test_an_alert_that_was_called_off_is_not_passed_on(db):
    resident_id = move_in(db).resident_id
    add_called_off(db, resident_id, "They took some steps.", START, START + MINUTE)
    raised = raise_alert(db, resident_id, "battery", "digest", "The battery is low.", START, START)
    assert [alert.id for alert in sharing.alerts(db, [resident_id], START - DAY)] == [raised]
