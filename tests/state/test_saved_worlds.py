"""world.save and load_world."""

import dataclasses
import enum
import math
from collections import OrderedDict
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hardening.observation import describe
from releases import everything
from state.rigs import finish, in_another_process, listen_and_finish, yard
from support import X, box, count_work, cube_mesh, floor, near, pile

from drawcall_physics import (
    BoxGeometry,
    FormatError,
    Group,
    JointDrive,
    Matrix44,
    Mesh,
    MeshGeometry,
    Node,
    PhysicsMaterial,
    Pose,
    Quaternion,
    RevoluteJoint,
    RigidBody,
    Scene,
    SnapshotError,
    ValidationError,
    Vector3,
    get_default_world,
)
from drawcall_rapier import RapierWorld, load_world


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.world"


@pytest.fixture
def reloaded(path):
    worlds = []

    def reload(world, skip=(), **options):
        world.save(path, skip=skip)
        worlds.append(load_world(path, **options))
        return worlds[-1]

    yield reload
    for world in worlds:
        world.dispose()


def checksum_after(path, steps):
    with load_world(path, threads=2) as world:
        world.step(steps)
        return world.checksum(), [body.id for body in world.bodies], box().id


def finish_saved(path):
    with load_world(path) as world:
        return listen_and_finish(world.find("floor").parent)


def test_crates_go_on_bit_for_bit_in_a_new_process(earth, path):
    crates = pile(40)
    earth.step(30)
    for crate in crates[::4]:
        crate.dispose()
    earth.save(path)
    earth.step(200)
    ids = [body.id for body in earth.bodies]
    assert in_another_process(checksum_after, path, 200) == (earth.checksum(), ids, box().id)


def test_saving_changes_nothing_and_new_listeners_hear_what_old_ones_would(gravity, path):
    scene = yard(gravity)
    gravity.step(100)
    gravity.save(path)
    expected = listen_and_finish(scene)
    assert in_another_process(finish_saved, path) == expected
    with RapierWorld() as unsaved:
        scene = yard(unsaved)
        unsaved.step(100)
        assert finish(scene)[0] == expected[0][0]


@pytest.mark.filterwarnings("ignore::drawcall_physics.PhysicsWarning")
def test_every_kind_of_node_and_setting_comes_back_and_stays_usable(make_world, reloaded):
    world = make_world(**everything.OPTIONS, max_substeps=7)
    everything.play(world, everything.build())
    saved, loaded = world.snapshot(), reloaded(world)
    assert get_default_world() is loaded
    for act in (
        lambda world: None,
        lambda world: world.update(0.3),
        lambda world: (world.find("compound").clone(), world.step(5)),
        lambda world: (world.restore(saved), world.step(5)),
        lambda world: (world.reset(), world.step(5)),
        lambda world: (world.begin_play(), world.step(5)),
    ):
        act(world), act(loaded)
        assert describe({"world": loaded}) == describe({"world": world})


def test_looks_come_back_and_shared_things_are_stored_once(gravity, reloaded, path):
    rng = np.random.default_rng(0)
    points, image = rng.normal(size=(3000, 3)), rng.integers(255, size=(64, 64, 4), dtype="u1")
    rock = MeshGeometry(points, normals=points, uvs=points[:, :2])
    image.flags.writeable = False
    meshes = [
        Mesh(rock, texture=image, color=(0.1, 0.2, 0.3, 0.4), collide=False) for _ in range(50)
    ]
    meshes += Mesh(cube_mesh(), texture="bark.png"), Mesh(BoxGeometry(), texture=Path("a/b.png"))
    Scene(name="scene").add(floor(), *meshes)

    first, *_, last, named, other = reloaded(gravity).find("scene").children[1:]

    assert path.stat().st_size < 1.5 * (3000 * 9 * 4 + image.nbytes)
    assert (first.geometry, id(first.texture)) == (last.geometry, id(last.texture))
    for name in "vertices", "indices", "normals", "uvs":
        assert np.array_equal(getattr(first.geometry, name), getattr(rock, name))
    assert np.array_equal(first.texture, image)
    assert (first.color, first.collide) == ((0.1, 0.2, 0.3, 0.4), False)
    assert (named.texture, other.texture) == ("bark.png", Path("a/b.png"))


VALUES = [
    *(None, True, 0, -(2**63), 10**5000, -0.0, 0.1, math.inf, math.nan, 1 - 2j),
    *(Decimal("1.10"), Fraction(1, 3), "", 'é\n"\ud800\x00', b"", b"\x00\xff"),
    *([], (), {}, [1, (2, [3])], {"value": 1, 1: "1", "1": {"node": 0}, 2**70: ()}),
    *(np.float32(0.1), np.int8(-3), np.True_, np.float64(2), np.empty((0, 3)), np.array(5)),
    *(np.arange(12, dtype=">u2").reshape(3, 4).T[::2], np.array([True]), np.array([1j])),
    *(
        Vector3(1, math.inf, 3),
        Quaternion(1, 2, 3, 4),
        Matrix44.from_x_rotation(1),
        Pose(X, (1, 2, 3, 4)),
    ),
]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_attribute_comes_back_as_it_was(gravity, reloaded, value):
    box(name="crate").health = gravity.user_data = value
    loaded = reloaded(gravity)
    for found in loaded.find("crate").health, loaded.user_data:
        assert type(found) is type(value)
        assert found == value if type(value) is int else repr(found) == repr(value)


def test_attributes_keep_their_nodes_and_what_they_share(gravity, reloaded):
    one, two, gone, camera = box(name="one"), box(name="two"), box(), Node(position=X)
    Group(name="rig").add(camera)
    one.team = two.team = team = [one, two, gone]
    team.append(team)
    one.home, camera.follows, gravity.camera = gravity, two, camera
    for _ in range(10_000):
        two.chain = [getattr(two, "chain", None)]
    gone.dispose()

    loaded = reloaded(gravity)

    one, two = loaded.bodies
    assert one.team is two.team is one.team[3]
    assert (one.team[:3], one.home, loaded.camera.follows) == ([one, two, None], loaded, two)
    assert (loaded.camera.path, loaded.camera.position) == ("rig/Node", X)
    depth, link = 0, two.chain
    while link:
        depth, link = depth + 1, link[0]
    assert depth == 10_000


class Mood(enum.IntEnum):
    CALM = 1


def nested_tuple(depth):
    return (nested_tuple(depth - 1),) if depth else ()


@pytest.mark.parametrize(
    "value",
    [
        print,
        {1},
        [[object()]],
        {1.5: 0},
        Mood.CALM,
        OrderedDict(),
        np.array(["a"]),
        nested_tuple(300),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_attribute_is_refused_by_name_or_skipped(gravity, reloaded, path, value):
    crate = box(name="crate")
    gravity.save(path)
    old, crate.brain, crate.health = path.read_bytes(), value, 3

    with pytest.raises(ValidationError, match=r"crate: .*'brain'.*skip=\['brain'\]") as refusal:
        gravity.save(path)

    assert (refusal.value.node, path.read_bytes()) == (crate, old)
    gravity.brain = value
    loaded = reloaded(gravity, skip=["brain"]).find("crate")
    assert (loaded.health, hasattr(loaded, "brain")) == (3, False)


class Crate(RigidBody):
    __slots__ = ("loot",)

    def __init__(self, loot):
        super().__init__(name="crate", material=Wood(sound="thud"))
        self.loot, self._lid = loot, Mesh(Plank())
        self.add(self._lid)


class Plank(BoxGeometry):
    pass


@dataclasses.dataclass(frozen=True)
class Wood(PhysicsMaterial):
    sound: str = ""


class Game(RapierWorld):
    pass


def test_subclasses_come_back_without_their_constructors(gravity, reloaded):
    hinge = RevoluteJoint(None, Crate("gold"))
    hinge.set_drive(JointDrive())
    hinge.drive.label = "lid"
    assert hinge.body1.clone().loot == "gold"

    loaded = reloaded(gravity, classes=[Crate, Plank, Wood])

    crate = loaded.find("crate")
    assert (type(crate), crate.loot, crate._lid) == (Crate, "gold", crate.children[0])
    assert (type(crate._lid.geometry), crate.material) == (Plank, Wood(sound="thud"))
    assert (len(loaded.bodies), loaded.joints[0].drive.label) == (2, "lid")


def test_classes_may_be_swapped_by_name(reloaded):
    with Game() as game:
        Group().add(RigidBody(name="plain", mass=1, inertia=1, world=game))
        loaded = reloaded(game, classes={"Game": RapierWorld, "RigidBody": Crate, "Group": Scene})
    body = loaded.find("plain")
    assert (type(loaded), type(body), type(body.parent)) == (RapierWorld, Crate, Scene)


@pytest.mark.parametrize(
    ("classes", "words"),
    [
        ([Plank, Wood], r"classes=\[Crate\]"),
        ({"Crate": Group}, "Crate is a RigidBody"),
        ([Crate, Wood], "Plank"),
    ],
)
def test_subclass_that_is_missing_or_of_another_kind_is_named(gravity, reloaded, classes, words):
    Crate("gold")
    with pytest.raises(FormatError, match=words):
        reloaded(gravity, classes=classes)
    assert get_default_world() is gravity


def test_deep_tree_and_many_nodes_take_work_in_proportion(make_world, reloaded):
    def work(count):
        world, top = make_world(), Group()
        for index in range(count):
            top = Group().add(top, box(position=(2 * index, 0, 0), type="static"))
        return count_work(reloaded, world)

    work(1)
    assert work(2000) < 11 * work(200)


def test_snapshot_tells_crates_that_were_made_in_another_order(make_world):
    world = make_world()
    red, _ = box(name="red"), box(name="blue", position=(5, 0, 0))
    saved = world.snapshot()
    red.name = "crimson"
    world.restore(saved)
    assert red.name == "crimson"

    other = make_world()
    blue, _ = box(name="blue", position=(5, 0, 0)), box(name="red")
    with pytest.raises(SnapshotError, match="'red' under its id, not 'blue'"):
        other.restore(saved)
    assert blue.position == near((5, 0, 0))


def subclass(name, base, module):
    return type(name, (base,), {"__module__": module})


@pytest.mark.parametrize("base", [Group, RigidBody])
@pytest.mark.parametrize("as_dict", [False, True])
def test_subclass_may_be_named_like_a_class_of_the_library(space, reloaded, base, as_dict):
    Own = subclass("Group", base, "game")
    options = {"type": "static"} if base is RigidBody else {}
    Group(name="plain").add(Own(name="own", **options), box())
    loaded = reloaded(space, classes={"Group": Own} if as_dict else [Own])
    assert (type(loaded.find("plain")), type(loaded.find("own"))) == (Group, Own)
    with pytest.raises(FormatError, match=r"classes=\[Group\]"):
        reloaded(space)


def test_two_classes_of_one_name_are_told_apart(space, reloaded):
    kinds = [subclass("Door", Group, module) for module in ("house", "car")]
    box().add(*(kind() for kind in kinds))
    moved = [subclass("Door", Group, module) for module in ("a", "b")]
    for classes, expected in (
        (kinds, kinds),
        (kinds[::-1], kinds),
        ([kinds[0], moved[1]], [kinds[0], moved[1]]),
        ({"house.Door": moved[0], "car.Door": moved[1]}, moved),
    ):
        doors = reloaded(space, classes=classes).bodies[0].children[1:]
        assert list(map(type, doors)) == expected
    for classes in kinds[:1], moved, {"Door": moved[0]}:
        with pytest.raises(FormatError, match=r"classes=\{'(house|car).Door'"):
            reloaded(space, classes=classes)


@pytest.mark.parametrize("held", ["body", "its collider", "its scene"])
@pytest.mark.parametrize("on_world", [False, True])
def test_attribute_with_a_node_of_another_world_is_refused_by_name(
    make_world, reloaded, held, on_world
):
    make_world()
    scene = Scene().add(ghost := box(name="ghost"))
    world = make_world()
    crate = box(name="crate")
    rival = {"body": ghost, "its collider": ghost.children[0], "its scene": scene}[held]
    (world if on_world else crate).rivals = [rival]
    whose = "the world's" if on_world else "crate: its"
    words = rf"{whose} attribute 'rivals'.*ghost.*another world.*skip=\['rivals'\]"
    with pytest.raises(ValidationError, match=words):
        reloaded(world)
    assert len(reloaded(world, skip=["rivals"]).bodies) == 1
