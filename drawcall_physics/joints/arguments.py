"""The arguments that every joint's constructor takes."""

from typing import Any

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.joints.member import JointMember
from drawcall_physics.joints.settings import DEFAULTS
from drawcall_physics.math import checks
from drawcall_physics.runtime.settings import amended
from drawcall_physics.scene.node import Node

_SETTINGS = "enabled", "collide_connected", "break_force", "break_torque", "measure"


def configure_new(joint: JointMember, body0: Any, body1: Any, options: Any) -> None:
    """The first half of every constructor. `JointMember.begin` is the second."""
    node, options = joint.node, dict(options)
    given = options.pop("frame0", None), options.pop("frame1", None)
    settings = {name: options.pop(name) for name in _SETTINGS if name in options}
    Node.__init__(node, **options)
    joint.positioned = "position" in options
    if body0 is not None:
        joint.body0 = checks.instance(body0, "body0", RigidBody, node)._drawcall
    if body1 is None:
        wanted = "a RigidBody (for the world, pass None as body0)"
        raise checks.wrong_type(body1, "body1", wanted, node)
    joint.body1 = checks.instance(body1, "body1", RigidBody, node)._drawcall
    if body0 is body1:
        raise ValidationError(
            f"it joins {body1.path} to itself. Name two bodies, or None for the world.", node
        )
    for body in joint.bodies():
        body.check_usable()
    if joint.body0 is not None and joint.body0.registry is not joint.body1.registry:
        raise StateError(
            f"{body0.path} and {body1.path} are in different worlds. "
            "Build both in one world, with world=.",
            node,
        )
    joint.body1.registry.require("joints", node)
    joint.body1.registry.check_room(node)
    own = joint.frame(given[0], "frame0"), joint.frame(given[1], "frame1")
    joint.settings = amended(DEFAULTS._replace(frames=own), node, **settings)
