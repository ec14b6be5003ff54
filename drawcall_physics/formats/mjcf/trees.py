"""A model's bodies and joints, as the plans of trees."""

import numpy as np

from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.loading import blamed
from drawcall_physics.formats.mjcf.geoms import Geoms
from drawcall_physics.formats.mjcf.model import Model, pose_of
from drawcall_physics.formats.robots.plan import JointKind, JointPlan, LinkPlan, TreePlan
from drawcall_physics.math import checks, turns
from drawcall_physics.math.pose import Pose

_KINDS: dict[str, JointKind] = {"hinge": "revolute", "slide": "prismatic", "ball": "spherical"}


class Trees:
    """Each table goes by MuJoCo's ids, and `trees` by those of their top bodies.

    poses: where each body is in the file's axes, at qpos0.
    """

    def __init__(self, model: Model, geoms: Geoms, findings: Findings) -> None:
        self._model, self._findings = model, findings
        self.links: list[LinkPlan] = []
        self.poses: list[Pose] = []
        self.joints: dict[int, JointPlan] = {}
        self.trees: dict[int, TreePlan] = {}
        moving = set(model.body_rootid[model.jnt_bodyid].tolist())
        for body in range(model.nbody):
            with blamed(model.place("body", body)):
                local = pose_of(model.body_pos[body], model.body_quat[body])
                self.poses.append(self.poses[model.body_parentid[body]] * local if body else local)
                self.links.append(self._link(body, geoms))
                if model.body_rootid[body] in moving:
                    self._hang(body, local)

    def _link(self, body: int, geoms: Geoms) -> LinkPlan:
        model = self._model
        frame = pose_of(model.body_ipos[body], model.body_iquat[body])
        axes = np.array(frame.matrix)[:3, :3]  # as rows
        return LinkPlan(
            model.name("body", body),
            model.place("body", body),
            float(model.body_mass[body]),
            frame._rigid[0],
            axes.T * model.body_inertia[body] @ axes,
            1 - float(model.body_gravcomp[body]),
            geoms.of(body),
        )

    def _hang(self, body: int, local: Pose) -> None:
        """Several joints on one body get massless links between them, each in the body's frame."""
        model, link = self._model, self.links[body]
        above, first = model.body_parentid[body], model.body_jntadr[body]
        parent = self.links[above] if above else None
        joints = list(range(first, first + model.body_jntnum[body]))
        floats = bool(joints) and model.word("mjtJoint", model.jnt_type[first]) == "free"
        if parent is None:
            self.trees[body] = TreePlan(link.place, fixed_base=not joints, pose=local)
        tree = self.trees[model.body_rootid[body]]
        if floats:
            self._refuse_dynamics(first, 6)
        elif model.body_mocapid[body] >= 0:
            self._findings.note("a mocap body with joints below it is a fixed base", link.place)
        if parent is not None and not joints:
            weld = JointPlan(f"{link.name}_weld", link.place, "fixed", parent, link, local)
            tree.joints.append(weld)
        for joint in () if floats else joints:
            child = link
            if joint != joints[-1]:
                child = LinkPlan(f"{model.name('joint', joint)}_link", link.place)
                tree.links.append(child)
            with blamed(model.place("joint", joint)):
                self.joints[joint] = self._joint(joint, parent, child, local)
            tree.joints.append(self.joints[joint])
            parent, local = child, Pose()
        tree.links.append(link)

    def _joint(
        self, joint: int, parent: LinkPlan | None, child: LinkPlan, local: Pose
    ) -> JointPlan:
        model, anchor = self._model, Pose(self._model.jnt_pos[joint])
        names = model.name("joint", joint), model.place("joint", joint)
        kind = _KINDS[model.word("mjtJoint", model.jnt_type[joint])]
        plan = JointPlan(*names, kind, parent, child, local * anchor, anchor)
        is_limited = model.jnt_limited[joint] and model.has("limit")
        if kind == "spherical":
            self._refuse_dynamics(joint, 3)
            if is_limited:
                self._findings.cannot_map("a range on a ball joint", plan.place)
            return plan
        dof, at = model.jnt_dofadr[joint], model.jnt_qposadr[joint]
        plan.axis = checks.direction(model.jnt_axis[joint], "its axis")
        plan.start = checks.number(model.qpos0[at], "its ref")
        # The file draws the body where the position is `ref`.
        if kind == "revolute":
            plan.frame0 *= Pose(quaternion=turns.about(plan.axis, -plan.start))
        else:
            plan.frame0 *= Pose(np.multiply(plan.axis, -plan.start))
        plan.limits = tuple(model.jnt_range[joint].tolist()) if is_limited else None
        plan.dynamics = {
            "damping": model.dof_damping[dof] * model.has("damper"),
            "friction": model.dof_frictionloss[dof] * model.has("frictionloss"),
            "armature": model.dof_armature[dof],
            "stiffness": model.jnt_stiffness[joint] * model.has("spring"),
            "rest_position": model.qpos_spring[at],
        }
        is_curved = model.dof_dampingpoly[dof].any() or model.jnt_stiffnesspoly[joint].any()
        if is_curved or model.jnt_plasticadr[joint] >= 0:
            self._findings.cannot_map("a spring or a damper that is not linear", plan.place)
        return plan

    def _refuse_dynamics(self, joint: int, count: int) -> None:
        model = self._model
        dofs = slice(model.jnt_dofadr[joint], model.jnt_dofadr[joint] + count)
        given = {
            "damping": model.dof_damping[dofs].any() or model.dof_dampingpoly[dofs].any(),
            "frictionloss": model.dof_frictionloss[dofs].any(),
            "armature": model.dof_armature[dofs].any(),
            "stiffness": model.jnt_stiffness[joint] or model.jnt_stiffnesspoly[joint].any(),
        }
        for name in filter(given.get, given):
            self._findings.cannot_map(
                f"{name} on a ball or free joint", model.place("joint", joint)
            )
