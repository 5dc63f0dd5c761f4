"""The study of a survey's signal as tables, and as a page with the first paper's Figure 2."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hearthwatch.evaluation.page import Plot, ReportTable, new_figure, number
from hearthwatch.localization.hmm.signal import FEWEST_PAIRS, LAGS, Autocorrelation, Source


def autocorrelation_table(rooms: Sequence[str], check: Autocorrelation) -> ReportTable:
    rows = [
        [
            room,
            f"{tested.sum()}",
            f"{found.sum()}",
            f"{np.median(values[tested]):.2f}" if tested.any() else "-",
        ]
        for room, values, tested, found in zip(
            rooms, check.coefficient, check.tested, check.significant, strict=True
        )
    ]
    note = f"{check.significant.sum():,} of {check.tested.sum():,} series are autocorrelated, "
    note += f"so what hmm assumes {'holds' if check.holds else 'does not hold'} here."
    if not check.tested.any():
        note = f"Nothing could be tested: a series must vary, over {FEWEST_PAIRS} pairs of close scans."
    header = ["Room", "Access points tested", "Autocorrelated", "Median at lag 1"]
    return ReportTable("Autocorrelation", note, header, rows)


def sources_table(series: str, sources: Sequence[Source]) -> ReportTable:
    """The first source is the real series."""
    rows = [
        [
            source.name,
            _mean_and_spread(source.divergence),
            _mean_and_spread(source.cross_entropy),
            f"{source.autocorrelation[0]:z.2f}",
            f"{source.autocorrelation[4]:z.2f}",
            number(source.bic, ".0f"),
            number(source.aic, ".0f"),
        ]
        for source in sources
    ]
    note = (
        f"{len(sources[0].example):,} readings of {series}, "
        f"and {len(sources[-1].divergence):,} runs of each model. "
        "In bits, mean ± standard deviation; the real series' cross-entropy is its entropy."
    )
    header = ["Source", "KL divergence", "Cross-entropy", "Lag 1", "Lag 5", "BIC", "AIC"]
    return ReportTable("Real and simulated signal", note, header, rows)


def sources_plot(sources: Sequence[Source]) -> Plot:
    figure = new_figure(height=1.9 * len(sources))
    grid = figure.subplots(len(sources), 3, sharex="col", sharey="col", width_ratios=(2, 1, 1))
    for source, (series, histogram, lags) in zip(sources, grid, strict=True):
        series.plot(source.example, linewidth=0.6)
        series.set(ylabel=f"{source.name}\n(dBm)")
        histogram.bar(*np.unique(source.example, return_counts=True))
        lags.bar(np.arange(1, LAGS + 1), source.autocorrelation)
    for top, bottom, title, unit in zip(
        grid[0], grid[-1], ("Series", "Histogram", "Autocorrelation"), ("reading", "dBm", "lag"), strict=True
    ):
        top.set(title=title)
        bottom.set(xlabel=unit)
    return Plot.of(
        "The series side by side", "One run of each model; autocorrelation is the mean of all runs.", figure
    )


def _mean_and_spread(values: NDArray[np.float64]) -> str:
    return f"{values.mean():z.3f}" + (f" ± {values.std():.3f}" if len(values) > 1 else "")
