"""What a trigger sees, and when it says so."""

import math

import pytest
from support import (
    BODY_TYPES,
    ZERO,
    X,
    Z,
    ball,
    box,
    collect,
    crossings,
    cube_mesh,
    grid_mesh,
    linear,
    near,
    run,
    settle,
    swap_collider,
    touches,
    turn,
    zone,
)

from drawcall_physics import (
    BoxCollider,
    CapsuleCollider,
    CollisionGroups,
    ConeCollider,
    CylinderCollider,
    Group,
    HeightFieldCollider,
    Mesh,
    MeshCollider,
    PlaneCollider,
    RigidBody,
    SphereCollider,
    SphereGeometry,
    Trigger,
    TriggerEvent,
)

AWAY = (50, 0, 0)
body_types = pytest.mark.parametrize("type", BODY_TYPES)


def test_enter_waits_for_a_step_and_precedes_the_after_step_callback(space):
    trigger, body = zone(), box(type="static")
    log = crossings(trigger)
    space.on_after_step(lambda _: log.append("after"))
    space.update(0)
    assert (log, trigger.overlaps(body), trigger.get_overlapping_bodies()) == ([], False, [])
    space.step()
    assert log == [("enter", body), "after"]
    assert (trigger.overlaps(body), trigger.get_overlapping_bodies()) == (True, [body])


@body_types
def test_body_teleported_out_overlaps_until_the_next_step(space, type):
    trigger, body = zone(), box(type=type)
    log = crossings(trigger)
    space.step()
    body.teleport(position=AWAY)
    space.update(0)
    assert space.overlap_point(AWAY)[0].body is body
    assert (log.take(), trigger.overlaps(body)) == ([("enter", body)], True)
    space.step()
    assert (log, trigger.overlaps(body)) == ([("exit", body)], False)


def test_events_name_the_trigger_and_the_body_for_as_long_as_they_are_held(space):
    trigger, body = zone(), box()
    enters, exits = collect(trigger.on_enter), collect(trigger.on_exit)
    space.step()
    body.dispose()
    other = box()
    space.step()
    assert all(isinstance(event, TriggerEvent) for event in enters + exits)
    assert [(event.trigger, event.body) for event in enters + exits] == [
        (trigger, body),
        (trigger, other),
        (trigger, body),
    ]


def test_passing_body_enters_and_exits_where_the_surfaces_meet(space):
    trigger, times = zone(), []
    ball(position=(-2, 0, 0), velocity=X)
    trigger.on_enter(lambda _: times.append(space.time))
    trigger.on_exit(lambda _: times.append(space.time))
    run(space, 4)
    # The step that crosses, and one more by which the sample may lag.
    assert times == near([0.51, 3.51], 0.011)


@pytest.mark.parametrize(("x", "inside"), [(1.495, True), (1.505, False)])
def test_body_a_few_millimetres_outside_is_outside(space, x, inside):
    trigger, body = zone(), box(position=(x, 0, 0))
    space.step(3)
    assert trigger.overlaps(body) is inside


def test_body_that_creeps_out_exits_without_a_margin(space):
    trigger, body = zone(), box(position=(1.49, 0, 0), velocity=(0.1, 0, 0))
    space.step()
    assert trigger.overlaps(body)
    run(space, 0.15)
    assert not trigger.overlaps(body)


def test_passing_between_the_parts_of_compounds_sends_nothing(space):
    trigger = Trigger().add(*(BoxCollider((2, 2, 2), position=(x, 0, 0)) for x in (-1, 1)))
    body = RigidBody(type="kinematic", position=(-5, 0, 0))
    body.add(*(SphereCollider(0.2, position=(0, y, 0)) for y in (-0.3, 0.3)))
    log, heard = crossings(trigger), []
    space.step()
    for x in (-1.5, 1.5, 5):
        body.set_kinematic_target(position=(x, 0, 0))
        space.step(2)
        heard.append(log.take())
    assert heard == [[("enter", body)], [], [("exit", body)]]


@body_types
@pytest.mark.parametrize("carrier", [None, *BODY_TYPES])
def test_sees_every_type_of_body_whatever_carries_it(space, maybe_prepare, carrier, type):
    body = box(type=type)
    maybe_prepare()
    trigger = zone()
    if carrier:
        box(type=carrier, position=AWAY).attach(trigger)
    log = crossings(trigger)
    space.step(3)
    assert log == [("enter", body)]


def test_sees_a_sleeping_body_and_lets_it_sleep(space):
    body = box()
    settle(space, body)
    trigger = zone()
    log = crossings(trigger)
    space.step()
    assert (log.take(), body.is_sleeping) == ([("enter", body)], True)
    trigger.position = AWAY
    space.step()
    assert (log, body.is_sleeping) == ([("exit", body)], True)


@pytest.mark.parametrize(
    "ground",
    [
        PlaneCollider,
        lambda: MeshCollider(grid_mesh(), approximation="trimesh"),
        lambda: HeightFieldCollider([[0, 0], [0, 0]], (20, 20)),
    ],
    ids=["plane", "trimesh", "height field"],
)
def test_sees_ground_that_passes_through_it(space, ground):
    body = RigidBody(type="static").add(ground())
    low, high = zone(position=(0, 0.9, 0)), zone(position=(0, 1.1, 0))
    space.step()
    assert (low.overlaps(body), high.overlaps(body)) == (True, False)


def test_sees_no_other_trigger_not_even_as_its_carrier(space):
    first, second = zone(), zone()
    box(position=AWAY).attach(second)
    logs = crossings(first), crossings(second)
    space.step(2)
    assert logs == ([], [])


def test_has_no_mass_pushes_nothing_and_makes_no_contact(space):
    carrier = RigidBody().add(BoxCollider(), zone(position=(5, 0, 0)))
    visitor = ball(position=(5, 0, -3), velocity=(0, 0, 3))
    log = touches(visitor)
    run(space, 2)
    assert (carrier.mass, *carrier.world_center_of_mass) == near((1000, 0, 0, 0))
    assert (*linear(visitor), *linear(carrier)) == near((0, 0, 3, *ZERO), 1e-6)
    assert log == []


def test_its_colliders_leave_a_carrier_its_automatic_one(space):
    mesh = Mesh(SphereGeometry())
    carrier = RigidBody().add(mesh, zone())
    space.step()
    assert carrier.mass == pytest.approx(1000 * math.pi / 6, rel=1e-4)


@pytest.mark.parametrize(
    ("collider", "top"),
    [
        (BoxCollider, 0.5),
        (SphereCollider, 0.5),
        (CapsuleCollider, 1),
        (CylinderCollider, 0.5),
        (ConeCollider, 0.5),
        (PlaneCollider, 0),
        (lambda: MeshCollider(cube_mesh()), 0.5),
    ],
    ids=["box", "sphere", "capsule", "cylinder", "cone", "plane", "hull"],
)
def test_region_is_its_collider_scaled_and_turned(space, collider, top):
    trigger = Trigger(scale=3).add(Group().add(collider()))
    Group(position=(10, 0, 0), quaternion=turn(Z, -math.pi / 2)).add(trigger)
    grazing, _ = (
        ball(0.1, type="static", position=(10 + 3 * top + gap, 0, 0)) for gap in (0.08, 0.12)
    )
    deep = ball(0.1, type="static", position=(9.5, 0, 0))
    space.step()
    assert trigger.get_overlapping_bodies() == [grazing, deep]


def test_free_trigger_follows_its_node_and_its_ancestors(space):
    trigger, body = zone(position=AWAY), box(type="static")
    parent, log = Group().add(trigger), crossings(trigger)
    space.step()
    trigger.position = ZERO
    space.step()
    parent.position = AWAY
    space.step()
    Group().add(trigger)
    space.step()
    assert log == [("enter", body), ("exit", body), ("enter", body)]


@pytest.mark.parametrize("type", ["dynamic", "kinematic_velocity"])
def test_rides_along_in_the_same_step(space, type):
    # Both cover 1 m a step, so a trigger that trailed by one would lose the passenger.
    trigger, speed = zone(0.5, position=(0, 3, 0)), (100, 0, 0)
    box(type=type, velocity=speed).add(trigger)
    passenger = ball(0.1, position=(0, 3, 0), velocity=speed)
    log = crossings(trigger)
    space.step(10)
    assert log == [("enter", passenger)]
    assert trigger.world_position == near((10, 3, 0))


@body_types
def test_goes_where_its_carrier_is_teleported(space, type):
    trigger = zone(position=(5, 0, 0))
    carrier, landmark = box(type=type).add(trigger), box(type="static", position=(0, 15, 0))
    space.step()
    carrier.teleport(position=(0, 10, 0), quaternion=turn(Z, math.pi / 2))
    space.step()
    assert trigger.get_overlapping_bodies() == [landmark]


def test_can_be_moved_on_its_carrier(space):
    trigger, landmark = zone(), box(type="static", position=(5, 0, 0))
    box().add(Group().add(trigger))
    space.step()
    trigger.parent.position = (5, 0, 0)
    space.step()
    assert trigger.get_overlapping_bodies() == [landmark]


@body_types
def test_sees_its_carriers_neighbour_but_never_its_carrier(space, type):
    trigger = zone(4)
    box(type=type).add(Group().add(trigger))
    neighbour, log = box(position=(1.5, 0, 0)), crossings(trigger)
    space.step(3)
    assert log == [("enter", neighbour)]


def test_change_of_carrier_changes_only_which_body_is_ignored(space):
    trigger = zone(6)
    first, second, bystander = (box(position=(x, 0, 0)) for x in (-2, 0, 2))
    first.attach(trigger)
    log = crossings(trigger)
    space.step()
    assert log.take() == [("enter", second), ("enter", bystander)]
    second.attach(trigger)
    space.step()
    assert log.take() == [("enter", first), ("exit", second)]
    Group().attach(trigger)
    space.step()
    assert log == [("enter", second)]


def test_colliders_groups_replace_its_bodys(space):
    trigger = zone(collision_groups=CollisionGroups(1, 2))
    body = box(collision_groups=CollisionGroups(4, 1))
    (collider,), log = body.get_colliders(), crossings(trigger)
    space.step()
    assert log == []
    collider.set_collision_groups(CollisionGroups(2, 1))
    space.step()
    assert log.take() == [("enter", body)]
    body.set_collision_groups(CollisionGroups(0, 0))
    space.step()
    assert log == []
    collider.set_collision_groups(None)
    space.step()
    assert log == [("exit", body)]


@pytest.mark.parametrize(("groups", "seen"), [((1, 2), True), ((1, 4), False), ((4, 2), False)])
def test_both_sides_must_allow_an_overlap(space, maybe_prepare, groups, seen):
    trigger, body = zone(), box(collision_groups=CollisionGroups(2, 1))
    maybe_prepare()
    trigger.set_collision_groups(CollisionGroups(*groups))
    space.step()
    assert trigger.collision_groups == CollisionGroups(*groups)
    assert trigger.overlaps(body) is seen


def test_groups_of_its_own_collider_replace_its_own(space):
    trigger, body = zone(collision_groups=CollisionGroups(0, 0)), box()
    trigger.children[0].set_collision_groups(CollisionGroups())
    space.step()
    assert trigger.overlaps(body)


def test_takes_neither_groups_nor_ignored_pairs_from_its_carrier(space):
    trigger, visitor = zone(4), box(position=(1.5, 0, 0))
    box(collision_groups=CollisionGroups(0, 0)).add(trigger).ignore_collisions(visitor)
    space.step()
    assert trigger.overlaps(visitor)


HARMLESS = {
    "sleep": lambda trigger, body: body.sleep(),
    "teleport inside": lambda trigger, body: body.teleport(position=(0.5, 0, 0)),
    "body resized": lambda trigger, body: body.children[0].resize(size=(0.5, 0.5, 0.5)),
    "trigger resized": lambda trigger, body: trigger.children[0].resize(size=(3, 3, 3)),
    "body's collider swapped": lambda trigger, body: swap_collider(body),
    "trigger's collider swapped": lambda trigger, body: swap_collider(trigger),
    "body blinks": lambda trigger, body: (body.set_enabled(False), body.set_enabled(True)),
    "trigger blinks": lambda trigger, body: (trigger.set_enabled(False), trigger.set_enabled(True)),
} | {type: lambda trigger, body, type=type: body.set_type(type) for type in BODY_TYPES}


@pytest.mark.parametrize("type", ["dynamic", "static"])
@pytest.mark.parametrize("edit", HARMLESS.values(), ids=HARMLESS)
def test_sleep_rebuilds_and_changes_of_type_end_nothing(space, edit, type):
    trigger, body = zone(), box()
    space.update(0)
    body.set_type(type)
    log = crossings(trigger)
    space.step()
    edit(trigger, body)
    run(space, 1)
    assert (log, trigger.overlaps(body)) == ([("enter", body)], True)


NOTHING = CollisionGroups(0, 0)
SWITCHES = {
    "body": lambda trigger, body, on: body.set_enabled(on),
    "trigger": lambda trigger, body, on: trigger.set_enabled(on),
    "carrier": lambda trigger, body, on: trigger.parent.set_enabled(on),
    "body's collider": lambda trigger, body, on: body.children[0].set_enabled(on),
    "trigger's collider": lambda trigger, body, on: trigger.children[0].set_enabled(on),
    "body's groups": lambda trigger, body, on: body.set_collision_groups(None if on else NOTHING),
    "its groups": lambda trigger, body, on: trigger.set_collision_groups(None if on else NOTHING),
}


@body_types
@pytest.mark.parametrize("switch", SWITCHES.values(), ids=SWITCHES)
def test_switching_off_exits_with_the_next_step_and_on_enters_again(space, switch, type):
    trigger, body = zone(), box(type=type, inertia=1)
    box(position=AWAY).attach(trigger)
    log = crossings(trigger)
    run(space, 1)
    switch(trigger, body, False)
    space.update(0)
    assert (log.take(), trigger.overlaps(body)) == ([("enter", body)], True)
    space.step()
    assert (log.take(), trigger.overlaps(body)) == ([("exit", body)], False)
    space.step(3)
    switch(trigger, body, True)
    space.step()
    assert log == [("enter", body)]


def test_overlaps_are_tracked_without_listeners_and_listed_by_id(space):
    trigger = zone(20)
    bodies = [box(position=(x, 30, 0)) for x in (4, -4, 0, 8)]
    for body in reversed(bodies):
        body.teleport(position=(body.position.x, 0, 0))
        space.step()
    trigger.get_overlapping_bodies().clear()
    assert trigger.get_overlapping_bodies() == bodies


def test_listener_added_during_an_overlap_hears_only_the_exit(space):
    trigger, body = zone(), box()
    space.step()
    log = crossings(trigger)
    space.step()
    body.teleport(position=AWAY)
    space.step()
    assert log == [("exit", body)]
