"""Any sequence of commands, edits and steps ends the same, wherever a snapshot cuts it."""

import pickle
import random

import pytest
from joints.rigs import HOLDERS, drive
from state.rigs import listen, listen_to, observe
from support import BODY_TYPES, SOLVER_LED, ball, box, floor, swap_collider, turn, zone

from drawcall_physics import (
    ALL,
    CollisionGroups,
    PhysicsMaterial,
    PrismaticJoint,
    RevoluteJoint,
    SphereGeometry,
)
from drawcall_rapier import RapierWorld

pytestmark = pytest.mark.slow

# Moves that a restore can undo, as often as each is to be drawn.
REVERSIBLE = ["advance"] * 6 + ["command"] * 3 + ["configure", "tune", "move", "retype", "create"]
MOVES = [*REVERSIBLE * 2, "dispose", "reshape", "rarely_reset"]


class Player:
    """Makes moves in a world. Each has its own seed, so it does not depend on earlier draws."""

    def __init__(self, world):
        self.world, self.log = world, listen(world)
        for trigger in world.triggers:
            trigger.on_enter(self.kick)

    @classmethod
    def start(cls, seed):
        player = cls(floor(world=RapierWorld()).world)
        player.play([("create", seed * 100 + index) for index in range(16)])
        return player

    def play(self, moves):
        for name, seed in moves:
            self.random = random.Random(seed)
            getattr(self, name)()

    def ending(self, moves):
        self.log.clear()
        self.play(moves)
        self.world.step(5)
        return self.world.checksum(), observe(self.world), self.log

    def kick(self, event):
        event.body.apply_impulse((0, 1, 0.2))

    def one_of(self, *choices):
        return self.random.choice(choices)

    def vector(self, size):
        return tuple(self.random.uniform(-size, size) for _ in range(3))

    def place(self):
        x, y, z = self.vector(1.2)
        return x, y + 1.7, z

    def body(self):
        return self.one_of(*self.world.bodies[1:])

    def advance(self):
        if self.one_of(True, False):
            self.world.step(self.one_of(1, 1, 2, 5, 40))
        else:
            self.world.update(self.random.uniform(0, 0.1) * self.one_of(0, 0.2, 1))

    def create(self):
        world, bodies = self.world, self.world.bodies[1:]
        kind = self.one_of("body", "body", "joint", "trigger") if len(bodies) > 3 else "body"
        if kind == "body":
            type = self.one_of(*BODY_TYPES, *["dynamic"] * 6)
            node = self.one_of(box, ball)(type=type, position=self.place(), world=world)
        elif kind == "joint":
            ends = self.random.sample(bodies, 2)
            Kind = self.one_of(*HOLDERS.values())
            node = Kind(self.one_of(None, ends[0]), ends[1], break_force=self.one_of(None, 60))
        else:
            node = zone(position=self.place(), world=world)
            node.on_enter(self.kick)
            if self.one_of(True, False):
                self.body().add(node)
        listen_to(node, self.log, world)

    def dispose(self):
        if len(self.world.bodies) > 4:
            self.one_of(self.body(), *self.world.joints[:1], *self.world.triggers[:1]).dispose()

    def reshape(self):
        swap_collider(self.one_of(self.body(), *self.world.triggers[:1]))

    def rarely_reset(self):
        if self.random.random() < 0.3:
            self.world.reset()

    def retype(self):
        self.body().set_type(self.one_of(*BODY_TYPES, "dynamic", "dynamic"))

    def command(self):
        body, push = self.body(), self.vector(3)
        if body.type == "kinematic":
            body.set_kinematic_target(position=self.place())
        elif body.type in SOLVER_LED:
            self.one_of(
                lambda: body.apply_impulse(push, point=self.place()),
                lambda: body.apply_force(self.vector(100)),
                lambda: body.apply_torque(push),
                lambda: body.apply_angular_impulse(self.vector(0.3)),
                lambda: body.set_velocity(linear=push, angular=self.vector(9)),
                body.clear_forces,
                body.sleep,
                body.wake,
            )()

    def move(self):
        free = [trigger for trigger in self.world.triggers if trigger.parent is None]
        node = self.one_of(self.body(), self.body(), *free[:1])
        if node in free or (node.type not in SOLVER_LED and self.one_of(True, False)):
            node.position = self.place()
        else:
            node.teleport(position=self.place(), quaternion=turn((0.6, 0, 0.8), self.vector(3)[0]))

    def configure(self):
        body, amount = self.body(), self.random.uniform(0.1, 1)
        owner = self.one_of(body, body, *self.world.triggers[:1])
        material = PhysicsMaterial(friction=amount, restitution=0.3, rolling_friction=0.05)
        others = [other for other in self.world.bodies if other is not body]
        self.one_of(
            lambda: body.set_mass(3 * amount),
            lambda: body.set_material(material),
            lambda: body.get_colliders()[0].set_material(material),
            lambda: body.set_linear_damping(amount),
            lambda: body.set_gravity_scale(amount),
            lambda: body.set_ccd(self.one_of(False, "speculative", "swept")),
            lambda: body.set_locks(rotation=self.one_of("", "xz", "xyz")),
            lambda: body.set_constant_force(force=self.vector(2)),
            lambda: body.ignore_collisions(self.one_of(*others), amount < 0.7),
            lambda: owner.set_enabled(amount < 0.6),
            lambda: owner.set_collision_groups(CollisionGroups(self.one_of(1, 2), ALL - 2)),
            lambda: self.world.set_gravity((amount, -9, 0)),
        )()

    def tune(self):
        if not self.world.joints:
            return
        joint, amount = self.one_of(*self.world.joints), self.random.uniform(0.1, 1)
        edits = [
            joint.repair,
            lambda: joint.set_enabled(amount < 0.7),
            lambda: joint.set_collide_connected(amount < 0.5),
            lambda: joint.set_break_thresholds(force=self.one_of(None, 100 * amount)),
        ]
        if isinstance(joint, RevoluteJoint | PrismaticJoint):
            edits += [
                lambda: joint.set_limits(self.one_of(None, (-amount, amount))),
                lambda: drive(joint, stiffness=20, damping=3, max_force=50, position=amount),
                lambda: joint.drive and joint.drive.set_target(velocity=9 * amount),
            ] * 2
        self.one_of(*edits)()

    def read(self):
        observe(self.world)
        self.world.checksum()
        self.world.raycast_all(self.place(), self.vector(1), include_triggers=True)
        self.world.overlap(SphereGeometry(1), self.place())


def draw(names, count, generator):
    return [(generator.choice(names), generator.getrandbits(32)) for _ in range(count)]


def rewound(player, seed, past):
    """The same world, after it has strayed and come back."""
    snapshot = player.world.snapshot()
    player.play(draw(REVERSIBLE, 15, random.Random(-seed)))
    player.world.restore(snapshot)
    return player


def handed_over(player, seed, past):
    """A world that was built the same way but never updated, with the first one's snapshot."""
    other = Player.start(seed)
    other.play([move for move in past if move[0] in ("create", "dispose", "reshape")])
    other.world.restore(player.world.snapshot())
    return other


def pickled(player, seed, past):
    return Player(pickle.loads(pickle.dumps(player.world)))


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("cut", [rewound, handed_over, pickled])
def test_cut_run_ends_like_the_uncut_one(cut, seed):
    generator = random.Random(seed)
    moves = draw(MOVES, 80, generator)
    index = generator.randrange(len(moves))
    past, rest = moves[:index], moves[index:]
    uncut, player = Player.start(seed), Player.start(seed)
    uncut.play(past)
    player.play(past)
    if cut is not pickled:
        uncut.world.update(0)  # a snapshot prepares, which captures anchors and starting poses
    player = cut(player, seed, past)
    assert observe(player.world) == observe(uncut.world)
    assert player.ending(rest) == uncut.ending(rest)


@pytest.mark.parametrize("seed", range(15))
def test_reads_and_queries_between_the_moves_change_nothing(seed):
    moves = draw(MOVES, 60, random.Random(seed))
    with_reads = [step for move in moves for step in (move, ("read", move[1]))]
    assert Player.start(seed).ending(with_reads) == Player.start(seed).ending(moves)


@pytest.mark.parametrize("seed", range(15))
def test_run_after_a_reset_does_not_depend_on_the_runs_before_it(seed):
    generator = random.Random(seed)
    past, rest = draw(["advance", "command", "move"], 40, generator), draw(MOVES, 40, generator)
    used, fresh = Player.start(seed), Player.start(seed)
    for player in (used, fresh):
        player.world.update(0)
    homes = [(trigger, trigger.position) for trigger in used.world.triggers]
    used.play(past)
    for trigger, home in homes:
        trigger.position = home  # a reset moves only bodies
    used.world.reset()
    assert used.ending(rest) == fresh.ending(rest)
