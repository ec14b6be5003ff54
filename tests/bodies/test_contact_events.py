"""When contacts begin and end, and what their events hold."""

import math

import numpy as np
import pytest
from support import (
    ZERO,
    G,
    X,
    Y,
    ball,
    box,
    collect,
    floor,
    grid_mesh,
    linear,
    near,
    run,
    settle,
    swap_collider,
    touches,
)

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CollisionGroups,
    ContactEvent,
    ContactPoint,
    HeightFieldCollider,
    Mesh,
    MeshCollider,
    PhysicsMaterial,
    PlaneCollider,
    RigidBody,
    SphereCollider,
    StateError,
)

ON_FLOOR = (0, 0.5, 0)
ICE = PhysicsMaterial(friction=0, friction_combine="min")
GROUNDS = {
    "box": floor,
    "plane": lambda: RigidBody(type="static").add(PlaneCollider()),
    "trimesh": lambda: RigidBody(type="static").add(MeshCollider(grid_mesh(), "trimesh")),
    "height field": lambda: RigidBody(type="static").add(
        HeightFieldCollider(np.zeros((21, 21)), (20, 20))
    ),
}
grounds = pytest.mark.parametrize("make_ground", GROUNDS.values(), ids=GROUNDS)


def throw_at_wall(speed, gap, **options):
    """A 10 kg ball that flies along +X at a wall whose face is x = 0."""
    box((1, 9, 9), type="static", position=(0.5, 0, 0))
    return ball(mass=10, position=(-0.5 - gap, 0, 0), velocity=(speed, 0, 0), **options)


@grounds
def test_table_lands_with_one_begin_and_keeps_the_contact_through_sleep(gravity, make_ground):
    ground = make_ground()
    table = RigidBody(mass=10, position=(0.3, 0.4, 0.2))
    table.add(*(BoxCollider((0.2, 0.4, 0.2), position=(x, 0, z)) for x in (-1, 1) for z in (-1, 1)))
    ours, theirs = touches(table), touches(ground)
    settle(gravity, table)
    run(gravity, 1)
    assert (ours.take(), theirs.take()) == ([("begin", ground)], [("begin", table)])
    assert [contact.other_body for contact in table.get_contacts()] == [ground]
    ground.dispose()
    assert (ours.take(), table.get_contacts()) == ([("end", ground)], [])
    gravity.step()
    assert ours == theirs == []


@grounds
@pytest.mark.parametrize("iterations", [1, 4, 16])
def test_resting_box_reports_its_weight_over_the_step(make_world, make_ground, iterations):
    world = make_world(solver_iterations=iterations, sleep=False)
    make_ground()
    body = box(mass=10, position=ON_FLOOR)
    stays = collect(body.on_contact_stay)
    run(world, 2)
    for event in (stays[-1], *body.get_contacts()):
        assert event.impulse == pytest.approx(10 * G / 60, rel=0.01)
        assert sum(point.impulse for point in event.points) == near(event.impulse, 1e-4)
        assert (*event.normal, event.approach_speed) == near((*Y, 0))


@pytest.mark.parametrize("gap", [1, 0.98])
@pytest.mark.parametrize(("restitution", "impulse"), [(0, 50), (0.5, 75), (1, 100)])
def test_begin_carries_the_impulse_of_the_blow(space, gap, restitution, impulse):
    body = throw_at_wall(5, gap, material=PhysicsMaterial(restitution=restitution))
    begins = collect(body.on_contact_begin)
    run(space, 0.5)
    (event,) = begins
    assert event.impulse == pytest.approx(impulse, rel=0.05)
    assert event.approach_speed == near(5)


def test_slow_approach_begins_with_the_first_push_not_at_a_distance(space):
    body = throw_at_wall(0.3, gap=0.1)
    begins, stays = collect(body.on_contact_begin), collect(body.on_contact_stay)
    # 0.1 m at 3 mm a step is closed in the 34th.
    space.step(33)
    assert (begins, body.get_contacts()) == ([], [])
    space.step()
    assert (len(begins), stays) == (1, [])
    space.step()
    assert begins[0].approach_speed == near(0.3)
    assert begins[0].impulse + stays[0].impulse == pytest.approx(3, rel=0.05)


def test_near_miss_is_no_contact(space):
    floor()
    body = ball(position=(0, 0.51, 0), velocity=X)
    log = touches(body)
    run(space, 1)
    assert (log, body.get_contacts()) == ([], [])


def test_overlap_without_a_push_begins_and_has_a_depth(space):
    floor()
    body = ball(position=(2, 0.4, 3), lock_translation="xyz")
    begins = collect(body.on_contact_begin)
    space.step()
    ((point,),) = (event.points for event in begins)
    assert point.depth == near(0.1)
    assert (point.position.x, point.position.z) == near((2, 3))
    assert -0.101 < point.position.y < 0.001


def test_each_side_hears_the_blow_from_its_own_side(space):
    left = ball(mass=2, position=(-1, 0, 0), velocity=(3, 0, 0))
    right = ball(mass=2, position=(1, 0, 0), velocity=(-2, 0, 0))
    heard = collect(left.on_contact_begin), collect(right.on_contact_begin)
    run(space, 0.5)
    for (event,), body, other, side in zip(
        heard, (left, right), (right, left), (-1, 1), strict=True
    ):
        (point,) = event.points
        assert isinstance(event, ContactEvent)
        assert isinstance(point, ContactPoint)
        assert (event.body, event.other_body) == (body, other)
        assert (point.collider, point.other_collider) == (body.children[0], other.children[0])
        assert (*event.normal, *point.normal) == near((side, 0, 0) * 2)
        assert event.approach_speed == near(5)
        # The reduced mass is 1 kg.
        assert event.impulse == pytest.approx(5, rel=0.05)
        assert point.position == near((0.1, 0, 0), 0.05)


def test_approach_speed_and_impulse_are_along_the_normal(space):
    body = throw_at_wall(3, gap=0.3)
    body.set_velocity(linear=(3, 4, 0))
    begins = collect(body.on_contact_begin)
    run(space, 0.3)
    assert begins[0].approach_speed == near(3)
    assert begins[0].impulse == pytest.approx(30, rel=0.05)


def test_approach_speed_counts_the_spin_of_a_bat(space):
    box((6, 0.2, 0.2), type="kinematic_velocity", spin=(0, 0, 1))
    body = ball(0.1, position=(2, 0.25, 0))
    begins = collect(body.on_contact_begin)
    run(space, 0.1)
    assert begins[0].approach_speed == pytest.approx(2, rel=0.02)


def test_points_are_the_corners_that_a_box_stands_on(earth):
    mesh = Mesh(BoxGeometry(2, 1, 4))
    body = RigidBody(mass=1, position=(10, 0.5, 20)).add(mesh)
    run(earth, 0.3)
    (contact,) = body.get_contacts()
    corners = {tuple(np.round(point.position, 1).tolist()) for point in contact.points}
    assert corners == {(x, 0, z) for x in (9, 11) for z in (18, 22)}
    for point in contact.points:
        assert (*point.normal, point.depth) == near((*Y, 0))
        assert (point.collider, point.other_collider) == (mesh, earth.bodies[0].children[0])


def test_points_name_the_parts_that_touch_and_share_the_load_by_leverage(earth):
    heavy, light, raised = (SphereCollider(position=p) for p in ((-1, 0, 0), (3, 0, 0), (0, 2, 0)))
    body = RigidBody(mass=4, center_of_mass=ZERO, position=ON_FLOOR, can_sleep=False)
    body.add(raised, heavy, light)
    run(earth, 1)
    (contact,) = body.get_contacts()
    loads = {point.collider: point.impulse * 60 for point in contact.points}
    assert loads == pytest.approx({heavy: 3 * G, light: G}, rel=0.02)


def test_event_is_unchanged_by_later_steps_and_disposal(earth):
    body = ball(position=(2, 1, 3))
    collider, begins = body.children[0], collect(body.on_contact_begin)
    earth.run_until(lambda: bool(begins), timeout=1)
    body.set_velocity(linear=(5, 0, 0))
    body.remove(collider)
    body.add(BoxCollider())
    run(earth, 1)
    earth.dispose()
    (point,) = begins[0].points
    assert (point.position.x, point.position.z, *begins[0].normal) == near((2, 3, *Y))
    assert point.collider is collider
    # A fall of 0.5 m, give or take one step of gravity.
    assert begins[0].approach_speed == near(math.sqrt(G), G / 60)


def test_bounce_ends_with_the_last_normal_and_nothing_else(space):
    body = throw_at_wall(5, gap=1, material=PhysicsMaterial(restitution=1))
    log, ends = touches(body), collect(body.on_contact_end)
    run(space, 0.5)
    assert [kind for kind, _ in log] == ["begin", "end"]
    assert (len(ends[0].points), ends[0].impulse, ends[0].approach_speed) == (0, 0, 0)
    assert ends[0].normal == near((-1, 0, 0))
    assert body.get_contacts() == []


@grounds
@pytest.mark.parametrize("make_body", [box, ball])
@pytest.mark.parametrize("material", [ICE, PhysicsMaterial(friction=0.1)], ids=["ice", "rough"])
def test_sliding_and_rolling_do_not_flicker(gravity, make_ground, make_body, material):
    ground = make_ground()
    body = make_body(position=(-8, 0.5, 0.3), velocity=(5, 0, 0), material=material)
    log = touches(body)
    run(gravity, 3)
    assert body.position.x > -5
    assert log == [("begin", ground)]


def test_rolling_from_one_part_of_a_compound_to_the_next_sends_nothing(gravity):
    tiles = [BoxCollider((2, 1, 2), position=(x, -0.5, 0)) for x in (0, 2, 4)]
    ground = RigidBody(type="static").add(*tiles)
    body = ball(position=ON_FLOOR, velocity=X, spin=(0, 0, -2))
    log = touches(body)
    run(gravity, 4)
    assert log == [("begin", ground)]
    assert [point.other_collider for point in body.get_contacts()[0].points] == [tiles[2]]


def test_stay_comes_each_step_after_the_begin_and_pauses_during_sleep(earth):
    body, steps = box(position=ON_FLOOR), []
    body.on_contact_stay(lambda _: steps.append(earth.step_count))
    grounds_stays = collect(earth.bodies[0].on_contact_stay)
    earth.step(5)
    assert (steps, len(grounds_stays)) == ([2, 3, 4, 5], 4)
    settle(earth, body)
    steps.clear()
    earth.step(5)
    assert steps == []
    body.wake()
    earth.step(2)
    assert steps == [earth.step_count - 1, earth.step_count]


@pytest.mark.parametrize("ours", ["static", "kinematic", "kinematic_velocity"])
@pytest.mark.parametrize("theirs", ["static", "kinematic", "kinematic_velocity", "dynamic"])
def test_contact_needs_a_dynamic_body(space, ours, theirs):
    body, other = box(type=ours), box(type=theirs, position=(0.99, 0, 0))
    log = touches(body)
    space.step()
    assert log == ([("begin", other)] if theirs == "dynamic" else [])


def test_world_hears_each_pair_once_as_the_older_body_does(earth):
    ground, top, bottom = earth.bodies[0], box(position=(0, 1.6, 0)), box(position=ON_FLOOR)
    begins = collect(earth.on_contact_begin)
    settle(earth, top, bottom)
    assert [(event.body, event.other_body) for event in begins] == [(ground, bottom), (top, bottom)]
    assert [event.normal.y for event in begins] == near([-1, 1])


def test_get_contacts_needs_no_listener_and_lists_the_last_step_by_id(gravity):
    top = box(mass=2, position=(0, 1.5, 0), can_sleep=False)
    middle, ground = box(position=ON_FLOOR), floor()
    assert middle.get_contacts() == []
    run(gravity, 1)
    top.teleport(position=(9, 9, 9))
    gravity.update(0)
    above, below = middle.get_contacts()
    assert [(c.body, c.other_body) for c in (above, below)] == [(middle, top), (middle, ground)]
    assert (above.normal.y, below.normal.y) == near((-1, 1))
    assert (above.impulse * 60, below.impulse * 60) == pytest.approx((2 * G, 3 * G), rel=0.01)


HARMLESS = {
    "sleep": lambda body, ground: body.sleep(),
    "mass": lambda body, ground: body.set_mass(5),
    "material": lambda body, ground: ground.set_material(ICE),
    "resize": lambda body, ground: body.children[0].resize(size=(2, 1, 2)),
    "part added": lambda body, ground: body.add(SphereCollider(0.1, position=Y)),
    "collider swapped": lambda body, ground: swap_collider(body),
    "ground's collider swapped": lambda body, ground: swap_collider(ground),
    "teleport along the ground": lambda body, ground: body.teleport(position=(5, 0.5, 0)),
    "ground's type": lambda body, ground: ground.set_type("kinematic"),
    "type and back": lambda body, ground: (body.set_type("static"), body.set_type("dynamic")),
    "groups that still match": lambda body, ground: body.set_collision_groups(CollisionGroups(1)),
}
asleep_or_not = pytest.mark.parametrize("seconds", [0.2, 2], ids=["awake", "asleep"])


@asleep_or_not
@pytest.mark.parametrize("edit", HARMLESS.values(), ids=HARMLESS)
def test_sleep_rebuilds_and_changes_of_type_end_nothing(earth, edit, seconds):
    ground, body = earth.bodies[0], box(position=ON_FLOOR)
    log = touches(body)
    run(earth, seconds)
    edit(body, ground)
    run(earth, 1)
    assert log == [("begin", ground)]


PARTINGS = {
    "body disabled": lambda body, ground: body.set_enabled(False),
    "ground disabled": lambda body, ground: ground.set_enabled(False),
    "collider disabled": lambda body, ground: ground.children[0].set_enabled(False),
    "collider removed": lambda body, ground: ground.remove(*ground.children),
    "groups": lambda body, ground: ground.set_collision_groups(CollisionGroups(0, 0)),
    "ignored": lambda body, ground: body.ignore_collisions(ground),
    "body teleported": lambda body, ground: body.teleport(position=(0, 9, 0)),
    "ground teleported": lambda body, ground: ground.teleport(position=(0, -9, 0)),
}


@asleep_or_not
@pytest.mark.parametrize("part", PARTINGS.values(), ids=PARTINGS)
def test_parting_sends_both_sides_an_end_with_the_next_step(earth, part, seconds):
    ground, body = earth.bodies[0], box(position=ON_FLOOR)
    ours, theirs = touches(body), touches(ground)
    run(earth, seconds)
    part(body, ground)
    earth.update(0)
    assert (ours.take(), theirs.take()) == ([("begin", ground)], [("begin", body)])
    earth.step()
    assert (ours.take(), theirs.take()) == ([("end", ground)], [("end", body)])
    earth.step(3)
    assert ours == theirs == body.get_contacts() == ground.get_contacts() == []


def test_body_enabled_again_begins_again(earth):
    body = box(position=ON_FLOOR)
    log = touches(body)
    for enabled in (True, False, True):
        body.set_enabled(enabled)
        earth.step(3)
    assert [kind for kind, _ in log] == ["begin", "end", "begin"]


@asleep_or_not
def test_listener_added_during_a_contact_hears_only_the_end(earth, seconds):
    body = box(position=ON_FLOOR)
    run(earth, seconds)
    log = touches(body)
    earth.step()
    body.apply_impulse((0, 5, 0))
    earth.step(5)
    assert log == [("end", earth.bodies[0])]


def test_reset_forgets_contacts_in_silence(earth):
    ground, body = earth.bodies[0], box(position=ON_FLOOR)
    log = touches(body)
    settle(earth, body)
    wakes = collect(body.on_wake)
    earth.reset()
    assert (log.take(), body.get_contacts()) == ([("begin", ground)], [])
    earth.step()
    assert (log, wakes) == ([("begin", ground)], [])


def test_disposing_the_world_sends_nothing(earth):
    body = box(position=ON_FLOOR)
    earth.step()
    logs = touches(body), touches(earth.bodies[0])
    earth.dispose()
    assert logs == ([], [])
    with pytest.raises(StateError):
        body.get_contacts()


def test_clone_has_no_listeners_and_no_contacts(earth):
    body = box(position=ON_FLOOR)
    earth.step()
    log, sleeps = touches(body), collect(body.on_sleep)
    copy = body.clone()
    copy.teleport(position=(5, 0.5, 0))
    assert copy.get_contacts() == []
    settle(earth, body, copy)
    assert (log, sleeps, len(copy.get_contacts())) == ([], [body], 1)


def test_sleep_and_wake_are_sent_once_in_the_step_that_brings_them(earth):
    body = box(position=(0, 1, 0))
    sleeps, wakes = collect(body.on_sleep), collect(body.on_wake)
    settle(earth, body)
    assert (sleeps, wakes) == ([body], [])
    run(earth, 1)
    body.apply_impulse(X)
    earth.step()
    assert (sleeps, wakes) == ([body], [body])
    settle(earth, body)
    assert (sleeps, wakes) == ([body, body], [body])


def test_commands_to_sleep_and_wake_are_reported_by_the_next_step(space):
    body = box(velocity=X)
    sleeps, wakes = collect(body.on_sleep), collect(body.on_wake)
    space.step()
    body.sleep()
    assert sleeps == []
    space.step()
    body.wake()
    assert (sleeps, wakes) == ([body], [])
    space.step()
    assert (sleeps, wakes) == ([body], [body])


def test_sleeper_that_is_struck_hears_that_it_woke(space):
    body = box()
    settle(space, body)
    wakes = collect(body.on_wake)
    ball(position=(-2, 0, 0), velocity=(5, 0, 0))
    run(space, 0.5)
    assert wakes == [body]
    assert linear(body).x > 1


@pytest.mark.parametrize("type", ["static", "kinematic"])
def test_contact_outlasts_a_change_of_type_until_the_bodies_part(earth, type):
    crate, ends = box(position=(0, 0.5, 0)), []
    crate.on_contact_end(ends.append)
    earth.step(5)
    crate.set_type(type)
    earth.step(5)
    assert ends == []
    crate.position = (0, 2, 0)
    earth.step()
    assert [event.other_body for event in ends] == [earth.bodies[0]]
