"""Robots from example-robot-data under position control at 1/240 s, and many worlds of them.

Each engine reads the same URDF, with Z up. Nothing sleeps, and links do not collide with each
other, as is PyBullet's default. `error_mrad` is how far the worst joint is from its target.
"""

import re
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from benchmarks.engines import OURS
from benchmarks.measurements import Figures, Trial

DT, GRAVITY = 1 / 240, (0, 0, -9.81)
_ROUNDS, _STEPS = 10, 240
_WORLDS, _FRAME_SKIP, _FRAMES = 64, 4, 3


class Robot(NamedTuple):
    file: str
    pose: dict[str, float]
    stiffness: float
    damping: float
    height: float | None  # of a floating base above the floor


_ARM_POSE = 0, -0.785, 0, -2.356, 0, 1.571, 0.785
PANDA = Robot(
    "panda.urdf", {f"panda_joint{at}": q for at, q in enumerate(_ARM_POSE, 1)}, 4000, 200, None
)
SOLO12 = Robot(
    "solo12.urdf",
    {
        f"{leg}_{joint}": angle * (1 if leg[0] == "F" else -1)
        for leg in ("FL", "FR", "HL", "HR")
        for joint, angle in (("HAA", 0), ("HFE", 0.8), ("KFE", -1.6))
    },
    20,
    0.3,
    0.24,
)


def holding(robot: Robot) -> Callable[[Trial], Figures]:
    """The step of one robot that holds its pose, with a Python call for each."""

    def measure(trial: Trial) -> Figures:
        engines = {OURS: _drawcall, "pybullet": _pybullet, "mujoco": _mujoco}
        if trial.engine_name not in engines:
            raise NotImplementedError("it has no adapter for robots")
        return engines[trial.engine_name](robot)

    return measure


def many_worlds(trial: Trial) -> Figures:
    """A frame of 64 standing Solo12, each in its own world, by step_worlds."""
    if trial.engine_name != OURS:
        raise NotImplementedError("it is a call of this library's")
    from drawcall_physics import step_worlds

    original = _loaded(SOLO12, False)
    original.world.step(_STEPS)
    worlds = [_world(SOLO12) for _ in range(_WORLDS)]
    for world in worlds:
        original.clone(world=world)
    step_worlds(worlds, _FRAME_SKIP * _FRAMES)
    threads = {"one_thread_ms": 1, "two_threads_ms": 2}
    figures = dict.fromkeys(threads, float("inf"))
    for name, count in [*threads.items()] * _ROUNDS:
        began = perf_counter()
        for _ in range(_FRAMES):
            step_worlds(worlds, _FRAME_SKIP, threads=count)
        figures[name] = min(figures[name], (perf_counter() - began) * 1e3 / _FRAMES)
    return figures


def _path(robot: Robot) -> Path:
    try:
        files: Any = metadata.files("example-robot-data")
    except metadata.PackageNotFoundError:
        raise NotImplementedError("example-robot-data is not installed") from None
    return next(Path(file.locate()) for file in files if file.name == robot.file)


def _step_us(step: Callable[[], object]) -> float:
    """The best round's. In the first one, the robot settles."""
    times = []
    for _ in range(1 + _ROUNDS):
        began = perf_counter()
        for _ in range(_STEPS):
            step()
        times.append((perf_counter() - began) * 1e6 / _STEPS)
    return min(times[1:])


def _quality(robot: Robot, positions: Any, height: float) -> Figures:
    errors = (abs(q - goal) for q, goal in zip(positions, robot.pose.values(), strict=True))
    return {"error_mrad": 1e3 * float(max(errors)), "base_height": float(height)}


def _world(robot: Robot) -> Any:
    from drawcall_physics import PlaneCollider, RigidBody
    from drawcall_rapier import setup_world

    world = setup_world(gravity=GRAVITY, fixed_delta=DT, sleep=False, threads=1)
    if robot.height:
        RigidBody(type="static", quaternion=(1, 0, 0, 1)).add(PlaneCollider())
    return world


def _loaded(robot: Robot, self_collision: bool) -> Any:
    from drawcall_physics import load_urdf

    tree = load_urdf(
        _path(robot),
        fixed_base=not robot.height,
        self_collision=self_collision,
        world=_world(robot),
        position=(0, 0, robot.height or 0),
    )
    names, angles = list(robot.pose), list(robot.pose.values())
    tree.set_state(positions=angles, joints=names)
    tree.set_gains(stiffness=robot.stiffness, damping=robot.damping, joints=names)
    tree.set_targets(positions=angles, joints=names)
    return tree


def _drawcall(robot: Robot) -> Figures:
    tree = _loaded(robot, False)
    step = _step_us(tree.world.step)
    substeps = tree.world.stats.solver_iterations
    return {
        "step_us": step,
        **_quality(robot, tree.get_positions(list(robot.pose)), tree.root.world_position.z),
        "substeps": substeps,
        "substep_us": step / substeps,
        "self_colliding_step_us": _step_us(_loaded(robot, True).world.step),
    }


def _pybullet(robot: Robot) -> Figures:
    """Its position motors are constraints, which take no stiffness."""
    import pybullet as p

    p.connect(p.DIRECT)
    p.setGravity(*GRAVITY)
    p.setTimeStep(DT)
    if robot.height:
        p.createMultiBody(0, p.createCollisionShape(p.GEOM_PLANE))
    body = p.loadURDF(
        str(_path(robot)),
        (0, 0, robot.height or 0),
        useFixedBase=not robot.height,
        flags=p.URDF_USE_INERTIA_FROM_FILE | p.URDF_IGNORE_VISUAL_SHAPES,
    )
    infos = [p.getJointInfo(body, index) for index in range(p.getNumJoints(body))]
    joints = {info[1].decode(): (info[0], info[10]) for info in infos}
    for name, angle in robot.pose.items():
        index, effort = joints[name]
        p.resetJointState(body, index, angle)
        p.setJointMotorControl2(body, index, p.POSITION_CONTROL, angle, force=effort)
    step = _step_us(p.stepSimulation)
    positions = [p.getJointState(body, joints[name][0])[0] for name in robot.pose]
    height = p.getBasePositionAndOrientation(body)[0][2] if robot.height else 0
    return {"step_us": step, **_quality(robot, positions, height)}


def _mujoco(robot: Robot) -> Figures:
    import mujoco

    path = _path(robot)
    share = next(folder for folder in path.parents if folder.name == "example-robot-data").parent
    text = re.sub(r"(?s)<visual.*?</visual>", "", path.read_text("utf-8"))
    spec = mujoco.MjSpec.from_string(text.replace("package://", f"{share.as_posix()}/"))
    spec.strippath, spec.compiler.balanceinertia = False, True
    spec.option.timestep, spec.option.gravity = DT, GRAVITY
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for geom in spec.geoms:
        geom.conaffinity = 0
    if robot.height:
        base = spec.worldbody.first_body()
        base.pos = 0, 0, robot.height
        base.add_freejoint()
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    for name in robot.pose:
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=robot.stiffness, kv=robot.damping)
    model = spec.compile()
    data = mujoco.MjData(model)
    data.ctrl = list(robot.pose.values())
    for name, angle in robot.pose.items():
        data.joint(name).qpos = angle
    step = _step_us(lambda: mujoco.mj_step(model, data))
    positions = [data.joint(name).qpos[0] for name in robot.pose]
    return {"step_us": step, **_quality(robot, positions, data.qpos[2] if robot.height else 0)}
