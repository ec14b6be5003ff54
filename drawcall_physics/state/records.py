"""What a snapshot says of each body, trigger and joint, and how one takes it on again."""

import math
import zlib
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.colliders import Collider, ColliderSettings, Form
from drawcall_physics.bodies.owner import ColliderOwner
from drawcall_physics.bodies.settings import SOLVER_LED
from drawcall_physics.errors import SnapshotError, ValidationError
from drawcall_physics.joints.drive import DriveSettings, DriveTarget
from drawcall_physics.joints.joint import Joint
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, Transform
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.state.values import encode, given

Record: TypeAlias = dict[str, Any]

_digests: WeakKeyDictionary[Geometry, int] = WeakKeyDictionary()


def line_of(node: Any) -> bytes:
    """The record of a prepared object. It is encoded anew only after a change."""
    audience = node._audience
    listens = audience.kinds() if audience else 0
    if node._leaves_parent_behind:
        key = node._settings, node._fitted, node._controls, node._home, listens
    elif isinstance(node, Joint):
        key = node._settings, node._drive_states(), None, None, listens
    else:
        pose = None if node._driven else (node._local, node._world_transform())
        key = node._settings, node._fitted, pose, getattr(node, "_home", None), listens
    saved: tuple[Any, bytes] | None = node._saved
    if saved is None or saved[0] != key:
        saved = node._saved = key, encode(_record(node) | ({"listens": listens} if listens else {}))
    return saved[1]


def _record(node: Any) -> Record:
    record = {"id": node._id, "kind": node._KIND, "settings": given(node._settings)}
    if isinstance(node, Joint):
        drives = [
            (axes, serial, given(settings)) for axes, serial, settings in node._drive_states()
        ]
        return record | {"joins": _joins(node), "drives": drives}
    record["shapes"] = _shapes(node)
    colliders = [given(collider._settings) for collider in _colliders(node)]
    if any(colliders):
        record["colliders"] = colliders
    if not node._driven:
        record["pose"] = node._local, node._world_transform()
    if isinstance(node, RigidBody):
        record["home"] = node._home, node._home_velocity
        if node._controls is not None:
            record["controls"] = given(node._controls)
        if node._blueprint is not None:
            record["blueprint"] = node._blueprint
    return record


def vet(node: Any, record: Record, host_type: str | None) -> None:
    """Raise unless the node is what the record was made of."""
    if record["kind"] != node._KIND:
        problem = f"the snapshot has a {record['kind']} under its id, not a {node._KIND}"
    elif isinstance(node, Joint):
        problem = "" if _alike(_joins(node), record["joins"]) else "its bodies or its axis differ"
    elif "blueprint" in record and not _alike(node._blueprint, record["blueprint"]):
        problem = "its definition or its options differ from the snapshot's"
    else:
        try:
            same = _alike(_shapes(node), record["shapes"])
            problem = "" if same else "its colliders differ from the snapshot's"
            if same and isinstance(node, RigidBody):
                _vet_nesting(node, record, host_type)
        except ValidationError as error:
            problem = f"it cannot be as it was ({error})"
    if problem:
        raise SnapshotError(
            f"{problem}. Build the scene in the same way and order, and switch things with "
            "set_enabled() instead of rebuilding them.",
            node,
        )


def _vet_nesting(body: RigidBody, record: Record, host_type: str | None) -> None:
    settings = type(body._settings)(**record["settings"])
    body._check_nesting(settings, body._above(), None)
    if settings.type == "static" and host_type not in (None, "static"):
        raise ValidationError(f"it was static, and is now below the moving {body._host.path}")


def load(node: Any, record: Record) -> None:
    """Take on the record's settings, as a prepared object. This does not involve the engine."""
    settings = type(node._settings)(**record["settings"])
    if isinstance(node, Joint):
        node._settings, node._cloned_at = settings, None
        node._restore_drives([(axes, n, _drive(fields)) for axes, n, fields in record["drives"]])
    else:
        _load_owner(node, settings, record)
    node._prepared = True
    node._registry.dequeue(node)


def _load_owner(node: Any, settings: Any, record: Record) -> None:
    colliders = _colliders(node)
    saved = record.get("colliders") or [{}] * len(colliders)
    for collider, fields in zip(colliders, saved, strict=True):
        if collider._settings != (restored := ColliderSettings(**fields)):
            collider._settings, node._described = restored, None
    if isinstance(node, RigidBody):
        node._adopt(settings)
        node._home, node._home_velocity = record["home"]
        if node._controls is not None:
            node._controls, node._described = type(node._controls)(**record["controls"]), None
        node._pin(node._description())
        node._queue, node._push, node._is_anchor = None, node._registry.push, True
        node._leaves_parent_behind = settings.type in SOLVER_LED
        node._log_edit()
    else:
        if node._settings != settings:
            node._settings, node._described = settings, None
        node._pin(node._description())


def load_pose(node: ColliderOwner, record: Record) -> None:
    """Once the engine and all that is above the node are restored, put it where it was."""
    if not isinstance(node, RigidBody) and node._host is not None:
        return  # it rides along
    node._forget_world()
    node._driven = "pose" not in record
    if not node._driven:
        local, world = record["pose"]
        above = node._above()
        node._local = local if tf.compose(above, local) == world else tf.relative(above, world)
        node._log_edit()


def _drive(fields: Record) -> DriveSettings:
    settings = DriveSettings(**fields)
    return settings._replace(target=settings.target and DriveTarget(*settings.target))


def _joins(joint: Joint) -> tuple[Any, ...]:
    return joint._body0 and joint._body0._id, joint._body1._id, joint._alignment


def _colliders(owner: ColliderOwner) -> list[Collider]:
    return [collider for collider, _ in owner._survey(IDENTITY)[0]]


def _shapes(owner: Any) -> list[Any]:
    """The owner's scale, and each collider's form and place, whatever the settings make of them."""
    stretch = owner._stretch()
    colliders, meshes = owner._survey(stretch)
    placed: list[tuple[Form, Transform]] = [(node._form, at) for node, at in colliders]
    if not colliders and (mode := getattr(owner._settings, "colliders", False)):
        placed = [((mode, mesh._geometry), at) for mesh, at in meshes]
    forms = [(tuple(map(_digest, form)), at) for form, at in placed]
    return [stretch[2:], *((form, None if at == IDENTITY else at) for form, at in forms)]


def _digest(value: Any) -> Any:
    if not isinstance(value, Geometry):
        return value
    if value._primitive is not None:
        return value._primitive
    if value not in _digests:
        _digests[value] = zlib.crc32(value.indices.data, zlib.crc32(value.vertices.data))
    return str(_digests[value])


def _alike(ours: Any, saved: Any) -> bool:
    """Equal, but for the last digits in which another platform's sines may differ."""
    if ours is None or saved is None:
        other = ours or saved
        return other is None or (isinstance(other, tuple) and _alike(IDENTITY, other))
    if isinstance(ours, tuple | list):
        fits = isinstance(saved, tuple | list) and len(ours) == len(saved)
        return fits and all(map(_alike, ours, saved))
    if isinstance(ours, float) and isinstance(saved, float):
        return math.isclose(ours, saved, rel_tol=1e-9, abs_tol=1e-9)
    return bool(ours == saved)
