//! Drives, on the engine's motors.
//!
//! A motor knows nothing of whole turns or of effort, and its cap would not cover either. So we
//! work out the force that the drive wants now, and fold it into the motor's target.

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::frames::{Axes, Frames};
use super::reaction::Rows;
use super::{Joints, data_mut, slots_of};
use crate::Id;
use crate::core::Core;
use crate::core::body::Slot;
use crate::core::pace::{Effort, Reason};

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

/// What a drive needs beside its settings.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Motor {
    /// Where the coordinate was when its bodies began to rest.
    mark: f64,
    /// A joint of its own, for where the main one's motor will not do.
    pub lever: Option<ImpulseJointHandle>,
    /// What the gains are multiplied by, or 0 until that is known, and the speed that a unit impulse
    /// gives the coordinate.
    pub scale: f64,
    pub mobility: f64,
    /// Whether it is a spring that would swing many times, and slowly enough for steps to show it.
    pub rings: bool,
}

/// From this ratio of inertia about the hinge to inertia about the centre of mass, no affordable
/// number of rounds makes a motor stiff. It then pushes at the centre of percussion instead, where
/// a push does not disturb the hinge.
const LEVER_FROM: f32 = 4.5;
/// A spring rings below this damping ratio, if a step is less than `SHOWN` rad of its swing.
const RINGING: f64 = 0.3;
const SHOWN: f64 = 1.6;

impl Drive {
    /// The force that depends on the position, and the one that depends on the rate, with no cap.
    pub fn forces(&self, position: f64, rate: f64, scale: f64) -> (f64, f64) {
        let spring = self.stiffness * scale * (self.position - position) + self.effort;
        (spring, self.damping * scale * (self.velocity - rate))
    }

    /// About how much it will add to the rate in `dt`.
    pub(super) fn gain(&self, position: f64, rate: f64, motor: &Motor, dt: f64) -> f64 {
        let (spring, damper) = self.forces(position, rate, motor.scale);
        let resistance = (self.damping + dt * self.stiffness) * motor.scale * motor.mobility * dt;
        let most = f64::from(self.max_force);
        ((spring + damper) / (1.0 + resistance)).clamp(-most, most) * motor.mobility * dt
    }

    /// Whether the joint is still on its way, however slowly.
    pub fn is_under_way(&self, error: f64, rate: f64) -> bool {
        let creep = 0.01 * (self.stiffness / self.damping).min(1.0) * error.abs();
        let closing = self.stiffness > 0.0 && error.abs() > 1e-4 && rate * error.signum() > creep;
        let pushed_along = self.effort != 0.0 && rate * self.effort.signum() > 1e-5;
        self.velocity != 0.0 || closing || pushed_along
    }
}

impl Joints {
    pub fn set_drives(&mut self, core: &mut Core, id: Id, drives: Vec<Drive>) {
        let joint = self.joint_mut(id);
        let old = std::mem::replace(&mut joint.drives, drives);
        if old == joint.drives {
            return;
        }
        let axes = |drive: &Drive| drive.axes;
        if !old.iter().map(axes).eq(joint.drives.iter().map(axes)) {
            return self.rebuild_joint(core, id);
        }
        for (motor, (old, new)) in joint.motors.iter_mut().zip(old.iter().zip(&joint.drives)) {
            let gains = |drive: &Drive| (drive.stiffness, drive.damping, drive.by_acceleration);
            if gains(old) != gains(new) {
                motor.scale = 0.0;
            }
        }
        self.update_tending(id);
        for slot in slots_of(core, &self.all[&id].spec) {
            if core.bodies[slot].is_dynamic() {
                core.wake(slot);
            }
        }
    }

    /// Finds out what new or retuned drives move, before the step is planned.
    pub fn size_up_drives(&mut self, core: &mut Core) {
        let is_new = |id: &&Id| self.all[id].motors.iter().any(|motor| motor.scale == 0.0);
        let ids: Vec<Id> = self.edited.iter().filter(is_new).copied().collect();
        self.aim_joints(core, &ids);
    }

    pub(super) fn aim_drives(&mut self, core: &mut Core, id: Id, frames: &Frames) {
        let joint = &self.all[&id];
        let Some(main) = joint.main.filter(|_| !joint.drives.is_empty()) else {
            return;
        };
        let rows = Rows::locks(&core.engine, main, None);
        let slots: Vec<Slot> = slots_of(core, &joint.spec)
            .filter(|slot| core.bodies[*slot].is_dynamic())
            .collect();
        let timers = slots.iter().map(|slot| core.rb(*slot).activation());
        let drowsiness = timers
            .map(|timer| timer.time_since_can_sleep / timer.time_until_sleep)
            .fold(f32::MAX, f32::min);
        let (mut under_way, mut offset) = (false, 1.0_f32);
        for index in 0..joint.drives.len() {
            let joint = &self.all[&id];
            let drive = joint.drives[index];
            let position = joint.position(frames, drive.axes, drive.position as f32);
            // Progress is judged over a stretch of time, because speeds at rest are noisy.
            let mark = &mut self.joint_mut(id).motors[index].mark;
            if drowsiness < 0.25 {
                *mark = position;
            } else if drowsiness > 0.75 {
                let progress = position - *mark;
                let seconds = (drowsiness - 0.25) * core.rb(slots[0]).activation().time_until_sleep;
                under_way |=
                    drive.is_under_way(drive.position - position, progress / f64::from(seconds));
            }
            offset = offset.max(self.aim_drive(core, id, index, position, frames, &rows));
        }
        // A motor pushes each body about its own centre of mass, and the locks then take some of
        // that back. The further the centre is from the hinge, the more rounds it takes to agree.
        let rounds = if offset < 1.25 {
            0
        } else {
            (4.0 * offset.min(LEVER_FROM)) as usize
        };
        for slot in slots {
            let rounds = rounds.max(core.asked(slot, Reason::Drive).rounds);
            core.ask(slot, Reason::Drive, Effort::rounds(rounds));
            if under_way {
                core.wake(slot);
            }
        }
    }

    /// Returns how many times more inertia the drive moves than its motor believes.
    fn aim_drive(
        &mut self,
        core: &mut Core,
        id: Id,
        index: usize,
        position: f64,
        frames: &Frames,
        rows: &Rows,
    ) -> f32 {
        let joint = &self.all[&id];
        let (drive, main) = (joint.drives[index], joint.main.expect("an acting joint"));
        let (axis, (alone, joined)) = (drive.axes.first(), rows.mobility(drive.axes));
        let offset = if joined > 0.0 { alone / joined } else { 1.0 };
        let scale = if drive.by_acceleration && joined > 0.0 {
            1.0 / f64::from(joined)
        } else {
            1.0
        };
        let (mut stiffness, mut damping) = (drive.stiffness * scale, drive.damping * scale);
        let force =
            stiffness * (drive.position - position) + damping * drive.velocity + drive.effort;
        let (mobility, dt) = (f64::from(joined), f64::from(core.dt()));
        let rings = damping * damping * mobility < RINGING * RINGING * 4.0 * stiffness
            && stiffness * mobility * dt * dt < SHOWN * SHOWN
            && force.abs() < drive.max_force.into();
        let record = &mut self.joint_mut(id).motors[index];
        (record.scale, record.mobility, record.rings) = (scale, mobility, rings);
        // With no gain at all a motor is a rigid lock; with next to none it is a pure force.
        let faint = 1e-6 / f64::from(alone).clamp(1e-6, 1e6);
        let (target_pos, target_vel) = if drive.axes.is_angular() {
            damping = damping.max(faint);
            // What a target position cannot say depends on the substep, which we may have wrong.
            let lead = if stiffness > 0.0 {
                (force / stiffness).clamp(-1.0, 1.0)
            } else {
                0.0
            };
            let substep = f64::from(self.substep_of(core, id));
            (
                lead,
                (force - stiffness * lead) / (damping + substep * stiffness),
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
            impulse: 0.0,
        };
        let slow = frames.rate(drive.axes).abs() * core.dt() < 0.1;
        let lever = (drive.axes.is_angular() && offset > LEVER_FROM && slow)
            .then(|| rows.lever(drive.axes));
        let lever = lever.flatten();
        let mut own = motor;
        if drive.axes.is_angular() && stiffness > 0.0 {
            own.target_pos +=
                2.0 * libm::asinf(frames.relative.rotation.xyz()[axis - 3].clamp(-1.0, 1.0));
        }
        // On an axis that a cone or a tube couples to others, the engine's motor is off or radial.
        let coupled = core
            .engine
            .impulse_joints
            .get(main)
            .map(|joint| joint.data.coupled_axes);
        let is_coupled =
            drive.axes.count() == 1 && coupled.is_some_and(|axes| axes.contains(drive.axes.mask()));
        let beside = match lever {
            Some((grip, length)) => {
                let frames = frames.sides.map(|side| side.pose.inv_mul(&grip));
                Some((frames, 0, at_lever(motor, length)))
            }
            None => is_coupled.then(|| (self.all[&id].spec.frames, axis, own)),
        };
        if !is_coupled {
            set_motor(core, main, axis, Some(own).filter(|_| beside.is_none()));
        }
        if let Some(([first, second], axis, motor)) = beside {
            let handle = self.lever_joint(core, id, index);
            let data = data_mut(&mut core.engine.impulse_joints, handle);
            (data.local_frame1, data.local_frame2) = (first, second);
            (data.motor_axes, data.motors[axis]) = (Axes::one(axis).mask(), motor);
        } else if let Some(handle) = self.all[&id].motors[index].lever {
            set_motor(core, handle, 0, None);
        }
        offset
    }

    fn lever_joint(&mut self, core: &mut Core, id: Id, index: usize) -> ImpulseJointHandle {
        let (joint, engine) = (self.joint_mut(id), &mut core.engine.impulse_joints);
        let main = joint.main.and_then(|main| engine.get(main));
        let main = main.expect("an acting joint");
        let (first, second) = (main.body1(), main.body2());
        *joint.motors[index]
            .lever
            .get_or_insert_with(|| engine.insert(first, second, GenericJoint::default(), false))
    }
}

/// Touches the engine's joint only for a change, which costs the engine its solver caches.
fn set_motor(core: &mut Core, handle: ImpulseJointHandle, axis: usize, motor: Option<JointMotor>) {
    let (engine, mask) = (&mut core.engine.impulse_joints, Axes::one(axis).mask());
    let data = &engine.get(handle).expect("a live joint").data;
    let old = data.motor_axes.contains(mask).then_some(JointMotor {
        impulse: 0.0,
        ..data.motors[axis]
    });
    if old != motor {
        let data = data_mut(engine, handle);
        data.motors[axis] = motor.unwrap_or_default();
        data.motor_axes.set(mask, motor.is_some());
    }
}

/// The linear motor that does an angular one's work at the end of a lever.
fn at_lever(motor: JointMotor, length: f32) -> JointMotor {
    JointMotor {
        target_pos: motor.target_pos * length,
        target_vel: motor.target_vel * length,
        stiffness: motor.stiffness / (length * length),
        damping: motor.damping / (length * length),
        max_force: (motor.max_force / length).min(f32::MAX),
        ..motor
    }
}
