"""Whatever is edited, and from wherever, the events add up to what the reads say."""

import math
import random
from collections import Counter, defaultdict
from functools import partial

import pytest
from support import BODY_TYPES, SOLVER_LED, ZERO, ball, box, swap_collider

from drawcall_physics import ALL, CollisionGroups, SphereCollider, Trigger

seeds = pytest.mark.parametrize("seed", range(12))


class Ledger:
    """What each node has been told that it overlaps or touches."""

    def __init__(self):
        self.open = defaultdict(set)
        self.counts = Counter()

    def opened(self, node, other):
        assert not node.disposed
        assert not other.disposed
        assert other not in self.open[node]
        self.open[node].add(other)
        self.counts["opened"] += 1

    def stayed(self, node, other):
        assert not node.disposed
        assert other in self.open[node]

    def closed(self, node, other):
        self.stayed(node, other)
        self.open[node].remove(other)
        self.counts["disposed" if other.disposed else "parted"] += 1

    def implied(self, node):
        return sorted(self.open[node], key=lambda other: other.id)


class Meddler:
    """Edits a world at random, between steps and from inside listeners."""

    def __init__(self, world, seed):
        self.world, self.random, self.ledger = world, random.Random(seed), Ledger()
        self.fixtures = len(world.bodies)
        self.calm = False
        world.on_before_step(lambda _: self.maybe_edit(0.1))
        world.on_after_step(lambda _: self.maybe_edit(0.1))

    def listener(self, note, read_pair, chance=0.15):
        def listen(event):
            pair = read_pair(event)
            note(*pair)
            self.maybe_edit(chance, self.random.choice(pair))

        return listen

    def maybe_edit(self, chance, involved=None):
        if not self.calm and self.random.random() < chance:
            self.edit(involved)

    def edit(self, involved=None):
        nodes = [*self.world.bodies[self.fixtures :], *self.world.triggers]
        if len(nodes) < 10 or (len(nodes) < 20 and self.random.random() < 0.2):
            self.create()
            return
        node = involved if involved in nodes else self.random.choice(nodes)
        match self.random.choice(["dispose", "move", "move", "filter", "switch", "retype", "swap"]):
            case "dispose":
                node.dispose()
            case "move" if isinstance(node, Trigger):
                node.position = self.place()
            case "move":
                node.teleport(position=self.place())
                if node.type in SOLVER_LED:
                    node.set_velocity(linear=ZERO)  # it may have fallen a long way
            case "filter":
                node.set_collision_groups(self.groups(node))
            case "switch":
                node.set_enabled(self.random.random() < 0.7)
            case "retype" if not isinstance(node, Trigger):
                node.set_type(self.random.choice(BODY_TYPES))
            case "swap":
                swap_collider(node)

    def play(self):
        for _ in range(150):
            for _ in range(self.random.randrange(4)):
                self.edit()
                self.check()
            self.world.step(self.random.choice([1, 1, 3]))
            self.check()
            if self.random.random() < 0.2:
                self.calm = True
                self.world.step()
                self.check()
                self.check_when_calm()
                self.calm = False
        assert all(self.ledger.counts[kind] for kind in ("opened", "parted", "disposed"))


class TriggerMeddler(Meddler):
    """Spheres on a grid. Bodies pass through each other, so all stay where they are put."""

    BODY_RADIUS, TRIGGER_RADIUS = 0.4, 0.8  # neighbours on the grid overlap; diagonal ones do not

    def place(self):
        return self.random.randrange(3), self.random.randrange(2), 0

    def groups(self, node=None):
        if isinstance(node, Trigger):
            return CollisionGroups(4, self.random.choice([1, 2, 3, 3]))
        return CollisionGroups(self.random.choice([1, 2, 3]), self.random.choice([0, 4, 4, 4]))

    def create(self):
        if self.random.random() < 0.6:
            type = self.random.choice(BODY_TYPES)
            ball(self.BODY_RADIUS, type=type, position=self.place(), collision_groups=self.groups())
            return
        trigger = Trigger(position=self.place(), collision_groups=CollisionGroups(4, 3))
        trigger.add(SphereCollider(self.TRIGGER_RADIUS))
        if self.world.bodies and self.random.random() < 0.3:
            self.random.choice(self.world.bodies).attach(trigger)
        listener = partial(self.listener, read_pair=lambda event: (event.trigger, event.body))
        trigger.on_enter(listener(self.ledger.opened))
        trigger.on_exit(listener(self.ledger.closed))

    def check(self):
        for trigger in self.world.triggers:
            implied = self.ledger.implied(trigger)
            assert trigger.get_overlapping_bodies() == implied
            assert [body for body in self.world.bodies if trigger.overlaps(body)] == implied

    def check_when_calm(self):
        for trigger in self.world.triggers:
            inside = [body for body in self.world.bodies if self.sees(trigger, body)]
            assert self.ledger.implied(trigger) == inside

    def sees(self, trigger, body):
        carrier, ours, theirs = trigger.parent, trigger.collision_groups, body.collision_groups
        distance = math.dist(trigger.world_position, body.world_position)
        return (
            all(node.enabled for node in (trigger, body, carrier) if node is not None)
            and body is not carrier
            and ours.membership & theirs.filter
            and theirs.membership & ours.filter
            and distance < self.BODY_RADIUS + self.TRIGGER_RADIUS
        )


class ContactMeddler(Meddler):
    """Boxes and balls that are dropped on the floor and into each other."""

    def __init__(self, world, seed):
        super().__init__(world, seed)
        self.listen_to(world.bodies[0])

    def place(self):
        return self.random.uniform(0, 3), self.random.uniform(0.45, 1), self.random.uniform(0, 3)

    def groups(self, node):
        return CollisionGroups(self.random.choice([1, 2]), self.random.choice([0, 1, ALL, ALL]))

    def create(self):
        self.listen_to(self.random.choice([box, ball])(position=self.place()))

    def listen_to(self, body):
        listener = partial(self.listener, read_pair=lambda event: (event.body, event.other_body))
        body.on_contact_begin(listener(self.ledger.opened))
        body.on_contact_stay(listener(self.ledger.stayed, chance=0.01))
        body.on_contact_end(listener(self.ledger.closed))

    def check(self):
        for body in self.world.bodies:
            implied = self.ledger.implied(body)
            assert [contact.other_body for contact in body.get_contacts()] == implied
            assert all(body in self.ledger.open[other] for other in implied)

    def check_when_calm(self):
        for body in self.world.bodies[self.fixtures :]:
            for other in self.ledger.implied(body):
                ours, theirs = (b.collision_groups or CollisionGroups() for b in (body, other))
                assert body.enabled
                assert other.enabled
                assert ours.membership & theirs.filter
                if other is not self.world.bodies[0]:
                    # Two cubes, corner to corner, and the travel of the step since the sample.
                    assert math.dist(body.position, other.position) < math.sqrt(3) + 0.5


@seeds
def test_enters_and_exits_alternate_and_add_up_to_the_overlaps(space, seed):
    TriggerMeddler(space, seed).play()


@seeds
def test_begins_and_ends_alternate_and_add_up_to_the_contacts(earth, seed):
    ContactMeddler(earth, seed).play()
