"""Concave meshes whose volumes and insides are known, and the flaws that files give them."""

import numpy as np
from assemblies.parts import blocks

from drawcall_physics import MeshGeometry


def lathe(profile, sides=32, closed=True):
    """Turns an outline of (radius, y), anticlockwise, about Y."""
    angles = np.arange(sides) * 2 * np.pi / sides
    vertices = [(r * np.cos(a), y, r * np.sin(a)) for r, y in profile for a in angles]
    a = np.arange(len(vertices)).reshape(-1, sides)
    b = np.roll(a, -1, axis=0)
    c, d = np.roll(b, -1, axis=1), np.roll(a, -1, axis=1)
    quads = np.stack([a, b, c, a, c, d], axis=-1)
    return MeshGeometry(vertices, (quads if closed else quads[:-1]).reshape(-1, 3))


def cup(radius=0.5, height=1.0, wall=0.1, sides=32):
    """It stands on y = 0."""
    inner = radius - wall
    outline = [(0, 0), (radius, 0), (radius, height), (inner, height), (inner, wall), (0, wall)]
    return lathe(outline, sides, closed=False)


def pipe(radius=0.5, height=1.0, wall=0.1, sides=32):
    inner = radius - wall
    return lathe([(inner, 0), (radius, 0), (radius, height), (inner, height)], sides)


def torus(radius=1.0, thickness=0.25, sides=48, rings=24):
    angles = np.arange(rings) * 2 * np.pi / rings
    return lathe([(radius + thickness * np.cos(a), thickness * np.sin(a)) for a in angles], sides)


def dome(radius=0.5, share=1.0, sides=32):
    """The lowest `share` of a sphere's outline, as one sheet: a ball, or at 0.5 a bowl."""
    angles = np.linspace(0, share * np.pi, round(sides * share / 2) + 1)
    return lathe([(radius * np.sin(a), -radius * np.cos(a)) for a in angles], sides, closed=False)


def cells(rows, depth=1):
    """A unit cube at each # of the rows, which are listed from the top."""
    grid = [range(count + 1) for count in (len(rows[0]), len(rows))]
    return blocks(lambda i, j, k: rows[-1 - j][i] == "#", *grid, (0, depth))


def cuboid(low, high):
    return blocks(lambda *cell: True, *zip(low, high, strict=True))


def soup(*triangles):
    """With three vertices of its own for each triangle, as in an STL file."""
    return MeshGeometry(np.concatenate(triangles).reshape(-1, 3))


def _mixed(triangles, rng):
    return np.where(rng.random((len(triangles), 1, 1)) < 0.5, triangles, triangles[:, ::-1])


def _with_needles(triangles, rng):
    a, b = triangles[::5, 0], triangles[::5, 1]
    needles = [np.stack(corners, axis=1) for corners in ((a, a, b), (a, (a + b) / 2, b))]
    return np.concatenate([triangles, *needles])


def _cracked(triangles, rng):
    """Half are split at the middle of each side, where their neighbours have no corner."""
    chosen = rng.random(len(triangles)) < 0.5
    a, b, c = triangles[chosen].transpose(1, 0, 2)
    x, y, z = (a + b) / 2, (b + c) / 2, (c + a) / 2
    quarters = [np.stack(one, axis=1) for one in ((a, x, z), (x, b, y), (z, y, c), (x, y, z))]
    return np.concatenate([triangles[~chosen], *quarters])


FLAWS = {
    "unwelded": lambda triangles, rng: rng.permutation(triangles),
    "inside out": lambda triangles, rng: triangles[:, ::-1],
    "mixed winding": _mixed,
    "two-sided": lambda triangles, rng: np.concatenate([triangles, triangles[:, ::-1]]),
    "repeated": lambda triangles, rng: np.concatenate([triangles, triangles[::3]]),
    "holes": lambda triangles, rng: rng.permutation(triangles)[1 + len(triangles) // 100 :],
    "needles": _with_needles,
    "cracked": _cracked,
}
