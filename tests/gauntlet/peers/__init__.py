"""Other engines, to run the rigid families. Each module has a class `Adapter`, which is a Peer."""

import importlib
from functools import partial

OURS = "drawcall"

# After a + comes a switch of the adapter that is off by default.
ENGINES = (
    OURS,
    *("rapier3d", "rapier3d+ccd", "culverin", "culverin+ccd"),
    *("pybullet", "pybullet+ccd", "panda3d", "panda3d+ccd", "mujoco", "mujoco+substeps"),
)


def load(engine):
    """Imports a peer, and returns what makes one from a Scene."""
    name, *switches = engine.split("+")
    adapter = importlib.import_module(f"{__name__}.{name}").Adapter
    return partial(adapter, **dict.fromkeys(switches, True))
