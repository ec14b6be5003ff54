"""Queries see the scene as it is now, and leave no trace in it."""

import random

import numpy as np
import pytest
from support import (
    BODY_TYPES,
    QUERIES,
    SCENE_LED,
    ZERO,
    X,
    ball,
    box,
    count_work,
    crossings,
    floor,
    linear,
    near,
    pile,
    settle,
    state,
    touches,
    zone,
)

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CollisionGroups,
    Group,
    Mesh,
    RigidBody,
    SphereCollider,
    ValidationError,
)

ABOVE, DOWN, ASIDE = (0, 5, 0), (0, -1, 0), (10, 0, 0)
queries = pytest.mark.parametrize("find", QUERIES.values(), ids=QUERIES)
body_types = pytest.mark.parametrize("type", BODY_TYPES)


@pytest.fixture(params=["unprepared", "prepared", "stepped"])
def advance(request, space):
    """Runs a test three times: this function does nothing, prepares, or steps."""
    return {
        "unprepared": lambda: None,
        "prepared": lambda: space.update(0),
        "stepped": space.step,
    }[request.param]


def test_new_box_is_hit_with_no_step_taken(space):
    body = box()
    hit = space.raycast(ABOVE, DOWN)
    assert (hit.body, hit.distance, space.step_count) == (body, near(4.5), 0)
    assert space.raycast(ZERO, DOWN).distance == near(0.5)


@queries
@body_types
def test_teleported_body_is_found_only_at_its_new_place(space, advance, find, type):
    body = box(type=type)
    advance()
    assert find(space, ZERO) == [body]
    body.teleport(position=ASIDE)
    for _ in range(2):
        assert (find(space, ZERO), find(space, ASIDE)) == ([], [body])
        advance()


@queries
def test_batch_teleport_shows_at_once(space, advance, find):
    body = box()
    advance()
    assert find(space, ZERO) == [body]
    space.batch([body]).teleport([ASIDE])
    assert (find(space, ZERO), find(space, ASIDE)) == ([], [body])


@queries
@pytest.mark.parametrize("type", [*SCENE_LED, "trigger"])
def test_node_that_follows_an_ancestor_is_found_where_it_reads(space, advance, find, type):
    node = zone() if type == "trigger" else box(type=type)
    root = Group().add(Group().add(node))
    advance()
    assert find(space, ZERO, include_triggers=True) == [node]
    root.position = ASIDE
    for _ in range(2):
        assert find(space, ZERO, include_triggers=True) == []
        assert find(space, ASIDE, include_triggers=True) == [node]
        advance()


@queries
def test_kinematic_target_is_not_yet_a_place(space, advance, find):
    body = box(type="kinematic")
    advance()
    body.set_kinematic_target(position=ASIDE)
    assert (find(space, ZERO), find(space, ASIDE)) == ([body], [])
    space.step()
    assert (find(space, ZERO), find(space, ASIDE)) == ([], [body])


@queries
def test_fast_body_and_its_trigger_are_found_where_the_step_left_them(space, find):
    trigger = zone(position=(0, 0, 10))
    body = box(velocity=(1000, 0, 0)).add(trigger)
    for x in (0, 10, 20):
        assert find(space, (x, 0, 0)) == [body]
        assert find(space, (x, 0, 10), include_triggers=True) == [trigger]
        assert find(space, (x - 10, 0, 0)) == []
        space.step()


@queries
def test_unprepared_body_follows_the_moving_body_above_it(space, find):
    holder = box(velocity=(1000, 0, 0))
    space.step()
    held, trigger = box(type="kinematic", position=(0, 0, 10)), zone(position=(0, 0, 20))
    holder.add(held, trigger)
    for x in (10, 30):
        holder.teleport(position=(x, 0, 0))
        assert find(space, (x, 0, 10)) == [held]
        assert find(space, (x, 0, 20), include_triggers=True) == [trigger]


@queries
@pytest.mark.parametrize("switched", ["body", "collider", "trigger", "carrier"])
def test_disabled_is_missed_and_enabled_is_found_at_once(space, advance, find, switched):
    if switched in ("body", "collider"):
        node = box(inertia=1)
        switch = node if switched == "body" else node.children[0]
    else:
        node = zone(position=(-10, 0, 0))
        carrier = box(position=ASIDE).add(node)
        switch = node if switched == "trigger" else carrier
    advance()
    for enabled in (False, True, False):
        switch.set_enabled(enabled)
        for _ in range(2):
            assert find(space, ZERO, include_triggers=True) == ([node] if enabled else [])
            advance()


@queries
def test_body_moved_while_disabled_comes_back_at_its_new_place(space, advance, find):
    body = box()
    advance()
    body.set_enabled(False)
    advance()
    body.teleport(position=ASIDE)
    body.set_enabled(True)
    assert (find(space, ZERO), find(space, ASIDE)) == ([], [body])


@queries
@pytest.mark.parametrize("make", [box, zone])
def test_disposed_is_missed_and_its_successor_is_found(space, advance, find, make):
    node = make()
    advance()
    assert find(space, ZERO, include_triggers=True) == [node]
    node.dispose()
    assert find(space, ZERO, include_triggers=True) == []
    successor = make()
    advance()
    assert find(space, ZERO, include_triggers=True) == [successor]


@queries
def test_sleeping_body_is_found_and_sleeps_on(space, find):
    body = box()
    settle(space, body)
    assert find(space, ZERO) == [body]
    space.step()
    assert body.is_sleeping


@queries
def test_reset_shows_at_once(space, find):
    body = box(velocity=(1000, 0, 0))
    space.step()
    assert find(space, ASIDE) == [body]
    space.reset()
    assert (find(space, ZERO), find(space, ASIDE)) == ([body], [])


def test_each_edit_of_a_collider_shows_at_once(space, advance):
    part, other = BoxCollider(), RigidBody(type="static", position=(0, -3, 0))
    body = RigidBody(type="static").add(part)
    edits = [
        (lambda: part.resize(size=(1, 4, 1)), body, 3),
        (lambda: setattr(part.position, "y", 1), body, 2),
        (lambda: other.add(part), other, 5),
        (lambda: body.add(SphereCollider(2)), body, 3),
        (lambda: body.remove(*body.children), other, 5),
    ]
    for edit, owner, distance in edits:
        advance()
        edit()
        hit = space.raycast(ABOVE, DOWN)
        assert (hit.body, hit.distance) == (owner, near(distance))


def test_each_edit_of_a_mesh_shows_at_once(space, advance):
    mesh = Mesh(BoxGeometry())
    body = RigidBody().add(mesh)
    advance()
    assert space.raycast(ABOVE, DOWN).distance == near(4.5)
    mesh.geometry = BoxGeometry(1, 4, 1)
    assert space.raycast(ABOVE, DOWN).distance == near(3)
    body.add(SphereCollider(1))
    assert [hit.distance for hit in space.raycast_all(ABOVE, DOWN)] == near([4])


@pytest.mark.parametrize("hook", ["on_before_step", "on_after_step"])
def test_callback_finds_what_it_has_just_made(space, hook):
    seen = []

    def stack(_):
        box(type="static", position=(0, len(seen), 0))
        seen.append(space.raycast(ABOVE, DOWN).distance)

    getattr(space, hook)(stack)
    space.step(3)
    assert seen == near([4.5, 3.5, 2.5])


@queries
def test_query_captures_neither_scale_nor_pose_and_replays_no_command(space, find):
    body = box()
    body.apply_impulse(X)
    assert find(space, ZERO) == [body]
    body.scale, body.position = 2, (0, 1, 0)
    assert space.raycast(ABOVE, DOWN).distance == near(3)
    space.step()
    assert linear(body) == near(X)
    space.reset()
    assert body.position == near((0, 1, 0))


@queries
def test_query_sends_no_events_and_samples_no_overlaps(space, advance, find):
    trigger, body = zone(position=ASIDE), box()
    box(position=ASIDE, collision_groups=CollisionGroups(1, 1))
    trigger.set_collision_groups(CollisionGroups(2, 2))
    advance()
    logs = crossings(trigger), touches(body)
    body.teleport(position=ASIDE)
    assert find(space, ASIDE, include_triggers=True)
    assert (*logs, trigger.get_overlapping_bodies(), body.get_contacts()) == ([], [], [], [])


@queries
def test_half_built_body_does_not_fail_a_query(space, find):
    body, shell = box(), RigidBody(position=ASIDE)
    assert find(space, ZERO) == [body]
    shell.add(BoxCollider())
    assert find(space, ASIDE) == [shell]


@queries
def test_collider_that_cannot_be_built_fails_queries_until_mended(space, find):
    body = RigidBody(scale=(1, 2, 1)).add(SphereCollider(name="egg"))
    for _ in range(2):
        with pytest.raises(ValidationError, match="egg"):
            find(space, ZERO)
    body.scale = 1
    assert find(space, ZERO) == [body]


def nudge(body, chance):
    """Make one edit at random, and return what undoes it."""
    match chance.randrange(5):
        case 0:
            body.set_enabled(False)
            return lambda: body.set_enabled(True)
        case 1:
            return ball(position=body.position).dispose
        case 2:
            body.children[0].resize(size=(2, 2, 2))
            return lambda: body.children[0].resize(size=(1, 1, 1))
        case _:
            place = body.position
            body.teleport(position=place + [chance.uniform(-3, 3) for _ in range(3)])
            return lambda: body.teleport(position=place)


@pytest.mark.parametrize("seed", range(4))
def test_queries_between_edits_never_change_the_trajectory(make_world, seed):
    def history(curious):
        world, edits, asks = make_world(), random.Random(seed), random.Random(seed + 100)
        floor()
        bodies, trigger = pile(60), zone(4, position=(3, 1, 3))
        states, found = [], 0

        def ask():
            body = asks.choice(bodies)
            body.get_contacts()
            trigger.overlaps(body)
            return len(asks.choice(list(QUERIES.values()))(world, body.position))

        for step in range(120):
            if step % 20 == 10:
                bodies.append(box(position=(3, 8, 3)))
            for _ in range(3):
                undo = nudge(edits.choice(bodies), edits)
                found += ask() if curious else 0
                undo()
            found += ask() if curious else 0
            world.step()
            states.append(state(bodies))
        assert bool(found) is curious
        return states

    assert history(curious=True) == history(curious=False)


@pytest.mark.parametrize("prepared", [False, True])
def test_placing_one_more_body_costs_the_same_python_work_among_many(make_world, prepared):
    def work(count):
        world = make_world()

        def place(x):
            body = box(position=(2 * x, 0, 0))
            assert world.raycast((2 * x, 5, 0), DOWN).body is body

        for x in range(count):
            place(x)
        if prepared:
            world.step()
        place(count)
        return count_work(place, count + 1)

    assert work(10) == work(1000)


def test_many_rays_cost_no_python_work_per_ray(earth):
    def work(count):
        return count_work(earth.raycast_many, np.tile(ABOVE, (count, 1)), np.tile(DOWN, (count, 1)))

    work(10)  # the first call may fill caches
    assert work(10) == work(10_000)
