"""Scenes in which features meet, each with the law that it obeys once it has settled."""

import math
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from assemblies.figure import write_figure
from support import ZERO, G, X, ball, box, floor, near, turn

from drawcall_physics import (
    Articulation,
    Attachment,
    BoxCollider,
    BoxGeometry,
    Character,
    Cloth,
    FixedJoint,
    ForceField,
    Group,
    Imu,
    JointDrive,
    Lidar,
    PhysicsMaterial,
    PlaneGeometry,
    PrismaticJoint,
    PulleyJoint,
    RevoluteJoint,
    RigidBody,
    Rope,
    SoftBody,
    Vehicle,
    VehicleDefinition,
    Water,
    get_default_world,
    load_ragdoll,
)
from drawcall_rapier import RapierWorld

CAR = VehicleDefinition.preset("hatchback")
ROOF = CAR.ground_clearance + CAR.chassis_size[2]
WATER = 1000
LINK = (0.5, 0.1, 0.2)
LINK_VOLUME = math.prod(LINK)
SCENES = []


class Combination:
    """Has Y up. `build` gives the nodes, and `check` asserts the law after `seconds`."""

    seconds = 1

    def __init_subclass__(cls):
        SCENES.append(cls)

    def start(self, trial):
        """Gives the commands that take the world's axes."""


def lake(**options):
    return Water(name="lake", **options).add(BoxCollider((80, 10, 80), position=(0, -5, 0)))


def belt(velocity):
    return floor(material=PhysicsMaterial(surface_velocity=velocity))


def car(**options):
    return Vehicle(name="car", up="y", **options)


def parked_car(**options):
    parked = car(**options)
    parked.set_input(brake=1)
    return parked


def wheel_load(trial):
    return sum(wheel.load for wheel in trial["car"].wheels)


def robot(mass, position, *, is_fixed=False):
    """Two links of `mass` along X from `position`, which servos hold straight."""
    upper, lower = (
        box(LINK, name=name, mass=mass, position=(x, 0, 0))
        for name, x in (("upper", 0.25), ("lower", 0.75))
    )
    arm = Articulation(name="robot", position=position).add(upper, lower)
    if is_fixed:
        arm.add(RevoluteJoint(None, upper, axis="z", name="shoulder", position=ZERO))
    arm.add(RevoluteJoint(upper, lower, axis="z", name="elbow", position=(0.5, 0, 0)))
    arm.set_gains(stiffness=20_000, damping=1000)
    arm.set_targets(positions=0)
    return arm


def jelly(mass, position):
    """A block of 0.6 × 0.2 × 0.6 m."""
    shape = BoxGeometry(0.6, 0.2, 0.6)
    return SoftBody(shape, name="jelly", mass=mass, cell_size=0.2, position=position)


@cache
def _fitted_ragdoll():
    with tempfile.TemporaryDirectory() as folder:
        figure = write_figure(Path(folder) / "figure.gltf")
        return load_ragdoll(figure, mass=70, world=RapierWorld())


def ragdoll(position):
    """Of 70 kg."""
    doll = _fitted_ragdoll().clone(world=get_default_world())
    doll.name, doll.position = "doll", position
    return doll


class RobotAfloat(Combination):
    """It displaces its own mass, and drifts with the current."""

    seconds = 3

    def __init__(self, draw):
        self.share, self.flow = draw(0.5, 0.3, 0.7), (draw(0.5, -1, 1), 0, draw(0.2, -1, 1))

    def build(self):
        return lake(drag=8, flow=self.flow), robot(self.share * WATER * LINK_VOLUME, (0, 0.05, 0))

    def check(self, trial):
        for link in ("upper", "lower"):
            # A link is 0.1 m high.
            assert trial.place(link)[1] == near(0.05 - 0.1 * self.share, 0.001)
            assert trial.velocity(link) == near(self.flow)


class ArmUnderWater(Combination):
    """Its servos bear its weight less its buoyancy, and its shoulder the current's drag too."""

    def __init__(self, draw):
        self.mass, self.flow = draw(25, 1, 50), draw(0.5, -1, 1)

    def build(self):
        return lake(flow=(0, 0, self.flow)), robot(self.mass, (0, -2, 0), is_fixed=True)

    def check(self, trial):
        weight, drag = (self.mass - WATER * LINK_VOLUME) * G, WATER * LINK_VOLUME * self.flow
        assert trial["robot"].get_efforts() == pytest.approx(
            (weight, weight / 4), rel=0.01, abs=0.05
        )
        force = trial.inward(trial["shoulder"].get_reaction().force)
        assert force == pytest.approx((0, 2 * weight, -2 * drag), rel=0.01, abs=0.1)


class RobotOnBelt(Combination):
    """It is carried along, and its links feel its weight."""

    def __init__(self, draw):
        self.mass, self.speed = draw(3, 0.5, 30), (draw(1, -1.5, 1.5), 0, draw(0.5, -1.5, 1.5))

    def build(self):
        return belt(self.speed), robot(self.mass, (0, 0.05, 0))

    def check(self, trial):
        assert trial.velocity("lower") == near(self.speed)
        force = trial.inward(trial["robot"].get_contact_forces().sum(axis=0))
        assert force / (2 * self.mass * G) == near((0, 1, 0), 0.01)


class RobotOnCar(Combination):
    """The wheels bear both."""

    seconds = 2

    def __init__(self, draw):
        self.mass = draw(40, 20, 80)

    def build(self):
        carrier, arm = parked_car(), robot(self.mass, (-0.5, ROOF + 0.2, 0))
        return floor(), carrier, arm, FixedJoint(carrier, arm.find("upper"))

    def check(self, trial):
        assert wheel_load(trial) - CAR.mass * G == pytest.approx(2 * self.mass * G, rel=0.02)
        assert trial["robot"].get_efforts() == pytest.approx([self.mass * G / 4], rel=0.02)


class RopeFromRobotIntoWater(Combination):
    """The shoulder feels the sunken load less its buoyancy."""

    seconds = 2

    def __init__(self, draw):
        self.mass = draw(20, 12, 30)

    def build(self):
        arm = robot(2, (0, 1.2, 0), is_fixed=True)
        rope = Rope([(1, 1.2, 0), (1, -0.4, 0)], segments=4, mass=1, radius=0.002, linear_damping=2)
        load = box((0.2, 0.2, 0.2), mass=self.mass, position=(1, -0.5, 0))
        ties = Attachment(arm.find("lower"), rope, 0), Attachment(load, rope, -1)
        return lake(drag=8), arm, rope, load, *ties

    def check(self, trial):
        hung = (1 + self.mass - WATER * 0.2**3) * G
        efforts = trial.mean(0.5, trial["robot"].get_efforts)
        assert efforts == pytest.approx((2 * G + hung, G / 2 + hung / 2), rel=0.02)


class CharacterOnRaft(Combination):
    """The raft displaces the mass of both, and both drift with the current."""

    seconds = 3

    def __init__(self, draw):
        self.mass, self.flow = draw(300, 200, 600), (draw(0.3, -0.5, 0.5), 0, 0)

    def build(self):
        raft = box((3, 0.3, 3), name="raft", mass=self.mass, position=(0, 0.1, 0))
        return lake(drag=6, flow=self.flow), raft, Character(name="hero", position=(0, 0.25, 0))

    def check(self, trial):
        displaced = WATER * trial["lake"].get_submerged_volume(trial["raft"])
        assert displaced - self.mass == pytest.approx(70, rel=0.03)
        assert trial.velocity("hero") == near(self.flow, 0.01)


class CarOnBelt(Combination):
    """Braked, it rides along with still wheels, which bear its weight."""

    seconds = 3

    def __init__(self, draw):
        self.speed = (draw(0.5, -1, 1), 0, draw(2, -2, 2))

    def build(self):
        return belt(self.speed), parked_car()

    def check(self, trial):
        assert trial.velocity("car") == near(self.speed, 0.01)
        assert wheel_load(trial) == pytest.approx(CAR.mass * G, rel=0.005)
        assert [wheel.angular_velocity for wheel in trial["car"].wheels] == near([0] * 4)


class CarOnTreadmill(Combination):
    """Its wheels turn by its speed over the belt, and its sensors read its motion in the world."""

    def __init__(self, draw):
        self.speed, self.throttle = draw(3, 1, 5), draw(0.4, 0.3, 0.6)

    def build(self):
        driven = car().add(
            Imu(name="imu", position=(0, CAR.center_of_mass_height, 0)),
            Lidar([(0, 0, 1)], name="lidar", position=(0, 1, 0)),
        )
        driven.set_input(throttle=self.throttle)
        wall = box((40, 40, 1), type="static", position=(0, 0, 30.5))
        return belt((0, 0, -self.speed)), driven, wall

    def check(self, trial):
        before = trial.velocity("car")
        trial.world.step()
        felt, after = trial["imu"].read(), trial.velocity("car")
        expected = (after - before) / trial.world.fixed_delta + (0, G, 0)
        assert trial.inward(felt.quaternion * felt.acceleration) == near(expected, 0.01)
        rolling = trial["rear_left"].angular_velocity * CAR.wheel_radius
        assert rolling == pytest.approx(after[2] + self.speed, rel=0.02)
        gap = 30 - trial.local(trial["lidar"].world_position)[2]
        slant = trial.inward(trial["car"].forward)[2]
        assert trial["lidar"].read().distances[0] == near(gap / slant)


class CarOnFerry(Combination):
    """The ferry displaces the mass of both."""

    seconds = 3

    def __init__(self, draw):
        self.mass, self.flow = draw(4000, 2000, 8000), (0, 0, draw(0.3, -0.5, 0.5))

    def build(self):
        ferry = box((5, 1, 8), name="ferry", mass=self.mass, position=(0, 0.4, 0))
        return lake(drag=6, flow=self.flow), ferry, parked_car(position=(0, 0.9, 0))

    def check(self, trial):
        displaced = WATER * trial["lake"].get_submerged_volume(trial["ferry"])
        assert displaced - self.mass == pytest.approx(CAR.mass, rel=0.02)
        assert trial.velocity("car") == near(self.flow, 0.01)


class CarOnRope(Combination):
    """A rope holds it on a belt, against its rolling resistance."""

    seconds = 3

    def __init__(self, draw):
        self.speed = draw(1, 0.5, 2)

    def build(self):
        towed, height = car(), CAR.center_of_mass_height
        towed.set_gear("neutral")
        ends = [(0, height, 5), (0, height, 2)]
        rope = Rope(ends, segments=3, mass=3, gravity_scale=0, stiffness=1e5, linear_damping=2)
        ties = Attachment(None, rope, 0, name="hook"), Attachment(towed, rope, -1)
        towed.set_linear_damping(4)
        return belt((0, 0, -self.speed)), towed, rope, *ties

    def check(self, trial):
        pull = trial.inward(trial.mean(0.5, lambda: trial["hook"].get_reaction().force))
        # The damping that stills it pulls with 5 N for each mm/s.
        damping = trial["car"].linear_damping * CAR.mass * trial.velocity("car")[2]
        assert pull[2] - damping == pytest.approx(CAR.rolling_resistance * CAR.mass * G, rel=0.02)
        assert trial.velocity("car") == near(ZERO, 0.01)


class CharacterOnCar(Combination):
    """It rides on the roof of a car that rides a belt, and the wheels bear both."""

    seconds = 3

    def __init__(self, draw):
        self.speed = (0, 0, draw(1, -2, 2))

    def build(self):
        return belt(self.speed), parked_car(), Character(name="hero", position=(0, ROOF, 0))

    def check(self, trial):
        assert trial.velocity("hero") == near(self.speed, 0.01)
        assert wheel_load(trial) - CAR.mass * G == pytest.approx(70 * G, rel=0.02)


class JellyOnBelt(Combination):
    """It is carried along, and so is the box on it."""

    seconds = 2

    def __init__(self, draw):
        self.speed = (draw(1, -1, 1), 0, draw(0.5, -1, 1))

    def build(self):
        parcel = box((0.3, 0.1, 0.3), name="parcel", mass=2, position=(0, 0.25, 0))
        return belt(self.speed), jelly(20, (0, 0.1, 0)), parcel

    def check(self, trial):
        for name in ("jelly", "parcel"):
            start = trial.place(name)
            trial.run(0.5)
            assert (trial.place(name) - start) / 0.5 == near(self.speed, 0.02)


class RagdollInField(Combination):
    """Whatever its limbs do, its momentum grows by its weight in the field."""

    seconds = 0.6

    def __init__(self, draw):
        self.gravity = np.array((draw(2, -3, 3), draw(1, -3, 3), draw(-1, -3, 3)))

    def build(self):
        field = ForceField(gravity=self.gravity, replace_gravity=True)
        return field.add(BoxCollider((40, 40, 40))), ragdoll(ZERO)

    def start(self, trial):
        trial["head"].set_velocity(linear=trial.outward((0, 0, 3)))

    def check(self, trial):
        before = trial.momentum("doll")
        trial.run(0.5)
        assert (trial.momentum("doll") - before) / (70 * 0.5) == near(self.gravity, 0.01)


class PulleyIntoWater(Combination):
    """A weight in the air holds a heavier one so far out of the water."""

    seconds = 4

    def __init__(self, draw):
        self.share = draw(0.5, 0.3, 0.7)

    def build(self):
        wet = box((1, 0.2, 1), name="wet", mass=300, position=ZERO)
        dry = ball(0.2, mass=300 - 200 * self.share, position=(2, 2, 0), linear_damping=4)
        rope = PulleyJoint(
            wet, dry, pulley0=(0, 4, 0), pulley1=(2, 4, 0), name="rope", measure=True
        )
        return lake(drag=12), wet, dry, rope

    def start(self, trial):
        tops = (trial.stage.local_to_world((x, 4, 0)) for x in (0, 2))
        trial["rope"].set_pulleys(*tops)

    def check(self, trial):
        assert trial.place("wet")[1] == near(0.1 - 0.2 * self.share, 0.002)
        pull = trial.inward(trial["rope"].get_reaction().force)
        assert pull[1] == pytest.approx((300 - 200 * self.share) * G, rel=0.01)


class RidersOnRobotLift(Combination):
    """Its servo bears the deck, a car and a character."""

    seconds = 2

    def __init__(self, draw):
        self.mass = draw(100, 30, 500)

    def build(self):
        deck = box((6, 0.2, 8), mass=self.mass, position=(0, -0.1, 0))
        lift = Articulation(name="robot").add(deck, PrismaticJoint(None, deck, axis="y"))
        lift.set_gains(stiffness=1e6, damping=1e5)
        lift.set_targets(positions=0)
        return lift, parked_car(), Character(position=(2, 0, 0))

    def check(self, trial):
        assert trial["robot"].get_efforts() / G == near([self.mass + CAR.mass + 70], 2)


class CarOnWeakDeck(Combination):
    """The deck's joint feels the car, and gives way once that is twice as heavy."""

    seconds = 2

    def __init__(self, draw):
        self.mass = draw(50, 20, 200)

    def build(self):
        deck = box((5, 0.2, 8), mass=self.mass, position=(0, -0.1, 0))
        weld = FixedJoint(None, deck, name="weld", break_force=(1.8 * CAR.mass + self.mass) * G)
        return deck, weld, parked_car()

    def check(self, trial):
        force = trial.inward(trial["weld"].get_reaction().force)
        assert force / G == near((0, CAR.mass + self.mass, 0), 2)
        trial["car"].set_mass(2 * CAR.mass)
        trial.run(1)
        assert trial["weld"].broken
        assert trial.place("car")[1] < -1


class MooredBuoy(Combination):
    """Its rope holds it under against its buoyancy, however light it is."""

    seconds = 3

    def __init__(self, draw):
        self.mass = draw(0.1, 0.02, 2)

    def build(self):
        # The rope is as dense as the water.
        ends, radius = [(0, -5, 0), (0, -3, 0)], math.sqrt(0.5 / (WATER * math.pi * 2))
        rope = Rope(ends, segments=4, mass=0.5, radius=radius, linear_damping=4)
        buoy = ball(0.1, mass=self.mass, position=(0, -2.9, 0))
        return (
            lake(),
            rope,
            buoy,
            Attachment(None, rope, 0, name="hook"),
            Attachment(buoy, rope, -1),
        )

    def check(self, trial):
        lift = (WATER * 4 / 3 * math.pi * 0.1**3 - self.mass) * G
        pull = trial.inward(trial.mean(0.5, lambda: trial["hook"].get_reaction().force))
        assert pull / lift == near((0, -1, 0), 0.02)


class SailInWind(Combination):
    """A field's wind presses on a taut square metre with ½ρv², which the mast's joint feels."""

    seconds = 2

    def __init__(self, draw):
        self.wind = draw(8, 3, 12)

    def build(self):
        sheet = PlaneGeometry(1, 1, (2, 2))
        sail = Cloth(sheet, mass=1, gravity_scale=0, quaternion=turn(X, math.pi / 2))
        mast = RigidBody(mass=5, inertia=5, gravity_scale=0)
        edge = Attachment(mast, sail, [0, 1, 2, 3, 5, 6, 7, 8])
        weld = FixedJoint(None, mast, name="weld", measure=True)
        return ForceField(wind=(0, 0, self.wind)), sail, mast, edge, weld

    def check(self, trial):
        force = trial.inward(trial.mean(0.5, lambda: trial["weld"].get_reaction().force))
        assert force / (0.6125 * self.wind**2) == near((0, 0, -1), 0.02)


class JellyUpBelt(Combination):
    """A belt that is not too steep for its friction carries it at the belt's speed."""

    def __init__(self, draw):
        self.slope, self.speed = draw(0.2, 0.05, 0.3), draw(0.3, 0.02, 0.5)

    def build(self):
        ramp = Group(quaternion=turn((0, 0, 1), self.slope))
        return (ramp.add(belt((self.speed, 0, 0)), jelly(20, (0, 0.1, 0))),)

    def check(self, trial):
        start = trial.place("jelly")
        trial.run(0.5)
        way = np.array((math.cos(self.slope), math.sin(self.slope), 0))
        assert (trial.place("jelly") - start) / 0.5 == near(self.speed * way)


class GearsThatBreak(Combination):
    """A servo holds a lever through gears. Once a blow breaks the lever off, it holds nothing."""

    def __init__(self, draw):
        self.mass, self.ratio = draw(2, 0.5, 10), draw(3, 1, 5)

    def build(self):
        pinion, wheel = (RigidBody(mass=2, inertia=0.05, position=(x, 0, 0)) for x in (-1, 0))
        lever = ball(0.1, name="lever", mass=self.mass, position=(0.5, 0, 0))
        shaft = RevoluteJoint(None, pinion, axis="z", name="shaft", measure=True)
        axle = RevoluteJoint(None, wheel, axis="z")
        axle.set_mimic(shaft, multiplier=-1 / self.ratio)
        shaft.set_drive(JointDrive(stiffness=2000, damping=200).set_target(position=0))
        weld = FixedJoint(wheel, lever, name="weld", break_force=5 * self.mass * G)
        return pinion, wheel, lever, shaft, axle, weld

    def check(self, trial):
        torque = self.mass * G * 0.5 / self.ratio
        assert not trial["weld"].broken
        assert trial["shaft"].get_state().position == pytest.approx(torque / 2000, rel=0.03)
        trial["lever"].apply_impulse(trial.outward((10 * self.mass, 0, 0)))
        trial.run(1)
        assert trial["weld"].broken
        assert trial["shaft"].get_state().position == near(0, 0.03 * torque / 2000)


class RopeBesideBreak(Combination):
    """A joint that breaks elsewhere leaves its tension as it is."""

    seconds = 3

    def __init__(self, draw):
        self.mass = draw(20, 5, 40)

    def build(self):
        ends, strength = [(0, 3, 0), (0, 1, 0)], 3 * self.mass * G
        rope = Rope(
            ends, segments=4, mass=1, tear_force=strength, linear_damping=4, can_sleep=False
        )
        load = ball(0.1, mass=self.mass, position=(0, 0.9, 0), linear_damping=8)
        lamp = ball(name="lamp", position=(9, 0, 0))
        ties = Attachment(None, rope, 0, name="hook"), Attachment(load, rope, -1)
        return rope, load, *ties, lamp, FixedJoint(None, lamp, name="weld", break_force=50)

    def check(self, trial):
        trial["lamp"].apply_impulse((5, 0, 0))
        pulls = trial.inward(trial.track(0.2, lambda: trial["hook"].get_reaction().force))
        assert trial["weld"].broken
        assert pulls[:, 1] == pytest.approx((self.mass + 1) * G, rel=0.02)


class FlagOnTeleportedCar(Combination):
    """The flag jumps with the car, and hangs on as it did."""

    def __init__(self, draw):
        self.way = np.array((draw(30, -40, 40), 0, draw(-10, -40, 40)))

    def build(self):
        carrier, sheet = parked_car(), PlaneGeometry(0.6, 0.4, (2, 1))
        flag = Cloth(sheet, name="flag", position=(0, 2, 0), quaternion=turn(X, math.pi / 2))
        return floor(), carrier, flag, Attachment(carrier, flag, [0, 1, 2])

    def check(self, trial):
        before = trial.place("flag")
        trial["car"].teleport(position=trial["car"].world_position + trial.outward(self.way))
        assert (
            np.abs(trial.track(0.2, lambda: trial.place("flag")) - before - self.way).max() < 0.01
        )


class CarBehindTug(Combination):
    """A kinematic tug tows it at its own speed, against its rolling resistance."""

    seconds = 3

    def __init__(self, draw):
        self.speed = draw(2, 0.5, 3)

    def build(self):
        towed, height = car(), CAR.center_of_mass_height
        towed.set_gear("neutral")
        tug = RigidBody(name="tug", type="kinematic_velocity", position=(0, height, 5))
        ends = [(0, height, 5), (0, height, 2)]
        rope = Rope(ends, name="rope", segments=3, mass=3, gravity_scale=0, stiffness=1e5)
        ties = Attachment(tug, rope, 0, name="hook"), Attachment(towed, rope, -1)
        return floor(), tug, towed, rope, *ties

    def start(self, trial):
        velocity = trial.outward((0, 0, self.speed))
        trial["rope"].set_velocities(velocity)
        for name in ("tug", "car"):
            trial[name].set_velocity(linear=velocity)

    def check(self, trial):
        # It swings on the rope's spring, so that is taken out.
        before = trial.velocity("car")[2]
        pull = trial.inward(trial.mean(1, lambda: trial["hook"].get_reaction().force))[2]
        after = trial.velocity("car")[2]
        inertia = CAR.mass + 4 * CAR.wheel_inertia / CAR.wheel_radius**2
        resistance = CAR.rolling_resistance * CAR.mass * G + 0.6125 * CAR.drag_area * self.speed**2
        assert pull - inertia * (after - before) == pytest.approx(resistance, rel=0.05)
        assert after == near(self.speed, 0.05)


class SledBehindCharacter(Combination):
    """The rope pulls with the sled's friction."""

    seconds = 3

    def __init__(self, draw):
        self.mass, self.speed = draw(10, 5, 30), draw(1, 0.5, 2)

    def build(self):
        hero = Character(name="hero", acceleration=2)
        sled = box((0.5, 0.2, 0.5), name="sled", mass=self.mass, position=(0, 0.1, -2.25))
        rope = Rope([(0, 0.1, -0.3), (0, 0.1, -2)], segments=3, mass=1, gravity_scale=0)
        ties = Attachment(hero, rope, 0, name="hook"), Attachment(sled, rope, -1)
        return floor(), hero, sled, rope, *ties

    def start(self, trial):
        trial["hero"].move(trial.outward((0, 0, self.speed)))

    def check(self, trial):
        pull = trial.inward(trial.mean(1, lambda: trial["hook"].get_reaction().force))
        assert pull[2] == pytest.approx(0.5 * self.mass * G, rel=0.05)
        assert trial.velocity("sled") == near((0, 0, self.speed), 0.1 * self.speed)


class JellyBetweenWaters(Combination):
    """Half as dense again as the upper water, it floats half way into one of twice that density."""

    seconds = 2

    def __init__(self, draw):
        self.gravity_scale = draw(0.5, 0.3, 2)

    def build(self):
        block = jelly(1.5 * WATER * 0.072, (0, -1, 0))
        block.set_gravity_scale(self.gravity_scale)
        return Water(density=2 * WATER, drag=4, position=(0, -1, 0)), Water(drag=4), block

    def check(self, trial):
        assert trial.place("jelly")[1] == near(-1, 0.01)


class Cape(Combination):
    """It stays on the shoulders and keeps its length, and its wearer walks and jumps as ever."""

    def __init__(self, draw):
        self.speed, self.leap = draw(2, 0.5, 5), draw(4, 2, 5)

    def build(self):
        hero = Character(name="hero")
        sheet = PlaneGeometry(0.6, 0.9, (2, 3))
        cape = Cloth(sheet, name="cape", position=(0, 1.05, -0.35), quaternion=turn(X, math.pi / 2))
        return floor(), hero, cape, Attachment(hero, cape, [0, 1, 2], collide_connected=True)

    def start(self, trial):
        trial["hero"].move(trial.outward((0, 0, self.speed)))

    def check(self, trial):
        def read():
            return trial.local([trial["hero"].world_position, *trial["cape"].get_positions()])

        assert trial.velocity("hero") == near((0, 0, self.speed))
        assert trial["hero"].jump(self.leap)
        path = trial.track(2 * self.leap / G + 0.2, read)
        feet, rows = path[:, 0], (path[:, 1:] - path[:, :1]).reshape(-1, 4, 3, 3)
        assert feet[:, 1].max() == near(self.leap**2 / (2 * G), 0.01)
        # A character moves after its cloth, which misses that step's change of velocity: g·dt in
        # the air, and the whole fall as it lands.
        missed = G * trial.world.fixed_delta**2
        collars = [*rows[feet[:, 1] > 0.01, 0, 1], rows[-1, 0, 1]]
        assert np.abs(np.subtract(collars, (0, 1.5, -0.35))).max() < missed + 0.005
        assert np.linalg.norm(np.diff(rows, axis=1), axis=3).sum(axis=1).max() < 0.9 * 1.02


class BoxOnRack(Combination):
    """The pinion's servo bears the deck and the box, which come to rest."""

    seconds = 2

    def __init__(self, draw):
        self.mass = draw(50, 5, 500)

    def build(self):
        pinion = RigidBody(mass=1, inertia=0.01, position=(3, 0, 0))
        deck = box((2, 0.2, 2), name="deck", mass=5, position=(0, -0.1, 0))
        shaft = RevoluteJoint(None, pinion, axis="z", name="shaft")
        rack = PrismaticJoint(None, deck, axis="y")
        rack.set_mimic(shaft, multiplier=0.1)
        shaft.set_drive(JointDrive(stiffness=5000, damping=500).set_target(position=0))
        return pinion, deck, shaft, rack, box(mass=self.mass, position=(0, 0.5, 0))

    def check(self, trial):
        torque = (self.mass + 5) * G * 0.1
        assert trial["shaft"].get_state().position == pytest.approx(-torque / 5000, rel=0.03)
        assert np.abs(trial.track(0.2, lambda: trial.velocity("deck"))).max() < 0.005


class JellyAfloat(Combination):
    """It floats at its draught, and drifts with the current."""

    seconds = 3

    def __init__(self, draw):
        self.share, self.flow = draw(0.5, 0.3, 0.7), (draw(0.3, 0.01, 0.5), 0, 0)

    def build(self):
        return lake(drag=8, flow=self.flow), jelly(self.share * WATER * 0.072, (0, 0.05, 0))

    def check(self, trial):
        assert trial.place("jelly")[1] == near(0.1 - 0.2 * self.share, 0.01)
        assert trial.velocity("jelly") == near(self.flow, 0.01)


class Blast(Combination):
    """A robot, a car, a character and a ragdoll adrift each take the impulses of their hits."""

    seconds = 0.6

    def __init__(self, draw):
        self.impulse = draw(30, 10, 60)

    def build(self):
        crowd = Group(name="crowd").add(
            robot(10, (2, 0, 0)),
            car(position=(0, -0.5, 4)),
            Character(name="hero", position=(-2, -0.9, 0)),
            ragdoll((0, -1, -3)),
        )
        return ForceField(replace_gravity=True), crowd

    def check(self, trial):
        centre = trial.stage.world_position
        due = {node.name: np.zeros(3) for node in trial["crowd"].children}
        for hit in trial.world.explode(centre, radius=8, impulse=self.impulse):
            way = trial.local(hit.body.world_center_of_mass)
            name = hit.body.name if hit.body.name in due else hit.body.parent.name
            due[name] += self.impulse * (1 - hit.distance / 8) * way / np.linalg.norm(way)
        trial.run(0.2)
        for name, impulse in due.items():
            assert np.linalg.norm(impulse) > self.impulse / 2
            assert trial.momentum(name) == near(impulse, 0.02 * np.linalg.norm(impulse)), name
