"""The commands that a body was given before it was prepared."""

from collections.abc import Callable, Iterable
from typing import Any, Self, TypeAlias, TypeVar

from drawcall_physics.bodies.settings import SOLVER_LED, BodySettings
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import ZERO, Quat, Rigid, Transform, Vec, minus, shifted
from drawcall_physics.runtime.backend import ANGULAR_IMPULSE, IMPULSE, Engine, Twist

Command: TypeAlias = tuple[Any, ...]
"""The name of an engine's method, then all its arguments but the id."""

Turn: TypeAlias = Callable[[Any], Vec]

ASLEEP: Command = "set_sleeping", True

_State = TypeVar("_State")
_QUICK_TO_REPLAY = 32


def inherited(method: Callable[[Any, int, _State], None], state: _State) -> Command:
    """Starts a body from another's running state, by a method of its kind's backend."""
    return method.__name__, state


class Recorder(list[Command]):
    """Takes commands in the engine's place."""

    # A throwaway engine, what it was started from, and how many entries it has been given.
    _preview: tuple[Engine, Any, int] | None = None
    _has_impulse = _has_target = False
    # The body's turn and scale when its first command was given, if that motion follows them.
    launch: tuple[Quat, Vec] | None = None

    @classmethod
    def of(cls, commands: Iterable[Command]) -> Self:
        recorder = cls(commands)
        for name, *arguments in recorder:
            recorder._has_impulse |= name == "push" and arguments[0] in (IMPULSE, ANGULAR_IMPULSE)
            recorder._has_target |= name == "set_target"
        return recorder

    def __getstate__(self) -> dict[str, Any]:
        return {
            "_has_impulse": self._has_impulse,
            "_has_target": self._has_target,
            "launch": self.launch,
        }

    def push(self, id: int, kind: int, vector: Any, point: Any, wake: Any) -> bool:
        self._has_impulse |= kind in (IMPULSE, ANGULAR_IMPULSE)
        self.append(("push", kind, vector, point, wake))
        return True

    def set_velocity(self, id: int, linear: Vec | None, angular: Vec | None, wake: bool) -> None:
        self.append(("set_velocity", linear, angular, wake))

    def clear_forces(self, id: int) -> None:
        self.append(("clear_forces",))

    def set_sleeping(self, id: int, sleeping: bool) -> None:
        self.append(("set_sleeping", sleeping))

    def set_target(self, id: int, goal: Rigid, ahead: bool) -> None:
        self._has_target = True
        self.append(("set_target", goal, ahead))

    def has_inherited(self, method: Callable[..., None]) -> bool:
        return any(entry[0] == method.__name__ for entry in self)

    def note_teleport(self, origin: Rigid, wake: bool) -> None:
        """Keep the commands so far at the pose that the body is about to leave.

        A pose of None stands for wherever the body is when it is prepared.
        """
        if all(command[0] == "set_velocity" for command in self):
            return
        kept, self._preview = self._preview, None
        for index in reversed(range(len(self))):
            if self[index][:2] == ("teleport", None):
                self[index] = "teleport", origin, self[index][2]
                if kept and kept[1][2] in (origin, None):  # it has run what these now say
                    self._preview = kept[0], (*kept[1][:2], None), kept[2]
                break
        else:
            self.insert(0, ("teleport", origin, False))
        self.append(("teleport", None, wake))

    def shifted(self, offset: Vec) -> Self:
        """The same commands, with `offset` taken from each point and pose."""

        def moved(name: str, *arguments: Any) -> Command:
            if name == "push" and arguments[2] is not None:
                return name, *arguments[:2], minus(arguments[2], offset), arguments[3]
            if name in ("set_target", "teleport") and arguments[0] is not None:
                return name, shifted(arguments[0], offset), *arguments[1:]
            return name, *arguments

        copy = self.of(moved(*command) for command in self)
        copy.launch = self.launch
        return copy

    def aim_launch(
        self, world: Transform, turned: Callable[[Command, Turn, Turn], Command]
    ) -> None:
        """`turned` applies what has become of a velocity, and of a spin, to the first command."""
        if self.launch is None or self.launch == world[1:3]:
            return
        back, flips = tf.conjugate(self.launch[0]), tf.signs(tf.times(self.launch[1], world[2]))
        command = turned(
            self[0],
            lambda way: tf.rotate(world[1], tf.times(tf.rotate(back, way), flips)),
            lambda way: tf.rotate(world[1], tf.mirrored((*tf.rotate(back, way), 0.0), flips)[:3]),
        )
        self[0], self.launch, self._preview = command, world[1:3], None

    def needs_mass(self) -> bool:
        """Whether the body's velocity now depends on its mass."""
        return self._has_impulse

    def authored_velocity(self) -> Twist:
        """The velocity that set_velocity calls alone would leave."""
        linear = angular = ZERO
        for name, *arguments in self:
            if name == "set_velocity":
                linear, angular = arguments[0] or linear, arguments[1] or angular
        return linear, angular

    def pushes(self) -> Self:
        """What a link's tree must be made for: all but its poses and velocities."""
        return self.of(entry for entry in self if entry[0] not in ("set_velocity", "teleport"))

    def loads(self) -> Self:
        """Those of its pushes that have yet to act once its velocity and its sleep are known."""
        spent = ("push", IMPULSE), ("push", ANGULAR_IMPULSE), ASLEEP
        return self.of(entry for entry in self.pushes() if entry[:2] not in spent)

    def split_at_sleep(self) -> tuple[Self, Self]:
        """The commands up to and with the last sleep(), and those since."""
        end = max((at + 1 for at, entry in enumerate(self) if entry == ASLEEP), default=0)
        return self.of(self[:end]), self.of(self[end:])

    def target(self) -> Rigid | None:
        """The last kinematic target."""
        return next((entry[1] for entry in reversed(self) if entry[0] == "set_target"), None)

    def drop_targets(self) -> None:
        if self._has_target:
            self._preview, self._has_target = None, False
            self[:] = [entry for entry in self if entry[0] != "set_target"]

    def preview(
        self,
        start: Callable[[], Engine],
        conditions: Any,
        id: int,
        settings: BodySettings,
        pose: Rigid,
    ) -> Engine:
        """An engine from `start` that has run the commands. A long list is not run twice."""
        key, kept, self._preview = (conditions, settings, pose), self._preview, None
        fitting = key, (conditions, settings, None)  # with no pose, a teleport to it is yet to run
        engine, _, done = kept if kept and kept[1] in fitting else (start(), key, 0)
        self.replay(engine, id, settings, pose, done)
        if len(self) > _QUICK_TO_REPLAY:
            self._preview = engine, key, len(self)
        return engine

    def replay(
        self, engine: Engine, id: int, settings: BodySettings, pose: Rigid, first: int = 0
    ) -> None:
        """Run the commands in order, but for those that a later set_type has made void."""
        body_type = settings.type
        if not settings.enabled:  # it was enabled when it was pushed
            engine.configure(id, settings._replace(enabled=True))
        for name, *arguments in self[first:]:
            if name == "teleport":
                engine.teleport(id, arguments[0] or pose, arguments[1])
            elif name == "set_velocity" and body_type not in SOLVER_LED:
                continue
            elif name != "set_target" or body_type == "kinematic":
                getattr(engine, name)(id, *arguments)
        if not settings.enabled:
            engine.configure(id, settings)
