//! One corner of the car: where it meets the ground, its suspension, and its tyre's force.

use rapier3d::glamx::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::definition::{Definition, G, Surface};
use super::proxy::Proxy;
use super::tyre::Tyre;

/// Ground whose normal has less than this along the car's up axis bears no wheel.
pub const LEAST_UPRIGHTNESS: f64 = 0.2;
/// In N/m.
const BUMP_STOP_RATE: f64 = 3e5;

/// The ground that a wheel's ray found.
#[derive(Clone, Copy)]
pub struct Plane {
    pub point: DVec3,
    pub normal: DVec3,
    pub surface: Surface,
    /// Which of the step's ground proxies it moves with.
    pub ground: usize,
    /// On light ground, the speed along the normal, which then does not come from the proxy.
    pub rise: Option<f64>,
}

/// The stiffest dampers that a substep can bear, in N·s/m. Beyond them it would overshoot.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub suspension: f64,
    pub tyre: f64,
}

/// Where a wheel touches its plane.
#[derive(Clone, Copy)]
pub struct Patch {
    pub point: DVec3,
    pub normal: DVec3,
    pub forward: DVec3,
    pub left: DVec3,
    /// The chassis's, relative to the ground, along `forward` and `left`.
    pub velocity: DVec2,
    pub uprightness: f64,
    pub compression: f64,
    pub compression_rate: f64,
    pub surface: Surface,
}

/// Where a wheel is on the chassis, in world space.
pub struct Strut {
    pub mount: DVec3,
    pub up: DVec3,
    pub heading: DVec3,
}

impl Plane {
    pub fn follow(&mut self, ground: &Proxy, h: f64) {
        self.point += self.velocity_at(ground, self.point) * h;
        if self.rise.is_none() && ground.velocity.angular != DVec3::ZERO {
            let turned = self.normal + ground.velocity.angular.cross(self.normal) * h;
            self.normal = turned.normalize();
        }
    }

    /// The part of a wheel's force to which the ground's proxy yields.
    pub fn felt(&self, force: DVec3) -> DVec3 {
        match self.rise {
            Some(_) => force.reject_from_normalized(self.normal),
            None => force,
        }
    }

    fn velocity_at(&self, ground: &Proxy, point: DVec3) -> DVec3 {
        self.felt(ground.velocity_at(point)) + self.normal * self.rise.unwrap_or(0.0)
    }

    /// `None` if the wheel does not reach the plane.
    pub fn patch(
        &self,
        definition: &Definition,
        strut: &Strut,
        chassis: &Proxy,
        ground: &Proxy,
    ) -> Option<Patch> {
        let (normal, travel) = (self.normal, definition.suspension_travel);
        let uprightness = normal.dot(strut.up);
        if uprightness < LEAST_UPRIGHTNESS {
            return None;
        }
        let distance = ((strut.mount - self.point).dot(normal) / uprightness).max(0.0);
        let compression = definition.wheel_radius + travel - distance;
        if compression < -travel {
            return None;
        }
        let point = strut.mount - strut.up * distance;
        let velocity = chassis.velocity_at(point) - self.velocity_at(ground, point);
        let forward = strut.heading.reject_from_normalized(normal).normalize();
        let left = normal.cross(forward);
        Some(Patch {
            point,
            normal,
            forward,
            left,
            velocity: DVec2::new(velocity.dot(forward), velocity.dot(left)),
            uprightness,
            compression,
            // The difference of two ray lengths would spike at a kerb.
            compression_rate: -velocity.dot(normal) / uprightness,
            surface: self.surface,
        })
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Wheel {
    /// In rad/s, positive when rolling forwards.
    pub spin: f64,
    pub slip: DVec2,
    pub stance: Stance,
    pub touching: bool,
    /// Means over the last step: the force along the ground's normal, and all of it.
    pub load: f64,
    pub force: DVec3,
    /// The ground's speed along its normal, smoothed if the ground is light.
    pub rise: f64,
}

/// How a wheel stands on the chassis.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Stance {
    /// From ride height.
    pub compression: f64,
    pub steering: f64,
    pub roll: f64,
}

/// What the ground does to a wheel in one substep.
pub struct Bearing {
    pub force: DVec3,
    pub load: f64,
    /// The wheel's inertia, raised so that its spin is integrated implicitly.
    pub inertia: f64,
}

impl Wheel {
    /// Readies a ground that `sharing` wheels stand on for a step of `dt`.
    pub fn meet(
        &mut self,
        plane: &mut Plane,
        ground: &mut Proxy,
        sharing: f64,
        damping: f64,
        dt: f64,
    ) {
        // Light ground bears a car only because something holds it up. A proxy that gave way
        // would delay the springs until the car bounced, and a damper that answered all of the
        // ground's speed would kick it to and fro. So it answers a share, and the rest slowly.
        let kick = damping * dt * sharing * ground.mobility_along(plane.point, plane.normal);
        let rise = ground.velocity_at(plane.point).dot(plane.normal);
        if kick > 1.0 {
            let change = (rise - self.rise) / kick;
            plane.rise = Some(self.rise + change);
            self.rise += change / 2.0;
        } else {
            self.rise = rise;
        }
        // The ground's acceleration includes its answer to the wheel's last force.
        let answer = ground.response(ground.wrench(plane.felt(self.force), plane.point));
        ground.acceleration.add(answer, 1.0);
    }

    /// Advances the slip, and the spin as far as the ground turns it.
    ///
    /// `opposite` is the compression across the axle.
    pub fn bear(
        &mut self,
        definition: &Definition,
        index: usize,
        patch: &Patch,
        opposite: f64,
        limits: Limits,
        h: f64,
    ) -> Option<Bearing> {
        let (axle, radius) = (index / 2, definition.wheel_radius);
        let (x, rate) = (patch.compression, patch.compression_rate);
        let spring = |rate: f64| rate.min(limits.suspension / (3.0 * h));
        let damping = if rate > 0.0 {
            definition.bump_damping[axle]
        } else {
            definition.rebound_damping[axle]
        };
        let push = definition.static_load(index)
            + spring(definition.spring_rate[axle]) * x
            + damping.min(limits.suspension) * rate
            + spring(definition.anti_roll_rate[axle]) * (x - opposite)
            + spring(BUMP_STOP_RATE) * (x - definition.suspension_travel).max(0.0);
        let load = push * patch.uprightness;
        if load < 1e-9 {
            return None;
        }

        let (friction, grip) = (definition.tyre_friction[axle], patch.surface.grip);
        let tyre = Tyre::new(friction, grip, load, definition.mass * G / 4.0);
        let sliding = DVec2::new(self.spin * radius, 0.0) - patch.velocity;
        let speed = patch.velocity.x.abs();
        self.slip = tyre.relax(self.slip, sliding, speed, h);
        let traction = tyre.traction(self.slip, sliding, speed, limits.tyre, h);
        let inertia = definition.wheel_inertia + h * radius * radius * traction.resistance;
        self.spin -= h * radius * traction.force.x / inertia;

        let mut along = traction.force;
        if patch.surface.ploughing > 0.0 {
            let faded = patch.velocity / patch.velocity.length().max(0.5);
            along -= faded * (patch.surface.ploughing * load);
        }
        Some(Bearing {
            force: patch.forward * along.x + patch.left * along.y + patch.normal * load,
            load,
            inertia,
        })
    }
}
