"""A world in words, for a failed test and for the viewer."""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.characters.character import Character
from drawcall_physics.errors import PhysicsError, printable
from drawcall_physics.joints.drive import DriveTarget, JointDrive
from drawcall_physics.joints.kinds import GenericJoint
from drawcall_physics.math.quaternion import Quaternion
from drawcall_physics.scene.node import Node
from drawcall_physics.world.waiting import is_moving, motion_text, speeds
from drawcall_physics.world.world import PhysicsWorld

_MOST_BODIES, _MOST_OTHERS, _MOST_TOUCHED = 25, 15, 6


def report(world: PhysicsWorld) -> str:
    """The time, the bodies with the moving ones first, the deformables, joints and triggers."""
    if world.disposed:
        return "The world is disposed."
    bodies = heapq.nsmallest(_MOST_BODIES, world.bodies, key=_interest)
    lines = [f"time {world.time:g} s, after {world.step_count:,} steps"]
    lines += _listed("bodies", bodies, len(world.bodies), _body)
    soft = world.deformables
    lines += _listed("deformables", soft[:_MOST_OTHERS], len(soft), _deformable)
    lines += _listed("joints", world.joints[:_MOST_OTHERS], len(world.joints), _joint)
    lines += _listed("triggers", world.triggers[:_MOST_OTHERS], len(world.triggers), _trigger)
    return "\n".join(map(printable, lines))


def _state_of(body: RigidBody) -> str:
    """Its type, and whatever keeps it out of the simulation."""
    kind = "character" if isinstance(body, Character) else body.type
    if not body._drawcall.acts():
        return f"{kind}, disabled"
    return f"{kind}, asleep" if body.type != "static" and body.is_sleeping else kind


def touched_by(body: RigidBody) -> str:
    return _paths([contact.other_body for contact in body.get_contacts()])


def numbers(values: Iterable[float], decimals: int = 4) -> str:
    return f"({', '.join(f'{round(value, decimals) + 0.0:.10g}' for value in values)})"


def _listed(title: str, nodes: Sequence[Any], count: int, text: Callable[[Any], str]) -> list[str]:
    lines = [f"{title}:"] if count else []
    for node in nodes:
        try:
            lines.append(f"  {node.path}: {text(node)}")
        except PhysicsError as error:
            lines.append(f"  {node.path}: cannot be read ({error})")
    return lines + ([f"  and {count - len(nodes):,} more"] if count > len(nodes) else [])


def _interest(body: RigidBody) -> tuple[Any, ...]:
    try:
        linear, angular = speeds(body)
    except PhysicsError:
        return (-1,)
    if body._drawcall.acts() and is_moving(body):
        return 0, -linear, -angular
    return 1, not (body._drawcall.joints or body.name), body.type == "static"


def _body(body: RigidBody) -> str:
    pose = body.world_pose
    place = f"at {numbers(pose.position)}, {_turn(pose.quaternion)}"
    parts = [_state_of(body), place, motion_text(body)]
    if isinstance(body, Character):
        parts += [f"told to walk at {numbers(body.walking_velocity)} m/s", _footing(body)]
    return "; ".join([*parts, f"touches {touched_by(body)}"])


def _footing(character: Character) -> str:
    around = {
        "on": character.ground_body,
        "against": character.wall_body,
        "under": character.ceiling_body,
    }
    parts = [] if character.is_grounded else ["not grounded"]
    parts += [f"{word} {body.path}" for word, body in around.items() if body is not None]
    return ", ".join(parts + ["crushed"] * character.is_crushed) or "grounded"


def _deformable(node: Any) -> str:
    own = node._drawcall
    state = ", disabled" if not own.acts() else ", asleep" * node.is_sleeping
    return (
        f"{own.kind}{state}; at {numbers(node.world_center_of_mass)}; "
        f"{own.count():,} particles, the fastest at {speeds(node)[0]:.3g} m/s"
    )


def _joint(joint: Any) -> str:
    first = "the world" if joint.body0 is None else joint.body0.path
    parts = [f"joins {first} and {joint.body1.path}"]
    parts += ["broken"] * joint.broken + ["disabled"] * (not joint._drawcall.acts())
    if isinstance(joint, GenericJoint):
        free = (dof for dof, freedom in joint.dofs.items() if freedom != "locked")
        parts += [f"{dof} {_fields(joint.get_state(dof))}" for dof in free if isinstance(dof, str)]
    else:
        parts.append(_fields(joint.get_state()))
    if isinstance(limits := getattr(joint, "limits", None), tuple):
        parts.append(f"limits {numbers(limits)}")
    if (drive := getattr(joint, "drive", None)) and drive.target:
        parts.append(_drive(drive, drive.target))
    return "; ".join(parts)


def _drive(drive: JointDrive, target: DriveTarget) -> str:
    """Only the terms that act: "effort 0" would read as if a drive that holds exerted nothing."""
    terms = []
    if drive.stiffness:
        terms.append(f"to position {_value(target.position)} with stiffness {drive.stiffness:g}")
    if drive.damping:
        terms.append(f"to velocity {_value(target.velocity)} with damping {drive.damping:g}")
    if target.effort:
        terms.append(f"with {'an added ' * bool(terms)}effort {_value(target.effort)}")
    if not terms:
        return "its drive has no stiffness, damping or effort"
    cap = [f"max_force {drive.max_force:g}"] if drive.max_force < math.inf else []
    return f"driven {', '.join(terms + cap)}"


def _trigger(trigger: Any) -> str:
    return (
        f"holds {_paths(trigger.get_overlapping_bodies())}"
        if trigger._drawcall.acts()
        else "disabled"
    )


def _fields(state: Any) -> str:
    return ", ".join(f"{name} {_value(value)}" for name, value in state._asdict().items())


def _value(value: Any) -> str:
    if isinstance(value, Quaternion):
        return _turn(value)
    return numbers(value) if hasattr(value, "__len__") else numbers([value])[1:-1]


def _turn(rotation: Quaternion) -> str:
    shortest = -rotation if rotation.w < 0 else rotation
    if shortest.angle < 5e-4:
        return "unturned"
    return f"turned {shortest.angle:.3f} rad about {numbers(shortest.axis)}"


def _paths(bodies: Sequence[Node]) -> str:
    more = [f"{len(bodies) - _MOST_TOUCHED:,} more"] if len(bodies) > _MOST_TOUCHED else []
    return ", ".join([body.path for body in bodies[:_MOST_TOUCHED]] + more) or "nothing"
