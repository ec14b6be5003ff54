"""What is behind a PrismaticJoint, whose position is in metres at any scale."""

from contextlib import suppress

from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.joints.freedoms import SLIDE, OneCoordinateMember
from drawcall_physics.joints.limits import ends
from drawcall_physics.joints.member import ENGINE_ROUNDING
from drawcall_physics.joints.posing import pose


class PrismaticMember(OneCoordinateMember):
    __slots__ = ()

    kind = "prismatic joint"
    axes = SLIDE

    def is_posed(self) -> bool:
        """A gap between frames that were merely given is part of the model, and scales with it."""
        settings = self.settings
        return settings.posed or settings.automatic or settings.offsets is not None

    def attach(self) -> None:
        super().attach()
        if self.is_posed():
            self.body1.watch()

    def posed_travel(self) -> float | None:
        if self.is_posed() and not self.body1.prepared:
            with suppress(StateError, ValidationError):  # it is half built
                return self.read_state()[0][0]
        return None

    def restore_travel(self, travel: float) -> None:
        now = self.posed_travel()
        if now is not None and abs(now - travel) > ENGINE_ROUNDING:
            lower, upper = ends(self.settings.limits)
            with suppress(StateError, ValidationError):  # a closed loop keeps its proportions
                pose(self, min(max(travel, lower), upper), None)
