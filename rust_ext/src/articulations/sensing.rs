//! The forces of a tree's contacts and joints. The engine keeps none for the joints, so each is
//! what the links below it have gained in momentum, less what came from elsewhere.

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::model::Screw;
use super::tree::Tree;
use crate::core::Core;
use crate::core::body::{Slot, Velocity, Wrench};
use crate::mass::momentum;

/// Impulses over the pieces of the last step that moved the tree.
#[derive(Serialize, Deserialize)]
pub struct Senses {
    step: u64,
    seconds: f32,
    contacts: Vec<Vector>,
    /// On each link, about its joint's anchor.
    reactions: Vec<Wrench>,
}

impl Senses {
    pub fn new(links: usize) -> Self {
        Self {
            step: 0,
            seconds: f32::INFINITY,
            contacts: vec![Vector::ZERO; links],
            reactions: vec![Wrench::default(); links],
        }
    }

    pub fn reaction(&self, link: usize) -> Wrench {
        let Wrench { force, torque } = self.reactions[link];
        let (force, torque) = (force / self.seconds, torque / self.seconds);
        Wrench { force, torque }
    }
}

impl Tree {
    pub fn contact_force(&self, core: &Core, link: usize) -> Vector {
        match self.slots[link] {
            // What touches a fixed base may move while the tree sleeps.
            Some(slot) if link == 0 && !self.model.floats => {
                core.contact_impulse(slot).force / core.piece_dt()
            }
            _ => self.senses.contacts[link] / self.senses.seconds,
        }
    }

    /// After a piece, while the tracks still have its start. `joint_impulse` gives that of a body's
    /// ordinary joints.
    pub(super) fn sense(&mut self, core: &Core, joint_impulse: impl Fn(Slot) -> Wrench) {
        let (dt, step, count) = (core.piece_dt(), core.tracks.step(), self.slots.len());
        let mut senses = std::mem::replace(&mut self.senses, Senses::new(0));
        if std::mem::replace(&mut senses.step, step) != step {
            senses.contacts.fill(Vector::ZERO);
            senses.reactions.fill(Wrench::default());
            senses.seconds = 0.0;
        }
        senses.seconds += dt;
        let (mut impulses, mut anchors) = (vec![Screw::default(); count], vec![DVec3::ZERO; count]);
        for (index, slot) in self.movers() {
            let (rb, mass, start) = (
                core.rb(slot),
                &core.bodies[slot].mass,
                core.tracks.current(slot),
            );
            let midway = |point: Vector| {
                (start * point)
                    .as_dvec3()
                    .midpoint((rb.position() * point).as_dvec3())
            };
            let momentum = |pose: &Pose, velocity: &Velocity| {
                momentum(
                    mass,
                    pose.rotation,
                    &[velocity.linvel.as_dvec3(), velocity.angvel.as_dvec3()],
                )
            };
            let (before, after) = (
                momentum(&start, &core.tracks[slot].velocity),
                momentum(rb.position(), rb.vels()),
            );
            let (touch, joints) = (core.contact_impulse(slot), joint_impulse(slot));
            let weight = core.engine.gravity * rb.gravity_scale() * rb.mass();
            let force = (weight + rb.user_force()) * dt + touch.force + joints.force;
            let torque = rb.user_torque() * dt + touch.torque + joints.torque;
            impulses[index] = Screw::wrench(
                after[0] - before[0] - force.as_dvec3(),
                after[1] - before[1] - torque.as_dvec3(),
                midway(mass.local_com),
            );
            anchors[index] = midway(self.model.links[index].frames[1].translation.as_vec3());
            senses.contacts[index] += touch.force;
            if core.bodies[slot].double.is_some() {
                senses.contacts[index] += core.soft_impulse(slot);
            }
        }
        self.model.carry(&mut impulses);
        for ((sum, impulse), anchor) in senses.reactions.iter_mut().zip(impulses).zip(anchors) {
            sum.force += impulse.linear.as_vec3();
            sum.torque += impulse.torque_about(anchor).as_vec3();
        }
        self.senses = senses;
    }
}
