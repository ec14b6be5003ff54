//! Lets a joint take no more than it can bear.
//!
//! The engine's joints hold whatever comes. So when a piece of a step has overloaded one, we try the
//! rest of the step, to learn its reaction. Then we undo both, break it, give its bodies the
//! impulse that it could bear, and solve the piece again. That may spare others, or overload them.

use std::collections::BTreeMap;

use rapier3d::prelude::*;

use super::linkage::Moving;
use super::reaction::{ReactionMeter, Reading};
use super::{Joints, frames_of, slots_of};
use crate::Id;
use crate::core::Core;
use crate::core::body::Wrench;
use crate::core::motion::Push;

/// In so many rounds only the worst joint of each linkage breaks. Then twice as many may in each,
/// of those that are overloaded by at least this share of the worst.
const CAREFUL_ROUNDS: usize = 4;
const NEARLY_WORST: f32 = 0.5;
/// The links of a chain carry a blow alike. The one that it reaches first counts this share more.
const STRUCK: f32 = 0.2;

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

    /// Breaks the joints that the trial overloaded most. Returns whether there were any.
    pub fn give_way(
        &mut self,
        core: &mut Core,
        (meter, trial): (&mut ReactionMeter, ReactionMeter),
        moving: &mut Moving,
        round: usize,
    ) -> bool {
        let mut by_linkage = BTreeMap::<Id, Vec<(f32, usize)>>::new();
        for (index, reading) in trial.readings.iter().enumerate() {
            let overload = self.overload(core, reading);
            if overload > 1.0 {
                let linkage =
                    slots_of(core, &self.all[&reading.id].spec).map(|slot| self.linkages.of(slot));
                by_linkage
                    .entry(linkage.max().unwrap_or(0))
                    .or_default()
                    .push((overload, index));
            }
        }
        for overloads in by_linkage.values_mut() {
            let strain = |index: usize| self.parting_speed(core, trial.readings[index].id);
            let most =
                (overloads.iter()).fold(f32::MIN_POSITIVE, |most, one| most.max(strain(one.1)));
            for (overload, index) in overloads.iter_mut() {
                *overload *= 1.0 + STRUCK * strain(*index) / most;
            }
            overloads.sort_by(|a, b| b.0.total_cmp(&a.0));
            let (worst, count) = (overloads[0].0, 1 << round.saturating_sub(CAREFUL_ROUNDS));
            for &(_, index) in
                (overloads.iter().take(count)).filter(|one| one.0 >= NEARLY_WORST * worst)
            {
                let tried = &trial.readings[index];
                self.settle_up(core, tried, meter.readings[index].sum);
                meter.broken.push((tried.id, tried.mean(core)));
                self.set_broken(core, tried.id, true);
            }
        }
        meter.readings.retain(|one| !self.all[&one.id].broken);
        moving.retain(|(id, _)| self.linkages.all.contains_key(id));
        self.build_joints(core);
        !by_linkage.is_empty()
    }

    /// Makes what a breaking joint has `given` its bodies as much of the reading as it can bear.
    pub(super) fn settle_up(&self, core: &mut Core, reading: &Reading, given: Wrench) {
        let (spec, overload) = (
            &self.all[&reading.id].spec,
            self.overload(core, reading).max(1.0),
        );
        let force = reading.sum.force / overload - given.force;
        let torque = reading.sum.torque / overload - given.torque;
        let [first, second] = frames_of(core, spec).world.map(|frame| frame.translation);
        let on_first = match spec.pulley {
            Some(pulley) => {
                let rope = |side: usize, end: Vector| {
                    (end - core.origin.local(pulley.points[side])).normalize_or_zero()
                };
                let pull = force.dot(rope(1, second)) / pulley.ratio as f32;
                (rope(0, first) * pull, Vector::ZERO, first)
            }
            None => (-force, -torque, second),
        };
        for (id, (force, torque, point)) in [
            (spec.bodies.0, on_first),
            (Some(spec.bodies.1), (force, torque, second)),
        ] {
            if let Some(slot) = id.map(|id| core.bodies.slot(id)) {
                core.push(slot, Push::Impulse, force, Some(point), true);
                core.push(slot, Push::AngularImpulse, torque, None, true);
            }
        }
    }

    /// How fast the joint's two ends move against each other, before it has acted.
    fn parting_speed(&self, core: &Core, id: Id) -> f32 {
        let spec = &self.all[&id].spec;
        let point = frames_of(core, spec).world[1].translation;
        let [first, second] = [spec.bodies.0, Some(spec.bodies.1)].map(|id| {
            id.map_or(Vector::ZERO, |id| {
                core.rb(core.bodies.slot(id)).velocity_at_point(point)
            })
        });
        first.distance(second)
    }

    /// How many times the impulses so far exceed what the joint may give in a whole step.
    fn overload(&self, core: &Core, reading: &Reading) -> f32 {
        let (most_force, most_torque) = self.all[&reading.id].spec.strength.unwrap_or_default();
        let Wrench { force, torque } = reading.sum;
        if !(force + torque).is_finite() {
            return 0.0;
        }
        // `max` passes over the NaN of no load on no strength.
        (force.length() / most_force)
            .max(torque.length() / most_torque)
            .max(0.0)
            / core.dt()
    }
}
