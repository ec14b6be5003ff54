//! Tells rest from slow motion.
//!
//! The engine puts to sleep whatever stays slow for a while. That must take in the trembling of a
//! pile, but not a drift or the start of a fall. So we look at how far each slow body has got in
//! equal times, and wake it if that motion is going to take it anywhere.

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::body::Slot;
use super::{Core, Sleep};
use crate::Id;

/// The default thresholds, in m/s and rad/s. Who raises one wants slow motion to stop.
const DEFAULTS: [f32; 2] = [0.025, 0.05];
/// Sleep may cost a body the way that it would cover in this many seconds at the threshold.
const FORFEIT: f32 = 0.08;
/// How long a steady motion is expected to last at most, in s. Contacts and joints let a body creep,
/// most of all together, as in a ragdoll that lies on the floor.
const UNTOUCHED: f32 = 2000.0;
const HELD: f32 = 2.0;
const SPRAWLED: f32 = 0.3;
/// The same for a steady gain in speed, in which two gains differ by less than this share.
const GATHERING: f32 = 6.0;
const STEADY: f32 = 0.25;
/// So many bodies of an island are searched for a contact.
const LIMBS: usize = 32;

/// How far a body moved, or turned, between each two of the last four looks. The latest is last.
type Ways = [Vector; 3];

/// A slow body at the last look.
#[derive(Serialize, Deserialize)]
pub struct Mark {
    id: Id,
    center: Vector,
    rotation: Rotation,
    ways: [Ways; 2],
}

impl Core {
    /// After the origin has moved, which is no way that a body has gone.
    pub(super) fn shift_marks(&mut self, shift: Vector) {
        self.marks.iter_mut().for_each(|mark| mark.center += shift);
    }

    /// After each step. A body gets five looks before it can sleep, of which it may need one to settle.
    pub fn keep_drifters_awake(&mut self) {
        let Some(sleep) = self.sleep else {
            return;
        };
        let interval = ((sleep.time / self.dt / 5.5) as u64).max(1);
        if !self.tracks.step().is_multiple_of(interval) {
            return;
        }
        let (earlier, mut drifters) = (std::mem::take(&mut self.marks), Vec::new());
        for &slot in &self.awake {
            let (id, rb) = (self.bodies[slot].id, self.rb(slot));
            if !rb.is_dynamic() || rb.activation().time_since_can_sleep == 0.0 {
                continue;
            }
            let last = earlier.binary_search_by_key(&id, |mark| mark.id).ok();
            let (center, rotation) = (rb.center_of_mass(), *rb.rotation());
            let ways = last
                .map(|index| &earlier[index])
                .map_or_else(Default::default, |last| {
                    let turn = rotation * last.rotation.inverse();
                    let now = [center - last.center, 2.0 * turn.xyz() * turn.w.signum()];
                    [0, 1].map(|kind| [last.ways[kind][1], last.ways[kind][2], now[kind]])
                });
            if self.goes_on(slot, sleep, &ways, interval as f32 * self.dt) {
                drifters.push(slot);
            }
            self.marks.push(Mark {
                id,
                center,
                rotation,
                ways,
            });
        }
        self.marks.sort_unstable_by_key(|mark| mark.id);
        drifters.into_iter().for_each(|slot| self.wake(slot));
    }

    fn goes_on(&self, slot: Slot, sleep: Sleep, ways: &[Ways; 2], period: f32) -> bool {
        let (body, rb) = (&self.bodies[slot], self.rb(slot));
        let thresholds = [sleep.linear, sleep.angular];
        let is_far = |kind: usize, way: f32| {
            thresholds[kind] <= DEFAULTS[kind] && way > FORFEIT * thresholds[kind]
        };
        let is_jointed = self.is_jointed(slot);
        let is_wet = body.ambient.as_ref().is_some_and(|own| own.is_wet);
        if !is_jointed && !is_wet && body.load.is_none() && !self.is_pushed(slot) {
            let coasts =
                |speed: Vector, damping: f32| speed.length() * UNTOUCHED.min(1.0 / damping);
            return is_far(0, coasts(rb.linvel(), body.settings.linear_damping))
                || is_far(1, coasts(rb.angvel(), body.settings.angular_damping));
        }
        let gathers = |kind: usize, [first, second, last]: Ways| {
            let gain = last - second;
            gain.dot(second) > 0.0
                && gain.distance(second - first) < STEADY * gain.length()
                && is_far(kind, gain.length() * (GATHERING / period).powi(2) / 2.0)
        };
        let outlasts = |kind: usize, longest: f32| {
            let [_, before, now] = ways[kind];
            let ratio = now.dot(before) / before.length_squared().max(1e-30);
            // What loses the same share in each period has the sum of that series to go.
            let periods = ratio / (1.0 - ratio).max(1e-6);
            is_far(kind, now.length() * periods.min(longest / period))
        };
        // What rests on the ground trembles up and down, which can hide a gain along it.
        let down = self.field_at(slot).normalize_or_zero();
        let level = ways[0].map(|way| way.reject_from_normalized(down));
        if gathers(0, ways[0]) || gathers(0, level) || gathers(1, ways[1]) || outlasts(0, SPRAWLED)
        {
            return true;
        }
        if is_jointed {
            let is_sprawled = || (self.island(slot, LIMBS).iter()).any(|one| self.is_pushed(*one));
            return (outlasts(0, HELD) || outlasts(1, HELD)) && !is_sprawled();
        }
        // Nobody sees a ball stop twirling on its spot.
        let is_ball =
            || (body.parts.iter()).all(|part| self.collider(part).shape().as_ball().is_some());
        outlasts(0, HELD) || outlasts(1, HELD) && !is_ball()
    }
}
