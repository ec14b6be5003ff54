"""Edits that meet within one frame, or come in an unusual order."""

import math
import subprocess
import sys

import pytest
from support import ZERO, X, Y, box, linear, near, translation, turn

from drawcall_physics import (
    BoxGeometry,
    CapsuleCollider,
    CylinderCollider,
    Mesh,
    PhysicsMaterial,
    PhysicsWarning,
    RigidBody,
    Scene,
    SphereCollider,
    ValidationError,
)


def simulated_position(body):
    """Where the engine has the body, which its node may not agree with."""
    return body.world.batch([body]).get_positions()[0]


@pytest.mark.parametrize("how", ["moved", "aimed", "riding"])
def test_world_runs_on_after_a_moving_kinematic_body_is_disposed(space, how):
    platform, other = box(type="kinematic"), box(position=(0, 5, 0), velocity=X)
    space.update(0)
    if how == "moved":
        platform.position = X
    elif how == "aimed":
        platform.set_kinematic_target(position=X)
    else:
        other.attach(platform)
    space.step()
    platform.dispose()
    space.step(99)
    assert other.position.x == near(1)


def test_huge_impulse_beside_a_static_cone_does_not_hang():
    program = """
from drawcall_physics import BoxCollider, ConeCollider, RigidBody
from drawcall_rapier import setup_world
world = setup_world()
RigidBody(type="static").add(ConeCollider(1, 1))
crate = RigidBody(mass=1, position=(0, 0, -1)).add(BoxCollider())
world.step(3)
crate.apply_impulse((5e11, 0, 0))
world.step(5)
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=20)


@pytest.mark.parametrize("edit", ["add", "resize"])
def test_collider_fitted_to_a_disabled_body_touches_nothing(earth, edit):
    ghost = box(position=(0, 0.5, 0), enabled=False)
    earth.step()
    if edit == "add":
        ghost.add(SphereCollider())
    else:
        ghost.children[0].resize(size=(2, 1, 2))
    crate = box(position=(0, 3, 0))
    earth.step(120)
    assert crate.position.y == near(0.5)


@pytest.mark.parametrize("rider", ["new", "retyped"])
def test_rider_that_mounts_a_holder_moved_this_frame_is_where_it_reads(space, rider):
    hand, crate = box(type="kinematic"), box(position=(5, 2, 0))
    space.step()
    hand.position = (5, 0, 0)
    if rider == "new":
        crate.dispose()
        crate = box(type="kinematic", position=(0, 2, 0))
        hand.add(crate)
    else:
        hand.attach(crate)
        crate.set_type("kinematic")
    space.step(2)
    assert crate.world_position == near((5, 2, 0))
    assert simulated_position(crate) == near((5, 2, 0))


@pytest.mark.parametrize("order", ["attach, then retype", "attach to a new holder"])
def test_picked_up_crate_stays_where_it_is(space, order):
    crate = box(position=(5, 2, 0))
    hand = box(type="kinematic", position=(5, 0, 0))
    space.step()
    if order == "attach, then retype":
        hand.attach(crate)
        crate.set_type("kinematic")
    else:
        crate.set_type("kinematic")
        box(type="kinematic", position=(5, 5, 0)).attach(crate)
    space.step(2)
    assert crate.world_position == near((5, 2, 0))
    assert simulated_position(crate) == near((5, 2, 0))


def test_teleport_reaches_a_rider_below_an_unprepared_one(space):
    holder, crate = box(), box(type="kinematic", position=(0, 2, 3))
    space.step()
    holder.add(box(type="kinematic", position=(0, 0, 3)).attach(crate))
    holder.teleport(position=(5, 0, 0))
    space.step(2)
    assert simulated_position(crate) == near((5, 2, 3))


@pytest.mark.filterwarnings("ignore::drawcall_physics.PhysicsWarning")
def test_velocity_stays_finite_with_extreme_moments(make_world):
    world = make_world(gravity=(0, -10, 0), fixed_delta=1)
    RigidBody(type="static").add(CapsuleCollider(1, 1))
    bouncy = PhysicsMaterial(restitution=1)
    body = RigidBody(position=(-1, 1, -1), mass=math.inf, inertia=(1e15, 1, 1e-18), material=bouncy)
    body.add(CylinderCollider(1, 1))
    for _ in range(6):
        world.step()
        assert all(map(math.isfinite, (*linear(body), *body.get_velocity().angular)))


def test_turning_a_rider_by_target_keeps_its_position(space):
    holder = box(type="kinematic_velocity", velocity=X)
    rider = box(type="kinematic", position=(0, 2, 0))
    holder.add(rider)
    rider.set_kinematic_target(position=(0, 3, 0))
    space.step(100)
    rider.set_kinematic_target(quaternion=turn(Y, 1))
    space.step()
    assert rider.world_position == near((1.01, 3, 0))


@pytest.mark.parametrize("loss", ["dispose", "disable", "move"])
def test_body_put_to_sleep_falls_when_its_support_goes_in_the_same_frame(earth, loss):
    ground, crate = earth.bodies[0], box(position=(0, 0.5, 0))
    earth.step(5)
    crate.sleep()
    if loss == "dispose":
        ground.dispose()
    elif loss == "disable":
        ground.set_enabled(False)
    else:
        ground.teleport(position=(0, -50, 0))
    earth.step(60)
    assert crate.position.y == near(0.5 - 9.81 / 2, 0.2)  # it may wake a step late


def test_prepared_static_body_below_a_retyped_new_one_is_refused(space):
    post = box(type="static")
    space.step()
    holder = box(type="static").add(post)
    with pytest.raises(ValidationError, match="static body cannot sit below"):  # noqa: PT012
        holder.set_type("dynamic")
        space.step()


def test_kinematic_body_moved_and_then_disabled_is_drawn_where_it_reads(space):
    platform = box(type="kinematic")
    space.step()
    platform.position = (5, 0, 0)
    platform.set_enabled(False)
    space.step(3)
    assert translation(platform.render_matrix) == near((5, 0, 0))


def test_assigned_position_replaces_an_earlier_target(space, maybe_prepare):
    platform = box(type="kinematic")
    maybe_prepare()
    platform.set_kinematic_target(position=X)
    platform.position = (0, 5, 0)
    space.step()
    assert platform.position == near((0, 5, 0))


def test_adding_a_kinematic_body_to_a_scene_keeps_its_target(space, maybe_prepare):
    platform = box(type="kinematic")
    maybe_prepare()
    platform.set_kinematic_target(position=X)
    Scene().add(platform)
    space.step()
    assert platform.position == near(X)


def test_disabling_keeps_the_velocity_of_an_earlier_impulse(space, maybe_prepare):
    crate = box()
    maybe_prepare()
    crate.apply_impulse(X)
    crate.set_enabled(False)
    assert linear(crate) == near(X)


def test_impulse_on_a_static_body_is_not_saved_for_later(space, maybe_prepare):
    crate = box(type="static")
    maybe_prepare()
    crate.apply_impulse(X)
    crate.set_type("dynamic")
    assert linear(crate) == near(ZERO)


@pytest.mark.filterwarnings("error")
def test_after_step_callbacks_run_when_a_warning_is_an_error(space):
    box(mass=1e-9).apply_force((1e15, 0, 0))  # which disables it
    calls = []
    space.on_after_step(calls.append)
    with pytest.raises(PhysicsWarning):
        space.step()
    assert calls == [0.01]


def test_mesh_that_no_longer_collides_can_be_scaled(space):
    decoration = Mesh(BoxGeometry())
    body = RigidBody().add(Mesh(BoxGeometry()), decoration)
    space.step()
    decoration.collide = False
    decoration.scale = 2
    assert body.mass == 1000
