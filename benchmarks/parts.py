"""The bin of machine parts: small, concave and falling far, between thin walls.

Each part is a few boxes, since Culverin takes no other compound, and every engine gets the same.
"""

import math
import random
from itertools import product

import numpy as np

from benchmarks import engines, measurements
from benchmarks.scenes import Block, Body, Scene

_LENGTH, _WALL, _PITCH, _DENSITY = 0.12, 0.005, 0.17, 1000
# The ends of each box along x, y and z, for a part of 1 m.
_PARTS = (
    [(0, 0.12, 0, 0.6, 0, 0.5), (0.12, 1, 0, 0.12, 0, 0.5)],  # a bracket
    [(0, 1, 0, 0.1, 0, 0.5), (0, 1, 0.1, 0.4, 0, 0.1), (0, 1, 0.1, 0.4, 0.4, 0.5)],  # a channel
    [(0, 1, 0, 0.2, 0, 0.25), (0.4, 0.6, 0.2, 0.7, 0, 0.25)],  # a tee
    [  # a frame
        *((0, 1, 0, 0.15, z, z + 0.15) for z in (0, 0.55)),
        *((x, x + 0.15, 0, 0.15, 0.15, 0.55) for x in (0, 0.85)),
    ],
)


def bin_of_parts() -> Scene:
    """Sixty parts of 12 cm, turned at random, fall from up to 1.5 m."""
    rng, bodies = random.Random(1), []
    for index, (layer, x, z) in zip(range(60), product(range(7), *[(-1, 0, 1)] * 2), strict=False):
        ends = np.reshape(_PARTS[index % len(_PARTS)], (-1, 3, 2)) * _LENGTH
        centers, sizes = ends.mean(axis=2), np.ptp(ends, axis=2)
        masses = _DENSITY * sizes.prod(axis=1)
        centers -= np.average(centers, axis=0, weights=masses)
        blocks = tuple(map(Block, map(tuple, centers.tolist()), map(tuple, (sizes / 2).tolist())))
        turn = [rng.gauss(0, 1) for _ in range(4)]
        turn = tuple(value / math.hypot(*turn) for value in turn)
        position = x * _PITCH, 1.5 - layer * _PITCH, z * _PITCH
        bodies.append(Body("compound", (0, 0, 0), position, float(masses.sum()), blocks, turn))
    half, thin = 1.5 * _PITCH + 0.025, _WALL / 2
    wide = half + _WALL
    bodies.append(Body("box", (wide, thin, wide), (0, -thin, 0), mass=0))
    for side in (-half - thin, half + thin):
        bodies.append(Body("box", (thin, 0.8, wide), (side, 0.8, 0), mass=0))
        bodies.append(Body("box", (wide, 0.8, thin), (0, 0.8, side), mass=0))
    return Scene(bodies, steps=300, bin_half_widths=(wide, wide))


def pour(trial: measurements.Trial) -> measurements.Figures:
    """The figures of `pile`: `escaped` counts the parts that are lost."""
    if not engines.load(trial.engine_name).takes_compounds:
        raise NotImplementedError("its adapter builds no compounds")
    return measurements.pile(trial)
