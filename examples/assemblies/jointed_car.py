"""A car made of joints: springs for suspension, servos for steering and a motor in each wheel."""

import math

from drawcall_physics import (
    BoxGeometry,
    CylinderGeometry,
    GenericJoint,
    Group,
    JointDrive,
    Mesh,
    PhysicsMaterial,
    Quaternion,
    RevoluteJoint,
    RigidBody,
    SphereCollider,
)

WHEEL_RADIUS = 0.35  # m
WHEELBASE = 2.4  # m
TRACK = 1.7  # m
TRAVEL = 0.2  # m, up and down
MAX_STEERING = 0.6  # rad
CORNERS = {
    "front left": (TRACK / 2, WHEELBASE / 2),
    "front right": (-TRACK / 2, WHEELBASE / 2),
    "rear left": (TRACK / 2, -WHEELBASE / 2),
    "rear right": (-TRACK / 2, -WHEELBASE / 2),
}

TYRE = CylinderGeometry(WHEEL_RADIUS, 0.25)
RUBBER = PhysicsMaterial(friction=1.2, friction_combine="max")
SIDEWAYS = Quaternion.from_z_rotation(math.pi / 2)


class JointedCar(Group):
    """A buggy of 560 kg that stands on the group's origin and faces +Z, with its brakes on.

    `chassis` is a body. `struts` join it to the hubs, and `axles` join the hubs to the wheels;
    both are in the order of `CORNERS`.
    """

    def __init__(self, **options) -> None:
        super().__init__(**options)
        self.chassis = RigidBody(name="chassis", mass=400, position=(0, 0.65, 0)).add(
            Mesh(BoxGeometry(1.3, 0.4, 3.2), color="#edae49"),
            Mesh(BoxGeometry(1.1, 0.4, 1.3), color="#3d5a6c", position=(0, 0.4, -0.3)),
        )
        self.add(self.chassis)
        for name, (x, z) in CORNERS.items():
            self._corner(name, (x, WHEEL_RADIUS, z), steers=z > 0)
        self.drive(0)

    @property
    def struts(self) -> list[GenericJoint]:
        return [node for node in self.children if isinstance(node, GenericJoint)]

    @property
    def axles(self) -> list[RevoluteJoint]:
        return [node for node in self.children if isinstance(node, RevoluteJoint)]

    def drive(self, speed: float, steering: float = 0) -> None:
        """Aim for a speed (m/s; 0 brakes) and a steering angle (rad, positive left)."""
        curvature = math.tan(steering) / WHEELBASE
        for (x, z), strut, axle in zip(CORNERS.values(), self.struts, self.axles, strict=True):
            # All wheels circle one point in line with the rear axle, so that no tyre scrubs.
            ahead, across = 1 - x * curvature, (z + WHEELBASE / 2) * curvature
            axle.drive.set_target(velocity=speed * math.hypot(ahead, across) / WHEEL_RADIUS)
            if z > 0:
                strut.get_drive("rot_y").set_target(position=math.atan2(across, ahead))

    def _corner(self, name: str, position: tuple[float, float, float], steers: bool) -> None:
        # The hub slides and steers but does not spin. A light one would make both joints soft.
        hub = RigidBody(name=f"{name} hub", mass=20, inertia=2, position=position)
        wheel = RigidBody(name=f"{name} wheel", mass=20, position=position, material=RUBBER).add(
            SphereCollider(WHEEL_RADIUS),  # rolls more smoothly than a cylinder
            Mesh(TYRE, color="#2b2d33", quaternion=SIDEWAYS),
            Mesh(BoxGeometry(0.27, 0.45, 0.1), color="#d9d9d9"),
        )
        wheel.ignore_collisions(self.chassis)

        strut = GenericJoint(self.chassis, hub, dofs={"trans_y": (-TRAVEL, TRAVEL)})
        strut.set_drive("trans_y", JointDrive(stiffness=12_000, damping=1200).set_target())
        if steers:
            strut.set_limits("rot_y", (-MAX_STEERING, MAX_STEERING))
            strut.set_drive("rot_y", JointDrive(stiffness=20_000, damping=1000, max_force=2000))

        axle = RevoluteJoint(hub, wheel, axis="x")
        axle.set_drive(JointDrive(damping=500, max_force=250))
        self.add(hub, wheel, strut, axle)
