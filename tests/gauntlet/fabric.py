"""A family for ropes, cloth and soft bodies: nothing falls through, explodes or gains energy."""

import numpy as np
from fabrics import KINDS, deformable
from gauntlet.things import any_floor, any_thing, any_turn, direction, log_uniform, pick
from gauntlet.trial import G, require

from drawcall_physics import Attachment

SLACK = 0.02  # m


def any_deformable(trial):
    rng = trial.rng
    kind, size, mass = pick(rng, KINDS), log_uniform(rng, 0.4, 2.5), log_uniform(rng, 0.05, 30)
    options = {"mass": mass, "position": (0, 0.75 * size + rng.uniform(0.7, 3), 0)}
    if kind in ("cube", "ball"):  # as stiff as keeps it from being flattened by its fall
        options["youngs_modulus"] = log_uniform(rng, 2e3, 5e4) * mass / (size / 2) ** 3
    else:
        options["bending"] = rng.uniform(0, 0.5)
    node = deformable(kind, size, quaternion=any_turn(rng), **options)
    trial.note(f"{kind} of {size:.3g} m and {mass:.3g} kg")
    return node, size


def drape(trial):
    """One is thrown at a floor and a thing on it, loose or tied at one particle."""
    world, rng = trial.world, trial.rng
    trial.note(any_floor(rng, 60))
    thing = any_thing(rng, low=0.2, high=0.6)
    trial.add(thing, (*rng.uniform(-0.3, 0.3, 1), -0.05, 0), any_turn(rng), type="static")
    node, size = any_deformable(trial)
    node.set_velocities(direction(rng) * rng.uniform(0, 4))
    if rng.random() < 0.3:
        node.set_velocities((0, 0, 0))
        Attachment(None, node, int(rng.integers(len(node.get_masses()))))
        trial.note("tied")
    most = sum(world.get_energy()) + 0.05 * node.mass * G * size
    for _ in range(round(2.5 / world.fixed_delta)):
        world.step()
        points, energy = node.get_vertices(), sum(world.get_energy())
        require(points[:, 1].min() > -SLACK, f"passes {-points[:, 1].min():.3g} m into the floor")
        width = np.ptp(points, axis=0).max()
        require(width < 1.6 * size, f"explodes to {width / size:.3g} times its size")
        require(energy <= most, f"energy grew to {energy / most:.3g} times")
