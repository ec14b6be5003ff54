//! Rolling and spinning friction, which the engine lacks.
//!
//! Each contact resists with an angular impulse that is worked out after the step. The next step
//! applies it again as a torque, and only the correction comes as a kick. With kicks alone, a ball
//! would creep down any slope.

use std::collections::{BTreeMap, BTreeSet};

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::core::assembly::Tag;
use crate::core::body::{Slot, Wrench};
use crate::core::{Change, Core};
use crate::feature::Feature;
use crate::outline::Lines;
use crate::rows::Row;

#[derive(Default, Serialize, Deserialize)]
pub struct Rolling {
    /// The bodies with rolling or spinning friction.
    members: BTreeSet<Id>,
    /// The angular impulse on the second body of each pair of parts, over the last step.
    grips: BTreeMap<[(Id, u32); 2], Vector>,
}

/// The most that one contact may resist, in N·m·s.
struct Resistance {
    tags: [Tag; 2],
    normal: Vector,
    rolling: f32,
    spinning: f32,
}

impl Rolling {
    pub fn hold_grips(&mut self, core: &mut Core) {
        for (pair, impulse) in &self.grips {
            for ((id, _), sign) in pair.iter().zip([-1.0, 1.0]) {
                if let Some(slot) = core.bodies.find(*id).filter(|s| core.bodies[*s].is_free()) {
                    core.add_load(slot, Wrench::torque(*impulse * sign / core.dt()));
                }
            }
        }
    }

    pub fn resist_turning(&mut self, core: &mut Core) {
        let held = std::mem::take(&mut self.grips);
        for resistance in self.resistances(core) {
            let key = resistance.tags.map(|tag| (tag.id, tag.part));
            let slots = resistance.tags.map(|tag| tag.slot);
            let held = held.get(&key).copied().unwrap_or_default();
            let wanted = held + impulse_to_stop(core, slots);
            let along = wanted.project_onto_normalized(resistance.normal);
            let impulse = along.clamp_length_max(resistance.spinning)
                + (wanted - along).clamp_length_max(resistance.rolling);
            for (slot, sign) in slots.into_iter().zip([-1.0, 1.0]) {
                if core.bodies[slot].is_free() && impulse != held {
                    let kick = Wrench::torque((impulse - held) * sign);
                    core.set_velocity(slot, core.kicked(slot, kick), false);
                }
            }
            self.grips.insert(key, impulse);
        }
    }

    fn resistances(&self, core: &Core) -> Vec<Resistance> {
        let mut found = Vec::new();
        for slot in self.members.iter().map(|id| core.bodies.slot(*id)) {
            let body = &core.bodies[slot];
            if body.is_dynamic() && !core.tracks.moved(slot) {
                continue;
            }
            for part in body.parts.iter().filter(|p| p.material.resists_turning()) {
                let pairs = core.engine.narrow_phase.contact_pairs_with(part.handle);
                let pairs = pairs.filter(|pair| pair.has_any_active_contact());
                found.extend(pairs.filter_map(|pair| resistance(core, pair, part.handle)));
            }
        }
        found
    }
}

fn resistance(core: &Core, pair: &ContactPair, via: ColliderHandle) -> Option<Resistance> {
    let tags = [pair.collider1, pair.collider2].map(|c| Tag::of(&core.engine.colliders[c]));
    if tags.iter().any(|tag| tag.is_soft()) {
        return None;
    }
    let [a, b] = tags.map(|tag| &core.bodies[tag.slot].parts[tag.part as usize].material);
    let moving = tags.map(|t| core.bodies[t.slot].is_dynamic() && core.tracks.moved(t.slot));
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
            leverage += point.impulse * core.pace.pieces as f32 * arms.fold(f32::MAX, f32::min);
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
fn impulse_to_stop(core: &Core, [a, b]: [Slot; 2]) -> Vector {
    let (a, b) = (core.rb(a), core.rb(b));
    let (axis, rate) = (a.angvel() - b.angvel()).normalize_and_length();
    let mobility = |rb: &RigidBody| rb.mass_properties().effective_world_inv_inertia * axis;
    let mobility = axis.dot(mobility(a) + mobility(b));
    if mobility > 0.0 {
        axis * (rate / mobility)
    } else {
        Vector::ZERO
    }
}

impl Feature for Rolling {
    fn react(&mut self, core: &mut Core, change: Change) {
        if let Change::Reconfigured(slot) = change {
            let body = &core.bodies[slot];
            let rolls = body.parts.iter().any(|p| p.material.resists_turning());
            match rolls && body.settings.enabled {
                true => self.members.insert(body.id),
                false => self.members.remove(&body.id),
            };
        }
    }

    fn forget(&mut self, core: &mut Core, slot: Slot) {
        self.members.remove(&core.bodies[slot].id);
    }

    fn write_rows(&self, _: &Core, _: &mut Vec<Row>) {}

    fn read_rows(&mut self, _: &mut Core, _: &[Row]) {}

    fn outline(&self, _: &Core, _: &mut Lines) {}
}
