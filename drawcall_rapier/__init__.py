"""The Rapier backend of drawcall-physics."""

from drawcall_rapier.world import RapierWorld, setup_world

__all__ = ["RapierWorld", "setup_world"]
