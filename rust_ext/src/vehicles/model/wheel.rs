//! One corner of the car: its suspension, and its tyre's force.

use rapier3d::glamx::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::definition::{Definition, G};
use super::patch::Patch;
use super::proxy::Proxy;
use super::site::Site;
use super::tyre::Tyre;

/// In N/m.
const BUMP_STOP_RATE: f64 = 3e5;
/// In m/s. A bump stop springs back no faster, so it cannot launch a car that is placed too low.
const BUMP_STOP_RETURN: f64 = 1.0;

/// The spring's force fades over this last share of the way to full droop. Were it cut off, a car
/// in weak gravity would chatter there.
const DROOP_STOP: f64 = 0.1;

/// The stiffest dampers that a substep can bear, in N·s/m. Beyond them it would overshoot.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub suspension: f64,
    pub tyre: f64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Wheel {
    /// In rad/s, positive when rolling forwards.
    pub spin: f64,
    pub slip: DVec2,
    pub stance: Stance,
    /// How it stood when the last step began.
    pub previous: Stance,
    pub touching: bool,
    /// Where it touches, in the car's axes and from its origin, if that is known.
    pub foot: Option<DVec3>,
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
    /// How it stood `alpha` of the way through the last step.
    pub fn stance_at(&self, alpha: f64) -> Stance {
        let (from, to) = (self.previous, self.stance);
        let between = |from: f64, to: f64| to - (to - from) * (1.0 - alpha);
        Stance {
            compression: between(from.compression, to.compression),
            steering: between(from.steering, to.steering),
            roll: between(from.roll, to.roll),
        }
    }

    /// Readies its grounds for a step of `dt`. `sharing` counts the wheels on each.
    pub fn meet(
        &mut self,
        site: &mut Site,
        grounds: &mut [Proxy],
        sharing: &[f64],
        damping: f64,
        dt: f64,
    ) {
        let (main, smoothed) = (site.touch.map_or(0, |touch| touch.plane), self.rise);
        for (index, plane) in site.planes.iter_mut().enumerate() {
            let ground = &mut grounds[plane.ground];
            // Light ground bears a car only because something holds it up. A proxy that gave way
            // would delay the springs until the car bounced, and a damper that answered all of the
            // ground's speed would kick it to and fro. So it answers a share, and the rest slowly.
            let mobility = ground.mobility_along(plane.point, plane.normal);
            let kick = damping * dt * sharing[plane.ground] * mobility;
            let mut rise = ground.velocity_at(plane.point).dot(plane.normal);
            if kick > 1.0 {
                let change = (rise - smoothed) / kick;
                plane.rise = Some(smoothed + change);
                rise = smoothed + change / 2.0;
            }
            if index == main {
                self.rise = rise;
                // The ground's acceleration includes its answer to the wheel's last force.
                let answer = ground.response(ground.wrench(plane.felt(self.force), plane.point));
                ground.acceleration.add(answer, 1.0);
            }
        }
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
        let (corner, radius) = (&definition.corners[index], definition.wheel_radius);
        let (x, rate) = (patch.compression, patch.compression_rate);
        // Against a steep edge, the same spring is stiffer.
        let most = limits.suspension / (1.0 + patch.spared.length_squared());
        let spring = |rate: f64| rate.min(most / (3.0 * h));
        let damping = if rate > 0.0 {
            corner.bump_damping
        } else {
            corner.rebound_damping
        };
        let mut push = corner.load
            + spring(corner.spring_rate) * x
            + damping.min(most) * rate
            + spring(corner.anti_roll_rate) * (x - opposite);
        if x > definition.suspension_travel {
            let stop = spring(BUMP_STOP_RATE) * (x - definition.suspension_travel);
            push += (stop + (stop / BUMP_STOP_RETURN).min(most) * rate.min(0.0)).max(0.0);
        }
        push *= ((x / definition.suspension_travel + 1.0) / DROOP_STOP).min(1.0);
        let load = push * patch.leverage;
        if load < 1e-9 {
            return None;
        }

        let rated_load = definition.mass * G / definition.corners.len() as f64;
        let tyre = Tyre::new(corner.tyre_friction, patch.surface.grip, load, rated_load);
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
        // The tyre folds under its usual load. What a blow adds must be paid for in speed.
        let blow = patch.spared * (push - corner.load).max(0.0);
        Some(Bearing {
            force: patch.forward * along.x + patch.left * along.y + patch.normal * load + blow,
            load,
            inertia,
        })
    }
}
