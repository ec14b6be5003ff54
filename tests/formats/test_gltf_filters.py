"""Collision systems match by name, across all the files of a world."""

import pickle
from itertools import combinations

import pytest
from formats.gltf_files import BALL, Draft
from support import ball
from sweeps import sweep

from drawcall_physics import CollisionGroups, FormatError, PhysicsWarning, load_gltf, save_gltf
from drawcall_rapier import load_world

IN, ONLY, NOT = "collisionSystems", "collideWithSystems", "notCollideWithSystems"


def load(folder, world, *filters, **options):
    """The colliders of a new file that has one for each filter."""
    draft = Draft(folder)
    for index, one in enumerate(filters):
        chosen = {} if one is None else {"collisionFilter": draft.add("collisionFilters", one)}
        draft.node(f"n{index}", collider=BALL | chosen, translation=[2 * index, 0, 0])
    level = load_gltf(draft.write(), world=world, **options)
    return [each.get_colliders()[0] for each in level.children]


def meet(first, second):
    a, b = (each.collision_groups or CollisionGroups() for each in (first, second))
    return bool(a.membership & b.filter and b.membership & a.filter)


def accepts(one, other):
    systems = set(other[IN])
    return (
        not systems.isdisjoint(one[ONLY]) if ONLY in one else systems.isdisjoint(one.get(NOT, ()))
    )


@sweep(20)
def test_random_filters_of_three_files_act_as_they_say(tmp_path, void, draw):
    def names():
        return [name for name in "abcd" if draw.rng.random() < 0.4]

    loaded = []
    for _ in range(3):
        filters = [{IN: names(), str(draw.rng.choice([ONLY, NOT, "-"])): names()} for _ in range(4)]
        filters.append(None)
        loaded += zip(filters, load(tmp_path, void, *filters), strict=True)

    for (one, first), (other, second) in combinations(loaded, 2):
        wanted = None in (one, other) or (accepts(one, other) and accepts(other, one))
        assert meet(first, second) == wanted, (one, other)


def restored(world, folder):
    data = world.snapshot()
    load(folder, world, {IN: [str(number) for number in range(28)]})
    world.restore(data)
    return world


def played(world, folder):
    world.begin_play()
    load(folder, world, {IN: [str(number) for number in range(28)]})
    world.end_play()
    return world


def saved(world, folder):
    world.save(folder / "level.world")
    return load_world(folder / "level.world")


KEPT = {
    "itself": lambda world, _: world,
    "restored": restored,
    "played": played,
    "saved": saved,
    "pickled": lambda world, _: pickle.loads(pickle.dumps(world)),
}


@pytest.mark.parametrize("keep", KEPT.values(), ids=KEPT)
def test_debris_rests_on_another_files_floor_and_a_ghost_falls(draft, gravity, keep):
    load(draft.folder, gravity, *[{IN: ["floor"], ONLY: ["debris"]}] * 2)
    for x, name in (0, "ghost"), (2, "debris"):
        chosen = {"collisionFilter": draft.add("collisionFilters", {IN: [name, "loose"]})}
        draft.node(name, motion={}, collider=BALL | chosen, translation=[x, 1, 0])

    with keep(gravity, draft.folder) as world:
        things = load_gltf(draft.write(), world=world)
        world.step(60)

        assert things.find("ghost").position.y < -3
        assert things.find("debris").position.y == pytest.approx(1, abs=0.005)


def test_a_numbered_group_is_that_bit_and_no_name_takes_it(tmp_path, void):
    numbered = {IN: ["group 2", "group 30"], ONLY: ["group 0", "group 31"]}
    named, ours = load(tmp_path, void, {IN: ["wall"]}, numbered)
    (shy,) = load(tmp_path, void, {IN: ["cat"], NOT: ["group 3"]})

    assert ours.collision_groups == CollisionGroups(1 << 2 | 1 << 30, 1 | 1 << 31)
    assert named.collision_groups.membership == 1 << 29
    assert [meet(shy, ball(collision_groups=CollisionGroups(1 << bit))) for bit in (3, 4)] == [
        False,
        True,
    ]


def test_no_name_takes_a_bit_of_a_file_that_we_saved(tmp_path, make_world):
    make_world()
    save_gltf(ball(collision_groups=CollisionGroups(1 << 30)), tmp_path / "ours.glb")
    world = make_world()
    load_gltf(tmp_path / "ours.glb")

    (named,) = load(tmp_path, world, {IN: ["wall"]})

    assert named.collision_groups.membership == 1 << 29


def test_a_world_has_31_systems_until_it_is_empty_again(tmp_path, void):
    many = {IN: [str(number) for number in range(30)]}
    load(tmp_path, void, many)

    with pytest.raises(FormatError, match=r"collisionFilters\[1\].*past the 31"):
        load(tmp_path, void, {IN: ["a"]}, {IN: ["b"]})
    with pytest.warns(PhysicsWarning, match="past the 31"):
        last, left_out = load(tmp_path, void, {IN: ["c"]}, {IN: ["d"]}, strict=False)
    assert (last.collision_groups.membership, left_out.collision_groups) == (1, None)

    for body in void.bodies:
        body.dispose()
    assert not meet(*load(tmp_path, void, {IN: ["a"], NOT: ["b"]}, {IN: ["b"]}))
