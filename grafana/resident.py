"""Resident: one person's day, weeks and alerts. It is in UTC here, and is copied for each home time zone."""

from grafana_foundation_sdk.builders import barchart, common, dashboard, statetimeline, table, timeseries
from grafana_foundation_sdk.models import common as enums
from grafana_foundation_sdk.models.dashboard import (
    DashboardLinkType,
    DashboardRegexMapOptions,
    FieldColorModeId,
    RegexMap,
    ValueMapping,
    ValueMappingResult,
    VariableRefresh,
)

from .panels import CLEAR, DATABASE, GREY, Sql, board, fixed, legend, lines, listing, settings, steps
from .residents import NOT_ROOMS, triage

KINDS = {
    "bedroom": "blue",
    "bathroom": "light-green",
    "kitchen": "orange",
    "living": "yellow",
    "other": "dark-green",
    "unknown": NOT_ROOMS["unknown"][1],
    "away": NOT_ROOMS["away"][1],
}

# Each measure's title, and what it tells.
MEASURES = {
    "rise_time": ("Getting up", "When the night ended."),
    "bedtime": ("Going to bed", "When the night began. 25 h is one in the morning."),
    "peak_time": ("Most active time", "The peak of a 24-hour wave fitted to the past week."),
    "stability": ("Interdaily stability", "How alike the past week's days were, from 0 to 1."),
    "variability": ("Intradaily variability", "How broken up rest and activity were. Higher is more broken."),
    "regularity": ("Regularity", "How often rest and activity recurred 24 hours later, up to 100."),
    "relative_amplitude": ("Relative amplitude", "The contrast between day and night, from 0 to 1."),
    "m10": ("Most active 10 hours", "Room changes an hour."),
    "l5": ("Least active 5 hours", "Room changes an hour."),
}
TIMES_OF_DAY = ("rise_time", "bedtime", "peak_time")

_WHO = "nullif(${resident:sqlstring}, '')::integer"
_WHO_AND_WHEN = f"{_WHO}, $__timeFrom(), $__timeTo()"
_ZONE = "${zone:sqlstring}"
_NOON = f"(date + time '12:00') AT TIME ZONE {_ZONE}"


def resident() -> dashboard.Dashboard:
    panels = [
        triage("Now", f"resident_id = {_WHO}", height=5),
        _timeline(),
        _by_hour("Today", "today_minutes"),
        _by_hour("The usual day", "usual_minutes"),
        _actogram(),
        _room_time(),
        *map(_trend, MEASURES),
        _alerts(),
    ]
    back = (
        dashboard.DashboardLink("All residents").type(DashboardLinkType.LINK).url("/d/hearthwatch-residents")
    )
    back.build().placement = None  # type: ignore[assignment]  # the SDK's default hides it in a menu
    return (
        board("Resident", "One resident's day, weeks and alerts, on their home's clock.", panels)
        .timezone("utc")
        .time("now-30d", "now")
        .link(back)
        .with_variable(dashboard.ConstantVariable("zone").value("UTC").allow_custom_value(False))
        .with_variable(_chooser())
        .annotation(_alert_marks())
    )


def _chooser() -> dashboard.QueryVariable:
    # Grafana drops an option whose text another has, so namesakes are told apart.
    query = f"""SELECT CASE WHEN count(*) OVER (PARTITION BY name) = 1 THEN name
                            ELSE format('%s (%s, no. %s)', name, home, resident_id) END AS __text,
                       resident_id AS __value
                FROM team.triage() WHERE timezone = {_ZONE} ORDER BY 1"""
    return (
        dashboard.QueryVariable("resident")
        .label("Resident")
        .datasource(DATABASE)
        .query(query)
        .refresh(VariableRefresh.ON_DASHBOARD_LOAD)
        .allow_custom_value(False)
    )


def _timeline() -> statetimeline.Panel:
    # The second time ends each state, so that the last is not drawn on to the edge.
    query = f"""
        SELECT start_at AS time, end_at AS timeend, kind || ':' || presence AS "Where"
        FROM team.timeline({_WHO_AND_WHEN}) ORDER BY 1"""
    # Every home names its rooms in its own way, so a state is coloured by its kind and labelled by its name.
    shown = {kind: ("$1", colour) for kind, colour in KINDS.items()} | NOT_ROOMS
    by_kind: list[ValueMapping] = [
        RegexMap(DashboardRegexMapOptions(f"^{kind}:(.*)$", ValueMappingResult(*how)))
        for kind, how in shown.items()
    ]
    return (
        statetimeline.Panel()
        .title("Rooms")
        .description("An empty stretch is no data. The last minutes may yet be corrected.")
        .datasource(DATABASE)
        .with_target(Sql(query))
        .time_from("24h")
        .mappings(by_kind)
        .color_scheme(dashboard.FieldColor().mode(FieldColorModeId.FIXED).fixed_color(GREY))
        .show_value(enums.VisibilityMode.AUTO)
        .legend(legend())
        .span(24)
        .height(6)
    )


def _by_hour(title: str, column: str) -> barchart.Panel:
    kinds = ", ".join(f"sum({column}) FILTER (WHERE kind = '{kind}') AS {kind}" for kind in KINDS)
    query = f"""
        SELECT to_char(hour, 'FM00') AS "Hour", {kinds}
        FROM team.today_and_usual({_WHO}) GROUP BY hour ORDER BY hour"""
    panel = (
        barchart.Panel()
        .title(title)
        .description("Minutes of each hour in each kind of room. What a bar lacks was not measured.")
        .datasource(DATABASE)
        .with_target(Sql(query))
        .x_field("Hour")
        .stacking(enums.StackingMode.NORMAL)
        .show_value(enums.VisibilityMode.NEVER)
        .legend(legend())
        .unit("suffix: min")
        .min(0)
        .axis_soft_max(60)
        .span(12)
        .height(8)
    )
    for kind, colour in KINDS.items():
        panel.override_by_name(kind, settings(color=fixed(colour)))
    return panel


def _actogram() -> table.Panel:
    hours = ", ".join(f'max(activity) FILTER (WHERE hour = {hour}) AS "{hour:02}"' for hour in range(24))
    query = f"""
        SELECT to_char(date, 'Dy DD Mon YYYY') AS "Day", {hours}
        FROM team.actogram({_WHO_AND_WHEN}) GROUP BY date ORDER BY date DESC"""
    cells = {"cellOptions": {"type": "color-background", "mode": "basic"}, "minWidth": 50, "align": "center"}
    shades = steps(CLEAR, (1, "super-light-blue"), (3, "light-blue"), (6, "blue"), (10, "dark-blue"))
    return (
        listing("Actogram", query, height=14)
        .description("Room changes in each hour. A dash was not measured.")
        .override_by_field_type("number", settings(cells, thresholds=shades.build(), decimals=0, noValue="–"))
        .override_by_name("Day", settings({"width": 150}))
    )


def _room_time() -> timeseries.Panel:
    query = f"""
        SELECT {_NOON} AS time, presence AS metric, hours
        FROM team.room_time({_WHO_AND_WHEN}) ORDER BY 1"""
    panel = (
        lines("Time in each room", "suffix: h")
        .description("What a bar lacks of a whole day was not measured.")
        .datasource(DATABASE)
        .with_target(Sql(query, "time_series"))
        .draw_style(enums.GraphDrawStyle.BARS)
        .fill_opacity(80)
        .stacking(common.StackingConfig().mode(enums.StackingMode.NORMAL))
        .min(0)
        .span(24)
    )
    for presence in ("unknown", "away", "off_wrist"):
        name, colour = NOT_ROOMS[presence]
        panel.override_by_name(presence, settings(displayName=name, color=fixed(colour)))
    return panel


def _trend(measure: str) -> timeseries.Panel:
    title, description = MEASURES[measure]
    banded = measure not in ("rise_time", "bedtime")
    baseline = 'low AS "Low", high AS "High"' if banded else 'usual AS "Usual"'
    query = f"""
        SELECT {_NOON} AS time, value AS "Measured", {baseline}
        FROM team.trends({_WHO_AND_WHEN}) WHERE measure = '{measure}' ORDER BY 1"""
    dashed = {"lineStyle": {"fill": "dash", "dash": [6, 6]}, "showPoints": "never"}
    panel = (
        lines(title, "suffix: h" if measure in TIMES_OF_DAY else "none")
        .description(f"{description} Grey is what is usual for them, once it has been learned.")
        .datasource(DATABASE)
        .with_target(Sql(query, "time_series"))
        .override_by_name("Measured", settings({"lineWidth": 2}, color=fixed("blue")))
        .override_by_regexp("/^(Usual|Low|High)$/", settings(dashed, color=fixed(GREY)))
    )
    if banded:
        panel.override_by_name("High", settings({"fillBelowTo": "Low", "fillOpacity": 15}))
    return panel


def _alerts() -> table.Panel:
    query = f"""
        SELECT raised_at AS "Raised", urgency AS "Urgency", message AS "What", state AS "State",
               coalesce(resolved_by, acknowledged_by) AS "By", note AS "Note"
        FROM team.alert_history({_WHO_AND_WHEN}) ORDER BY raised_at DESC"""
    return listing("Alerts", query, height=9).override_by_name("What", settings({"minWidth": 480}))


def _alert_marks() -> dashboard.AnnotationQuery:
    # Grafana shows an annotation's text as HTML, and a message holds the names that users gave to rooms.
    query = f"""
        SELECT raised_at AS time, urgency AS tags,
               replace(replace(message, '&', '&amp;'), '<', '&lt;') AS text
        FROM team.alert_history({_WHO_AND_WHEN}) ORDER BY 1"""
    marks = dashboard.AnnotationQuery().name("Alerts").enable(True).icon_color("red")
    return marks.datasource(DATABASE).target(Sql(query))
