"""shift_origin renames every position, and the simulation does not notice."""

import math

import numpy as np
import pytest
from support import X, Y, Z, ball, box, collect, crossings, floor, near, settle, translation, turn
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    Character,
    DistanceJoint,
    ForceField,
    Group,
    Mesh,
    Pose,
    PulleyJoint,
    RevoluteJoint,
    RigidBody,
    Scene,
    SnapshotError,
    SphericalJoint,
    StateError,
    ValidationError,
    Vector3,
    Vehicle,
    Water,
)
from drawcall_rapier import load_world

OFFSET = Vector3((1000.3, -20.7, 5e5))


def build():
    """Something of everything that keeps a position in world space."""
    scene = Scene(position=(0, 0, 1), quaternion=turn(Y, 0.4), scale=2)
    scene.add(Group(position=Y).add(ball(0.2), Mesh(BoxGeometry(1, 1, 1), name="sign")))
    floor()
    Water(position=(-9, 1, 0)).add(BoxCollider((4, 2, 4)))
    ForceField(pull=1, position=(0, 9, 0))
    box(mass=300, position=(-9, 2, 0))
    SphericalJoint(None, box(position=(9, 5, 0)), position=(8, 5, 0))
    RevoluteJoint(None, box(position=(2, 0.6, 9)), frame1=Pose((-2, -0.6, -9)))
    DistanceJoint(None, ball(position=(9, 5, 9)), frame0=Pose((8, 6, 9)))
    weights = [box(mass=1 + i, position=(15 + 2 * i, 3, 0)) for i in (0, 1)]
    hoist = PulleyJoint(*weights, pulley0=(15, 9, 0), pulley1=(17, 9, 0))
    Group().add(*weights, hoist)
    rig = Group().add(
        bob := box(position=(21, 4, 0)), SphericalJoint(None, bob, position=(20, 4, 0))
    )
    rig.clone().position = (0, 0, 5)
    box(position=(-15, 3, 0)).apply_impulse(X, point=(-15, 3.5, 0))
    lift = box(type="kinematic", mass=None, position=(-20, 1, 0)).add(
        ForceField(gravity=(0, 0, 0.1))
    )
    lift.set_kinematic_target(position=(-20, 1.1, 0))
    Character(position=(0, 0, -9)).move(X)
    Vehicle(position=(0, 0, -30)).set_input(0.3)
    return scene


def places(world):
    return np.array([node.world_position + world.origin for node in world.bodies + world.triggers])


@sweep(6)
@pytest.mark.parametrize("steps", [None, 0, 20])
def test_the_run_goes_on_as_it_would_have(make_world, draw, steps):
    offset, runs = [draw(x, -1e6, 1e6) for x in OFFSET], []
    for is_shifted in False, True:
        world = make_world()
        build()
        steps is None or world.step(steps)
        if is_shifted:
            world.shift_origin(offset)
        runs.append([places(world) for _ in range(3) if not world.step(15)])
        world.reset()
        runs[-1] += [places(world) for _ in range(2) if not world.step(15)]
    assert world.origin == offset
    assert np.array(runs[1]) == near(np.array(runs[0]), 0.002)


@pytest.mark.parametrize("seconds", [0, 0.025])
def test_a_scene_root_stays_and_all_else_moves(gravity, seconds):
    scene = build()
    if seconds:
        gravity.update(seconds)
    nodes = (scene.find("sign"), *gravity.bodies, *gravity.triggers)
    before = np.array([node.world_position for node in nodes])
    drawn = gravity.render_matrices(nodes)[:, 3, :3]
    gravity.shift_origin((10, 20, 30))
    assert scene.position == (0, 0, 1)
    assert np.array([node.world_position for node in nodes]) == near(before - (10, 20, 30), 1e-9)
    assert gravity.render_matrices(nodes)[:, 3, :3] == near(drawn - (10, 20, 30), 1e-5)
    assert gravity.raycast((30, 0, 10), (0, -1, 0)).point == near((30, -20, 10), 1e-5)


def test_matrices_are_fine_again_near_the_new_origin(void):
    probe = ball(position=(1e6 + 0.001, 0, 0))
    batch = void.batch([probe])
    void.step()
    assert batch.positions[0, 0] == 1e6
    void.shift_origin((1e6, 0, 0))
    assert batch.positions[0, 0] == near(0.001, 1e-6) == translation(probe.render_matrix)[0]


def test_nothing_wakes_and_nothing_is_heard(earth):
    pond, crate = Water().add(BoxCollider((9, 2, 9))), box(position=(0, 0.5, 0))
    lamp = box(position=(0, 5, 0))
    SphericalJoint(None, lamp, position=(0, 6, 0))
    settle(earth, crate, lamp)
    logs = [crossings(pond), *map(collect, (crate.on_wake, lamp.on_wake, crate.on_contact_end))]
    earth.shift_origin(OFFSET)
    earth.step(5)
    assert logs == [[]] * 4
    assert pond.overlaps(crate)


def test_restore_shifts_back_and_forth(gravity):
    sign = build().find("sign")
    moments = []
    for _ in range(2):
        gravity.step(10)
        snapshot = gravity.snapshot()
        gravity.step(10)
        moments.append((snapshot, gravity.origin, sign.world_position, gravity.checksum()))
        gravity.shift_origin(OFFSET)
    for snapshot, origin, place, checksum in moments * 2:
        gravity.restore(snapshot)
        gravity.step(10)
        assert (gravity.origin, gravity.checksum()) == (origin, checksum)
        assert sign.world_position == near(place, 1e-9)


def test_a_refused_snapshot_shifts_nothing(gravity):
    crate, snapshot = box(), gravity.snapshot()
    crate.dispose()
    gravity.shift_origin(OFFSET)
    with pytest.raises(SnapshotError):
        gravity.restore(snapshot)
    assert gravity.origin == OFFSET


def test_saves_and_plays_carry_it(gravity, tmp_path):
    build()
    gravity.shift_origin(OFFSET)
    gravity.begin_play()
    start = places(gravity)
    gravity.shift_origin(Z)
    gravity.save(tmp_path / "far.world")
    with load_world(tmp_path / "far.world") as loaded:
        assert loaded.origin == OFFSET + Z
    gravity.end_play()
    assert gravity.origin == OFFSET
    assert (places(gravity) == start).all()


@pytest.mark.parametrize("Holder", [Scene, Group])
def test_a_deleted_body_comes_back_to_its_place(void, maybe_prepare, Holder):
    holder = Holder(position=(5, 0, 0)).add(crate := box(position=Y), box())
    maybe_prepare()
    crate.set_enabled(False)
    holder.remove(crate)
    void.shift_origin((100, 0, 0))
    holder.add(crate)
    assert crate.world_position == near((-95, 1, 0), 1e-9)


def test_what_cannot_be_shifted_is_refused_whole(make_world):
    other, world = make_world(), make_world()
    crate, far = box(), box(position=(9e8, 0, 0), name="far")
    with pytest.raises(ValidationError, match="offset"):
        world.shift_origin((math.nan, 0, 0))
    with pytest.raises(ValidationError, match="far"):
        world.shift_origin((-9e8, 0, 0))
    far.dispose()
    stop = world.on_after_step(lambda delta: world.shift_origin(X))
    with pytest.raises(StateError, match="during a step"):
        world.step()
    stop()
    Scene().add(crate, RigidBody(world=other))
    with pytest.raises(StateError, match="another world"):
        world.shift_origin(X)
    assert (world.origin, crate.position.x) == ((0, 0, 0), 0)


def test_contacts_of_a_step_in_pieces_are_shifted(gravity):
    floor()
    crate = box(position=(0, 0.5, 0), can_sleep=False)
    cue = ball(0.1, position=(9, 5, 0), gravity_scale=0)
    ball(0.1, position=(9.6, 5.1, 0), gravity_scale=0)
    gravity.step(30)
    cue.set_velocity(linear=(30, 0, 0))  # a glancing blow cuts the step into pieces
    gravity.step()
    before = crate.get_contacts()[0].points[0].position.x
    gravity.shift_origin((100, 0, 0))
    assert crate.get_contacts()[0].points[0].position.x == near(before - 100)
