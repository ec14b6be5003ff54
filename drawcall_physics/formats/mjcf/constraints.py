"""A model's equalities, which become mimics and joints that close loops, and its tendons."""

from collections.abc import Iterator, Mapping

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.loading import blamed
from drawcall_physics.formats.mjcf.model import Model, pose_of
from drawcall_physics.formats.mjcf.trees import Trees
from drawcall_physics.joints.joint import Joint
from drawcall_physics.joints.kinds import FixedJoint, SphericalJoint
from drawcall_physics.math.pose import Pose

_TENDON_FORCES = (
    *("limited", "stiffness", "stiffnesspoly", "damping", "dampingpoly"),
    *("frictionloss", "armature"),
)


def add_mimics(model: Model, trees: Trees, findings: Findings) -> None:
    for equality in range(model.neq if model.has("equality") else 0):
        kind, place = (
            model.word("mjtEq", model.eq_type[equality]),
            model.place("equality", equality),
        )
        ids = model.eq_obj1id[equality], model.eq_obj2id[equality]
        if kind in ("connect", "weld"):
            continue
        if not model.eq_active0[equality]:
            findings.note("equalities that are not active are left out", place)
        elif kind != "joint":
            findings.cannot_map(f"an equality of the kind {kind!r}", place)
        elif ids[1] < 0:
            follower = trees.joints[ids[0]]
            follower.limits = (follower.start + float(model.eq_data[equality, 0]),) * 2
        elif model.eq_data[equality, 2:5].any():
            findings.cannot_map("a joint equality that is not linear", place)
        elif len({model.body_rootid[model.jnt_bodyid[joint]] for joint in ids}) > 1:
            findings.cannot_map("a joint equality between two trees", place)
        elif trees.joints[ids[0]].mimic is not None:
            findings.cannot_map("a second equality for one joint", place)
        else:  # it holds for the positions less their `ref`
            follower, leader = (trees.joints[joint] for joint in ids)
            offset, multiplier = model.eq_data[equality, :2].tolist()
            follower.mimic = leader, multiplier, follower.start + offset - multiplier * leader.start


def loop_joints(model: Model, bodies: Mapping[int, RigidBody]) -> Iterator[Joint]:
    """An ordinary joint for each <connect> and <weld>."""
    for equality in range(model.neq if model.has("equality") else 0):
        if (kind := model.word("mjtEq", model.eq_type[equality])) not in ("connect", "weld"):
            continue
        with blamed(model.place("equality", equality)):
            ends, data = (
                [model.eq_obj1id[equality], model.eq_obj2id[equality]],
                model.eq_data[equality],
            )
            if model.word("mjtObj", model.eq_objtype[equality]) == "site":
                frames = [pose_of(model.site_pos[site], model.site_quat[site]) for site in ends]
                ends = [model.site_bodyid[site] for site in ends]
            elif kind == "connect":
                frames = [Pose(data[:3]), Pose(data[3:6])]
            else:
                frames = [pose_of(data[3:6], data[6:10]), Pose(data[:3])]
            joint = (SphericalJoint if kind == "connect" else FixedJoint)(
                bodies[ends[1]],
                bodies[ends[0]],
                frame0=frames[1],
                frame1=frames[0],
                collide_connected=True,
                name=model.name("equality", equality),
                enabled=bool(model.eq_active0[equality]),
            )
            joint._drawcall.facts()  # raises what preparing it would
        yield joint


def check_forces(model: Model, findings: Findings) -> None:
    """Refuse tendons that pull, and air or water. A tendon that only measures changes nothing."""
    for tendon in range(model.ntendon):
        if any(getattr(model, f"tendon_{table}")[tendon].any() for table in _TENDON_FORCES):
            findings.cannot_map("a tendon's own force or range", model.place("tendon", tendon))
    if model.opt.density or model.opt.viscosity:
        findings.cannot_map("a medium with density or viscosity", "the <option> element")
    if not model.has("filterparent"):
        findings.cannot_map("contact between parents and children", "the <flag> element")
