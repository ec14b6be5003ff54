"""The commands that a body was given before it was prepared."""

from typing import Any

from drawcall_physics.bodies.settings import SOLVER_LED, BodySettings
from drawcall_physics.math.transform import ZERO, Rigid
from drawcall_physics.seam import ANGULAR_IMPULSE, IMPULSE, Engine, Twist


class CommandQueue(list[tuple[Any, ...]]):
    """Each entry is the name of an engine method, then its arguments after the id."""

    def note_teleport(self, origin: Rigid, wake: bool) -> None:
        """Keep the commands so far at the pose that the body is about to leave.

        A pose of None stands for wherever the body is when it is prepared.
        """
        if all(command[0] == "set_velocity" for command in self):
            return
        for index, command in enumerate(self):
            if command[:2] == ("teleport", None):
                self[index] = "teleport", origin, command[2]
                break
        else:
            self.insert(0, ("teleport", origin, False))
        self.append(("teleport", None, wake))

    def needs_mass(self) -> bool:
        """Whether the body's velocity now depends on its mass."""
        return any(entry[0] == "push" and entry[1] in (IMPULSE, ANGULAR_IMPULSE) for entry in self)

    def authored_velocity(self) -> Twist:
        """The velocity that set_velocity calls alone would leave."""
        linear = angular = ZERO
        for name, *arguments in self:
            if name == "set_velocity":
                linear, angular = arguments[0] or linear, arguments[1] or angular
        return linear, angular

    def target(self) -> Rigid | None:
        """The last kinematic target."""
        return next((entry[1] for entry in reversed(self) if entry[0] == "lead"), None)

    def drop_targets(self) -> None:
        self[:] = [entry for entry in self if entry[0] != "lead"]

    def replay(self, engine: Engine, id: int, settings: BodySettings, pose: Rigid) -> None:
        """Run the commands in order, but for those that a later set_type has made void."""
        body_type = settings.type
        if not settings.enabled:  # it was enabled when it was pushed
            engine.configure(id, settings._replace(enabled=True))
        for name, *arguments in self:
            if name == "teleport":
                engine.teleport(id, arguments[0] or pose, arguments[1])
            elif name == "set_velocity" and body_type not in SOLVER_LED:
                continue
            elif name != "lead" or body_type == "kinematic":
                getattr(engine, name)(id, *arguments)
        if not settings.enabled:
            engine.configure(id, settings)
