"""RobotEnv and RobotVectorEnv, on a carriage whose motion is known."""

import math
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from robots import carriage, pendulum
from support import ZERO, ball, box, floor, near
from sweeps import sweep

from drawcall_physics import (
    BoxGeometry,
    DepthCamera,
    DistanceJoint,
    Group,
    Mesh,
    StateError,
    ValidationError,
    get_default_world,
)
from drawcall_rapier import setup_world
from drawcall_rapier.gym import RobotEnv, RobotVectorEnv

MASS, FORCE, SPEED, LIMITS = 2, 6, 1.5, (-3, 5)


def slider(world):
    robot = carriage(MASS, limits=LIMITS)
    robot.set_gains(stiffness=50, damping=20, max_force=FORCE)
    robot.joints["rail"].set_dynamics(velocity_limit=SPEED)
    return robot


def swinger(world):
    floor()
    robot = pendulum(2, height=1.5)
    robot.set_gains(max_force=20)
    return robot


def position(batch, actions=None):
    return batch.get_positions()[:, 0]


def scatter(robot, rng):
    robot.set_state(positions=rng.uniform(-0.5, 0.5, len(robot.joint_names)))


@pytest.fixture
def make():
    """A RobotEnv, or with a count a RobotVectorEnv, which is closed afterwards."""
    made = []

    def make(count=None, build=slider, **options):
        kind, arguments = (RobotEnv, ()) if count is None else (RobotVectorEnv, (count,))
        made.append(kind(*arguments, build, **{"reward": position} | options))
        return made[-1]

    yield make
    for env in made:
        env.close()


@pytest.mark.parametrize("control", ["effort", "velocity", "position"])
def test_it_passes_gymnasiums_checks(opengl, control):
    options = {"build": slider, "reward": position, "start": scatter, "control": control}
    spec = gymnasium.envs.registration.EnvSpec("Slider-v0", RobotEnv, kwargs=options)
    with gymnasium.make(spec, render_mode="rgb_array") as env:
        check_env(env.unwrapped)


@sweep(5)
def test_effort_holds_for_the_frame(make, draw):
    action, skip, delta = draw(0.5, -1, 1), draw.count(4, 1, 9), draw(1 / 60, 0.002, 0.02)
    env = make(frame_skip=skip, fixed_delta=delta)
    first, info = env.reset()
    assert (first.tolist(), first.dtype, info) == ([0, 0], np.float32, {})
    observation, reward, *rest = env.step([action])
    assert observation[1] == pytest.approx(action * FORCE / MASS * skip * delta, rel=1e-4)
    assert (reward, rest) == (near(observation[0], 1e-7), [False, False, {}])
    assert env.world.step_count == skip


@pytest.mark.parametrize(
    ("control", "action", "column", "expected"),
    [
        ("velocity", -0.2, 1, -0.2 * SPEED),
        ("velocity", 0.3, 1, 0.3 * SPEED),
        ("position", 0, 0, 1),
        ("position", -0.5, 0, -1),
        ("position", 0.25, 0, 2),
    ],
)
def test_actions_span_the_limits(make, control, action, column, expected):
    env = make(control=control, frame_skip=300)
    env.reset()
    assert env.step([action])[0][column] == near(expected, 0.005)


def test_actions_are_clipped_also_for_the_reward(make):
    envs = make(4, reward=lambda batch, actions: actions[:, 0])
    envs.reset()
    observations, rewards, *_ = envs.step([[1], [7], [math.inf], [-3]])
    assert rewards.tolist() == [1, 1, 1, -1]
    assert observations[:, 1] == near(rewards * FORCE / MASS * 4 / 60, 1e-5)


def test_joints_pick_and_order_the_actions_and_the_rest_keep_their_targets(make):
    def build(world):
        robot = pendulum(3)
        robot.set_gains(max_force=(1, 2, 3))
        robot.set_targets(efforts=0.5, joints=["hinge1"])
        return robot

    env = make(build=build, joints=iter(["hinge2", "hinge0"]))
    assert (env.action_space.shape, env.observation_space.shape) == ((2,), (6,))
    env.reset()
    env.step([0.5, -0.25])
    assert env.robot.get_efforts() == near([-0.25, 0.5, 1.5], 1e-6)
    env.reset()
    assert env.robot.get_efforts() == near([0, 0.5, 0], 1e-6)


def test_episode_plays_as_the_built_world_does(make, make_world):
    def build(world):
        robot = swinger(world)
        DistanceJoint(None, ball(0.2, position=(2, 3, 0)), position=(1, 3, 0))
        Group(position=(1.5, 0, 0)).add(box((0.4, 0.4, 0.4), position=(0, 0.2, 0)))
        return robot

    env, world = make(build=build), make_world()
    build(world).set_targets(efforts=(5, -10))
    world.step(80)
    for _ in range(2):
        env.reset()
        for _ in range(20):
            env.step([0.25, -0.5])
        assert env.world.checksum() == world.checksum()


def test_what_start_makes_lasts_one_episode(make, void):
    def start(robot, rng):
        assert get_default_world() is robot.world
        Group().add(ball(position=(0, 9, 0)))

    env = make(start=start)
    for _ in range(3):
        env.reset()
        env.step([1])
        assert (len(env.world.bodies), len(env.scene.children)) == (2, 2)
    assert (get_default_world(), void.bodies) == (void, ())


def test_episode_ends_when_terminated_says_so_or_at_max_steps(make):
    env = make(terminated=lambda batch: position(batch) > 0.05, max_steps=4)
    env.reset()  # at 3 m/s², it passes 0.05 m after 0.18 s
    assert [env.step([1])[2:4] for _ in range(3)] == [(False, False)] * 2 + [(True, False)]
    env.reset()
    assert [env.step([0])[2:4] for _ in range(4)] == [(False, False)] * 3 + [(False, True)]


@sweep(3)
def test_world_i_equals_an_env_seeded_s_plus_i_through_its_resets(make, draw):
    def observe(batch):
        return np.hstack((batch.get_positions(), batch.get_contact_forces()[:, 1]))

    def start(robot, rng):
        """Every other episode is terminated, at a random time before it would be truncated."""
        scatter(robot, rng)
        robot.deadline = rng.uniform(0, 0.5) if getattr(robot, "deadline", 0) > 1 else math.inf

    options = {"build": swinger, "start": start, "max_steps": 9, "observe": observe}
    options["terminated"] = lambda batch: [x.world.time > x.deadline for x in batch.articulations]
    seed, envs = draw.count(7, 0, 10**9), make(4, threads=draw.count(None, 1, 3), **options)
    singles, ended, endings = [make(**options) for _ in range(4)], [False] * 4, set()

    expected = [env.reset(seed=seed + index)[0] for index, env in enumerate(singles)]
    assert (envs.reset(seed=seed)[0] == expected).all()
    for _ in range(40):
        actions = draw.rng.uniform(-1, 1, (4, 2))
        results = envs.step(actions)[:4]
        assert results[0] in envs.observation_space
        for index, env in enumerate(singles):
            own = (env.reset()[0], 0, False, False) if ended[index] else env.step(actions[index])
            assert [rows[index].tolist() for rows in results] == [own[0].tolist(), *own[1:4]]
            assert envs.worlds[index].checksum() == env.world.checksum()
            ended[index] = own[2] or own[3]
            endings.add(own[2:4])
    assert endings >= {(True, False), (False, True)}


def test_vector_env_takes_a_list_of_seeds_and_a_mask(make):
    envs = make(3, start=scatter)
    first = envs.reset(seed=5)[0]
    assert (envs.reset(seed=[7, 6, 5])[0] == first[::-1]).all()
    moved = envs.step(np.ones((3, 1)))[0]
    mask = np.array([True, False, False])
    assert (envs.reset(seed=5, options={"reset_mask": mask})[0] == [first[0], *moved[1:]]).all()


def test_gymnasiums_wrapper_counts_its_episodes(make):
    envs = RecordEpisodeStatistics(make(2, max_steps=3, reward=lambda batch, actions: actions))
    envs.reset()
    infos = [envs.step([[1], [0.5]])[4] for _ in range(7)]
    assert [index for index, info in enumerate(infos) if info] == [2, 6]
    assert infos[6]["episode"]["r"].tolist() == [3, 1.5]


def test_observation_may_be_a_picture(make):
    def build(world):
        robot = slider(world)
        box((99, 99, 1), type="static", position=(0, 0, -3.5))
        robot.links["carriage"].add(DepthCamera((4, 3), name="eye"))
        return robot

    envs = make(2, build=build, observe=lambda batch: batch.read("eye"))
    assert envs.single_observation_space.shape == (3, 4)
    assert envs.reset()[0] == near(np.full((2, 3, 4), 3), 1e-5)


def test_pictures_show_each_world_with_all_its_trees(opengl, make):
    def build(world):
        robot = slider(world)
        robot.links["carriage"].add(Mesh(BoxGeometry(), color="#f00"))
        ball(type="static", position=(2, 0, 0)).add(Mesh(BoxGeometry(), color="#00f"))
        return robot

    def where(channel, picture):
        return np.argwhere(picture[..., channel] > 2.0 * picture[..., 1] + 50)[:, 1].mean()

    envs = make(2, build=build, render_mode="rgb_array", gravity=ZERO, frame_skip=30)
    envs.reset()
    envs.step([[0], [-1]])
    still, moved = envs.render()
    assert (still.shape, still.dtype, envs.metadata["render_fps"]) == ((480, 640, 3), np.uint8, 2)
    assert where(0, still) < where(2, still)
    assert where(2, moved) - where(0, moved) > where(2, still) - where(0, still)
    assert make().render() is None


@pytest.mark.parametrize("count", [None, 2])
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"build": lambda world: carriage()}, ValidationError, "rail: .*max_force"),
        ({"build": swinger, "control": "velocity"}, ValidationError, "hinge0: .*velocity_limit"),
        ({"build": swinger, "control": "position"}, ValidationError, "hinge0: .*set_limits"),
        (
            {"build": lambda world: carriage(limits=LIMITS), "control": "position"},
            ValidationError,
            "rail: .*stiffness",
        ),
        ({"build": lambda world: None}, TypeError, "what build returns"),
        ({"build": lambda world: slider(setup_world())}, ValidationError, "setup_world"),
        ({"control": "torque"}, ValidationError, "control"),
        ({"joints": ["nail"]}, ValidationError, "'rail'"),
        ({"joints": []}, ValidationError, "no coordinate"),
        ({"frame_skip": 0}, ValidationError, "frame_skip"),
        ({"max_steps": 1.5}, TypeError, "max_steps"),
        ({"render_mode": "human"}, ValidationError, "render_mode"),
        ({"reward": None}, TypeError, "reward"),
        ({"observe": position}, ValidationError, "a row for each world"),
        ({"observe": lambda batch: {}}, TypeError, "array of numbers"),
        ({"gravty": ZERO}, TypeError, "gravty"),
    ],
)
def test_bad_task_is_refused_and_leaves_no_world(make, count, options, error, words):
    worlds, build = [], options.get("build", slider)
    with pytest.raises(error, match=words):
        make(count, **options | {"build": lambda world: worlds.append(world) or build(world)})
    assert all(world.disposed for world in worlds)
    if "setup_world" in words:
        get_default_world().dispose()


@pytest.mark.parametrize("count", [None, 2])
def test_bad_call_is_refused(make, count):
    env = make(count)
    action = env.action_space.sample()
    with pytest.raises(StateError, match=r"reset\(\) before"):
        env.step(action)
    with pytest.raises(ValidationError, match="no option 'level'"):
        env.reset(options={"level": 2})
    env.reset()
    for bad, words in (action * math.nan, "finite"), (np.ones((3, 3)), "shape"):
        with pytest.raises(ValidationError, match=words):
            env.step(bad)
    env.close()
    with pytest.raises(StateError, match="closed"):
        env.step(action)

    env = make(count, reward=lambda batch, actions: actions.sum())
    env.reset()
    with pytest.raises(ValidationError, match="reward must give a value for each world"):
        env.step(action)


def test_missing_gymnasium_is_explained():
    code = "import sys; sys.modules['gymnasium'] = None; import drawcall_rapier.gym"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install "drawcall-physics[gym]"' in result.stderr


@pytest.mark.parametrize("collide", [False, True])
def test_plain_nodes_that_start_adds_last_one_episode(make, collide):
    def start(robot, rng):
        robot.parent.add(Group().add(Mesh(BoxGeometry())))
        robot.add(Group())
        robot.ground.add(Mesh(BoxGeometry(), position=(9, 9, 9), collide=collide))

    def build(world):
        robot = slider(world)
        robot.ground = box(type="static", position=(0, -9, 0))
        return robot

    env, counts = make(build=build, start=start), set()
    env.scene.add(own := Group())
    for _ in range(3):
        env.reset()
        env.step([1])
        counts.add((len(list(env.scene.traverse())), env.world.checksum()))
    assert (len(counts), own.parent) == (1, env.scene)


def test_what_was_built_stays_when_start_puts_it_in_a_group(make):
    def build(world):
        robot = slider(world)
        return robot.add(Group(name="marker"))

    env = make(build=build, start=lambda robot, rng: robot.add(Group().add(robot.find("marker"))))
    for _ in range(5):
        env.reset()
    assert env.robot.find("marker").parent.parent is env.robot
    assert sum(type(node) is Group for node in env.robot.traverse()) <= 3


def test_info_is_filled_for_one_world_and_for_many(make):
    def info(batch):
        return {"is_success": position(batch) > 0, "state": batch.get_positions()}

    env, envs = make(info=info), make(2, info=info)
    assert env.reset()[1]["is_success"] is False
    observation, *_, own = env.step([1])
    assert (own["is_success"], own["state"]) == (True, near(observation[:1], 1e-6))

    assert envs.reset()[1]["is_success"].tolist() == [False, False]
    infos = envs.step([[1], [-1]])[4]
    assert (infos["is_success"].tolist(), infos["state"].shape) == ([True, False], (2, 1))
    assert infos["_is_success"].all()


@pytest.mark.parametrize(("count", "name"), [(None, "RobotEnv"), (2, "RobotVectorEnv")])
def test_mistakes_name_what_was_called(make, count, name):
    with pytest.raises(TypeError, match=rf"^{name}\(\) takes no keyword 'infos'"):
        make(count, infos=None)
    with pytest.raises(TypeError, match="what info returns"):
        make(count, info=position).reset()
    with pytest.raises(ValidationError, match="info must give 'done' a value or a row for each"):
        make(count, info=lambda batch: {"done": True}).reset()
    env = make(count)
    env.reset()
    with pytest.raises(ValidationError, match="must be finite, but row 0"):
        env.step(env.action_space.sample() * math.nan)
