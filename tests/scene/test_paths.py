"""Paths, finding by them, and the order of children."""

import pytest
from support import box, count_work, near
from sweeps import sweep

from drawcall_physics import BoxCollider, Group, Node, RigidBody, Scene, ValidationError


def test_namesakes_have_paths_of_their_own(space):
    legs, crates = [Node(name="leg") for _ in range(3)], [box(name="crate") for _ in range(2)]
    scene = Scene().add(Group(name="table").add(*legs), *crates)
    assert [leg.path for leg in legs] == [f"Scene/table/leg{end}" for end in ("", "[1]", "[2]")]
    assert [crate.path for crate in crates] == ["Scene/crate", "Scene/crate#2"]
    assert scene.find("table/leg[2]") is space.find("Scene/table/leg[2]") is legs[2]
    assert scene.find("leg") is legs[0]
    assert scene.find("table/leg[3]") is scene.find("table/") is space.find("chair") is None


@sweep(10)
def test_every_node_is_found_by_its_path_through_any_edits(space, draw):
    names, rng = ["", "", "a", "b", "a.b"], draw.rng
    nodes = [scene := Scene()]
    for _ in range(60):
        node, other = (nodes[rng.integers(len(nodes))] for _ in range(2))
        match rng.integers(5):
            case 0 | 1:
                nodes.append((Group, RigidBody)[rng.integers(2)](name=names[rng.integers(5)]))
                node.add(nodes[-1], index=int(rng.integers(len(node.children) + 1)))
            case 2 if node is not scene:
                node.name = names[rng.integers(5)]
            case 3 if other not in node.traverse():
                other.add(node)
        assert all(scene.find(node.path) is node for node in nodes)


def test_name_may_have_a_slash():
    scene = Scene().add(Group(name="a").add(Node(name="x")), Group(name="a/b").add(end := Node()))
    assert scene.find(end.path) is end


def test_paths_among_many_siblings_cost_no_more_each(space):
    def work(count):
        crates = Scene().add(*(box(name="crate") for _ in range(count))).children
        return count_work(lambda: [(crate.path, crate.parent.remove(crate)) for crate in crates])

    assert work(1000) < 11 * work(100)


@pytest.mark.parametrize("index", range(-3, 4))
def test_children_are_inserted_as_into_a_list(index):
    old, new = [Node() for _ in range(3)], [Node(), Node()]
    group = Group().add(old[0], new[1], *old[1:])
    group.add(*new, index=index)
    old[index:index] = new
    assert list(group.children) == old


def test_index_beyond_the_children_changes_nothing():
    group, node = Group().add(Node()), Node()
    with pytest.raises(ValidationError, match="index"):
        group.add(node, index=2)
    assert node.parent is None


def test_hits_name_the_right_collider_after_a_reordering(space):
    near_one, far_one = BoxCollider(), BoxCollider(position=(3, 0, 0))
    body = RigidBody().add(near_one, far_one)
    space.step()
    body.add(far_one, index=0)
    space.step()
    hit = space.raycast((-5, 0, 0), (1, 0, 0))
    assert (hit.collider, hit.distance) == (near_one, near(4.5))


@sweep(10)
def test_world_finds_every_node_by_its_path_whatever_the_names(space, draw):
    names = [
        "",
        "",
        "x",
        "x",
        "x[1]",
        "x#2",
        "x/x",
        "x\\",
        "x\\/x",
        "/",
        "Group",
        "Group[0]",
        "RigidBody#1",
    ]
    rng, nodes = draw.rng, []
    for _ in range(30):
        node = (Group, RigidBody)[rng.integers(2)](name=names[rng.integers(len(names))])
        if nodes and rng.random() < 0.6:
            nodes[rng.integers(len(nodes))].add(node)
        elif isinstance(node, Group):
            nodes.append(RigidBody())
            node.add(nodes[-1])
        nodes.append(node)
        nodes[rng.integers(len(nodes))].name = names[rng.integers(len(names))]
        assert [space.find(one.path) for one in nodes] == nodes
        for root in (one for one in nodes if one.parent is None):
            assert all(root.find(one.path) is one for one in root.traverse())


def test_roots_of_one_name_have_paths_of_their_own(space):
    crates = [box(name="crate") for _ in range(2)]
    tables = [Group(name="table").add(box(name="top")) for _ in range(2)]
    assert [node.path for node in crates + tables] == ["crate", "crate#2", "table", "table[1]"]
    assert space.find("table[1]/top") is tables[1].children[0]


def test_name_that_looks_like_a_path_is_found_by_both():
    odd, plain = Node(name="x[1]"), [Node(name="x"), Node(name="x")]
    scene = Scene().add(odd, *plain)
    assert (odd.path, plain[1].path) == ("Scene/x\\[1]", "Scene/x[1]")
    assert [scene.find(text) for text in ("x[1]", odd.path, plain[1].path)] == [odd, odd, plain[1]]
