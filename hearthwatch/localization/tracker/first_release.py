"""The models and states that release 0.1 stored, in today's form."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearthwatch.localization.model_file import checked
from hearthwatch.localization.tracker.state import MEMORY, Traces

_COLUMNS, _MEAN, _CHANCE = 5, 0, 4  # of its table of spots
_SCANS_A_SPOT = 18  # roughly, which is all that tells the size of its survey
_MEMORY_BYTES = 80
_BELIEF_BYTES = 8  # for each place
_TRACE = np.dtype([("last", "i1"), ("level", "i2"), ("strayed", "u2"), ("stuck", "u1"), ("missed", "u1")])


def upgrade_parameters(parameters: Mapping[str, NDArray[Any]]) -> Mapping[str, NDArray[Any]]:
    """Its spots are kept, and its neural network is not needed. Today's parameters pass unchanged."""
    if "hidden" not in parameters:
        return parameters
    table = checked(parameters, "spots", np.int8, None, _COLUMNS, None)
    used = np.count_nonzero(checked(parameters, "spot_weights", np.float32, None, None), axis=1)
    return {
        **parameters,
        "spots": np.ascontiguousarray(table[:, [_MEAN, _CHANCE]]),
        "scans_a_room": np.array(_SCANS_A_SPOT * np.median(used)),
    }


def upgrade_state(state: bytes, access_points: int, rooms: int) -> bytearray:
    """All that it had learnt of a resident is kept."""
    split = _MEMORY_BYTES + (rooms + 1) * _BELIEF_BYTES
    if len(state) != split + access_points * _TRACE.itemsize:
        raise ValueError("the state belongs to another model")
    memory, belief = state[:_MEMORY_BYTES].ljust(MEMORY.itemsize, b"\0"), state[_MEMORY_BYTES:split]
    traces = np.frombuffer(state[split:], _TRACE)
    return bytearray().join(
        [memory, belief, bytes(len(belief)), *(traces[name].tobytes() for name in Traces._fields)]
    )
