//! A joint's drive, in terms that the engine has.
//!
//! Its springs are exact at any stiffness, but have no cap. Its motors have one, but are solved by
//! rounds, and a chain of stiff ones sags. So a drive is a spring until it nears a limit.

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::model::Stance;
use crate::joints::Drive;

/// A motor that stands for a force lets go of it within this speed of its target, in m/s or rad/s.
const FADE: f64 = 1e-4;
/// No joint gets this fast.
const UNREACHED: f64 = 1e7;
/// From this share of its cap on, a drive is a motor.
const STRAINED: f64 = 0.9;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Servo {
    pub drive: Drive,
    /// Unrounded, as Python reads it back.
    pub max_force: f64,
    pub has_target: bool,
}

/// What a drive is fitted to.
pub struct Axle<M> {
    pub stance: Stance,
    pub top_speed: f64,
    /// What the engine's coordinate lacks of the position.
    pub turns: f64,
    /// Gives the speed that a unit impulse gives the joint. It is slow.
    pub mobility: M,
    /// Whether a spring has lately gone past the cap.
    pub is_strained: bool,
}

/// Exerts `force` - stiffness · position - damping · velocity.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Spring {
    pub stiffness: f64,
    pub damping: f64,
    pub force: f64,
}

pub enum Means {
    Spring(Spring),
    Motor(JointMotor),
}

impl Spring {
    /// Whether it exerted more than `most`, on average or at the end, as the joint went this way.
    pub fn exceeds(&self, most: f64, [from, to]: [&Stance; 2], dt: f64) -> bool {
        let at = |position, rate| self.force - self.stiffness * position - self.damping * rate;
        let mean = at(
            from.position.midpoint(to.position),
            (to.position - from.position) / dt,
        );
        mean.abs().max(at(to.position, to.rate.x).abs()) > most
    }
}

impl Servo {
    /// Its law at this moment.
    pub fn effort(&self, stance: &Stance, mobility: impl FnOnce() -> f64) -> f64 {
        (self.wish(stance, mobility)).clamp(-self.max_force, self.max_force)
    }

    /// The same, without its cap.
    pub fn wish(&self, stance: &Stance, mobility: impl FnOnce() -> f64) -> f64 {
        let (spring, damper) =
            (self.drive).forces(stance.position, stance.rate.x, self.scale(mobility));
        (spring + damper) * f64::from(self.has_target)
    }

    pub fn is_under_way(&self, stance: &Stance) -> bool {
        let error = self.drive.position - stance.position;
        // A slower approach is the solver's trembling, unless the drive is that sluggish.
        let noise = 1e-5 * (self.drive.stiffness / self.drive.damping).min(30.0);
        let rate = stance.rate.x - stance.rate.x.clamp(-noise, noise);
        self.has_target && self.drive.is_under_way(error, rate)
    }

    /// What holds its joint's speed down, in N·s/m or N·m·s/rad, if that is known at once.
    pub fn damping(&self) -> f64 {
        self.drive.damping * f64::from(self.has_target && !self.drive.by_acceleration)
    }

    /// For the coming `dt` seconds. Nothing if it exerts nothing.
    pub fn means(&self, axle: Axle<impl Fn() -> f64>, dt: f64) -> Option<Means> {
        let (drive, scale) = (&self.drive, self.scale(&axle.mobility));
        let (stiffness, damping) = (drive.stiffness * scale, drive.damping * scale);
        let (position, rate) = (axle.stance.position, axle.stance.rate.x);
        let (spring, damper) = drive.forces(position, rate, scale);
        let (most, has_gains) = (self.max_force, stiffness + damping > 0.0);
        let force = (spring + damper).clamp(-most, most);
        if !self.has_target || most == 0.0 || !has_gains && force == 0.0 {
            return None;
        }
        // The law leads to the speed at which it exerts nothing, unless the target comes first.
        let at_rest = spring + damping * drive.velocity;
        let (way, pull) = (at_rest.signum(), at_rest.abs());
        let may_overspeed = || {
            let (mobility, speed) = ((axle.mobility)(), (rate * way).max(0.0));
            let swing = pull * (mobility / stiffness).sqrt();
            speed + swing.min(force * way * mobility * dt) > axle.top_speed
        };
        let is_pressing = force * way > 0.0 && pull > damping * axle.top_speed;
        // A motor also knows where the joint's limits are, so a bare effort does not rattle on one.
        if !has_gains || is_pressing && may_overspeed() {
            let speed = axle.top_speed.min(pull / (stiffness * dt)).min(UNREACHED);
            return Some(motor(
                [0.0, force.abs() / FADE],
                [0.0, way * speed],
                force.abs(),
            ));
        }
        if !axle.is_strained && force.abs() < STRAINED * most {
            let force = at_rest + stiffness * position;
            return Some(Means::Spring(Spring {
                stiffness,
                damping,
                force,
            }));
        }
        let targets = match stiffness > 0.0 {
            true => [
                drive.position - axle.turns + drive.effort / stiffness,
                drive.velocity,
            ],
            false => [0.0, drive.velocity + drive.effort / damping],
        };
        Some(motor([stiffness, damping], targets, most))
    }

    fn scale(&self, mobility: impl FnOnce() -> f64) -> f64 {
        match self.drive.by_acceleration && self.has_target {
            true => 1.0 / mobility().max(1e-15),
            false => 1.0,
        }
    }
}

pub fn bounded(value: f64) -> f32 {
    value.clamp(-1e30, 1e30) as f32
}

fn motor(gains: [f64; 2], targets: [f64; 2], most: f64) -> Means {
    Means::Motor(JointMotor {
        stiffness: bounded(gains[0]),
        damping: bounded(gains[1]),
        target_pos: bounded(targets[0]),
        target_vel: bounded(targets[1]),
        max_force: bounded(most),
        model: MotorModel::ForceBased,
        ..JointMotor::default()
    })
}
