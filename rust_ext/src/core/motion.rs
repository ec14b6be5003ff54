//! Every force, impulse, velocity and teleport that a body is given, and its sleep.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;

use super::body::{Ambient, Slot, Velocity, Wrench};
use super::pairs::PARTING_GAP;
use super::queries::scene::{Filter, Piece};
use super::{Change, Core};
use crate::mass::momentum;

#[derive(Clone, Copy)]
pub enum Push {
    Force,
    Impulse,
    Torque,
    AngularImpulse,
}

impl Core {
    /// Applies a force or an impulse. `point` is in world space; `None` is the centre of mass.
    pub fn push(&mut self, slot: Slot, kind: Push, v: Vector, point: Option<Vector>, wake: bool) {
        if !self.bodies[slot].is_free() {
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
            if self.bodies[slot].link.is_some() {
                return self.strike_link(slot, Wrench { force, torque }, wake);
            }
            let kicked = self.kicked(slot, Wrench { force, torque });
            return self.set_velocity(slot, kicked, wake);
        }
        if wake && rb.activation().time_since_can_sleep > 0.0 {
            self.wake(slot);
        }
        self.add_load(slot, Wrench { force, torque });
    }

    /// The velocity that the body would have after this impulse.
    pub fn kicked(&self, slot: Slot, impulse: Wrench) -> Velocity {
        let (rb, mass) = (self.rb(slot), self.rb(slot).mass_properties());
        Velocity::new(
            rb.linvel() + impulse.force * mass.effective_inv_mass,
            rb.angvel() + mass.effective_world_inv_inertia * impulse.torque,
        )
    }

    /// Adds to what pushes the body during the coming step.
    pub fn add_load(&mut self, slot: Slot, wrench: Wrench) {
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

    pub fn set_tension(&mut self, slot: Slot, tension: Option<Wrench>) {
        if tension.is_some() || self.bodies[slot].tension.is_some() {
            self.bodies[slot].tension = tension.map(Box::new);
            self.write_forces(slot);
        }
    }

    pub fn set_ambient(&mut self, slot: Slot, ambient: Option<Ambient>) {
        match (&mut self.bodies[slot].ambient, ambient) {
            (Some(old), Some(new)) => **old = new,
            (old, new) => *old = new.map(Box::new),
        }
        self.write_forces(slot);
    }

    /// Tells the engine the sum of the body's forces.
    pub fn write_forces(&mut self, slot: Slot) {
        let body = &self.bodies[slot];
        let Wrench {
            mut force,
            mut torque,
        } = body.given();
        if let Some(tension) = &body.tension {
            (force, torque) = (force + tension.force, torque + tension.torque);
        }
        let (mut scale, fluid) = (body.settings.gravity_scale, body.fluid());
        if let Some(ambient) = &body.ambient {
            force += ambient.gravity * (scale * self.own_mass(slot).mass());
            scale *= f32::from(!ambient.replaces);
        }
        let rb = self.rb_mut(slot);
        rb.set_gravity_scale(scale, false);
        rb.reset_forces(false);
        rb.reset_torques(false);
        rb.add_force(force + fluid.force, false);
        rb.add_torque(torque + fluid.torque, false);
        self.stirred.add(slot);
        // A fluid's push is not judged: the ballast that bears it may be yet to come.
        if force != Vector::ZERO || torque != Vector::ZERO {
            let (force, torque) = (force * self.dt(), torque * self.dt());
            self.check_speed(slot, self.kicked(slot, Wrench { force, torque }));
        }
    }

    /// A link cannot move alone, so its tree gets the impulse that would do that to a loose body.
    pub fn set_velocity(&mut self, slot: Slot, velocity: Velocity, wake: bool) {
        if self.bodies[slot].link.is_none() {
            return self.write_velocity(slot, velocity, wake);
        }
        let (rb, gain) = (self.rb(slot), velocity - *self.rb(slot).vels());
        let gain = [gain.linvel.as_dvec3(), gain.angvel.as_dvec3()];
        let [force, torque] =
            momentum(&self.bodies[slot].mass, *rb.rotation(), &gain).map(|part| part.as_vec3());
        self.strike_link(slot, Wrench { force, torque }, wake);
    }

    fn strike_link(&mut self, slot: Slot, impulse: Wrench, wake: bool) {
        if wake {
            self.wake(slot);
        }
        if impulse != Wrench::default() {
            self.changes.push_back(Change::Struck(slot, impulse));
        }
    }

    /// Changes this body's velocity alone.
    pub fn write_velocity(&mut self, slot: Slot, velocity: Velocity, wake: bool) {
        let velocity = self.bodies[slot].allowed(velocity);
        if wake {
            self.wake(slot);
        }
        if self.check_speed(slot, velocity) {
            self.rb_mut(slot).set_vels(velocity, false);
            self.stirred.add(slot);
            self.tracks.set_velocity(slot, self.velocity(slot));
        }
    }

    pub fn wake(&mut self, slot: Slot) {
        self.rb_mut(slot).wake_up(true);
        if !self.keep_asleep.is_empty() {
            self.keep_asleep.remove(&self.bodies[slot].id);
        }
    }

    /// Whether it was put to sleep since the last step.
    pub fn is_kept_asleep(&self, slot: Slot) -> bool {
        self.keep_asleep.contains(&self.bodies[slot].id)
    }

    /// Those that were put to sleep against this body do not sleep through its change.
    pub fn disturb_neighbours(&mut self, slot: Slot) {
        if !self.keep_asleep.is_empty() {
            // By their bounds, as the engine may not have paired them yet.
            self.refresh_index();
            let (everything, mut neighbours) = (Filter::default(), Vec::new());
            let (scene, own) = (self.scene(&everything), self.bodies[slot].id);
            for region in self.regions(slot) {
                let bounds = region
                    .shape
                    .compute_aabb(&(self.tracks.current(slot) * region.pose));
                let note = |piece: &Piece| neighbours.extend((piece.id != own).then_some(piece.id));
                scene.near(&bounds.loosened(PARTING_GAP), note);
            }
            for id in neighbours {
                self.keep_asleep.remove(&id);
            }
        }
    }

    pub fn sleep(&mut self, slot: Slot) {
        if !self.rb(slot).is_fixed() {
            self.rb_mut(slot).sleep();
            self.tracks[slot].velocity = Velocity::zero();
            self.keep_asleep.insert(self.bodies[slot].id);
        }
    }

    /// Moves this body alone, without passing through what lies between.
    pub fn jump(&mut self, slot: Slot, pose: Pose, wake: bool) {
        let moved = pose.translation != self.rb(slot).translation();
        if self.ballasted.contains_key(&self.bodies[slot].id) {
            self.drop_ballast();
        }
        self.set_engine_pose(slot, pose, wake);
        self.tracks.jump(slot, pose);
        self.slide_planes(slot);
        self.stirred.add(slot);
        self.changes.push_back(Change::Jumped { slot, moved });
        self.displace(slot);
    }

    /// Changes where the engine's last step left the body.
    pub fn correct_pose(&mut self, slot: Slot, pose: Pose) {
        self.rb_mut(slot).set_position(pose, false);
        self.tracks.correct(slot, pose);
        self.displace(slot);
    }

    pub(super) fn set_engine_pose(&mut self, slot: Slot, pose: Pose, wake: bool) {
        self.rb_mut(slot).set_position(pose, false);
        if let Some(joint_anchor) = self.bodies[slot].joint_anchor {
            self.engine.bodies[joint_anchor].set_position(pose, false);
        }
        if wake {
            self.wake(slot);
            self.disturb_neighbours(slot);
        } else if self.rb(slot).is_sleeping() {
            self.keep_asleep.insert(self.bodies[slot].id);
        }
    }

    pub fn set_gravity(&mut self, gravity: Vector) {
        if std::mem::replace(&mut self.engine.gravity, gravity) == gravity {
            return;
        }
        let falling = (self.bodies.iter()).filter(|(_, body)| {
            (body.is_free() || body.is_soft()) && body.settings.gravity_scale != 0.0
        });
        for slot in falling.map(|(slot, _)| slot).collect::<Vec<_>>() {
            self.wake(slot);
        }
    }

    /// Whether the engine can bear the velocity. If not, the next step disables the body.
    fn check_speed(&mut self, slot: Slot, velocity: Velocity) -> bool {
        let bearable = self.is_bearable(&velocity);
        if !bearable && self.bodies[slot].settings.enabled {
            self.runaways.insert(self.bodies[slot].id);
        }
        bearable
    }
}
