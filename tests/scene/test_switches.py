"""Switching, disposing and copying whole branches, as an editor does."""

import pytest
from state.rigs import observe
from support import QUERIES, G, X, ball, box, crossings, floor, linear, near, run, touches, zone

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    Character,
    FixedJoint,
    Group,
    Mesh,
    RevoluteJoint,
    RigidBody,
    Scene,
    SnapshotError,
    StateError,
    Vehicle,
)
from drawcall_rapier import RapierWorld

HOLDERS = {
    "group": Group,
    "mesh": lambda: Mesh(BoxGeometry()),
    "collider": BoxCollider,
    "body": lambda: RigidBody(type="static"),
    "joint": lambda: FixedJoint(None, box(position=(0, 50, 0))),
}


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("how", ["switch", "move"])
def test_all_below_a_disabled_node_pauses_and_keeps_its_own_switch(
    gravity, maybe_prepare, holder, how
):
    crate, spare = box(position=(9, 0, 0), velocity=X), box(position=(19, 0, 0), enabled=False)
    hero, car = Character(position=(-9, 0, 0)), Vehicle(position=(-19, 0, 0))
    sensor, load = zone(position=(0, 0, 9)), box(position=(0, 0, 9))
    log, branch = (
        crossings(sensor),
        Group().add(crate, spare, hero, car, sensor, FixedJoint(None, load)),
    )
    top = holder()
    maybe_prepare()
    for _ in range(2):
        if how == "switch":
            top.add(branch).set_enabled(False)
        else:
            top.set_enabled(False)
            top.add(branch)
    crate.apply_impulse((50, 0, 0))
    run(gravity, 0.5)

    assert [body.position.y for body in (crate, hero, car)] == [0, 0, 0]
    assert (log, linear(load).y) == ([], near(-G / 2))
    assert all(find(gravity, (9, 0, 0)) == [] for find in QUERIES.values())
    assert (top.enabled, branch.enabled, crate.enabled, spare.enabled) == (False, True, True, False)

    top.set_enabled(True) if how == "switch" else top.remove(branch)
    run(gravity, 0.5)
    assert linear(crate) == near((1, -G / 2, 0))
    assert max(hero.position.y, car.position.y) < -1
    assert (spare.position.y, log, load.position) == (0, [("enter", load)], near((0, 0, 9)))


@pytest.mark.parametrize("shape", [BoxCollider, lambda: Mesh(BoxGeometry())])
def test_shapes_below_a_disabled_node_weigh_nothing(space, maybe_prepare, shape):
    first, second = shape(), shape()
    wing = Group(position=(2, 0, 0)).add(Group().add(second))
    body = RigidBody().add(first, wing, shape())
    maybe_prepare()
    wing.set_enabled(False)
    assert (body.mass, space.overlap_point((2, 0, 0))) == (near(2000), [])
    first.set_enabled(False)
    body.set_enabled(False)
    assert body.mass == near(1000)
    wing.set_enabled(True)
    assert body.mass == near(2000)


def test_deleting_sends_what_is_owed_and_can_be_undone(earth):
    crate, sensor = box(position=(0, 0.5, 0)), zone()
    piece = Group().add(crate)
    scene = Scene().add(sensor, piece, Group())
    heard, felt = crossings(sensor), touches(earth.bodies[0])
    run(earth, 1)
    heard.take(), felt.take()

    scene.remove(piece)
    piece.set_enabled(False)
    earth.step()
    assert (heard.take(), felt.take()) == ([("exit", crate)], [("end", crate)])

    scene.add(piece, index=1)
    piece.set_enabled(True)
    run(earth, 1)
    assert (heard, felt) == ([("enter", crate)], [("begin", crate)])
    assert (scene.children[1], crate.position) == (piece, near((0, 0.5, 0)))


@pytest.mark.parametrize("was_on", [True, False])
@pytest.mark.parametrize("fresh", [False, True], ids=["same world", "another"])
def test_restore_brings_back_the_switches_of_plain_nodes(make_world, was_on, fresh):
    def build():
        world, wing = make_world(), Group(position=X).add(BoxCollider())
        team = Group().add(
            Group().add(box(position=(0, 2, 0)).add(zone()), ball(position=(0, 4, 0)))
        )
        floor().add(Group(position=(9, 3, 0)).add(box().add(wing)))
        return world, (wing, team)

    world, switches = build()
    world.step(10)
    for node in switches:
        node.set_enabled(was_on)
    saved = world.snapshot()
    world.step(60)
    expected = observe(world)
    if fresh:
        world, switches = build()
    for node in switches:
        node.set_enabled(not was_on)
    world.step(3)

    world.restore(saved)
    world.step(60)

    assert [node.enabled for node in switches] == [was_on] * 2
    assert observe(world) == expected


def test_restore_does_not_switch_on_a_pool_that_a_body_has_moved_to(gravity):
    crate, pooled = box(), box(position=(5, 0, 0))
    pool = Group(enabled=False).add(pooled)
    saved = gravity.snapshot()
    pool.add(crate)
    gravity.restore(saved)
    gravity.step(10)
    assert (pool.enabled, crate.position.y, pooled.position.y) == (False, 0, 0)


def test_restore_refuses_colliders_that_have_left_their_disabled_group(space):
    body = box().add(Group(enabled=False).add(part := BoxCollider()))
    saved = space.snapshot()
    body.add(part)
    with pytest.raises(SnapshotError, match="groups"):
        space.restore(saved)


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
def test_disposing_a_node_ends_all_the_physics_below_it(earth, holder):
    outside, sensor = box(position=(5, 0.5, 0)), zone(20)
    held = box(type="kinematic", position=(0, 3, 0))
    inside = [box(position=(0, 0.5, 3)).add(held), zone(), FixedJoint(None, outside), held]
    scene = Scene().add(top := holder().add(Group().add(*inside[:3])))
    log = crossings(sensor)
    earth.step()
    log.take()

    top.dispose()
    top.dispose()

    assert all(node.disposed for node in (top, *inside))
    assert (scene.children, outside.disposed, earth.joints) == ((), False, ())
    assert {*log} == {("exit", inside[0]), ("exit", held)}
    with pytest.raises(StateError, match="disposed"):
        scene.add(top)


def test_disposing_a_group_within_a_body_takes_its_shapes(space):
    wing = Group().add(part := BoxCollider(position=X))
    body = box(mass=None).add(wing)
    space.step()
    wing.dispose()
    assert (body.mass, part.disposed) == (near(1000), True)


def test_wheel_goes_only_with_its_car(gravity):
    wheel = Vehicle().wheels[0]
    for call in wheel.dispose, lambda: wheel.set_enabled(False):
        with pytest.raises(StateError, match="car"):
            call()


def cabinet():
    case, door = box(position=(0, 0.5, 0)), box((1, 0.8, 0.1), position=(0, 0.5, 0.6))
    case.ignore_collisions(door)
    return Group().add(case, door, RevoluteJoint(case, door, position=(0.5, 0.5, 0.6)))


def test_copy_on_a_clipboard_disturbs_nothing_and_can_be_pasted(earth):
    original = cabinet()
    run(earth, 1)
    before = original.children[0].position
    clipboard = original.clone(enabled=False)
    run(earth, 1)
    assert original.children[0].position == before

    pasted = clipboard.clone(enabled=True)
    pasted.position = (5, 0.1, 0)
    run(earth, 2)
    assert pasted.children[0].world_position == near((5, 0.5, 0))


def test_copy_in_another_world_plays_as_the_original(gravity):
    scene = Scene().add(
        floor(), cabinet(), Vehicle(position=(9, 0, 0)), Character(position=(4, 1, 0))
    )
    scene.children[1].children[1].set_velocity(angular=(0, 2, 0))
    with RapierWorld() as other:
        scene.clone(world=other)
        for world in gravity, other:
            world.step(60)
        assert (len(other.joints), other.checksum()) == (1, gravity.checksum())


def test_joint_to_an_outsider_cannot_go_to_another_world(gravity):
    case, door, hinge = cabinet().children
    with RapierWorld() as other:
        assert door.clone(world=other).world is other
        with pytest.raises(StateError, match="another world") as refusal:
            door.add(hinge).clone(world=other)
        assert (refusal.value.node, len(other.bodies)) == (hinge, 1)
        assert case.path in str(refusal.value)


@pytest.mark.parametrize("way", ["into the pool", "out of the pool", "deeper"])
@pytest.mark.parametrize("alone", [True, False])
def test_restore_leaves_the_switches_of_a_bodys_new_parents(gravity, way, alone):
    crate, pool, scene = box(), Group(enabled=False), Scene()
    if not alone:
        pool.add(box(position=(5, 0, 0))), scene.add(box(position=(9, 0, 0)))
    (scene if way == "into the pool" else pool).add(crate)
    saved, tray = gravity.snapshot(), Group()
    {"into the pool": pool, "out of the pool": scene, "deeper": tray}[way].add(crate)
    pool.add(tray)
    gravity.step()
    gravity.restore(saved)
    assert (scene.enabled, pool.enabled, tray.enabled) == (True, False, True)


def test_restore_switches_a_group_that_a_body_has_come_back_to(gravity):
    team = Group().add(crate := box())
    saved = gravity.snapshot()
    Scene().add(crate)
    team.add(crate).set_enabled(False)
    gravity.restore(saved)
    assert team.enabled
