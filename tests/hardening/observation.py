"""Reads everything that the public API shows, as plain values that can be compared."""

import dataclasses
import inspect
import math
from collections.abc import Mapping
from functools import cache

import numpy as np

import drawcall_physics as dp

_OBJECTS = dp.Node, dp.PhysicsWorld, dp.JointDrive, dp.BodyBatch, dp.ArticulationBatch
_READS = "checksum", "read", "read_ids", "mass_matrix", "inverse_dynamics"
_AS_THEY_ARE = {type(None), bool, int, float, str, dp.VehicleDefinition, dp.PhysicsMaterial}


class BrokenRuleError(AssertionError):
    """The library did what it promises never to do."""


def check_allowed(error):
    """Raise unless the library may raise this."""
    if isinstance(error, BrokenRuleError):
        raise error
    if isinstance(error, ExceptionGroup):
        for member in error.exceptions:
            check_allowed(member)
    elif "The engine failed" in str(error):
        raise BrokenRuleError(f"a panic: {error}") from error
    elif not isinstance(error, dp.PhysicsError | TypeError | TimeoutError | FileNotFoundError):
        raise BrokenRuleError(f"a stray {type(error).__name__}: {error}") from error


@cache
def reads_of(kind):
    """The names of a class's properties, and of its getters that need no argument."""

    def is_read(name, member):
        if name.startswith("get_") or name in _READS:
            parameters = list(inspect.signature(member).parameters.values())[1:]
            return all(parameter.default is not parameter.empty for parameter in parameters)
        return isinstance(member, property)

    members = inspect.getmembers(kind)
    return [name for name, member in members if name[0] != "_" and is_read(name, member)]


def plain(value, where):
    """The value in built-in types, with objects by their ids. Raises if it holds a NaN."""
    kind = type(value)
    if kind in _AS_THEY_ARE:
        if value != value:
            raise BrokenRuleError(f"a NaN in {where}")
        return value
    if isinstance(value, np.ndarray):
        numbers = np.asarray(value).ravel().tolist()
        if any(map(math.isnan, numbers)):
            raise BrokenRuleError(f"a NaN in {where}")
        return numbers
    if isinstance(value, dp.Node):
        return kind.__name__, getattr(value, "id", None)
    if isinstance(value, tuple | list):
        return [plain(item, where) for item in value]
    if isinstance(value, Mapping):
        return plain(list(value.items()), where)
    return [plain(getattr(value, name), where) for name in _fields_of(kind)] or kind.__name__


@cache
def _fields_of(kind):
    if kind is dp.Pose:
        return "position", "quaternion"
    if kind in (dp.ContactEvent, dp.Hit):
        return reads_of(kind)
    return (
        [field.name for field in dataclasses.fields(kind) if field.compare]
        if dataclasses.is_dataclass(kind)
        else []
    )


def objects_of(variables):
    """All that can be reached from the variables, each under a label."""
    found = {x: name for name, x in reversed(variables.items()) if isinstance(x, _OBJECTS)}
    queue = list(found)
    for x in queue:
        if isinstance(x, dp.PhysicsWorld):
            related = (
                *x.bodies,
                *x.joints,
                *x.triggers,
                *x.articulations,
                *x.deformables,
                *x.attachments,
            )
        else:
            related = (*x.children, x.parent) if isinstance(x, dp.Node) else ()
        for index, other in enumerate(related):
            if other is not None and other not in found:
                found[other] = f"{found[x]}[{index}]"
                queue.append(other)
    return found


def describe(variables):
    """The result of every read of every object, or the kind of error that the read raised."""
    state = {}
    for x, label in objects_of(variables).items():
        for name in reads_of(type(x)):
            try:
                value = getattr(x, name)
                value = plain(value() if callable(value) else value, name)
            except Exception as error:
                check_allowed(error)
                value = type(error).__name__
            state[label, name] = value
    return state


def check_same(before, after, rule):
    """Raise, with the first few differences, unless two descriptions are equal."""
    if before != after:
        keys = [key for key in before | after if before.get(key) != after.get(key)]
        changes = [f"{key}: {before.get(key)} became {after.get(key)}" for key in keys[:4]]
        raise BrokenRuleError("\n".join([rule, *changes]))
