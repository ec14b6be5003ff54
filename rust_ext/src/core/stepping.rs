//! The core's share of a step. The world's `step` says in which order these run.

use std::mem::take;

use rapier3d::prelude::*;

use super::Core;
use super::assembly::Tag;
use super::body::{Slot, Velocity};
use crate::Id;

/// Beyond this distance, in m, f32 loses slow motion.
const FAR: f32 = 1e4;
/// A distance whose square still fits in an f32, with room to spare.
const RUNAWAY: f32 = 1e12;

/// What `record_motion` found.
#[derive(Default)]
pub struct Moved {
    /// The bodies that the caller picked, and the poses that they came from.
    pub paths: Vec<(Slot, Pose)>,
    /// The world's first body to stray far from the origin.
    pub strayed: Option<Id>,
    restless: Vec<Slot>,
    were_awake: Vec<Slot>,
}

impl Core {
    /// Each of the engine's solver iterations is a substep. If asked, each becomes a step of its own.
    pub fn cut_into_pieces(&mut self, is_asked: bool) {
        self.pieces = if is_asked { self.solver_iterations } else { 1 };
        let dt = self.dt() / self.pieces as f32;
        let parameters = &mut self.engine.integration_parameters;
        (parameters.dt, parameters.num_solver_iterations) =
            (dt, self.solver_iterations / self.pieces);
    }

    pub fn apply_loads(&mut self) -> Vec<Slot> {
        let mut loaded = take(&mut self.loaded);
        loaded.retain(|slot| self.bodies[*slot].load.is_some());
        for &slot in &loaded {
            self.write_forces(slot);
        }
        loaded
    }

    pub fn clear_loads(&mut self, loaded: Vec<Slot>) {
        for slot in loaded {
            self.bodies[slot].load = None;
            self.write_forces(slot);
        }
    }

    /// Asks for this many more rounds of the solver for a body. The largest request wins.
    pub fn ask_for_rounds(&mut self, slot: Slot, rounds: usize) {
        if self.rb(slot).additional_pgs_iterations() < rounds {
            self.rb_mut(slot).set_additional_pgs_iterations(rounds);
        }
    }

    /// Drops all such requests. Who still needs rounds asks again in the next step.
    pub fn reset_rounds(&mut self, slot: Slot) {
        self.rb_mut(slot).set_additional_pgs_iterations(0);
    }

    /// To be called after each of the engine's steps.
    pub fn note_engine_step(&mut self) {
        self.edited = false;
        let quarantine = self.engine.physics_pipeline.quarantine();
        for handle in quarantine.bodies() {
            let slot = self.engine.bodies[*handle].user_data as Slot;
            self.runaways.insert(self.bodies[slot].id);
        }
        for handle in quarantine.colliders() {
            let tag = Tag::of(&self.engine.colliders[*handle]);
            self.runaways.insert(tag.id);
        }
    }

    /// Taking in a new or moved body wakes it, and resets its mass and any bounds that we gave it.
    /// Whether that would do harm, given the bodies whose bounds are to be `widened`.
    pub fn must_take_in_first(&self, widened: &[Slot]) -> bool {
        let is_new = |slot: &Slot| self.bodies[*slot].fitted_at == self.tracks.step();
        !self.keep_asleep.is_empty() || !self.misweighed.is_empty() || widened.iter().any(is_new)
    }

    /// Puts right the masses and the sleep that the engine upset as it took in changes.
    pub fn repair_intake(&mut self) {
        for id in self.misweighed.clone() {
            if let Some(slot) = self.bodies.find(id) {
                self.reweigh(slot);
            }
        }
        self.misweighed.clear();
        for id in take(&mut self.keep_asleep) {
            if let Some(slot) = self.bodies.find(id) {
                self.rb_mut(slot).sleep();
                self.tracks[slot].velocity = Velocity::zero();
            }
        }
    }

    /// Copies out the poses of the bodies that moved, and checks on each while it is at hand.
    pub fn record_motion(&mut self, picks: impl Fn(Slot, &RigidBody, &Pose) -> bool) -> Moved {
        let mut moved = Moved {
            were_awake: take(&mut self.awake),
            ..Moved::default()
        };
        self.awake.reserve(self.engine.islands.num_active_bodies());
        let (dt, piece) = (self.dt(), self.piece_dt());
        let quiet_spin = self
            .sleep
            .map_or(f32::MAX, |sleep| sleep.angular * sleep.angular);
        for handle in self.engine.islands.active_bodies() {
            let rb = &self.engine.bodies[handle];
            let slot = rb.user_data as Slot;
            let start = self.tracks.current(slot);
            if picks(slot, rb, &start) {
                moved.paths.push((slot, start));
            }
            self.tracks.advance(slot, *rb.position(), *rb.vels());
            self.awake.push(slot);
            let distance = rb.translation().length_squared();
            if distance > RUNAWAY * RUNAWAY || !self.is_bearable(rb.vels()) {
                self.runaways.insert(self.bodies[slot].id);
            } else if distance > FAR * FAR && !std::mem::replace(&mut self.warned_of_distance, true)
            {
                moved.strayed = Some(self.bodies[slot].id);
            }
            // The engine overlooks slow spin, and lets a body that was put to sleep stay
            // marked so while its neighbours keep it moving.
            let timer = rb.activation();
            let drowsy = timer.time_since_can_sleep + 1.5 * dt >= timer.time_until_sleep;
            // Joints that pull against each other can leave a spin that turns nothing.
            let turned = 2.0 * (*rb.rotation() - start.rotation).length() / piece;
            let spins = rb.angvel().length_squared().min(4.0 * turned * turned) > quiet_spin;
            if timer.sleeping || drowsy && spins {
                moved.restless.push(slot);
            }
        }
        moved
    }

    /// Wakes the bodies that must not sleep yet, and notes the velocities of those that stopped.
    pub fn settle_motion(&mut self, moved: Moved) {
        for slot in moved.restless {
            self.wake(slot);
        }
        for slot in moved.were_awake {
            let stopped = self.pieces > 1 || !self.tracks.moved(slot);
            if stopped && self.bodies[slot].id != 0 {
                self.tracks[slot].velocity = self.velocity(slot);
            }
        }
    }
}
