//! Lets a joint take no more than it can bear.
//!
//! The engine's joints hold whatever comes. So when a piece of a step has overloaded one, we try the
//! rest of the step, to learn its reaction. Then we undo both, break it, give its bodies the
//! impulse that it could bear, and solve the piece again.

use super::Joints;
use super::linkage::Moving;
use super::reaction::{ReactionMeter, Reading};
use crate::core::Core;
use crate::core::body::Wrench;
use crate::core::motion::Push;

/// Joints that are within this share of the worst overload break with it. The others may be spared.
const TIE: f32 = 0.95;

impl Joints {
    /// The meter with the engine's last step added, if that has overloaded a joint.
    pub fn start_trial(&self, core: &Core, meter: &ReactionMeter) -> Option<ReactionMeter> {
        if !meter.can_break {
            return None;
        }
        let trial = self.preview_meter(core, meter);
        let is_overloaded = |reading| self.overload(core, reading) > 1.0;
        trial.readings.iter().any(is_overloaded).then_some(trial)
    }

    /// Breaks the joints that the trial overloaded: the worst, or `all`. Returns whether any broke.
    pub fn give_way(
        &mut self,
        core: &mut Core,
        (meter, trial): (&mut ReactionMeter, ReactionMeter),
        moving: &mut Moving,
        all: bool,
    ) -> bool {
        let overloads: Vec<f32> = trial
            .readings
            .iter()
            .map(|one| self.overload(core, one))
            .collect();
        let worst = overloads.iter().copied().fold(0.0, f32::max);
        for (index, (tried, overload)) in trial.readings.iter().zip(overloads).enumerate() {
            if overload <= 1.0 || !all && overload < TIE * worst {
                continue;
            }
            let (spec, given) = (&self.all[&tried.id].spec, meter.readings[index].sum);
            if let Some(anchor) = meter.anchor(index).filter(|_| spec.pulley.is_none()) {
                let force = tried.sum.force / overload - given.force;
                let torque = tried.sum.torque / overload - given.torque;
                for (id, sign) in [(spec.bodies.0, -1.0), (Some(spec.bodies.1), 1.0)] {
                    if let Some(slot) = id.map(|id| core.bodies.slot(id)) {
                        core.push(slot, Push::Impulse, force * sign, Some(anchor), true);
                        core.push(slot, Push::AngularImpulse, torque * sign, None, true);
                    }
                }
            }
            meter.broken.push((tried.id, tried.mean(core)));
            self.set_broken(core, tried.id, true);
        }
        meter.readings.retain(|one| !self.all[&one.id].broken);
        moving.retain(|(id, _)| self.linkages.all.contains_key(id));
        self.build_joints(core);
        worst > 1.0
    }

    /// How many times the impulses so far exceed what the joint may give in a whole step.
    fn overload(&self, core: &Core, reading: &Reading) -> f32 {
        let (force, torque) = self.all[&reading.id].spec.strength.unwrap_or_default();
        let Wrench {
            force: pushed,
            torque: turned,
        } = reading.sum;
        if !(pushed + turned).is_finite() {
            return 0.0;
        }
        // `max` passes over the NaN of no load on no strength.
        (pushed.length() / force)
            .max(turned.length() / torque)
            .max(0.0)
            / core.dt()
    }
}
