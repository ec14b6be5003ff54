"""What all joints share: bodies, frames, reactions and breaking."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import ClassVar, NamedTuple, Unpack

from drawcall_physics.attributes import KEEP, Keep
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.errors import StateError
from drawcall_physics.joints.arguments import configure_new
from drawcall_physics.joints.frames import ORIGIN, reflected
from drawcall_physics.joints.member import BreakEvent, JointMember
from drawcall_physics.joints.settings import UNMIRRORED
from drawcall_physics.math.pose import Pose, PoseLike, pose_of
from drawcall_physics.math.transform import ZERO
from drawcall_physics.math.vector3 import Vector3, vector3
from drawcall_physics.runtime.backend import BREAK
from drawcall_physics.runtime.listeners import Unsubscribe
from drawcall_physics.runtime.member import WorldObject
from drawcall_physics.scene.node import NodeOptions


class JointOptions(NodeOptions, total=False):
    """The keywords that every joint takes. Joint explains them."""

    frame0: PoseLike | None
    frame1: PoseLike | None
    collide_connected: bool
    break_force: float | None
    break_torque: float | None
    measure: bool


class Reaction(NamedTuple):
    """The `force` (N) and the `torque` about the anchor (N·m) on body1, in world axes."""

    force: Vector3
    torque: Vector3


class Joint(WorldObject, inner=JointMember):
    """Ties a frame on `body1` to a frame on `body0`, which is the world if it is None.

    frame0, frame1: poses in each body's own frame. With neither, both are where this node is when
        it is prepared, or at body1's origin if the node was never given a position. With one, the
        other is its body's origin. Moving the node later changes nothing. In a mirrored assembly
        the joint moves as its mirror image.
    collide_connected: whether the two bodies still collide with each other.
    break_force, break_torque: the reaction (N, N·m) above which it breaks.
    measure: whether get_reaction() works without a threshold. A world with any measured or
        breakable joint is solved in finer pieces, which costs up to 2.5 times as much.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("break_force", "break_torque"), "Call set_break_thresholds(...)."),
        **dict.fromkeys(("frame0", "frame1"), "Call get_frames() or set_frames(...)."),
        "broken": "Call repair(), or set_enabled(False).",
    }

    _drawcall: JointMember

    def __init__(
        self, body0: RigidBody | None, body1: RigidBody, **options: Unpack[JointOptions]
    ) -> None:
        if type(self) is Joint:
            raise TypeError("Joint is only a base class. Use a subclass, such as FixedJoint.")
        configure_new(self._drawcall, body0, body1, options)
        self._drawcall.begin()

    @property
    def body0(self) -> RigidBody | None:
        """The first body, or None for the world."""
        return None if self._drawcall.body0 is None else self._drawcall.body0.node

    @property
    def body1(self) -> RigidBody:
        """The second body. States are of its frame, relative to the first."""
        body: RigidBody = self._drawcall.body1.node
        return body

    @property
    def collide_connected(self) -> bool:
        """Whether its two bodies collide with each other while it acts."""
        return self._drawcall.settings.collide_connected

    @property
    def break_force(self) -> float | None:
        """The force above which it breaks (N), if any."""
        return self._drawcall.settings.break_force

    @property
    def break_torque(self) -> float | None:
        """The torque above which it breaks (N·m), if any."""
        return self._drawcall.settings.break_torque

    @property
    def measure(self) -> bool:
        """Whether its reaction is measured even without a break threshold."""
        return self._drawcall.settings.measure

    @property
    def broken(self) -> bool:
        """Whether it has broken, and no longer acts."""
        self._drawcall.check_usable()
        return self._drawcall.is_broken()

    def set_enabled(self, enabled: bool) -> None:
        """Switch it off or on. Back on, it pulls its frames together again."""
        self._drawcall.set_enabled(enabled)

    def set_collide_connected(self, collide_connected: bool) -> None:
        """Let its two bodies collide with each other, or not."""
        self._drawcall.set(collide_connected=collide_connected)

    def set_break_thresholds(
        self, force: float | Keep | None = KEEP, torque: float | Keep | None = KEEP
    ) -> None:
        """Set the force (N) or torque (N·m) above which it breaks. None removes a threshold."""
        self._drawcall.set(break_force=force, break_torque=torque)

    def set_frames(
        self, frame0: PoseLike | Keep | None = KEEP, frame1: PoseLike | Keep | None = KEEP
    ) -> None:
        """Move its frames, each in its body's own frame. None means what it does for Joint."""
        self._drawcall.check_usable()
        settings = reflected(self._drawcall, self._drawcall.placed_settings(), UNMIRRORED)
        old = settings.frames
        frames = (
            old[0] if frame0 is KEEP else self._drawcall.frame(frame0, "frame0"),
            old[1] if frame1 is KEEP else self._drawcall.frame(frame1, "frame1"),
        )
        mirrored = settings.mirrored and any(frames)
        self._drawcall.recapture(
            settings._replace(frames=frames, automatic=False, mirrored=mirrored, offsets=None)
        )

    def get_frames(self) -> tuple[Pose, Pose]:
        """Its frames, each in its body's own frame, as set_frames takes them."""
        self._drawcall.check_usable()
        settings = self._drawcall.captured(self._drawcall.settings)
        first, second = reflected(self._drawcall, settings, UNMIRRORED).frames
        return pose_of(first or ORIGIN), pose_of(second or ORIGIN)

    def repair(self) -> None:
        """Make a broken joint act again."""
        self._drawcall.check_usable()
        self._drawcall.starts_broken = False
        if self._drawcall.prepared:
            self._drawcall.engine.set_broken(self._drawcall.id, False)

    def get_reaction(self) -> Reaction:
        """What it exerted on body1, averaged over the last step. Zero while it does not act.

        It must be measured or breakable, unless it is in an Articulation.
        """
        self._drawcall.check_usable()
        if (tree := self._drawcall.tree()) is not None:
            force, torque = tree.joint_state(self._drawcall)[2] if tree.prepared else (ZERO, ZERO)
            return Reaction(vector3(force), vector3(torque))
        if self._drawcall.strength(self._drawcall.settings) is None:
            raise StateError(
                "its reaction is not measured. Build it with measure=True, "
                "or give it a break threshold.",
                self,
            )
        force, torque = (
            self._drawcall.engine.reaction(self._drawcall.id)
            if self._drawcall.prepared
            else (ZERO, ZERO)
        )
        return Reaction(vector3(force), vector3(torque))

    def on_break(self, callback: Callable[[BreakEvent], object]) -> Unsubscribe:
        """Call `callback(event)` when it breaks. Returns a function that unsubscribes."""
        return self._drawcall.listen(BREAK, callback)
