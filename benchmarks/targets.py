"""The speeds we aim for, as ratios within one run, so that they hold on any machine."""

from typing import NamedTuple

from benchmarks.engines import OURS


class Target(NamedTuple):
    """In this benchmark, our figure is at most `limit` times the peer's."""

    benchmark: str
    figure: str
    peer: str
    peer_figure: str
    limit: float
    peer_benchmark: str | None = None  # where the peer's figure is from, if not the same one


TARGETS = (
    Target("pile1k", "frame_ms", "rapier3d", "step_ms", limit=1.15),
    Target("pile5k", "frame_ms", "rapier3d", "step_ms", limit=1.15),
    Target("chains", "frame_ms", "rapier3d", "step_ms", limit=1.15),
    Target("chains", "worst_gap_mm", "rapier3d", "worst_gap_mm", limit=1),
    Target("asleep10k", "frame_ms", "rapier3d", "frame_ms", limit=1 / 50),
    Target("pile1k_heard", "frame_ms", OURS, "frame_ms", limit=1.25, peer_benchmark="pile1k"),
    Target("rays", "batch_ms", "rapier3d", "batch_ms", limit=0.5),
    Target("place5k", "per_body_us", OURS, "per_body_us", limit=1.25, peer_benchmark="place500"),
    Target("cars", "step_ms", OURS, "step_ms", limit=1, peer_benchmark="pile1k"),
    Target("walkers", "step_ms", OURS, "step_ms", limit=1.5, peer_benchmark="pile1k"),
    Target("snapshot", "snapshot_ms", "rapier3d", "snapshot_ms", limit=1.3),
    Target("snapshot", "restore_ms", "rapier3d", "restore_ms", limit=1.3),
    Target("worlds", "two_threads_ms", OURS, "one_thread_ms", limit=1 / 1.6),
)
