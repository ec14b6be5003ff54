"""Robots as Gymnasium environments. It needs the `gym` extra."""

from importlib.util import find_spec

from drawcall_physics import UnsupportedError

if find_spec("gymnasium") is None:
    raise UnsupportedError(
        'drawcall_rapier.gym needs Gymnasium. Run: pip install "drawcall-physics[gym]"'
    )

from drawcall_rapier.gym.single import RobotEnv
from drawcall_rapier.gym.vector import RobotVectorEnv

__all__ = ["RobotEnv", "RobotVectorEnv"]
