"""Friction, restitution and how two materials combine."""

import math

import pytest
from support import ZERO, G, Z, angular, ball, box, floor, linear, near, run, turn

from drawcall_physics import PhysicsMaterial

# The rules that two sides name, and what must result from values of 0.4 and 0.8.
RULES = [
    ("average", None, 0.6),
    (None, "min", 0.4),
    ("max", None, 0.8),
    (None, "multiply", 0.32),
    ("min", "average", 0.6),
    ("average", "multiply", 0.6),
    ("weak_average", None, 0.6),
    ("weak_average", "multiply", 0.32),
    ("min", "max", 0.4),
    ("multiply", "min", 0.4),
    ("multiply", "max", 0.8),
]


def deceleration(world, body):
    """How fast the body loses speed along X over the next half second."""
    before = linear(body).x
    run(world, 0.5)
    return (before - linear(body).x) / 0.5


def sliding_friction(world, body):
    run(world, 0.25)
    body.set_velocity(linear=(8, 0, 0))
    run(world, 0.1)
    return deceleration(world, body) / G


def puck(**options):
    """Too flat to tip over, and resting on the floor."""
    return box((1, 0.2, 1), position=(0, 0.1, 0), **options)


def test_material_has_its_defaults_and_is_immutable():
    defaults = {
        "friction": 0.5,
        "restitution": 0,
        "density": 1000,
        "rolling_friction": 0,
        "spinning_friction": 0,
        "static_friction": None,
        "friction_combine": None,
        "restitution_combine": None,
        "surface": None,
    }
    material = PhysicsMaterial()
    for name in defaults:
        with pytest.raises(AttributeError):
            setattr(material, name, 1)
    assert {name: getattr(material, name) for name in defaults} == defaults


def test_sliding_box_stops_where_friction_predicts(earth):
    body = box(position=(0, 0.5, 0), velocity=(5, 0, 0))
    run(earth, 2)
    assert body.position.x == pytest.approx(5**2 / (2 * 0.5 * G), rel=0.02)


@pytest.mark.parametrize("slope", [0.49, 0.52])
def test_box_slides_only_on_a_slope_steeper_than_its_friction(gravity, slope):
    angle = math.atan(slope)
    ramp = floor(quaternion=turn(Z, -angle))
    body = box(position=ramp.local_to_world((0, 0.5, 0)), quaternion=ramp.quaternion)
    run(gravity, 1)
    start, speed = body.position, linear(body).length
    run(gravity, 2)
    if slope < 0.5:
        assert body.position == near(tuple(start))
    else:
        # A difference of two near forces: 0.2% of friction is 5% of this.
        gained = 2 * G * (math.sin(angle) - 0.5 * math.cos(angle))
        assert linear(body).length - speed == pytest.approx(gained, rel=0.05)


@pytest.mark.parametrize(("force", "acceleration"), [(76, 0), (80, 8 - 0.3 * G)])
def test_static_friction_holds_until_sliding_friction_takes_over(gravity, force, acceleration):
    material = PhysicsMaterial(friction=0.3, static_friction=0.8)
    floor(material=material)
    body = box(mass=10, material=material, position=(0, 0.5, 0))
    run(gravity, 0.25)
    body.set_constant_force(force=(force, 0, 0))
    run(gravity, 1)
    assert -deceleration(gravity, body) == near(acceleration)
    assert acceleration or body.position.x == near(0)


def test_ball_rebounds_from_a_default_floor_by_its_own_restitution(earth):
    body = ball(position=(0, 2.5, 0), material=PhysicsMaterial(restitution=0.5))
    earth.run_until(lambda: linear(body).y > 0, timeout=1)
    earth.run_until(lambda: linear(body).y < 0, timeout=1)
    assert 0.22 <= (body.position.y - 0.5) / 2 <= 0.26


@pytest.mark.parametrize("coefficient", [0, 0.05])
def test_rolling_friction_slows_a_ball_to_a_full_stop(gravity, coefficient):
    material = PhysicsMaterial(rolling_friction=coefficient)
    floor(material=material)
    body = ball(material=material, position=(0, 0.5, 0), velocity=(1, 0, 0), spin=(0, 0, -2))
    run(gravity, 0.5)
    # A rolling sphere resists as 1.4 times its mass.
    assert deceleration(gravity, body) == near(coefficient * G / 1.4)
    run(gravity, 4)
    assert (linear(body).x, angular(body).z) == near((0, 0) if coefficient else (1, -2))


@pytest.mark.parametrize(("coefficient", "spin"), [(0, (0, 5, 0)), (0.1, ZERO)])
def test_spinning_friction_stops_a_ball_that_turns_on_the_spot(gravity, coefficient, spin):
    material = PhysicsMaterial(spinning_friction=coefficient)
    floor(material=material)
    body = ball(material=material, position=(0, 0.5, 0), spin=(0, 5, 0))
    run(gravity, 5)
    assert angular(body) == near(spin)
    assert body.position == near((0, 0.5, 0))


@pytest.mark.parametrize(("ours", "theirs", "expected"), [(None, None, 0.6), *RULES])
def test_frictions_combine_by_the_first_rule_named(gravity, ours, theirs, expected):
    floor(material=PhysicsMaterial(friction=0.8, friction_combine=theirs))
    body = puck(material=PhysicsMaterial(friction=0.4, friction_combine=ours))
    assert sliding_friction(gravity, body) == near(expected)


@pytest.mark.parametrize(("ours", "theirs", "expected"), [(None, None, 0.8), *RULES])
def test_restitutions_combine_by_the_first_rule_named(space, ours, theirs, expected):
    floor(material=PhysicsMaterial(restitution=0.8, restitution_combine=theirs))
    material = PhysicsMaterial(restitution=0.4, restitution_combine=ours)
    body = ball(material=material, position=(0, 1, 0), velocity=(0, -5, 0))
    run(space, 0.3)
    # Soft contacts cost a few percent; the closest rules are 0.08 apart.
    assert linear(body).y / 5 == near(expected, 0.03)


def test_colliders_material_replaces_the_bodys_whole_until_cleared(earth, maybe_prepare):
    body = puck(mass=None, material=PhysicsMaterial(friction=0.1, density=10))
    (collider,) = body.get_colliders()
    maybe_prepare()
    collider.set_material(PhysicsMaterial(density=20))
    assert (body.mass, sliding_friction(earth, body)) == near((4, 0.5))
    collider.set_material(None)
    assert (body.mass, sliding_friction(earth, body)) == near((2, 0.3))


@pytest.mark.parametrize("side", ["floor", "puck"])
def test_new_material_reaches_a_contact_that_already_exists(earth, side):
    body = puck(can_sleep=False)
    run(earth, 0.5)
    changed = body if side == "puck" else earth.bodies[0]
    changed.set_material(PhysicsMaterial(friction=0.1))
    body.set_constant_force(force=(4, 0, 0))  # too weak for the former friction of 0.5
    run(earth, 0.1)
    assert -deceleration(earth, body) == near(4 - 0.3 * G)
    changed.set_material(None)
    assert sliding_friction(earth, body) == near(0.5 - 4 / G)
