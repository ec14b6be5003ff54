"""The places that have settings: bodies, joints, triggers and colliders."""

from typing import Any

from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math import checks
from drawcall_physics.scene.place import Place


class Configurable(Place):
    """Its switch is `enabled` among its settings, so that it is stored and restored with them."""

    __slots__ = ("settings",)

    settings: Any

    def set(self, **changes: Any) -> None:
        """Check these settings and take them on, or raise and change nothing."""
        raise NotImplementedError

    def is_enabled(self) -> bool:
        return self.settings.enabled  # type: ignore[no-any-return]

    @uninterrupted
    def set_enabled(self, enabled: bool) -> None:
        if self.articulation is not None and not checks.flag(enabled, "enabled", self.node):
            self.articulation.check_removable(self)
        self.set(enabled=enabled)
        self.pass_switch_on()
