"""A backend needs only the core protocols. Whatever else is asked of it is refused by name."""

import pytest
from support import ZERO, G, box, near, zone

from drawcall_physics import (
    Articulation,
    Backend,
    Character,
    FixedJoint,
    PhysicsWorld,
    Rope,
    UnsupportedError,
    Vehicle,
    Water,
)
from drawcall_physics.runtime.registry import Provider
from drawcall_rapier import RapierWorld


class FreeFall:
    """An engine in which bodies fall, and touch nothing."""

    def __init__(self, options):
        self.options, self.poses, self.velocities = options, {}, {}

    def add_body(self, id, settings, pose, assembly):
        self.poses[id], self.velocities[id] = pose, ZERO

    def remove_body(self, id):
        del self.poses[id]
        return []

    def push(self, id, kind, vector, point, wake):
        raise NotImplementedError

    def set_velocity(self, id, linear, angular, wake):
        self.velocities[id] = linear

    def step(self, horizon):
        dt, gravity = self.options.fixed_delta, self.options.gravity
        for id, (position, turn) in self.poses.items():
            axes = list(zip(position, self.velocities[id], gravity, strict=True))
            self.poses[id] = tuple(x + v * dt + g * dt * dt / 2 for x, v, g in axes), turn
            self.velocities[id] = tuple(v + g * dt for _, v, g in axes)

    def pose(self, id):
        return self.poses[id]


class FreeFallWorld(PhysicsWorld):
    _PROVIDER = Provider(
        Backend("free fall", "1", frozenset()), "1", RapierWorld._PROVIDER.shapes, FreeFall
    )


def test_body_is_prepared_commanded_stepped_and_disposed():
    with FreeFallWorld() as world:
        body = box(world=world, velocity=(2, 0, 0))
        world.step(60)
        assert body.world_position == near((2, -G / 2, 0), 1e-9)
    assert body.disposed


@pytest.mark.parametrize(
    ("capability", "ask"),
    [
        ("joints", lambda world: FixedJoint(None, box(world=world))),
        ("articulations", lambda world: Articulation(world=world)),
        ("deformables", lambda world: Rope([ZERO, (1, 0, 0)], world=world)),
        ("triggers", lambda world: zone(world=world)),
        ("triggers", lambda world: Water(world=world)),
        ("characters", lambda world: Character(world=world)),
        ("vehicles", lambda world: Vehicle(world=world)),
        ("ccd", lambda world: box(world=world, ccd=True)),
        ("queries", lambda world: world.raycast(ZERO, (0, -1, 0))),
        ("queries", lambda world: world.debug_lines()),
        ("snapshots", lambda world: world.snapshot()),
        ("snapshots", lambda world: world.restore(b"")),
    ],
)
def test_the_rest_is_refused_by_name(capability, ask):
    message = f"the free fall backend does not offer '{capability}'"
    with FreeFallWorld() as world, pytest.raises(UnsupportedError, match=message):
        ask(world)
