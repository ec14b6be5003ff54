"""Articulations for tests: simple ones by hand, and random ones with a twin in Pinocchio."""

import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

from drawcall_physics import (
    Articulation,
    BoxCollider,
    FixedJoint,
    Pose,
    PrismaticJoint,
    RevoluteJoint,
    RigidBody,
    SphericalJoint,
)


def pendulum(count=1, length=1.0, mass=1.0, width=0.05, height=0.0, **joint):
    """Rods along +X from a hinge about Z at (0, height, 0), which is on the world."""
    robot, above = Articulation(name="pendulum"), None
    for index in range(count):
        rod = RigidBody(name=f"rod{index}", mass=mass, position=((index + 0.5) * length, height, 0))
        rod.add(BoxCollider((length, width, width)))
        pivot = index * length, height, 0
        robot.add(
            rod, RevoluteJoint(above, rod, axis="z", name=f"hinge{index}", position=pivot, **joint)
        )
        above = rod
    return robot


def carriage(mass=1.0, axis="x", size=(0.2, 0.2, 0.2), position=(0, 0, 0), **joint):
    """A box on a slider, which is on the world."""
    body = RigidBody(name="carriage", mass=mass, position=position).add(BoxCollider(size))
    return Articulation().add(body, PrismaticJoint(None, body, axis=axis, name="rail", **joint))


def rod_inertia(length=1.0, mass=1.0, width=0.05):
    """About the hinge at its end."""
    return mass * (length**2 / 3 + width**2 / 12)


def center_of_mass(robot):
    links = robot.links.values()
    masses = np.array([link.mass for link in links])
    return masses @ np.array([link.world_center_of_mass for link in links]) / masses.sum()


class Twins:
    """A random tree without colliders, built both here and in Pinocchio.

    `order` has the index of Pinocchio's velocity for each of our hinges and sliders.
    """

    def __init__(self, rng, count=6, floats=False, size=0.3):
        self.rng, self.floats = rng, floats
        self.model = pin.Model()
        self.robot = Articulation(name="twin")
        parents = [0, *(int(rng.integers(max(0, at - 2), at)) for at in range(1, count + 1))]
        base = pin.SE3(Rotation.random(None, rng).as_matrix(), rng.normal(size=3))
        self.base = base
        root = self._link("base", base, size, "dynamic" if floats else "static")
        top = (
            self.model.addJoint(0, pin.JointModelFreeFlyer(), pin.SE3.Identity(), "root")
            if floats
            else 0
        )
        self.frames = {0: (top, pin.SE3.Identity() if floats else base)}
        self._weigh(0, root)
        links, poses, self.order = {0: root}, {0: base}, {}

        def grow(parent):  # depth first, as Pinocchio wants
            for at in (at for at in range(1, count + 1) if parents[at] == parent):
                offset = pin.SE3(Rotation.random(None, rng).as_matrix(), size * rng.normal(size=3))
                poses[at] = poses[parent] * offset
                links[at] = self._link(f"link{at}", poses[at], size, "dynamic")
                self._join(at, parent, offset, links)
                self._weigh(at, links[at])
                grow(at)

        grow(0)
        self.names = {at: link.name for at, link in links.items()}
        self.model.gravity.linear = np.array(self.robot.world.gravity)
        self.data = self.model.createData()

    def _link(self, name, pose, size, type):
        rng, mass = self.rng, self.rng.uniform(0.2, 3)
        link = RigidBody(
            name=name,
            type=type,
            mass=mass,
            center_of_mass=size * rng.uniform(-0.5, 0.5, 3),
            inertia=mass * size**2 * rng.uniform(0.1, 0.2, 3),
            principal_axes=Rotation.random(None, rng).as_quat(),
            position=pose.translation,
            quaternion=Rotation.from_matrix(pose.rotation).as_quat(),
        )
        self.robot.add(link)
        return link

    def _join(self, at, parent, offset, links):
        axis = Rotation.random(None, self.rng).apply((1, 0, 0))
        kind = (
            RevoluteJoint
            if at == 1
            else self.rng.choice([RevoluteJoint] * 3 + [PrismaticJoint, FixedJoint])
        )
        frame = Pose(offset.translation, Rotation.from_matrix(offset.rotation).as_quat())
        options = {"frame0": frame, "name": f"joint{at}"} | (
            {} if kind is FixedJoint else {"axis": axis}
        )
        joint = kind(links[parent], links[at], **options)
        self.robot.add(joint)
        above, placement = self.frames[parent]
        if kind is FixedJoint:
            self.frames[at] = above, placement * offset
            return
        twin = (
            pin.JointModelRevoluteUnaligned
            if kind is RevoluteJoint
            else pin.JointModelPrismaticUnaligned
        )
        index = self.model.addJoint(above, twin(axis), placement * offset, joint.name)
        self.frames[at] = index, pin.SE3.Identity()
        joint.set_dynamics(armature=self.rng.uniform(0, 0.01))
        self.model.armature[-1] = joint.armature

    def _weigh(self, at, link):
        own, (joint, placement) = link.get_mass_properties(), self.frames[at]
        axes = Rotation.from_quat(np.array(own.principal_axes)).as_matrix()
        tensor = axes @ np.diag(np.array(own.inertia)) @ axes.T
        inertia = pin.Inertia(own.mass, np.array(own.center_of_mass), tensor)
        self.model.appendBodyToJoint(joint, inertia, placement)

    def configuration(self, positions):
        base = pin.SE3ToXYZQUAT(self.base) if self.floats else ()
        return np.concatenate((base, positions))

    def from_ours(self):
        """The matrix from our velocities to Pinocchio's, whose base's are local, at its origin."""
        matrix = np.identity(self.model.nv)
        if self.floats:
            center, back = (
                np.array(self.robot.root.get_mass_properties().center_of_mass),
                self.base.rotation.T,
            )
            matrix[:3, :3] = matrix[3:6, 3:6] = back
            matrix[:3, 3:6] = pin.skew(center) @ back
        return matrix

    def accelerations(self, velocities, ours):
        """Pinocchio's, for ours."""
        theirs = self.from_ours() @ ours
        if self.floats:
            theirs[:3] -= self.base.rotation.T @ np.cross(velocities[3:6], velocities[:3])
        return theirs

    def jacobian(self, at, point, positions):
        joint, placement = self.frames[at]
        pin.computeJointJacobians(self.model, self.data, self.configuration(positions))
        frame = placement * pin.SE3(np.identity(3), np.array(point))
        theirs = pin.getFrameJacobian(self.model, self.data, joint, frame, pin.LOCAL_WORLD_ALIGNED)
        return theirs.reshape(6, -1) @ self.from_ours()

    def pose(self, at, positions):
        pin.forwardKinematics(self.model, self.data, self.configuration(positions))
        joint, placement = self.frames[at]
        return self.data.oMi[joint] * placement


BASES = "world", "static", "floating"


def crane(base="static", prefix="", **options):
    """One of each kind of joint: a hinged boom, a trolley on that, a hook on a ball, and a load.

    Its coordinates are "luff" and "travel". The boom is 2 m above the articulation's origin.
    """
    robot, world = Articulation(**{"name": "crane"} | options), options.get("world")

    def link(name, size, position, **more):
        body = RigidBody(name=prefix + name, position=position, world=world, **{"mass": 1} | more)
        return body.add(BoxCollider(size))

    tower = None
    if base != "world":
        type = "static" if base == "static" else "dynamic"
        robot.add(tower := link("tower", (1, 1.8, 1), (0, 0.9, 0), type=type, mass=200))
    boom = link("boom", (1.6, 0.1, 0.1), (1, 2, 0))
    trolley = link("trolley", (0.2, 0.1, 0.2), (1.4, 1.85, 0))
    hook = link("hook", (0.1, 0.3, 0.1), (1.4, 1.55, 0))
    load = link("load", (0.3, 0.2, 0.2), (1.45, 1.25, 0.05))
    return robot.add(
        *(boom, trolley, hook, load),
        RevoluteJoint(tower, boom, axis="z", limits=(-0.6, 1), name="luff", position=(0, 2, 0)),
        PrismaticJoint(boom, trolley, axis="x", limits=(-0.3, 0.3), name="travel"),
        SphericalJoint(trolley, hook, name="swivel", position=(1.4, 1.75, 0)),
        FixedJoint(hook, load, name="lashing"),
    )
