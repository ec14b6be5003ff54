//! The whole car's running state, and one step of it.

use std::f64::consts::TAU;

use rapier3d::glamx::{DMat3, DQuat, DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::definition::{Controls, Definition, G};
use super::drivetrain::{self, Clutch, Shaft};
use super::gearbox::Gearbox;
use super::patch::Patch;
use super::proxy::{Motion, Proxy};
use super::site::{Site, Strut};
use super::tyre::allowance;
use super::wheel::{Limits, Wheel};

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
    pub wind: Option<Wind>,
}

#[derive(Clone, Copy)]
pub struct Wind {
    pub velocity: DVec3,
    /// The force that it gives the chassis as it would any body.
    pub push: DVec3,
}

impl Chassis {
    /// A point of the car, in world space.
    pub fn place(&self, point: DVec3) -> DVec3 {
        self.body.center + self.rotation * (point - self.center_of_mass)
    }

    /// The other way.
    fn unplace(&self, point: DVec3) -> DVec3 {
        self.rotation.conjugate() * (point - self.body.center) + self.center_of_mass
    }

    /// `axes` is `rotation` as a matrix, and the rest are the wheel's mount and its steering
    /// angle's sine and cosine.
    #[inline]
    pub fn strut(&self, axes: &DMat3, mount: DVec3, (sine, cosine): (f64, f64)) -> Strut {
        Strut {
            mount: self.body.center + *axes * (mount - self.center_of_mass),
            up: axes.z_axis,
            heading: axes.x_axis * cosine + axes.y_axis * sine,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Car {
    pub wheels: Vec<Wheel>,
    pub(super) gearbox: Gearbox,
    /// In rad/s.
    pub(super) engine: f64,
    /// The acceleration from what pushes the real body but not the proxy: cargo, trailers, walls.
    pub(super) unseen: Motion,
    /// Whether the wheels have yet to match a new velocity to their ground's.
    pub(super) launched: bool,
}

/// What the substeps of one step share.
struct Outing<'a> {
    definition: &'a Definition,
    controls: &'a Controls,
    h: f64,
    /// For each wheel.
    stations: Vec<Station>,
    shafts: Vec<Shaft>,
    /// The substep's forces on the chassis, and on each ground.
    total: Motion,
    reactions: Vec<Motion>,
}

struct Station {
    /// The sine and cosine of the steering angle.
    heading: (f64, f64),
    limits: Limits,
    patch: Option<Patch>,
}

impl Car {
    pub fn new(definition: &Definition, controls: &Controls) -> Self {
        Self {
            wheels: vec![Wheel::default(); definition.corners.len()],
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
        self.roll_at(definition, controls, |i, _| velocity(i).dot(forward));
        self.launched = true;
        // Code that trims the speed in every step must not cost the tyres their hold.
        if change > 0.5 {
            self.wheels.iter_mut().for_each(|w| w.slip = DVec2::ZERO);
            self.unseen = Motion::default();
        }
    }

    /// Spins the wheels, with the gear and the engine to match. `speed` gives each one's new
    /// speed from its index and its old one, in m/s.
    pub fn roll_at(
        &mut self,
        definition: &Definition,
        controls: &Controls,
        speed: impl Fn(usize, f64) -> f64,
    ) {
        let (radius, mut mean) = (definition.wheel_radius, 0.0);
        for (i, wheel) in self.wheels.iter_mut().enumerate() {
            wheel.spin = speed(i, wheel.spin * radius) / radius;
            mean += wheel.spin * definition.corners[i].torque_share;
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
        sites: &mut [Site],
        grounds: &mut [Proxy],
        dt: f64,
    ) {
        let count = (SUBSTEPS_PER_SECOND * dt - 1e-3).ceil().max(1.0);
        let h = dt / count;
        let stands_on = |site: &&Site, ground| site.planes.iter().any(|one| one.ground == ground);
        let sharing: Vec<f64> = (0..grounds.len())
            .map(|ground| sites.iter().filter(|site| stands_on(site, ground)).count() as f64)
            .collect();
        let angles = definition.steering_angles(controls.steering);
        let mut stations = Vec::with_capacity(sites.len());
        let wheel_count = sites.len() as f64;
        for (i, (wheel, site)) in self.wheels.iter_mut().zip(sites.iter_mut()).enumerate() {
            let corner = &definition.corners[i];
            let damping = corner.bump_damping.max(corner.rebound_damping);
            wheel.meet(site, grounds, &sharing, damping, dt);
            let limits = site.planes.first().map_or(Limits::default(), |first| {
                let own = wheel_count * chassis.body.mobility(first.point);
                let theirs = (site.planes.iter())
                    .map(|one| sharing[one.ground] * grounds[one.ground].mobility(one.point));
                Limits {
                    suspension: 1.0 / (h * own),
                    tyre: 1.0 / (h * (own + theirs.fold(0.0, f64::max))),
                }
            });
            wheel.stance.roll = libm::remainder(wheel.stance.roll, TAU);
            wheel.previous = wheel.stance;
            wheel.stance.steering = angles[i];
            (wheel.load, wheel.force) = (0.0, DVec3::ZERO);
            stations.push(Station {
                heading: libm::sincos(angles[i]),
                limits,
                patch: None,
            });
        }
        let mut outing = Outing {
            definition,
            controls,
            h,
            stations,
            shafts: vec![Shaft::default(); sites.len()],
            total: Motion::default(),
            reactions: vec![Motion::default(); grounds.len()],
        };
        chassis.body.acceleration.add(self.unseen, 1.0);
        for _ in 0..count as u64 {
            self.substep(&mut outing, chassis, sites, grounds);
            advance(&mut outing, chassis, sites, grounds);
        }
        let axes = DMat3::from_quat(chassis.rotation);
        for (i, (wheel, site)) in self.wheels.iter_mut().zip(sites).enumerate() {
            wheel.load /= count;
            wheel.force /= count;
            // The chassis has moved on since the last forces, which shows on a small, fast wheel.
            let strut = chassis.strut(&axes, definition.mount(i), outing.stations[i].heading);
            let borne = site.touch;
            site.lower(definition, &strut);
            let shown = std::mem::replace(&mut site.touch, borne).or(borne);
            wheel.foot = shown.map(|touch| chassis.unplace(touch.point));
            if let Some(touch) = shown {
                wheel.stance.compression = touch.compression;
            }
        }
    }

    /// Finds the forces, and advances the wheels and the engine.
    fn substep(
        &mut self,
        outing: &mut Outing,
        chassis: &Chassis,
        sites: &mut [Site],
        grounds: &mut [Proxy],
    ) {
        let (definition, h) = (outing.definition, outing.h);
        let (axes, radius) = (DMat3::from_quat(chassis.rotation), definition.wheel_radius);
        for (i, (station, site)) in outing.stations.iter_mut().zip(&mut *sites).enumerate() {
            let strut = chassis.strut(&axes, definition.mount(i), station.heading);
            site.lower(definition, &strut);
            station.patch = Patch::of(site, &strut, radius, &chassis.body, grounds);
            let (wheel, droop) = (&mut self.wheels[i], -definition.suspension_travel);
            wheel.stance.compression = station.patch.as_ref().map_or(droop, |p| p.compression);
            wheel.touching = station.patch.is_some();
        }
        if std::mem::take(&mut self.launched) {
            let speed = |i: usize, free| outing.stations[i].patch.map_or(free, |p| p.velocity.x);
            self.roll_at(definition, outing.controls, speed);
        }
        let mut clutch = self.obey(outing);

        outing.total = air(definition, chassis, &axes, h);
        for (i, (station, shaft)) in outing.stations.iter().zip(&mut outing.shafts).enumerate() {
            let opposite = self.wheels[definition.corners[i].opposite]
                .stance
                .compression;
            let (wheel, mut inertia) = (&mut self.wheels[i], definition.wheel_inertia);
            if let (Some(patch), Some(touch)) = (&station.patch, &sites[i].touch)
                && let Some(bearing) = wheel.bear(definition, i, patch, opposite, station.limits, h)
            {
                let (plane, force) = (&sites[i].planes[touch.plane], bearing.force);
                let (ground, felt) = (&mut grounds[plane.ground], plane.felt(force));
                (outing.total).add(chassis.body.wrench(force, patch.point), 1.0);
                outing.reactions[plane.ground].add(ground.wrench(felt, patch.point), -1.0);
                (ground.impulse).add(ground.wrench(force - felt, patch.point), -h);
                wheel.load += bearing.load;
                wheel.force += force;
                let rolling = definition.rolling_resistance * patch.surface.rolling_resistance;
                shaft.brake += rolling * bearing.load * radius;
                inertia = bearing.inertia;
            } else {
                wheel.slip = DVec2::ZERO;
            }
            (shaft.spin, shaft.mobility) = (wheel.spin, inertia.recip());
        }
        clutch.couple(definition, &mut outing.shafts, h);
        self.engine = clutch.engine;
        for (wheel, shaft) in self.wheels.iter_mut().zip(&outing.shafts) {
            wheel.spin = shaft.spin;
            wheel.stance.roll += shaft.spin * h;
        }
    }

    /// Runs the gearbox and the engine, and passes the pedals through the driving aids.
    fn obey(&mut self, outing: &mut Outing) -> Clutch {
        let (definition, controls, h) = (outing.definition, outing.controls, outing.h);
        let radius = definition.wheel_radius;
        let touching = outing.stations.iter().filter_map(|one| one.patch.as_ref());
        let (count, sum) = touching.fold((0.0, 0.0), |(n, sum), p| (n + 1.0, sum + p.velocity.x));
        let road = (count > 0.0).then(|| sum / (count * radius));
        self.gearbox.advance(definition, controls, road, h);
        let ratio = definition.ratio(self.gearbox.gear);

        let mut share = f64::from(!self.gearbox.is_shifting());
        for (i, corner) in definition.corners.iter().enumerate() {
            let mut pedal = controls.brake * corner.brake_torque;
            if let Some(patch) = &outing.stations[i].patch {
                let (speed, grip) = (patch.velocity.x, patch.surface.grip);
                let sliding = self.wheels[i].spin * radius - speed;
                if definition.anti_lock_brakes && pedal > 0.0 && speed.abs() > ANTI_LOCK_SPEED {
                    pedal *= allowance(-sliding / speed, grip);
                }
                if definition.traction_control && ratio * corner.torque_share != 0.0 {
                    let slip = sliding * ratio.signum() / speed.abs().max(TRACTION_SPEED);
                    share = share.min(allowance(slip, grip));
                }
            }
            outing.shafts[i].brake = pedal + controls.handbrake * corner.handbrake_torque;
        }
        Clutch {
            engine: drivetrain::rev(definition, self.engine, controls.throttle * share, h),
            ratio,
            engagement: self.gearbox.engagement(),
        }
    }
}

/// Moves the chassis and the grounds under a substep's forces.
fn advance(outing: &mut Outing, chassis: &mut Chassis, sites: &mut [Site], grounds: &mut [Proxy]) {
    let h = outing.h;
    chassis.body.advance(outing.total, h);
    let turn = DQuat::from_vec4((chassis.body.velocity.angular * (h / 2.0)).extend(1.0));
    chassis.rotation = (turn * chassis.rotation).normalize();
    for (ground, reaction) in grounds.iter_mut().zip(&mut outing.reactions) {
        ground.advance(std::mem::take(reaction), h);
    }
    for plane in sites.iter_mut().flat_map(|site| &mut site.planes) {
        plane.follow(&grounds[plane.ground], h);
    }
}

/// Drag at the centre of mass, and downforce at each axle.
fn air(definition: &Definition, chassis: &Chassis, axes: &DMat3, h: f64) -> Motion {
    let body = &chassis.body;
    let velocity = body.velocity.linear - chassis.wind.map_or(DVec3::ZERO, |wind| wind.velocity);
    let rate = HALF_AIR * definition.drag_area * velocity.length();
    // However fast the car is, drag must not turn it round.
    let rate = rate.min(1.0 / (h * body.inverse_mass.max_element()));
    let mut drag = velocity * -rate;
    if let Some(wind) = chassis.wind {
        // Along its heading the car's own drag takes the place of the wind's push.
        drag = (drag - wind.push).project_onto_normalized(axes.x_axis);
    }
    let mut total = body.wrench(drag, body.center);
    for (wheel, corner) in definition.corners.iter().enumerate() {
        if corner.downforce_area != 0.0 {
            let speed = velocity.dot(axes.x_axis);
            let force = axes.z_axis * (-HALF_AIR * corner.downforce_area * speed * speed);
            total.add(
                body.wrench(force, chassis.place(definition.hub(wheel))),
                1.0,
            );
        }
    }
    total
}
