"""What load_ragdoll makes of a skin, and what it refuses."""

import math

import numpy as np
import pytest
from formats.figures import LIMBS, Bone, Figure, exported, gaps, human, lathe, matrix, moved, snake
from support import cube_mesh, near, run
from sweeps import sweep

from drawcall_physics import (
    CapsuleCollider,
    FormatError,
    Group,
    PhysicsWarning,
    Ragdoll,
    SoftLimits,
    SphericalJoint,
    StateError,
    ValidationError,
    load_ragdoll,
)


@pytest.fixture
def figure(tmp_path):
    return Figure(tmp_path, human())


def ties(ragdoll):
    return {name: joint.body0.name for name, joint in ragdoll.joints.items()}


def tips(body):
    [capsule] = body.get_colliders()
    reach = capsule.height / 2 + capsule.radius
    return np.array([capsule.local_to_world((0, y, 0)) for y in (-reach, reach)])


@sweep(8)
def test_each_limb_has_the_capsule_that_its_flesh_was_made_from(void, tmp_path, draw):
    size, mass = draw(1, 0.1, 10), draw(70, 0.1, 1e4)
    bones = {bone.name: bone for bone in human(draw, size) if "finger" not in bone.name}
    ragdoll = load_ragdoll(exported(tmp_path, [*bones.values()], draw).write(), mass=mass)

    assert (type(ragdoll), isinstance(ragdoll, Group)) == (Ragdoll, True)
    assert sorted(ragdoll.bodies) == sorted(LIMBS)
    volume = sum(bone.volume for bone in bones.values())
    for name, body in ragdoll.bodies.items():
        bone, [capsule] = bones[name], body.get_colliders()
        assert (body.name, body.type, type(capsule)) == (name, "dynamic", CapsuleCollider)
        assert body.world_position == near(bone.origin, 1e-4 * size)
        # The faces of a 24-sided tube are 0.9% nearer to its axis than its vertices.
        assert capsule.radius == pytest.approx(bone.radius, rel=0.015)
        for tip in bone.origin, bone.tip:
            assert np.linalg.norm(tips(body) - tip, axis=1).min() < 1e-3 * size
        assert body.mass == pytest.approx(mass * bone.volume / volume, rel=0.02)
    assert sum(body.mass for body in void.bodies) == pytest.approx(mass)


@sweep(8)
def test_at_rest_the_matrices_draw_what_the_file_does(void, tmp_path, draw):
    figure = exported(tmp_path, human(draw), draw)
    ragdoll = load_ragdoll(figure.write())
    matrices = ragdoll.get_skin_matrices()

    assert (ragdoll.bone_names, matrices.shape) == (tuple(figure.names), (len(figure.names), 4, 4))
    for index, (points, _) in figure.stored.items():
        assert moved(points, matrices[index]) == near(moved(points, figure.rest[index]), 1e-4)


@sweep(8)
def test_without_gravity_nothing_moves(make_world, tmp_path, draw):
    world = make_world(gravity=(0, 0, 0), fixed_delta=1 / draw(60, 30, 240), sleep=False)
    size = draw(1, 0.2, 5)
    ragdoll = load_ragdoll(exported(tmp_path, human(draw, size), draw).write())
    ragdoll.position, ragdoll.quaternion = (draw(0, -50, 50), 0, 0), draw.turn()
    start = world.batch(world.bodies).get_matrices().copy()
    run(world, 2)
    assert world.batch(world.bodies).get_matrices() == near(start, 1e-3)


def test_joints_are_at_the_bones_origins_and_skip_bones_without_a_body(void, figure):
    soft = SoftLimits(0, 0.5, 100)
    ragdoll = load_ragdoll(figure.write(), swing_limit=soft, twist_limits=None)
    default = load_ragdoll(figure.write())

    expected = {"chest": "hips", "head": "chest"}
    for side in "LR":
        expected |= {f"arm.{side}": "chest", f"forearm.{side}": f"arm.{side}"}
        expected |= {f"thigh.{side}": "hips", f"shin.{side}": f"thigh.{side}"}
    assert ties(ragdoll) == expected
    assert gaps(ragdoll) == near([0] * 10, 1e-9)
    for name, joint in ragdoll.joints.items():
        assert (type(joint), joint.body1) == (SphericalJoint, ragdoll.bodies[name])
        assert (joint.swing_limit, joint.twist_limits) == (soft, None)
    assert {(x.swing_limit, x.twist_limits) for x in default.joints.values()} == {
        (math.pi / 4, (-0.4, 0.4))
    }


@sweep(4)
def test_limits_are_about_the_limb_whatever_axes_its_bone_has(void, tmp_path, draw):
    swing, twist = draw(0.7, 0.3, 1.2), draw(0.2, 0.1, 0.25)
    path = exported(tmp_path, snake(2), draw).write()
    for axis, limit in ((1, 0, 0), twist), ((0, 1, 0), swing), ((0, 0, -1), swing):
        ragdoll = load_ragdoll(path, mass=2, swing_limit=swing, twist_limits=(-twist, twist))
        ragdoll.bodies["s0"].set_type("static")
        tail = ragdoll.bodies["s1"]
        start = tail.quaternion
        tail.set_constant_force(torque=np.multiply(axis, 0.05))
        run(void, 4)
        assert tail.quaternion.angle_to(start) == near(limit, 0.02)
        ragdoll.dispose()


def test_other_bones_give_their_vertices_to_the_nearest_chosen_one_above(void, tmp_path):
    ragdoll = load_ragdoll(Figure(tmp_path, snake(6)).write(), bones=["s4", "s1"], mass=6)

    assert ties(ragdoll) == {"s4": "s1"}
    spans = [sorted(tips(body)[:, 0]) for body in ragdoll.bodies.values()]
    assert np.array(spans) == near(np.array([(0, 0.8), (0.8, 1.2)]), 1e-3)  # s0 has none above
    assert [body.mass for body in ragdoll.bodies.values()] == near([4, 2], 0.05)


def test_chosen_bones_with_none_above_hang_on_the_first(void, figure):
    ragdoll = load_ragdoll(figure.write(), bones=iter(["thigh.R", "chest", "thigh.L", "chest"]))
    assert ties(ragdoll) == {"chest": "thigh.R", "thigh.L": "thigh.R"}


def test_a_chosen_bone_without_vertices_is_a_small_ball(void, figure):
    ragdoll = load_ragdoll(figure.write(), bones=[*LIMBS, "neck"])
    [ball] = ragdoll.bodies["neck"].get_colliders()
    assert (ball.height, ball.world_position) == (0, near((0, 1.5, 0)))
    assert ties(ragdoll)["head"] == "neck"


def test_many_small_bones_share_bodies(void, tmp_path):
    ragdoll = load_ragdoll(Figure(tmp_path, snake(250), sides=6).write())
    # Three bones are the fewest that have 1% of the volume.
    assert list(ragdoll.bodies) == [f"s{index}" for index in range(1, 250, 3)]


def test_only_the_parts_that_overlap_at_rest_pass_through_each_other(void, tmp_path):
    bones = [Bone("trunk", None, (0, -1, 0), (0, 0, 0), 0.1)]
    for name, x in ("a", 0), ("overlaps", 0.15), ("apart", -0.25):
        bones.append(Bone(name, "trunk", (x, 0, 0), (x, 1, 0), 0.1))
    ragdoll = load_ragdoll(Figure(tmp_path, bones).write())
    for joint in ragdoll.joints.values():
        joint.dispose()
    parts = ragdoll.bodies
    for name in "trunk", "a":
        parts[name].set_type("static")
    parts["apart"].set_velocity(linear=(1, 0, 0))
    parts["overlaps"].set_velocity(linear=(-0.1, 0, 0))
    run(void, 1)
    assert (parts["apart"].position.x, parts["overlaps"].position.x) == near((-0.2, 0.05))


@pytest.mark.parametrize("sides", [4, 12])
def test_a_coarse_tube_is_cut_where_the_weights_are_equal(void, tmp_path, sides):
    bones = [Bone("low", None, (0, 0, 0)), Bone("high", "low", (0, 1, 0))]
    figure = Figure(tmp_path, bones, split="meshes")
    points, triangles = lathe([(0.1, 0), (0.1, 2)], sides)
    joints, weights = np.zeros((len(points), 4)), np.tile((1.0, 0, 0, 0), (len(points), 1))
    joints[sides:, 0] = 1
    figure.add_mesh(figure.primitive(points, triangles, joints, weights))
    ragdoll = load_ragdoll(figure.write())
    spans = [sorted(tips(body)[:, 1]) for body in ragdoll.bodies.values()]
    assert np.array(spans) == near(np.array([(0, 1), (1, 2)]), 0.02)


@sweep(4)
def test_a_flat_or_boxy_part_gets_a_capsule_of_its_size(void, tmp_path, draw):
    size = np.array((draw(1, 0.01, 1), draw(1, 0.01, 1), draw(0, 0, 1)))
    figure, cube = Figure(tmp_path, [Bone("slab", None, (0, 0, 0))], split="meshes"), cube_mesh()
    points = moved(cube.vertices * size, matrix(quaternion=draw.turn()))
    figure.add_mesh(figure.primitive(points, cube.indices, np.zeros((8, 4)), np.full((8, 4), 0.25)))
    [body] = load_ragdoll(figure.write()).bodies.values()
    ends = tips(body)
    assert ends.mean(axis=0) == near((0, 0, 0), 1e-5)
    assert 0.999 * size.max() < math.dist(*ends) < 1.001 * np.linalg.norm(size)


def test_a_stray_triangle_does_not_stretch_a_limb(void, figure):
    joints = np.full((3, 4), figure.names.index("head"))
    speck = [(0, 0, 0), (0.01, 0, 0), (0, 0.01, 0)]
    figure.add_mesh(figure.primitive(speck, [(0, 1, 2)], joints, np.full((3, 4), 0.25)))
    assert sorted(tips(load_ragdoll(figure.write()).bodies["head"])[:, 1]) == near([1.53, 1.8])


def test_triangles_without_weights_are_reported(void, figure):
    nothing = np.zeros((3, 4))
    figure.add_mesh(figure.primitive(np.identity(3), [(0, 1, 2)], nothing, nothing))
    with pytest.warns(PhysicsWarning, match="a vertex that has no weight"):
        assert len(load_ragdoll(figure.write()).bodies) == len(LIMBS)
    with pytest.raises(PhysicsWarning):  # as the tests make it an error
        load_ragdoll(figure.write())
    assert len(void.bodies) == len(LIMBS)


def test_bones_without_a_name_of_their_own_get_one(void, tmp_path):
    figure = Figure(tmp_path, snake(4))
    for node, name in zip(figure.draft.json["nodes"], ["", "a", "a", "a_2"], strict=False):
        node["name"] = name
    ragdoll = load_ragdoll(figure.write())
    assert ragdoll.bone_names == tuple(ragdoll.bodies) == ("bone_0", "a", "a_3", "a_2")


def test_skin_and_world_choose(void, make_world, figure):
    figure.draft.json["skins"].insert(0, {"joints": [0]})
    figure.draft.json["nodes"][-1]["skin"] = 1
    default = make_world()
    ragdoll = load_ragdoll(figure.write(), skin=1, world=void)
    assert (void.bodies, default.bodies) == (tuple(ragdoll.bodies.values()), ())
    with pytest.raises(FormatError, match=r"skins\[0\] is on no triangles"):
        load_ragdoll(figure.write())


@pytest.mark.parametrize(
    ("error", "option", "value"),
    [
        *((ValidationError, "mass", x) for x in (0, -1, math.nan, math.inf, 1e16, 2e-12)),
        *((ValidationError, "skin", x) for x in (-1, 1)),
        *((ValidationError, "bones", x) for x in ([], ["hips", "tail"])),
        *((ValidationError, "swing_limit", x) for x in (-0.1, 4, math.nan)),
        *((ValidationError, "twist_limits", x) for x in ((1, -1), (-9, 9), (0, math.nan))),
        (ValidationError, "max_memory", -1),
        *((TypeError, "bones", x) for x in ("hips", 3, [3])),
        *((TypeError, name, "1") for name in ("mass", "skin", "swing_limit", "world")),
        (TypeError, "twist_limits", 0.4),
        (TypeError, "allow_outside_folder", "yes"),
    ],
)
def test_bad_values_are_refused_by_name(void, figure, error, option, value):
    with pytest.raises(error, match=option):
        load_ragdoll(figure.write(), **{option: value})
    assert (void.bodies, void.joints) == ((), ())


def test_mistakes_name_the_way_out(void, figure, draft):
    with pytest.raises(ValidationError, match=r"figure.glb.*'Hips'.*nearest are 'hips'"):
        load_ragdoll(figure.write(), bones=["Hips"])
    draft.node("rock", mesh=draft.mesh())
    with pytest.raises(FormatError, match=r"scene.gltf: it has no skin"):
        load_ragdoll(draft.write())
    with pytest.raises(FileNotFoundError):
        load_ragdoll(draft.folder / "missing.glb")
    with pytest.raises(TypeError, match="path"):
        load_ragdoll(None)
    with pytest.raises(TypeError, match="load_ragdoll"):
        Ragdoll()
    with pytest.raises(StateError, match="bones="):
        load_ragdoll(figure.write()).bodies = {}
    with pytest.raises(FormatError, match="max_memory"):
        load_ragdoll(figure.write(), max_memory=1e5)
    void.dispose()
    with pytest.raises(StateError, match="setup_world"):
        load_ragdoll(figure.write())


def attributes(figure):
    return figure.draft.json["meshes"][0]["primitives"][0]["attributes"]


def add_triangle(figure, joint=0, weight=0.25):
    joints, weights = np.full((3, 4), joint), np.full((3, 4), weight)
    figure.add_mesh(figure.primitive(np.identity(3), [(0, 1, 2)], joints, weights))


def bind(figure, matrices):
    rows = np.asarray(matrices, "f4").reshape(-1, 16)
    figure.skin["inverseBindMatrices"] = figure.draft.accessor(rows, type="MAT4")


def flatten(figure, name):
    del figure.node(name)["matrix"]
    figure.node(name)["scale"] = [1, 1, 0]


DAMAGE = {
    "joints is empty": lambda f: f.skin.update(joints=[]),
    "WEIGHTS_0 is missing": lambda f: attributes(f).pop("WEIGHTS_0"),
    "has 3 rows for": lambda f: attributes(f).update(
        WEIGHTS_0=f.draft.accessor(np.ones((3, 4), "f4"))
    ),
    "holds the joint 200": lambda f: add_triangle(f, joint=200),
    "negative weight": lambda f: add_triangle(f, weight=-1),
    "not finite": lambda f: add_triangle(f, weight=math.nan),
    "has 1 matrices": lambda f: bind(f, np.identity(4)),
    "end them in 0, 0, 0 and 1": lambda f: bind(f, np.ones((len(f.names), 4, 4))),
    "'head' zero scale": lambda f: flatten(f, "head"),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_a_damaged_skin_is_refused_with_the_place(void, figure, words):
    DAMAGE[words](figure)
    with pytest.raises(FormatError, match=f"figure.glb: .*{words}"):
        load_ragdoll(figure.write(), bones=LIMBS)
    assert (void.bodies, void.joints) == ((), ())
