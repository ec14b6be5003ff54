"""A mirrored assembly moves as the mirror image of the one that is not."""

from itertools import product

import numpy as np
import pytest
from gauntlet.things import direction
from joints.rigs import drive
from support import box, near, run
from sweeps import sweep

from drawcall_physics import (
    CollisionGroups,
    GenericJoint,
    Group,
    PhysicsWarning,
    Pose,
    PrismaticJoint,
    PulleyJoint,
    RevoluteJoint,
    SphericalJoint,
    load_gltf,
    save_gltf,
)
from drawcall_rapier import load_world

MIRRORS = [signs for signs in product((1, -1), repeat=3) if min(signs) < 0]


def machine(draw, frames="automatic", anchored=True, geared=True):
    """A door, a drawer, a rack that is geared to the door, a lever and a ball joint."""
    rng = draw.rng

    def part(**options):
        options |= {"position": direction(rng), "quaternion": draw.turn(), "angular_damping": 1}
        body = box((0.3, 0.2, 0.1), center_of_mass=0.05 * direction(rng), **options)
        for other in parts:
            body.ignore_collisions(other)
        parts.append(body)
        return body

    def join(Kind, body, **options):
        place = {"position": body.position + 0.2 * direction(rng), "quaternion": draw.turn()}
        joint = Kind(case if anchored else None, body, **place, **options)
        if frames == "given":
            joint.set_frames(*joint.get_frames())
        joints.append(joint)
        return joint

    parts, joints = [], []
    case = part(type="static")
    door = join(RevoluteJoint, part(), axis=direction(rng), limits=(-0.1, 0.6))
    drive(door, damping=5, velocity=2)
    drawer = join(PrismaticJoint, part(), axis=direction(rng), limits=(-0.05, 0.3))
    drive(drawer, stiffness=50, damping=10, position=0.5)
    if geared:
        join(PrismaticJoint, part(), axis=direction(rng)).set_mimic(door, 0.3)
        join(RevoluteJoint, part()).set_mimic(drawer, -2)
    dofs = {"trans_y": (-0.2, 0.05), "trans_z": "free", "rot_x": (-0.1, 0.5)}
    lever = join(
        GenericJoint, part(inertia=(0.1, 0.2, 0.25), principal_axes=draw.turn()), dofs=dofs
    )
    for dof, speed in ("trans_y", -1), ("trans_z", 0.2), ("rot_x", 1):
        drive(lever, dof, damping=20, velocity=speed)
    tensor = ((0.2, 0.05, 0), (0.05, 0.2, 0.03), (0, 0.03, 0.3))
    join(SphericalJoint, part(inertia=tensor), swing_limit=0.4, twist_limits=(-0.05, 0.3))
    return Group().add(*parts, *joints)


def points(group):
    corners = [(0, 0, 0), *np.identity(3) / 5]
    bodies = [node for node in group.traverse() if getattr(node, "type", "") == "dynamic"]
    return np.array([body.local_to_world(corner) for body in bodies for corner in corners])


def readings(group):
    door, drawer, _, _, lever, ball = group.children[-6:]
    return [
        *door.get_state(),
        *drawer.get_state(),
        *lever.get_state("trans_z"),
        *ball.get_state()[1],
    ]


GRAVITY = np.array((1, -3, 2))


@sweep(3)
@pytest.mark.parametrize("signs", MIRRORS, ids=str)
@pytest.mark.parametrize(
    ("frames", "anchored"), [("automatic", True), ("given", True), ("automatic", False)]
)
@pytest.mark.parametrize("when", ["built", "cloned in motion", "after a play", "loaded"])
def test_mirrored_machine_moves_as_its_image(
    make_world, tmp_path, draw, signs, frames, anchored, when
):
    world = make_world(gravity=GRAVITY)
    original = machine(draw, frames, anchored)
    if when == "cloned in motion":
        run(world, 0.1)
        for body in world.bodies[1:]:
            body.set_velocity((0, 0, 0), (0, 0, 0))
    other = make_world(gravity=GRAVITY * signs)
    image = original.clone(world=other)
    if when == "after a play":
        other.update(0)
        other.begin_play()
        other.step(5)
        other.end_play()
    image.scale = signs
    if when == "loaded":
        other.save(tmp_path / "image")
        other = load_world(tmp_path / "image")
        image = other.bodies[0].parent
    with other:
        # Later, on their stops, the joints' speeds tremble.
        run(world, 0.05), run(other, 0.05)
        assert readings(image) == near(readings(original), 0.005)
        run(world, 0.75), run(other, 0.75)
        assert points(image) == near(points(original) * signs, 0.004)
        assert [joint.get_state().position for joint in other.joints[:2]] == near([0.6, 0.3], 0.02)


@sweep(2)
@pytest.mark.parametrize("signs", MIRRORS, ids=str)
def test_mirrored_machine_comes_back_from_gltf_and_from_its_own_frames(
    make_world, tmp_path, draw, signs
):
    world = make_world()
    image = machine(draw, geared=False)
    image.scale = signs
    for body in world.bodies:
        body.set_angular_damping(0)
        body.set_collision_groups(CollisionGroups(0, 0))
    with pytest.warns(PhysicsWarning, match="ignored pairs"):
        save_gltf(image, tmp_path / "image.glb")
    for joint in world.joints:
        joint.set_frames(*joint.get_frames())
    other = make_world()
    loaded = load_gltf(tmp_path / "image.glb")
    run(world, 0.3), run(other, 0.3)
    assert points(loaded) == near(points(image), 0.004)


def test_one_mirrored_wheel_is_not_turned_over(void):
    wheel = box(position=(2, 0, 0), scale=(-1, 1, 1))
    RevoluteJoint(box(), wheel, frame0=Pose((2, 0, 0)), frame1=Pose())
    run(void, 0.5)
    assert wheel.quaternion == near((0, 0, 0, 1))


def test_pulleys_of_a_mirrored_copy_are_mirrored(gravity):
    left, right = box(position=(1, 0, 0)), box(position=(3, 0, 0))
    rope = PulleyJoint(left, right, pulley0=(1, 5, 0), pulley1=(3, 5, 0))
    copy = Group().add(left, right, rope).clone()
    copy.scale = (-1, 1, 1)
    run(gravity, 1)
    assert (copy.children[2].pulley1, copy.children[1].world_position) == (
        (-3, 5, 0),
        near((-3, 0, 0)),
    )
