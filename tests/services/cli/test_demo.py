from types import SimpleNamespace

from hearthwatch.alerts.lifecycle import raise_alert
from hearthwatch.clock import DAY, HOUR
from hearthwatch.services.cli.demo import _demo_settings, _print_resident
from hearthwatch.store.people import households

MIDNIGHT = 20_820 * DAY  # 2 January 2027


def test_the_demo_dates_an_alert_as_the_portal_does_and_marks_one_that_was_found_late(db, capsys):
    home = households.add_home(db, households.ensure_team(db, "Demo"), "Simulated", "UTC")
    resident = households.add_resident(db, home, "Simulated")
    began, raised, ended, now = (MIDNIGHT + hours * HOUR for hours in (1, 2, 3, 9))
    raise_alert(db, resident, "long_stay", "urgent", "Over.", began, now, raised_at=raised, ended_at=ended)
    raise_alert(db, resident, "silence", "urgent", "Still so.", ended, now)
    _print_resident(db, SimpleNamespace(id=resident, name="Simulated", story="has two alerts"))
    assert capsys.readouterr().out.splitlines()[-2:] == [
        "Alert, 2027-01-02 02:00, long_stay (digest, found late): Over.",
        "Alert, 2027-01-02 09:00, silence (urgent): Still so.",
    ]


def test_the_demo_never_takes_the_port_to_which_real_watches_upload(private_settings, monkeypatch):
    monkeypatch.setenv("HEARTHWATCH_PORT", str(private_settings.port))
    with _demo_settings() as before_any_installation:
        assert before_any_installation.port == private_settings.port
    monkeypatch.setenv("HEARTHWATCH_DATABASE_URL", "postgresql://127.0.0.1/real")
    with _demo_settings() as beside_one:
        assert (beside_one.port != private_settings.port, beside_one.database_url) == (True, None)
