//! Rolling and spinning friction, which the engine lacks.
//!
//! Each contact resists with an angular impulse that is worked out after the step. The next step
//! applies it again as a torque, and only the correction comes as a kick. With kicks alone, a ball
//! would creep down any slope.

use std::collections::BTreeMap;

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::assembly::Tag;
use crate::body::Slot;
use crate::commands::Wrench;
use crate::world::World;

/// The angular impulse on the second body of each pair of parts, over the last step.
#[derive(Default, Serialize, Deserialize)]
pub struct Grips(BTreeMap<[(Id, u32); 2], Vector>);

/// The most that one contact may resist, in N·m·s.
struct Resistance {
    tags: [Tag; 2],
    normal: Vector,
    rolling: f32,
    spinning: f32,
}

impl World {
    pub(crate) fn hold_grips(&mut self) {
        let grips = std::mem::take(&mut self.grips);
        for (pair, impulse) in &grips.0 {
            for ((id, _), sign) in pair.iter().zip([-1.0, 1.0]) {
                if let Some(slot) = self.bodies.find(*id).filter(|s| self.bodies[*s].is_free()) {
                    self.add_load(slot, Wrench::torque(*impulse * sign / self.dt()));
                }
            }
        }
        self.grips = grips;
    }

    pub(crate) fn resist_turning(&mut self) {
        let held = std::mem::take(&mut self.grips);
        for resistance in self.resistances() {
            let key = resistance.tags.map(|tag| (tag.id, tag.part));
            let slots = resistance.tags.map(|tag| tag.slot);
            let held = held.0.get(&key).copied().unwrap_or_default();
            let wanted = held + self.impulse_to_stop(slots);
            let along = wanted.project_onto_normalized(resistance.normal);
            let impulse = along.clamp_length_max(resistance.spinning)
                + (wanted - along).clamp_length_max(resistance.rolling);
            for (slot, sign) in slots.into_iter().zip([-1.0, 1.0]) {
                if self.bodies[slot].is_free() && impulse != held {
                    let kick = Wrench::torque((impulse - held) * sign);
                    self.set_velocity(slot, self.kicked(slot, kick), false);
                }
            }
            self.grips.0.insert(key, impulse);
        }
    }

    fn resistances(&self) -> Vec<Resistance> {
        let mut found = Vec::new();
        for slot in self.rolling.iter().map(|id| self.bodies.slot(*id)) {
            let body = &self.bodies[slot];
            if body.is_dynamic() && !self.tracks.moved(slot) {
                continue;
            }
            for part in body.parts.iter().filter(|p| p.material.resists_turning()) {
                let pairs = self.engine.narrow_phase.contact_pairs_with(part.handle);
                let pairs = pairs.filter(|pair| pair.has_any_active_contact());
                found.extend(pairs.filter_map(|pair| self.resistance(pair, part.handle)));
            }
        }
        found
    }

    fn resistance(&self, pair: &ContactPair, via: ColliderHandle) -> Option<Resistance> {
        let tags = [pair.collider1, pair.collider2].map(|c| Tag::of(&self.engine.colliders[c]));
        let [a, b] = tags.map(|tag| &self.bodies[tag.slot].parts[tag.part as usize].material);
        let moving = tags.map(|t| self.bodies[t.slot].is_dynamic() && self.tracks.moved(t.slot));
        let seen_from_the_other_side = via == pair.collider2 && a.resists_turning();
        if seen_from_the_other_side || moving == [false, false] {
            return None;
        }
        let (mut leverage, mut push) = (0.0, Vector::ZERO);
        for manifold in pair.solver_manifolds() {
            for contact in &manifold.data.solver_contacts {
                let point = &manifold.points[contact.contact_indices()[0] as usize].data;
                // The lever reaches from the contact to the nearer moving centre of mass.
                let arms = [point.solver_dp1, point.solver_dp2].into_iter().zip(moving);
                let arms = arms
                    .filter(|(_, moves)| *moves)
                    .map(|(arm, _)| arm.length());
                leverage += point.impulse * self.pieces as f32 * arms.fold(f32::MAX, f32::min);
                push += manifold.data.normal * point.impulse;
            }
        }
        Some(Resistance {
            tags,
            normal: push.try_normalize()?,
            rolling: leverage * a.friction_with(b, |m| m.rolling_friction),
            spinning: leverage * a.friction_with(b, |m| m.spinning_friction),
        })
    }

    /// The angular impulse on the second body that, with its opposite on the first, would stop
    /// their relative spin.
    fn impulse_to_stop(&self, [a, b]: [Slot; 2]) -> Vector {
        let (a, b) = (self.rb(a), self.rb(b));
        let (axis, rate) = (a.angvel() - b.angvel()).normalize_and_length();
        let mobility = |rb: &RigidBody| rb.mass_properties().effective_world_inv_inertia * axis;
        let mobility = axis.dot(mobility(a) + mobility(b));
        if mobility > 0.0 {
            axis * (rate / mobility)
        } else {
            Vector::ZERO
        }
    }
}
