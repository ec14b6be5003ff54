"""The mass of a body, by USD's rules."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.formats.usd.plan import MassPlan
from drawcall_physics.formats.usd.values import Units
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, ONE, ZERO, Quat, Transform, Vec
from drawcall_physics.runtime.backend import Doubles
from drawcall_physics.shapes.colliders import Collider

_POINT_RADIUS = 0.1  # m; Pixar takes a mass without a shape as a ball of this size


class Source(NamedTuple):
    """A MassAPI, and the transform from its prim's frame to the body's."""

    plan: MassPlan
    place: Transform


class _Lump(NamedTuple):
    mass: float
    center: Doubles
    tensor: Doubles  # about the centre

    def about(self, point: Doubles) -> "_Lump":
        """With that as its centre of mass."""
        arm = self.center - point
        added = self.mass * (arm @ arm * np.identity(3) - np.outer(arm, arm))
        return _Lump(self.mass, point, self.tensor + added)


def mass_arguments(
    body: RigidBody, own: Source, colliders: Sequence[tuple[Collider, Source]], units: Units
) -> tuple[Any, ...]:
    """Those of set_mass, or none if the colliders' densities say it all."""
    member, sources = body._drawcall, dict(colliders)
    description = member.description()
    is_plain = all(one.plan == MassPlan(density=one.plan.density) for one in sources.values())
    is_plain &= own.plan.center is None and not any(own.plan.moments)
    if is_plain and (description.assembly.mass_properties()[0] or body.type != "dynamic"):
        return (own.plan.mass,) if own.plan.mass else ()
    lumps = []
    for node, part in zip(description.nodes, description.parts, strict=True):
        assert isinstance(node, Collider)
        alone = member.assemble(IDENTITY, [(node, part)], None, None, None, None)
        mass, center, moments, axes = alone.assembly.mass_properties()
        lumps.append(
            _overridden(_Lump(mass, np.array(center), _tensor(moments, axes)), sources[node])
        )
    if mass := sum(lump.mass for lump in lumps):
        middle = np.sum([lump.mass * lump.center for lump in lumps], axis=0) / mass
        whole = _Lump(mass, middle, np.sum([lump.about(middle).tensor for lump in lumps], axis=0))
    else:
        mass = own.plan.mass or units.mass
        moment = 0.4 * mass * _POINT_RADIUS**2 if own.plan.mass else units.inertia
        whole = _Lump(mass, _center(own, ZERO), moment * np.identity(3))
    whole = _overridden(whole, own)
    if all(own.plan.moments):
        return whole.mass, tuple(whole.center.tolist()), own.plan.moments, own.plan.axes
    return whole.mass, tuple(whole.center.tolist()), tuple(map(tuple, whole.tensor.tolist()))


def _overridden(lump: _Lump, source: Source) -> _Lump:
    plan = source.plan
    if plan.mass:
        lump = _Lump(
            plan.mass, lump.center, lump.tensor * (plan.mass / lump.mass if lump.mass else 0)
        )
    lump = lump.about(_center(source, lump.center))
    if not any(plan.moments):
        return lump
    axes = tf.multiply(source.place[1], plan.axes)
    turn = _matrix(axes)
    moments = np.where(plan.moments, plan.moments, np.diag(turn.T @ lump.tensor @ turn))
    return lump._replace(tensor=_tensor(moments, axes))


def _center(source: Source, default: Vec | Doubles) -> Doubles:
    given = source.plan.center
    return np.array(default if given is None else tf.apply(source.place, given))


def _matrix(axes: Quat) -> Doubles:
    return tf.linear_part((ZERO, axes, ONE, None))


def _tensor(moments: Any, axes: Quat) -> Doubles:
    tensor: Doubles = _matrix(axes) * moments @ _matrix(axes).T
    return tensor
