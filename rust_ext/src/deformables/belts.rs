//! The engine's soft contacts know no running surface. So on a belt they have no friction, and we
//! rub the nodes after each step.

use std::collections::BTreeMap;

use rapier3d::prelude::*;

use super::deformable::Deformable;
use crate::core::Core;
use crate::core::body::Slot;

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
        for (node, (_, velocity, normal)) in grips {
            let (own, share) = (
                &mut self.velocities[node as usize],
                self.tissue.shares[node as usize],
            );
            let slip = (velocity - *own).reject_from_normalized(normal);
            *own += slip.clamp_length_max(mean / (share * self.matter.mass));
            self.is_unwritten = true;
        }
    }
}
