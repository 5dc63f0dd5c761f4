"""The pieces that the dashboards are made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from inspect import cleandoc
from typing import Literal

from grafana_foundation_sdk.builders import common, dashboard, stat, table, timeseries
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models import common as enums
from grafana_foundation_sdk.models import dashboard as models

DATABASE = enums.DataSourceRef("grafana-postgresql-datasource", "hearthwatch")
GREY = "#8e8e8e"
CLEAR = "#00000000"  # a state timeline paints the colour named "transparent" black


@dataclass(frozen=True)
class Sql(Dataquery, Builder[Dataquery]):
    """A PostgreSQL query, for which the SDK has no builder."""

    text: str
    format: Literal["table", "time_series"] = "table"

    def build(self) -> Dataquery:
        return self

    def to_json(self) -> dict[str, object]:
        return {
            "refId": "A",
            "datasource": DATABASE,
            "rawSql": cleandoc(self.text),
            "format": self.format,
            "rawQuery": True,
            "editorMode": "code",
        }


def board(title: str, description: str, panels: Sequence[Builder[models.Panel]]) -> dashboard.Dashboard:
    """Panels fill rows of 24 columns, in order."""
    built = (
        dashboard.Dashboard(title)
        .uid(f"hearthwatch-{title.lower()}")
        .description(description)
        .tags(["hearthwatch"])
        .refresh("1m")
        .readonly()
    )
    for number, panel in enumerate(panels, 1):
        panel.build().id_val = number
        built.with_panel(panel)
    return built


def listing(title: str, query: str, height: int) -> table.Panel:
    return table.Panel().title(title).datasource(DATABASE).with_target(Sql(query)).span(24).height(height)


def numbers(title: str) -> stat.Panel:
    """The latest value of each field. A null stays a null, and is never filled from the past."""
    return (
        stat.Panel()
        .title(title)
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .graph_mode(enums.BigValueGraphMode.NONE)
        .no_value("No data")
        .height(4)
    )


def lines(title: str, unit: str) -> timeseries.Panel:
    return timeseries.Panel().title(title).unit(unit).span_nulls(False).legend(legend()).span(8).height(8)


def legend() -> common.VizLegendOptions:
    return common.VizLegendOptions().show_legend(True).placement(enums.LegendPlacement.BOTTOM)


def steps(first: str, *rest: tuple[float, str]) -> dashboard.ThresholdsConfig:
    """A colour, then each value from which another takes over."""
    thresholds = [models.Threshold(None, first), *(models.Threshold(*step) for step in rest)]
    return dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(thresholds)


def words(shown: Mapping[str, tuple[str, str]]) -> list[models.ValueMapping]:
    """Shows each value as these words, in this colour."""
    return [models.ValueMap({value: models.ValueMappingResult(*how) for value, how in shown.items()})]


def settings(
    custom: Mapping[str, object] | None = None, **standard: object
) -> list[models.DynamicConfigValue]:
    """An override: Grafana's standard options, and those of the kind of panel."""
    named = standard | {f"custom.{name}": value for name, value in (custom or {}).items()}
    return [models.DynamicConfigValue(*setting) for setting in named.items()]


def fixed(colour: str) -> models.FieldColor:
    return models.FieldColor(models.FieldColorModeId.FIXED, colour)
