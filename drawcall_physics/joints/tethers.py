"""A character walks by its own rules, so joints may hang things on it but not hold it back."""

from collections.abc import Mapping

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.errors import ValidationError


def check_untethered(walker: BodyMember, retyped: Mapping[BodyMember, str]) -> None:
    """Raise if its joints lead to what it cannot drag along, with some bodies of a new type."""
    reached = {walker}
    open = [walker]
    for body in open:
        for joint in body.joints or ():
            other = joint.body1 if joint.body0 is body else joint.body0
            if other in reached or (other is not None and other.WALKS and body is not walker):
                continue
            if other is None or retyped.get(other, other.settings.type) != "dynamic":
                raise ValidationError(
                    f"no joint can hold the character {walker.node.path}, which walks by its own "
                    "rules. Join it only to loose dynamic bodies that it should carry, and for a "
                    "tether limit what you pass to move().",
                    joint.node,
                )
            reached.add(other)
            open.append(other)
