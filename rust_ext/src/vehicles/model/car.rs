//! The whole car's running state, and one step of it.

use std::array::from_fn;
use std::f64::consts::TAU;

use rapier3d::glamx::{DMat3, DQuat, DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::definition::{Controls, Definition, G};
use super::drivetrain::{self, Shafts};
use super::gearbox::Gearbox;
use super::proxy::{Motion, Proxy};
use super::tyre::allowance;
use super::wheel::{Limits, Patch, Plane, Stance, Strut, Wheel};

const SUBSTEPS_PER_SECOND: f64 = 1000.0;
/// Half the density of air, in kg/m³.
const HALF_AIR: f64 = 0.6125;
/// In m/s. Below this the anti-lock brakes let the wheels lock.
const ANTI_LOCK_SPEED: f64 = 2.0;
/// In m/s. Traction control takes slip as a share of at least this speed.
const TRACTION_SPEED: f64 = 3.0;

pub struct Chassis {
    pub body: Proxy,
    /// From the car's axes to the world's.
    pub rotation: DQuat,
    /// In the car's axes, from its origin.
    pub center_of_mass: DVec3,
}

impl Chassis {
    /// A point of the car, in world space.
    pub fn place(&self, point: DVec3) -> DVec3 {
        self.body.center + self.rotation * (point - self.center_of_mass)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Car {
    pub wheels: [Wheel; 4],
    /// How the wheels stood when the last step began.
    previous: [Stance; 4],
    gearbox: Gearbox,
    /// In rad/s.
    engine: f64,
    /// The acceleration from what pushes the real body but not the proxy: cargo, trailers, walls.
    unseen: Motion,
    /// Whether the wheels have yet to match a new velocity to their ground's.
    launched: bool,
}

/// What stays the same through the substeps of one step.
struct Outing<'a> {
    definition: &'a Definition,
    controls: &'a Controls,
    /// The sine and cosine of each wheel's steering angle.
    headings: [(f64, f64); 4],
    limits: [Limits; 4],
    h: f64,
}

impl Car {
    pub fn new(definition: &Definition, controls: &Controls) -> Self {
        Self {
            wheels: Default::default(),
            previous: Default::default(),
            gearbox: Gearbox::new(definition, controls, 0.0),
            engine: definition.idle(),
            unseen: Motion::default(),
            launched: false,
        }
    }

    pub fn rpm(&self) -> f64 {
        self.engine / Definition::RPM
    }

    pub fn gear(&self, controls: &Controls) -> i32 {
        controls.gear.unwrap_or(self.gearbox.gear.max(1))
    }

    /// How the wheel stood `alpha` of the way through the last step.
    pub fn stance(&self, wheel: usize, alpha: f64) -> Stance {
        let (from, to) = (self.previous[wheel], self.wheels[wheel].stance);
        let between = |from: f64, to: f64| to - (to - from) * (1.0 - alpha);
        Stance {
            compression: between(from.compression, to.compression),
            steering: between(from.steering, to.steering),
            roll: between(from.roll, to.roll),
        }
    }

    /// Whether something is under way that sleep would cut short, however slow the chassis is.
    pub fn is_restless(&self, definition: &Definition, controls: &Controls) -> bool {
        let rolls = |wheel: &Wheel| (wheel.spin * definition.wheel_radius).abs() > 1e-3;
        controls.throttle > 0.0
            || self.engine > 1.01 * definition.idle()
            || self.wheels.iter().any(rolls)
    }

    /// The chassis has been given a velocity that is `change` m/s from its last.
    pub fn launch(
        &mut self,
        definition: &Definition,
        controls: &Controls,
        chassis: &Chassis,
        change: f64,
    ) {
        let forward = chassis.rotation * DVec3::X;
        let velocity = |i| chassis.body.velocity_at(chassis.place(definition.hub(i)));
        self.roll_at(definition, controls, from_fn(|i| velocity(i).dot(forward)));
        self.launched = true;
        // Code that trims the speed in every step must not cost the tyres their hold.
        if change > 0.5 {
            self.wheels.iter_mut().for_each(|w| w.slip = DVec2::ZERO);
            self.unseen = Motion::default();
        }
    }

    /// Spins the wheels to these speeds, in m/s, with the gear and the engine to match.
    pub fn roll_at(&mut self, definition: &Definition, controls: &Controls, speeds: [f64; 4]) {
        let mut mean = 0.0;
        for (i, wheel) in self.wheels.iter_mut().enumerate() {
            wheel.spin = speeds[i] / definition.wheel_radius;
            mean += wheel.spin * definition.torque_share(i);
        }
        self.gearbox = Gearbox::new(definition, controls, mean);
        let geared = mean * definition.ratio(self.gearbox.gear);
        self.engine = geared.clamp(definition.idle(), definition.redline());
    }

    /// Learns from how far the real body's velocity ended from the proxy's.
    ///
    /// Otherwise the tyres would add up slip that never happened, and a laden car would creep.
    pub fn learn(&mut self, surprise: Motion, dt: f64) {
        self.unseen.add(surprise, 1.0 / dt.max(0.1));
        for part in [&mut self.unseen.linear, &mut self.unseen.angular] {
            *part = part.max(DVec3::splat(-G)).min(DVec3::splat(G));
        }
    }

    /// Advances the car, and the proxies of its chassis and grounds, by `dt`.
    pub fn step(
        &mut self,
        definition: &Definition,
        controls: &Controls,
        chassis: &mut Chassis,
        mut planes: [Option<Plane>; 4],
        grounds: &mut [Proxy],
        dt: f64,
    ) {
        let count = (SUBSTEPS_PER_SECOND * dt - 1e-3).ceil().max(1.0);
        let h = dt / count;
        let under = planes.map(|plane| plane.map(|plane| plane.ground));
        let mut limits = [Limits::default(); 4];
        for (i, wheel) in self.wheels.iter_mut().enumerate() {
            if let Some(plane) = &mut planes[i] {
                let ground = &mut grounds[plane.ground];
                let sharing = under.iter().filter(|other| **other == under[i]).count() as f64;
                let damping = definition.bump_damping[i / 2].max(definition.rebound_damping[i / 2]);
                wheel.meet(plane, ground, sharing, damping, dt);
                let mobility = 4.0 * chassis.body.mobility(plane.point);
                limits[i] = Limits {
                    suspension: 1.0 / (h * mobility),
                    tyre: 1.0 / (h * (mobility + sharing * ground.mobility(plane.point))),
                };
            }
            wheel.stance.roll = libm::remainder(wheel.stance.roll, TAU);
            self.previous[i] = wheel.stance;
            wheel.stance.steering = definition.steering_angle(i, controls.steering);
            (wheel.load, wheel.force) = (0.0, DVec3::ZERO);
        }
        let outing = Outing {
            definition,
            controls,
            headings: self.wheels.map(|wheel| libm::sincos(wheel.stance.steering)),
            limits,
            h,
        };
        chassis.body.acceleration.add(self.unseen, 1.0);
        for _ in 0..count as u64 {
            self.substep(&outing, chassis, &mut planes, grounds);
        }
        for wheel in &mut self.wheels {
            wheel.load /= count;
            wheel.force /= count;
        }
    }

    fn substep(
        &mut self,
        outing: &Outing,
        chassis: &mut Chassis,
        planes: &mut [Option<Plane>; 4],
        grounds: &mut [Proxy],
    ) {
        let (definition, h) = (outing.definition, outing.h);
        let axes = DMat3::from_quat(chassis.rotation);
        let patches: [Option<Patch>; 4] = from_fn(|i| {
            let (plane, (sine, cosine)) = (planes[i].as_ref()?, outing.headings[i]);
            let strut = Strut {
                mount: chassis.body.center + axes * (definition.mount(i) - chassis.center_of_mass),
                up: axes.z_axis,
                heading: axes.x_axis * cosine + axes.y_axis * sine,
            };
            plane.patch(definition, &strut, &chassis.body, &grounds[plane.ground])
        });
        if std::mem::take(&mut self.launched) {
            let free = |i: usize| self.wheels[i].spin * definition.wheel_radius;
            let speeds = from_fn(|i| patches[i].map_or(free(i), |patch| patch.velocity.x));
            self.roll_at(definition, outing.controls, speeds);
        }
        let mut shafts = self.obey(outing, &patches);

        let droop = -definition.suspension_travel;
        let compressions: [f64; 4] = from_fn(|i| patches[i].map_or(droop, |p| p.compression));
        let mut total = air(definition, chassis, &axes, h);
        let mut reactions = [Motion::default(); 4];
        for (i, wheel) in self.wheels.iter_mut().enumerate() {
            (wheel.stance.compression, wheel.touching) = (compressions[i], patches[i].is_some());
            let borne = patches[i].as_ref().and_then(|patch| {
                let (opposite, limit) = (compressions[i ^ 1], outing.limits[i]);
                Some((patch, wheel.bear(definition, i, patch, opposite, limit, h)?))
            });
            if let (Some((patch, bearing)), Some(plane)) = (borne, &planes[i]) {
                total.add(chassis.body.wrench(bearing.force, patch.point), 1.0);
                let (ground, felt) = (&mut grounds[plane.ground], plane.felt(bearing.force));
                reactions[plane.ground].add(ground.wrench(felt, patch.point), -1.0);
                ground
                    .impulse
                    .add(ground.wrench(bearing.force - felt, patch.point), -h);
                wheel.load += bearing.load;
                wheel.force += bearing.force;
                let rolling = definition.rolling_resistance * patch.surface.rolling_resistance;
                shafts.brakes[i] += rolling * bearing.load * definition.wheel_radius;
                shafts.inertias[i] = bearing.inertia;
            } else {
                wheel.slip = DVec2::ZERO;
            }
            shafts.spins[i] = wheel.spin;
        }
        shafts.couple(definition, h);
        self.engine = shafts.engine;
        for (wheel, spin) in self.wheels.iter_mut().zip(shafts.spins) {
            wheel.spin = spin;
            wheel.stance.roll += spin * h;
        }

        chassis.body.advance(total, h);
        let turn = DQuat::from_vec4((chassis.body.velocity.angular * (h / 2.0)).extend(1.0));
        chassis.rotation = (turn * chassis.rotation).normalize();
        for (ground, reaction) in grounds.iter_mut().zip(reactions) {
            ground.advance(reaction, h);
        }
        for plane in planes.iter_mut().flatten() {
            plane.follow(&grounds[plane.ground], h);
        }
    }

    /// Runs the gearbox and the engine, and passes the pedals through the driving aids.
    fn obey(&mut self, outing: &Outing, patches: &[Option<Patch>; 4]) -> Shafts {
        let (definition, controls, h) = (outing.definition, outing.controls, outing.h);
        let radius = definition.wheel_radius;
        let touching = patches.iter().flatten();
        let (count, sum) = touching.fold((0.0, 0.0), |(n, sum), p| (n + 1.0, sum + p.velocity.x));
        let road = (count > 0.0).then(|| sum / (count * radius));
        self.gearbox.advance(definition, controls, road, h);
        let ratio = definition.ratio(self.gearbox.gear);

        let mut share = f64::from(!self.gearbox.is_shifting());
        let brakes = from_fn(|i| {
            let mut pedal = controls.brake * definition.brake_torque[i / 2];
            if let Some(patch) = &patches[i] {
                let (speed, grip) = (patch.velocity.x, patch.surface.grip);
                let sliding = self.wheels[i].spin * radius - speed;
                if definition.anti_lock_brakes && pedal > 0.0 && speed.abs() > ANTI_LOCK_SPEED {
                    pedal *= allowance(-sliding / speed, grip);
                }
                if definition.traction_control && ratio * definition.torque_share(i) != 0.0 {
                    let slip = sliding * ratio.signum() / speed.abs().max(TRACTION_SPEED);
                    share = share.min(allowance(slip, grip));
                }
            }
            pedal + controls.handbrake * [0.0, definition.handbrake_torque][i / 2]
        });
        Shafts {
            engine: drivetrain::rev(definition, self.engine, controls.throttle * share, h),
            spins: [0.0; 4],
            inertias: [definition.wheel_inertia; 4],
            brakes,
            ratio,
            engagement: self.gearbox.engagement(),
        }
    }

    /// The state as numbers, in the order that docs/snapshot-format.md gives.
    pub fn numbers(&self) -> Vec<f64> {
        let (gear, launched) = (self.gearbox.gear.into(), self.launched.into());
        let mut numbers = vec![gear, self.gearbox.age, self.engine, launched];
        numbers.extend(self.unseen.linear.to_array());
        numbers.extend(self.unseen.angular.to_array());
        for wheel in &self.wheels {
            let (stance, slip) = (wheel.stance, wheel.slip);
            numbers.extend([stance.compression, stance.steering, stance.roll]);
            numbers.extend([
                wheel.spin,
                slip.x,
                slip.y,
                wheel.touching.into(),
                wheel.load,
            ]);
            numbers.extend(wheel.force.extend(wheel.rise).to_array());
        }
        numbers
    }

    pub fn from_numbers(numbers: &[f64]) -> Option<Self> {
        let (head, rest) = numbers.split_first_chunk::<10>()?;
        let rows: [[f64; 12]; 4] = rest.as_chunks().0.try_into().ok()?;
        let wheels = rows.map(|row| Wheel {
            stance: Stance {
                compression: row[0],
                steering: row[1],
                roll: row[2],
            },
            spin: row[3],
            slip: DVec2::from_slice(&row[4..]),
            touching: row[6] != 0.0,
            load: row[7],
            force: DVec3::from_slice(&row[8..]),
            rise: row[11],
        });
        Some(Self {
            wheels,
            previous: wheels.map(|wheel| wheel.stance),
            gearbox: Gearbox {
                gear: head[0] as i32,
                age: head[1],
            },
            engine: head[2],
            launched: head[3] != 0.0,
            unseen: Motion {
                linear: DVec3::from_slice(&head[4..]),
                angular: DVec3::from_slice(&head[7..]),
            },
        })
    }
}

/// Drag at the centre of mass, and downforce at each axle.
fn air(definition: &Definition, chassis: &Chassis, axes: &DMat3, h: f64) -> Motion {
    let body = &chassis.body;
    let velocity = body.velocity.linear;
    let rate = HALF_AIR * definition.drag_area * velocity.length();
    // However fast the car is, drag must not turn it round.
    let rate = rate.min(1.0 / (h * body.inverse_mass.max_element()));
    let mut total = body.wrench(velocity * -rate, body.center);
    for (axle, area) in definition.downforce_area.into_iter().enumerate() {
        if area != 0.0 {
            let speed = velocity.dot(axes.x_axis);
            let force = axes.z_axis * (-HALF_AIR * area * speed * speed);
            let point = chassis.place(definition.hub(2 * axle).with_y(0.0));
            total.add(body.wrench(force, point), 1.0);
        }
    }
    total
}
