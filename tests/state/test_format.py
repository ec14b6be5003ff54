"""Snapshots outlive the build that wrote them. docs/snapshot-format.md has the layout."""

import json
import math
import struct
import warnings
import zlib
from types import SimpleNamespace

import pytest
from support import DATA, ZERO, G, X, ball, box, floor, linear, near, point_mass, run

from drawcall_physics import (
    BoxCollider,
    Character,
    FixedJoint,
    JointDrive,
    PhysicsMaterial,
    PhysicsWarning,
    RevoluteJoint,
    SnapshotError,
    Trigger,
)
from drawcall_physics.articulations.member import ArticulationSettings
from drawcall_physics.bodies.settings import BodySettings
from drawcall_physics.characters.member import CharacterControls
from drawcall_physics.joints.drive import DriveSettings
from drawcall_physics.joints.settings import JointSettings
from drawcall_physics.shapes.colliders import ColliderSettings
from drawcall_physics.triggers.fields import ForceFieldSettings, WaterSettings
from drawcall_physics.triggers.trigger import TriggerSettings
from drawcall_physics.vehicles.member import VehicleControls

# Written once, by `build` and `play`. Never replace it: it stands for what users have stored.
VERSION_1 = DATA / "version_1.snapshot"


def build():
    scene = SimpleNamespace(floor=floor(), crate=box(position=(0, 0.5, 0)))
    scene.stone = ball(position=(5, 100, 0))
    scene.zone = Trigger(position=(0, 1, 0)).add(BoxCollider())
    scene.hinge = RevoluteJoint(None, point_mass(position=(10, 5, 0), spin=(0, 0, 8)), axis="z")
    scene.weld = FixedJoint(None, box(position=(-5, 1, 0)), break_force=5)
    scene.lift = box(type="kinematic", position=(20, 1, 0))
    scene.parcel = box(type="kinematic", position=(0, 2, 0))
    scene.lift.add(scene.parcel)
    scene.hero = Character(position=(0, 0, 10))
    scene.events = []
    for listen in (
        scene.zone.on_enter,
        scene.zone.on_exit,
        scene.crate.on_contact_begin,
        scene.crate.on_wake,
    ):
        listen(scene.events.append)
    return scene


def play(world, scene):
    scene.hinge.set_drive(JointDrive(damping=10).set_target(velocity=8))
    scene.crate.set_material(PhysicsMaterial(friction=0.25))
    scene.hero.move(X)
    scene.lift.set_kinematic_target(position=(20, 3, 0))
    run(world, 2)
    scene.lift.set_kinematic_target(position=(20, 4, 0))
    scene.stone.apply_force((0, 0, 60))
    scene.hero.jump(G / 2)


def check(world, scene):
    assert world.time == near(2)
    assert scene.stone.position == near((5, 100 - 2 * G, 0), 0.05)  # a substep's lead in free fall
    assert linear(scene.stone) == near((0, -2 * G, 0))
    assert scene.hinge.get_state() == near((16, 8), 0.01)
    assert scene.hinge.drive.target.velocity == 8
    assert scene.weld.broken
    assert scene.crate.is_sleeping
    assert scene.crate.material.friction == 0.25
    assert scene.zone.get_overlapping_bodies() == [scene.crate]
    assert scene.parcel.world_position == near((20, 5, 0))
    scene.events.clear()
    run(world, 0.5)
    assert scene.events == []
    assert linear(scene.stone) == near((0, -2.5 * G, 1))
    assert scene.parcel.world_position == near((20, 6, 0))
    assert scene.hero.position == near((2.5, G / 8, 10))
    world.reset()
    assert scene.stone.position == near((5, 100, 0))
    assert linear(scene.stone) == near(ZERO)


def sections(data):
    found, end = [], 12
    while end < len(data) - 4:
        (length,) = struct.unpack_from("<Q", data, end)
        found.append(data[end + 8 : (end := end + 8 + length)])
    return found


def sealed(parts, version=2):
    body = b"DRAWCALL" + struct.pack("<I", version)
    body += b"".join(struct.pack("<Q", len(part)) + part for part in parts)
    return body + struct.pack("<I", zlib.crc32(body))


def from_another_build(data):
    world, objects, motion, _ = sections(data)
    world = json.dumps(json.loads(world) | {"build": "rapier 0.1"}).encode()
    return sealed([world, objects, motion, b"of no use to this build"])


@pytest.fixture
def saved(gravity):
    play(gravity, build())
    return gravity.snapshot()


def test_layout_is_as_documented(saved):
    assert sealed(sections(saved)) == saved
    assert json.loads(sections(saved)[0])["steps"] == 120


def test_stored_version_1_snapshot_still_restores(gravity):
    scene = build()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*another build", PhysicsWarning)
        gravity.restore(VERSION_1.read_bytes())
    check(gravity, scene)


@pytest.mark.parametrize("steps_before", [0, 200])
def test_another_builds_snapshot_is_rebuilt_with_a_warning(saved, make_world, steps_before):
    world, scene = make_world(), build()
    if steps_before:
        world.step(steps_before)
    with pytest.warns(PhysicsWarning, match="continuation may differ"):
        world.restore(from_another_build(saved))
    check(world, scene)


def test_version_1_wrote_4_for_solver_iterations_that_were_not_given(saved, make_world):
    for iterations in (None, 4):
        world, scene = make_world(solver_iterations=iterations), build()
        with pytest.warns(PhysicsWarning, match="another build"):
            world.restore(VERSION_1.read_bytes())
        check(world, scene)
    with pytest.raises(SnapshotError, match="solver_iterations is None"):
        world.restore(saved)


def test_later_format_is_refused_with_advice(gravity, saved):
    with pytest.raises(SnapshotError, match=r"version 3.*Upgrade"):
        gravity.restore(sealed(sections(saved), version=3))


def test_stored_names_and_defaults_never_change():
    """A record leaves out what is at its default, so a new default would change old files."""
    stored = {
        BodySettings: {
            "type": "dynamic",
            "enabled": True,
            "linear_damping": 0,
            "angular_damping": 0,
            "gravity_scale": 1,
            "can_sleep": True,
            "ccd": None,
            "prediction_distance": None,
            "lock_translation": "",
            "lock_rotation": "",
            "constant_force": ZERO,
            "constant_torque": ZERO,
            "mass": None,
            "center_of_mass": None,
            "inertia": None,
            "principal_axes": None,
            "colliders": "auto",
            "material": None,
            "collision_groups": None,
            "gyration_radius": None,
            "trembles": False,
        },
        ColliderSettings: {"material": None, "collision_groups": None, "enabled": True},
        TriggerSettings: {"collision_groups": None, "enabled": True},
        ForceFieldSettings: {
            "collision_groups": None,
            "enabled": True,
            "gravity": ZERO,
            "pull": 0,
            "pull_radius": None,
            "replace_gravity": False,
            "wind": None,
        },
        WaterSettings: {
            "collision_groups": None,
            "enabled": True,
            "density": 1000,
            "drag": 1,
            "flow": ZERO,
        },
        JointSettings: {
            "frames": ...,
            "enabled": ...,
            "collide_connected": ...,
            "break_force": ...,
            "break_torque": ...,
            "measure": ...,
            "limits": None,
            "start_distance": None,
            "automatic": False,
            "gearing": None,
            "signs": ((1, 1, 1), (1, 1, 1)),
            "mirrored": False,
            "offsets": None,
            "posed": False,
            "slack": 0,
            "footing": None,
            **dict.fromkeys(("damping", "friction", "armature", "stiffness", "rest_position"), 0),
            "velocity_limit": math.inf,
        },
        ArticulationSettings: {"enabled": True, "self_collision": True},
        DriveSettings: {
            "stiffness": 0,
            "damping": 0,
            "max_force": math.inf,
            "model": "force",
            "target": None,
        },
        CharacterControls: {
            "radius": ...,
            "height": ...,
            "step_height": ...,
            "max_slope": ...,
            "strength": ...,
            "walk": ZERO,
            "acceleration": math.inf,
            "air_acceleration": math.inf,
            "up_direction": None,
        },
        VehicleControls: {"throttle": 0, "brake": 0, "steering": 0, "handbrake": 0, "gear": None},
    }
    for kind, fields in stored.items():
        now = dict.fromkeys(kind._fields, ...) | kind._field_defaults
        assert {name: now[name] for name in fields} == fields
        assert now.keys() - fields.keys() <= kind._field_defaults.keys()
