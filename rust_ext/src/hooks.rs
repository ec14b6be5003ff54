//! What the engine asks us about a contact. It asks only for colliders that are enlisted.

use rapier3d::prelude::*;

use crate::assembly::Tag;
use crate::body::{Bodies, Slot};

/// Below this speed, in m/s, surfaces count as sticking. At 0.02 a pushed cube lets go early.
const SLIP_SPEED: f32 = 0.05;

pub struct Hooks<'a>(pub &'a Bodies);

impl Bodies {
    /// Whether the two pass through each other, whatever their groups say.
    pub fn pass_through(&self, a: Slot, b: Slot) -> bool {
        self.shuns(a, b) || self.shuns(b, a)
    }

    fn shuns(&self, slot: Slot, other: Slot) -> bool {
        let other = self[other].id;
        let mut carriers =
            std::iter::successors(self[slot].carrier, |id| self[self.slot(*id)].carrier);
        self[slot].settings.ignored.contains(&other)
            || self[slot]
                .joined_walls
                .iter()
                .any(|(_, wall)| *wall == other)
            || carriers.any(|id| id == other)
    }
}

impl PhysicsHooks for Hooks<'_> {
    fn filter_contact_pair(&self, context: &PairFilterContext) -> Option<SolverFlags> {
        let [a, b] = [context.collider1, context.collider2].map(|c| Tag::of(&context.colliders[c]));
        let (one, two) = (&self.0[a.slot], &self.0[b.slot]);
        let handled = one.handles_contact_with(two) || two.handles_contact_with(one);
        (!handled && !self.0.pass_through(a.slot, b.slot)).then(SolverFlags::default)
    }

    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let [(rb1, a), (rb2, b)] = [context.collider1, context.collider2].map(|handle| {
            let tag = Tag::of(&context.colliders[handle]);
            let body = &self.0[tag.slot];
            (
                &context.bodies[body.handle],
                &body.parts[tag.part as usize].material,
            )
        });
        let Some(manifold) = context.rigid_mut() else {
            return;
        };
        let normal = *manifold.normal;
        let slips = manifold.solver_contacts.iter().any(|contact| {
            let point = contact.anchor1;
            let relative = rb2.velocity_at_point(point) - rb1.velocity_at_point(point);
            relative.reject_from_normalized(normal).length() > SLIP_SPEED
        });
        *manifold.friction =
            a.friction_with(b, |m| if slips { m.friction } else { m.static_friction });
        *manifold.restitution = a.restitution_with(b);
    }
}
