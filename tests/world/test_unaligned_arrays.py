"""Arrays cut from a packet or a file at any byte serve like any others."""

import numpy as np
import pytest
from support import ball, linear, near

from drawcall_physics import HeightFieldCollider, MeshCollider, MeshGeometry, RigidBody


def unaligned(values, dtype=np.float64):
    given = np.asarray(values, dtype)
    array = np.frombuffer(bytearray(1) + given.tobytes(), dtype, offset=1).reshape(given.shape)
    assert array.ctypes.data % 2
    return array


@pytest.mark.parametrize("count", [0, 2])
def test_batch_commands(space, count):
    batch = space.batch([ball(mass=1, inertia=1, position=(3 * i, 0, 0)) for i in range(count)])
    space.update(0)
    rows = np.arange(3.0 * count).reshape(count, 3)

    batch.teleport(unaligned(rows), unaligned(np.tile((0, 1, 0, 0), (count, 1))))
    assert batch.get_positions() == near(rows)
    batch.set_velocities(unaligned(rows), unaligned(rows))
    batch.apply_impulses(unaligned(rows))
    batch.apply_forces(unaligned(100 * rows))
    batch.apply_torques(unaligned(100 * rows))
    space.step()

    assert batch.get_linear_velocities() == near(3 * rows)
    assert batch.get_angular_velocities() == near(2 * rows)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("count", [0, 1])
def test_out(space, dtype, count):
    bodies = [ball(position=(1, 2, 3)) for _ in range(count)]
    space.update(0)
    positions, matrices = (unaligned(np.zeros(s), dtype) for s in ((count, 3), (count, 4, 4)))

    assert space.batch(bodies).get_positions(out=positions) is positions
    assert space.render_matrices(bodies, out=matrices) is matrices
    assert positions.tolist() == matrices[:, 3, :3].tolist() == [[1, 2, 3]] * count


def test_rays_and_shapes(space):
    corners = unaligned([(-1, 2, -1), (0, 2, 1), (1, 2, -1)])
    triangle = MeshCollider(MeshGeometry(corners, unaligned([0, 1, 2], np.uint32)), "trimesh")
    ground = HeightFieldCollider(unaligned(np.ones((2, 2)), np.float32), (20, 20))
    RigidBody(type="static").add(triangle, ground)

    hits = space.raycast_many(unaligned([(0, 5, 0), (5, 5, 1)]), unaligned([(0, -1, 0)] * 2))

    assert hits.distances == near([3, 4])


def test_single_vectors(space):
    body = ball(mass=1)
    space.update(0)

    body.apply_impulse(unaligned((1, 2, 3)), unaligned((0, 0, 0)))
    body.apply_force(unaligned((100, 0, 0)))
    space.step()

    assert linear(body) == near((2, 2, 3))
