//! What users do to a body between steps.

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::body::{Slot, Velocity};
use crate::world::World;

/// A force through the centre of mass, and a torque about it.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Wrench {
    pub force: Vector,
    pub torque: Vector,
}

impl Wrench {
    pub fn torque(torque: Vector) -> Self {
        let force = Vector::ZERO;
        Self { force, torque }
    }
}

#[derive(Clone, Copy)]
pub enum Push {
    Force,
    Impulse,
    Torque,
    AngularImpulse,
}

impl World {
    /// Applies a force or an impulse. `point` is in world space; `None` is the centre of mass.
    pub fn push(&mut self, slot: Slot, kind: Push, v: Vector, point: Option<Vector>, wake: bool) {
        let body = &self.bodies[slot];
        if !body.is_free() {
            if let Some(character) = body.character.as_ref().filter(|_| body.settings.enabled) {
                let seconds = match kind {
                    Push::Force => self.dt(),
                    Push::Impulse => 1.0,
                    _ => 0.0,
                };
                self.throw_character(slot, v * (seconds / character.controls.mass));
            }
            return;
        }
        let rb = self.rb(slot);
        let (force, torque) = match (kind, point) {
            (Push::Torque | Push::AngularImpulse, _) => (Vector::ZERO, v),
            (_, Some(point)) => (v, (point - rb.center_of_mass()).cross(v)),
            (_, None) => (v, Vector::ZERO),
        };
        let wake = wake && v != Vector::ZERO;
        if let Push::Impulse | Push::AngularImpulse = kind {
            let kicked = self.kicked(slot, Wrench { force, torque });
            return self.set_velocity(slot, kicked, wake);
        }
        if wake && rb.activation().time_since_can_sleep > 0.0 {
            self.wake(slot);
        }
        self.add_load(slot, Wrench { force, torque });
    }

    /// The velocity that the body would have after this impulse.
    pub(crate) fn kicked(&self, slot: Slot, impulse: Wrench) -> Velocity {
        let (rb, mass) = (self.rb(slot), self.rb(slot).mass_properties());
        Velocity::new(
            rb.linvel() + impulse.force * mass.effective_inv_mass,
            rb.angvel() + mass.effective_world_inv_inertia * impulse.torque,
        )
    }

    /// Adds to what pushes the body during the coming step.
    pub(crate) fn add_load(&mut self, slot: Slot, wrench: Wrench) {
        let load = self.bodies[slot].load.get_or_insert_with(|| {
            self.loaded.push(slot);
            Wrench::default()
        });
        load.force += wrench.force;
        load.torque += wrench.torque;
    }

    pub fn clear_forces(&mut self, slot: Slot) {
        if let Some(load) = &mut self.bodies[slot].load {
            *load = Wrench::default();
        }
    }

    /// Tells the engine the body's constant force plus its load.
    pub(crate) fn write_forces(&mut self, slot: Slot) {
        let body = &self.bodies[slot];
        let load = body.load.unwrap_or_default();
        let force = body.settings.constant_force + load.force;
        let torque = body.settings.constant_torque + load.torque;
        let rb = self.rb_mut(slot);
        rb.reset_forces(false);
        rb.reset_torques(false);
        rb.add_force(force, false);
        rb.add_torque(torque, false);
        self.lookout.list(slot);
        let dt = self.dt();
        let (force, torque) = (force * dt, torque * dt);
        self.check_speed(slot, self.kicked(slot, Wrench { force, torque }));
    }

    /// Sets either part of the velocity, for a user.
    pub fn command_velocity(
        &mut self,
        slot: Slot,
        linear: Option<Vector>,
        angular: Option<Vector>,
        wake: bool,
    ) {
        let old = self.velocity(slot);
        let velocity = Velocity::new(linear.unwrap_or(old.linvel), angular.unwrap_or(old.angvel));
        if self.bodies[slot].character.is_none() {
            return self.launch(slot, velocity, wake);
        }
        self.stir_character(slot, |character| {
            (character.velocity, character.momentum) =
                (velocity, linear.unwrap_or(character.momentum));
        });
    }

    pub fn set_velocity(&mut self, slot: Slot, velocity: Velocity, wake: bool) {
        let velocity = self.bodies[slot].allowed(velocity);
        if wake {
            self.wake(slot);
        }
        if self.check_speed(slot, velocity) {
            self.rb_mut(slot).set_vels(velocity, false);
            self.lookout.list(slot);
            self.tracks[slot].velocity = self.velocity(slot);
        }
    }

    pub fn wake(&mut self, slot: Slot) {
        self.rb_mut(slot).wake_up(true);
        if !self.lulled.is_empty() {
            self.lulled.remove(&self.bodies[slot].id);
        }
    }

    /// Those that were put to sleep against this body do not sleep through its change.
    pub(crate) fn disturb_neighbours(&mut self, slot: Slot) {
        if !self.lulled.is_empty() {
            for id in self
                .pairs_of(slot)
                .map(|pair| pair.2.id)
                .collect::<Vec<_>>()
            {
                self.lulled.remove(&id);
            }
        }
    }

    pub fn sleep(&mut self, slot: Slot) {
        if !self.rb(slot).is_fixed() {
            self.rb_mut(slot).sleep();
            self.tracks[slot].velocity = Velocity::zero();
            self.lulled.insert(self.bodies[slot].id);
        }
    }

    /// Moves the body, and what rides on it, without passing through what lies between.
    pub fn teleport(&mut self, slot: Slot, pose: Pose, wake: bool) {
        self.drop_target(slot, pose);
        self.jump(slot, pose, wake);
        self.carry_riders(slot, wake);
    }

    pub(crate) fn jump(&mut self, slot: Slot, pose: Pose, wake: bool) {
        let moves = pose.translation != self.rb(slot).translation();
        self.rb_mut(slot).set_position(pose, false);
        if let Some(post) = self.bodies[slot].post {
            self.engine.bodies[post].set_position(pose, false);
        }
        if wake {
            self.wake(slot);
            self.disturb_neighbours(slot);
        } else if self.rb(slot).is_sleeping() {
            self.lulled.insert(self.bodies[slot].id);
        }
        self.stir_character(slot, |character| {
            // Turned on the spot, it keeps its footing.
            if moves {
                (character.ground, character.newly_placed) = (None, true);
            }
        });
        self.tracks.jump(slot, pose);
        self.outdate_rail(slot);
        self.rejoin(slot, false);
        self.displace(slot);
    }
}
