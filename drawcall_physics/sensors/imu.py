"""Imu: an accelerometer and a gyroscope."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.math import transform as tf
from drawcall_physics.math.quaternion import Quaternion
from drawcall_physics.math.transform import ONE, ZERO, Transform, Vec
from drawcall_physics.math.vector3 import Vector3
from drawcall_physics.runtime.backend import Doubles
from drawcall_physics.scene.node import Node
from drawcall_physics.sensors.backend import SensorBackend
from drawcall_physics.sensors.sensor import SensorPlace, axes_of
from drawcall_physics.vehicles.wheel import WheelPlace

_Vector = TypeVar("_Vector")
_Turn = TypeVar("_Turn")


class ImuReading(NamedTuple, Generic[_Vector, _Turn]):
    """What an Imu feels. From a batch, each is an array with a row for each robot.

    acceleration: m/s² in its own axes, over the last step, less gravity: 9.81 upwards at rest.
    angular_velocity: rad/s in its own axes.
    quaternion: its rotation in the world.
    """

    acceleration: _Vector
    angular_velocity: _Vector
    quaternion: _Turn


class ImuPlace(SensorPlace):
    __slots__ = ()

    @classmethod
    def read_all(cls, sensors: Sequence[Self]) -> ImuReading[Doubles, Doubles]:
        bodies = [sensor.carrier() for sensor in sensors]
        worlds = [sensor.world_transform() for sensor in sensors]
        asked = [
            (body.registry.engine_as(SensorBackend), body.id, _point_on(body, world))
            for body, world in zip(bodies, worlds, strict=True)
            if body.prepared
        ]
        found: Any = asked[0][0].read_imus(asked).reshape(-1, 2, 3).tolist() if asked else ()
        felt = iter(found)
        rows = []
        for sensor, body, world in zip(sensors, bodies, worlds, strict=True):
            gain, spin = next(felt) if body.prepared else _at_rest(body)
            if math.isnan(gain[0]):  # no step has moved it yet
                gain, spin = _at_rest(body)
            if body.kind == "vehicle":
                gain, spin = _on_wheel(sensor, world[0], gain, spin)
            turn, is_mirrored = axes_of(world)
            back = tf.conjugate(turn)
            # A mirror reverses the sense of a spin too, which undoes the reversal of the axes.
            gain = tf.minus(ZERO, gain) if is_mirrored else gain
            rows.append((*tf.rotate(back, gain), *tf.rotate(back, spin), *world[1]))
        table = np.array(rows)
        return ImuReading(table[:, :3], table[:, 3:6], table[:, 6:])


class Imu(Node, inner=ImuPlace):
    """An accelerometer and a gyroscope, which go anywhere below a body and cost a step nothing."""

    _drawcall: ImuPlace

    def read(self) -> ImuReading[Vector3, Quaternion]:
        """Its acceleration, spin and rotation. Before the first step, it feels only gravity."""
        gains, spins, turns = ImuPlace.read_all([self._drawcall])
        return ImuReading(Vector3(gains[0]), Vector3(spins[0]), Quaternion(turns[0]))


def _point_on(body: BodyMember, world: Transform) -> Vec:
    """In the body's rigid frame, which has no scale."""
    return tf.unapply((*body.world_transform()[:2], ONE, None), world[0])


def _at_rest(body: BodyMember) -> tuple[Vec, Vec]:
    return tf.minus(ZERO, body.field()), body.velocity()[1]


def _on_wheel(sensor: ImuPlace, point: Vec, gain: Vec, spin: Vec) -> tuple[Vec, Vec]:
    """What is felt at that point of a car, with the rolling of any wheel that the sensor is on."""
    wheel = next((one for one in sensor.lineage() if isinstance(one, WheelPlace)), None)
    if wheel is None or wheel.owner is not sensor.carrier():
        return gain, spin
    hub, turn, _, _ = wheel.world_transform()
    roll = np.multiply(tf.rotate(turn, wheel.parent.oriented(0, 1, 0)), wheel.node.angular_velocity)
    # The centripetal term and Coriolis's.
    extra = np.cross(roll + np.multiply(spin, 2), np.cross(roll, tf.minus(point, hub)))
    return tf.plus(gain, extra.tolist()), tf.plus(spin, roll.tolist())
