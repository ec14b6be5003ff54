"""Mistakes that come naturally are answered with the call that was meant."""

import pytest
from support import box

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    JointDrive,
    Mesh,
    RevoluteJoint,
    RigidBody,
    StateError,
    ValidationError,
    Vehicle,
)


@pytest.mark.parametrize(
    ("mistake", "error", "advice"),
    [
        (lambda: RigidBody(friction=1), TypeError, "RigidBody.. takes no .*PhysicsMaterial"),
        (lambda: RigidBody(velocity=(1, 0, 0)), TypeError, "set_velocity"),
        (lambda: BoxCollider(rotation=(0, 1, 0)), TypeError, "Assign quaternion"),
        (lambda: Vehicle(mass=900), TypeError, r"no keyword 'mass'.*help\(Vehicle\)"),
        (lambda: Vehicle(colliders="box"), TypeError, r"help\(Vehicle\)"),
        (lambda: Mesh(BoxGeometry(), color=0xFF0000), TypeError, "#ff8800"),
        (lambda: RevoluteJoint(box(), None), TypeError, "None as body0"),
        (lambda: box().world.step(1 / 60), TypeError, "call update"),
        (lambda: box().teleport((1, 2, 3)), ValidationError, r"Pose\(position\)"),
        (lambda: setattr(box(), "damping", 1), StateError, "set_linear_damping"),
        (lambda: setattr(box(), "is_enabled", False), StateError, "set_enabled"),
        (lambda: setattr(JointDrive(), "target_position", 1), StateError, "set_target"),
    ],
)
def test_mistake_names_the_way_out(space, mistake, error, advice):
    with pytest.raises(error, match=advice):
        mistake()


def test_a_held_key_serves_as_a_pedal(earth):
    by_key, by_number = Vehicle(), Vehicle(position=(8, 0, 0))
    by_key.set_input(throttle=True, brake=False)
    by_number.set_input(throttle=1)
    earth.step(60)
    assert by_key.speed == pytest.approx(by_number.speed, rel=1e-3)
    assert by_key.speed > 1
