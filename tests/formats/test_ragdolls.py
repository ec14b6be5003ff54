"""A Ragdoll in its world: falling, posing, and all that copies or rewinds it."""

import copy
import math
import pickle

import numpy as np
import pytest
from assemblies.figure import write_figure
from formats.figures import LIMBS, Figure, exported, gaps, human, matrix, moved
from support import G, count_work, floor, linear, near, run, state
from sweeps import sweep

from drawcall_physics import (
    PhysicsWarning,
    Quaternion,
    Ragdoll,
    Scene,
    StateError,
    ValidationError,
    load_ragdoll,
)
from drawcall_rapier import load_world


@pytest.fixture
def path(tmp_path):
    return Figure(tmp_path, human(), rolled=True, sides=8).write()


@pytest.fixture
def ragdoll(earth, path):
    """About to tumble on to the floor."""
    ragdoll = load_ragdoll(path)
    ragdoll.position, ragdoll.quaternion = (1, 0.5, 2), Quaternion.from_x_rotation(0.4)
    return ragdoll


def later(world, ragdoll):
    world.step(40)
    return ragdoll.get_skin_matrices().tobytes()


def of_bone(ragdoll, name):
    return ragdoll.get_skin_matrices()[ragdoll.bone_names.index(name)]


def bent(ragdoll, names, pivot, turn):
    """Its matrices, with those of `names` turned about a point."""
    matrices = ragdoll.get_skin_matrices().astype(float)
    rows = [ragdoll.bone_names.index(name) for name in names]
    matrices[rows] = matrices[rows] @ matrix(np.negative(pivot)) @ matrix(pivot, turn)
    return matrices


@sweep(4)
@pytest.mark.parametrize("source", ["capsules", "example"])
def test_dropped_it_sleeps_within_15_s_with_no_joint_2_cm_open(make_world, tmp_path, draw, source):
    world, size = make_world(fixed_delta=1 / draw(60, 30, 240)), draw(1, 0.5, 2)
    floor()
    if source == "example":
        ragdoll = load_ragdoll(write_figure(tmp_path / "figure.gltf"), mass=draw(70, 5, 500))
        ragdoll.scale = size
    else:
        path = exported(tmp_path, human(draw, size), draw).write()
        ragdoll = load_ragdoll(path, mass=draw(70, 5, 500))
    ragdoll.quaternion = draw.turn() * Quaternion.from_x_rotation(0.2)
    ragdoll.position = draw(0, -20, 20), draw(1, 0.1, 3) - ragdoll.get_bounds().min.y, 0
    throw = draw(0, -4, 4), 0, draw(0, -4, 4)
    for body in ragdoll.bodies.values():
        body.set_velocity(linear=throw)

    world.run_until(lambda: all(body.is_sleeping for body in ragdoll.bodies.values()), 15)

    assert max(gaps(ragdoll)) < 0.02
    low, high = ragdoll.get_bounds()
    assert low.y == near(0, 0.01)
    assert high.y < 1.1 * size  # it lies or sits


@sweep(3)
def test_adrift_it_never_sleeps(make_world, path, draw):
    world, speed = (
        make_world(gravity=(0, 0, 0), fixed_delta=1 / draw(60, 30, 240)),
        draw(0.05, 0.01, 0.1),
    )
    ragdoll = load_ragdoll(path)
    for body in ragdoll.bodies.values():
        body.set_velocity(linear=(speed, 0, 0))
    run(world, 3)
    assert ragdoll.bodies["hips"].position.x == pytest.approx(speed * world.time, rel=0.01)


@sweep(3)
def test_inertia_follows_scale_and_mass_until_one_is_given(ragdoll, maybe_prepare, draw):
    scale, mass = draw(2, 0.1, 10), draw(3, 0.1, 10)
    shin = ragdoll.bodies["shin.L"]
    before = np.array(shin.get_mass_properties().inertia) / shin.mass
    ragdoll.scale = scale
    maybe_prepare()
    shin.set_mass(mass)
    assert shin.get_mass_properties().inertia == pytest.approx(before * mass * scale**2)

    shin.set_mass(inertia=7)
    assert shin.get_mass_properties().inertia == near((7, 7, 7))
    shin.set_mass(inertia=None)
    # About its length, a capsule is between a ball and a cylinder.
    radius = scale * shin.get_colliders()[0].radius
    assert 0.4 < min(shin.get_mass_properties().inertia) / (mass * radius**2) < 0.5


@sweep(4)
def test_skin_follows_the_bodies_between_steps(gravity, tmp_path, draw):
    figure = exported(tmp_path, human(draw), draw)
    ragdoll = load_ragdoll(figure.write())
    rests = {name: np.array(body.matrix_world) for name, body in ragdoll.bodies.items()}
    ragdoll.position, ragdoll.quaternion = (draw(0, -9, 9), 0, 0), draw.turn()
    ragdoll.scale = draw(1, 0.5, 2)
    ragdoll.bodies["shin.L"].apply_impulse((20, 10, 30))
    gravity.step(20)
    gravity.update(draw(0.5, 0.1, 0.9) / 60)

    carriers = {"root": "hips", "neck": "chest", "finger.L": "forearm.L", "finger.R": "forearm.R"}
    for index, name in enumerate(figure.names):
        body = ragdoll.bodies[carriers.get(name, name)]
        way = np.linalg.inv(rests[body.name]) @ np.array(body.render_matrix)
        expected = figure.rest[index] @ way
        assert of_bone(ragdoll, name) == near(expected, 1e-5 * np.abs(expected).max())
    assert body.render_matrix[3, 1] > body.matrix_world[3, 1] + 1e-3


@sweep(4)
def test_set_pose_puts_the_bodies_where_an_animation_has_the_bones(
    void, tmp_path, maybe_prepare, draw
):
    ragdoll = load_ragdoll(exported(tmp_path, human(draw), draw).write())
    ragdoll.scale = draw(1, 0.5, 2)
    hip, knee = (ragdoll.bodies[name].world_position for name in ("thigh.L", "shin.L"))
    turn = Quaternion.from_x_rotation(draw(-0.5, -0.7, 0.7))
    place = matrix((draw(5, -9, 9), 1, 0), draw.turn())
    pose = bent(ragdoll, ["thigh.L", "shin.L"], hip, turn) @ place
    maybe_prepare()

    ragdoll.set_pose(pose)

    for _ in range(2):  # at once, and it stays so
        expected = moved(hip + turn * (knee - hip), place)
        assert ragdoll.bodies["shin.L"].world_position == near(expected, 1e-3)
        assert ragdoll.get_skin_matrices() == near(pose, 1e-3 * np.abs(pose).max())
        run(void, 0.5)


def test_limits_stay_about_the_rest_pose_when_it_starts_in_another(void, path):
    ragdoll = load_ragdoll(path, swing_limit=0.6)
    thigh, shin = ragdoll.bodies["thigh.L"], ragdoll.bodies["shin.L"]
    rest = shin.quaternion
    ragdoll.set_pose(bent(ragdoll, ["shin.L"], shin.position, Quaternion.from_x_rotation(0.5)))
    thigh.set_type("static")
    shin.set_constant_force(torque=(2, 0, 0))
    run(void, 3)
    assert shin.quaternion.angle_to(rest) == near(0.6, 0.02)


def test_set_pose_wakes_it_and_keeps_its_velocity(earth, ragdoll):
    start = ragdoll.get_skin_matrices()
    earth.run_until_rest(15)
    ragdoll.set_pose(start @ matrix((0, 5, 0)))
    run(earth, 0.25)
    ragdoll.set_pose(start @ matrix((0, 5, 0)))
    run(earth, 0.25)
    assert linear(ragdoll.bodies["hips"]) == near((0, -G * 0.5, 0), 0.01)


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        (lambda m: m[1:], ValidationError, "matrices"),
        (lambda m: m[:, :3], ValidationError, "matrices"),
        (lambda m: m * math.nan, ValidationError, "matrices"),
        (lambda m: m.transpose(0, 2, 1), ValidationError, r"transpose\(0, 2, 1\)"),
        (lambda m: m @ matrix(scale=1.1), ValidationError, r"hips.*scale it by \(1.1, "),
        (lambda m: m @ np.diag((-1, 1, 1, 1)), ValidationError, "scale it by"),
        (lambda m: m @ matrix(scale=0), ValidationError, "scale it by"),
        (lambda m: m + np.diag((1e14,), -3), ValidationError, "position"),
        (lambda m: "idle", TypeError, "matrices"),
        (lambda m: None, TypeError, "matrices"),
    ],
)
def test_a_bad_pose_is_refused_and_moves_nothing(ragdoll, maybe_prepare, change, error, words):
    maybe_prepare()
    before = state(ragdoll.bodies.values())
    with pytest.raises(error, match=f"figure.glb.*{words}"):
        ragdoll.set_pose(change(ragdoll.get_skin_matrices() @ matrix((1, 0, 0))))
    assert state(ragdoll.bodies.values()) == before


def test_matrices_cost_no_python_for_each_bone(earth, path, ragdoll):
    work = []
    for one in load_ragdoll(path, bones=["hips", "chest"]), ragdoll:
        later(earth, one)
        earth.step()
        work.append(count_work(one.get_skin_matrices))
    assert work[0] == work[1]


def test_a_clone_has_bodies_of_its_own_and_falls_alike(earth, make_world, ragdoll, maybe_prepare):
    maybe_prepare()
    start, other = ragdoll.get_skin_matrices(), make_world()
    floor()
    near_by, elsewhere = ragdoll.clone(), ragdoll.clone(world=other)
    near_by.set_pose(start @ matrix((9, 0, 0)))
    assert ragdoll.get_skin_matrices().tobytes() == start.tobytes()
    for world in earth, other:
        run(world, 0.6)
    for twin, shift in (near_by, 9), (elsewhere, 0):
        assert (type(twin), twin.bone_names) == (Ragdoll, ragdoll.bone_names)
        assert (*twin.bodies.values(), *twin.joints.values()) == twin.children
        expected = ragdoll.get_skin_matrices() @ matrix((shift, 0, 0))
        assert twin.get_skin_matrices() == near(expected, 0.02)


def test_a_clone_leaves_out_a_limb_that_was_moved_away(ragdoll):
    head = ragdoll.bodies["head"]
    Scene().attach(head)
    twin, place = ragdoll.clone(), head.world_position
    twin.set_pose(twin.get_skin_matrices() @ matrix((9, 0, 0)))
    assert ("head" in twin.bodies, head.world_position) == (False, place)
    twin.dispose()
    assert not head.disposed


def test_dispose_takes_all_of_it(earth, ragdoll, maybe_prepare):
    maybe_prepare()
    pose = ragdoll.get_skin_matrices()
    ragdoll.dispose()
    assert (len(earth.bodies), earth.joints, ragdoll.bodies, ragdoll.joints) == (1, (), {}, {})
    for call in ragdoll.get_skin_matrices, lambda: ragdoll.set_pose(pose):
        with pytest.raises(StateError, match=r"figure.glb.*disposed"):
            call()


def test_the_skin_of_a_disposed_limb_rides_on_the_one_above(earth, ragdoll):
    later(earth, ragdoll)
    ragdoll.bodies["forearm.L"].dispose()
    later(earth, ragdoll)
    assert set(LIMBS) - set(ragdoll.bodies) == {"forearm.L"}
    assert set(LIMBS) - set(ragdoll.joints) == {"forearm.L", "hips"}
    for name in "forearm.L", "finger.L":
        assert of_bone(ragdoll, name) == near(of_bone(ragdoll, "arm.L"), 1e-5)
    earth.dispose()
    with pytest.raises(StateError, match="disposed"):
        ragdoll.get_skin_matrices()


def test_it_waits_disabled_until_it_is_posed(earth, ragdoll):
    ragdoll.set_enabled(False)
    pose = ragdoll.get_skin_matrices() @ matrix((0, 9, 0))
    run(earth, 0.5)
    ragdoll.set_pose(pose)
    ragdoll.set_enabled(True)
    earth.step(61)  # with no time banked, it is drawn as it was a step ago
    assert ragdoll.get_skin_matrices() == near(pose @ matrix((0, -G / 2, 0)), 0.03)


def test_reset_and_restore_repeat_its_fall(earth, ragdoll):
    first = later(earth, ragdoll)
    saved = earth.snapshot()
    second = later(earth, ragdoll)
    earth.restore(saved)
    assert later(earth, ragdoll) == second != first
    earth.reset()
    assert later(earth, ragdoll) == first


def test_restore_disposes_a_later_one(earth, path):
    saved = earth.snapshot()
    ragdoll = load_ragdoll(path)
    later(earth, ragdoll)
    earth.restore(saved)
    load_ragdoll(path)  # which gets the same ids
    with pytest.raises(StateError, match="disposed"):
        ragdoll.get_skin_matrices()


@pytest.mark.parametrize("lost", [None, "hips", "head"])
def test_a_saved_world_needs_no_file_and_goes_on_alike(earth, ragdoll, path, tmp_path, lost):
    later(earth, ragdoll)
    if lost:
        ragdoll.bodies[lost].dispose()
    path.unlink()
    earth.save(tmp_path / "game.world")
    with load_world(tmp_path / "game.world") as loaded:
        twin = loaded.find("figure.glb")
        assert (type(twin), twin.bone_names) == (Ragdoll, ragdoll.bone_names)
        assert twin.bodies == {name: loaded.get(x.id) for name, x in ragdoll.bodies.items()}
        assert twin.joints == {name: loaded.get(x.id) for name, x in ragdoll.joints.items()}
        assert later(loaded, twin) == later(earth, ragdoll)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_its_world_goes_on_alike(earth, ragdoll, duplicate):
    later(earth, ragdoll)
    world, twin = duplicate((earth, ragdoll))
    with world:
        assert later(world, twin) == later(earth, ragdoll)


@pytest.mark.parametrize("lost", ["head", "figure.glb"])
def test_end_play_makes_it_whole_and_editable(earth, ragdoll, lost):
    start, bodies, joints = ragdoll.get_skin_matrices(), ragdoll.bodies, ragdoll.joints
    earth.begin_play()
    first = later(earth, ragdoll)
    earth.find(lost).dispose()
    if lost == "head":
        later(earth, ragdoll)
    earth.end_play()
    assert (ragdoll.bodies, ragdoll.joints) == (bodies, joints)

    earth.begin_play()
    assert later(earth, ragdoll) == first
    earth.end_play()
    ragdoll.position += (3, 0, 0)
    assert ragdoll.get_skin_matrices() == near(start @ matrix((3, 0, 0)), 1e-5)


def test_gltf_holds_its_bodies_and_joints(earth, ragdoll, reload):
    with pytest.warns(PhysicsWarning) as caught:
        _, world = reload(ragdoll)
    assert any("skin" in str(warning.message) for warning in caught)
    masses = {name: pytest.approx(body.mass) for name, body in ragdoll.bodies.items()}
    assert {body.name: body.mass for body in world.bodies} == masses
    assert {joint.body1.name for joint in world.joints} == set(ragdoll.joints)
