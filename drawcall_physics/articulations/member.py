"""What is behind an Articulation: how its tree enters the engine, and what it forbids its parts.

Its links and joints are prepared like any others, and it comes last. Before that, each call builds
the tree in a throwaway engine, and what that changes is copied back to the nodes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np

from drawcall_physics.articulations.backend import ArticulationBackend
from drawcall_physics.articulations.checks import check_joint, check_link
from drawcall_physics.articulations.layout import Layout, Parts, is_part
from drawcall_physics.bodies.member import AT_REST, BodyMember
from drawcall_physics.bodies.recorder import ASLEEP, Recorder
from drawcall_physics.bodies.settings import BodySettings
from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.joints import driving
from drawcall_physics.joints.member import JointMember
from drawcall_physics.joints.reading import angle_of
from drawcall_physics.joints.settings import JointSettings
from drawcall_physics.math.transform import Rigid, Vec
from drawcall_physics.runtime.backend import Engine
from drawcall_physics.runtime.member import Member, Record
from drawcall_physics.runtime.settings import Flag, amended
from drawcall_physics.scene.place import Place, top_down
from drawcall_physics.state.codec import alike, stored_as


@stored_as("articulation settings")
class ArticulationSettings(NamedTuple):
    """The names and defaults are part of the formats of snapshots and saved worlds."""

    enabled: Flag = True
    self_collision: Flag = True


class ArticulationMember(Member):
    __slots__ = ("checked", "is_entered", "known")

    kind = "articulation"
    IS_ARTICULATION = True
    TRAITS: ClassVar[tuple[str, ...]] = *Member.TRAITS, "settings"
    UNPICKLED: ClassVar[tuple[str, ...]] = (*Member.UNPICKLED, "known")

    settings: ArticulationSettings

    def __init__(self, node: Any) -> None:
        Member.__init__(self, node)
        self.settings = ArticulationSettings()
        self.known: Layout | None = None  # only while it is prepared
        self.checked: tuple[Member, ...] = ()  # its parts, when it last tried to be prepared
        self.is_entered = False  # whether the world's engine has the tree

    @property
    def engine(self) -> ArticulationBackend:
        return self.registry.engine_as(ArticulationBackend, self.node)

    def layout(self) -> Layout:
        self.check_usable()
        if not self.prepared:
            return Layout(self)
        self.known = self.known or Layout(self)
        return self.known

    def parts(self) -> Parts:
        """They may be listed before they make a tree."""
        self.check_usable()
        return self.layout() if self.prepared else Parts(self)

    def bodies(self) -> list[BodyMember]:
        """Its links. Unlike `layout`, this serves halfway through an edit or a restore."""
        return (self.known or Parts(self)).links

    def set(self, **changes: Any) -> None:
        self.check_usable()
        self.settings = amended(self.settings, self.node, **changes)

    def run_away(self) -> None:
        self.set_enabled(False)

    # Reading and writing, prepared or not

    def reader(self) -> ArticulationBackend:
        """An engine that has the tree as it is now, but for edits to prepared links' masses."""
        self.check_usable()
        return self.engine if self.prepared else self._throwaway()

    def weigher(self) -> ArticulationBackend:
        """One that has those too. Giving them to the world's own would wake the tree."""
        links = self.layout().links if self.registry.stale else ()
        is_edited = any(link.described is not link.fitted for link in links)
        return self._throwaway() if is_edited else self.reader()

    def _throwaway(self) -> ArticulationBackend:
        layout = self.layout()
        self.pull_drives()
        engine = self.registry.new_engine()
        for link in layout.links:
            link.aim_launch()
            link.add_to(engine, link.world_transform()[:2], link.sound_description().assembly)
            recorder = link.recorder or Recorder()
            twist = link.velocity() if link.prepared else recorder.authored_velocity()
            if link.settings.type == "dynamic":
                engine.set_velocity(link.id, *twist, True)
        self._enter(engine, layout, self._angles(layout))
        return cast("ArticulationBackend", engine)

    def is_kicked(self) -> bool:
        """Whether an impulse waits for it to be prepared."""
        return any(link.recorder and link.recorder.needs_mass() for link in self.parts().links)

    def note_pose(self, engine: Any, root: Rigid | None = None) -> None:
        """That engine has moved the links."""
        if self.prepared:
            for member in list(self.registry.stale.values()):
                if not member.prepared and member.articulation is self:
                    self.registry.enqueue(member)  # so that queries see where it rides now
            return
        layout = self.layout()
        joints = {joint: None for link in layout.links for joint in link.joints or ()}
        held = {joint: joint.captured(joint.settings) for joint in joints}
        positions = {at: engine.tree_joint(self.id, layout.index[at])[0] for at in layout.joints}
        angles = {joint: angle_of(joint) for joint in joints if joint.COUNTS_TURNS} | positions
        for link in top_down(layout.links):
            if link is not layout.root:
                link.teleport(engine.pose(link.id), True)
            elif root is not None:
                link.teleport(root, True)
            if link.settings.type == "dynamic":
                _take_velocity(link, engine)
        for joint, settings in held.items():
            joint.reseat(settings, angles[joint] if joint.COUNTS_TURNS else None)
            if joint.HAS_LENGTHS and positions.get(joint):
                joint.settings = joint.settings._replace(posed=True)

    def pull_drives(self, engine: ArticulationBackend | None = None) -> None:
        """Have the drives show what calls on the whole have done to them."""
        if engine is not None or self.is_entered:
            self._take_servos(engine or self.engine)

    def _take_servos(self, engine: ArticulationBackend) -> None:
        if (records := engine.take_servos(self.id)) is not None:
            for joint, record in zip(self.layout().hangers, records[1:], strict=True):
                driving.take_servo(joint, record)

    # For its parts

    def send_drive(self, joint: JointMember) -> None:
        if self.is_entered:
            self.engine.set_servo(self.id, self.layout().index[joint], driving.servo_of(joint))

    def joint_state(self, joint: JointMember) -> tuple[float, float, tuple[Vec, Vec]]:
        return self.engine.tree_joint(self.id, self.layout().index[joint])

    def pose_joint(
        self, joint: JointMember, position: float | None, velocity: float | None
    ) -> None:
        tables = (None if value is None else np.array([[value]]) for value in (position, velocity))
        column = self.layout().coordinates.index(joint)
        self.engine.pose_trees([(self.engine, self.id)], [column], *tables)
        self.note_pose(self.engine)

    def check_whole(self, link: BodyMember) -> None:
        """Raise unless the link may be given a pose or a velocity."""
        if any(joint.body1 is link and joint.tree() is self for joint in link.joints or ()):
            raise StateError(
                f"its joints place it, so it takes no pose or velocity of its own. "
                f"Call set_state(...) on {self.node.path}, or move the root.",
                link.node,
            )

    @uninterrupted
    def move_root(self, pose: Rigid | None, command: Callable[[Engine], None]) -> None:
        """Carry the unprepared tree along with a command to its root."""
        engine = self.reader()
        command(cast("Engine", engine))
        self.note_pose(engine, pose)

    @uninterrupted
    def set_sleeping(self, sleeping: bool) -> None:
        """For all links of the unprepared tree."""
        for link in self.parts().links:
            link.commands.set_sleeping(link.id, sleeping)

    def check_scalable(self, top: Place, place: Place) -> None:
        """Raise if `place` must keep its scale, which that of `top` would change."""
        if is_part(place):
            raise StateError(
                f"the scale of the links of {self.node.path} was fixed when it was prepared. Scale "
                "it before the first update, or scale a clone() of it.",
                top.node,
            )

    def check_removable(self, place: Place) -> None:
        if place is not self and any(map(is_part, place.traverse())):
            raise StateError(
                f"it is or holds a part of {self.node.path}, whose tree and scale were fixed when "
                "it was prepared. Dispose, disable or move the whole articulation, and edit its "
                "parts before the first update.",
                place.node,
            )

    def check_addable(self, place: Place) -> None:
        if any(is_part(below) or below.IS_ARTICULATION for below in place.traverse()):
            raise StateError(
                f"the tree of {self.node.path} was fixed when it was prepared, and takes no more "
                "bodies or joints. Put this outside it, and join it to a link from there.",
                place.node,
            )

    def check_link_edit(self, link: BodyMember, settings: BodySettings) -> None:
        check_link(link, settings)
        if settings.type != link.settings.type:
            raise StateError(
                "a link keeps the type that it was prepared with. To hold a floating base, join "
                "it to the world with a FixedJoint outside the articulation.",
                link.node,
            )

    def check_joint_edit(self, joint: JointMember, settings: JointSettings) -> None:
        check_joint(joint, settings)

    def restore_joint(self, joint: JointMember) -> None:
        if self.known and (joint in self.known.followers) != (joint.leader is not None):
            self.known = None  # its coordinates have changed

    def remodel(self) -> None:
        """A joint has been edited."""
        if self.is_entered:
            self.known = None
            self.engine.set_tree(self.id, self.layout().record(self.settings.self_collision), [])
            self.registry.enqueue(self)

    # Its life

    def attach(self) -> None:
        self.registry.articulations[self] = None

    def idle_links(self) -> list[tuple[BodyMember, JointMember | None, float]]:
        """Each link whose joint, or floating base, moves no inertia of its own; that joint; and
        all that it moves."""
        layout = self.layout()
        hangers = None, *layout.hangers
        idle = self.weigher().idle_links(self.id)
        return [(cast("BodyMember", layout.bodies[at]), hangers[at], moved) for at, moved in idle]

    def trees(self) -> tuple[tuple[ArticulationMember], Layout, tuple[()]]:
        return (self,), self.layout(), ()

    def check_ready(self) -> None:
        self._let_leavers_go()
        layout, engine = self.layout(), self.weigher()
        if not self.prepared:
            self.checked = (*layout.links, *layout.joints)
        for index, _ in engine.idle_links(self.id):
            if index == 0:
                raise ValidationError(
                    "it floats, and its links have no mass or no inertia. Give them some, or fix "
                    'its base by making the root "static".',
                    self.node,
                )
            raise ValidationError(
                "it moves no inertia, or only what the joints above it move in the same way. Give "
                "the links below it mass and inertia, or call set_dynamics(armature=...).",
                layout.hangers[index - 1].node,
            )

    def _let_leavers_go(self) -> None:
        """An update that failed elsewhere may have prepared them as its parts."""
        for part in self.checked:
            if part.prepared and not part.disposed and part.tree() is not self:
                if isinstance(part, BodyMember):
                    part.invalidate()
                else:
                    self.registry.enqueue(part)
        self.checked = ()

    def prepare(self) -> None:
        if not self.prepared:
            self.rebuild()
            for link in self.layout().links:
                link.recorder = None

    def rebuild(self) -> None:
        layout = self.layout()
        angles = self._angles(layout)
        self._bind()
        self.known = layout
        for joint in layout.joints:  # it may have been an ordinary one
            joint.engine.set_joint(joint.id, joint.engine_record(joint.settings))
        self._enter(self.registry.engine, layout, angles)

    def _angles(self, layout: Layout) -> list[float]:
        """Each hinge's, with its whole turns."""
        if self.is_entered:
            return [self.joint_state(joint)[0] for joint in layout.hangers]
        return [angle_of(joint) if joint.COUNTS_TURNS else 0.0 for joint in layout.hangers]

    def _enter(self, engine: Engine, layout: Layout, angles: list[float]) -> None:
        """The engine has the links, with the velocities that they were given."""
        trees = cast("ArticulationBackend", engine)
        trees.set_tree(self.id, layout.record(self.settings.self_collision), [0.0, *angles])
        # One link's sleep stops them all, and must not undo what another was given since.
        queues = {
            one: one.recorder.pushes().split_at_sleep() for one in layout.links if one.recorder
        }
        for half in 0, 1:
            for link, halves in queues.items():
                pose = link.world_transform()[:2]
                halves[half].replay(engine, link.id, link.acting_settings(), pose)
        for index, joint in enumerate(layout.hangers, 1):
            if joint.drives:
                trees.set_servo(self.id, index, driving.servo_of(joint))

    def _bind(self) -> None:
        self.prepared = self.is_entered = True
        self.known, self.checked = None, ()
        self.pass_articulation_on(self)

    def rewind(self) -> None:
        self.pull_drives()
        self.is_entered = False

    def take_up(self) -> None:
        self._bind()

    def release(self) -> None:
        if self.is_entered:
            self.engine.remove_tree(self.id)
        self.prepared = self.is_entered = False
        self.known = None
        self.pass_articulation_on(None)
        del self.registry.articulations[self]
        self._let_leavers_go()
        super().release()

    # Snapshots

    def state(self) -> Record:
        parts = self.parts()
        return {
            "settings": self.settings,
            "parts": [one.id for one in (*parts.links, *parts.joints)],
        }

    def mismatch(self, record: Record, final: Callable[[Member], Record | None]) -> str:
        is_same = alike(self.state()["parts"], record["parts"])
        return "" if is_same else "its links or its joints differ"

    def restore(self, record: Record) -> None:
        self.settings = ArticulationSettings(**record["settings"])
        self.pass_switch_on()
        super().restore(record)
        self._bind()


def _take_velocity(link: BodyMember, engine: Engine) -> None:
    """That engine has spent the link's impulses."""
    twist, is_asleep = engine.velocity(link.id), engine.is_sleeping(link.id)
    if link.prepared:
        link.registry.engine.set_velocity(link.id, *twist, True)
    start = [] if link.prepared or twist == AT_REST else [("set_velocity", *twist, True)]
    link.queued = (*start, *(link.recorder or Recorder()).loads(), *[ASLEEP] * is_asleep)
