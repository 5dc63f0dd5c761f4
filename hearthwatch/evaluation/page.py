"""A report is tables and plots. This makes them one HTML file that needs no other, and runs no script."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from jinja2 import Environment, PackageLoader
from numpy.typing import NDArray

from hearthwatch.evaluation.extra import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, slots=True)
class ReportTable:
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]  # each starts with its name
    shading: NDArray[np.float64] | None = None  # 0 to 1, for each cell after the names


@dataclass(frozen=True, slots=True)
class Plot:
    title: str
    note: str
    svg: bytes

    @classmethod
    def of(cls, title: str, note: str, figure: "Figure") -> "Plot":
        from matplotlib.text import Text

        for text in figure.findobj(Text):
            text.set_parse_math(False)  # a name with dollar signs is no formula
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        return cls(title, note, svg.getvalue())

    @property
    def url(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


def new_figure(height: float = 4.5) -> "Figure":
    require("matplotlib")
    from matplotlib.figure import Figure

    return Figure(figsize=(10, height), layout="constrained")


def render(title: str, summary: str, parts: Sequence[ReportTable | Plot]) -> str:
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    return templates.get_template("page.html").render(title=title, summary=summary, parts=parts)


def number(value: float | None, spelling: str) -> str:
    return "-" if value is None or np.isnan(value) else format(value, spelling)
