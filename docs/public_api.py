"""Lists the public API, for the reference and for the test that keeps it from breaking."""

import dataclasses
import importlib
import inspect
from collections.abc import Iterator
from functools import cached_property
from inspect import Parameter
from typing import Any, NamedTuple, Never, get_args, get_origin

import numpy as np

MODULES = (
    "drawcall_rapier",
    "drawcall_rapier.gym",
    "drawcall_physics",
    "drawcall_physics.viewer",
    "drawcall_physics.adapters",
)


class Entry(NamedTuple):
    """A public name. `parameters` is None unless users call it."""

    name: str
    value: Any
    parameters: list[Parameter] | None
    members: tuple["Entry", ...] = ()


def exports(module_name: str) -> list[Entry]:
    """What a public module offers, by name."""
    module = importlib.import_module(module_name)
    return [_entry(name, getattr(module, name)) for name in sorted(module.__all__)]


def public_base(kind: type) -> type | None:
    """The nearest base class that is public, if any."""
    return next((base for base in kind.__mro__[1:] if _is_public(base)), None)


def call_form(entry: Entry) -> str:
    """The name, with its parameters and their defaults if it has any, but no annotations."""
    if entry.parameters is None:
        return entry.name
    bare = [parameter.replace(annotation=Parameter.empty) for parameter in entry.parameters]
    return f"{entry.name}{inspect.Signature(bare)}"


def _entry(name: str, value: Any) -> Entry:
    if not inspect.isclass(value):
        return Entry(name, value, _parameters(value) if callable(value) else None)
    makers = [vars(kind).get(hook) for kind in value.__mro__ for hook in ("__init__", "__new__")]
    maker = next(getattr(maker, "__func__", maker) for maker in makers if maker)
    made_by_users = inspect.isfunction(maker) and name not in _HANDED_OUT
    parameters = _parameters(maker)[1:] if made_by_users else None
    return Entry(name, value, parameters, tuple(_members(value)))


def _members(kind: type) -> Iterator[Entry]:
    """Its own public members, and those that it has from private bases."""
    base = public_base(kind)
    seen = set()
    for owner in kind.__mro__:
        if not owner.__module__.startswith("drawcall_") or (base and issubclass(base, owner)):
            continue
        fields = getattr(owner, "_fields", ())
        if dataclasses.is_dataclass(owner):
            fields = [field.name for field in dataclasses.fields(owner)]
        for name in (*fields, *vars(owner)):
            if name.startswith("_") or name in seen:
                continue
            seen.add(name)
            member = vars(owner).get(name)
            if _is_numpys(name, member):
                continue
            if name in fields:
                yield Entry(name, None, None)
            elif isinstance(member, property | cached_property):
                yield Entry(name, member, None)
            elif inspect.isfunction(function := getattr(member, "__func__", member)):
                skipped = 0 if isinstance(member, staticmethod) else 1
                yield Entry(name, function, _parameters(function)[skipped:])
            elif isinstance(member, str | int):
                yield Entry(name, None, None)


def _parameters(function: Any) -> list[Parameter]:
    """`**options: Unpack[Options]` is spelled out, with "..." for each default."""
    parameters = list(inspect.signature(function).parameters.values())
    if parameters and parameters[-1].kind is Parameter.VAR_KEYWORD:
        hint = parameters[-1].annotation
        hint = eval(hint, inspect.unwrap(function).__globals__) if isinstance(hint, str) else hint
        if hint is Never:  # only there to word the error
            del parameters[-1]
        elif get_origin(hint) is not None:
            taken = {parameter.name for parameter in parameters}
            names = [name for name in get_args(hint)[0].__annotations__ if name not in taken]
            parameters[-1:] = [
                Parameter(name, Parameter.KEYWORD_ONLY, default=_DOTS) for name in names
            ]
    return parameters


def _is_numpys(name: str, member: Any) -> bool:
    """Whether it only passes a call on to the array method of that name."""
    return hasattr(np.ndarray, name) and member.__doc__ == getattr(np.ndarray, name).__doc__


def _is_public(kind: type) -> bool:
    modules = map(importlib.import_module, MODULES)
    return any(getattr(module, kind.__name__, None) is kind for module in modules)


class _Dots:
    def __repr__(self) -> str:
        return "..."


_DOTS = _Dots()
# Only the library makes these, so how it does is not public.
_HANDED_OUT = frozenset(
    {
        *("AxisState", "Backend", "BodyBatch", "Bounds", "BreakEvent", "Camera", "ContactEvent"),
        *("ContactPoint", "DebugLines", "DistanceState", "DriveTarget", "Geometry", "Hit"),
        *("MassProperties", "Ragdoll", "RayHits", "Reaction", "RotationState", "SplitTransform"),
        *("ImuReading", "TriggerEvent", "Velocity", "Wheel", "WorldStats"),
        *("AttachmentReaction", "Energy", "IkSolution", "Mimic", "Momentum", "PulleyState"),
        "TearEvent",
    }
)
