"""Writes a node's `user_data` as `extras`. Ours go on other entries, so the two never meet."""

import math
from typing import Any

import numpy as np

from drawcall_physics.formats.losses import Losses
from drawcall_physics.scene.node import Node

_MAX_NESTING = 100  # lists and dicts within each other; JSON parsers recurse
_LONGEST_INTEGER = 1023  # bits; other programs read a number as a float64
_LEFT_OUT = "user_data that is not JSON is left out"


class _NotJsonError(Exception):
    pass


def has_user_data(node: Node) -> bool:
    return getattr(node, "user_data", None) is not None


def write_extras(losses: Losses, node: Node, entry: dict[str, Any]) -> None:
    """Put the node's `user_data` on its entry. Of a dict, each item that JSON can hold is kept."""
    data = getattr(node, "user_data", None)
    if isinstance(data, dict):
        extras = entry["extras"] = {}
        for key, value in data.items():
            try:
                extras |= _as_json({key: value}, ())
            except _NotJsonError:
                losses.lose(_LEFT_OUT, node)
    elif data is not None:
        try:
            entry["extras"] = _as_json(data, ())
        except _NotJsonError:
            losses.lose(_LEFT_OUT, node)


def _as_json(value: Any, holders: tuple[int, ...]) -> Any:
    """`holders` has the ids of the lists and dicts that it is in."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        value = value.tolist()
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int) and value.bit_length() <= _LONGEST_INTEGER:
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if id(value) not in holders and len(holders) <= _MAX_NESTING:
        holders = *holders, id(value)
        if isinstance(value, list | tuple):
            return [_as_json(item, holders) for item in value]
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {key: _as_json(item, holders) for key, item in value.items()}
    raise _NotJsonError
