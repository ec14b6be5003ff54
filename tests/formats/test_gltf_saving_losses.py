"""save_gltf warns once of each thing that glTF cannot hold."""

import math

import numpy as np
import pytest
from formats.scenes_to_save import PIXELS, pushed
from support import G, box, cube_mesh, near, run

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    Character,
    DistanceJoint,
    FixedJoint,
    JointDrive,
    Mesh,
    MeshGeometry,
    PhysicsMaterial,
    PhysicsWarning,
    RevoluteJoint,
    Scene,
    SphereCollider,
    Trigger,
    Vehicle,
    Water,
    save_gltf,
)


def test_a_spring_on_a_distance_becomes_a_soft_limit(gravity, reload):
    weight = box(name="weight", mass=2, position=(0, -0.5, 0))
    spring = DistanceJoint(None, weight, name="coil", position=(0, 0, 0), limits=(0, math.inf))
    pushed(spring, JointDrive(60, 15), position=1)

    with pytest.warns(PhysicsWarning, match="soft limit.*coil"):
        loaded, world = reload(Scene().add(weight, spring))
    run(world, 4)

    assert loaded.find("weight").position.y == near(-1 - 2 * G / 60)


def ignoring(name):
    body, other = box(name=name), box()
    body.ignore_collisions(other)
    return body


def blown(name):
    body = box(name=name)
    body.set_constant_force((1, 0, 0))
    return body


def on_a_box(make_joint):
    return lambda name: (body := box()).add(make_joint(None, body, name=name))


def with_drive(kind, drive, **options):
    def make(*bodies, name):
        joint = kind(*bodies, name=name, **options)
        joint.set_drive(drive())
        return joint

    return on_a_box(make)


def made_of(**material):
    return lambda name: box(name=name, material=PhysicsMaterial(**material))


def on_compound_scenery(name):
    wall, door = box(type="static").add(SphereCollider()), box()
    return wall.add(door, FixedJoint(wall, door, name=name))


LOSSES = {
    "damping": lambda name: box(name=name, linear_damping=1, angular_damping=1),
    "CCD": lambda name: box(name=name, ccd=True),
    "locks": lambda name: box(name=name, lock_rotation="x"),
    "can_sleep": lambda name: box(name=name, can_sleep=False),
    "constant forces": blown,
    "ignored pairs": ignoring,
    "rolling": made_of(rolling_friction=0.1),
    "surface": made_of(surface="gravel"),
    "running": made_of(surface_velocity=(1, 0, 0)),
    "one-way": made_of(one_way=(0, 1, 0)),
    "plain trigger": lambda name: Water(name=name).add(BoxCollider()),
    "vehicle": lambda name: Vehicle(name=name),
    "character": lambda name: Character(name=name),
    "does not ride": lambda name: box().add(box(name=name, type="kinematic")),
    "disabled": lambda name: box(name=name, enabled=False),
    "no body or trigger": lambda name: BoxCollider(name=name),
    "no collider": lambda name: Trigger(name=name),
    "break thresholds": on_a_box(lambda *a, **k: FixedJoint(*a, break_force=9, **k)),
    "first collider only": on_compound_scenery,
    "no target": with_drive(RevoluteJoint, JointDrive),
    "effort": with_drive(RevoluteJoint, lambda: JointDrive().set_target(effort=1)),
    "on a distance": with_drive(
        DistanceJoint, lambda: JointDrive(1).set_target(position=1), limits=(0, 2)
    ),
    "missing": lambda name: Mesh(BoxGeometry(), name=name, texture="no such file.png"),
    "without uvs": lambda name: Mesh(cube_mesh((0, 0, 0)), name=name, texture=PIXELS),
    "no triangles": lambda name: Mesh(MeshGeometry(np.eye(4, 3)), name=name),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_each_loss_gets_one_warning_that_names_the_nodes(gravity, reload, loss):
    scene = Scene().add(LOSSES[loss]("Anna"), LOSSES[loss]("Bert"))

    with pytest.warns(PhysicsWarning, match=f"{loss}.*Anna.*Bert") as caught:
        _, world = reload(scene)

    assert len(caught) == 1
    world.step()


def test_a_restitution_rule_that_gltf_cannot_rank_is_warned_of(gravity, file):
    damped = PhysicsMaterial(restitution_combine="multiply")
    scene = Scene().add(box(material=damped), box(name="plain"))
    save_gltf(scene, file)

    with pytest.warns(PhysicsWarning, match="multiply.*plain"):
        save_gltf(scene.add(box(material=PhysicsMaterial(restitution=0.5))), file)


def test_a_broken_joint_holds_nothing(gravity, reload):
    lamp = box()
    scene = Scene().add(lamp, FixedJoint(None, lamp, name="hook", break_force=1))
    gravity.step(2)

    with pytest.warns(PhysicsWarning, match="broken.*hook"):
        _, world = reload(scene)

    assert (len(world.bodies), [joint for joint in world.joints if not joint.broken]) == (1, [])
