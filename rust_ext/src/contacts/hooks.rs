//! What the engine asks us about a contact. It asks only for colliders whose hooks are on.

use rapier3d::pipeline::ModifiableManifold;
use rapier3d::prelude::*;

use super::approach::Forecast;
use super::impact::{BOUNCY, let_blow_finish};
use super::load::brace;
use super::soft;
use super::watch::Lookout;
use crate::core::assembly::Tag;
use crate::core::body::Bodies;
use crate::core::leverage::has_lever;

/// Below this speed, in m/s, surfaces count as sticking. At 0.02 a pushed cube lets go early.
const SLIP_SPEED: f32 = 0.05;

impl Lookout {
    /// The hooks for the engine's next step, which is part of our step number `step`.
    pub fn hooks<'a>(
        &'a self,
        bodies: &'a Bodies,
        engine: &PhysicsWorld,
        step: u64,
    ) -> Forecast<'a> {
        let parameters = &engine.integration_parameters;
        let (dt, substeps) = (parameters.dt, parameters.num_solver_iterations);
        let springs = [
            parameters.contact_softness,
            parameters.static_contact_softness,
        ];
        Forecast {
            bodies,
            lookout: self,
            gravity: engine.gravity,
            dt,
            substeps,
            springs,
            is_odd_step: step % 2 == 1,
        }
    }
}

impl PhysicsHooks for Forecast<'_> {
    fn filter_contact_pair(&self, context: &PairFilterContext) -> Option<SolverFlags> {
        let (bodies, lookout, dt) = (self.bodies, self.lookout, self.dt);
        let colliders = [context.collider1, context.collider2].map(|c| &context.colliders[c]);
        let [a, b] = colliders.map(|collider| Tag::of(collider).slot);
        if lookout[a].is_choosy || lookout[b].is_choosy {
            let (one, two) = (&bodies[a], &bodies[b]);
            if one.handles_contact_with(two)
                || two.handles_contact_with(one)
                || bodies.pass_through(a, b)
            {
                return None;
            }
            // A double meets deformables, and its body all else.
            let is_amiss = |side: usize| {
                ([one, two][side].double.as_ref()).is_some_and(|own| !own.colliders.is_empty())
                    && Tag::of(colliders[side]).is_soft() != [two, one][side].is_soft()
            };
            if is_amiss(0) || is_amiss(1) {
                return None;
            }
            if one.is_soft() || two.is_soft() {
                let side = usize::from(one.is_soft());
                let (rb, radius) = (
                    parents(context.bodies, colliders)[side],
                    lookout[[a, b][side]].radius,
                );
                let speed = rb.linvel().length() + rb.angvel().length() * radius;
                // A runaway's speed is infinite until the step ends, and `dt` may be 0.
                let travel = (speed * dt).max(0.0);
                let are_both = one.is_soft() && two.is_soft();
                soft::expect_travel(if are_both { 0.0 } else { travel });
                return Some(SolverFlags::default());
            }
        }
        if dt > 0.0 && lookout.must_foresee(a, b) {
            self.foresee(parents(context.bodies, colliders), colliders);
        }
        if lookout[a].is_locked || lookout[b].is_locked {
            self.note_locks(colliders);
        }
        Some(SolverFlags::default())
    }

    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let (bodies, lookout, dt) = (self.bodies, self.lookout, self.dt);
        let colliders = [context.collider1, context.collider2].map(|c| &context.colliders[c]);
        let set = context.bodies;
        let Some(patch) = context
            .rigid_mut()
            .filter(|patch| !patch.solver_contacts.is_empty())
        else {
            return;
        };
        let tags = colliders.map(Tag::of);
        let [one, two] = tags.map(|tag| &lookout[tag.slot]);
        let slots = tags.map(|tag| tag.slot);
        let is_soft = tags.iter().any(|tag| tag.is_soft());
        if is_soft {
            soft::restore(patch, colliders.iter().map(|one| one.contact_skin()).sum());
        } else if (one.is_choosy || two.is_choosy)
            && slots.iter().any(|slot| bodies[*slot].link.is_some())
        {
            let (way, ends) = ([*patch.normal, Vector::ZERO], slots.map(Some));
            (patch.solver_contacts)
                .retain(|contact| has_lever((bodies, set), ends, contact.anchor1, way));
            if patch.solver_contacts.is_empty() {
                return;
            }
        }
        if one.has_odd_material || two.has_odd_material || is_soft {
            let (rbs @ [rb1, rb2], normal) = (parents(set, colliders), *patch.normal);
            let is_held = patch.manifold.points.iter().any(|p| p.data.impulse > 0.0);
            let lets_pass = |(side, outward): (usize, Vector)| {
                let (wall, guest) = ((tags[side], rbs[side].rotation()), tags[1 - side].id);
                !wall.0.is_soft()
                    && (lookout.one_way).lets_pass(bodies, wall, guest, outward, is_held)
            };
            if [(0, normal), (1, -normal)].into_iter().any(lets_pass) {
                return patch.solver_contacts.clear();
            }
            let [a, b] =
                tags.map(|tag| &bodies[tag.slot].parts[tag.part_index() as usize].material);
            let running = a.surface_velocity(rb1.rotation(), normal)
                - b.surface_velocity(rb2.rotation(), normal);
            let mut slips = false;
            for contact in patch.solver_contacts.iter_mut() {
                let point = contact.anchor1;
                let relative =
                    rb2.velocity_at_point(point) - rb1.velocity_at_point(point) - running;
                slips |= relative.reject_from_normalized(normal).length() > SLIP_SPEED;
                contact.tangent_velocity += running;
            }
            *patch.friction =
                a.friction_with(b, |m| if slips { m.friction } else { m.static_friction });
            if is_soft && (a.is_running() || b.is_running()) {
                *patch.friction = 0.0;
            }
            *patch.restitution = a.restitution_with(b);
        }
        if dt == 0.0 || is_soft {
            return;
        }
        let (rbs, restitution) = (parents(set, colliders), *patch.restitution);
        if restitution > 0.0 || lookout.must_foresee(tags[0].slot, tags[1].slot) {
            self.respond(patch, rbs, colliders);
        }
        if lookout.row_speed > 0.0 && restitution > BOUNCY {
            let_blow_finish(patch, rbs, lookout.row_speed, dt);
        }
        for (side, (table, load)) in [(one, two), (two, one)].into_iter().enumerate() {
            if table.may_carry && table.radius > 1.5 * load.radius {
                carry_round(patch, rbs, side, dt);
            }
        }
        if one.is_braced || two.is_braced {
            let spring = self.springs[usize::from(rbs.iter().any(|rb| rb.is_fixed()))];
            brace(patch, rbs, spring, (dt, self.substeps_of(rbs)));
        }
    }
}

/// The solver gives a load the velocity that its turntable has at the start of the step, and so sends
/// it off along a tangent. That at the middle keeps it on its circle.
fn carry_round(patch: &mut ModifiableManifold, rbs: [&RigidBody; 2], side: usize, dt: f32) {
    let (table, load) = (rbs[side], rbs[1 - side]);
    let change = table.angvel().cross(load.linvel() - table.linvel()) * (dt / 2.0);
    let change = change.reject_from_normalized(*patch.normal) * if side == 0 { 1.0 } else { -1.0 };
    (patch.solver_contacts.iter_mut()).for_each(|contact| contact.tangent_velocity += change);
}

fn parents<'a>(set: &'a RigidBodySet, colliders: [&Collider; 2]) -> [&'a RigidBody; 2] {
    colliders.map(|collider| &set[collider.parent().expect("every collider has a body")])
}
