"""Tells whether a model keeps its shape in a geometry, whose numbers have seven digits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.errors import ValidationError
from drawcall_physics.math.limits import MIN_SIZE

_MOST_CHANGE = 0.02  # of the triangles' area vectors, over all of them
_SAMPLES = 10_000  # triangles
_SLIVER = 1e-3  # a thinner triangle, for its length, counts as this thick


def check_precision(vertices: NDArray[Any], triangles: NDArray[Any]) -> None:
    """Raise if the triangles are too small for their distance from the origin, as in surveys."""
    if vertices.dtype == np.float32:
        return
    corners = vertices[triangles[:: 1 + len(triangles) // _SAMPLES]].astype(float)
    rounded = corners.astype(np.float32).astype(float)
    edges, rounded_edges = (points[:, 1:] - points[:, :1] for points in (corners, rounded))
    areas, rounded_areas = (np.cross(pair[:, 0], pair[:, 1]) for pair in (edges, rounded_edges))
    changes = np.linalg.norm(rounded_areas - areas, axis=1)
    whole = np.linalg.norm(areas, axis=1).sum() + _SLIVER * np.square(edges).sum() + MIN_SIZE**2
    if changes.sum() > _MOST_CHANGE * whole:
        offset = ", ".join(f"{value:.7g}" for value in corners[changes.argmax(), 0])
        raise ValidationError(
            "its triangles are too small for their distance from the origin, and would lose their "
            f"shape in 32-bit numbers. Subtract the offset ({offset}) from its positions"
        )
