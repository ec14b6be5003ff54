//! Rolling and spinning friction, which the engine lacks: an angular impulse after each step.

use rapier3d::prelude::*;

use crate::assembly::Tag;
use crate::body::Slot;
use crate::commands::Wrench;
use crate::world::World;

/// The most that one contact may resist, in N·m·s.
struct Resistance {
    slots: [Slot; 2],
    normal: Vector,
    rolling: f32,
    spinning: f32,
}

impl World {
    pub(crate) fn resist_turning(&mut self) {
        let mut found = Vec::new();
        for &id in &self.rolling {
            let body = &self.bodies[self.bodies.slot(id)];
            if self.engine.bodies[body.handle].is_sleeping() && body.is_dynamic() {
                continue;
            }
            for part in body
                .parts
                .iter()
                .filter(|part| part.material.resists_turning())
            {
                for pair in self.engine.narrow_phase.contact_pairs_with(part.handle) {
                    self.find_resistances(pair, part.handle, &mut found);
                }
            }
        }
        for resistance in found {
            let [a, b] = resistance.slots;
            let spin = |world: &Self| world.rb(b).angvel() - world.rb(a).angvel();
            let rolling = spin(self).reject_from_normalized(resistance.normal);
            self.brake([a, b], rolling, resistance.rolling);
            let spinning = spin(self).project_onto_normalized(resistance.normal);
            self.brake([a, b], spinning, resistance.spinning);
        }
    }

    fn find_resistances(
        &self,
        pair: &ContactPair,
        via: ColliderHandle,
        found: &mut Vec<Resistance>,
    ) {
        if !pair.has_any_active_contact() {
            return;
        }
        let tags = [pair.collider1, pair.collider2].map(|c| Tag::of(&self.engine.colliders[c]));
        let [a, b] = tags.map(|tag| &self.bodies[tag.slot].parts[tag.part as usize].material);
        let slots = tags.map(|tag| tag.slot);
        let moving = slots.map(|slot| self.bodies[slot].is_dynamic() && self.tracks.moved(slot));
        let seen_from_the_other_side = via == pair.collider2 && a.resists_turning();
        if seen_from_the_other_side || moving == [false, false] {
            return;
        }
        for manifold in pair.solver_manifolds() {
            // The lever is the distance from the contact to the nearer moving centre of mass.
            let mut leverage = 0.0;
            for contact in &manifold.data.solver_contacts {
                let point = &manifold.points[contact.contact_indices()[0] as usize].data;
                let arms = [point.solver_dp1, point.solver_dp2].into_iter().zip(moving);
                let arms = arms
                    .filter(|(_, moves)| *moves)
                    .map(|(arm, _)| arm.length());
                leverage += point.impulse * arms.fold(f32::MAX, f32::min);
            }
            found.push(Resistance {
                slots,
                normal: manifold.data.normal,
                rolling: leverage * a.friction_with(b, |m| m.rolling_friction),
                spinning: leverage * a.friction_with(b, |m| m.spinning_friction),
            });
        }
    }

    /// Slows the second body's `spin` relative to the first, by an impulse of at most `most`.
    fn brake(&mut self, slots: [Slot; 2], spin: Vector, most: f32) {
        let (axis, rate) = spin.normalize_and_length();
        let mobility = slots.map(|slot| {
            axis.dot(self.rb(slot).mass_properties().effective_world_inv_inertia * axis)
        });
        let impulse = most.min(rate / (mobility[0] + mobility[1]));
        for ((slot, mobility), sign) in slots.into_iter().zip(mobility).zip([1.0, -1.0]) {
            if mobility > 0.0 && impulse > 0.0 {
                let (force, torque) = (Vector::ZERO, axis * impulse * sign);
                self.set_velocity(slot, self.kicked(slot, Wrench { force, torque }), false);
            }
        }
    }
}
