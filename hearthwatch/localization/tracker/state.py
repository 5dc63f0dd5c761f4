"""What the tracker remembers of one resident: 96 bytes, 7 for each access point and 16 for each room."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hearthwatch.domain.records import Records

Floats = NDArray[np.float32]

_Function = TypeVar("_Function", bound=Callable[..., Any])

MEMORY = np.dtype(
    [
        ("scanned_at", np.int64),  # the last scan
        ("filtered_at", np.int64),  # the last scan that was new evidence
        ("absent_since", np.int64),  # the first of the present run of scans that do not hear the home
        ("absent_scans", np.float32),  # how many scans the next field averages
        ("absent_strangers", np.float32),  # strangers in a scan of that run, lately
        ("home_scans", np.float32),  # how many scans the next two average
        ("home_strangers", np.float32),  # strangers in a scan at home, on average
        ("home_known", np.float32),  # likewise the model's access points
        ("usual_change", np.float32),  # of a scan from the one before
        ("offset", np.float32),  # dB by which this watch reads above the survey's
        ("offset_scans", np.float32),  # how much evidence that rests on
        ("misfit", np.float32),  # of the last scan to its likeliest spot
        ("usual_misfit", np.float32),  # the same of late, while walking through surveyed rooms
        ("poor_fit", np.float32),  # 0 to 1: how badly the last scan's surroundings matched the survey
        ("trouble", np.float32),  # the recent share of time in which they did not match
        ("shown", np.int16),  # the last answer's place
        ("started", np.bool_),
        ("absent", np.bool_),
        ("away", np.bool_),
        ("travelled", np.bool_),  # that run cannot be a change of routers
        ("radio_changed", np.bool_),
        # Release 0.1 stopped here. Zero is a sound start for each of the rest.
        ("longest_list", np.float32),  # the most access points that a scan at home has listed, of late
        ("noise", np.float32),  # the mean misfit of all recent scans
        ("noise_scans", np.float32),  # how many those are
        ("openings", np.float32),  # the recent chances that the wearer had to change room
    ],
    align=True,
)
_MEMORY_BYTES = MEMORY.itemsize
_PLACE_BYTES = 2 * 2 * 4  # belief and moves, still and moving, as float32
TRACE_BYTES = 7


class Traces(NamedTuple):
    """What is remembered of each of m access points."""

    level: NDArray[np.int16]  # dBm over the window's scans that heard it, in fine steps
    strayed: NDArray[np.uint16]  # the share of recent walking in which it read far from the survey
    last: NDArray[np.int8]  # dBm in the last scan, or NOT_HEARD
    stuck: NDArray[np.uint8]  # how far the other signals have moved while this one repeated exactly
    missed: NDArray[np.uint8]  # how often it should have been heard since it last was


class State(NamedTuple):
    """Views of a state's bytes, in their order. A fresh state is all zeros."""

    memory: Records  # (1,)
    belief: Floats  # (2, r + 1): see `room_filter`
    moves: Floats  # (2, r + 1) the belief, times the recent changes of room that would have led there
    traces: Traces


def step(function: _Function, **more: Any) -> _Function:
    """Compile a part of a kernel. Python never calls it, so it needs no wrapper and no cache of its own."""
    options: dict[str, Any] = {
        "error_model": "numpy",
        "fastmath": {"afn", "arcp", "contract", "nsz", "reassoc"},  # or no sum could be vectorised
        "forceinline": True,  # or a fresh kernel and a cached one call copies that round differently
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
    }
    return cast(_Function, njit(**options, **more)(function))


def light_step(function: _Function) -> _Function:
    """A `step` that neither makes nor returns an array, and so need not count references to those it gets."""
    return step(function, _nrt=False)


def state_size(access_points: int, rooms: int) -> int:
    return _MEMORY_BYTES + (rooms + 1) * _PLACE_BYTES + access_points * TRACE_BYTES


@step
def open_state(state: NDArray[np.uint8], places: int) -> State:
    split = _MEMORY_BYTES + places * _PLACE_BYTES
    both = np.frombuffer(state[_MEMORY_BYTES:split], np.float32).reshape(2, 2, places)
    return State(np.frombuffer(state[:_MEMORY_BYTES], MEMORY), both[0], both[1], open_traces(state[split:]))


@step
def open_traces(cells: NDArray[np.uint8]) -> Traces:
    m = len(cells) // TRACE_BYTES
    return Traces(
        np.frombuffer(cells[: 2 * m], np.int16),
        np.frombuffer(cells[2 * m : 4 * m], np.uint16),
        np.frombuffer(cells[4 * m : 5 * m], np.int8),
        cells[5 * m : 6 * m],
        cells[6 * m :],
    )
