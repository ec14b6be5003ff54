"""Per-frame calls do no Python work per body. Calls are counted, so nothing is timed."""

from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
from support import X, Y, count_work

from drawcall_physics import BoxGeometry, Mesh, RigidBody, Scene
from drawcall_rapier import RapierWorld


def build(world, count):
    geometry = BoxGeometry()
    meshes = tuple(Mesh(geometry) for _ in range(count))
    bodies = [
        RigidBody(world=world, position=(i % 100 * 3, 0, i // 100 * 3)).add(mesh)
        for i, mesh in enumerate(meshes)
    ]
    Scene().add(*bodies)
    world.on_before_step(lambda _: None)
    world.on_after_step(lambda _: None)
    world.step()
    batch = world.batch(bodies)
    return SimpleNamespace(
        world=world,
        meshes=meshes,
        first=bodies[0],
        batch=batch,
        places=batch.get_positions(),
        rows=np.full((count, 3), 0.01),
    )


@pytest.fixture(scope="module")
def scenes():
    with ExitStack() as stack:
        yield [build(stack.enter_context(RapierWorld()), count) for count in (10, 10_000)]


def then_update(action):
    """Work that an action puts off until the next update counts too."""
    return lambda scene: (action(scene), scene.world.update(1 / 60))


ACTIONS = {
    "update": lambda s: s.world.update(1 / 60),
    "update without a step": lambda s: s.world.update(0),
    "one read": lambda s: s.meshes[0].matrix_world,
    "one impulse": then_update(lambda s: s.first.apply_impulse(X)),
    "one setting": then_update(lambda s: s.first.set_mass(s.first.mass + 1)),
    "one body's life": then_update(lambda s: RigidBody(world=s.world, position=Y).dispose()),
    "stats": lambda s: s.world.stats,
    "render_matrices": lambda s: s.world.render_matrices(s.meshes),
    "get_positions": lambda s: s.batch.get_positions(),
    "get_quaternions": lambda s: s.batch.get_quaternions(),
    "get_linear_velocities": lambda s: s.batch.get_linear_velocities(),
    "get_angular_velocities": lambda s: s.batch.get_angular_velocities(),
    "get_matrices": lambda s: s.batch.get_matrices(),
    "get_matrices interpolated": lambda s: s.batch.get_matrices(interpolated=True),
    "apply_forces": then_update(lambda s: s.batch.apply_forces(s.rows)),
    "apply_impulses": then_update(lambda s: s.batch.apply_impulses(s.rows)),
    "apply_torques": then_update(lambda s: s.batch.apply_torques(s.rows)),
    "set_velocities": then_update(lambda s: s.batch.set_velocities(linear=s.rows, angular=s.rows)),
    "teleport": then_update(lambda s: s.batch.teleport(s.places)),
}


@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
def test_python_work_is_the_same_for_10_bodies_and_10_000(scenes, action):
    counts = []
    for scene in scenes:
        action(scene)  # the first call may fill caches
        scene.world.step()
        counts.append(count_work(action, scene))
    assert counts[0] == counts[1]
