//! Counts the whole turns of hinges, of which the engine knows nothing.

use super::frames::Axes;
use super::spec::nearest_turn;
use super::{Joints, frames_of};
use crate::Id;
use crate::core::Core;
use crate::core::body::Slot;

impl Joints {
    /// Has a hinge count the whole turns that bring it nearest to `angle`.
    pub fn set_turns(&mut self, core: &Core, id: Id, angle: f64) {
        self.joint_mut(id).angle = angle;
        self.count_turns(core, &[id], 0.0);
        self.edited.insert(id);
    }

    /// After a body has jumped.
    pub(super) fn rewrap_joints_of(&mut self, core: &Core, slot: Slot) {
        for index in 0..self.links[slot].len() {
            let id = self.links[slot][index];
            let frames = frames_of(core, &self.all[&id].spec);
            // Gears must go on counting their turns, or they would no longer agree.
            let is_geared = self.geared_to(id).next().is_some();
            let joint = self.joint_mut(id);
            if let Some(axis) = joint.hinge.filter(|_| !is_geared) {
                joint.angle = joint.spec.rewrapped(&frames, axis);
            }
            self.edited.insert(id);
        }
    }

    /// Counts the turns that hinges have made in the last `elapsed` seconds.
    pub fn count_turns(&mut self, core: &Core, ids: &[Id], elapsed: f32) {
        for &id in ids {
            let joint = &self.all[&id];
            if let Some(axis) = joint.hinge {
                let frames = frames_of(core, &joint.spec);
                // By its speed, so that more than half a turn in a step still counts.
                let guess = joint.angle + f64::from(frames.rate(Axes::one(axis)) * elapsed);
                let angle = nearest_turn(frames.coordinate(Axes::one(axis)), guess);
                // A runaway's is not a number, and would stay so for good.
                if angle.is_finite() {
                    self.joint_mut(id).angle = angle;
                }
            }
        }
    }
}
