"""What is beyond the documented limits is refused, before any large copy is made."""

import tracemalloc

import numpy as np
import pytest
from support import box

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CylinderCollider,
    DistanceJoint,
    FixedJoint,
    GenericJoint,
    Group,
    HeightFieldCollider,
    HeightFieldGeometry,
    MeshGeometry,
    PhysicsMaterial,
    PrismaticJoint,
    RevoluteJoint,
    RigidBody,
    SoftLimits,
    SphereCollider,
    SphericalJoint,
    StateError,
    Trigger,
    ValidationError,
    Vehicle,
)
from drawcall_physics.runtime import registry

TOO_MANY = 50_000_001


def repeated(row, *shape):
    """A huge array that takes no memory."""
    return np.broadcast_to(np.array(row), shape)


@pytest.mark.parametrize(
    "call",
    [
        lambda world: MeshGeometry(repeated((0, 0, 0), TOO_MANY, 3)),
        lambda world: MeshGeometry(np.eye(3), repeated((0, 1, 2), TOO_MANY, 3)),
        lambda world: MeshGeometry(np.eye(3), repeated(0, 3 * TOO_MANY)),
        lambda world: HeightFieldGeometry(repeated(0, 7072, 7072)),
        lambda world: world.raycast_many(*[repeated((0, 1, 0), TOO_MANY, 3)] * 2),
    ],
    ids=["vertices", "triangles", "flat triangles", "heights", "rays"],
)
def test_overlong_array_is_refused_without_a_copy(space, call):
    tracemalloc.start()
    try:
        with pytest.raises(ValidationError, match="at most 50,000,000"):
            call(space)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10**6


@pytest.mark.parametrize(
    ("call", "limit"),
    [
        (lambda x: Group(position=(x, 0, 0)), 1e9),
        (lambda x: Group(scale=x), 1e9),
        (lambda x: box().teleport(position=(0, 0, -x)), 1e9),
        (lambda x: BoxGeometry(x, 1, 1), 1e7),
        (lambda x: SphereCollider(x), 1e7),
        (lambda x: RigidBody(mass=x), 1e15),
        (lambda x: RigidBody(inertia=x), 1e15),
        (lambda x: RigidBody(center_of_mass=(x, 0, 0)), 1e7),
        (lambda x: RigidBody(linear_damping=x), 1e6),
        (lambda x: RigidBody(gravity_scale=-x), 1e6),
        (lambda x: box().set_velocity(linear=(x, 0, 0)), 1e6),
        (lambda x: box().set_velocity(angular=(x, 0, 0)), 1e6),
        (lambda x: box().apply_force((x, 0, 0)), 1e15),
        (lambda x: PhysicsMaterial(friction=x), 1e6),
        (lambda x: PhysicsMaterial(density=x), 1e15),
        (lambda x: box().world.set_gravity((0, -x, 0)), 1e6),
        (lambda x: box().world.raycast((x, 0, 0), (0, 1, 0)), 1e9),
    ],
)
def test_limit_is_taken_and_what_lies_beyond_is_not(space, call, limit):
    call(limit)
    for beyond in (limit * 1.001, 1e38):
        with pytest.raises(ValidationError) as refusal:
            call(beyond)
        assert f"{limit:g}" in str(refusal.value)


@pytest.mark.parametrize(
    "add",
    [
        lambda body: RigidBody(),
        lambda body: Trigger(),
        lambda body: FixedJoint(None, body),
        lambda body: body.clone(),
    ],
    ids=["body", "trigger", "joint", "clone"],
)
def test_full_world_takes_more_only_after_a_disposal(space, monkeypatch, add):
    monkeypatch.setattr(registry, "MAX_OBJECTS", 2)  # the real limit takes gigabytes to reach
    first, second = box(), box()
    with pytest.raises(StateError, match="the world is full"):
        add(first)
    assert (space.bodies, space.joints, space.triggers) == ((first, second), (), ())
    second.dispose()
    assert add(first).id == 3


@pytest.mark.filterwarnings("ignore::drawcall_physics.PhysicsWarning")
def test_speed_that_arises_inside_a_step_does_not_hang_the_sweep(make_world):
    """The engine sweeps a cylinder in small strides, so an uncapped speed takes minutes."""
    world = make_world(gravity=(0, 9.81, 0))
    box((60, 1, 60), type="static", position=(0, -0.5, 0))
    body = RigidBody(material=PhysicsMaterial(0), gravity_scale=0).add(CylinderCollider())
    spring = SoftLimits(0, 0.89, stiffness=1e15, damping=1e-30)
    GenericJoint(None, body, dofs={"rot_y": "free", "trans_x": "free", "rot_x": spring})
    post = box(type="kinematic", position=(-2.5, 1, -1.31), quaternion=(1, 0, 0, 0))
    PrismaticJoint(post, body, limits=(1e9, 1e9))
    DistanceJoint(body, post, limits=(1, 1), measure=True)
    world.step()
    assert np.isfinite(body.matrix_world).all()


def test_sweep_does_not_count_the_narrow_cells_beyond_a_height_field(space):
    RigidBody(type="static").add(HeightFieldCollider(np.zeros((2, 2)), (1e-6, 1)))
    hit = space.shape_cast(BoxGeometry(), (-2, 2.5, 0), (1, -1, 0))
    assert hit.distance == pytest.approx(2 * 2**0.5, abs=1e-3)


@pytest.mark.filterwarnings("ignore::drawcall_physics.PhysicsWarning")
def test_runaway_leaves_no_nan_in_its_joints(gravity):
    RigidBody(type="static", position=(-2.99, 1, 1.37)).add(SphereCollider(0.5))
    beam = RigidBody(position=(0, 0.97, 2e4), scale=-1).add(BoxCollider((1e3, 0.5, 1e7), scale=-1))
    SphericalJoint(None, beam)
    car = Vehicle("sports")
    hinge = RevoluteJoint(None, car)
    gravity.step(5)
    assert not car.enabled
    assert np.isfinite([*hinge.get_state(), *car.position, car.rpm, car.wheels[0].load]).all()
