"""Plain tests of faults that random calls can reach."""

import math

import numpy as np
import pytest
from support import box, grid_mesh, near

from drawcall_physics import (
    Articulation,
    BoxCollider,
    CapsuleGeometry,
    ConeCollider,
    Group,
    MeshCollider,
    Node,
    PhysicsWarning,
    Quaternion,
    RigidBody,
    SphereCollider,
    StateError,
    ValidationError,
    Vector3,
    Vehicle,
)


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.longdouble, np.int8])
def test_numpy_scalars_are_checked_as_plain_numbers(kind):
    assert SphereCollider(kind(2)).radius == 2
    assert Node(position=(kind(2), 0, 0)).position == (2, 0, 0)


def test_an_infinity_is_refused_in_a_type_too_narrow_for_the_limit():
    with pytest.raises(ValidationError, match="radius"):
        SphereCollider(np.float16("inf"))
    with pytest.raises(ValidationError, match="position"):
        Node(position=(np.float16("inf"), 0, 0))


@pytest.mark.parametrize("wrong", [{"x": 1, "y": 2, "z": 3}, {1, 2, 3}, np.array("a")], ids=repr)
def test_what_has_a_length_but_no_rows_is_a_wrong_type(space, wrong):
    with pytest.raises(TypeError, match="origins must be"):
        space.raycast_many(wrong, (0, -1, 0))
    with pytest.raises(TypeError, match="inertia must be"):
        RigidBody(inertia=wrong)


@pytest.mark.parametrize("wrong", [(), (1, 2), np.zeros((3, 3))], ids=repr)
def test_a_component_takes_one_number(wrong):
    node = Node(name="lamp", position=(1, 2, 3))
    with pytest.raises(ValidationError, match=r"lamp: .*does not fit"):
        node.position.y = wrong
    with pytest.raises(ValidationError, match="does not fit"):
        Vector3([1, 2, 3]).y = wrong
    assert node.position == (1, 2, 3)


@pytest.mark.parametrize("tiny", [5e-324, 1e-300])
def test_the_shortest_directions_and_quaternions_become_unit_length(space, tiny):
    half = math.sqrt(0.5)
    assert Node(quaternion=(tiny, 0, 0, tiny)).quaternion == pytest.approx((half, 0, 0, half))
    turn = Quaternion.from_axis_rotation((tiny, tiny, 0), math.pi)
    assert turn == pytest.approx((half, half, 0, 0))
    assert Vector3([tiny, tiny, 0]).normalized == pytest.approx((half, half, 0))
    assert Quaternion([tiny, 0, 0, tiny]).normalized == pytest.approx((half, 0, 0, half))
    body = RigidBody().add(BoxCollider())
    space.update(0)
    space.batch([body]).teleport([(0, 0, 0)], [(tiny, 0, 0, tiny)])
    assert body.quaternion == pytest.approx((half, 0, 0, half))


def test_nothing_maps_into_a_frame_whose_scale_is_as_good_as_zero():
    flat = Node(scale=(1e-320, 1, 1))
    with pytest.raises(ValidationError, match="zero or nearly so"):
        flat.world_to_local((1, 1, 1))
    with pytest.raises(ValidationError, match="zero or nearly so"):
        flat.attach(Node(quaternion=(0, 1, 1, 2)))


def test_a_wheel_among_several_children_stops_all_from_moving(space):
    car, lamp, other = Vehicle(), Node(), Group()
    car.add(lamp)
    with pytest.raises(StateError, match="its car places a wheel"):
        other.add(lamp, car.wheels[0])
    with pytest.raises(StateError, match="its car places a wheel"):
        car.remove(lamp, car.wheels[0])
    assert lamp.parent is car


def test_a_matrix_whose_inverse_overflows_has_none():
    with pytest.raises(ValidationError, match="no inverse"):
        _ = Node(scale=(2, 1, 1e-320)).matrix.inverse


@pytest.mark.parametrize(("x", "thickness"), [(0, 1e-6), (100, 1e-4)])
def test_sheet_as_thin_as_the_rounding_lands_where_two_meshes_meet(gravity, x, thickness):
    for _ in range(2):
        RigidBody(type="static", position=(x, 0, 0)).add(MeshCollider(grid_mesh(4)))
    sheet = box((0.5, thickness, 1), position=(x + 0.78, 1, -1.47))
    gravity.step(60)
    assert sheet.position == near((x + 0.78, 0, -1.47))


def test_a_listener_does_not_change_the_normal_of_a_contact_that_pushes_nothing(make_world):
    normals = []
    for is_heard in False, True:
        world = make_world(solver_iterations=8)
        capsule = RigidBody(position=(0, 2.03, -0.53))
        capsule.add(MeshCollider(CapsuleGeometry(0.5, 1)))
        RigidBody(position=(0, 1.68, 0)).add(ConeCollider(1, 1, position=(0, -0.06, 0)))
        if is_heard:
            world.on_contact_begin(lambda event: None)
        world.step(15)
        (contact,) = capsule.get_contacts()
        normals.append(contact.normal)
    assert normals[0] == normals[1] == contact.points[0].normal


def test_a_robot_of_one_link_runs_away_as_a_whole(space):
    link = RigidBody(mass=1e-6, inertia=1)
    robot = Articulation().add(link)
    link.apply_force((1e15, 0, 0))
    with pytest.warns(PhysicsWarning, match="too large"):
        space.step()
    assert not robot.enabled
    robot.set_enabled(True)
    space.reset()
    space.step()
    assert link.enabled
    assert link.position == (0, 0, 0)
