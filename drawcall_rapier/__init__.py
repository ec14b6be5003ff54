"""The Rapier backend of drawcall-physics."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["RapierWorld", "load_world", "setup_world"]

if TYPE_CHECKING:
    from drawcall_rapier.world import RapierWorld, load_world, setup_world
else:
    # Every run of pytest imports this package for its plugin, so the engine waits for first use.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.world"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
