"""A simulated home: its rooms, and a two-state HMM of each access point's signal in each of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import SECOND
from hearthwatch.domain.presence import AWAY, NOT_ROOMS, OFF_WRIST, UNKNOWN, RoomKind, room_name
from hearthwatch.errors import InputError

DEFAULT_ROOMS = {
    "bathroom": RoomKind.BATHROOM,
    "bedroom": RoomKind.BEDROOM,
    "hall": RoomKind.OTHER,
    "kitchen": RoomKind.KITCHEN,
    "living room": RoomKind.LIVING,
}

SPOTS = 3  # in each room: the first paper surveys its centre, a walk about it, and the usual seat
STRANGERS = 12  # access points that are heard only away from home
OWN_ACCESS_POINTS = 3  # the rest are the neighbours'
ROOM_METRES = 4.5
NEIGHBOUR_METRES = (3.0, 18.0)  # beyond the home's walls
DBM_AT_ONE_METRE = -38.0
DB_A_DECADE = 30.0  # lost with each tenfold distance, indoors
WALLS_DB = 4.0  # standard deviation between rooms, beyond what distance explains
SPOT_DB = 1.5  # standard deviation between the spots of a room
SWING_DB = (1.0, 3.0)  # of each hidden state from the mean
FORGOTTEN_OVER = (5 * SECOND, 40 * SECOND)  # over which the hidden state is forgotten
OUT_OF_RANGE_DBM = -200.0

_LOCAL_BSSIDS = 0x02 << 40  # locally administered, so none belongs to a maker


@dataclass(frozen=True, slots=True, eq=False)
class Home:
    """r rooms and m access points.

    Any presence indexes the first axis of an HMM's array: the rooms come first, and the negative presences
    wrap round to the end. The last axis has the m access points and then the strangers.
    """

    rooms: tuple[str, ...]
    kinds: tuple[RoomKind, ...]
    access_points: NDArray[np.int64]  # (m,) keys, ascending
    strangers: NDArray[np.int64]  # keys above those, ascending
    noise: float
    next_door: NDArray[np.intp]  # (r + 3,) the place whose signal each one drifts towards
    mean_dbm: NDArray[np.float32]  # (r + 3, SPOTS, m + STRANGERS)
    swing_db: NDArray[np.float32]  # (r + 3, m + STRANGERS)
    memory: NDArray[np.float32]  # (r + 3, m + STRANGERS) milliseconds

    def room(self, kind: RoomKind) -> int:
        """The first room of this kind, or else the home's first room."""
        return self.kinds.index(kind) if kind in self.kinds else 0


def simulate_home(
    seed: int = 0,
    rooms: int | Mapping[str, RoomKind] = DEFAULT_ROOMS,
    access_points: int = 30,
    noise: float = 1.0,
) -> Home:
    """`noise` sets how hard the rooms are to tell apart: at 1 errors are rare, from 2 to 3 common."""
    plan = _numbered_rooms(rooms) if isinstance(rooms, int) else {room_name(n): k for n, k in rooms.items()}
    if not plan or access_points < 1 or noise < 0:
        raise InputError("a simulated home needs a room, an access point, and noise of 0 or more")
    rng = np.random.default_rng(seed)
    keys = _LOCAL_BSSIDS + np.sort(rng.choice(1 << 40, access_points + STRANGERS, replace=False))
    kinds = tuple(plan.values())
    places = len(plan) + len(NOT_ROOMS)

    indoors = np.array([*range(len(plan)), UNKNOWN])
    positions = _floor_plan(len(indoors), rng)
    mean = np.full((places, len(keys)), OUT_OF_RANGE_DBM)
    mean[indoors, :access_points] = _mean_dbm(positions, access_points, rng)
    mean[AWAY, access_points:] = rng.uniform(-85, -55, STRANGERS)
    spots = mean[:, None] + rng.normal(0, SPOT_DB, (places, SPOTS, len(keys)))
    charger = kinds.index(RoomKind.BEDROOM) if RoomKind.BEDROOM in kinds else 0
    spots[OFF_WRIST] = spots[charger, 0]

    next_door = np.arange(places)
    apart = np.linalg.norm(positions[:, None] - positions[: len(plan)], axis=2)
    next_door[indoors] = np.where(apart > 0, apart, np.inf).argmin(axis=1)
    return Home(
        tuple(plan),
        kinds,
        keys[:access_points],
        keys[access_points:],
        noise,
        next_door,
        spots.astype(np.float32),
        rng.uniform(*SWING_DB, mean.shape).astype(np.float32),
        rng.uniform(*FORGOTTEN_OVER, mean.shape).astype(np.float32),
    )


def _numbered_rooms(count: int) -> dict[str, RoomKind]:
    by_need = ("bedroom", "bathroom", "living room", "kitchen", "hall")
    names = [*by_need, *(f"room {number}" for number in range(len(by_need) + 1, count + 1))][: max(count, 0)]
    return {name: DEFAULT_ROOMS.get(name, RoomKind.OTHER) for name in sorted(names)}


def _floor_plan(count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """(count, 2) metres from the middle of the home: a rough grid."""
    grid = np.column_stack(np.divmod(rng.permutation(count), math.ceil(math.sqrt(count))))
    positions = ROOM_METRES * (grid + rng.uniform(-0.1, 0.1, grid.shape))
    return np.asarray(positions - positions.mean(axis=0))


def _mean_dbm(positions: NDArray[np.float64], count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """(places, count): log-distance path loss, and a fixed loss for each room's walls."""
    walls = np.linalg.norm(positions, axis=1).max()
    radius = walls + rng.uniform(*NEIGHBOUR_METRES, count)
    radius[:OWN_ACCESS_POINTS] = rng.uniform(0, walls, count)[:OWN_ACCESS_POINTS]
    angle = rng.uniform(0, 2 * np.pi, count)
    sources = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    metres = np.linalg.norm(positions[:, None] - sources, axis=2).clip(min=1)
    return np.asarray(
        DBM_AT_ONE_METRE - DB_A_DECADE * np.log10(metres) + rng.normal(0, WALLS_DB, metres.shape)
    )
