"""Pickle and deepcopy carry a world with its nodes, and leave the original alone."""

import copy
import pickle

import numpy as np
import pytest
from joints.rigs import drive
from state.rigs import finish, in_another_process, listen, listen_and_finish, objects, observe, yard
from support import ZERO, X, Y, box, collect, cube_mesh, grid_mesh, linear, near, point_mass, zone

from drawcall_physics import (
    BoxCollider,
    FixedJoint,
    Group,
    HeightFieldGeometry,
    Mesh,
    MeshCollider,
    PlaneCollider,
    PrismaticJoint,
    RigidBody,
    SnapshotError,
    SphereGeometry,
    SphericalJoint,
    StateError,
    ValidationError,
    get_default_world,
)
from drawcall_rapier import RapierWorld
from drawcall_rapier._native import BUILD_TAG


def through_pickle(value):
    return pickle.loads(pickle.dumps(value))


@pytest.fixture(params=[through_pickle, copy.deepcopy])
def duplicate(request):
    return request.param


class Crate(RigidBody):
    def __init__(self, label):
        super().__init__(mass=1, inertia=1)
        self.label = label


@pytest.mark.parametrize("steps", [None, 0, 90], ids=["unprepared", "prepared", "running"])
@pytest.mark.slow
def test_copy_and_original_both_run_on_as_if_nothing_had_happened(make_world, duplicate, steps):
    scenes = [yard(make_world()) for _ in range(2)]
    if steps is not None:
        for scene in scenes:
            scene.find("floor").world.step(steps)
    original, untouched = scenes
    twin = duplicate(original)
    assert observe(twin.find("floor").world) == observe(untouched.find("floor").world)
    expected = listen_and_finish(untouched)
    assert listen_and_finish(twin) == expected
    assert listen_and_finish(original) == expected


def test_pickled_scene_runs_on_in_another_process(gravity):
    scene = yard(gravity)
    gravity.step(90)
    assert in_another_process(listen_and_finish, scene) == listen_and_finish(scene)


@pytest.mark.parametrize("protocol", range(2, pickle.HIGHEST_PROTOCOL + 1))
def test_every_modern_protocol_works(gravity, protocol):
    yard(gravity)
    gravity.step(5)
    assert observe(pickle.loads(pickle.dumps(gravity, protocol))) == observe(gravity)


def test_copy_has_nodes_of_its_own_in_the_same_tree(gravity, duplicate):
    scene = yard(gravity)
    gravity.step()
    world = duplicate(gravity)
    assert type(world) is RapierWorld
    for ours, theirs in zip(objects(gravity), objects(world), strict=True):
        assert theirs is not ours
        assert (type(theirs), theirs.id, theirs.path) == (type(ours), ours.id, ours.path)
        assert (theirs.world, world.get(theirs.id)) == (world, theirs)
    ram = world.bodies[0].parent.find("ram")
    assert (ram.body1.name, ram.body1.world, ram.drive.joint) == ("pusher", world, ram)
    world.dispose()
    assert not any(node.disposed for node in objects(gravity))
    assert scene.find("ram").drive.joint is scene.find("ram")


def test_copy_keeps_the_options_and_the_clock_and_is_not_the_default(make_world, duplicate):
    original = make_world(gravity=X, fixed_delta=0.01, max_substeps=2, solver_iterations=7)
    original.update(0.054)
    world = duplicate(original)
    assert (world.gravity, world.fixed_delta, world.solver_iterations) == (X, 0.01, 7)
    assert (world.time, world.alpha) == (original.time, original.alpha)
    assert (world.dropped_time, world.update(1)) == (original.dropped_time, 2)
    assert get_default_world() is original


def test_listeners_stay_with_the_original(gravity, duplicate):
    yard(gravity)
    log, steps = listen(gravity), collect(gravity.on_before_step)
    gravity.on_after_step(lambda dt: steps.append(dt))  # pickle would refuse a lambda
    duplicate(gravity).step(10)
    assert (log, steps) == ([], [])
    gravity.step(10)
    assert (log != [], len(steps)) == (True, 20)


@pytest.mark.parametrize("name", ["box0", "ram", "goal", "collider", "drive"])
def test_one_part_carries_its_whole_world(gravity, duplicate, name):
    scene = yard(gravity)
    gravity.step(70)
    if name == "collider":
        world = duplicate(scene.find("box0").children[0]).parent.world
    elif name == "drive":
        world = duplicate(scene.find("ram").drive).joint.world
    else:
        world = duplicate(scene.find(name)).world
    assert world is not gravity
    assert observe(world) == observe(gravity)


def test_parts_copied_together_share_one_world(space, duplicate):
    first, second = box(), box(position=(5, 0, 0))
    parts = duplicate({"first": first, "world": space, "again": first, "set": {second}})
    assert parts["world"].bodies == (parts["first"], *parts["set"])
    assert parts["again"] is parts["first"]


def test_tree_that_spans_two_worlds_carries_both(make_world, duplicate):
    tree = Group().add(*(box(world=make_world(gravity=gravity)) for gravity in (X, Y)))
    for body, gravity in zip(duplicate(tree).children, (X, Y), strict=True):
        body.world.step(60)
        assert linear(body) == near(gravity)


def test_subclasses_and_user_attributes_are_carried(space, duplicate, maybe_prepare):
    crate, friend = Crate("fragile"), box(position=(5, 0, 0))
    crate.user_data = {"friend": friend, "world": space, "marks": [1, 2]}
    maybe_prepare()
    twin = duplicate(crate)
    assert (type(twin), twin.label) == (Crate, "fragile")
    assert twin.user_data == {"friend": twin.world.bodies[1], "world": twin.world, "marks": [1, 2]}
    assert twin.user_data["marks"] is not crate.user_data["marks"]


def test_unprepared_body_stays_unprepared_with_its_commands_on_both_sides(space, duplicate):
    original = box()
    original.apply_impulse((4, 0, 0))
    original.apply_force((0, 200, 0))
    for body in (duplicate(original), original):
        body.position = Y  # a prepared body would refuse this
        body.set_mass(2)
        body.world.step()
        assert linear(body) == near((2, 1, 0))


def test_edits_that_no_update_has_seen_are_carried(space, duplicate):
    body, wall, lift = box(), box(type="static"), box(type="kinematic", position=(0, 0, 9))
    wall.position = (0, 5, 0)
    space.step()
    body.apply_force((100, 0, 0))
    body.children[0].resize(size=(1, 3, 1))
    wall.position = (0, 9, 0)
    lift.set_kinematic_target(position=(1, 0, 9))
    drive(PrismaticJoint(None, point_mass()), effort=10)
    world = duplicate(space)
    for each in (world, space):
        each.step()
        assert [hit.distance for hit in each.raycast_all((0, 20, 0), (0, -1, 0))] == [10.5, 18.5]
        speeds = np.array([linear(body) for body in each.bodies])
        assert speeds == near(np.array([X, ZERO, (100, 0, 0), (0, 0.1, 0)]))
    assert observe(world) == observe(space)


def test_half_built_scene_is_carried_and_can_be_finished(space, duplicate):
    mover = box(velocity=X, position=(0, 5, 0))
    space.step(10)
    original = RigidBody(name="hollow", mass=2)
    original.apply_impulse(X)
    for hollow in (duplicate(original), original):
        with pytest.raises(ValidationError, match="hollow"):
            hollow.world.step()
        hollow.add(BoxCollider())
        hollow.world.step(10)
        assert linear(hollow) == near((0.5, 0, 0))
        assert hollow.world.get(mover.id).position == near((0.2, 5, 0))


def test_every_kind_of_shape_is_carried(gravity, duplicate):
    grounds = [
        PlaneCollider(position=(0, -1, 0)),
        MeshCollider(grid_mesh(4), approximation="trimesh"),
        MeshCollider(cube_mesh((5, -0.5, 0), (7, -0.5, 0)), approximation="convex_decomposition"),
    ]
    RigidBody(type="static").add(*grounds)
    field = Mesh(HeightFieldGeometry(np.zeros((3, 3)), size=(3, 3)))
    RigidBody(type="static", position=(12, 0, 0)).add(field)
    for x in (0, 5, 12, 20):
        RigidBody(position=(x, 1, 0)).add(Mesh(cube_mesh()))
    gravity.step(10)
    world = duplicate(gravity)
    for each in (world, gravity):
        each.step(90)
    assert [body.position.y for body in world.bodies[2:]] == near([0.5, 0.5, 0.5, -0.5], 0.03)
    assert observe(world) == observe(gravity)
    assert world.raycast((13, 5, 1), (0, -1, 0)).collider is world.bodies[1].children[0]


@pytest.mark.slow
def test_copy_takes_edits_and_new_objects_like_the_original(gravity, duplicate):
    original = yard(gravity)
    gravity.step(60)
    ends = []
    for scene in (duplicate(original), original):
        late = box(position=(2, 7, 0), world=scene.find("floor").world)
        FixedJoint(late, scene.find("box16"))
        scene.find("box5").dispose()
        scene.find("box6").children[0].resize(size=(0.8, 0.8, 0.8))
        scene.find("goal").position = (4, 1, 0)
        ends.append(listen_and_finish(scene))
    assert ends[0] == ends[1]


def test_copy_resets_and_restores_like_the_original(gravity, duplicate):
    original = yard(gravity)
    gravity.step(30)
    snapshot = gravity.snapshot()
    end = finish(original)
    scene = duplicate(original)
    world = scene.find("floor").world
    assert scene.find("hook").broken
    world.restore(snapshot)
    assert finish(scene) == end
    world.reset()
    gravity.reset()
    assert finish(scene) == finish(original)


def test_copy_made_in_a_callback_is_free_to_step(space, duplicate):
    box(velocity=X)
    copies = []
    zone().on_enter(lambda _: copies.append(duplicate(space)))
    space.on_after_step(lambda _: copies.append(duplicate(space)))
    space.step()
    assert len(copies) == 2
    for world in copies:
        world.step(9)
        assert world.bodies[0].position == near((0.1, 0, 0))


def test_disposed_node_is_carried_as_disposed(space, duplicate):
    body = box(name="gone", velocity=X)
    space.step(10)
    body.dispose()
    twin = duplicate(body)
    assert (twin.disposed, twin.name, twin.id) == (True, "gone", body.id)
    assert twin.position == near((0.1, 0, 0))
    with pytest.raises(StateError):
        twin.get_velocity()


def test_plain_nodes_need_no_world(duplicate):
    geometry = SphereGeometry(2)
    tree = Group(position=X).add(Mesh(geometry, position=Y), Mesh(geometry), BoxCollider((1, 2, 3)))
    first, second, collider = duplicate(tree).children
    first.parent.position = ZERO
    assert (first.world_position, tree.position, collider.size) == (Y, X, (1, 2, 3))
    assert first.geometry is second.geometry
    assert not first.geometry.vertices.flags.writeable


@pytest.mark.slow
def test_long_chain_of_joints_is_not_bound_by_the_recursion_limit(
    gravity, duplicate, maybe_prepare
):
    link = None
    for index in range(3000):
        above, link = link, point_mass(position=(index / 10, 0, 0))
        SphericalJoint(above, link)
    maybe_prepare()
    world = duplicate(link).world
    for each in (world, gravity):
        each.step(3)
    assert (len(world.joints), world.checksum()) == (3000, gravity.checksum())


@pytest.mark.parametrize("end", ["root", "leaf", "world"])
@pytest.mark.slow
def test_deep_tree_is_not_bound_by_the_recursion_limit(space, duplicate, maybe_prepare, end):
    root = leaf = box(name="leaf", velocity=Y)
    for _ in range(3000):
        root = Group(position=(0.001, 0, 0)).add(root)
    maybe_prepare()
    twin = duplicate({"root": root, "leaf": leaf, "world": space}[end])
    body = twin.bodies[0] if end == "world" else twin if end == "leaf" else twin.find("leaf")
    body.world.step(10)
    assert body.world_position == near((3, 0.1, 0))
    assert body.path == leaf.path


def test_shallow_copy_of_a_node_is_a_clone_in_the_same_world(space):
    body = box(velocity=X)
    twin = copy.copy(body)
    assert space.bodies == (body, twin)
    assert twin.children[0] is not body.children[0]
    assert linear(twin) == X


def test_pickle_of_another_build_is_refused_by_name(gravity):
    yard(gravity)
    tag = BUILD_TAG.encode()
    with pytest.raises(SnapshotError, match="pickled by another build"):
        pickle.loads(pickle.dumps(gravity).replace(tag, b"0" * len(tag)))


def test_copy_keeps_the_sign_of_a_zero_below_a_plain_group(gravity, duplicate):
    Group().add(box(quaternion=(-0.6, 0.0, -0.0, 0.8)))
    assert duplicate(gravity).checksum() == gravity.checksum()
