"""Rotations from directions and from Euler angles, against matrices that are worked out here."""

import math
from functools import reduce

import numpy as np
import pytest
from gauntlet.things import direction, rotation
from support import X, Y, Z, box, linear, near
from sweeps import sweep

from drawcall_physics import Group, Matrix44, Node, Quaternion, ValidationError, Vehicle

ORDERS = "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"
QUARTER_ABOUT_Y = (0, 0.5**0.5, 0, 0.5**0.5)


def elementary(axis, angle):
    i, j = (("XYZ".index(axis) + step) % 3 for step in (1, 2))
    matrix = np.identity(3)
    matrix[[i, j, j, i], [i, j, i, j]] = np.cos(angle), np.cos(angle), np.sin(angle), -np.sin(angle)
    return matrix


def unit(vector):
    return np.asarray(vector) / np.linalg.norm(vector)


def test_facing_x_is_a_quarter_turn_about_y():
    for turn in Quaternion.from_forward(X), Quaternion.from_to(Z, X):
        assert turn == near(QUARTER_ABOUT_Y, 1e-12)
        assert turn.to_eulers("YXZ") == near((math.pi / 2, 0, 0), 1e-12)


@sweep(20)
@pytest.mark.parametrize("order", ORDERS)
def test_eulers_are_intrinsic_and_come_back(draw, order):
    angles = draw(0.3, -3.1, 3.1), draw(-0.7, -1.57, 1.57), draw(2, -3.1, 3.1)
    turn = Quaternion.from_eulers(angles, order=order)
    assert rotation(turn) == near(reduce(np.matmul, map(elementary, order, angles)), 1e-12)
    assert Matrix44.from_eulers(angles, order=order) == near(turn.matrix44, 1e-12)
    assert turn.to_eulers(order) == near(angles, 1e-9)
    assert (-3 * turn).to_eulers(order) == near(angles, 1e-9)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("short", [0, 1e-15, 1e-12, 1e-9, 1e-6])
@pytest.mark.parametrize("pole", [-1, 1])
def test_eulers_give_the_same_rotation_at_the_poles(order, short, pole):
    turn = Quaternion.from_eulers((0.4, pole * (math.pi / 2 - short), -1.9), order=order)
    angles = turn.to_eulers(order)
    assert abs(angles[1]) <= math.pi / 2
    assert rotation(Quaternion.from_eulers(angles, order=order)) == near(rotation(turn), 1e-11)


@sweep(30)
@pytest.mark.parametrize("spread", [0, 1e-14, 1e-11, 1e-7, 1])
@pytest.mark.parametrize("sign", [1, -1])
def test_turns_between_directions_hold_for_parallel_and_opposite_ones(draw, spread, sign):
    a = np.array(Y) if draw.is_sample else direction(draw.rng)
    b = unit(sign * a + spread * direction(draw.rng))
    shortest, facing = Quaternion.from_to(5 * a, b), Quaternion.from_forward(a, up=b)
    assert rotation(shortest) @ a == near(b, 1e-11)
    assert shortest.angle == near(math.atan2(np.linalg.norm(np.cross(a, b)), a @ b), 1e-11)
    assert rotation(facing) @ Z == near(a, 1e-11)
    assert rotation(facing) @ Y @ b == near(np.linalg.norm(np.cross(a, b)), 1e-11)


@sweep(10)
def test_angle_between_rotations_ignores_their_signs(draw):
    start, angle = draw.turn(), draw(1e-9, 0, math.tau)
    end = start * Quaternion.from_axis_rotation(direction(draw.rng), angle)
    for other in end, -end, tuple(2 * end):
        assert start.angle_to(other) == pytest.approx(min(angle, math.tau - angle), rel=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Quaternion.from_forward((0, 0, 0)),
        lambda: Quaternion.from_forward(X, (0, 0, 0)),
        lambda: Quaternion.from_to(X, (0, 0, 0)),
        lambda: Quaternion.from_eulers(X, order="XYX"),
        lambda: Quaternion().to_eulers("xyz"),
        lambda: Quaternion().angle_to((0, 0, 0, 0)),
        lambda: Node(position=X).look_at(X),
    ],
)
def test_what_has_no_direction_is_refused(call):
    with pytest.raises(ValidationError):
        call()


@sweep(20)
def test_node_looks_at_a_point_through_any_parent(draw):
    scale = draw.rng.choice((-1, 1), 3) * draw.rng.uniform(0.5, 3, 3)
    node = Node(position=(1, 2, 3), scale=draw.rng.choice((-2, 2), 3))
    Group(position=(4, 0, 0), quaternion=draw.turn(), scale=scale).add(node)
    target, up = 9 * direction(draw.rng), direction(draw.rng)

    node.look_at(target, up)

    assert node.forward == near(unit(target - node.world_position), 1e-9)
    _, top, front = np.asarray(node.matrix_world)[:3, :3]
    assert unit(front) == near(node.forward, 1e-9)
    assert unit(np.cross(front, top)) == near(unit(np.cross(front, up)), 1e-9)


def test_bodies_look_too_and_keep_their_motion(void, maybe_prepare):
    bodies = [box(position=(0, 0, 0), velocity=Y), box(type="static", position=(-5, 0, 0))]
    car = Vehicle(up="z", position=(0, -9, 0))
    maybe_prepare()
    for body in bodies:
        body.look_at((9, 0, 0))
        assert body.quaternion == near(QUARTER_ABOUT_Y, 1e-6)
    assert (bodies[0].position, linear(bodies[0])) == ((0, 0, 0), Y)

    assert car.forward == X
    car.look_at((0, 0, 0), up=Z)
    assert car.forward == near(Y, 1e-6)
    assert car.quaternion * Z == near(Z, 1e-6)
