import io
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hearthwatch import research
from hearthwatch.research import NOT_HEARD, InputError, scans_from_arrays, survey_from_arrays

ROOT = Path(__file__).parents[1]


def test_the_example_runs_and_measures_its_own_method(capsys):
    runpy.run_path(str(ROOT / "examples" / "own_method.py"), run_name="__main__")
    assert int(re.search(r"nearest mean: (\d+)% right", capsys.readouterr().out)[1]) > 50


def test_the_manual_names_all_of_the_api_and_its_code_runs():
    manual = (ROOT / "docs/contributors/python.md").read_text()
    assert [name for name in research.__all__ if not re.search(rf"\b{name}\b", manual)] == []
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})


def test_the_api_loads_neither_a_database_driver_nor_the_extras():
    code = "import sys, hearthwatch.research; print({'psycopg', 'sklearn', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_arrays_give_the_same_scans_as_a_file():
    text = (
        b"time,B,a\n2027-01-01T00:00:00Z,-50.4,\n2027-01-01T00:00:01Z,-100,-104\n2027-01-01T00:00:02Z,100,0\n"
    )
    times = np.datetime64("2027-01-01T00:00:00") + np.arange(3)
    built = scans_from_arrays([[-50.4, np.nan], [-100, -104], [100, 0]], times, ["b", "A"])
    read = research.read_scans(io.BytesIO(text))
    for field in ("times", "access_points", "rssi", "off_wrist"):
        assert np.array_equal(getattr(built, field), getattr(read, field))
    assert (built.rssi != NOT_HEARD).sum() == 2


def test_a_survey_is_sorted_by_time_and_spells_each_room_once():
    survey = survey_from_arrays(
        scans_from_arrays([[-40], [-50], [-60]], [3, 2, 1]), [" Hall", "study", "HALL"]
    )
    assert (survey.rooms, survey.labels.tolist()) == (("hall", "study"), [0, 1, 0])
    assert survey.scans.rssi[:, 0].tolist() == [-60, -50, -40]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([-50, -60],), "a row for each scan"),
        (([["strong"]],), "array of numbers"),
        (([[0.3, 0.9]],), "no reading in dBm"),
        (([[-50]], [1.5]), "whole milliseconds"),
        (([[-50]], np.array(["NaT"], "datetime64[s]")), "NaT"),
        (([[-50]], [1, 2]), "times must have the shape"),
        (([[-50]], None, ["a", "b"]), "access_points must have the shape"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        scans_from_arrays(*arguments)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({}, "rooms or positions"),
        ({"rooms": ["hall", "hall"]}, "rooms must have the shape"),
        ({"rooms": ["Away"]}, "no room"),
        ({"positions": [[0, np.nan]]}, "finite"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(labels, message):
    with pytest.raises(InputError, match=message):
        survey_from_arrays(scans_from_arrays([[-50]]), **labels)


def test_estimates_have_names_and_positions():
    rssi = np.repeat([[-40, -70], [-70, -40]], 20, axis=0)
    survey = survey_from_arrays(scans_from_arrays(rssi), positions=np.repeat([[0, 0], [5, 1.5]], 20, axis=0))
    model = research.train(survey, "hmm-dmd")
    scans = scans_from_arrays([[-69, -41], [-41, -69]], off_wrist=[False, True])
    estimates = research.locate(model, scans)
    assert research.room_names(model, estimates).tolist() == ["(5, 1.5)", "off_wrist"]
    assert np.array_equal(research.positions(model, estimates), [[5, 1.5], [np.nan] * 2], equal_nan=True)
