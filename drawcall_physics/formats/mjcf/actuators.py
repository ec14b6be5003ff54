"""A model's actuators, as the drives of its joints."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.mjcf.model import Model
from drawcall_physics.formats.robots.plan import JointPlan


class _Servo(NamedTuple):
    """At the joint, past the gear. `effort` is what it exerts at a position and a control of 0."""

    stiffness: float
    damping: float
    effort: float
    least: float
    most: float


def add_drives(model: Model, joints: Mapping[int, JointPlan], findings: Findings) -> None:
    servos: dict[int, list[_Servo]] = {}
    for actuator in range(model.nactuator if model.has("actuation") else 0):
        joint, group = int(model.actuator_trnid[actuator, 0]), model.actuator_group[actuator]
        if 0 <= group < 31 and model.opt.disableactuator >> group & 1:
            continue
        if problem := _unmapped(model, actuator, joints.get(joint)):
            findings.cannot_map(problem, model.place("actuator", actuator))
            continue
        servos.setdefault(joint, []).append(_servo(model, actuator))
        square = model.actuator_gear[actuator, 0] ** 2
        joints[joint].dynamics["armature"] += model.actuator_armature[actuator] * square
        joints[joint].dynamics["damping"] += model.actuator_damping[actuator] * square
    for joint, own in servos.items():
        plan, total = joints[joint], _Servo(*np.sum(own, axis=0).tolist())
        least, most = total.least, total.most
        if model.jnt_actfrclimited[joint]:
            least, most = np.clip((least, most), *model.jnt_actfrcrange[joint]).tolist()
        if not math.isclose(-least, most, rel_tol=1e-6):
            findings.note("a drive is as strong both ways as in its stronger one", plan.place)
        plan.stiffness, plan.damping, plan.max_force = *total[:2], max(-least, most)
        if total.stiffness or total.damping:  # it acts even while its control is 0
            plan.target = total.effort / total.stiffness if total.stiffness else 0.0


def _unmapped(model: Model, actuator: int, joint: JointPlan | None) -> str | None:
    is_direct = model.word("mjtTrn", model.actuator_trntype[actuator]).startswith("joint")
    if not (is_direct and joint and joint.has_coordinate):
        return "a transmission to something other than a hinge or a slider"
    is_instant = model.word("mjtDyn", model.actuator_dyntype[actuator]) == "none"
    if not is_instant or model.actuator_delay[actuator]:
        return "an actuator's own dynamics or delay"
    gain = model.word("mjtGain", model.actuator_gaintype[actuator])
    bias = model.word("mjtBias", model.actuator_biastype[actuator])
    offset, *feedback = model.actuator_biasprm[actuator, :3] * (bias != "none")
    is_linear = gain == "fixed" and bias in ("none", "affine")
    if not is_linear or offset or max(feedback) > 0 or model.actuator_dampingpoly[actuator].any():
        return "a law other than that of a motor, or of a position or velocity servo"
    return None


def _servo(model: Model, actuator: int) -> _Servo:
    gear, gain = model.actuator_gear[actuator, 0], model.actuator_gainprm[actuator, 0]
    is_servo = model.word("mjtBias", model.actuator_biastype[actuator]) == "affine"
    stiffness, damping = np.abs(model.actuator_biasprm[actuator, 1:3]) * is_servo
    controls = forces = np.array((-math.inf, math.inf))
    if model.actuator_ctrllimited[actuator] and model.has("clampctrl"):
        controls = model.actuator_ctrlrange[actuator]
    if not (stiffness or damping):
        forces = controls * gain if gain else np.zeros(2)
    if model.actuator_forcelimited[actuator]:
        forces = forces.clip(*model.actuator_forcerange[actuator])
    least, most = sorted(forces * gear) if gear else (0, 0)
    effort = gear * gain * np.clip(0, *controls) if stiffness else 0
    return _Servo(stiffness * gear**2, damping * gear**2, effort, least, most)
