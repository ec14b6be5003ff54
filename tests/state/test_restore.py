"""What a restore brings back, piece by piece, and what it leaves alone."""

import math

import numpy as np
import pytest
from joints.rigs import drive, hang
from support import (
    BODY_TYPES,
    QUERIES,
    SCENE_LED,
    ZERO,
    G,
    X,
    Y,
    Z,
    angular,
    box,
    collect,
    crossings,
    floor,
    heading,
    linear,
    near,
    point_mass,
    settle,
    touches,
    translation,
    turn,
    zone,
)

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    DistanceJoint,
    FixedJoint,
    Group,
    Mesh,
    RevoluteJoint,
    RigidBody,
    Scene,
    StateError,
    ValidationError,
)


def test_time_and_banked_time_come_back(make_world):
    space = make_world(gravity=(0, 0, 0), fixed_delta=0.01, max_substeps=5)
    body = box(velocity=X)
    space.update(0.1)  # five steps run, and five are dropped
    space.update(0.004)
    snapshot = space.snapshot()
    space.update(0.303)
    space.restore(snapshot)
    assert space.step_count == 5
    assert (space.time, space.alpha, space.dropped_time) == near((0.05, 0.4, 0.05), 1e-9)
    assert translation(body.render_matrix) == near((0.044, 0, 0), 1e-6)
    assert (space.update(0.005), space.update(0.001)) == (0, 1)


@pytest.mark.parametrize("type", ["dynamic", "kinematic_velocity"])
def test_motion_comes_back(space, type):
    body = box(type=type, velocity=X, spin=Y)
    space.step(50)
    snapshot = space.snapshot()
    body.set_velocity(linear=Z, angular=X)
    space.step(50)
    space.restore(snapshot)
    assert body.position == near((0.5, 0, 0))
    assert body.quaternion == near(turn(Y, 0.5))
    assert (*linear(body), *angular(body)) == near((*X, *Y))


def test_sleep_comes_back_without_events(earth):
    body = box(position=(0, 0.5, 0))
    sleeps, wakes = collect(body.on_sleep), collect(body.on_wake)
    awake = earth.snapshot()
    settle(earth, body)
    asleep = earth.snapshot()
    earth.restore(awake)
    assert not body.is_sleeping
    earth.step()
    earth.restore(asleep)
    earth.step(5)
    assert body.is_sleeping
    assert (sleeps, wakes) == ([body], [])


def test_time_spent_getting_drowsy_comes_back(earth):
    body = box(position=(0, 0.5, 0))
    earth.step(20)
    snapshot = earth.snapshot()
    settle(earth, body)
    fell_asleep = earth.step_count
    earth.restore(snapshot)
    settle(earth, body)
    assert earth.step_count == fell_asleep


def test_pending_forces_and_impulses_come_back_and_act_once(space, maybe_prepare):
    body = point_mass()
    maybe_prepare()
    body.apply_impulse(X)
    body.apply_force((0, 100, 0))
    body.apply_torque((0, 0, 200))
    snapshot = space.snapshot()
    for _ in range(2):
        space.step(3)
        assert (*linear(body), *angular(body)) == near((1, 1, 0, 0, 0, 2), 1e-5)
        space.restore(snapshot)


def test_commands_given_since_are_dropped(space):
    body, platform = point_mass(), box(type="kinematic", position=(0, 5, 0))
    snapshot = space.snapshot()
    body.apply_impulse(X)
    body.apply_force(Y)
    body.apply_torque(Z)
    space.batch([body]).apply_forces([Z])
    platform.set_kinematic_target(position=(3, 5, 0))
    space.restore(snapshot)
    space.step()
    assert (*linear(body), *angular(body)) == (*ZERO, *ZERO)
    assert platform.position == (0, 5, 0)


@pytest.mark.parametrize("how", ["target", "position", "parent"])
def test_pending_kinematic_target_comes_back(space, how):
    platform = box(type="kinematic")
    parent = Group().add(platform)
    space.step()
    if how == "target":
        platform.set_kinematic_target(position=X)
    else:
        (platform if how == "position" else parent).position = X
    snapshot, then = space.snapshot(), platform.world_position
    for _ in range(2):
        space.step()
        assert platform.world_position == near(X)
        assert linear(platform) == near((100, 0, 0))
        space.step(2)
        space.restore(snapshot)
        assert platform.world_position == then


def test_half_reached_kinematic_target_comes_back(space):
    platform = box(type="kinematic")
    platform.set_kinematic_target(position=(3, 0, 0))
    space.update(0.015)  # one step covers 1/1.5 of the way
    snapshot = space.snapshot()
    space.step(3)
    space.restore(snapshot)
    assert translation(platform.render_matrix) == near(X)
    space.step()
    assert platform.position == near((3, 0, 0))
    assert linear(platform) == near((100, 0, 0))


@pytest.mark.parametrize("kind", ["trigger", "kinematic"])
def test_rider_comes_back_with_its_carrier_and_rides_on(space, kind):
    rider = zone(position=(0, 3, 0)) if kind == "trigger" else box(type=kind, position=(0, 3, 0))
    carrier = box(velocity=X).add(rider)
    space.step(50)
    snapshot = space.snapshot()
    carrier.set_velocity(linear=Z)
    space.step(50)
    space.restore(snapshot)
    assert rider.position == near((0, 3, 0))
    assert rider.world_position == near((0.5, 3, 0))
    space.step(50)
    hit = space.raycast((5, 3, 0), (-1, 0, 0), include_triggers=True)
    assert hit.point == near((2 if kind == "trigger" else 1.5, 3, 0), 0.011)  # a step's travel


def test_held_body_that_was_moved_since_goes_back_to_its_place(space):
    held = box(type="kinematic", position=(0, 3, 0))
    box(velocity=X).add(held)
    space.step(50)
    snapshot = space.snapshot()
    held.position = (0, 5, 0)
    space.step(50)
    space.restore(snapshot)
    assert held.world_position == near((0.5, 3, 0))
    space.step(50)
    assert held.world_position == near((1, 3, 0))


def test_contacts_come_back_so_that_each_begin_has_one_end(earth):
    ground, body = earth.bodies[0], box(mass=10, position=(0, 0.5, 0))
    log = touches(body)
    earth.step(20)
    resting = earth.snapshot()
    body.teleport(position=(0, 5, 0))
    earth.step()
    assert log.take() == [("begin", ground), ("end", ground)]
    earth.restore(resting)
    (contact,) = body.get_contacts()
    assert (contact.other_body, contact.impulse) == (ground, near(10 * G / 60, 0.02))
    assert {point.collider for point in contact.points} == {body.children[0]}
    earth.step()
    assert log == []
    ground.dispose()
    assert log == [("end", ground)]


def test_overlaps_come_back_without_events(space):
    region, body = zone(), box(position=(-2, 0, 0), velocity=(4, 0, 0))
    log = crossings(region)
    outside = space.snapshot()
    space.step(50)
    inside = space.snapshot()
    assert log.take() == [("enter", body)]
    space.restore(outside)
    assert not region.overlaps(body)
    space.step()
    space.restore(inside)
    assert region.get_overlapping_bodies() == [body]
    space.step(50)
    assert log == [("exit", body)]


def test_exit_that_the_next_step_owed_is_still_owed(space):
    region, body = zone(), box()
    log = crossings(region)
    space.step()
    body.set_enabled(False)
    snapshot = space.snapshot()
    for _ in range(2):
        log.clear()
        space.step()
        assert log == [("exit", body)]
        space.restore(snapshot)


def test_turn_count_comes_back(space):
    hinge = RevoluteJoint(None, point_mass(spin=(0, 8, 0)))
    space.step(200)
    snapshot = space.snapshot()
    space.step(200)
    space.restore(snapshot)
    assert hinge.get_state().position == near(16, 0.05)
    space.step(100)
    assert hinge.get_state().position == near(24, 0.05)


def test_joint_broken_since_holds_again_and_can_break_again(gravity):
    joint = hang(break_force=1000)
    breaks = collect(joint.on_break)
    gravity.step(10)
    snapshot = gravity.snapshot()
    for count in (1, 2):
        joint.body1.apply_impulse((0, -100, 0))
        gravity.step(10)
        assert (joint.broken, len(breaks)) == (True, count)
        gravity.restore(snapshot)
        assert not joint.broken
        assert joint.get_reaction().force == near((0, 10 * G, 0), 1)
        gravity.step(30)
        assert joint.body1.position == near((0, -1, 0))


def test_joint_repaired_since_is_broken_again_without_an_event(gravity):
    joint = hang(break_force=50)
    gravity.step()
    breaks = collect(joint.on_break)
    snapshot = gravity.snapshot()
    joint.set_break_thresholds(force=None)
    joint.repair()
    gravity.step(10)
    gravity.restore(snapshot)
    gravity.step(60)
    assert (joint.broken, breaks) == (True, [])
    assert linear(joint.body1).y == near(-G, 0.2)


@pytest.mark.parametrize("type", [*BODY_TYPES, "trigger"])
def test_world_pose_comes_back_under_a_parent_that_stays_moved(space, type):
    node = zone(position=X) if type == "trigger" else box(type=type, position=X)
    parent = Group(scale=2).add(node)
    snapshot = space.snapshot()
    parent.position, parent.quaternion = (0, 10, 0), turn(Y, math.pi / 2)
    space.step(2)
    space.restore(snapshot)
    for _ in range(2):
        assert parent.position == (0, 10, 0)
        assert (*node.world_position, *heading(node)) == near((2, 0, 0, *X))
        assert node.position == near((0, -5, 1))
        assert space.overlap_point((2, 0, 0), include_triggers=True) != []
        space.step()


@pytest.mark.parametrize("type", [*SCENE_LED, "trigger"])
def test_move_that_no_update_has_seen_is_undone(space, type):
    node = zone() if type == "trigger" else box(type=type)
    snapshot = space.snapshot()
    node.position = (9, 0, 0)
    space.restore(snapshot)
    space.step()
    assert node.position == ZERO
    assert space.overlap_point((9, 0, 0), include_triggers=True) == []


@pytest.mark.parametrize("type", BODY_TYPES)
def test_parenting_names_and_user_attributes_are_not_restored(space, type):
    body, label = box(type=type, name="before"), Group()
    old, new = Scene().add(body.add(label)), Group(position=(0, 4, 0))
    snapshot = space.snapshot()
    new.attach(body)
    body.teleport(position=(7, 0, 0))
    body.name, body.score, body.visible, label.position = "after", 3, False, Z
    space.restore(snapshot)
    assert (body.parent, len(old.children)) == (new, 0)
    assert (body.name, body.score, body.visible) == ("after", 3, False)
    assert label.world_position == near(Z)
    assert body.position == near((0, -4, 0))


@pytest.mark.parametrize("find", QUERIES.values(), ids=QUERIES)
def test_queries_see_the_restored_scene_at_once(space, find):
    body = box(velocity=(100, 0, 0))
    snapshot = space.snapshot()
    box(position=(0, 0, 10))
    space.step(10)
    assert find(space, (10, 0, 0)) == [body]
    space.restore(snapshot)
    assert [find(space, place) for place in (ZERO, (10, 0, 0), (0, 0, 10))] == [[body], [], []]


def test_batches_and_render_matrices_stay_valid(space):
    meshes = (Mesh(BoxGeometry()), Mesh(BoxGeometry()))
    mover = RigidBody().add(meshes[0])
    wall = RigidBody(type="static", position=(0, 5, 0)).add(meshes[1])
    batch = space.batch([mover, wall])
    snapshot = space.snapshot()
    mover.set_velocity(linear=X)
    wall.position = (0, 9, 0)
    space.step(10)
    space.render_matrices(meshes)
    space.restore(snapshot)
    expected = near(np.array([ZERO, (0, 5, 0)]))
    assert batch.get_positions() == expected
    assert space.render_matrices(meshes)[:, 3, :3] == expected


def test_subscriptions_are_not_rewound(earth):
    body = box(position=(0, 0.6, 0))
    early = []
    unsubscribe = body.on_contact_begin(early.append)
    snapshot = earth.snapshot()
    unsubscribe()
    late, stays = touches(body), collect(body.on_contact_stay)
    pairs, steps = collect(earth.on_contact_begin), collect(earth.on_after_step)
    earth.restore(snapshot)
    earth.step(20)
    assert (early, late, len(pairs), len(steps)) == ([], [("begin", earth.bodies[0])], 1, 20)
    assert stays != []


def test_snapshot_prepares_but_runs_no_step(space):
    body = box(velocity=X)
    steps = collect(space.on_before_step)
    space.snapshot()
    assert (steps, space.time, body.position) == ([], 0, ZERO)
    with pytest.raises(StateError, match="teleport"):
        body.position = Y


def test_snapshot_of_a_half_built_scene_raises_until_it_is_mended(space):
    hollow = RigidBody(name="hollow", mass=1)
    hollow.apply_impulse(X)
    with pytest.raises(ValidationError, match="hollow"):
        space.snapshot()
    hollow.add(BoxCollider())
    space.restore(space.snapshot())
    assert linear(hollow) == near(X)


def test_reset_after_a_restore_goes_to_the_start_of_the_world_that_took_it(make_world):
    source = make_world(gravity=ZERO)
    box(position=Y, velocity=X)
    source.step(30)
    other = make_world(gravity=ZERO)
    body = box(position=Z)
    other.step()
    other.restore(source.snapshot())
    other.reset()
    assert (*body.position, *linear(body)) == (*Y, *X)


def test_restore_undoes_a_reset(space):
    hinge = RevoluteJoint(None, point_mass())
    drive(hinge, damping=100, velocity=8)
    space.step(200)
    snapshot, angle = space.snapshot(), hinge.get_state().position
    space.reset()
    space.restore(snapshot)
    assert (space.step_count, hinge.get_state().position) == (200, angle)


def test_captured_anchors_come_from_the_snapshot(make_world):
    source = make_world()
    FixedJoint(None, box(), position=Y)
    snapshot = source.snapshot()
    other = make_world()
    body = box()
    weld = FixedJoint(None, body, position=Y)
    body.teleport(position=(5, 0, 0))
    other.restore(snapshot)
    other.step(30)
    assert weld.get_frames()[1].position == near(Y)
    assert body.position == near(ZERO)


@pytest.mark.parametrize("anchor", ["world", "kinematic"])
def test_wake_that_a_new_joint_causes_comes_back(earth, anchor):
    body = box(position=(0, 0.5, 0))
    hook = box(type="kinematic", position=(0, 5, 0)) if anchor == "kinematic" else None
    settle(earth, body)
    earth.step(60)
    DistanceJoint(hook, body, position=(0, 5, 0), limits=(0, 4))
    snapshot = earth.snapshot()
    for _ in range(2):
        earth.step(20)
        assert body.position.y == near(1, 0.05)
        earth.restore(snapshot)


def test_listener_added_after_a_restore_hears_what_is_owed(make_world):
    source, body = make_world(), box(position=(0, 0.5, 0))
    floor()
    touches(body)
    source.step(5)
    body.set_enabled(False)
    world, body = make_world(), box(position=(0, 0.5, 0))
    ground = floor()
    world.restore(source.snapshot())
    log = touches(body)
    world.step()
    assert log == [("end", ground)]


def test_listener_added_after_a_restore_hears_of_a_pending_wake(make_world):
    source, body = make_world(gravity=ZERO), box()
    collect(body.on_wake)
    settle(source, body)
    body.wake()
    world, body = make_world(gravity=ZERO), box()
    world.restore(source.snapshot())
    wakes = collect(body.on_wake)
    world.step()
    assert wakes == [body]
