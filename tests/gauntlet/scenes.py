"""Runs one scene of a family, named by a seed and a number."""

import warnings
import zlib

import numpy as np
from gauntlet.families import FAMILIES
from gauntlet.mirror import PeerTrial
from gauntlet.peers import OURS, load
from gauntlet.trial import Broken, Trial

from drawcall_physics import PhysicsError, PhysicsWarning
from drawcall_rapier import setup_world


def replay(family, seed, number, meshes=(), engine=OURS):
    options = "".join(f" --mesh {path}{f'@{size}' if size else ''}" for path, size in meshes)
    options += f" --engines {engine}" * (engine != OURS)
    return f'make gauntlet ARGS="{family} --seed {seed} --only {number}{options}"'


def judge(family, seed, number, meshes=(), engine=OURS):
    """None if the scene keeps its laws, or else a line that says how it failed and replays it.

    Raises Lacking if `engine` cannot hold the scene.
    """
    peer = None if engine == OURS else load(engine)
    rng = np.random.default_rng([zlib.crc32(family.encode()), seed, number])
    with setup_world(threads=1) as world, warnings.catch_warnings(action="error"):
        trial = PeerTrial(world, rng, peer) if peer else Trial(world, rng, list(meshes))
        try:
            FAMILIES[family](trial)
        except Broken as broken:
            complaint = str(broken)
        except (PhysicsError, PhysicsWarning) as error:
            if peer:
                raise  # our own error is not the peer's failure
            complaint = f"raises {error!r}"
        else:
            return None
        command = replay(family, seed, number, meshes, engine)
        return f"{command}  # {complaint} at {trial.time:.2f} s: {'; '.join(trial.notes)}"
