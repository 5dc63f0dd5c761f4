"""Checks the circadian measures against other tools' values for weeks of wrist actigraphy.

python -m benchmarks.circadian FOLDER

FOLDER has reference.json and the series that it names: `timestamp,activity`, whole days of one-minute epochs.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import typer

from hearthwatch.rhythm.circadian import measure

ACTIVE = 4  # counts: the threshold of the reference values for regularity
TOLERANCES = {"textbook": 1e-6, "GGIR": 1e-6, "CosinorPy": 1e-6, "nparACT": 0.005}  # nparACT rounds
GAP_TOLERANCE = 0.005  # GGIR divides by the measured hours less one, and we by the measured steps
OURS = {
    "IS": "stability",
    "IV": "variability",
    "L5": "l5",
    "L5_start": "l5_start",
    "M10": "m10",
    "M10_start": "m10_start",
    "RA": "relative_amplitude",
    "mesor": "mesor",
    "amplitude": "amplitude",
    "peak_hour": "peak_time",
    "SRI": "regularity",
}


def references(results: list[dict[str, Any]]) -> Iterator[tuple[str, str, float, float]]:
    """Tool, measure, value and tolerance, for the runs on raw counts that follow the textbook formulas."""
    for result in results:
        tool, values = result["tool"], result.get("values", {})
        if "do_not_use" in result or ("threshold=4)" in result["options"].get("call", "") and tool == "GGIR"):
            continue
        for name, value in values.items():
            if name in OURS and (tool in TOLERANCES or (tool, name) == ("pyActigraphy", "SRI")):
                hours = int(value[:2]) + int(value[3:5]) / 60 if isinstance(value, str) else value
                yield tool, OURS[name], hours, TOLERANCES.get(tool, 1e-6)


def main(folder: Path) -> None:
    agreed = []
    for name, series in json.loads((folder / "reference.json").read_text())["series"].items():
        counts = np.genfromtxt(folder / series["file"], delimiter=",", skip_header=1, usecols=[1])
        days = counts.reshape(-1, 1440)
        ours = asdict(measure(days, np.where(np.isnan(days), np.nan, days > ACTIVE)))
        for tool, field, theirs, tolerance in references(series["results"]):
            by_design = series["missing"] and (tool, field) == ("GGIR", "variability")
            agreed.append(abs(ours[field] - theirs) <= (GAP_TOLERANCE if by_design else tolerance))
            print(
                f"{name:18} {tool:13} {field:19} {ours[field]:11.6f} {theirs:11.6f}",
                "" if agreed[-1] else "DIFFERS",
            )
    print(f"{sum(agreed)} of {len(agreed)} values agree")
    raise typer.Exit(not all(agreed))


if __name__ == "__main__":
    typer.run(main)
