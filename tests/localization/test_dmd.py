import numpy as np
import pytest
from pydmd import DMD
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from hearthwatch.localization import hmm_dmd
from hearthwatch.localization.hmm_dmd import features
from hearthwatch.localization.hmm_dmd.model import _cut_into_frames
from hearthwatch.localization.markov import viterbi


@pytest.mark.parametrize(("scans", "columns", "rank"), [(20, 12, 7), (10, 30, 7), (5, 12, 7), (20, 3, 7)])
def test_eigenvalues_and_modes_agree_with_pydmd(scans, columns, rank):
    frames = np.random.default_rng(scans).normal(40, 5, (3, scans, columns))
    for frame, eigenvalues, modes in zip(frames, *features.decompose(frames, rank), strict=True):
        peer = DMD(svd_rank=rank).fit(frame.T)
        ours, theirs = (np.argsort(values.round(8)) for values in (eigenvalues, peer.eigs))
        assert len(eigenvalues) == min(rank, scans - 1, columns)
        assert eigenvalues[ours] == pytest.approx(peer.eigs[theirs])
        assert np.abs(modes[:, ours]) == pytest.approx(np.abs(peer.modes[:, theirs]))


def test_the_dominant_mode_of_a_steady_or_silent_frame_is_the_scan_itself():
    frames = np.array([[[50.0, 20, 0]] * 10, [[0, 0, 0]] * 10])
    assert features.dominant_mode(frames, 7) == pytest.approx(frames[:, 0])


def test_the_dominant_mode_leaves_out_an_oscillation():
    frame = np.array([50.0, 20, 30]) + np.outer([1, -1] * 5, [0, 6, -6])
    assert features.dominant_mode(frame[None], 7)[0] == pytest.approx([50, 20, 30])


def test_a_dropout_takes_the_mean_of_its_frame_and_silence_stays():
    filled = features.fill_dropouts(np.array([[[40.0, 0], [0, 0], [50, 0]]]))
    assert filled.tolist() == [[[40, 0], [45, 0], [50, 0]]]


def test_pca_and_fisher_axes_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    labels = np.arange(900, dtype=np.int16) % 3
    scans = random.normal(0, 60, (3, 5))[labels] + random.normal(0, 1, (900, 5)) * [20, 30, 40, 50, 60]
    assert np.abs(features.principal_axes(scans, 2).T) == pytest.approx(np.abs(PCA(2).fit(scans).components_))
    peer = LinearDiscriminantAnalysis(solver="eigen").fit(scans, labels).scalings_[:, :2]
    expected = np.abs(peer / np.linalg.norm(peer, axis=0))
    assert np.abs(features.fisher_axes(scans, labels, 7)) == pytest.approx(expected, abs=0.01)


def test_training_frames_neither_overlap_in_a_sequence_nor_cross_a_gap():
    times = np.array([0, 1, 2, 3, 4, 10**6, 10**6 + 1])
    assert [lasts.tolist() for lasts in _cut_into_frames(times, 2)] == [[0, 2, 4], [1, 3], [6], [5]]


def test_a_window_is_decoded_as_its_whole_frames_in_order(survey):
    model = hmm_dmd.train(survey, hmm_dmd.Options(window=17, frame=5))
    rssi = survey.scans.rssi[:17]
    observed = model.features.of_frames(features.levels(rssi[2:]).reshape(3, 5, -1)).astype(np.float32)
    expected = viterbi(model.chains, model.mixtures.log_density(observed)[None], np.array([3]))
    assert np.array_equal(model.log_scores(b"", rssi, np.array([17]))[0], expected)
    assert model.chains.transition.min() > 0
