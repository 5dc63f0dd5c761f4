"""Types for numpy's structured arrays, in which kernels keep what they remember."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Record = Any  # one row of a structured array; numpy has no type for its fields
Records = NDArray[np.void]
