import csv
import sys
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

from hearthwatch import research
from hearthwatch.clock import HOUR
from hearthwatch.errors import InputError
from hearthwatch.evaluation.report import every_table, tables
from hearthwatch.files.writing import write_scans
from hearthwatch.services.cli.main import load
from hearthwatch.services.cli.reports import write_tables


def answering(rooms):
    return lambda survey: lambda scans, window: np.eye(len(survey.rooms))[rooms]


def measure(survey, test, rooms):
    return research.evaluate(survey, test, {"mine": answering(rooms)}, built_in=False)


def run(*words):
    return CliRunner().invoke(load("evaluate"), list(map(str, words)), catch_exceptions=False).stdout


def test_accuracy_recall_confusion_and_changes_are_counted_exactly(survey, later):
    later = replace(later, labels=np.repeat(np.int16([0, 1, 2, 3]), 60))
    answers = later.labels.copy()
    answers[10:25] = 2
    evaluation = measure(survey, later, answers)
    result = evaluation.results["mine"]
    assert result.accuracy == dict.fromkeys(range(1, 21), 225 / 240)
    assert result.recall[:4].tolist() == [0.75, 1, 1, 1]
    assert result.confusion[0].tolist() == [45, 0, 15, 0, 0]
    assert (result.changes, evaluation.true_changes, result.errors) == (5, 3, None)


def test_rooms_are_matched_by_name_and_an_unsurveyed_one_is_reported(survey, later, caplog):
    renamed = replace(later, rooms=(*survey.rooms[2::-1], "attic"))
    result = measure(survey, renamed, np.array([2, 1, 0, 0])[later.labels]).results["mine"]
    assert result.accuracy[5] == 0.75
    assert result.confusion[-1].tolist() == [60, 0, 0, 0, 0]
    assert "attic" in caplog.text


def test_errors_are_in_metres_from_the_true_position(survey, later):
    grid = np.array([[0.0, 0], [20, 0], [0, 20], [20, 20]])
    survey, later = (
        replace(survey, coordinates=grid),
        replace(later, rooms=tuple("abcd"), coordinates=grid + np.array([3, 4])),
    )
    evaluation = measure(survey, later, later.labels)
    assert evaluation.results["mine"].mean_error[5] == evaluation.results["mine"].errors.max() == 5
    assert evaluation.results["mine"].accuracy[5] == 1

    ranks = research.rank_table(survey, later, ranks=[2, 5], frames=[10])
    assert list(ranks) == [(10, 2), (10, 5)]
    assert all(5 <= error < 8 for error in ranks.values())
    assert ["10", *(f"{error:.2f}" for error in ranks.values())] in tables(evaluation, ranks)[2].rows
    assert "Distribution of the error" in research.html_report(evaluation, ranks)


def test_probabilities_are_summed_over_the_window_and_never_across_a_gap():
    sums = research.window_sums(
        np.array([[1.0], [2], [4], [8], [16]]), np.array([0, 1, 2, HOUR, HOUR + 1]), 2
    )
    assert sums[:, 0] == pytest.approx([1, 3, 6, 8, 24], abs=1e-4)


def test_a_test_of_another_home_or_scores_of_the_wrong_shape_are_refused(survey, later):
    with pytest.raises(InputError, match="none of the test's rooms"):
        measure(survey, replace(later, rooms=tuple("abcd")), later.labels)
    with pytest.raises(InputError, match="none of the survey's access points"):
        measure(survey, replace(later, scans=replace(later.scans, access_points=np.arange(8))), later.labels)
    with pytest.raises(InputError, match=r"\(240, 4\), but gave \(3, 4\)"):
        measure(survey, later, [0, 1, 2])


def test_many_places_get_a_picture_of_their_confusion():
    scans = research.scans_from_arrays(np.full((400, 1), -50))
    grid = research.survey_from_arrays(scans, np.arange(400) // 10)
    page = research.html_report(measure(grid, grid, grid.labels))
    assert page.count("<img") == 2
    assert 'shaded">' not in page


def test_tables_are_written_as_csv_with_plain_numbers(survey, later, tmp_path):
    def read(name):
        return list(csv.DictReader((tmp_path / name).read_text().splitlines()))

    write_tables(tmp_path, every_table(measure(survey, later, np.zeros_like(later.labels))))
    assert read("methods-at-s-5.csv")[0]["Right (%)"] == "25.0"
    assert list(read("confusion-mine.csv")[1].values())[1:] == ["60", "0", "0", "0", "0"]


def test_a_missing_extra_is_named_before_any_work(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(InputError, match=r"needs scikit-learn.*`evaluate` extra"):
        run("survey.csv", "test.csv")


@pytest.mark.parametrize(
    ("output", "message"), [("test.csv", "would replace"), ("no/such/a.html", "cannot write")]
)
def test_a_bad_place_for_the_report_is_refused_before_any_work(output, message):
    with pytest.raises(InputError, match=message):
        run("survey.csv", "test.csv", "--output", output)


def test_the_command_compares_everything_in_a_page_where_names_stay_text(survey, later, tmp_path, chromium):
    names = ("<script>document.title=1</script>", "[bold]a & b[/]", r"$\frac$", "{{ 7 * 7 }}")
    for name, recording in (("survey.csv", survey), ("test.csv", later)):
        with (tmp_path / name).open("w") as file:
            write_scans(file, replace(recording, rooms=names))
    report = tmp_path / "report.html"
    printed = run(tmp_path / "survey.csv", tmp_path / "test.csv", "--output", report, "--csv", tmp_path / "t")
    assert (tmp_path / "t" / "confusion-tracker-settled.csv").exists()
    assert all(name in printed for name in names)

    with sync_playwright() as playwright:
        page, requests = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        summary = page.locator("table").first
        assert summary.locator("tbody th").all_inner_texts() == [
            *("tracker, settled", "tracker", "hmm", "hmm-dmd"),
            *("KNN", "weighted KNN", "random forest", "naive Bayes", "MLP"),
        ]
        assert all(float(right[:-1]) > 60 for right in summary.locator("td:nth-child(2)").all_inner_texts())
        assert set(page.locator("table").last.locator("tbody th").all_inner_texts()) == set(names)
        assert page.locator("script").count() == 0
        assert page.locator("img").evaluate("image => image.naturalWidth") > 0
        assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
