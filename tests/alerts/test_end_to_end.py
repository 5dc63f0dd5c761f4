"""From a watch's scans to a caregiver's answer, through real processes."""

import os
import re
import signal

import httpx
import numpy as np
import pytest
from msgspec.structs import replace

from hearthwatch.clock import HOUR, MINUTE, to_datetime, wall_clock
from hearthwatch.domain.stays import Stays
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.training import train_home_from
from hearthwatch.pipeline.transaction import Arrival, process_batch
from hearthwatch.protocols.messages import UPLOAD, ScanMessage
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.services.scheduler.jobs import catch_up
from hearthwatch.simulator import simulate_scans, simulate_survey, simulate_uploads
from hearthwatch.store.alerts import alerts


@pytest.fixture
def surveyed(db, new_family):
    def surveyed(**details):
        family = new_family(**details)
        train_home_from(db, family.home, simulate_survey(family.plan, 100), lambda: 0)
        return family

    return surveyed


def uploads(family, start, *visits):
    """What the watch sends during visits of a room and minutes each, ten minutes an upload."""
    ends = start + np.cumsum([minutes * MINUTE for _, minutes in visits])
    rooms = np.array([family.room(room) for room, _ in visits], np.int16)
    stays = Stays(np.append(start, ends[:-1]), ends, rooms)
    return list(simulate_uploads(simulate_scans(family.plan, stays), scans_per_upload=50))


def test_a_resident_stuck_in_the_bathroom_is_reported_escalated_and_acknowledged_though_the_notifier_dies(
    db, surveyed, settings, webhook, mailbox, eventually
):
    now = wall_clock()
    family = surveyed(timezone=f"Etc/GMT{to_datetime(now).hour - 12:+d}")  # where it is about noon
    family.contact("Anna", webhook.url("anna"))
    family.contact("Ben", mailbox.url)
    webhook.held.add("anna")
    settings = replace(settings, operator_url=webhook.url("operator"))

    with (
        running_platform(settings, services=("gateway", "notifier"), quiet=True) as platform,
        httpx.Client(base_url=settings.local_url, timeout=120) as client,
    ):
        for _, body in uploads(family, now - 90 * MINUTE, ("kitchen", 20), ("bathroom", 70)):
            client.post(
                "/v1/scans", content=body, headers={"Authorization": f"Bearer {family.token}"}
            ).raise_for_status()
        platform.add("scheduler", "scheduler")

        eventually(lambda: webhook.got("anna"), 300)
        os.kill(platform.pid("notifier"), signal.SIGKILL)  # with the message on its way
        webhook.held.clear()
        eventually(
            lambda: (
                db.execute("SELECT FROM deliveries WHERE purpose = 'alert' AND sent_at IS NOT NULL").rowcount
            )
        )
        assert [request["title"] for request in webhook.got("anna") if "bathroom" in request["message"]] == [
            "Urgent: Ada",
            "Urgent: Ada",
        ]

        db.execute("UPDATE alerts SET due_at = due_at - interval '10 minutes'")  # in place of waiting
        [mail] = eventually(lambda: [mail for mail in mailbox.messages if "Ada" in mail["Subject"]])
        link = re.search(r"http\S+", mail.get_content())[0]
        eventually(lambda: db.execute("SELECT FROM alert_events WHERE what = 'sent'").rowcount == 2)
        assert "bathroom" in client.get(link).text
        assert [alert.state for alert in alerts.list_alerts(db)] == ["open"]
        answer = {"answer": "acknowledge", "note": "On my way"}
        client.post(link, data=answer, headers={"Origin": settings.local_url})

    [alert] = alerts.list_alerts(db)
    assert (alert.kind, alert.state, alert.note) == ("long_stay", "acknowledged", "On my way")
    assert [(event.what, event.who) for event in alerts.events_of(db, alert.id)] == [
        ("raised", "Hearthwatch"),
        ("sent", "Anna"),
        ("sent", "Ben"),
        ("acknowledged", "Ben"),
    ]
    logs = "".join(path.read_text() for path in settings.data_folder.glob("logs/*.log"))
    assert not any(secret in logs for secret in ("Ada", "Anna", link[-32:]))


def process(family, sent, body):
    """As a processor that has just started."""
    message = ScanMessage(1, family.resident, family.watch, to_datetime(sent), UPLOAD.decode(body).scans)
    process_batch(family.db, ModelCache(), [Arrival(0, message)], sent)


def test_restarts_and_an_outage_during_a_stay_leave_one_stay_and_no_alert(db, surveyed, settings, noon):
    family = surveyed()
    for number, (sent, body) in enumerate(uploads(family, noon, ("bathroom", 50))):
        if number == 2:  # the processor is down, and the jobs go on
            catch_up(db, sent + 15 * MINUTE, settings)
        for _ in range(2):  # it stored the batch, and died before saying so
            process(family, sent, body)
        family.beat(sent)
        catch_up(db, sent, settings)
    assert db.execute("SELECT presence FROM stays").fetchall() == [(family.room("bathroom"),)]
    assert alerts.list_alerts(db) == []


def test_a_late_upload_fills_in_a_closed_day(db, surveyed, settings, noon):
    family = surveyed()
    sent = uploads(family, noon + 9 * HOUR, ("living room", 60), ("kitchen", 60), ("bedroom", 120))
    kitchen = f"SELECT minutes[23][{family.room('kitchen') + 4}] FROM days"
    for part, minutes in ((sent[:6] + sent[12:], 0), (sent[6:12], 60)):
        for upload in part:
            process(family, *upload)
        catch_up(db, noon + 13 * HOUR, settings)
        assert db.execute(kitchen).fetchall() == [(pytest.approx(minutes, abs=2),)]
