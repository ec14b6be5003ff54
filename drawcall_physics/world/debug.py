"""The world as line segments."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.errors import ValidationError
from drawcall_physics.joints.member import JointMember
from drawcall_physics.math import checks
from drawcall_physics.math.transform import Rigid, Vec, to_matrix
from drawcall_physics.runtime.backend import QueryBackend
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.vehicles.vehicle import Vehicle
from drawcall_physics.vehicles.wheel import Wheel

# The engine takes a bit for each, in this order.
LAYERS = "colliders", "triggers", "contacts", "joints", "velocities", "centers_of_mass", "wheels"
USUAL_LAYERS = frozenset(LAYERS[:4])

_ROLLING, _AIRBORNE = (0.2, 0.9, 0.3, 1), (0.75, 0.75, 0.75, 1)
_RIM = np.linspace(0, 2 * np.pi, 25)


class DebugLines(NamedTuple):
    """`segments`, float32 (N, 2, 3) in world space (m), and their `colors`, (N, 4) sRGBA.

    Colliders are green while awake, blue asleep, grey if static, cyan if kinematic, and white
    before they are prepared. Triggers are yellow, or orange with a body inside. Contact normals
    are red. Each frame of a joint has a red line along the joint's axis (its X, if it has none),
    and a green and a blue one across that. Magenta runs between the two frames, or along a
    pulley's rope. A centre of mass is a pink cross, and a velocity a pale yellow line from there,
    as long as its travel in 0.1 s. A car's wheel is a rim with one spoke: green on the ground,
    with a line to where it touches, and else grey.
    """

    segments: NDArray[np.float32]
    colors: NDArray[np.float32]


def checked_layers(layers: object, name: str) -> frozenset[str]:
    if isinstance(layers, str) or not isinstance(layers, Iterable):
        raise checks.wrong_type(layers, name, 'a set of layers, such as {"colliders", "joints"}')
    names = list(layers)
    for layer in names:
        if not isinstance(layer, str) or layer not in LAYERS:
            raise ValidationError(
                f"{name} has the unknown layer {layer!r}. Choose from {', '.join(LAYERS)}."
            )
    return frozenset(names)


def debug_lines(registry: Registry, layers: Iterable[str] | None) -> DebugLines:
    wanted = USUAL_LAYERS if layers is None else checked_layers(layers, "layers")
    registry.check_usable()
    registry.show_to_queries()
    stale = list(registry.stale.values())
    joints = [one for one in stale if isinstance(one, JointMember) and "joints" in wanted]
    shows_motion = not wanted.isdisjoint(("velocities", "centers_of_mass"))
    bodies = [one for one in stale if isinstance(one, BodyMember) and shows_motion]
    segments, colors = registry.engine_as(QueryBackend).outline(
        sum(1 << LAYERS.index(layer) for layer in wanted),
        [(body.world_center(), body.velocity()[0]) for body in bodies if _is_new_mover(body)],
        [_outline(joint) for joint in joints if joint.acts()],
    )
    lines = DebugLines(segments.reshape(-1, 2, 3), colors.reshape(-1, 4))
    if "wheels" in wanted:
        nodes = (one.node for one in registry.members.values() if one.acts())
        cars = [node for node in nodes if isinstance(node, Vehicle)]
        parts = [lines, *(_wheel(car, wheel) for car in cars for wheel in car.wheels)]
        lines = DebugLines(*map(np.concatenate, zip(*parts, strict=True)))
    return lines


def _is_new_mover(body: BodyMember) -> bool:
    return not body.prepared and body.acts() and body.node.type != "static"


def _outline(joint: JointMember) -> tuple[list[Rigid], tuple[Vec, Vec] | None]:
    pulley = joint.pulley_record(joint.placed_settings())
    return joint.world_frames(), pulley and pulley[:2]


def _wheel(car: Vehicle, wheel: Wheel) -> DebugLines:
    forward, up = wheel._drawcall.forward_and_up()
    rim = np.outer(np.cos(_RIM), up) + np.outer(np.sin(_RIM), forward)
    matrix = to_matrix(wheel._drawcall.world_transform())
    hub = matrix[3, :3]
    path = np.vstack((hub, car.definition.wheel_radius * rim @ matrix[:3, :3] + hub))
    if (foot := wheel.contact_point) is not None:
        path = np.vstack((np.array(foot), path))
    color = np.array(_AIRBORNE if foot is None else _ROLLING, np.float32)
    segments = np.stack((path[:-1], path[1:]), axis=1, dtype=np.float32)
    return DebugLines(segments, np.tile(color, (len(segments), 1)))
