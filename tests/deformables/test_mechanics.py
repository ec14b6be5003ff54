"""How ropes, cloth and soft bodies move and hold, against mechanics."""

import math

import numpy as np
import pytest
from fabrics import KINDS, deformable, framed, hang, length_of, momentum_of, volume_of
from support import G, ball, box, floor, grid_mesh, linear, near, run
from sweeps import sweep

from drawcall_physics import (
    Attachment,
    BoxGeometry,
    Cloth,
    HeightFieldCollider,
    MeshCollider,
    PhysicsMaterial,
    PlaneCollider,
    PlaneGeometry,
    Quaternion,
    RigidBody,
    Rope,
    SoftBody,
    SphereGeometry,
)

ICE = PhysicsMaterial(friction=0, friction_combine="min")


def catenary(length, span):
    """Its sag, and its tension at the lowest point in metres of its own weight."""
    low, high = 1e-3 * span, 100 * span
    for _ in range(60):
        a = (low + high) / 2
        low, high = (a, high) if 2 * a * math.sinh(span / (2 * a)) > length else (low, a)
    return a * (math.cosh(span / (2 * a)) - 1), a


@sweep(4)
def test_a_rope_hangs_as_a_catenary(world, draw):
    length, mass = draw(3, 1.5, 12), draw(0.6, 0.05, 20)
    span = length * draw(2 / 3, 0.5, 0.9)
    depth = math.sqrt(length**2 - span**2) / 2
    points = (-span / 2, 0, 0), (0, -depth, 0), (span / 2, 0, 0)
    rope = Rope(points, segments=40, mass=mass, linear_damping=2)
    left, right = Attachment(None, rope, 0), Attachment(None, rope, -1)
    run(world, 10)
    sag, tension = catenary(length, span)
    assert -rope.get_positions()[:, 1].min() == pytest.approx(sag, rel=0.01)
    for pin, way in (left, -1), (right, 1):
        force = pin.get_reaction().force
        assert force.y == pytest.approx(mass * G / 2, rel=0.02)
        assert force.x == pytest.approx(way * tension * mass / length * G, rel=0.06)


@sweep(4)
def test_an_elastic_rope_stretches_by_its_stiffness(world, draw):
    load, length = draw(1, 0.3, 30), draw(2, 0.5, 8)
    stiffness = 200 * load * draw(1, 0.5, 3)
    rope, _, _ = hang(load, length, stiffness=stiffness, linear_damping=2)
    run(world, 8)
    assert length_of(rope) / length - 1 == near((load + 0.1) * G / stiffness, 0.005)


@pytest.mark.parametrize("sample", [10, 100])
@sweep(3)
def test_a_rigid_rope_holds_a_load(world, draw, sample):
    load, length = draw(sample, sample / 10, sample), draw(2, 1, 8)
    rope, pin, _ = hang(load, length)
    run(world, 6)
    assert length_of(rope) / length - 1 == near(0, 0.01)
    assert pin.get_reaction().force == pytest.approx((0, (load + 0.2) * G, 0), abs=0.02 * load * G)


@sweep(3)
def test_a_load_swings_with_a_pendulums_period(world, draw):
    length, angle = draw(2, 1, 5), 0.1
    way = np.array((math.sin(angle), -math.cos(angle), 0))
    rope = Rope([(0, 0, 0), length * way], mass=0.1, drag=0)
    Attachment(None, rope, 0)
    Attachment(bob := ball(0.02, mass=10, position=length * way), rope, -1)
    seconds = world.run_until(lambda: bob.position.x < 0, 5)
    seconds += world.run_until(lambda: bob.position.x > 0, 5)
    assert seconds == pytest.approx(1.5 * math.pi * math.sqrt(length / G), rel=0.02)
    assert linear(bob).x == pytest.approx(angle * math.sqrt(G * length), rel=0.05)


@sweep(3)
def test_cloth_stays_outside_the_ball_that_it_falls_on(world, draw):
    side, radius, drop = draw(1.2, 0.8, 2.5), draw(0.3, 0.2, 0.4), draw(0.2, 0.05, 1)
    ball(radius, type="static")
    cloth = Cloth(PlaneGeometry(side, side, (15, 15)), position=(0, radius + drop, 0))
    for _ in range(120):
        world.step()
        assert np.linalg.norm(cloth.get_positions(), axis=1).min() > radius - 0.02
    # Its highest point tells nothing, since a sheet must fold to go round a ball.
    top = world.raycast((0, 2, 0), (0, -1, 0), 2)
    assert top.body is cloth
    assert top.point.y == near(radius, 0.02)
    assert np.linalg.norm(cloth.get_positions(), axis=1).min() == near(radius, 0.01)


GROUNDS = {
    "box": lambda: floor(),
    "plane": lambda: RigidBody(type="static").add(PlaneCollider()),
    "mesh": lambda: RigidBody(type="static").add(MeshCollider(grid_mesh(), "trimesh")),
    "field": lambda: RigidBody(type="static").add(
        HeightFieldCollider(np.zeros((21, 21)), (20, 20))
    ),
}


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("kind", KINDS)
@sweep(1)
def test_each_kind_lands_on_each_ground(world, draw, kind, ground):
    GROUNDS[ground]()
    position = draw(0.2, -3, 3), draw(3, 1.2, 5), draw(0.1, -3, 3)
    node = deformable(kind, draw(1, 0.5, 2), position=position, quaternion=draw.turn())
    node.set_linear_damping(0.5)
    for _ in range(60):
        world.step(4)
        assert node.get_vertices()[:, 1].min() > -0.03
    assert node.get_vertices()[:, 1].min() == near(0, 0.01)
    assert abs(momentum_of(node)[1]) < 0.1 * node.mass


@pytest.mark.parametrize("ground", ["mesh", "field"])
@sweep(8)
def test_a_small_solid_that_lands_hard_is_not_caught_in_thin_ground(world, draw, ground):
    GROUNDS[ground]()
    position = draw(0.2, -3, 3), draw(3, 1.2, 5), draw(0.1, -3, 3)
    cube = deformable("cube", draw(0.5, 0.3, 0.8), position=position, quaternion=draw.turn())
    for _ in range(100):
        world.step()
        assert cube.get_positions()[:, 1].min() > -0.01


@pytest.mark.parametrize("kind", ["rope", "cloth"])
def test_what_is_stood_on_its_end_falls_over(world, kind):
    floor()
    node = deformable(
        kind, position=(0, 0.6, 0), quaternion=Quaternion.from_z_rotation(math.pi / 2)
    )
    run(world, 4)
    assert node.get_positions()[:, 1].max() < 0.5


@sweep(3)
def test_a_soft_cube_is_shortened_by_its_own_weight(world, draw):
    side, density = draw(0.5, 0.2, 1.5), draw(500, 200, 2000)
    modulus = 2e4 * density / 500 * side / 0.5 * draw(1, 1, 3)
    floor(material=ICE)
    cube = SoftBody(
        BoxGeometry(side, side, side),
        youngs_modulus=modulus,
        poisson_ratio=0.3,
        material=PhysicsMaterial(density=density),
        linear_damping=2,
        position=(0, side / 2 + 0.002, 0),
    )
    top, bottom = (way * (cube.get_positions()[:, 1] - side / 2) > 0.49 * side for way in (1, -1))
    run(world, 5)
    heights, strain = cube.get_positions()[:, 1], density * G * side / (2 * modulus)
    assert 1 - (heights[top].mean() - heights[bottom].mean()) / side == pytest.approx(
        strain, rel=0.12
    )
    assert volume_of(cube) / side**3 == near(1 - 0.4 * strain, 0.005)


@sweep(3)
def test_a_soft_ball_keeps_its_volume_and_touches_the_floor(world, draw):
    radius = draw(0.5, 0.1, 0.8)
    floor()
    soft = SoftBody(
        SphereGeometry(radius),
        mass=800 * radius**3,
        poisson_ratio=0.45,
        linear_damping=2,
        position=(0, radius + 0.05, 0),
    )
    volume = volume_of(soft)
    run(world, 4)
    assert volume_of(soft) == pytest.approx(volume, rel=0.01)
    assert soft.get_vertices()[:, 1].min() == near(0, 0.01)


@sweep(4)
def test_a_blow_keeps_momentum(void, draw):
    speed, masses = draw(3, 1, 15), (draw(5, 1, 20), draw(5, 1, 20))
    cube = SoftBody(BoxGeometry(0.5, 0.5, 0.5), mass=masses[0])
    shot = ball(0.15, mass=masses[1], position=(-1, draw(0, -0.1, 0.1), 0), velocity=(speed, 0, 0))
    run(void, 1.5)
    total = momentum_of(cube) + masses[1] * linear(shot)
    assert total == near((masses[1] * speed, 0, 0), 0.01 * masses[1] * speed)
    assert momentum_of(cube)[0] > 0.9 * speed * math.prod(masses) / sum(masses)
    assert void.get_momentum().linear == near(total, 1e-3 * masses[1] * speed)


@pytest.mark.parametrize("sample", [2, 70])
@sweep(2)
def test_a_frame_bears_its_cloth_and_what_lies_on_it(world, draw, sample):
    load, side = draw(sample, sample / 4, sample), draw(1, 0.7, 2)
    _, frame = framed(side, mass=0.3, linear_damping=2)
    weight = ball(0.15, mass=load, position=(0, 0.2, 0), linear_damping=4, angular_damping=2)
    run(world, 4)
    assert weight.position.y > 0.15 - 0.1 * side
    assert frame.get_reaction().force.y == pytest.approx((load + 0.3) * G, rel=0.04)


@sweep(4)
def test_a_net_stops_a_fast_ball(void, draw):
    framed(2.0)
    speed = draw(20, 3, 30)
    shot = ball(0.11, mass=0.43, position=(0.03, draw(1, 1, 2), 0.02), velocity=(0, -speed, 0))
    run(void, 1)
    assert shot.position.y > -0.2
    assert linear(shot).length < speed


@sweep(3)
def test_wind_pushes_a_frame_with_its_dynamic_pressure(void, draw):
    side, speed, drag = draw(1, 0.5, 3), draw(5, 1, 10), draw(1, 0.5, 1.5)
    cloth, frame = framed(side, drag=drag, linear_damping=2)
    cloth.set_wind((0, -speed, 0))
    run(void, 3)
    expected = 0.5 * 1.225 * drag * (side * speed) ** 2
    assert frame.get_reaction().force.y == pytest.approx(expected, rel=0.05)


@sweep(3)
def test_a_rope_falls_at_its_terminal_speed(world, draw):
    radius, heft = draw(0.01, 0.005, 0.03), draw(0.02, 0.005, 0.05)
    rope = Rope([(0, 0, 0), (1, 0, 0)], radius=radius, mass=heft, segments=10)
    run(world, 3)
    speed = math.sqrt(heft * G / (0.5 * 1.225 * 2 * radius))
    assert rope.get_velocities()[:, 1].mean() == pytest.approx(-speed, rel=0.02)


@pytest.mark.parametrize("upper", KINDS)
@pytest.mark.parametrize("lower", ["cloth", "cube"])
def test_deformables_lie_on_each_other(world, upper, lower):
    if lower == "cloth":
        framed(1.5, 10, mass=1)
    else:
        floor(position=(0, -0.5, 0))
        SoftBody(BoxGeometry(1.5, 0.5, 1.5), position=(0, -0.25, 0), mass=50)
    node = deformable(upper, 0.6, mass=0.5, position=(0.03, 0.5, 0.02), linear_damping=1)
    run(world, 2)
    assert node.get_vertices()[:, 1].min() == near(-0.03, 0.06)


@sweep(3)
def test_friction_holds_cloth_on_a_slope_up_to_its_angle(make_world, draw):
    friction = draw(0.5, 0.2, 0.9)
    material, angle = PhysicsMaterial(friction=friction), math.atan(friction)
    for slope in 0.8 * angle, 1.3 * angle:
        world = make_world(gravity=(G * math.sin(slope), -G * math.cos(slope), 0))
        floor(material=material)
        cloth = deformable("cloth", material=material, position=(0, 0.005, 0))
        run(world, 1)
        way = G / 2 * max(math.sin(slope) - friction * math.cos(slope), 0)
        assert cloth.world_center_of_mass.x == near(way, 0.005 + 0.05 * way)


@sweep(3)
@pytest.mark.parametrize("sample", [20, 300])
def test_a_soft_block_bears_a_crate(world, draw, sample):
    load = draw(sample, sample / 4, sample)
    floor(material=ICE)
    block = SoftBody(BoxGeometry(0.5, 0.25, 0.5), mass=2, poisson_ratio=0.2, position=(0, 0.127, 0))
    top, bottom = block.get_positions()[:, 1] > 0.25, block.get_positions()[:, 1] < 0.01
    crate = box((1, 0.1, 1), mass=load, material=ICE, position=(0, 0.31, 0), linear_damping=3)
    crate.set_locks(translation="xz", rotation="xyz")
    run(world, 3)
    height = block.get_positions()[top, 1].mean() - block.get_positions()[bottom, 1].mean()
    assert 0.25 - height == pytest.approx((load + 1) * G / 1e5, rel=0.15)
    assert crate.position.y - 0.05 == near(height)


@sweep(3)
def test_a_rope_whose_points_are_far_out_swings_as_at_the_origin(make_world, draw):
    ends = []
    for start in np.zeros(3), np.array((draw(20_000.3, 1e3, 1e6), 3, draw(0, -1e5, 1e5))):
        world = make_world()
        rope = Rope([start, start + (1, 0, 0)])
        Attachment(None, rope, 0)
        run(world, 0.4)
        ends.append(rope.get_positions(np.empty((21, 3)))[-1] - start)
    assert ends[1] == near(ends[0], 0.005)
