"""The speeds we aim for, as ratios within one run, so that they hold on any machine."""

from typing import NamedTuple


class Target(NamedTuple):
    """In this benchmark, our figure is at most `limit` times the peer's."""

    benchmark: str
    figure: str
    peer: str
    peer_figure: str
    limit: float


TARGETS = (
    Target("pile1k", "frame_ms", "rapier3d", "step_ms", limit=1.15),
    Target("pile5k", "frame_ms", "rapier3d", "step_ms", limit=1.15),
    Target("asleep10k", "frame_ms", "rapier3d", "frame_ms", limit=1 / 50),
)
