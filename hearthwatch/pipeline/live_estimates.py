"""New scans to live estimates, by the model in force, whose state the resident carries between calls."""

import logging
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import psycopg
from numpy.typing import NDArray
from prometheus_client import Counter

from hearthwatch.domain.scans import Scans
from hearthwatch.localization.method import align, permille
from hearthwatch.localization.stages import StageStates, estimate_live
from hearthwatch.pipeline.model_history import HomeModel, ModelCache
from hearthwatch.protocols.packing import pack_estimates, pack_no_estimates
from hearthwatch.store.connection import Connection
from hearthwatch.store.scans.states import Sender

MODEL_FAILURES = Counter("hearthwatch_model_failures", "Uploads kept without estimates, as a model failed.")

log = logging.getLogger(__name__)


@dataclass(slots=True)
class LiveEstimator:
    db: Connection
    models: ModelCache

    def estimate(self, sender: Sender, row_at: int, scans: Scans) -> tuple[bytes, NDArray[np.int16] | None]:
        """The packed estimates of scans that are all newer than the resident's state, which moves on.

        With them comes each scan's presence, unless the home has no model that works.
        """
        state, packed = sender.state, b""
        earlier: list[NDArray[np.int16]] = []
        try:
            while sender.newest_model_id is not None:  # once for each model that was in force
                home, replaced_at = self.models.in_force(self.db, sender.newest_model_id, scans.times.item(0))
                count = len(scans) if replaced_at is None else bisect_left(scans.times, replaced_at)
                if count == len(scans):
                    part, presence = self._estimate(sender, home, row_at, scans)
                    return packed + part, np.concatenate([*earlier, presence]) if earlier else presence
                part, presence = self._estimate(sender, home, row_at, scans[:count])
                packed, scans = packed + part, scans[count:]
                earlier.append(presence)
        except psycopg.Error:
            raise
        except Exception:  # one broken home must stop nobody else, nor seem to be well itself
            if not state.radio_changed:
                log.exception("the model of home %d failed", sender.home_id)
            MODEL_FAILURES.inc()
            state.presence = state.probability = state.since = state.model_id = None
            state.radio_changed = True
        return packed + pack_no_estimates(row_at, scans.times), None

    def _estimate(
        self, sender: Sender, home: HomeModel, row_at: int, scans: Scans
    ) -> tuple[bytes, NDArray[np.int16]]:
        state = sender.state
        before = StageStates(state.healing_state, state.window_state, state.method_state)
        estimates, (state.healing_state, state.window_state, state.method_state) = estimate_live(
            home.model,
            before if state.model_id == home.id else StageStates(),
            align(scans, home.model.access_points),
        )
        presence, probability = home.presences.take(estimates.presence), permille(estimates.probability)
        state.model_id = home.id
        state.probability = probability.item(-1) / 1000
        state.radio_changed = estimates.radio_changed.item(-1)
        return pack_estimates(row_at, scans.times, presence, probability), presence
