"""Concave machine parts, and a thin-walled bin to pour them into."""

from itertools import product

import numpy as np

from drawcall_physics import MeshGeometry


def blocks(solid, xs, ys, zs) -> MeshGeometry:
    """The closed surface of those cells of a grid for which `solid(i, j, k)` holds.

    xs, ys, zs: where the grid is cut along each axis (m).
    """
    cuts = xs, ys, zs
    cells = {cell for cell in product(*(range(len(c) - 1) for c in cuts)) if solid(*cell)}
    vertices = []
    for cell, axis, side in product(sorted(cells), range(3), (0, 1)):
        out, u, v = np.roll(np.eye(3, dtype=int), -axis, axis=0)
        if tuple(cell + out * (2 * side - 1)) not in cells:
            quad = [cell + out * side + step for step in (0 * u, u, u + v, v)][:: 2 * side - 1]
            for corner in (*quad[:3], quad[0], *quad[2:]):
                vertices.append([cuts[index][at] for index, at in enumerate(corner)])
    return MeshGeometry(vertices)


def bin_geometry(width: float, height: float, wall: float) -> MeshGeometry:
    """An open square bin with these inner dimensions (m). Its inner floor is at y = 0."""
    across = (-width / 2 - wall, -width / 2, width / 2, width / 2 + wall)
    return blocks(lambda *cell: cell != (1, 1, 1), across, (-wall, 0, height), across)


# Each is 1 m long.
PARTS = {
    "bracket": blocks(lambda i, j, k: i * j == 0, (0, 0.12, 1), (0, 0.12, 0.6), (0, 0.5)),
    "channel": blocks(lambda i, j, k: (j, k) != (1, 1), (0, 1), (0, 0.1, 0.4), (0, 0.1, 0.4, 0.5)),
    "tee": blocks(lambda i, j, k: i == 1 or j == 0, (0, 0.4, 0.6, 1), (0, 0.2, 0.7), (0, 0.25)),
    "frame": blocks(
        lambda i, j, k: (i, k) != (1, 1), (0, 0.15, 0.85, 1), (0, 0.15), (0, 0.15, 0.55, 0.7)
    ),
    "step": blocks(lambda i, j, k: j <= i, (0, 0.3, 0.6, 1), (0, 0.15, 0.3, 0.5), (0, 0.45)),
}
