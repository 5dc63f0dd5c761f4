"""An evaluation as tables, and as a page with plots."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from hearthwatch.evaluation.comparison import Evaluation, Result
from hearthwatch.evaluation.page import Plot, ReportTable, new_figure, number, render

RankTable = Mapping[tuple[int, int], float]
Curve = tuple[NDArray[np.float64], NDArray[np.float64]]

MOST_NAMED_ROOMS = 30  # with more, a confusion matrix is a picture, and recall is left to the page

_NO_ROOM = "(no room)"
_MARKERS = "os^vD<>PX"


def tables(evaluation: Evaluation, ranks: RankTable | None = None) -> list[ReportTable]:
    """Those that fit a terminal."""
    recall = [_recall(evaluation)] if len(evaluation.rooms) <= MOST_NAMED_ROOMS else []
    return [*_headlines(evaluation, ranks), *_by_window(evaluation), *recall]


def every_table(evaluation: Evaluation, ranks: RankTable | None = None) -> list[ReportTable]:
    return [
        *_headlines(evaluation, ranks),
        *_by_window(evaluation),
        _recall(evaluation),
        *_confusions(evaluation),
    ]


def html_report(evaluation: Evaluation, ranks: RankTable | None = None) -> str:
    results = evaluation.results
    accuracy = {name: _curve(result.accuracy, 100) for name, result in results.items()}
    plots = [_lines("Accuracy against S", "S (scans in a window)", "scans right (%)", accuracy)]
    if errors := {name: result.errors for name, result in results.items() if result.errors is not None}:
        percent = np.linspace(0, 99, 100)
        distributions = {name: (np.percentile(metres, percent), percent) for name, metres in errors.items()}
        means = {name: _curve(result.mean_error) for name, result in results.items()}
        plots.append(_lines("Mean error against S", "S (scans in a window)", "mean error (m)", means))
        plots.append(_lines("Distribution of the error", "error (m)", "scans within it (%)", distributions))
    confusions = _confusions(evaluation)
    parts: list[ReportTable | Plot] = [
        *_headlines(evaluation, ranks),
        *plots,
        *_by_window(evaluation),
        _recall(evaluation),
        *(confusions if len(evaluation.rooms) <= MOST_NAMED_ROOMS else map(_picture, confusions)),
    ]
    summary = f"{evaluation.scans:,} test scans, {len(evaluation.rooms)} surveyed rooms or places."
    return render("Hearthwatch: methods compared", summary, parts)


def _headlines(evaluation: Evaluation, ranks: RankTable | None) -> list[ReportTable]:
    return list(filter(None, (_summary(evaluation), _metres(evaluation), _ranks(ranks) if ranks else None)))


def _summary(evaluation: Evaluation) -> ReportTable:
    rows = [
        [
            name,
            f"{result.accuracy[evaluation.window]:.1%}",
            f"{np.nanmean(result.recall):.1%}",
            f"{result.changes:,}",
            f"{result.training_seconds:.2f}",
            f"{result.locating_seconds / evaluation.scans * 1e6:,.1f}",
        ]
        for name, result in evaluation.results.items()
    ]
    header = ["Method", "Right", "Mean recall", "Room changes", "Training (s)", "A scan (µs)"]
    note = (
        f"Room changes in the truth: {evaluation.true_changes:,}. Naming no room is wrong in a surveyed one."
    )
    return ReportTable(f"Methods at S = {evaluation.window}", note, header, rows)


def _metres(evaluation: Evaluation) -> ReportTable | None:
    rows = [
        [name, *map("{:.2f}".format, (errors.mean(), *np.percentile(errors, (50, 75, 95))))]
        for name, result in evaluation.results.items()
        if (errors := result.errors) is not None
    ]
    note = "From the true position to the best place. The other tables count the nearest place as right."
    header = ["Method", "Mean", "Median", "75%", "95%"]
    return ReportTable(f"Error in metres at S = {evaluation.window}", note, header, rows) if rows else None


def _ranks(ranks: RankTable) -> ReportTable:
    frames, columns = (sorted(set(values)) for values in zip(*ranks, strict=True))
    rows = [[f"{frame}", *(f"{ranks[frame, rank]:.2f}" for rank in columns)] for frame in frames]
    note = "Each estimate rests on one frame of p scans. κ cannot exceed p - 1 or the access points."
    return ReportTable("hmm-dmd: mean error in metres", note, ["p", *(f"κ = {k}" for k in columns)], rows)


def _by_window(evaluation: Evaluation) -> list[ReportTable]:
    results = evaluation.results.values()
    windows = sorted({window for result in results for window in result.accuracy})
    header = ["S", *evaluation.results]
    note = "A classifier's probabilities are summed over the window. The tracker sees movement over it."
    rows = [[f"{s}", *(f"{100 * result.accuracy[s]:.1f}" for result in results)] for s in windows]
    by_window = [ReportTable("Scans right (%) by S", note, header, rows)]
    if all(result.mean_error for result in results):
        rows = [[f"{s}", *(f"{result.mean_error[s]:.2f}" for result in results)] for s in windows]
        by_window.append(ReportTable("Mean error in metres by S", "", header, rows))
    return by_window


def _recall(evaluation: Evaluation) -> ReportTable:
    recalls = np.transpose([result.recall for result in evaluation.results.values()])
    rows = [
        [room, *(number(100 * value, ".1f") for value in values)]
        for room, values in zip((*evaluation.rooms, _NO_ROOM), recalls, strict=False)
        if np.isfinite(values).any()
    ]
    note = (
        "The share of a room's scans that were placed in it. Rooms that the test never visits are left out."
    )
    return ReportTable(f"Recall (%) at S = {evaluation.window}", note, ["Room", *evaluation.results], rows)


def _confusions(evaluation: Evaluation) -> list[ReportTable]:
    return [_confusion(name, result, evaluation.rooms) for name, result in evaluation.results.items()]


def _confusion(name: str, result: Result, rooms: tuple[str, ...]) -> ReportTable:
    note = "A row for each true room and a column for each answer, shaded by the share of the row's scans."
    visited = np.flatnonzero(result.confusion.sum(axis=1))
    counts = result.confusion[visited]
    names = (*rooms, _NO_ROOM)
    rows = [
        [names[room], *(f"{count:,}" if count else "" for count in result.confusion[room])]
        for room in visited
    ]
    return ReportTable(
        f"Confusion: {name}", note, ["Truth", *names], rows, counts / counts.sum(axis=1, keepdims=True)
    )


def _picture(confusion: ReportTable) -> Plot:
    figure = new_figure()
    axes = figure.subplots()
    axes.imshow(
        np.asarray(confusion.shading), cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none"
    )
    axes.set(xlabel="answer, in order of name", ylabel="true place, as in the table of recall")
    return Plot.of(confusion.title, confusion.note, figure)


def _curve(values: Mapping[int, float], factor: float = 1) -> Curve:
    return np.array(list(values), np.float64), factor * np.array(list(values.values()))


def _lines(title: str, across: str, up: str, curves: Mapping[str, Curve]) -> Plot:
    figure = new_figure()
    axes = figure.subplots()
    for index, (name, (x, y)) in enumerate(curves.items()):
        marker = _MARKERS[index % len(_MARKERS)]
        axes.plot(x, y, label=name, marker=marker, markersize=4, markevery=max(len(x) // 15, 1))
    axes.set(xlabel=across, ylabel=up)
    axes.locator_params("x", integer=True)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    return Plot.of(title, "", figure)
