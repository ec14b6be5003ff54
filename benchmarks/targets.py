"""The speeds we aim for, as ratios within one run, so that they hold on any machine."""

from typing import NamedTuple

from benchmarks.drawing import RENDERERS
from benchmarks.engines import BASELINE, OURS, PACKAGES


class Target(NamedTuple):
    """In this benchmark, our figure is at most `limit` times the peer's."""

    benchmark: str
    figure: str
    peer: str
    peer_figure: str
    limit: float
    peer_benchmark: str | None = None  # where the peer's figure is from, if not the same one


_STEPPED = "pile1k", "pile5k", "pyramid", "chains"
_PEERS = [name for name in PACKAGES if name not in (OURS, BASELINE)]

TARGETS = (
    *(Target(name, "frame_ms", "rapier3d", "step_ms", limit=1.05) for name in _STEPPED[:3]),
    Target("chains", "frame_ms", "rapier3d", "step_ms", limit=0.9),
    *(
        Target(name, "frame_ms", "culverin", "frame_ms", limit)
        for name, limit in {"small": 0.8, "pile1k": 0.7, "pyramid": 0.65, "pile5k": 0.85}.items()
    ),
    # Culverin takes at most 256 joints.
    Target("chains250", "frame_ms", "culverin", "frame_ms", limit=1),
    *(Target(name, "frame_ms", BASELINE, "frame_ms", limit=1.08) for name in _STEPPED),
    Target("hulls1k", "frame_ms", BASELINE, "frame_ms", limit=0.75),
    Target("chains", "mean_gap_mm", "rapier3d", "mean_gap_mm", limit=1),
    Target("chains", "worst_gap_mm", "rapier3d", "worst_gap_mm", limit=1),
    *(
        Target("small", "frame_ms", peer, "frame_ms", limit=1)
        for peer in _PEERS
        if peer != "culverin"
    ),
    Target("asleep10k", "frame_ms", "rapier3d", "frame_ms", limit=0.0025),
    Target("asleep10k_views", "frame_us", "culverin", "frame_us", limit=1),
    Target("asleep10k", "step_ms", OURS, "step_ms", limit=1.25, peer_benchmark="asleep100"),
    Target("rays", "batch_ms", "rapier3d", "batch_ms", limit=0.5),
    Target("rays", "batch_ms", "culverin", "batch_ms", limit=0.65),
    Target("rays", "raycast_us", "rapier3d", "raycast_us", limit=1),
    Target("forces1k", "apply_force_us", "rapier3d", "apply_force_us", limit=0.7),
    Target("forces1k", "position_us", "rapier3d", "position_us", limit=2),
    Target("forces1k", "quaternion_us", "rapier3d", "position_us", limit=2),
    Target("spawn", "spawn_ms", "panda3d", "spawn_ms", limit=1),
    Target("pile5k", "peak_rss_mb", "rapier3d", "peak_rss_mb", limit=1.05),
    *(
        Target(name, "spawn_ms", "rapier3d", "spawn_ms", limit=2)
        for name in ("spawn", "spawn_varied")
    ),
    Target("import", "ready_ms", BASELINE, "ready_ms", limit=0.8),
    *(
        Target("crowd10k", figure, OURS, figure, limit=2, peer_benchmark="crowd1k")
        for figure in ("land_us", "throw_us", "teleport_us", "dispose_us")
    ),
    Target("pile1k_heard", "frame_ms", OURS, "frame_ms", limit=1.25, peer_benchmark="pile1k"),
    Target("place5k", "per_body_us", OURS, "per_body_us", limit=1.25, peer_benchmark="place500"),
    Target("cars", "step_ms", OURS, "step_ms", limit=1, peer_benchmark="pile1k"),
    Target("walkers", "step_ms", OURS, "step_ms", limit=1.5, peer_benchmark="pile1k"),
    Target("snapshot", "snapshot_ms", "rapier3d", "snapshot_ms", limit=1.3),
    Target("snapshot", "restore_ms", "rapier3d", "restore_ms", limit=1.3),
    Target("worlds", "two_threads_ms", OURS, "one_thread_ms", limit=1 / 1.6),
    *(Target(name, "substep_us", "pybullet", "step_us", limit=2) for name in ("panda", "solo12")),
    Target("robot_worlds", "two_threads_ms", OURS, "one_thread_ms", limit=1 / 1.6),
    Target("drawing", "prepare_ms", OURS, "step_ms", limit=0.1),
    Target("render_list", "update_ms", OURS, "step_ms", limit=0.1),
    *(Target(f"sync_{name}", "asleep10k_us", OURS, "asleep100_us", limit=2) for name in RENDERERS),
    Target("water1k", "step_ms", OURS, "aground_ms", limit=1.3),
    Target("wind1k", "step_ms", OURS, "plain_ms", limit=1.3),
    Target("wind1k", "gliding_ms", OURS, "plain_gliding_ms", limit=1.3),
    Target("breakable", "step_ms", OURS, "plain_ms", limit=1.2),
    # Ten times the objects outgrow the processor's caches; a quadratic cost would give 10.
    *(
        Target("handling10k", figure, OURS, figure, limit=1.5, peer_benchmark="handling1k")
        for figure in ("create_us", "reparent_us", "clone_us", "dispose_us")
    ),
    Target("saves10k", "save_ms", OURS, "build_ms", limit=1.5),
    Target("saves10k", "load_ms", OURS, "build_ms", limit=1.5),
    Target("saves10k", "end_play_ms", OURS, "build_ms", limit=2),
)
