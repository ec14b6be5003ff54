"""Things made of bodies and joints. Each is a group that builds itself in the default world."""

from assemblies.bridge import Bridge
from assemblies.jointed_car import JointedCar
from assemblies.ragdoll import Ragdoll

__all__ = ["Bridge", "JointedCar", "Ragdoll"]
