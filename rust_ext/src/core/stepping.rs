//! The core's share of a step. The world's `step` says in which order these run.

use std::mem::take;

use rapier3d::prelude::*;

use super::Core;
use super::assembly::Tag;
use super::body::{BARE, Slot, Velocity};

/// From this turn in a substep on, in rad, the engine falls short of it by 0.05%.
const FAST_TURN: f32 = 0.08;
/// From this product of a tumbling body's spin and that turn, in 1/s, its axis wanders by 1% a minute.
const FAST_TUMBLE: f32 = 0.02;

/// What `record_motion` found.
#[derive(Default)]
pub struct Moved {
    /// The bodies that the caller picked, and the poses that they came from.
    pub paths: Vec<(Slot, Pose)>,
    /// The bodies that spin too fast for the engine, and the rotation and spin that they came with.
    pub spinners: Vec<(Slot, Rotation, Vector)>,
    restless: Vec<Slot>,
    were_awake: Vec<Slot>,
}

impl Core {
    /// A distance whose square still fits in an f32, with room to spare.
    pub const RUNAWAY: f32 = 1e12;

    /// The bodies that moved in the last step or have been stirred since, each once.
    pub fn take_movers(&mut self) -> Vec<Slot> {
        self.awake.iter().for_each(|slot| self.stirred.add(*slot));
        let mut movers = self.stirred.take();
        movers.retain(|slot| self.bodies[*slot].id != 0);
        movers
    }

    /// The same, and leaves them to be taken.
    pub fn peek_movers(&mut self) -> Vec<Slot> {
        self.awake.iter().for_each(|slot| self.stirred.add(*slot));
        let is_live = |slot: &Slot| self.bodies[*slot].id != 0;
        (self.stirred.slots().iter().copied().filter(is_live)).collect()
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

    /// To be called before each of the engine's steps.
    pub fn prime_engine(&mut self) {
        self.engine.integration_parameters.contact_recycling = !take(&mut self.are_contacts_stale);
    }

    /// To be called after each of the engine's steps.
    pub fn note_engine_step(&mut self) {
        self.edited = false;
        let quarantine = self.engine.physics_pipeline.quarantine();
        for handle in quarantine.bodies() {
            let slot = self.engine.bodies[*handle].user_data as Slot;
            self.runaways
                .extend((slot != BARE).then(|| self.bodies[slot].id));
        }
        for handle in quarantine.colliders() {
            let tag = Tag::of(&self.engine.colliders[*handle]);
            self.runaways.insert(tag.id);
        }
    }

    /// Puts the bodies back to where `record_motion` last saw them.
    pub fn undo_engine_steps(&mut self) {
        for handle in self.engine.islands.active_bodies().collect::<Vec<_>>() {
            let rb = &mut self.engine.bodies[handle];
            let slot = rb.user_data as Slot;
            if slot == BARE {
                continue;
            }
            rb.set_position(self.tracks.current(slot), false);
            if rb.is_dynamic() {
                rb.set_vels(self.tracks[slot].velocity, false);
            }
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
        let (substep, origin) = (dt / self.pace.substeps as f32, self.origin.at.as_vec3());
        let (fast_turn, fast_tumble) = ((FAST_TURN / substep).powi(2), FAST_TUMBLE / substep);
        for handle in self.engine.islands.active_bodies() {
            let rb = &self.engine.bodies[handle];
            let slot = rb.user_data as Slot;
            if slot == BARE {
                continue;
            }
            let start = self.tracks.current(slot);
            if picks(slot, rb, &start) {
                moved.paths.push((slot, start));
            }
            if self.pace.pieces > 1 {
                self.piece_starts[slot] = start;
            }
            let spin = self.tracks[slot].velocity.angvel;
            let tumbles = rb.gyroscopic_forces_enabled() && rb.user_torque() == Vector::ZERO;
            if spin.length_squared() > if tumbles { fast_tumble } else { fast_turn } {
                moved.spinners.push((slot, start.rotation, spin));
            }
            self.tracks.advance(slot, *rb.position(), *rb.vels());
            self.awake.push(slot);
            let distance = (origin + rb.translation()).length_squared();
            if distance > Self::RUNAWAY.powi(2) || !self.is_bearable(rb.vels()) {
                self.runaways.insert(self.bodies[slot].id);
            }
            // The engine overlooks slow spin, and lets a body that was put to sleep stay
            // marked so while its neighbours keep it moving.
            let timer = rb.activation();
            let drowsy = timer.time_since_can_sleep + 1.5 * dt >= timer.time_until_sleep;
            // Joints that pull against each other can leave a spin that turns nothing.
            let turned = 2.0 * (*rb.rotation() - start.rotation).length() / piece;
            let quiet_spin = timer.angular_threshold * timer.angular_threshold;
            let spins = rb.angvel().length_squared().min(4.0 * turned * turned) > quiet_spin;
            // It lets a kinematic body sleep, whatever the thresholds.
            let must_not = timer.normalized_linear_threshold < 0.0;
            if timer.sleeping || drowsy && (spins || must_not) {
                moved.restless.push(slot);
            }
        }
        moved
    }

    /// Where the engine's last step took the body from and to, if this step has moved it.
    pub fn piece_motion(&self, slot: Slot) -> Option<(Pose, Pose)> {
        let (from, to) = self.tracks.motion(slot)?;
        Some((
            if self.pace.pieces > 1 {
                self.piece_starts[slot]
            } else {
                from
            },
            to,
        ))
    }

    /// Wakes the bodies that must not sleep yet, and notes the velocities of those that stopped.
    pub fn settle_motion(&mut self, moved: Moved) {
        for slot in moved.restless {
            self.wake(slot);
        }
        for slot in moved.were_awake {
            let stopped = self.pace.pieces > 1 || !self.tracks.moved(slot);
            if stopped && self.bodies[slot].id != 0 {
                self.tracks[slot].velocity = self.velocity(slot);
            }
        }
    }
}
