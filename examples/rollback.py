"""Two peers play air hockey over a slow link. Each guesses the other's input, and rolls back."""

import argparse
import random
import sys
from collections import defaultdict

from drawcall_physics import BoxCollider, PhysicsMaterial, RigidBody, SphereCollider
from drawcall_rapier import RapierWorld

FRAMES = 600
THRUST = 30  # N
BOUNCY = PhysicsMaterial(friction=0, restitution=0.9)

Stick = tuple[int, int]  # along X and Z, each -1, 0 or 1


class Game:
    """A walled table with a puck, and a mallet for each of two players."""

    def __init__(self) -> None:
        self.world = RapierWorld(gravity=(0, 0, 0))
        table = RigidBody(type="static", material=BOUNCY, world=self.world)
        for side in (-1, 1):
            table.add(BoxCollider((1, 2, 6), position=(side * 3.5, 0, 0)))
            table.add(BoxCollider((8, 2, 1), position=(0, 0, side * 2.5)))
        self.puck = self._disc(x=0, mass=0.5)
        self.mallets = [self._disc(x=-2, mass=2), self._disc(x=2, mass=2)]

    def _disc(self, x: float, mass: float) -> RigidBody:
        disc = RigidBody(
            position=(x, 0, 0),
            mass=mass,
            material=BOUNCY,
            linear_damping=0.5,
            lock_translation="y",
            world=self.world,
        )
        return disc.add(SphereCollider(0.5))

    def step(self, sticks: list[Stick]) -> None:
        """Play one frame with both players' inputs."""
        for mallet, (x, z) in zip(self.mallets, sticks, strict=True):
            mallet.apply_force((x * THRUST, 0, z * THRUST))
        self.world.step()


class Peer:
    """One player's machine. It never waits for the other's input."""

    def __init__(self, player: int) -> None:
        self.game = Game()
        self.player, self.other = player, 1 - player
        self.inputs: list[dict[int, Stick]] = [{}, {}]  # by player, then by frame
        # For each frame that was played on a guess: the moment before it, and the guess.
        self.unconfirmed: dict[int, tuple[bytes, Stick]] = {}
        self.rollbacks = self.replayed = 0

    def play(self, stick: Stick) -> None:
        """Play the next frame with this player's input."""
        self.inputs[self.player][self.game.world.step_count] = stick
        self._step()

    def receive(self, frame: int, stick: Stick) -> None:
        """Take the other's input for a frame gone by, and replay from there if it is news."""
        self.inputs[self.other][frame] = stick
        snapshot, guess = self.unconfirmed.pop(frame)
        if stick != guess:
            world = self.game.world
            now = world.step_count
            world.restore(snapshot)  # the bodies are still the same Python objects
            while world.step_count < now:
                self._step()
            self.rollbacks += 1
            self.replayed += now - frame

    def _step(self) -> None:
        world, theirs = self.game.world, self.inputs[self.other]
        frame, guess = world.step_count, (0, 0)
        if frame not in theirs:
            if earlier := [known for known in theirs if known < frame]:
                guess = theirs[max(earlier)]  # players mostly hold the stick where it was
            self.unconfirmed[frame] = world.snapshot(), guess
        self.game.step([inputs.get(frame, guess) for inputs in self.inputs])


def make_inputs(rng: random.Random) -> list[Stick]:
    """A player who moves the stick about four times a second."""
    sticks = [(0, 0)]
    while len(sticks) < FRAMES:
        moves = rng.random() < 1 / 15
        sticks.append((rng.randint(-1, 1), rng.randint(-1, 1)) if moves else sticks[-1])
    return sticks


def play_match(seed: int, max_delay: int) -> bool:
    """Print how each peer ends, beside a game with no delay. Returns whether all agree."""
    rng = random.Random(seed)
    inputs = list(zip(make_inputs(rng), make_inputs(rng), strict=True))
    peers = [Peer(0), Peer(1)]
    arrivals = defaultdict(list)  # packets by the frame in which they arrive, out of order too
    for frame in range(FRAMES + max_delay):
        if frame < FRAMES:
            for peer, stick in zip(peers, inputs[frame], strict=True):
                peer.play(stick)
                arrival = frame + rng.randint(0, max_delay)
                arrivals[arrival].append((peers[peer.other], frame, stick))
        for receiver, sent, stick in arrivals.pop(frame, []):
            receiver.receive(sent, stick)

    local = Game()
    for sticks in inputs:
        local.step(list(sticks))

    expected = local.world.checksum()
    print(f"no delay: checksum {expected:016x}")
    for peer in peers:
        print(
            f"player {peer.player}: checksum {peer.game.world.checksum():016x} "
            f"after {peer.rollbacks} rollbacks that replayed {peer.replayed} frames"
        )
    return all(peer.game.world.checksum() == expected for peer in peers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="picks the inputs and their delays")
    parser.add_argument("--delay", type=int, default=8, help="at most, in frames (default: 8)")
    options = parser.parse_args()
    if options.delay < 0:
        parser.error(f"--delay must be 0 or more, got {options.delay}")
    if not play_match(options.seed, options.delay):
        sys.exit("The games have drifted apart.")
