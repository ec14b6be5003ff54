"""Making worlds, and what they tell about themselves."""

import math

import numpy as np
import pytest
from support import G, X, Y, box, linear, near, point_mass, run, settle

from drawcall_physics import (
    PhysicsWarning,
    PhysicsWorld,
    RigidBody,
    Scene,
    StateError,
    ValidationError,
    get_default_world,
)
from drawcall_rapier import RapierWorld, setup_world


def test_setup_installs_a_rapier_world_with_the_usual_options(make_world):
    world = make_world()
    assert get_default_world() is world
    assert isinstance(world, RapierWorld)
    assert isinstance(world, PhysicsWorld)
    assert world.gravity == near((0, -G, 0))
    assert (world.fixed_delta, world.max_substeps) == (1 / 60, 15)
    assert (world.time, world.step_count, world.dropped_time, world.alpha) == (0, 0, 0, 0)


def test_earlier_world_lives_on_with_its_objects(space, make_world):
    earlier = box(velocity=X)
    world = make_world()
    later = box()
    run(space, 1)
    assert (space.bodies, world.bodies) == ((earlier,), (later,))
    assert (*earlier.position, *later.position, world.time) == near((*X, 0, 0, 0, 0))


def test_constructor_alone_installs_nothing(space):
    with RapierWorld() as other:
        body = box(world=other)
        assert (other.bodies, space.bodies) == ((body,), ())
        assert get_default_world() is space
    assert get_default_world() is space


def test_refused_setup_keeps_the_default(space):
    with pytest.raises(ValidationError):
        setup_world(fixed_delta=0)
    assert get_default_world() is space


def test_body_without_a_world_says_how_to_get_one():
    setup_world().dispose()
    assert get_default_world() is None
    with pytest.raises(StateError, match=r"setup_world\(\)"):
        RigidBody()


def test_world_argument_must_be_a_world(space):
    with pytest.raises(TypeError, match="world"):
        RigidBody(world=Scene())


def test_bodies_simulate_in_a_scene_outside_one_and_after_removal(gravity):
    inside, outside, removed = (box(position=(x, 0, 0)) for x in (0, 5, 10))
    scene = Scene().add(inside, removed)
    run(gravity, 0.5)
    scene.remove(removed)
    run(gravity, 0.5)
    assert not removed.disposed
    assert [linear(body).y for body in (inside, outside, removed)] == near([-G] * 3)


def test_more_solver_iterations_fall_closer_to_the_exact_curve(make_world):
    errors = []
    for iterations in (1, 4, 16):
        world, body = make_world(solver_iterations=iterations), box()
        run(world, 1)
        errors.append(abs(body.position.y + G / 2))
    assert 0.1 > errors[0] > errors[1] > errors[2]


def test_live_bodies_are_listed_in_creation_order_and_ids_only_rise(space, maybe_prepare):
    first, second, third = point_mass(), point_mass(), point_mass()
    maybe_prepare()
    first.dispose()
    third.dispose()
    fourth = point_mass()
    space.reset()
    fifth = point_mass()
    assert space.bodies == (second, fourth, fifth)
    assert first.id < second.id < third.id < fourth.id < fifth.id
    assert [space.get(body.id) for body in (first, second, fifth)] == [None, second, fifth]
    assert space.get(fifth.id + 100) is None


def test_flipped_gravity_wakes_and_lifts_what_it_affects(earth):
    body, weightless = box(position=(0, 0.5, 0)), box(position=(5, 5, 0), gravity_scale=0)
    settle(earth, body, weightless)
    earth.set_gravity((0, G, 0))
    run(earth, 1)
    assert earth.gravity == near((0, G, 0))
    assert body.position.y - 0.5 == near(4.9, 0.1)
    assert weightless.position == near((5, 5, 0))


@pytest.mark.parametrize("bad", [(0, math.nan, 0), (0, math.inf, 0), (0, 1)])
def test_bad_gravity_changes_nothing(gravity, bad):
    body = box()
    with pytest.raises(ValidationError, match="gravity"):
        gravity.set_gravity(bad)
    run(gravity, 1)
    assert linear(body) == near((0, -G, 0))


def test_stats_count_awake_bodies_and_contact_points(earth):
    resting, _ = box(position=(0, 0.5, 0)), box(position=(0, 500, 0))
    run(earth, 0.2)
    assert (earth.stats.awake_bodies, earth.stats.contact_points) == (2, 4)
    settle(earth, resting)
    assert earth.stats.awake_bodies == 1
    resting.dispose()
    earth.step()
    assert earth.stats.contact_points == 0


def test_backend_describes_itself(space):
    backend = space.backend
    assert "rapier" in backend.name.lower()
    assert backend.version[0].isdigit()
    assert isinstance(backend.capabilities, frozenset)
    assert {type(capability) for capability in backend.capabilities} == {str}
    with pytest.raises(AttributeError):
        backend.capabilities = frozenset()


def test_body_that_overflows_is_disabled_by_name_and_the_rest_go_on(space):
    # Each number is within bounds, but the spin that they make overflows float32.
    speck = point_mass(name="speck", inertia=(1e-17, 2e-17, 2.5e-17), position=Y)
    speck.set_constant_force(torque=(1e15, 1e15, 1e15))
    bystander = box(position=(0, 5, 0), velocity=X)
    with pytest.warns(PhysicsWarning, match="speck"):
        run(space, 1)
    assert not speck.enabled
    assert np.isfinite(speck.matrix_world).all()
    assert bystander.position == near((1, 5, 0))
