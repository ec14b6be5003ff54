"""MuJoCo's compiled model, with names and poses in our terms."""

from typing import Any

import numpy as np

from drawcall_physics.math.checks import show
from drawcall_physics.math.pose import Pose


class Model:
    """Its other attributes are those of the MjModel."""

    def __init__(self, mujoco: Any, compiled: Any) -> None:
        self._mujoco, self._compiled = mujoco, compiled

    def __getattr__(self, name: str) -> Any:
        return getattr(self._compiled, name)

    def name(self, kind: str, index: int) -> str:
        """One without a name goes by its kind and number, as in "body3"."""
        return getattr(self._compiled, kind)(int(index)).name or f"{kind}{index}"

    def place(self, kind: str, index: int) -> str:
        return f"the {kind} {show(self.name(kind, index))}"

    def word(self, enum: str, value: int) -> str:
        """As "hinge" for mjtJoint's mjJNT_HINGE."""
        return str(getattr(self._mujoco, enum)(int(value)).name.partition("_")[2].lower())

    def has(self, feature: str) -> bool:
        """Whether <flag> leaves it on."""
        bit = getattr(self._mujoco.mjtDisableBit, f"mjDSBL_{feature.upper()}")
        is_constraint = feature in ("equality", "frictionloss", "limit", "contact")
        is_off = self.opt.disableflags & int(bit) or (is_constraint and not self.has("constraint"))
        return not is_off


def pose_of(position: Any, wxyz: Any) -> Pose:
    return Pose(position, np.roll(wxyz, -1))
