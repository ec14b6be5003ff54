"""A ragdoll: ball joints with cone and twist limits, and hinges for elbows and knees."""

from math import radians

from drawcall_physics import (
    BoxGeometry,
    CapsuleGeometry,
    Group,
    Mesh,
    PhysicsMaterial,
    RevoluteJoint,
    RigidBody,
    SphereGeometry,
    SphericalJoint,
)

SKIN, SHIRT, TROUSERS, SHOES = "#e0ac86", "#d1495b", "#30638e", "#2b2d33"
FLESH = PhysicsMaterial(rolling_friction=0.1, spinning_friction=0.1)


class Ragdoll(Group):
    """A figure of 1.8 m and 72 kg that stands on the group's origin and faces +Z.

    `pelvis`, `chest` and `head` are bodies. `find` gives the others, such as "left forearm" or
    "right shin", and the joints, such as "neck" or "left knee".
    """

    def __init__(self, shirt: str = SHIRT, **options) -> None:
        super().__init__(**options)
        self.pelvis = self._part("pelvis", 14, (0, 1.02, 0), BoxGeometry(0.32, 0.2, 0.2), TROUSERS)
        self.chest = self._part("chest", 22, (0, 1.33, 0), BoxGeometry(0.36, 0.4, 0.22), shirt)
        self.head = self._part("head", 5, (0, 1.68, 0), SphereGeometry(0.12), SKIN)
        self._socket("waist", self.pelvis, self.chest, (0, 1.12, 0), swing=30, twist=30)
        self._socket("neck", self.chest, self.head, (0, 1.55, 0), swing=40, twist=60)
        for side, x in (("left", 1), ("right", -1)):
            self._arm(side, 0.24 * x, shirt)
            self._leg(side, 0.09 * x)

    def _arm(self, side: str, x: float, shirt: str) -> None:
        upper = self._part(f"{side} arm", 2.5, (x, 1.35, 0), CapsuleGeometry(0.05, 0.22), shirt)
        lower = self._part(f"{side} forearm", 2, (x, 1.02, 0), CapsuleGeometry(0.045, 0.29), SKIN)
        self._socket(f"{side} shoulder", self.chest, upper, (x, 1.48, 0), swing=130, twist=45)
        self._hinge(f"{side} elbow", upper, lower, (x, 1.2, 0), bend=(-140, 0))

    def _leg(self, side: str, x: float) -> None:
        thigh = self._part(f"{side} thigh", 7, (x, 0.72, 0), CapsuleGeometry(0.075, 0.31), TROUSERS)
        shin = self._part(f"{side} shin", 4, (x, 0.28, 0), CapsuleGeometry(0.06, 0.34), TROUSERS)
        shin.add(Mesh(BoxGeometry(0.1, 0.07, 0.25), color=SHOES, position=(0, -0.245, 0.06)))
        self._socket(f"{side} hip", self.pelvis, thigh, (x, 0.93, 0), swing=70, twist=25)
        self._hinge(f"{side} knee", thigh, shin, (x, 0.5, 0), bend=(0, 140))

    def _part(self, name, mass, position, geometry, color) -> RigidBody:
        body = RigidBody(
            name=name,
            position=position,
            mass=mass,
            inertia=0.04 * mass,  # a thin limb's own is so small that it would jitter at its limits
            angular_damping=3,  # stands in for muscle tone
            material=FLESH,
        )
        self.add(body.add(Mesh(geometry, color=color)))
        return body

    def _socket(self, name, parent, child, position, swing, twist) -> None:
        """A ball joint whose cone is about the upright. Angles are in degrees."""
        limits = {"swing_limit": radians(swing), "twist_limits": (-radians(twist), radians(twist))}
        self.add(SphericalJoint(parent, child, name=name, position=position, **limits))

    def _hinge(self, name, parent, child, position, bend) -> None:
        """A hinge that bends backwards for positive angles, which are in degrees."""
        limits = radians(bend[0]), radians(bend[1])
        self.add(
            RevoluteJoint(parent, child, name=name, position=position, axis="x", limits=limits)
        )
