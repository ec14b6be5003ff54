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
/// How long a motion is expected to last at most, in s. Contacts and joints let a body creep, most
/// of all together, as in a ragdoll that lies on the floor. Not so one that is gathering speed.
const HELD: f32 = 2.0;
const SPRAWLED: f32 = 0.3;
const GATHERING: f32 = 30.0;
const UNTOUCHED: f32 = 2000.0;
/// From this factor between two looks on, a body is gathering speed.
const GAIN: f32 = 1.03;
/// So many bodies of an island are searched for a contact.
const LIMBS: usize = 32;

/// A slow body at the last look.
#[derive(Serialize, Deserialize)]
pub struct Mark {
    id: Id,
    center: Vector,
    rotation: Rotation,
    /// How far it had moved and turned since the look before.
    way: [Vector; 2],
}

impl Core {
    /// After each step. It takes three looks to judge a body, and it gets them before it can sleep.
    pub fn keep_drifters_awake(&mut self) {
        let Some(sleep) = self.sleep else {
            return;
        };
        let interval = ((sleep.time / self.dt / 4.5) as u64).max(1);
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
            let last = last.map(|index| &earlier[index]);
            let (center, rotation) = (rb.center_of_mass(), *rb.rotation());
            let way = last.map_or([Vector::ZERO; 2], |last| {
                let turn = rotation * last.rotation.inverse();
                [center - last.center, 2.0 * turn.xyz() * turn.w.signum()]
            });
            let before = last.map_or([Vector::ZERO; 2], |last| last.way);
            if self.goes_on(slot, sleep, [before, way], interval as f32 * self.dt) {
                drifters.push(slot);
            }
            self.marks.push(Mark {
                id,
                center,
                rotation,
                way,
            });
        }
        self.marks.sort_unstable_by_key(|mark| mark.id);
        drifters.into_iter().for_each(|slot| self.wake(slot));
    }

    fn goes_on(
        &self,
        slot: Slot,
        sleep: Sleep,
        [before, now]: [[Vector; 2]; 2],
        period: f32,
    ) -> bool {
        let (body, rb) = (&self.bodies[slot], self.rb(slot));
        let thresholds = [sleep.linear, sleep.angular];
        let is_far = |kind: usize, way: f32| {
            thresholds[kind] <= DEFAULTS[kind] && way > FORFEIT * thresholds[kind]
        };
        let is_jointed = self.is_jointed(slot);
        if !is_jointed && body.load.is_none() && !self.is_pushed(slot) {
            let coasts =
                |speed: Vector, damping: f32| speed.length() * UNTOUCHED.min(1.0 / damping);
            return is_far(0, coasts(rb.linvel(), body.settings.linear_damping))
                || is_far(1, coasts(rb.angvel(), body.settings.angular_damping));
        }
        let ratio =
            |kind: usize| now[kind].dot(before[kind]) / before[kind].length_squared().max(1e-30);
        let outlasts = |kind: usize, longest: f32| {
            // What loses the same share in each period has the sum of that series to go.
            let periods = ratio(kind) / (1.0 - ratio(kind)).max(1e-6);
            is_far(kind, now[kind].length() * periods.min(longest / period))
        };
        let gathers = |kind: usize| ratio(kind) > GAIN && outlasts(kind, GATHERING);
        let leans = || (self.pairs_of(slot)).any(|pair| self.rb(pair.2.slot).is_dynamic());
        let persists = |kind: usize| outlasts(kind, HELD) || gathers(kind) && !leans();
        // Nobody sees a ball stop twirling on its spot.
        if !is_jointed {
            return persists(0);
        }
        let is_sprawled = || (self.island(slot, LIMBS).iter()).any(|one| self.is_pushed(*one));
        outlasts(0, SPRAWLED) || (persists(0) || persists(1)) && !is_sprawled()
    }
}
