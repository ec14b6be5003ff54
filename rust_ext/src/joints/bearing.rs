//! Joints that bear a heavy load through a light body, as those of a scale or a turntable do.
//!
//! The engine solves the joints and then the contacts, once in each substep. Under more than a few
//! times its own mass the light body is thrown between the two ever harder, until the load flies
//! off. Shorter substeps do little against that, and more rounds in each cure it.

use serde::{Deserialize, Serialize};

use crate::core::Core;
use crate::core::body::Slot;
use crate::core::pace::{BUDGET, at_least};

/// A body bears up to this many times its mass unaided. Then it needs this many rounds for each time.
const UNAIDED: f32 = 3.0;
const ROUNDS_PER_MASS: f32 = 1.5;
const MOST_ROUNDS: usize = 256;
/// Fewer would not help.
const FEWEST: usize = 4;
/// The rounds last for this many steps after they were last wanted.
const PATIENCE: u64 = 30;

#[derive(Default, Serialize, Deserialize)]
pub struct Bearing {
    pub rounds: usize,
    wanted_at: u64,
}

impl Bearing {
    /// Chooses the rounds for a linkage's bodies. Its joints hold loads of up to `firm_up_to` kg
    /// still, and give way to heavier ones. `is_own` tells its bodies from others.
    pub fn review(
        &mut self,
        core: &Core,
        bodies: &[Slot],
        firm_up_to: f32,
        is_own: impl Fn(Slot) -> bool,
    ) {
        let ratio = |&slot: &Slot| {
            let mut heaviest = 0.0_f32;
            for (pair, _, other, _) in core.pairs_of(slot) {
                let body = &core.bodies[other.slot];
                if !body.is_dynamic() && pair.total_impulse_magnitude() > 0.0 {
                    return 0.0; // The ground bears it.
                }
                if body.is_free() && !is_own(other.slot) && body.mass.mass() < firm_up_to {
                    heaviest = heaviest.max(body.mass.mass());
                }
            }
            heaviest * core.bodies[slot].mass.inv_mass
        };
        let (ratio, step) = (
            bodies.iter().map(ratio).fold(0.0, f32::max),
            core.tracks.step(),
        );
        let mut wanted = 0;
        if ratio > UNAIDED {
            // All of the island pays for them.
            let solves = BUDGET / (core.dt() / core.substep_of(bodies[0])).round() as usize;
            let affordable = solves / core.island(bodies[0], solves / FEWEST + 1).len();
            let needed = at_least(ROUNDS_PER_MASS * ratio, MOST_ROUNDS);
            wanted = if affordable < FEWEST {
                0
            } else {
                needed.min(affordable)
            };
        }
        if wanted >= self.rounds || step >= self.wanted_at + PATIENCE {
            (self.rounds, self.wanted_at) = (wanted, step);
        }
    }
}
