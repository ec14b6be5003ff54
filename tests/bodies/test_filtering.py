"""Which pairs collide: groups, and pairs that ignore each other."""

import pytest
from support import BODY_TYPES, box, near, run

from drawcall_physics import ALL, BoxCollider, CollisionGroups, PhysicsError

TOP = 1 << 31


def collides(world, body):
    """Throw `body` at whatever stands at the origin."""
    body.teleport(position=(-2, 0, 0), quaternion=(0, 0, 0, 1))
    body.set_velocity(linear=(4, 0, 0), angular=(0, 0, 0))
    run(world, 1)
    return bool(body.position.x < 0)


def wall(**options):
    return box(**{"type": "static", "mass": 1e6} | options)


def test_groups_allow_everything_by_default_and_are_immutable():
    groups = CollisionGroups()
    assert groups.membership == groups.filter == CollisionGroups.ALL == ALL == 0xFFFFFFFF
    with pytest.raises(AttributeError):
        groups.filter = 0


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ((1, 2), (2, 1), True),
        ((1, 2), (2, 4), False),
        ((1, 4), (2, 1), False),
        ((3, 12), (4, 2), True),
        ((0, ALL), (ALL, ALL), False),
        ((ALL, 0), (ALL, ALL), False),
        ((TOP, TOP), (TOP, TOP), True),
        ((TOP, ALL), (ALL, TOP - 1), False),
    ],
)
def test_both_sides_must_allow_a_pair(space, maybe_prepare, ours, theirs, expected):
    wall(collision_groups=CollisionGroups(*theirs))
    body = box(position=(-2, 0, 0))
    maybe_prepare()
    body.set_collision_groups(CollisionGroups(*ours))
    assert collides(space, body) is expected


def test_colliders_groups_replace_its_owners_until_cleared(space):
    owner, body = wall(collision_groups=CollisionGroups(0, 0)), box()
    (collider,) = owner.get_colliders()
    assert not collides(space, body)
    collider.set_collision_groups(CollisionGroups(1, 1))
    assert collides(space, body)
    owner.set_collision_groups(CollisionGroups(0, 2))
    assert collides(space, body)
    collider.set_collision_groups(None)
    assert not collides(space, body)
    owner.set_collision_groups(None)
    assert collides(space, body)


def test_filtered_part_of_a_compound_sinks_through_the_floor(earth):
    leg = BoxCollider(position=(0, -1, 0), collision_groups=CollisionGroups(0, 0))
    body = box(position=(0, 1.5, 0)).add(leg)
    run(earth, 2)
    assert body.position.y == near(0.5)


@pytest.mark.parametrize("type", BODY_TYPES)
def test_ignoring_is_mutual_concerns_one_pair_and_can_be_undone(space, maybe_prepare, type):
    target, body, other = wall(type=type), box(position=(0, 5, 0)), box(position=(0, 9, 0))
    maybe_prepare()
    target.ignore_collisions(body)
    assert not collides(space, body)
    assert collides(space, other)
    other.dispose()
    body.ignore_collisions(target, ignore=False)
    assert collides(space, body)


def test_ignoring_covers_colliders_added_later_and_survives_a_reset(space):
    target, body = wall(), box(position=(0, 5, 0))
    body.ignore_collisions(target)
    space.step()
    target.add(BoxCollider())
    body.add(BoxCollider())
    assert not collides(space, body)
    space.reset()
    assert not collides(space, body)


def test_ignoring_ends_with_the_other_body(space):
    former, body = wall(), box(position=(0, 5, 0))
    body.ignore_collisions(former)
    space.step()
    former.dispose()
    wall()
    assert collides(space, body)


def test_only_another_live_body_of_the_same_world_can_be_ignored(space, make_world):
    body, disposed = box(), box()
    disposed.dispose()
    for other in (body, disposed, box(world=make_world())):
        with pytest.raises(PhysicsError):
            body.ignore_collisions(other)
    with pytest.raises(TypeError):
        body.ignore_collisions(BoxCollider())
