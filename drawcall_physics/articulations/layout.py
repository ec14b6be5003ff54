"""The tree that an articulation's nodes make, and its record for the engine."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, TypeVar

from drawcall_physics.articulations.backend import KINDS, LinkRecord, TreeRecord
from drawcall_physics.articulations.checks import MAX_FREEDOMS, MAX_LINKS, check_joint, check_link
from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.errors import ValidationError
from drawcall_physics.joints.frames import ORIGIN
from drawcall_physics.joints.gears import check_same_tree, geared_followers, gearing_to_first
from drawcall_physics.joints.limits import ends
from drawcall_physics.joints.member import JointMember
from drawcall_physics.joints.settings import DYNAMICS
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import ZERO, Vec
from drawcall_physics.runtime.member import Member
from drawcall_physics.scene.paths import EDITS
from drawcall_physics.scene.place import Place

_Member = TypeVar("_Member", bound=Member)
_FREEDOMS = {"fixed joint": 0, "revolute joint": 1, "prismatic joint": 1, "spherical joint": 3}
_ENDLESS = -math.inf, math.inf
_ABOUT_FACE = 0.0, 0.0, 1.0, 0.0


def is_part(place: Place) -> bool:
    """Whether it is a link or a joint of any articulation that it is below."""
    is_joint = isinstance(place, JointMember) and place.FORMS_TREES
    return (is_joint or isinstance(place, BodyMember)) and not place.disposed


class Parts:
    """The links, joints and coordinates below an articulation, in creation order."""

    def __init__(self, top: Member) -> None:
        found = sorted(filter(is_part, top.traverse()), key=attrgetter("id"))
        self.links = [place for place in found if isinstance(place, BodyMember)]
        self.joints = [place for place in found if isinstance(place, JointMember)]
        self.coordinates = [
            joint for joint in self.joints if _FREEDOMS[joint.kind] == 1 and joint.leader is None
        ]
        self.followers = [joint for joint in self.joints if joint.leader is not None]
        self._named_at = -1

    def names(self) -> Names:
        if self._named_at != EDITS[0]:
            self._names, self._named_at = Names(self), EDITS[0]
        return self._names


class Names:
    def __init__(self, parts: Parts) -> None:
        self.links, self.joints = _named(parts.links), _named(parts.joints)
        coordinates = set(parts.coordinates)
        listed = (name for name, joint in self.joints.items() if joint in coordinates)
        self.columns = {name: column for column, name in enumerate(listed)}


class Layout(Parts):
    """Raises unless the parts make a tree."""

    def __init__(self, top: Member) -> None:
        super().__init__(top)
        self._top = top
        for other in top.traverse():
            if other is not top and other.IS_ARTICULATION and not other.disposed:
                raise ValidationError(
                    f"it is below the articulation {top.node.path}. Move its links and joints to "
                    "that one, or put it beside that.",
                    other.node,
                )
        self._check_parts()
        hung = self._hung()
        self.root = self._root(hung)
        self.floats = self.root is not None and self.root.settings.type == "dynamic"
        below: dict[BodyMember | None, list[JointMember]] = {}
        for joint in self.joints:
            below.setdefault(joint.body0, []).append(joint)
        self.bodies: list[BodyMember | None] = [self.root]  # parents first
        self.hangers: list[JointMember] = []  # the joint of each but the first
        for body in self.bodies:
            self.hangers += below.get(body, ())
            self.bodies += [joint.body1 for joint in below.get(body, ())]
        self.index: dict[Any, int] = {body: at for at, body in enumerate(self.bodies)}
        for joint in self.joints:
            if joint.body1 not in self.index:
                raise ValidationError(
                    f"it leads to no root: {joint.body1.node.path} hangs in a ring, or from the "
                    "world beside a root. Give each joint the parent as body0, and put joints that "
                    "close a loop outside the articulation.",
                    joint.node,
                )
            self.index[joint] = self.index[joint.body1]

    def _check_parts(self) -> None:
        top, freedoms = self._top, sum(_FREEDOMS[joint.kind] for joint in self.joints)
        if not self.links:
            raise ValidationError("it has no links. Add RigidBody nodes below it.", top.node)
        if len(self.links) > MAX_LINKS or freedoms > MAX_FREEDOMS:
            raise ValidationError(
                f"it has {len(self.links):,} links and {freedoms:,} freedoms, and may have "
                f"{MAX_LINKS:,} and {MAX_FREEDOMS}. Split it, or use ordinary joints.",
                top.node,
            )
        for link in self.links:
            top.registry.check_member(link)
            check_link(link, link.settings)
        for joint in self.joints:
            check_joint(joint, joint.settings)
            for other in filter(None, (joint.leader, *geared_followers(joint))):
                check_same_tree(joint, other)
        for part in *self.links, *self.joints:
            if part.suspended and top.acts():
                raise ValidationError(
                    "a node above it is off, and one part of an articulation cannot be. Call "
                    "set_enabled(...) on the whole.",
                    part.node,
                )

    def _hung(self) -> dict[BodyMember, JointMember]:
        """Each link's joint."""
        links, hung = set(self.links), dict[BodyMember, JointMember]()
        for joint in self.joints:
            for body in joint.bodies():
                if body not in links:
                    raise ValidationError(
                        f"it joins {body.node.path}, which is no link of {self._top.node.path}. "
                        "Add that body to the articulation, or put this joint outside.",
                        joint.node,
                    )
            if (first := hung.setdefault(joint.body1, joint)) is not joint:
                raise ValidationError(
                    f"{joint.body1.node.path} hangs by {first.node.path} already. Give each joint "
                    "the parent as body0, and put one that closes a loop outside the articulation.",
                    joint.node,
                )
            if joint.body1.settings.type != "dynamic":
                raise ValidationError(
                    'only the root of an articulation can be "static". Make it "dynamic".',
                    joint.body1.node,
                )
        return hung

    def _root(self, hung: dict[BodyMember, JointMember]) -> BodyMember | None:
        roots = [link for link in self.links if link not in hung]
        has_world = any(joint.body0 is None for joint in self.joints)
        if len(roots) + has_world > 1:
            raise ValidationError(
                f"no joint below {self._top.node.path} has it as body1, and the tree has another "
                f"root, {'the world' if has_world else roots[0].node.path}. Add its joint to the "
                "articulation, or put the body outside.",
                roots[-1].node,
            )
        return roots[0] if roots else None

    def record(self, self_collision: bool) -> TreeRecord:
        anchor = ZERO if self.root else self.hangers[0].world_frames()[0][0]
        base = (self.root.id if self.root else 0), 0, 0, (ORIGIN, ORIGIN), _ENDLESS
        links: list[LinkRecord] = [(*base, (0.0,) * len(DYNAMICS), None, False)]
        links += [self._link_record(joint, anchor) for joint in self.hangers]
        coordinates = [self.index[joint] for joint in self.coordinates]
        return links, coordinates, self.floats, self_collision, anchor

    def _link_record(self, joint: JointMember, anchor: Vec) -> LinkRecord:
        settings = joint.captured(joint.settings)
        first, second = joint.engine_record(settings)[1]
        if joint.body0 is None:
            first = tf.shifted(first, anchor)
        if joint.sense(settings) < 0:  # so that its coordinate is the user's
            first, second = ((at, tf.multiply(turn, _ABOUT_FACE)) for at, turn in (first, second))
        leader, multiplier, offset = gearing_to_first(joint)
        return (
            joint.body1.id,
            self.index[joint.body0],
            KINDS[joint.kind],
            (first, second),
            ends(settings.limits) if _FREEDOMS[joint.kind] == 1 else _ENDLESS,
            tuple(getattr(settings, name) for name in DYNAMICS),
            None if leader is joint else (self.index[leader], multiplier, offset),
            settings.collide_connected,
        )


def _named(members: Iterable[_Member]) -> dict[str, _Member]:
    """A nameless one goes by its class. Later ones of one name get a count, as in "leg[1]"."""
    given = [(member.name or type(member.node).__name__, member) for member in members]
    taken, counts, named = {name for name, _ in given}, Counter[str](), dict[str, _Member]()
    for stem, member in given:
        name = stem
        while name in named or (name != stem and name in taken):
            counts[stem] += 1
            name = f"{stem}[{counts[stem]}]"
        named[name] = member
    return named
