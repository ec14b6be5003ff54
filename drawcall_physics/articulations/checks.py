"""What a link and its joint may be."""

import math

import numpy as np

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.bodies.settings import BodySettings
from drawcall_physics.errors import StateError, UnsupportedError, ValidationError
from drawcall_physics.joints.limits import SoftLimits, ends
from drawcall_physics.joints.member import JointMember
from drawcall_physics.joints.settings import JointSettings

MAX_LINKS, MAX_FREEDOMS = 1024, 256
PAST_LIMIT = 0.05  # m or rad; a state that was read may be so far outside

_OUTSIDE = "Put it outside the articulation, and join it to a link from there."
_SWITCH = "one part of an articulation cannot be off. Call set_enabled(...) on the whole."


def check_link(link: BodyMember, settings: BodySettings) -> None:
    node = link.node
    if link.kind != "body":
        raise UnsupportedError(f"a {link.kind} cannot be a link. {_OUTSIDE}", node)
    if settings.type not in ("dynamic", "static"):
        raise UnsupportedError(f'a link cannot be "{settings.type}". {_OUTSIDE}', node)
    if settings.lock_translation or settings.lock_rotation:
        raise UnsupportedError(
            "a link takes no locks. Hang it by sliders and hinges that leave it only those ways.",
            node,
        )
    if settings.mass == math.inf or np.isinf(settings.inertia or 0).any():
        raise UnsupportedError(
            'a link\'s mass and inertia must be finite. To fix the root, make it "static".', node
        )
    if not settings.enabled:
        raise StateError(_SWITCH, node)


def check_joint(joint: JointMember, settings: JointSettings) -> None:
    node, limits = joint.node, settings.limits
    if settings.break_force is not None or settings.break_torque is not None:
        raise UnsupportedError(
            "an articulation's joints cannot break. Leave out its thresholds, or put it and the "
            "bodies that it holds outside the articulation.",
            node,
        )
    if isinstance(limits, SoftLimits):
        raise UnsupportedError(
            "an articulation's limits cannot be soft. Give it (lower, upper), and a spring with "
            "set_dynamics(stiffness=...).",
            node,
        )
    if joint.kind == "spherical joint" and limits != (None, None):
        raise UnsupportedError(
            "an articulation's ball joints take no limits. Use three hinges, with links of "
            "set_mass(0) between them.",
            node,
        )
    if not settings.enabled or joint.starts_broken:
        raise StateError(_SWITCH, node)


def outside_limits(joint: JointMember, position: str) -> ValidationError:
    lower, upper = ends(joint.settings.limits)
    return ValidationError(
        f"{position} is more than {PAST_LIMIT} outside its limits, ({lower:g}, {upper:g}). "
        "Choose one within them, or call set_limits(...).",
        joint.node,
    )
