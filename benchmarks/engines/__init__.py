"""The engines under test. To add one, write `<name>.py` with a class `Adapter`, and list it."""

import importlib

from benchmarks.engines.base import Engine

OURS = "drawcall"
BASELINE = "baseline"  # another version of ours, built in the folder $BENCH_BASELINE

# Adapter name: the package that it needs.
PACKAGES = {
    OURS: "drawcall_physics",
    BASELINE: "drawcall_physics",
    "rapier3d": "rapier3d",
    "culverin": "culverin",
    "pybullet": "pybullet",
    "panda3d": "panda3d",
    "mujoco": "mujoco",
    "mujoco_cg": "mujoco",
}


def load(name: str) -> type[Engine]:
    """Import an adapter, and with it its engine."""
    module = OURS if name == BASELINE else name
    adapter: type[Engine] = importlib.import_module(f"{__name__}.{module}").Adapter
    return adapter
