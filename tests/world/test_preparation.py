"""Objects are prepared by updates, and never by reads."""

import pytest
from support import X, Y, box, linear, near

from drawcall_physics import (
    BoxCollider,
    Group,
    PhysicsError,
    RigidBody,
    StateError,
    ValidationError,
)

READS = {
    "velocity": lambda body: body.get_velocity(),
    "velocity_at": lambda body: body.velocity_at(X),
    "mass": lambda body: body.mass,
    "mass properties": lambda body: body.get_mass_properties(),
    "centre of mass": lambda body: body.world_center_of_mass,
    "sleep": lambda body: body.is_sleeping,
    "colliders": lambda body: body.get_colliders(),
    "render matrix": lambda body: body.render_matrix,
    "render matrices": lambda body: body.world.render_matrices((body,)),
    "stats": lambda body: body.world.stats,
    "batch": lambda body: body.world.batch([body]).get_linear_velocities(),
}


@pytest.mark.parametrize(
    "advance",
    [lambda world: world.update(0), lambda world: world.update(0.001), lambda world: world.step()],
    ids=["no time", "part of a step", "step"],
)
def test_any_update_prepares(space, advance):
    body = box()
    body.position = X
    advance(space)
    with pytest.raises(StateError):
        body.position = Y


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_read_captures_neither_scale_nor_pose_and_spends_no_command(space, read):
    body = box(mass=None)
    body.apply_impulse((8000, 0, 0))
    read(body)
    body.scale, body.position = 2, Y
    assert (body.mass, linear(body).x, space.time) == near((8000, 1, 0))
    space.step()
    assert linear(body) == near(X)
    space.reset()
    assert body.position == near(Y)


def test_reads_follow_each_edit_to_an_unprepared_body(space):
    body = box(mass=None)
    parent = Group().add(body)
    body.apply_impulse((2000, 0, 0))
    assert linear(body).x == near(2)
    body.add(BoxCollider(position=(2, 0, 0)))
    assert linear(body).x == near(1)
    parent.position = Y
    assert body.world_center_of_mass == near((1, 1, 0))
    parent.scale = 2
    assert linear(body).x == near(1 / 8)


def test_half_built_body_fails_only_the_reads_that_need_its_mass(space):
    body, other = RigidBody(name="shell", position=Y), box()
    body.set_velocity(linear=X)
    other.apply_impulse(X)
    assert (*body.world_position, *linear(body), *linear(other)) == near((*Y, *X, *X))
    assert (body.is_sleeping, list(body.get_colliders())) == (False, [])
    with pytest.raises(PhysicsError, match="shell"):
        body.get_mass_properties()
    body.apply_impulse((1000, 0, 0))
    with pytest.raises(PhysicsError, match="shell"):
        body.get_velocity()
    body.add(BoxCollider())
    assert linear(body).x == near(2)


@pytest.mark.parametrize("way_out", ["mend", "dispose"])
def test_unpreparable_body_stops_time_and_loses_no_commands(space, way_out):
    before, broken, after = box(position=(0, -5, 0)), RigidBody(), box(position=(0, 5, 0))
    before.apply_impulse(X)
    broken.apply_impulse((1000, 0, 0))
    after.apply_force((100, 0, 0))
    for advance in (lambda: space.update(0), lambda: space.update(0.025), space.step):
        with pytest.raises(ValidationError) as caught:
            advance()
        assert caught.value.node is broken
    assert (space.time, space.alpha, before.position.x) == (0, 0, 0)
    if way_out == "mend":
        broken.add(BoxCollider())
    else:
        broken.dispose()
    assert space.update(0.01) == 1
    assert [linear(body).x for body in space.bodies] == near([1] * len(space.bodies))


def test_failed_preparation_captures_nothing(space):
    body = RigidBody()
    with pytest.raises(ValidationError):
        space.update(0)
    body.position, body.scale = Y, 2
    body.add(BoxCollider())
    space.step()
    assert (*body.position, body.mass) == near((*Y, 8000))


def test_failures_come_in_creation_order(space):
    bodies = [RigidBody() for _ in range(5)]
    for body in reversed(bodies):
        body.set_gravity_scale(2)
    for body in bodies:
        with pytest.raises(ValidationError) as caught:
            space.update(0)
        assert caught.value.node is body
        body.dispose()


def test_prepared_body_may_be_without_colliders_between_updates(space):
    body = box(mass=None, velocity=X)
    space.step()
    body.remove(*body.get_colliders())
    for _ in range(2):
        with pytest.raises(ValidationError):
            space.step()
    body.add(BoxCollider((2, 1, 1)))
    space.step()
    assert (body.mass, body.position.x, linear(body).x) == near((2000, 0.02, 1))
