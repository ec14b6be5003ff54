"""What many rays find, for queries and for sensors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class RayHits:
    """The nearest hit of each of N rays, in world space.

    distances: (N,) in m, inf for a miss.
    points, normals: (N, 3), zero for a miss.
    body_ids: (N,) for `world.get`, -1 for a miss. A trigger that was hit gives its own id.
    """

    distances: NDArray[np.float32]
    points: NDArray[np.float32]
    normals: NDArray[np.float32]
    body_ids: NDArray[np.int64]
