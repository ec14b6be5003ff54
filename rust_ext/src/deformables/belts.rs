//! The engine's soft contacts know no running surface. So on a belt they have no friction, and we
//! rub the nodes after each step. The steady part of that is a force in the next, or they would slide
//! down a slope a little in each.

use std::collections::BTreeMap;

use rapier3d::prelude::*;

use super::deformable::Deformable;
use crate::core::Core;
use crate::core::body::Slot;

/// The share of a step's rub that is added to the steady force.
const STEADY: f32 = 0.25;

fn push(manifold: &ContactManifold) -> f32 {
    manifold.points.iter().map(|point| point.data.impulse).sum()
}

impl Deformable {
    pub(super) fn rub_on_belts(&mut self, core: &Core, slot: Slot) {
        // The most that friction may give each node, its belt's velocity, and the normal there.
        let mut grips = BTreeMap::<u32, (f32, Vector, Vector)>::new();
        for (pair, _, other, is_first) in core.all_pairs_of(slot) {
            let belt = &core.bodies[other.slot].parts[other.part_index() as usize].material;
            if !belt.is_running() {
                continue;
            }
            let (collider, rb) = (
                [pair.collider2, pair.collider1][usize::from(is_first)],
                core.rb(other.slot),
            );
            let found = self.pieces.iter().find_map(|piece| {
                let body = &core.engine.soft_bodies[piece.handle];
                Some((piece, body, body.mesh_of(collider)?))
            });
            let Some((piece, body, mesh)) = found else {
                continue;
            };
            let friction = belt.friction_with(&self.matter.material, |own| own.friction);
            for one in pair.manifolds().iter().filter(|one| push(one) > 0.0) {
                let corners =
                    mesh.element([one.subshape2, one.subshape1][usize::from(is_first)] as usize);
                let grip = friction * push(one) * core.pace.pieces as f32 / corners.len() as f32;
                let running = belt.surface_velocity(rb.rotation(), one.data.normal);
                for (indices, weights) in corners
                    .iter()
                    .map(|at| mesh.vertex_anchors(body, *at as usize))
                {
                    for (index, weight) in
                        indices.into_iter().zip(weights).filter(|one| one.1 > 0.0)
                    {
                        let node = piece.nodes[index as usize];
                        let velocity =
                            running + rb.velocity_at_point(self.positions[node as usize]);
                        grips
                            .entry(node)
                            .or_insert((0.0, velocity, one.data.normal))
                            .0 += grip * weight;
                    }
                }
            }
        }
        // What lies flat is borne at a few of its corners, which pass their grip on to the rest.
        let mean = grips.values().map(|grip| grip.0).sum::<f32>() / grips.len() as f32;
        let (earlier, dt) = (std::mem::take(&mut self.rubs), core.dt());
        for (node, (_, velocity, normal)) in grips {
            let own = &mut self.velocities[node as usize];
            let mass = self.tissue.shares[node as usize] * self.matter.mass;
            let held = earlier.get(&node).map_or(Vector::ZERO, |force| force * dt);
            let slip = (velocity - *own).reject_from_normalized(normal);
            let rub = (held + slip * mass).clamp_length_max(mean) - held;
            *own += rub / mass;
            self.rubs.insert(node, (held + rub * STEADY) / dt);
            self.is_unwritten = true;
        }
    }
}
