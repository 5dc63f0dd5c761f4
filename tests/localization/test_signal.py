import numpy as np
import pytest
from typer.testing import CliRunner

from hearthwatch.clock import HOUR
from hearthwatch.errors import InputError
from hearthwatch.files.writing import write_scans
from hearthwatch.localization.hmm.signal import check_autocorrelation, compare_sources
from hearthwatch.research import scans_from_arrays, survey_from_arrays
from hearthwatch.services.cli.main import load

RANDOM = np.random.default_rng(0)
STICKY = (-70 + 8 * RANDOM.integers(0, 2, 50).repeat(20) + RANDOM.integers(0, 3, 1000)).astype(np.int8)
INDEPENDENT = RANDOM.normal(-60, 4, (1000, 40)).round()


def one_room(rssi, times=None):
    return survey_from_arrays(scans_from_arrays(rssi, times), ["hall"] * len(rssi))


def test_a_sticky_signal_is_autocorrelated():
    check = check_autocorrelation(one_room(STICKY[:, None]))
    assert check.holds
    assert check.coefficient.item() == pytest.approx(np.corrcoef(STICKY[1:], STICKY[:-1])[0, 1], abs=1e-3)


def test_independent_readings_are_not_even_with_long_silences():
    rssi = np.where(np.arange(1000)[:, None] // 100 % 2, INDEPENDENT, np.nan)
    check = check_autocorrelation(one_room(rssi))
    assert check.tested.all()
    assert check.significant.sum() <= 4
    assert not check.holds


def test_constant_or_far_apart_readings_cannot_be_tested():
    assert not check_autocorrelation(one_room(np.full((100, 1), -50))).tested.any()
    assert not check_autocorrelation(one_room(STICKY[:, None], np.arange(1000) * HOUR)).tested.any()


def test_hmms_keep_the_histogram_and_autocorrelation_that_a_gaussian_loses():
    real, gaussian, *hmms = compare_sources(STICKY, runs=50)
    shares = np.unique(STICKY, return_counts=True)[1] / 1000
    entropy = -(shares * np.log2(shares)).sum()
    assert (real.cross_entropy.item(), real.divergence.item()) == pytest.approx((entropy, 0))
    assert np.abs(gaussian.autocorrelation).max() < 0.03
    for source in hmms:
        assert 0 < source.divergence.mean() < gaussian.divergence.mean() / 5
        assert source.cross_entropy == pytest.approx(entropy + source.divergence)
        assert source.autocorrelation[0] == pytest.approx(real.autocorrelation[0], abs=0.05)
    assert hmms[0].bic == min(source.bic for source in hmms)


@pytest.mark.parametrize("series", [STICKY[:10], np.full(100, -50, np.int8), np.full(100, -128, np.int8)])
def test_a_short_or_constant_series_is_refused(series):
    with pytest.raises(InputError, match="needs over 30 readings"):
        compare_sources(series)


def test_the_command_prints_both_tables_and_writes_the_figure(survey, tmp_path):
    path, page = tmp_path / "survey.csv", tmp_path / "signal.html"
    with path.open("w") as file:
        write_scans(file, survey)

    def run(*words):
        return CliRunner().invoke(load("signal"), [str(path), "--runs", "5", *words], catch_exceptions=False)

    printed = run("--room", survey.rooms[1].upper(), "--output", str(page)).stdout
    assert "holds here" in printed
    assert f"in {survey.rooms[1]}, and 5 runs" in printed
    assert page.read_text().count("data:image/svg+xml") == 1
    with pytest.raises(InputError, match="no room 'attic'"):
        run("--room", "attic")
    with pytest.raises(InputError, match="no reading of nobody"):
        run("--access-point", "nobody")
