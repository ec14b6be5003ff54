"""begin_play and end_play."""

import copy
import gc
import warnings
import weakref

import numpy as np
import pytest
from hardening.observation import describe
from joints.rigs import drive, gap
from releases import everything
from state.rigs import finish, listen, listen_and_finish, observe, yard
from support import G, X, ball, box, crossings, floor, linear, near, run, zone

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    DistanceJoint,
    Group,
    Mesh,
    Quaternion,
    RevoluteJoint,
    Scene,
    SphereGeometry,
    StateError,
)
from drawcall_rapier import RapierWorld


def test_coin_comes_back_and_is_collected_at_the_same_step(gravity):
    coin, goal = ball(position=(0, 5, 0)), zone()
    scene, steps = Scene().add(coin, goal), []
    goal.on_enter(lambda event: (steps.append(gravity.step_count), event.body.dispose()))
    exits = crossings(goal)
    for _ in range(2):
        gravity.begin_play()
        run(gravity, 2)
        assert (gravity.playing, coin.disposed, scene.children) == (True, True, (goal,))
        exits.take()
        gravity.end_play()
        assert (gravity.playing, gravity.time, exits) == (False, 0, [])
        assert (scene.children[0], coin.disposed, coin.position) == (coin, False, (0, 5, 0))
    assert steps == [steps[0]] * 2
    assert steps[0] == near(60 * (2 * 3.5 / G) ** 0.5, 1.5)


@pytest.mark.parametrize("start", ["unprepared", "prepared", "under way"])
def test_every_play_is_the_same_events_included(gravity, start):
    scene = yard(gravity)
    log, plays = listen(gravity), []
    if start != "unprepared":
        gravity.step(0 if start == "prepared" else 70)
    for _ in range(3):
        log.take()
        gravity.begin_play()
        plays.append((finish(scene), log.take()))
        gravity.end_play()
        gravity.update(0)
    assert plays == [plays[0]] * 3
    if start != "under way":
        with RapierWorld() as plain:
            assert listen_and_finish(yard(plain)) == plays[0]


def test_every_setting_and_node_of_every_kind_comes_back(make_world):
    world, scene = make_world(**everything.OPTIONS), everything.build()
    before, nodes = describe({"world": world}), list(scene.traverse())
    world.begin_play()
    with warnings.catch_warnings(action="ignore"):
        everything.play(world, scene)
    late = [box(), scene.find("crate").clone(), Mesh(BoxGeometry())]
    scene.add(*late, index=0)
    late[0].attach(scene.find("knob"))
    scene.find("compound").scale = 2
    scene.find("hero").name, scene.find("zone").visible = "villain", False
    Group(enabled=False).add(scene)
    world.step()
    scene.dispose()

    world.end_play()

    assert describe({"world": world}) == before
    assert (list(scene.traverse()), scene.parent) == (nodes, None)
    assert (late[0].disposed, late[1].disposed, late[2].parent) == (True, True, None)


def test_play_of_a_world_under_way_starts_where_that_was(make_world):
    world, scene = make_world(**everything.OPTIONS), everything.build()
    with warnings.catch_warnings(action="ignore"):
        everything.play(world, scene)
        twin = copy.deepcopy(world)
        world.begin_play()
        for one in world, twin:
            one.step(6)
    for body, other in zip(world.bodies, twin.bodies, strict=True):
        assert body.world_position == near(other.world_position), body.path
        assert linear(body) == near(linear(other), 0.05), body.path
    assert [joint.broken for joint in world.joints] == [joint.broken for joint in twin.joints]
    assert scene.find("hinge").get_state() == near(twin.find("hinge").get_state(), 0.05)


def test_afterwards_all_can_be_edited_again(gravity):
    case, door = box(type="static"), box(position=(2, 0, 0))
    hinge = RevoluteJoint(case, door, position=(1, 0, 0))
    cabinet = Group().add(case, door, hinge)
    gravity.step()
    gravity.begin_play()
    gravity.step(10)
    gravity.end_play()

    door.position = (3, 0, 0)
    hinge.position = (2, 0, 0)
    cabinet.position, cabinet.scale = (0, 0, 7), 2
    cabinet.quaternion = Quaternion.from_y_rotation(np.pi)
    gravity.begin_play()
    run(gravity, 0.5)

    assert (door.world_position, gap(hinge)) == (near((-6, 0, 7)), near(0))
    assert case.local_to_world(hinge.get_frames()[0].position) == near((-4, 0, 7))


def test_listeners_drives_batches_and_attributes_stay_the_users(earth):
    crate = box(position=(0, 1, 0)).add(mesh := Mesh(SphereGeometry()))
    hinge = RevoluteJoint(None, box(position=(5, 2, 0)))
    motor, heard = drive(hinge, damping=9, velocity=1), []
    crate.on_contact_begin(lambda event: heard.append("kept"))
    stop = crate.on_contact_begin(lambda event: heard.append("stopped"))
    batch, drawn = earth.batch([crate]), (mesh,)
    earth.begin_play()
    earth.step(5)
    crate.score = 3
    earth.render_matrices(drawn), batch.positions
    drive(RevoluteJoint(None, box(position=(9, 2, 0))))
    motor.set_target(velocity=5)
    hinge.set_drive(None)
    earth.joints[1].set_drive(motor)
    crate.dispose()
    stop()

    earth.end_play()

    assert (crate.score, hinge.drive, motor.joint, motor.target.velocity) == (3, motor, hinge, 1)
    assert batch.positions[0] == near((0, 1, 0))
    assert earth.render_matrices(drawn)[0, 3, :3] == near((0, 1, 0))
    run(earth, 1)
    assert (heard, batch.positions[0]) == (["kept"], near((0, 0.5, 0)))


def test_snapshots_resets_and_copies_work_within_a_play(gravity):
    floor(), box(position=(0, 2, 0), velocity=X)
    early = gravity.snapshot()
    late = box(position=(0, 5, 0))
    gravity.begin_play()
    before = observe(gravity)
    gravity.restore(early)  # which disposes a recorded body, and gives its id out again
    assert (late.disposed, box().id) == (True, late.id)
    gravity.reset()
    for world in copy.deepcopy(gravity), gravity:
        world.end_play()
        assert observe(world) == before


def test_what_a_play_made_is_freed(gravity):
    scene = Scene().add(floor())
    gravity.begin_play()
    made = weakref.ref(scene.add(box().add(BoxCollider())).children[-1])
    gravity.step()
    gravity.end_play()
    gc.collect()
    assert made() is None


def test_calls_out_of_turn_are_refused(gravity):
    with pytest.raises(StateError, match="not playing"):
        gravity.end_play()
    for call in gravity.begin_play, gravity.end_play:
        stop = gravity.on_after_step(lambda _, call=call: call())
        with pytest.raises(StateError, match="during a step"):
            gravity.step()
        stop()
        call()
    gravity.begin_play()
    with pytest.raises(StateError, match="playing already"):
        gravity.begin_play()


def test_tree_that_two_worlds_share_is_refused(gravity, tmp_path):
    with RapierWorld() as other:
        Scene().add(box(), stranger := box(world=other))
        for call in gravity.begin_play, lambda: gravity.save(tmp_path / "world"):
            with pytest.raises(StateError, match="another world") as refusal:
                call()
            assert (refusal.value.node, gravity.playing) == (stranger, False)


@pytest.mark.parametrize("limits", [None, (0, 3)])
def test_distance_joint_keeps_its_length_though_its_ends_are_nearer(gravity, limits):
    load = ball(position=(0, -3, 0))
    DistanceJoint(None, load, position=(0, 0, 0), limits=limits)
    gravity.update(0)
    load.teleport(position=(0, -2, 0))
    for _ in range(2):
        gravity.begin_play()
        run(gravity, 2)
        assert load.position == near((0, -3, 0), 0.01)
        gravity.end_play()
