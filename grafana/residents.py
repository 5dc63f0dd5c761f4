"""Residents: who needs a call, why, and who is on it."""

from grafana_foundation_sdk.builders import dashboard, stat, table
from grafana_foundation_sdk.models.common import BigValueTextMode

from .panels import CLEAR, DATABASE, GREY, Sql, board, listing, numbers, settings, steps, words

STATUSES = {
    "urgent": ("Urgent", "red"),
    "in_hand": ("Urgent, in hand", "orange"),
    "monitoring_down": ("Monitoring stopped", "red"),
    "not_protected": ("Not protected", "orange"),
    "no_data": ("No data", "yellow"),
    "to_review": ("To review", "yellow"),
    "off_wrist": ("Watch not worn", GREY),
    "paused": ("Paused", GREY),
    "learning": ("Still learning", "blue"),
    "calm": ("No alerts", "green"),
}
NOT_ROOMS = {
    "unknown": ("At home, room unknown", "light-purple"),
    "away": ("Away", "dark-purple"),
    "off_wrist": ("Watch not worn", GREY),
    "no_data": ("No data", CLEAR),
}

_HIDDEN = settings({"hidden": True, "hideFrom.viz": True})  # as Grafana 11 and 12 spell it


def residents() -> dashboard.Dashboard:
    link = {
        "title": "Open their dashboard",
        "url": "/d/hearthwatch-resident-${__data.fields.zone}?var-resident=${__data.fields.id}",
    }
    everyone = triage("By need", "true", height=22).override_by_name("Resident", settings(links=[link]))
    return board("Residents", "Everyone in the team's care, by need.", [_counts(), everyone])


def triage(title: str, condition: str, height: int) -> table.Panel:
    query = f"""
        SELECT name AS "Resident", status AS "Status", reason AS "Why", handled_by AS "On it",
               presence AS "Where", to_char(team.local_time(since, timezone), 'Dy HH24:MI') AS "Since",
               extract(epoch FROM scan_age)::float8 AS "Last scan", last_presence AS "Last seen",
               open_alerts AS "Open alerts", battery AS "Battery",
               resident_id::text AS id, left(encode(sha256(convert_to(timezone, 'UTF8')), 'hex'), 8) AS zone
        FROM team.triage() WHERE {condition} ORDER BY need, name"""
    coloured = {"cellOptions": {"type": "color-background", "mode": "basic"}, "width": 170}
    return (
        listing(title, query, height)
        .description("Times of day are the home's.")
        .override_by_name("Status", settings(coloured, mappings=words(STATUSES)))
        .override_by_name("Why", settings({"minWidth": 380, "wrapText": True, "inspect": True}))
        .override_by_regexp("/^(Where|Last seen)$/", settings(mappings=words(NOT_ROOMS)))
        .override_by_name(
            "Last scan", settings(unit="dtdurations", displayName="Age of last scan", noValue="Never")
        )
        .override_by_name("Battery", settings(unit="percentunit", decimals=0, noValue="Not reported"))
        .override_by_regexp("/^(id|zone)$/", _HIDDEN)
    )


def _counts() -> stat.Panel:
    query = """
        SELECT count(*) FILTER (WHERE urgent_alerts > 0) AS "Urgent",
               count(*) FILTER (WHERE monitoring_down) AS "Monitoring stopped",
               count(*) FILTER (WHERE status = 'not_protected') AS "Not protected",
               count(*) FILTER (WHERE status = 'no_data') AS "No data",
               count(*) FILTER (WHERE status = 'to_review') AS "To review",
               count(*) AS "Residents"
        FROM team.triage()"""
    return (
        numbers("Now")
        .datasource(DATABASE)
        .with_target(Sql(query))
        .text_mode(BigValueTextMode.VALUE_AND_NAME)
        .thresholds(steps("text", (1, "orange")))
        .override_by_regexp("/^(Urgent|Mon.*)$/", settings(thresholds=steps("text", (1, "red")).build()))
        .override_by_name("Residents", settings(thresholds=steps("text").build()))
        .span(24)
    )
