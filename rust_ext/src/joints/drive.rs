//! Drives, on the engine's motors.
//!
//! A motor knows nothing of whole turns or of effort, and its cap would not cover either. So we
//! work out the force that the drive wants now, and fold it into the motor's target.

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::frames::{Axes, Frames};
use super::reaction::Rows;
use crate::Id;
use crate::world::World;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Drive {
    pub axes: Axes,
    pub stiffness: f64,
    pub damping: f64,
    pub max_force: f32,
    /// Whether the gains are per unit of mass or inertia.
    pub by_acceleration: bool,
    pub position: f64,
    pub velocity: f64,
    pub effort: f64,
}

impl Drive {
    /// Whether the joint is still on its way, however slowly.
    fn is_under_way(&self, error: f64, rate: f64) -> bool {
        let creep = 0.01 * (self.stiffness / self.damping).min(1.0) * error.abs();
        let closing = self.stiffness > 0.0 && error.abs() > 1e-4 && rate * error.signum() > creep;
        let pushed_along = self.effort != 0.0 && rate * self.effort.signum() > 1e-5;
        self.velocity != 0.0 || closing || pushed_along
    }
}

impl World {
    pub fn set_drives(&mut self, id: Id, drives: Vec<Drive>) {
        let joint = self.joint_mut(id);
        let old = std::mem::replace(&mut joint.drives, drives);
        if old == joint.drives {
            return;
        }
        if !old
            .iter()
            .map(|drive| drive.axes)
            .eq(joint.drives.iter().map(|drive| drive.axes))
        {
            return self.rebuild_joint(id);
        }
        self.enlist_joint(id);
        for slot in self.slots_of(&self.joints.all[&id].spec) {
            if self.bodies[slot].is_dynamic() {
                self.wake(slot);
            }
        }
    }

    pub(super) fn aim_drives(&mut self, id: Id, frames: &Frames) {
        let substep = f64::from(self.dt()) / self.solver_iterations as f64;
        let (mut under_way, mut stiffest) = (false, 1.0_f32);
        let joint = &self.joints.all[&id];
        let Some(main) = joint.main.filter(|_| !joint.drives.is_empty()) else {
            return;
        };
        let rows = Rows::locks(&self.engine, main);
        for drive in &joint.drives {
            let axis = drive.axes.first();
            let (alone, joined) = rows.mobility(drive.axes);
            stiffest = stiffest.max(alone / joined.max(1e-6 * alone));
            let scale = if drive.by_acceleration && joined > 0.0 {
                1.0 / f64::from(joined)
            } else {
                1.0
            };
            let (mut stiffness, mut damping) = (drive.stiffness * scale, drive.damping * scale);
            let position = joint.position(frames, drive.axes, drive.position as f32);
            let error = drive.position - position;
            under_way |= drive.is_under_way(error, frames.rate(drive.axes).into());
            let force = stiffness * error + damping * drive.velocity + drive.effort;
            // With no gain at all a motor is a rigid lock; with next to none it is a pure force.
            let faint = 1e-6 / f64::from(alone).clamp(1e-6, 1e6);
            let (target_pos, target_vel) = if drive.axes.is_angular() {
                damping = damping.max(faint);
                let seen =
                    2.0 * libm::asinf(frames.relative.rotation.xyz()[axis - 3].clamp(-1.0, 1.0));
                (
                    if stiffness > 0.0 { seen.into() } else { 0.0 },
                    force / (damping + substep * stiffness),
                )
            } else {
                // A linear limit would clamp a target velocity.
                stiffness = stiffness.max(faint.max(1e-4 * damping));
                (position + force / stiffness, 0.0)
            };
            let motor = JointMotor {
                target_pos: target_pos as f32,
                target_vel: target_vel as f32,
                stiffness: stiffness as f32,
                damping: damping as f32,
                max_force: drive.max_force,
                model: MotorModel::ForceBased,
                impulse: self
                    .engine
                    .impulse_joints
                    .get(main)
                    .expect("a live joint")
                    .data
                    .motors[axis]
                    .impulse,
            };
            if self
                .engine
                .impulse_joints
                .get(main)
                .is_some_and(|joint| joint.data.motors[axis] != motor)
            {
                let data = &mut self
                    .engine
                    .impulse_joints
                    .get_mut(main, false)
                    .expect("a live joint")
                    .data;
                data.motors[axis] = motor;
                data.motor_axes |= Axes::one(axis).mask();
            }
        }
        // A motor pushes each body about its own centre of mass, and the locks then take most of
        // that back. The further the centre is from the hinge, the more rounds it takes to agree.
        let rounds = if stiffest < 1.25 {
            0
        } else {
            (4.0 * stiffest).min(48.0) as usize
        };
        for slot in self.slots_of(&joint.spec) {
            let rb = self.rb(slot);
            if !rb.is_dynamic() {
                continue;
            }
            let drowsy =
                rb.activation().time_since_can_sleep > rb.activation().time_until_sleep / 2.0;
            if rb.additional_pgs_iterations() < rounds {
                self.rb_mut(slot).set_additional_pgs_iterations(rounds);
            }
            if under_way && drowsy {
                self.wake(slot);
            }
        }
    }
}
