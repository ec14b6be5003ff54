"""The scene graph: parenting, transforms and copies."""

import math
import sys
from contextlib import suppress

import numpy as np
import pyrr
import pytest
from support import (
    ZERO,
    X,
    Y,
    Z,
    angular,
    box,
    builds_pyrr,
    heading,
    linear,
    near,
    run,
    translation,
    turn,
)

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CollisionGroups,
    Group,
    Mesh,
    Node,
    PhysicsError,
    PhysicsMaterial,
    PlaneCollider,
    RigidBody,
    Scene,
    SphereCollider,
    SphereGeometry,
    StateError,
    ValidationError,
)

QUARTER = turn(Y, math.pi / 2)  # takes +X to -Z
REFUSALS = (PhysicsError, ValueError, TypeError, AttributeError)  # numpy raises some of them

node_classes = pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        *((kind, ()) for kind in (Node, Group, Scene, RigidBody, BoxCollider, PlaneCollider)),
        (Mesh, (BoxGeometry(),)),
    ],
)


def frame():
    """A node that takes its local (1, 0, 0) to (10, 0, -2)."""
    return Group(position=(10, 0, 0), quaternion=QUARTER, scale=2)


def test_new_node_is_a_visible_root_at_the_origin():
    node = Node()
    assert (node.name, node.visible, node.parent, node.children) == ("", True, None, ())
    assert np.array_equal(node.matrix_world, np.eye(4))


@node_classes
def test_every_node_class_takes_the_common_keywords(space, kind, arguments):
    node = kind(*arguments, name="n", position=X, quaternion=QUARTER, scale=2, visible=False)
    assert (node.name, node.visible) == ("n", False)
    assert (*node.position, *node.quaternion, *node.scale) == near((*X, *QUARTER, 2, 2, 2))


@node_classes
def test_subclass_holds_its_own_attributes_and_is_cloned_as_itself(space, kind, arguments):
    class Enemy(kind):
        def __init__(self, health):
            super().__init__(*arguments, name="enemy")
            self.health = health

    enemy = Enemy(7)
    enemy.user_data = "mine"
    copy = enemy.clone()
    assert (type(copy), copy.name, copy.health, copy.user_data) == (Enemy, "enemy", 7, "mine")


def test_add_returns_the_parent_and_keeps_local_transforms():
    parent, first, second = frame(), Node(position=X), Node()
    assert parent.add(first, second) is parent
    assert parent.children == (first, second)
    assert first.parent is parent
    assert first.position == near(X)
    assert first.world_position == near((10, 0, -2))


def test_add_takes_a_child_from_its_former_parent():
    child = Node()
    former, parent = Group().add(child), Group().add(child).add(child)
    assert (former.children, parent.children) == ((), (child,))


def test_attach_keeps_the_world_transform():
    child = Node(position=(1, 2, 3), quaternion=turn(X, 0.3), scale=(1, 2, 3))
    Group(position=Y, quaternion=turn(Z, 1), scale=3).add(child)
    before, parent = np.array(child.matrix_world), frame()
    parent.attach(child)
    assert child.parent is parent
    np.testing.assert_allclose(child.matrix_world, before, atol=1e-9)


def test_attach_that_would_need_shear_is_refused():
    child = Node(quaternion=turn(Z, math.pi / 4))
    with pytest.raises(ValidationError):
        Group(scale=(1, 2, 3)).attach(child)
    assert child.parent is None


def test_remove_makes_roots_that_keep_their_local_transforms():
    first, second, third = Node(position=X), Node(), Node()
    parent = frame().add(first, second, third)
    assert first.world_position == near((10, 0, -2))
    parent.remove(first, third)
    assert (parent.children, first.parent, third.parent) == ((second,), None, None)
    assert first.world_position == near(X)


def test_removing_a_stranger_is_refused_and_removes_nobody():
    child = Node()
    parent = Group().add(child)
    with pytest.raises(PhysicsError, match="stranger"):
        parent.remove(child, Node(name="stranger"))
    assert parent.children == (child,)


@pytest.mark.parametrize("method", ["add", "attach"])
@pytest.mark.parametrize("ancestor", ["leaf", "branch", "root"])
def test_cycle_is_refused(method, ancestor):
    leaf = Node(name="leaf")
    nodes = {"leaf": leaf, "branch": Group(name="branch").add(leaf)}
    nodes["root"] = Group(name="root").add(nodes["branch"])
    with pytest.raises(ValidationError, match=ancestor):
        getattr(leaf, method)(nodes[ancestor])
    assert (leaf.path, leaf.children) == ("root/branch/leaf", ())


@pytest.mark.parametrize("bad", [None, "child", BoxGeometry(), [Node()]])
def test_add_with_one_bad_child_adds_none(bad):
    parent, good = Group(), Node()
    with pytest.raises(TypeError):
        parent.add(good, bad)
    assert (parent.children, good.parent) == ((), None)


def test_traverse_find_and_path_go_depth_first():
    deep, shallow = Node(name="twin"), Node(name="twin")
    branch = Group().add(deep)
    root = Scene(name="level").add(branch, shallow)
    assert list(root.traverse()) == [root, branch, deep, shallow]
    assert root.find("twin") is deep
    assert root.find("nobody") is None
    assert deep.path == "level/Group/twin"


def test_depth_is_not_bound_by_the_recursion_limit(space):
    depth = sys.getrecursionlimit() * 2
    root = tip = RigidBody()
    for _ in range(depth):
        child = Group(position=(0.001, 0, 0))
        tip.add(child)
        tip = child
    tip.add(BoxCollider(name="leaf"))
    space.step()
    root.teleport(position=Y)
    assert root.world_center_of_mass == near((depth / 1000, 1, 0))
    assert translation(tip.render_matrix) == near((depth / 1000, 1, 0))
    assert root.clone().find("leaf").world_position == near((depth / 1000, 1, 0))
    assert len(list(root.traverse())) == depth + 2
    assert tip.path.count("/") == depth
    root.dispose()


def test_points_convert_between_local_and_world():
    node = Node(position=X, scale=(1, 3, 1))
    frame().add(node)
    assert node.local_to_world((1, 1, 0)) == near((10, 6, -4))
    assert node.world_to_local((10, 6, -4)) == near((1, 1, 0))


@pytest.mark.parametrize("form", [tuple, list, np.array, np.float32, pyrr.Vector3])
@builds_pyrr
def test_position_takes_any_vector(form):
    node = Node()
    node.position = form([1, 2, 3])
    node.position.x = 0.5
    assert tuple(node.position) == (0.5, 2, 3)


def test_assigned_vector_is_copied():
    given = np.array([1.0, 2, 3])
    node = Node(position=given, scale=given)
    given[:] = 9
    assert (*node.position, *node.scale) == (1, 2, 3, 1, 2, 3)


def test_number_is_a_uniform_scale():
    node = Node()
    node.scale = 3
    assert tuple(node.scale) == (3, 3, 3)


@pytest.mark.parametrize(
    ("attribute", "value"),
    [
        ("position", (0, math.nan, 0)),
        ("position", (1, 2)),
        ("quaternion", (0, 0, 0, 0)),
        ("quaternion", (0, 0, 1)),
        ("scale", math.inf),
        ("scale", (1, math.nan, 1)),
    ],
)
def test_bad_transform_is_refused(attribute, value):
    node = Node(name="lamp")
    with pytest.raises(ValidationError, match=f"lamp.*{attribute}"):
        setattr(node, attribute, value)
    assert np.array_equal(node.matrix, np.eye(4))


def test_read_is_a_snapshot_that_steps_leave_alone(space):
    body = box(velocity=X, spin=Y)
    space.step()
    names = ("position", "quaternion", "matrix", "matrix_world", "world_position", "render_matrix")
    reads = {name: getattr(body, name) for name in names}
    copies = {name: np.array(read) for name, read in reads.items()}
    run(space, 0.1)
    for name in names:
        assert not np.array_equal(getattr(body, name), copies[name])
        assert np.array_equal(reads[name], copies[name])


def test_assigning_a_component_reaches_the_node():
    node = Node()
    node.position.x = 1
    node.position[1] = 2
    node.position.z += 3
    node.scale.y = 4
    node.quaternion.y = 1
    assert node.world_position == near((1, 2, 3))
    assert node.scale == near((1, 4, 1))
    assert heading(node) == near((0, 0, -1))


def test_component_of_an_old_read_does_not_bring_the_others_back():
    node = Node()
    old = node.position
    node.position = (5, 5, 5)
    old.x = 1
    assert node.position == near((1, 5, 5))


def test_bad_component_is_refused():
    node = Node()
    with pytest.raises(ValidationError):
        node.position.x = math.nan
    assert node.position == near(ZERO)


def test_augmented_assignment_moves_the_node_but_not_through_an_alias():
    node = Node(position=X)
    node.position += (0, 2, 0)
    eye = node.position
    eye += (0, 0, 3)
    eye.x = 7
    assert eye == near((7, 2, 3))
    assert node.position == near((1, 2, 0))


IN_PLACE = {
    "fill": lambda node: node.position.fill(0),
    "sort": lambda node: node.position.sort(),
    "ufunc": lambda node: np.add(node.position, 1, out=node.position),
    "copyto": lambda node: np.copyto(node.scale, 2),
    "slice of a read": lambda node: node.position[:2].fill(0),
    "world position": lambda node: setattr(node.world_position, "x", 0),
    "matrix": lambda node: node.matrix.__setitem__((3, 0), 0),
    "world matrix": lambda node: node.matrix_world.__setitem__((3, 0), 0),
}


@pytest.mark.parametrize("edit", IN_PLACE.values(), ids=IN_PLACE)
def test_other_edits_in_place_raise(edit):
    node = Node(position=(3, 2, 1))
    with pytest.raises(REFUSALS):
        edit(node)
    assert (*node.world_position, *node.scale) == (3, 2, 1, 1, 1, 1)


@pytest.mark.parametrize(
    "edit",
    [
        lambda vector: vector.__setitem__(slice(None), Y),
        lambda vector: setattr(vector, "xy", (0, 1)),
        lambda vector: setattr(vector, "length", 1),
        lambda vector: vector.normalize(),
    ],
    ids=["slice", "swizzle", "length", "normalize"],
)
def test_edit_of_several_components_lands_or_raises(edit):
    node, expected = Node(position=(0, 5, 0)), (0, 5, 0)
    with suppress(*REFUSALS):
        edit(node.position)
        expected = Y
    assert node.position == near(expected)


@pytest.mark.parametrize(
    "attribute",
    ["matrix", "matrix_world", "world_position", "world_pose", "parent", "children", "rotation"],
)
def test_derived_properties_cannot_be_assigned(attribute):
    with pytest.raises(StateError, match="lamp") as caught:
        setattr(Node(name="lamp"), attribute, None)
    assert isinstance(caught.value, AttributeError)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda root: setattr(root, "position", Y), (1, 1, 0)),
        (lambda root: setattr(root.position, "z", 2), (1, 0, 2)),
        (lambda root: setattr(root, "quaternion", QUARTER), (0, 0, -1)),
        (lambda root: setattr(root, "scale", 3), (3, 0, 0)),
        (lambda root: frame().add(root), (10, 0, -2)),
    ],
    ids=["position", "component", "quaternion", "scale", "parent"],
)
def test_world_reads_follow_an_ancestors_edit_at_once(edit, expected):
    leaf = Node(position=X)
    root = Group().add(Group().add(leaf))
    assert leaf.world_position == near(X)
    edit(root)
    assert leaf.world_position == near(expected)
    assert leaf.world_pose.position == near(expected)
    assert translation(leaf.matrix_world) == near(expected)
    assert translation(leaf.matrix) == near(X)


def test_world_pose_leaves_scale_out():
    assert frame().world_pose.apply(X) == near((10, 0, -1))


def test_world_reads_follow_a_body_above(space):
    lamp = Node(position=X)
    box(velocity=Y, spin=(0, math.pi / 2, 0)).add(Group().add(lamp))
    assert lamp.world_position == near(X)
    run(space, 1)
    assert lamp.world_position == near((0, 1, -1))


@pytest.mark.parametrize("color", [(1, 0.2, 0), (1, 0.2, 0, 0.5), "#ff3300"])
def test_mesh_takes_rgb_rgba_or_hex(color):
    assert tuple(Mesh(BoxGeometry(), color=color).color)[:3] == near((1, 0.2, 0))


@pytest.mark.parametrize("color", [(255, 0, 0), (-0.1, 0, 0), (1, 0), (math.nan, 0, 0), "#ggg"])
def test_bad_color_is_refused(color):
    with pytest.raises(ValidationError, match="color"):
        Mesh(BoxGeometry(), color=color)


def test_mesh_needs_a_geometry():
    with pytest.raises(TypeError, match="geometry"):
        Mesh(SphereCollider())


def test_clone_is_a_separate_subtree_that_shares_geometry():
    mesh = Mesh(SphereGeometry(), name="lamp", position=X, color=(1, 0, 0), collide=False)
    original = frame().add(mesh)
    Scene().add(original)
    copy = original.clone()
    twin = copy.find("lamp")
    assert (copy.parent, twin.parent, twin.collide) == (None, copy, False)
    assert twin.geometry is mesh.geometry
    assert tuple(twin.color) == tuple(mesh.color)
    assert twin.world_position == near((10, 0, -2))
    twin.position.x = 5
    assert mesh.position == near(X)


def test_clone_of_a_body_has_its_settings_and_current_velocity(space, make_world, maybe_prepare):
    settings = {
        "mass": 2,
        "material": PhysicsMaterial(friction=0.1),
        "collision_groups": CollisionGroups(1, 2),
        "gravity_scale": 0.5,
        "can_sleep": False,
        "ccd": "swept",
        "lock_rotation": "x",
    }
    body = box(velocity=X, spin=Y, **settings)
    maybe_prepare()
    body.apply_impulse((4, 0, 0))
    make_world()
    copy = body.clone()
    assert space.bodies == (body, copy)
    assert copy.id > body.id
    assert {name: getattr(copy, name) for name in settings} == settings
    assert (*linear(copy), *angular(copy)) == near((3, 0, 0, *Y))
    body.dispose()
    run(space, 1)
    assert copy.position == near((3, 0, 0))


def test_clone_starts_where_the_original_has_got_to(space):
    body = box(velocity=X)
    run(space, 1)
    copy = body.clone()
    assert copy.position == near(X)
    copy.position = (0, 5, 0)
    run(space, 1)
    assert (*body.position, *copy.position) == near((2, 0, 0, 1, 5, 0))
