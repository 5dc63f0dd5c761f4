import csv
import io
import subprocess
import sys
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from typer.testing import CliRunner

from hearthwatch.domain.access_points import access_point_name
from hearthwatch.domain.presence import presence_names
from hearthwatch.errors import InputError
from hearthwatch.files.writing import iso_times, write_scans
from hearthwatch.localization import locating, methods
from hearthwatch.localization.method import FRESH_STATE, align
from hearthwatch.services.cli.main import load
from hearthwatch.simulator import (
    presence_at,
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
    simulate_uploads,
)
from hearthwatch.simulator.routers import with_new_routers

HOME = simulate_home(access_points=12, noise=1.5)
SURVEY = simulate_survey(HOME, 90)
STAYS = simulate_routine(HOME, date(2027, 1, 4), 1)
SCANS = simulate_scans(HOME, STAYS)[2000:3200]


def run(command, *arguments):
    return CliRunner().invoke(load(command), list(map(str, arguments)), catch_exceptions=False)


def saved(path, recording):
    with path.open("w") as stream:
        write_scans(stream, recording)
    return path


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.fixture(scope="module")
def model():
    return methods.train(SURVEY)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    result = run("train", saved(folder / "survey.csv", SURVEY), "--output", folder / "home.model")
    return folder / "home.model", result


@pytest.mark.parametrize("settled", [False, True])
@pytest.mark.parametrize("step", [7, 100, 1200])
def test_answers_do_not_depend_on_how_the_recording_is_cut(model, settled, step, monkeypatch):
    readings = align(SCANS, model.access_points)
    whole, _ = model.settled(FRESH_STATE, readings, 0) if settled else model.live(FRESH_STATE, readings)
    monkeypatch.setattr(locating, "STEP", step)
    _, cut = locating.locate(model, [SCANS[:333], SCANS[333:]], settled)
    assert np.array_equal(cut.presence, whole.presence)
    assert np.array_equal(cut.scores, whole.scores)


@pytest.mark.parametrize("settled", [False, True])
def test_shuffled_scans_get_the_same_answers_in_their_own_order(model, settled):
    order = np.random.default_rng(0).permutation(len(SCANS))
    times, shuffled = locating.locate(model, [SCANS[order]], settled)
    assert np.array_equal(times, SCANS.times[order])
    assert np.array_equal(
        shuffled.probability, locating.locate(model, [SCANS], settled)[1].probability[order]
    )


def test_train_tells_each_rooms_kind_and_quality(trained):
    lines = [line.split() for line in trained[1].stdout.splitlines()]
    assert ["hall", "other", "90"] in [line[:3] for line in lines]
    assert ["living", "room", "living", "90"] in [line[:4] for line in lines]


@pytest.mark.parametrize("flags", [[], ["--settled"]])
def test_locate_prints_a_row_for_each_scan(trained, tmp_path, flags):
    printed = rows(run("locate", trained[0], saved(tmp_path / "scans.csv", SCANS), *flags))
    truth = [presence_names(HOME.rooms)[at] for at in presence_at(STAYS, SCANS.times)]
    assert list(printed[0]) == ["time", "room", "probability"]
    assert [row["time"] for row in printed] == iso_times(SCANS.times)
    assert np.mean([row["room"] == room for row, room in zip(printed, truth, strict=True)]) > 0.8


def test_uploads_are_located_as_their_table_is(trained, tmp_path):
    uploads = tmp_path / "uploads.jsonl"
    uploads.write_bytes(b"\n".join(body for _, body in simulate_uploads(SCANS)))
    table = saved(tmp_path / "scans.csv", SCANS)
    assert run("locate", trained[0], uploads).stdout == run("locate", trained[0], table).stdout


def test_places_with_coordinates_add_x_and_y(tmp_path):
    survey = saved(tmp_path / "survey.csv", replace(SURVEY, coordinates=np.arange(10.0).reshape(5, 2)))
    run("train", survey, "-o", tmp_path / "model", "--no-feedback")
    printed = rows(run("locate", tmp_path / "model", survey))
    assert {(row["x"], row["y"]) for row in printed if row["room"] == "bedroom"} == {("2.0", "3.0")}


def test_locate_says_when_the_radio_has_changed(trained, tmp_path, monkeypatch):
    def changed_after_a_while(*arguments, real=locating.locate):
        times, estimates = real(*arguments)
        return times, replace(estimates, radio_changed=times >= times[100])

    scans = saved(tmp_path / "scans.csv", SCANS)
    assert run("locate", trained[0], scans).stderr == ""
    monkeypatch.setattr(locating, "locate", changed_after_a_while)
    assert iso_times(SCANS.times)[100] in run("locate", trained[0], scans).stderr


def test_an_option_reaches_the_method(trained, tmp_path):
    survey = trained[0].with_name("survey.csv")
    for states in (2, 3):
        options = ["--method", "hmm", "--option", f"states={states}", "--no-feedback"]
        run("train", survey, "-o", tmp_path / str(states), *options)
    assert (tmp_path / "3").stat().st_size > (tmp_path / "2").stat().st_size
    with pytest.raises(InputError, match="has no option 'colour'"):
        run("train", survey, "-o", tmp_path / "model", "--option", "colour=red")


def test_a_refused_survey_leaves_the_old_model(tmp_path):
    survey = saved(tmp_path / "survey.csv", simulate_survey(HOME, 3))
    (tmp_path / "model").write_bytes(b"old")
    with pytest.raises(InputError, match="kitchen has 3"):
        run("train", survey, "-o", tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == b"old"


def test_a_model_never_replaces_its_survey(trained):
    survey = trained[0].with_name("survey.csv")
    with pytest.raises(InputError, match="would replace the survey"):
        run("train", survey, "-o", survey)


def test_a_fault_at_the_end_of_a_piped_file_prints_one_line_and_no_estimates(trained, tmp_path):
    text = saved(tmp_path / "scans.csv", SCANS).read_text() + "later,-50\n"
    command = [sys.executable, "-m", "hearthwatch.services", "locate", trained[0], "/dev/stdin"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.splitlines()[-1].startswith("error: /dev/stdin, row 1202, column time: 'later'")
    assert "Traceback" not in done.stderr


def test_locate_says_when_the_scans_hear_nothing_that_the_model_knows(trained, tmp_path, caplog):
    run("locate", trained[0], saved(tmp_path / "ours.csv", SCANS))
    assert "same home" not in caplog.text
    run("locate", trained[0], saved(tmp_path / "theirs.csv", simulate_survey(simulate_home(seed=9), 5).scans))
    assert "same home" in caplog.text


def test_locate_says_which_access_point_stands_in_for_which(trained, tmp_path):
    changed = with_new_routers(SCANS, HOME.access_points[:3], 0, 0, 0)
    notice = run("locate", trained[0], saved(tmp_path / "scans.csv", changed)).stderr
    assert notice.startswith("new router: since 2027-01-04")
    new, old = (access_point_name(key) for key in (changed.access_points[-3], HOME.access_points[0]))
    assert f"{new} for {old}" in notice
