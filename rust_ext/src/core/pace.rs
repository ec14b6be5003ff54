//! How finely a step is solved. Features ask, and the largest request wins.
//!
//! A step is one or more *pieces*, each a step of the engine with contacts of its own, and each
//! piece is one or more *substeps*. An island may have more substeps than the rest of the world.

use std::collections::BTreeMap;

use rapier3d::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Core;
use super::body::Slot;
use crate::Id;

/// The substeps of an ordinary step, and the stiffness that goes with them.
pub const ORDINARY: usize = 4;
pub const FINEST: usize = 128;
/// Nobody asks for more substeps than make this many solves of a body, a joint or a contact.
pub const BUDGET: usize = 16_384;

/// What the whole world needs of the coming step.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    /// Contacts sag by the inverse square of this. It is their substeps in 1/60 s.
    pub stiffness: usize,
    pub pieces: usize,
    /// Whether each substep must be a piece.
    pub every_substep: bool,
    /// Whether friction must hold what is squeezed, and not let it creep.
    pub grips: bool,
}

/// What one body's island needs.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Effort {
    pub substeps: usize,
    /// More rounds of the solver in each substep.
    pub rounds: usize,
}

impl Effort {
    pub fn substeps(substeps: usize) -> Self {
        let rounds = 0;
        Self { substeps, rounds }
    }

    pub fn rounds(rounds: usize) -> Self {
        let substeps = 0;
        Self { substeps, rounds }
    }
}

#[derive(Clone, Copy)]
pub enum Reason {
    Drive,
    Linkage,
    Load,
    Impact,
    Tree,
    Soft,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Pace {
    /// The user's number of substeps, which no request changes.
    pub fixed: Option<usize>,
    pub substeps: usize,
    pub pieces: usize,
    efforts: BTreeMap<Id, [Effort; 6]>,
}

impl Pace {
    pub fn new(fixed: Option<usize>) -> Self {
        Self {
            fixed,
            substeps: fixed.unwrap_or(ORDINARY),
            pieces: 1,
            efforts: BTreeMap::new(),
        }
    }

    pub fn forget(&mut self, id: Id) {
        self.efforts.remove(&id);
    }
}

/// The next power of two, but no more than `most`.
pub fn at_least(wanted: f32, most: usize) -> usize {
    (wanted.ceil().min(most as f32) as usize)
        .next_power_of_two()
        .min(most)
}

/// The most substeps that this many bodies, joints and contacts may be given.
pub fn affordable(work: usize) -> usize {
    1 << (BUDGET / work.max(1)).clamp(ORDINARY, FINEST).ilog2()
}

impl Core {
    /// Returns whether the substeps have another length now.
    pub fn set_pace(&mut self, demand: Demand) -> bool {
        let (dt, pace) = (self.dt, &mut self.pace);
        let stiffness = (pace.fixed.unwrap_or(demand.stiffness)).clamp(ORDINARY, FINEST);
        let for_contacts = match stiffness {
            ORDINARY => ORDINARY,
            _ => at_least(59.9 * dt * stiffness as f32, 2 * FINEST).max(ORDINARY),
        };
        let substeps = pace.fixed.unwrap_or(for_contacts.max(demand.pieces));
        let pieces = match demand.every_substep {
            true => substeps,
            false => (demand.pieces.max(1)..substeps)
                .find(|pieces| substeps % pieces == 0)
                .unwrap_or(substeps),
        };
        let (is_retimed, is_recut) = (pace.substeps != substeps, pace.pieces != pieces);
        (pace.substeps, pace.pieces) = (substeps, pieces);

        // More damping goes with more stiffness, or a change of pace would stir every stack.
        let spring = |hertz: f32| SpringCoefficients::new(hertz, 2.5 * stiffness as f32);
        let parameters = &mut self.engine.integration_parameters;
        parameters.dt = dt / pieces as f32;
        parameters.num_solver_iterations = substeps / pieces;
        parameters.friction_in_bias_pass = demand.grips;
        parameters.contact_softness = spring(7.5 * stiffness as f32);
        parameters.static_contact_softness = spring(15.0 * stiffness as f32);
        if is_retimed || is_recut {
            for id in self.pace.efforts.keys().copied().collect::<Vec<_>>() {
                self.write_effort(self.bodies.slot(id));
            }
        }
        self.are_contacts_stale |= is_retimed;
        is_retimed
    }

    /// The request stands until another is made for the same reason.
    pub fn ask(&mut self, slot: Slot, reason: Reason, effort: Effort) {
        if self.asked(slot, reason) != effort {
            let id = self.bodies[slot].id;
            let efforts = self.pace.efforts.entry(id).or_default();
            efforts[reason as usize] = effort;
            if *efforts == [Effort::default(); 6] {
                self.pace.forget(id);
            }
            self.write_effort(slot);
        }
    }

    pub fn asked(&self, slot: Slot, reason: Reason) -> Effort {
        let efforts = self.pace.efforts.get(&self.bodies[slot].id);
        efforts.map_or(Effort::default(), |all| all[reason as usize])
    }

    pub(super) fn write_effort(&mut self, slot: Slot) {
        let pace = &self.pace;
        let efforts = pace.efforts.get(&self.bodies[slot].id);
        let most = |of: fn(&Effort) -> usize| efforts.into_iter().flatten().map(of).max();
        let substeps = most(|effort| effort.substeps)
            .filter(|_| pace.fixed.is_none() || self.bodies[slot].is_soft());
        let substeps = substeps.unwrap_or(0).saturating_sub(pace.substeps) / pace.pieces;
        let (rounds, rb) = (most(|effort| effort.rounds).unwrap_or(0), self.rb(slot));
        if rb.additional_solver_iterations() != substeps || rb.additional_pgs_iterations() != rounds
        {
            let rb = self.rb_mut(slot);
            rb.set_additional_solver_iterations(substeps);
            rb.set_additional_pgs_iterations(rounds);
        }
    }

    /// How long the body's substeps are, in s. They are shorter while it touches a finer island.
    pub fn substep_of(&self, slot: Slot) -> f32 {
        let more = self.rb(slot).additional_solver_iterations() * self.pace.pieces;
        self.dt / (self.pace.substeps + more) as f32
    }

    /// The shortest of any body that is awake, in s. Beside a multibody, all bodies have it.
    pub fn finest_substep(&self) -> f32 {
        let asking = self.pace.efforts.keys().map(|id| self.bodies.slot(*id));
        let awake = asking.filter(|slot| !self.rb(*slot).is_sleeping());
        awake.fold(self.dt / self.pace.substeps as f32, |least, slot| {
            least.min(self.substep_of(slot))
        })
    }

    /// The bodies that the last piece gave more substeps than the world, and how many more.
    pub fn finer_bodies(&self) -> FxHashMap<Slot, usize> {
        let asking = self.pace.efforts.keys().map(|id| self.bodies.slot(*id));
        let mut seeds: Vec<_> = asking
            .map(|slot| (self.rb(slot).additional_solver_iterations(), slot))
            .filter(|(more, slot)| *more > 0 && !self.rb(*slot).is_sleeping())
            .collect();
        seeds.sort_unstable();
        let mut found = FxHashMap::default();
        for (more, seed) in seeds.into_iter().rev() {
            if !found.contains_key(&seed) {
                let island = self.solved_with(seed, |rb| !rb.is_sleeping());
                found.extend(island.into_iter().map(|slot| (slot, more)));
            }
        }
        found
    }

    /// Has the engine damp these bodies over so many pieces as much as over a whole step.
    pub fn spread_damping(&mut self, slots: &[Slot], pieces: usize) {
        let dt = f64::from(self.dt);
        let spread = |damping: f32| match pieces {
            1 => damping,
            _ => {
                let share = libm::expm1(libm::log1p(dt * f64::from(damping)) / pieces as f64);
                (share * pieces as f64 / dt) as f32
            }
        };
        for &slot in slots {
            let settings = &self.bodies[slot].settings;
            let (linear, angular) = (settings.linear_damping, settings.angular_damping);
            if linear + angular > 0.0 && self.bodies[slot].is_dynamic() {
                let rb = &mut self.engine.bodies[self.bodies[slot].handle];
                rb.set_linear_damping(spread(linear));
                rb.set_angular_damping(spread(angular));
            }
        }
    }
}
