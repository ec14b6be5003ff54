"""Scene-graph physics: the nodes, values and errors. `drawcall_rapier` has the world."""

import importlib
from typing import TYPE_CHECKING

from drawcall_physics.bodies.body import RigidBody, Velocity
from drawcall_physics.bodies.contacts import ContactEvent, ContactPoint
from drawcall_physics.errors import (
    FormatError,
    PhysicsError,
    PhysicsWarning,
    SnapshotError,
    StateError,
    UnsupportedError,
    ValidationError,
)
from drawcall_physics.math.matrix44 import Matrix44
from drawcall_physics.math.pose import Pose, SplitTransform, split_transform
from drawcall_physics.math.quaternion import Quaternion
from drawcall_physics.math.vector3 import Vector3
from drawcall_physics.runtime.backend import Backend
from drawcall_physics.runtime.default import get_default_world
from drawcall_physics.runtime.ray_hits import RayHits
from drawcall_physics.scene.bounds import Bounds
from drawcall_physics.scene.geometry import (
    BoxGeometry,
    CapsuleGeometry,
    ConeGeometry,
    CylinderGeometry,
    Geometry,
    HeightFieldGeometry,
    MeshGeometry,
    PlaneGeometry,
    SphereGeometry,
)
from drawcall_physics.scene.mass import MassProperties
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Group, Node, Scene
from drawcall_physics.shapes.colliders import (
    BoxCollider,
    CapsuleCollider,
    Collider,
    ConeCollider,
    CylinderCollider,
    HeightFieldCollider,
    MeshCollider,
    PlaneCollider,
    SphereCollider,
)
from drawcall_physics.shapes.material import ALL, CollisionGroups, PhysicsMaterial
from drawcall_physics.world.batch import BodyBatch
from drawcall_physics.world.hits import Hit
from drawcall_physics.world.options import SleepSettings
from drawcall_physics.world.world import PhysicsWorld

if TYPE_CHECKING:
    from drawcall_physics.articulations.articulation import Articulation, IkSolution
    from drawcall_physics.articulations.batch import ArticulationBatch
    from drawcall_physics.characters.character import Character
    from drawcall_physics.deformables.attachment import Attachment, AttachmentReaction
    from drawcall_physics.deformables.deformable import Deformable
    from drawcall_physics.deformables.kinds import Cloth, Rope, SoftBody
    from drawcall_physics.deformables.member import TearEvent
    from drawcall_physics.formats.gltf.reading import load_gltf
    from drawcall_physics.formats.gltf.reading_ragdolls import load_ragdoll
    from drawcall_physics.formats.gltf.writing import save_gltf
    from drawcall_physics.formats.mesh_files import load_geometry
    from drawcall_physics.formats.mjcf.reading import load_mjcf
    from drawcall_physics.formats.urdf.reading import load_urdf
    from drawcall_physics.formats.usd.calls import load_usd, record_usd, save_usd
    from drawcall_physics.joints.drive import DriveTarget, JointDrive
    from drawcall_physics.joints.joint import Joint, Reaction
    from drawcall_physics.joints.kinds import (
        AxisState,
        DistanceJoint,
        DistanceState,
        FixedJoint,
        GenericJoint,
        Mimic,
        PrismaticJoint,
        RevoluteJoint,
        RotationState,
        SphericalJoint,
    )
    from drawcall_physics.joints.limits import SoftLimits
    from drawcall_physics.joints.member import BreakEvent
    from drawcall_physics.joints.pulley import PulleyJoint, PulleyState
    from drawcall_physics.ragdolls.ragdoll import Ragdoll
    from drawcall_physics.render.render_list import RenderList
    from drawcall_physics.sensors.camera import DepthCamera
    from drawcall_physics.sensors.imu import Imu, ImuReading
    from drawcall_physics.sensors.lidar import Lidar
    from drawcall_physics.triggers.fields import ForceField, Water
    from drawcall_physics.triggers.trigger import Trigger, TriggerEvent
    from drawcall_physics.vehicles.axle import Axle
    from drawcall_physics.vehicles.definition import VehicleDefinition
    from drawcall_physics.vehicles.surfaces import Surface
    from drawcall_physics.vehicles.vehicle import Vehicle
    from drawcall_physics.vehicles.wheel import Wheel
    from drawcall_physics.world.debug import DebugLines
    from drawcall_physics.world.many import step_worlds
    from drawcall_physics.world.stats import WorldStats
    from drawcall_physics.world.totals import Energy, Momentum
else:
    # A program pays for importing only what it uses.
    _ON_USE = {
        "articulations.articulation": "Articulation IkSolution",
        "articulations.batch": "ArticulationBatch",
        "characters.character": "Character",
        "deformables.attachment": "Attachment AttachmentReaction",
        "deformables.deformable": "Deformable",
        "deformables.kinds": "Cloth Rope SoftBody",
        "deformables.member": "TearEvent",
        "formats.gltf.reading": "load_gltf",
        "formats.gltf.reading_ragdolls": "load_ragdoll",
        "formats.gltf.writing": "save_gltf",
        "formats.mesh_files": "load_geometry",
        "formats.mjcf.reading": "load_mjcf",
        "formats.urdf.reading": "load_urdf",
        "formats.usd.calls": "load_usd record_usd save_usd",
        "joints.drive": "DriveTarget JointDrive",
        "joints.joint": "Joint Reaction",
        "joints.limits": "SoftLimits",
        "joints.member": "BreakEvent",
        "joints.pulley": "PulleyJoint PulleyState",
        "ragdolls.ragdoll": "Ragdoll",
        "render.render_list": "RenderList",
        "sensors.camera": "DepthCamera",
        "sensors.imu": "Imu ImuReading",
        "sensors.lidar": "Lidar",
        "triggers.fields": "ForceField Water",
        "triggers.trigger": "Trigger TriggerEvent",
        "vehicles.axle": "Axle",
        "vehicles.definition": "VehicleDefinition",
        "vehicles.surfaces": "Surface",
        "vehicles.vehicle": "Vehicle",
        "vehicles.wheel": "Wheel",
        "world.debug": "DebugLines",
        "world.many": "step_worlds",
        "world.stats": "WorldStats",
        "world.totals": "Energy Momentum",
        "joints.kinds": "AxisState DistanceJoint DistanceState FixedJoint GenericJoint Mimic "
        "PrismaticJoint RevoluteJoint RotationState SphericalJoint",
    }
    _MODULES = {name: module for module, names in _ON_USE.items() for name in names.split()}

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *_MODULES})


__all__ = [
    "ALL",
    "Articulation",
    "ArticulationBatch",
    "Attachment",
    "AttachmentReaction",
    "AxisState",
    "Axle",
    "Backend",
    "BodyBatch",
    "Bounds",
    "BoxCollider",
    "BoxGeometry",
    "BreakEvent",
    "CapsuleCollider",
    "CapsuleGeometry",
    "Character",
    "Cloth",
    "Collider",
    "CollisionGroups",
    "ConeCollider",
    "ConeGeometry",
    "ContactEvent",
    "ContactPoint",
    "CylinderCollider",
    "CylinderGeometry",
    "DebugLines",
    "Deformable",
    "DepthCamera",
    "DistanceJoint",
    "DistanceState",
    "DriveTarget",
    "Energy",
    "FixedJoint",
    "ForceField",
    "FormatError",
    "GenericJoint",
    "Geometry",
    "Group",
    "HeightFieldCollider",
    "HeightFieldGeometry",
    "Hit",
    "IkSolution",
    "Imu",
    "ImuReading",
    "Joint",
    "JointDrive",
    "Lidar",
    "MassProperties",
    "Matrix44",
    "Mesh",
    "MeshCollider",
    "MeshGeometry",
    "Mimic",
    "Momentum",
    "Node",
    "PhysicsError",
    "PhysicsMaterial",
    "PhysicsWarning",
    "PhysicsWorld",
    "PlaneCollider",
    "PlaneGeometry",
    "Pose",
    "PrismaticJoint",
    "PulleyJoint",
    "PulleyState",
    "Quaternion",
    "Ragdoll",
    "RayHits",
    "Reaction",
    "RenderList",
    "RevoluteJoint",
    "RigidBody",
    "Rope",
    "RotationState",
    "Scene",
    "SleepSettings",
    "SnapshotError",
    "SoftBody",
    "SoftLimits",
    "SphereCollider",
    "SphereGeometry",
    "SphericalJoint",
    "SplitTransform",
    "StateError",
    "Surface",
    "TearEvent",
    "Trigger",
    "TriggerEvent",
    "UnsupportedError",
    "ValidationError",
    "Vector3",
    "Vehicle",
    "VehicleDefinition",
    "Velocity",
    "Water",
    "Wheel",
    "WorldStats",
    "get_default_world",
    "load_geometry",
    "load_gltf",
    "load_mjcf",
    "load_ragdoll",
    "load_urdf",
    "load_usd",
    "record_usd",
    "save_gltf",
    "save_usd",
    "split_transform",
    "step_worlds",
]
