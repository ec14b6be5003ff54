"""A restore that cannot be exact is refused, and changes nothing."""

import pickle
import random

import numpy as np
import pytest
from state.rigs import finish, listen, objects, observe, yard
from support import ZERO, X, Y, ball, box, cube_mesh, linear, near, point_mass, turn, zone

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    FixedJoint,
    Group,
    HeightFieldCollider,
    Mesh,
    MeshCollider,
    PhysicsError,
    RevoluteJoint,
    RigidBody,
    Scene,
    SleepSettings,
    SnapshotError,
    SphereCollider,
    StateError,
)


def refuse(world, data, match=None):
    """The error of a restore, which must leave all that can be read as it was."""
    before = objects(world), observe(world)
    with pytest.raises(SnapshotError, match=match) as caught:
        world.restore(data)
    assert (objects(world), observe(world)) == before
    return caught.value


def truncations(data):
    return (data[:length] for length in range(len(data)))


def bit_flips(data):
    for index, byte in enumerate(data):
        for bit in range(8):
            yield data[:index] + bytes([byte ^ 1 << bit]) + data[index + 1 :]


@pytest.mark.parametrize("damage", [truncations, bit_flips])
def test_every_damaged_snapshot_is_refused_and_the_world_runs_on(make_world, damage):
    worlds = []
    for _ in range(2):
        worlds.append(make_world())
        RevoluteJoint(None, ball(position=X), axis="z", position=ZERO)
        worlds[-1].step(10)
    world, untouched = worlds
    snapshot = world.snapshot()
    world.step(10)
    for data in damage(snapshot):
        with pytest.raises(SnapshotError):
            world.restore(data)
    world.step(10)
    untouched.step(20)
    assert observe(world) == observe(untouched)


FOREIGN = {
    "text": lambda snapshot: b"This is not a snapshot. " * 20,
    "noise": lambda snapshot: random.Random(1).randbytes(len(snapshot)),
    "zeros": lambda snapshot: bytes(len(snapshot)),
    "pickle": pickle.dumps,
    "padded": lambda snapshot: snapshot + b"\0",
    "doubled": lambda snapshot: snapshot * 2,
    "gap": lambda snapshot: snapshot[:100] + snapshot[108:],
    "strided": lambda snapshot: memoryview(snapshot)[::2],
}


@pytest.mark.parametrize("spoil", FOREIGN.values(), ids=FOREIGN)
def test_foreign_buffer_is_refused(space, spoil):
    box(velocity=X)
    data = spoil(space.snapshot())
    space.step()
    assert isinstance(refuse(space, data), PhysicsError)


@pytest.mark.parametrize("data", [None, "save.bin", 100, [1, 2, 3]])
def test_anything_but_a_buffer_is_a_type_error(space, data):
    with pytest.raises(TypeError, match="bytes"):
        space.restore(data)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("fixed_delta", 0.01),
        ("solver_iterations", 8),
        ("sleep", False),
        ("sleep", SleepSettings(time=2)),
    ],
)
def test_world_that_would_simulate_differently_is_refused(make_world, option, value):
    snapshot = make_world().snapshot()
    refuse(make_world(**{option: value}), snapshot, match=option)


SCENES = {
    "hinge": lambda: RevoluteJoint(box(), box(position=Y)),
    "empty": lambda: None,
    "no joint": lambda: (box(), box(position=Y)),
    "other joint": lambda: FixedJoint(box(), box(position=Y)),
    "other axis": lambda: RevoluteJoint(box(), box(position=Y), axis="x"),
    "other ends": lambda: RevoluteJoint(None, (box(), box(position=Y))[1]),
    "other shape": lambda: RevoluteJoint(box(), ball(position=Y)),
    "other size": lambda: RevoluteJoint(box(), box((1, 2, 1), position=Y)),
    "other scale": lambda: RevoluteJoint(box(), box(scale=2, position=Y)),
    "trigger for body": lambda: (box(), zone(1), box()),
}


@pytest.mark.parametrize("other", list(SCENES)[1:])
def test_world_with_another_scene_is_refused(make_world, maybe_prepare, other):
    source = make_world()
    SCENES["hinge"]()
    world = make_world()
    SCENES[other]()
    maybe_prepare()
    refuse(world, source.snapshot())


@pytest.mark.parametrize("name", ["box3", "hook", "goal", "deck"])
def test_object_disposed_since_is_named(gravity, name):
    scene = yard(gravity)
    snapshot = gravity.snapshot()
    scene.find(name).dispose()
    refuse(gravity, snapshot, match=f"{name}.*set_enabled")


def test_object_disposed_before_the_snapshot_is_not_missed(space):
    box().dispose()
    body = box(velocity=X)
    snapshot = space.snapshot()
    space.step(5)
    space.restore(snapshot)
    assert (space.bodies, body.position) == ((body,), ZERO)


def test_object_that_the_snapshot_had_disposed_is_not_left_in_another_world(make_world):
    source = make_world()
    first, _ = box(), box(position=(5, 0, 0))
    first.dispose()
    world = make_world()
    first, second = box(), box(position=(5, 0, 0))
    world.restore(source.snapshot())
    assert (first.disposed, world.bodies) == (True, (second,))


def test_later_snapshot_is_refused_once_a_restore_has_disposed_its_objects(space):
    early = space.snapshot()
    box(name="late")
    later = space.snapshot()
    space.restore(early)
    refuse(space, later, match="late")
    again = box(name="late", position=Y)
    space.restore(later)
    assert again.position == ZERO


def move(name, **transform):
    def edit(scene):
        for attribute, value in transform.items():
            setattr(scene.find(name), attribute, value)

    return edit


RESHAPINGS = {
    "added": ("crate", lambda scene: scene.find("crate").add(SphereCollider())),
    "removed": ("crate", lambda scene: scene.find("arm").remove(scene.find("part"))),
    "disposed": ("crate", lambda scene: scene.find("part").dispose()),
    "moved": ("crate", move("part", position=X)),
    "turned": ("crate", move("part", quaternion=turn(Y, 0.3))),
    "group moved": ("crate", move("arm", position=X)),
    "resized": ("crate", lambda scene: scene.find("part").resize(size=(1, 1, 1.01))),
    "hull": ("rock", lambda scene: scene.find("hull").set_geometry(cube_mesh(Y))),
    "mesh": ("prop", move("mesh", geometry=BoxGeometry(2, 1, 1))),
    "heights": ("land", lambda scene: scene.find("field").resize(heights=np.eye(3))),
    "trigger": ("region", lambda scene: scene.find("region").children[0].resize(size=(1, 1, 1))),
}


def shapes():
    return Scene().add(
        box(name="crate", velocity=X).add(Group(name="arm").add(BoxCollider(name="part"))),
        RigidBody(name="rock", position=(5, 0, 0)).add(MeshCollider(cube_mesh(), name="hull")),
        RigidBody(name="prop", position=(10, 0, 0)).add(Mesh(BoxGeometry(), name="mesh")),
        RigidBody(name="land", type="static", position=(0, -9, 0)).add(
            HeightFieldCollider(np.zeros((3, 3)), (4, 4), name="field")
        ),
        zone(name="region"),
    )


@pytest.mark.parametrize(("owner", "reshape"), RESHAPINGS.values(), ids=RESHAPINGS)
def test_owner_whose_colliders_differ_is_named(space, maybe_prepare, owner, reshape):
    scene = shapes()
    snapshot = space.snapshot()
    space.step(5)
    reshape(scene)
    maybe_prepare()
    assert refuse(space, snapshot, match=owner).node is scene.find(owner)


@pytest.mark.parametrize(("owner", "reshape"), RESHAPINGS.values(), ids=RESHAPINGS)
def test_colliders_edited_before_the_snapshot_match_a_world_built_with_them(
    make_world, owner, reshape
):
    source, scene = make_world(), shapes()
    source.step(5)
    reshape(scene)
    source.step(5)
    world = make_world()
    reshape(shapes())
    world.restore(source.snapshot())
    for each in (source, world):
        each.step(90)
    assert observe(world) == observe(source)


def test_colliders_that_are_put_back_match_again(space):
    scene = shapes()
    part = scene.find("part")
    snapshot = space.snapshot()
    space.step(10)
    expected = observe(space)
    for size, position in (((2, 2, 2), X), ((1, 1, 1), ZERO)):
        part.resize(size=size)
        part.position = position
        space.step()
    space.restore(snapshot)
    space.step(10)
    assert observe(space) == expected


def test_refusal_keeps_late_objects_unprepared_with_their_commands(space):
    doomed = box()
    snapshot = space.snapshot()
    doomed.dispose()
    late = point_mass()
    late.apply_force((100, 0, 0))
    refuse(space, snapshot)
    late.position = Y  # a prepared body would refuse this
    space.step()
    assert linear(late) == near(X)
    assert box().id > late.id


def test_refusal_does_not_change_the_run_or_its_events(make_world):
    runs = []
    for tries in (True, False):
        world = make_world()
        scene = yard(world)
        log = listen(world)
        snapshot = world.snapshot()
        world.step(90)
        scene.find("goal").add(SphereCollider())
        scene.find("box1").set_mass(3)
        if tries:
            refuse(world, snapshot)
        runs.append((finish(scene), log))
    assert runs[0] == runs[1]


@pytest.mark.parametrize("where", ["before", "after", "listener"])
def test_restore_raises_in_callbacks_and_listeners(space, where):
    region, body = zone(), box(velocity=X)
    snapshot = space.snapshot()
    on = {"before": space.on_before_step, "after": space.on_after_step, "listener": region.on_enter}
    unsubscribe = on[where](lambda _: space.restore(snapshot))
    with pytest.raises(StateError, match="restore"):
        space.step()
    unsubscribe()
    space.step()
    space.restore(snapshot)
    assert body.position == ZERO


def test_restore_raises_in_the_exit_listener_of_a_disposal(space):
    region = zone()
    snapshot = space.snapshot()
    body = box()
    space.step()
    region.on_exit(lambda _: space.restore(snapshot))
    with pytest.raises(StateError, match="restore"):
        body.dispose()


def test_disposed_world_refuses_all_three(space):
    snapshot = space.snapshot()
    space.dispose()
    for call in (space.snapshot, space.checksum, lambda: space.restore(snapshot)):
        with pytest.raises(StateError, match="disposed"):
            call()
