"""Robot files for tests: those of two packages, small ones of our own, and their judges."""

import warnings
from importlib.metadata import distribution
from pathlib import Path

import mujoco
import numpy as np
import pinocchio as pin
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from drawcall_physics import PhysicsWarning, load_urdf

ROBOTS = Path(
    distribution("example-robot-data").locate_file("cmeel.prefix/share/example-robot-data/robots")
)
GYMNASIUM = Path(distribution("gymnasium").locate_file("gymnasium/envs/mujoco/assets"))
PANDA = ROBOTS / "panda_description/urdf/panda.urdf"
SOLO = ROBOTS / "solo_description/robots/solo12.urdf"
Z_DOWN = (0, 0, -9.81)

INERTIAL = """<inertial><mass value="2"/>
<inertia ixx="0.1" ixy="0" ixz="0" iyy="0.2" iyz="0" izz="0.25"/></inertial>"""
LIMIT = '<limit lower="-1" upper="2" effort="30" velocity="4"/>'


def link(name, inner="", inertial=INERTIAL):
    return f'<link name="{name}">{inertial}{inner}</link>\n'


def joint(name, parent, child, inner=LIMIT, type="revolute"):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{type}">{ends}{inner}</joint>\n'


def shape(tag, geometry, inner=""):
    return f"<{tag}><geometry>{geometry}</geometry>{inner}</{tag}>"


def urdf(*elements):
    return f'<?xml version="1.0"?>\n<robot name="bot">\n{"".join(elements)}</robot>\n'


def arm(inner="", hinge=LIMIT, **options):
    """A link named "arm" on a hinge, below one named "base"."""
    return urdf(link("base"), link("arm", inner), joint("hinge", "base", "arm", hinge, **options))


def mjcf(bodies, rest=""):
    head = '<mujoco>\n<compiler angle="radian"/>'
    return f"{head}\n<worldbody>\n{bodies}\n</worldbody>\n{rest}</mujoco>\n"


def written(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def unwarned(load, path, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PhysicsWarning)
        return load(path, **options)


def panda(**options):
    return load_urdf(PANDA, fixed_base=True, **options)


def turn_of(body):
    return Rotation.from_quat(np.array(body.world_pose.quaternion)).as_matrix()


def world_inertia(body):
    """Its mass, its centre, and its tensor about that, in world axes."""
    own = body.get_mass_properties()
    axes = turn_of(body) @ Rotation.from_quat(np.array(own.principal_axes)).as_matrix()
    return own.mass, np.array(body.world_center_of_mass), axes * np.array(own.inertia) @ axes.T


def random_positions(robot, rng):
    return rng.uniform(*robot.limits.clip(-3, 3).T)


class Pinocchio:
    """Its model of a robot's file, on a fixed base, in terms of our coordinates."""

    def __init__(self, path, robot):
        self.model = model = pin.buildModelFromUrdf(str(path))
        self.data, self.robot = model.createData(), robot
        # Its velocities are `fold` times ours, and its positions that plus `offsets`.
        self.fold, self.offsets = np.zeros((model.nv, len(robot.joint_names))), np.zeros(model.nv)
        for name, theirs in zip(list(model.names)[1:], list(model.joints)[1:], strict=True):
            ours, multiplier = robot.joints[name], 1
            while ours.mimic:
                self.offsets[theirs.idx_v] += multiplier * ours.mimic.offset
                ours, multiplier = ours.mimic.leader, multiplier * ours.mimic.multiplier
            self.fold[theirs.idx_v, robot.joint_names.index(ours.name)] = multiplier

    def configuration(self, positions):
        positions = self.fold @ positions + self.offsets
        return pin.integrate(self.model, pin.neutral(self.model), positions)

    def frame(self, name):
        return self.model.getFrameId(name, pin.BODY)

    def pose(self, name, positions):
        pin.framesForwardKinematics(self.model, self.data, self.configuration(positions))
        return self.data.oMf[self.frame(name)].copy()

    def jacobian(self, name, positions):
        at = self.configuration(positions), self.frame(name), pin.LOCAL_WORLD_ALIGNED
        return pin.computeFrameJacobian(self.model, self.data, *at) @ self.fold

    def mass_matrix(self, positions):
        upper = np.triu(pin.crba(self.model, self.data, self.configuration(positions)))
        return self.fold.T @ (upper + np.triu(upper, 1).T) @ self.fold

    def bias(self, positions, velocities):
        state = self.configuration(positions), self.fold @ velocities
        return self.fold.T @ pin.nonLinearEffects(self.model, self.data, *state)

    def velocities_after(self, seconds, positions, efforts):
        """From rest, under constant efforts."""

        def rates(_, state):
            now, velocities = np.split(state, 2)
            free = efforts - self.bias(now, velocities)
            return *velocities, *np.linalg.solve(self.mass_matrix(now), free)

        start = *positions, *np.zeros_like(positions)
        return solve_ivp(rates, (0, seconds), start, rtol=1e-9, atol=1e-12).y[len(positions) :, -1]


class MuJoCo:
    """Its model of a file. `addresses` gives the qpos and the dof of a robot's coordinates."""

    def __init__(self, path):
        handler = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(lambda text: None)  # or it writes a log file
        try:
            self.model = mujoco.MjModel.from_xml_path(str(path))
        finally:
            mujoco.set_mju_user_warning(handler)
        self.data = mujoco.MjData(self.model)

    def names(self, kind, count):
        return [getattr(self.model, kind)(at).name or f"{kind}{at}" for at in range(count)]

    def addresses(self, robot):
        ids = list(map(self.names("joint", self.model.njnt).index, robot.joint_names))
        return self.model.jnt_qposadr[ids], self.model.jnt_dofadr[ids]

    def follow(self, robots):
        for robot in robots:
            self.data.qpos[self.addresses(robot)[0]] = robot.get_positions()
        mujoco.mj_forward(self.model, self.data)

    def run(self, seconds):
        mujoco.mj_step(self.model, self.data, round(seconds / self.model.opt.timestep))
