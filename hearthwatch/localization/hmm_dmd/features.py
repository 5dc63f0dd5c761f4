"""One feature vector from a frame of p scans of m access points: by DMD, PCA or Fisher's discriminants."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.scans import Survey
from hearthwatch.localization.hmm_dmd.options import Options
from hearthwatch.localization.markov import Floats

Doubles = NDArray[np.float64]
Complexes = NDArray[np.complex128]

SILENCE_DBM = -100  # levels count up from here, so "not heard" is 0

_NEGLIGIBLE = 1e-6  # a singular value below this share of the largest is rounding error
_BLOCK = 512  # frames worked on at once, which bounds memory


@dataclass(frozen=True, slots=True)
class Features:
    frame: int  # p
    rank: int  # κ
    axes: Doubles  # (m, κ) of PCA or Fisher, onto which a frame's mean is projected; (m, 0) for DMD

    @classmethod
    def for_survey(cls, survey: Survey, options: Options) -> Self:
        match options.features:
            case "dmd":
                axes = np.empty((len(survey.scans.access_points), 0))
            case "pca":
                axes = principal_axes(levels(survey.scans.rssi), options.rank)
            case "fisher":
                axes = fisher_axes(levels(survey.scans.rssi), survey.labels, options.rank)
        return cls(options.frame, options.rank, axes)

    def of(self, rssi: NDArray[np.int8], lasts: NDArray[np.int64], lengths: NDArray[np.int64]) -> Floats:
        """(n, d) features, in decibels, of the frames that have (n,) `lengths` and end at rows `lasts`."""
        order, parts = np.argsort(lengths, kind="stable"), []
        for length in np.unique(lengths):
            rows = lasts[lengths == length, None] + np.arange(1 - length, 1)
            parts += [self.of_frames(levels(rssi[rows[i : i + _BLOCK]])) for i in range(0, len(rows), _BLOCK)]
        return np.concatenate(parts, dtype=np.float32)[order.argsort()]

    def of_frames(self, frames: Doubles) -> Doubles:
        """(n, d) from (n, p, m) levels."""
        frames = fill_dropouts(frames)
        if self.axes.size:
            return np.asarray((frames.mean(axis=1, keepdims=True) @ self.axes)[:, 0])
        return dominant_mode(frames, self.rank) if frames.shape[1] > 1 else frames[:, 0]


def levels(rssi: NDArray[np.int8]) -> Doubles:
    """Decibels above silence."""
    return np.maximum(rssi, SILENCE_DBM).astype(np.float64) - SILENCE_DBM


def fill_dropouts(frames: Doubles) -> Doubles:
    """Where a scan missed an access point that the rest of its frame heard, their mean stands in."""
    heard = frames > 0
    means = frames.sum(axis=1, keepdims=True) / np.maximum(heard.sum(axis=1, keepdims=True), 1)
    return np.where(heard, frames, means)


def dominant_mode(frames: Doubles, rank: int) -> Doubles:
    """(n, m) the mode that changes least through each frame, scaled to the size of the frame's mean scan.

    Equation 22 as printed averages unit modes over the access points, which keeps little of the place.
    """
    eigenvalues, modes = decompose(frames, rank)
    steadiest = np.abs(eigenvalues - 1).argmin(axis=1)
    amplitude = np.linalg.norm(frames.mean(axis=1), axis=1, keepdims=True)
    return np.asarray(np.abs(modes[np.arange(len(frames)), :, steadiest]) * amplitude)


def decompose(frames: Doubles, rank: int) -> tuple[Complexes, Complexes]:
    """Eigenvalues (n, κ) and unit modes (n, m, κ) of (n, p, m) frames, by projected DMD (Equations 15 to 19).

    Where a frame's own rank is below κ, the spare eigenvalues are 0.
    """
    before, after = frames[:, :-1].mT, frames[:, 1:].mT
    u, singular, vt = np.linalg.svd(before, full_matrices=False)
    u, singular, vt = u[:, :, :rank], singular[:, :rank], vt[:, :rank]
    kept = singular > _NEGLIGIBLE * singular[:, :1]
    inverse = np.divide(1, singular, out=np.zeros_like(singular), where=kept)
    eigenvalues, vectors = np.linalg.eig((u * kept[:, None]).mT @ after @ vt.mT * inverse[:, None])
    return eigenvalues.astype(np.complex128), u @ vectors.astype(np.complex128)  # eig may give reals


def principal_axes(scans: Doubles, rank: int) -> Doubles:
    """(m, κ) the directions in which (n, m) levels vary most."""
    return _leading_eigenvectors(_covariance(scans - scans.mean(axis=0)), rank)


def fisher_axes(scans: Doubles, labels: NDArray[np.int16], rank: int) -> Doubles:
    """(m, κ) unit directions that vary most between places, relative to within them (Equations 2 to 6)."""
    means = np.array([scans[labels == place].mean(axis=0) for place in range(labels.max() + 1)])[labels]
    spread, axes = np.linalg.eigh(_covariance(scans - means))
    whitening = axes / np.sqrt(spread + 1)  # 1 dB², since an access point may never vary
    between = _covariance((means - scans.mean(axis=0)) @ whitening)
    directions = whitening @ _leading_eigenvectors(between, min(rank, max(int(labels.max()), 1)))
    return np.asarray(directions / np.linalg.norm(directions, axis=0))


def _covariance(deviations: Doubles) -> Doubles:
    return deviations.T @ deviations / len(deviations)


def _leading_eigenvectors(symmetric: Doubles, count: int) -> Doubles:
    return np.linalg.eigh(symmetric)[1][:, ::-1][:, :count].astype(np.float64, order="C")
