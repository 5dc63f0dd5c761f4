import pickle
from types import SimpleNamespace

import numpy as np
import pytest

from hearthwatch.errors import InputError
from hearthwatch.localization import hmm, methods
from hearthwatch.localization.method import FRESH_STATE, align
from hearthwatch.localization.model_file import dump_model, load_model


@pytest.fixture(scope="module", params=methods.METHODS)
def model(request, survey):
    return methods.train(survey, request.param, {"maximum": "raised"} if request.param == "hmm" else None)


def altered(model, parameters=None, **fields):
    """A file with a good checksum, whatever it holds."""
    usual = {name: getattr(model, name) for name in ("method", "rooms", "access_points", "coordinates")}
    arrays = model.parameters() if parameters is None else parameters
    return dump_model(SimpleNamespace(**usual | fields, parameters=lambda: arrays))


def test_a_model_survives_the_file_with_its_names_and_coordinates(model):
    places = np.arange(8.0).reshape(4, 2)
    loaded = load_model(memoryview(altered(model, rooms=("küche", "寝室", "a", "b"), coordinates=places)))
    assert (loaded.method, loaded.rooms[:2]) == (model.method, ("küche", "寝室"))
    assert np.array_equal(loaded.coordinates, places)
    for name, array in model.parameters().items():
        assert np.array_equal(loaded.parameters()[name], array)


@pytest.mark.parametrize(
    "data", [b"", b"HWMODEL\0", b"time,room,ap1\n" * 9, pickle.dumps({"rooms": ["hall"] * 9})]
)
def test_a_foreign_file_is_not_a_model(data):
    with pytest.raises(InputError, match="not a Hearthwatch model"):
        load_model(data)


def test_a_newer_file_asks_for_an_upgrade(model):
    data = bytearray(dump_model(model))
    data[8] += 1
    with pytest.raises(InputError, match=r"format 2.*upgrade"):
        load_model(data)


def test_a_flipped_bit_or_a_lost_end_is_noticed(model):
    data, random = dump_model(model), np.random.default_rng(0)
    for at in random.integers(16, len(data), 50):
        flipped = data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]
        for damaged in (flipped, data[:at]):
            with pytest.raises(InputError, match="damaged"):
                load_model(damaged)


def test_a_file_at_odds_with_its_own_rooms_or_access_points_is_refused(model):
    for fields in (
        {"method": "os"},
        {"rooms": ()},
        {"rooms": model.rooms[1:]},
        {"access_points": model.access_points[1:]},
        {"access_points": model.access_points[::-1]},
        {"coordinates": np.zeros((2, 2))},
    ):
        with pytest.raises(InputError, match="cannot be used"):
            load_model(altered(model, **fields))


def test_a_missing_or_retyped_array_is_refused(model):
    for name, array in model.parameters().items():
        others = {other: value for other, value in model.parameters().items() if other != name}
        for parameters in (others, others | {name: array.astype(np.uint64)}, others | {name: array[None]}):
            with pytest.raises(InputError, match="cannot be used"):
                load_model(altered(model, parameters))


@pytest.mark.parametrize(
    ("method", "options", "free"),
    [("hmm", {"maximum": "fixed"}, {("maxima", 0), ("survey", 0)}), ("hmm-dmd", {"features": "pca"}, set())],
)
def test_an_array_cut_short_is_refused_unless_nothing_depends_on_its_length(survey, method, options, free):
    model, accepted = methods.train(survey, method, options), set()
    for name, array in model.parameters().items():
        for axis in range(array.ndim):
            try:
                loaded = load_model(altered(model, {**model.parameters(), name: np.delete(array, 0, axis)}))
            except InputError:
                continue
            accepted.add((name, axis))
            assert np.isfinite(
                loaded.live(FRESH_STATE, align(survey.scans, model.access_points))[0].scores
            ).all()
    assert accepted == free


def test_options_are_read_from_typed_text():
    typed = {"Window": "9", "criterion": "bic", "smoothing": "0.5", "maximum": "raised"}
    assert methods.read_options("hmm", typed) == hmm.Options(9, 2, "bic", 50, 0.5, hmm.Maximum.RAISED)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("forest", None, "choose from tracker, hmm, hmm-dmd"),
        ("hmm", {"sates": 3}, "no option 'sates'; it has window, states"),
        ("hmm", {"states": "two"}, "states"),
        ("hmm", {"states": 0}, "states must be from 1 to 16"),
        ("hmm", {"smoothing": "nan"}, "smoothing"),
        ("hmm-dmd", {"features": "fft"}, "features"),
        ("hmm-dmd", hmm.Options(), "not the options of hmm-dmd"),
    ],
)
def test_a_wrong_method_or_option_is_named(survey, method, options, message):
    with pytest.raises(InputError, match=message):
        methods.train(survey, method, options)


def test_a_misspelt_choice_is_refused_in_python_too():
    with pytest.raises(InputError, match="maximum must be one of none, fixed, raised"):
        hmm.Options(maximum="rised")


def test_no_method_trains_on_too_few_scans(survey):
    few = type(survey)(survey.scans[::20], survey.rooms, survey.labels[::20])
    with pytest.raises(InputError, match="too few scans"):
        methods.train(few, "hmm")
