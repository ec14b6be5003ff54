"""A body's settings, given at construction or changed later."""

import math
from itertools import permutations

import pytest
from support import (
    BODY_TYPES,
    SOLVER_LED,
    ZERO,
    G,
    X,
    Y,
    Z,
    angular,
    box,
    linear,
    near,
    point_mass,
    run,
    settle,
    state,
    turn,
)

from drawcall_physics import CollisionGroups, PhysicsError, PhysicsMaterial, RigidBody

CHANGES = {
    "type": "kinematic_velocity",
    "mass": 4,
    "material": PhysicsMaterial(friction=0.1, density=5),
    "collision_groups": CollisionGroups(1, 2),
    "linear_damping": 0.5,
    "angular_damping": 0.25,
    "gravity_scale": -2,
    "ccd": "speculative",
    "enabled": False,
}


@pytest.fixture(params=["constructor", "unprepared", "prepared"])
def box_with(request):
    """Builds a box that gets one setting at construction, or from its setter."""

    def build(world, setting, value, **options):
        if request.param == "constructor":
            return box(**{setting: value}, **options)
        body = box(**options)
        if request.param == "prepared":
            world.update(0)
        getattr(body, f"set_{setting}")(value)
        return body

    return build


def test_defaults(space):
    defaults = {
        "type": "dynamic",
        "colliders": "auto",
        "linear_damping": 0,
        "angular_damping": 0,
        "gravity_scale": 1,
        "can_sleep": True,
        "ccd": False,
        "lock_translation": "",
        "lock_rotation": "",
        "enabled": True,
        "disposed": False,
        "world": space,
    }
    body = RigidBody()
    assert {name: getattr(body, name) for name in defaults} == defaults


@pytest.mark.parametrize(("setting", "value"), CHANGES.items(), ids=CHANGES)
def test_setting_reads_back(space, box_with, setting, value):
    body = box_with(space, setting, value)
    assert getattr(body, setting) == value
    space.step()
    assert getattr(body, setting) == value


@pytest.mark.parametrize(("setting", "value"), CHANGES.items(), ids=CHANGES)
def test_change_leaves_identity_motion_and_other_bodies_alone(space, setting, value):
    body, mover = box(velocity=X, spin=Y), box(position=(0, 5, 0), velocity=Z)
    sleeper = box(position=(0, -5, 0))
    settle(space, sleeper)
    identity, before = body.id, state([body, mover, sleeper])
    getattr(body, f"set_{setting}")(value)
    space.update(0)
    assert space.get(identity) is body
    assert state([body, mover, sleeper]) == before
    space.step()
    assert sleeper.is_sleeping


@pytest.mark.parametrize(("old", "new"), list(permutations(BODY_TYPES, 2)))
def test_body_acts_as_its_new_type(gravity, maybe_prepare, old, new):
    body = box(type=old, position=X)
    maybe_prepare()
    body.set_type(new)
    run(gravity, 1)
    assert body.position == near((1, -4.9 if new == "dynamic" else 0, 0), 0.1)


@pytest.mark.parametrize("type", BODY_TYPES)
def test_moving_body_changes_type_where_it_is(space, type):
    body = box(velocity=X)
    run(space, 1)
    body.set_type(type)
    run(space, 1)
    assert body.position.x == near(2 if type in SOLVER_LED else 1)


def test_massless_body_cannot_run_as_dynamic(space):
    body = RigidBody(type="static", name="marker")
    space.step()

    def release():
        body.set_type("dynamic")
        space.step()

    with pytest.raises(PhysicsError, match=r"marker.*mass"):
        release()
    body.set_type("static")
    space.step()
    assert space.step_count == 2


@pytest.mark.parametrize(("setting", "slowed"), [("linear_damping", 0), ("angular_damping", 1)])
def test_damping_decays_exponentially(space, box_with, setting, slowed):
    body = box_with(space, setting, 2, velocity=X, spin=X)
    run(space, 1)
    speeds = linear(body).x, angular(body).x
    assert speeds[slowed] == near(math.exp(-2))
    assert speeds[1 - slowed] == near(1)


@pytest.mark.parametrize("scale", [0, 0.5, 1, -2])
def test_gravity_scale_scales_the_fall(gravity, box_with, scale):
    body = box_with(gravity, "gravity_scale", scale, mass=7)
    run(gravity, 1)
    assert linear(body) == near((0, -G * scale, 0))


@pytest.mark.parametrize("axes", ["", "x", "y", "z", "xz", "xyz"])
def test_locks_name_world_axes(space, maybe_prepare, axes):
    body = point_mass(quaternion=turn((0.6, 0.8, 0), 1), lock_translation=axes, lock_rotation=axes)
    maybe_prepare()
    body.apply_impulse((1, 1, 1))
    body.apply_force((100, 100, 100))
    body.apply_angular_impulse((1, 1, 1))
    body.apply_torque((100, 100, 100))
    space.step()
    expected = tuple(0 if axis in axes else 2 for axis in "xyz")
    assert linear(body) == near(expected)
    assert angular(body) == near(expected)


def test_locking_stops_motion_along_that_axis_only(space, maybe_prepare):
    body = point_mass(velocity=(1, 2, 3), spin=(1, 2, 3))
    maybe_prepare()
    body.set_locks(translation="y", rotation="xz")
    run(space, 1)
    assert body.position == near((1, 0, 3))
    assert (*linear(body), *angular(body)) == near((1, 0, 3, 0, 2, 0))


def test_locked_body_hangs_until_it_is_unlocked(gravity):
    body = box(lock_translation="y")
    run(gravity, 1)
    assert body.position == near(ZERO)
    body.set_locks(translation="")
    run(gravity, 1)
    assert linear(body).y == near(-G)


@pytest.mark.parametrize("type", SOLVER_LED)
def test_disabled_body_is_frozen_and_resumes_with_its_velocity(gravity, box_with, type):
    body = box_with(gravity, "enabled", False, type=type, velocity=X, spin=Y)
    run(gravity, 1)
    assert (*body.position, *body.quaternion) == (0, 0, 0, 0, 0, 0, 1)
    body.set_enabled(True)
    run(gravity, 1)
    assert body.position.x == near(1)
    assert angular(body) == near(Y)


@pytest.mark.parametrize("type", BODY_TYPES)
def test_disabled_body_is_not_collided_with_until_enabled(space, box_with, type):
    wall = box_with(space, "enabled", False, type=type, mass=1000)
    body = box(position=(-2, 0, 0), velocity=(4, 0, 0))
    run(space, 1)
    assert body.position.x == near(2)
    wall.set_enabled(True)
    body.set_velocity(linear=(-4, 0, 0))
    run(space, 1)
    assert body.position.x > 0.9


def test_disabled_body_can_be_teleported_and_given_a_velocity(space, box_with):
    body = box_with(space, "enabled", False)
    body.teleport(position=Y)
    body.set_velocity(linear=X)
    run(space, 1)
    assert body.position == near(Y)
    body.set_enabled(True)
    run(space, 1)
    assert body.position == near((1, 1, 0))


@pytest.mark.parametrize(
    ("given", "mode"),
    [(False, False), (True, "swept"), ("swept", "swept"), ("speculative", "speculative")],
)
def test_ccd_reads_as_its_mode(space, box_with, given, mode):
    assert box_with(space, "ccd", given).ccd == mode
