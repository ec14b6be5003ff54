"""Runs one scene of a family, named by a seed and a number."""

import warnings
import zlib

import numpy as np
from gauntlet.families import FAMILIES
from gauntlet.trial import Broken, Trial

from drawcall_physics import PhysicsError, PhysicsWarning
from drawcall_rapier import setup_world


def judge(family, seed, number, meshes=()):
    """None if the scene keeps its laws, or else a line that says how it failed and replays it."""
    rng = np.random.default_rng([zlib.crc32(family.encode()), seed, number])
    with setup_world(threads=1) as world, warnings.catch_warnings(action="error"):
        trial = Trial(world, rng, list(meshes))
        try:
            FAMILIES[family](trial)
        except Broken as broken:
            complaint = str(broken)
        except (PhysicsError, PhysicsWarning) as error:
            complaint = f"raises {error!r}"
        else:
            return None
        files = "".join(f" --mesh {path}{f'@{size}' if size else ''}" for path, size in meshes)
        replay = f'make gauntlet ARGS="{family} --seed {seed} --only {number}{files}"'
        return f"{replay}  # {complaint} at {world.time:.2f} s: {'; '.join(trial.notes)}"
