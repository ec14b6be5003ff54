//! A joint's drive, as a motor of the engine, which has neither an effort nor a top speed.

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::model::Stance;
use crate::joints::Drive;

/// A motor that stands for a force lets go of it within this speed of its target, in m/s or rad/s.
const FADE: f64 = 1e-4;
/// No joint gets this fast.
const UNREACHED: f64 = 1e7;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Servo {
    pub drive: Drive,
    /// Unrounded, as Python reads it back.
    pub max_force: f64,
    pub has_target: bool,
}

/// What a motor is fitted to.
pub struct Axle<M> {
    pub stance: Stance,
    pub top_speed: f64,
    /// What the engine's coordinate lacks of the position.
    pub turns: f64,
    /// Gives the speed that a unit impulse gives the joint. It is slow.
    pub mobility: M,
}

impl Servo {
    /// Its law at this moment.
    pub fn effort(&self, stance: &Stance, mobility: impl FnOnce() -> f64) -> f64 {
        let (drive, most) = (&self.drive, self.max_force);
        let (spring, damper) = drive.forces(stance.position, stance.rate.x, self.scale(mobility));
        if self.has_target {
            (spring + damper).clamp(-most, most)
        } else {
            0.0
        }
    }

    pub fn is_under_way(&self, stance: &Stance) -> bool {
        let error = self.drive.position - stance.position;
        self.has_target && self.drive.is_under_way(error, stance.rate.x)
    }

    /// For the coming `dt` seconds. Nothing if it exerts nothing.
    pub fn motor(&self, mut axle: Axle<impl FnMut() -> f64>, dt: f64) -> Option<JointMotor> {
        let (drive, scale) = (&self.drive, self.scale(&mut axle.mobility));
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
        if !has_gains || is_pressing && { may_overspeed }() {
            let speed = axle.top_speed.min(pull / (stiffness * dt)).min(UNREACHED);
            return Some(motor(
                [0.0, force.abs() / FADE],
                [0.0, way * speed],
                force.abs(),
            ));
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

fn motor(gains: [f64; 2], targets: [f64; 2], most: f64) -> JointMotor {
    let bounded = |value: f64| value.clamp(-1e18, 1e18) as f32;
    JointMotor {
        stiffness: bounded(gains[0]),
        damping: bounded(gains[1]),
        target_pos: bounded(targets[0]),
        target_vel: bounded(targets[1]),
        max_force: bounded(most),
        model: MotorModel::ForceBased,
        ..JointMotor::default()
    }
}
