import json
from pathlib import Path

import pytest
import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models.dashboard import Dashboard

from benchmarks.dashboards import expand, sql_queries, team_session
from hearthwatch.clock import DAY
from hearthwatch.grafana.generate import FOLDER, generated
from hearthwatch.grafana.residents import STATUSES
from hearthwatch.store.people import households

pytestmark = pytest.mark.caregivers

BOARDS = {path.name: json.loads(text) for path, text in generated().items()}
QUERIES = list(sql_queries())

# The types that Grafana's PostgreSQL data source reads as they are. Any other would arrive as text.
FIELDS = {"timestamptz": "time", "text": "text"} | dict.fromkeys(
    ("int2", "int4", "int8", "float4", "float8", "numeric"), "number"
)


@pytest.fixture(scope="module")
def run(world):
    resident = world.ours[0]
    zone = households.home(world.db, resident.home_id).timezone
    with team_session(world.url, world.team) as session:

        def run(sql, resident=resident.id):
            cursor = session.execute(expand(sql, resident, zone, world.now - 30 * DAY, world.now))
            fields = {column.name: FIELDS[column.type_display] for column in cursor.description}
            return fields, cursor.fetchall()

        yield run


def test_the_json_is_what_the_code_generates():
    """If not: python -m hearthwatch.grafana.generate"""
    assert {path: path.read_text(encoding="utf-8") for path in FOLDER.iterdir()} == generated()


@pytest.mark.parametrize("name", BOARDS)
def test_the_sdks_models_read_all_of_a_dashboard_back(name):
    register_default_plugins()
    read = Dashboard.from_json(BOARDS[name])
    for link in read.links or []:
        link.placement = None  # the SDK puts every link in a menu
    assert json.loads(JSONEncoder().encode(read)) == BOARDS[name]


@pytest.mark.parametrize("name", BOARDS)
def test_no_link_is_hidden_in_a_menu_and_no_gap_is_painted_black(name):
    assert not [link for link in BOARDS[name].get("links", []) if "placement" in link]
    assert '"color": "transparent"' not in json.dumps(BOARDS[name])


@pytest.mark.parametrize("name", BOARDS)
def test_panels_have_their_own_ids_and_fill_the_grid_without_overlap(name):
    panels = BOARDS[name]["panels"]
    boxes = [panel["gridPos"] for panel in panels]
    cells = [(b["x"] + x, b["y"] + y) for b in boxes for x in range(b["w"]) for y in range(b["h"])]
    assert sorted(cells) == [(x, y) for x in range(24) for y in range(len(cells) // 24)]
    assert len({panel["id"] for panel in panels}) == len(panels)


def test_provisioning_gives_the_operations_dashboard_its_data_source():
    folder = FOLDER.parent / "provisioning"
    [source] = yaml.safe_load((folder / "datasources/prometheus.yaml").read_bytes())["datasources"]
    [provider] = yaml.safe_load((folder / "dashboards/operations.yaml").read_bytes())["providers"]
    for panel in BOARDS[Path(provider["options"]["path"]).name]["panels"]:
        assert panel["datasource"] == {"type": source["type"], "uid": source["uid"]}


def test_every_status_has_words(world):
    [(definition,)] = world.db.execute("SELECT pg_get_viewdef('triage')")
    assert "ARRAY[" + ", ".join(f"'{status}'::text" for status in STATUSES) + "]" in definition


@pytest.mark.parametrize("query", QUERIES, ids=lambda query: query.title)
def test_a_query_returns_the_shape_that_its_panel_needs(run, query):
    fields, rows = run(query.sql)
    kinds, columns = list(fields.values()), dict(zip(fields, zip(*rows, strict=True), strict=True))
    if "time" in fields:
        assert list(columns["time"]) == sorted(columns["time"])
    match query.kind:
        case "timeseries":
            assert (query.format, next(iter(fields.items()))) == ("time_series", ("time", "time"))
            values = [name for name in fields if name not in ("time", "metric")]
            assert {fields[name] for name in values} == {"number"}
            assert all(set(columns[name]) != {None} for name in values)
            assert len(
                set(zip(*(columns[name] for name in fields if name not in values), strict=True))
            ) == len(rows)
        case "state-timeline":
            assert kinds == ["time", "time", "text"]
            assert columns["time"][1:] == columns["timeend"][:-1]
            assert {"no_data:no_data", "kitchen:kitchen"} <= set(columns["Where"])
        case "barchart":
            assert (kinds[0], set(kinds[1:]), len(rows)) == ("text", {"number"}, 24)
        case "stat":
            assert (set(kinds), len(rows)) == ({"number"}, 1)
        case "variable":
            assert fields == {"__text": "text", "__value": "number"}
        case "annotation":
            assert fields == {"time": "time", "tags": "text", "text": "text"}
        case _:
            assert (query.kind, query.format) == ("table", "table")


def test_every_field_that_a_panel_styles_by_name_is_one_that_it_gets(run):
    for panel in BOARDS["residents.json"]["panels"] + BOARDS["resident.json"]["panels"]:
        fields, rows = run(panel["targets"][0]["rawSql"])
        names = {row[1] for row in rows} if "metric" in fields else set(fields)
        matchers = [override["matcher"] for override in panel["fieldConfig"].get("overrides", [])]
        assert {matcher["options"] for matcher in matchers if matcher["id"] == "byName"} <= names


def test_the_resident_dashboard_is_empty_for_another_teams_resident_or_for_none(world, run):
    for query in QUERIES:
        if "${resident" in query.sql:
            assert run(query.sql, world.theirs[0].id)[1] == run(query.sql, "")[1] == []


def test_a_rooms_name_stays_text_in_an_annotation(world, run):
    [marks] = (query.sql for query in QUERIES if query.kind == "annotation")
    call = marks[marks.index("team.alert_history") : marks.index(" ORDER BY")]
    alert = "(VALUES (now(), 'urgent', 'In <b>O''Neil</b> &lt;')) AS a (raised_at, urgency, message)"
    [(_, _, text)] = run(marks.replace(call, alert))[1]
    assert text == "In &lt;b>O'Neil&lt;/b> &amp;lt;"
