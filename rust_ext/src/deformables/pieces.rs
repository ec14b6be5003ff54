//! A deformable in the engine: a soft body for each set of its parts that lie near each other.
//!
//! The engine looks for contacts as far as a body's fastest node travels, so a scrap that falls
//! away must be a body of its own.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::deformable::Deformable;
use super::tissue::{Fabric, groups, unite};
use crate::Id;
use crate::core::Core;
use crate::core::assembly::Tag;
use crate::core::body::{BARE, Fitted, Slot};

/// A straight rope or a flat cloth would stand on its end like a rod. Its nodes start this share
/// of an edge out of line.
const CROOKED: f32 = 2e-4;
/// At so many edges in a step, a node has run away.
const FASTEST: f32 = 1e5;
/// More parts than this stay in one body, as telling them apart takes the square of that.
const MOST_PIECES: usize = 256;

#[derive(Serialize, Deserialize)]
pub struct Piece {
    pub handle: SoftBodyHandle,
    pub nodes: Vec<u32>,
    /// Whose each of the engine's attachments is.
    pub ties: Vec<Id>,
}

impl Deformable {
    pub(super) fn dismantle(&mut self, core: &mut Core, slot: Slot) {
        for piece in self.pieces.drain(..) {
            core.engine.remove_soft_body(piece.handle);
        }
        core.bodies[slot].parts.clear();
        core.tracks.touch(slot);
        (self.is_unbuilt, core.edited) = (true, true);
    }

    pub(super) fn build(&mut self, core: &mut Core, slot: Slot) {
        self.dismantle(core, slot);
        let (body, clusters) = (&mut core.bodies[slot], self.clusters());
        let builders = self
            .matter
            .builders(&self.tissue, &body.settings, &clusters);
        for (mut builder, nodes) in builders.into_iter().zip(clusters) {
            let collider = ColliderBuilder::ball(1.0)
                .collision_groups(self.matter.groups)
                .friction(self.matter.material.friction)
                .user_data(Tag::soft(body.id, slot).packed());
            (builder.collider_template, builder.user_data) = (Some(collider), BARE as u128);
            let handle = core.engine.insert_soft_body(builder);
            let mesh = core.engine.soft_bodies[handle].collision_mesh();
            body.parts.extend(mesh.map(|mesh| Fitted {
                handle: mesh.collider(),
                material: self.matter.material.clone(),
                volume: 0.0,
            }));
            let ties = Vec::new();
            self.pieces.push(Piece {
                handle,
                nodes,
                ties,
            });
        }
        core.set_care(slot, core.bodies[slot].care);
        self.write_thresholds(core, slot, false);
        if !std::mem::replace(&mut self.has_stepped, true) && self.tissue.fabric != Fabric::Solid {
            for (point, index) in self.positions.iter_mut().zip(1_u32..) {
                let bytes = index.wrapping_mul(index ^ 0x9e37_79b9).to_be_bytes();
                let way =
                    Vector::from_array([0, 1, 2].map(|at| f32::from(bytes[at]) / 255.0 - 0.5));
                *point += way * (CROOKED * self.tissue.spacing);
            }
        }
        (self.is_unbuilt, self.is_unwritten, self.is_untied) = (false, true, true);
    }

    /// The engine judges by the nodes' velocities, which in a stiff solid never quite end. One that
    /// `is_still` may sleep whatever they are.
    pub(super) fn write_thresholds(&self, core: &mut Core, slot: Slot, is_still: bool) {
        let given = *core.rb(slot).activation();
        let speed = given.normalized_linear_threshold * if is_still { 1e3 } else { 1.0 };
        for piece in &self.pieces {
            let root = core.engine.soft_bodies[piece.handle].root_body();
            if core.engine.bodies[root]
                .activation()
                .normalized_linear_threshold
                != speed
            {
                let own = core.engine.bodies[root].activation_mut();
                (own.normalized_linear_threshold, own.time_until_sleep) =
                    (speed, given.time_until_sleep);
                own.angular_threshold = given.angular_threshold;
            }
        }
    }

    /// The nodes of each set of parts whose bounds overlap.
    pub(super) fn clusters(&self) -> Vec<Vec<u32>> {
        let parts = self.tissue.components();
        let bounds = |nodes: &Vec<u32>| {
            let points = nodes.iter().map(|node| self.positions[*node as usize]);
            Aabb::from_points(points).loosened(self.tissue.spacing + self.matter.radius)
        };
        let bounds: Vec<Aabb> = parts.iter().map(bounds).collect();
        let mut leaders: Vec<u32> = (0..parts.len() as u32).collect();
        for (later, own) in bounds.iter().enumerate() {
            let is_near = |other: &usize| later >= MOST_PIECES || bounds[*other].intersects(own);
            for other in (0..later).filter(is_near).take(MOST_PIECES) {
                unite(&mut leaders, other as u32, later as u32);
            }
        }
        let nodes = |group: Vec<u32>| {
            group
                .iter()
                .flat_map(|at| &parts[*at as usize])
                .copied()
                .collect()
        };
        groups(leaders).into_iter().map(nodes).collect()
    }

    pub(super) fn write_motion(&mut self, core: &mut Core) {
        for piece in &self.pieces {
            (core.engine.soft_bodies).wake_up(piece.handle, &mut core.engine.bodies, true);
            let body = &mut core.engine.soft_bodies[piece.handle];
            for (index, node) in piece.nodes.iter().enumerate() {
                body.set_particle_position(index, self.positions[*node as usize]);
                body.set_particle_velocity(index, self.velocities[*node as usize]);
            }
        }
        self.is_unwritten = false;
    }

    /// They last until the next call, which may bring none. The velocities go with them.
    pub(super) fn write_forces(&self, core: &mut Core, forces: &[Vector]) {
        for piece in &self.pieces {
            let body = &mut core.engine.soft_bodies[piece.handle];
            body.reset_forces(false);
            for (index, node) in piece.nodes.iter().enumerate().take(forces.len()) {
                let (node, own) = (*node as usize, body.particles()[index]);
                body.add_particle_force(index, forces[node], false);
                // Setting the velocity would keep it from sleeping.
                let impulse = (self.velocities[node] - own.velocity()) * own.mass();
                body.apply_particle_impulse(index, impulse, false);
            }
        }
    }

    /// Whether the coming step leaves its speeds within what the engine can hold.
    pub(super) fn can_bear(&self, core: &Core, forces: &[Vector]) -> bool {
        let gains =
            (forces.iter().zip(self.masses())).map(|(force, mass)| *force * (core.dt() / mass));
        let fastest = Vector::splat(FASTEST * self.tissue.spacing / core.dt());
        (self.velocities.iter().copied().chain(gains)).all(|own| own.abs().cmplt(fastest).all())
    }

    /// Takes the engine's result, unless that has run away.
    pub(super) fn read_motion(&mut self, core: &Core) -> bool {
        let (fastest, farthest) = (core.bearable_speed(), Core::RUNAWAY);
        let bodies = self
            .pieces
            .iter()
            .map(|own| (own, &core.engine.soft_bodies[own.handle]));
        let is_sane = |one: &SoftBodyParticle| {
            one.velocity().abs().cmplt(Vector::splat(fastest)).all()
                && one.position().abs().cmplt(Vector::splat(farthest)).all()
        };
        if !(bodies.clone())
            .all(|(_, body)| body.is_enabled() && body.particles().iter().all(is_sane))
        {
            return false;
        }
        for (piece, body) in bodies {
            for (node, particle) in piece.nodes.iter().zip(body.particles()) {
                self.positions[*node as usize] = particle.position();
                self.velocities[*node as usize] = particle.velocity();
            }
        }
        self.is_shown = false;
        true
    }

    pub(super) fn roots<'a>(&'a self, core: &'a Core) -> impl Iterator<Item = RigidBodyHandle> {
        (self.pieces.iter()).map(|piece| core.engine.soft_bodies[piece.handle].root_body())
    }

    /// The engine does not save what it remembers of overlaps and tangles. A run that is to equal
    /// its restored twin must do without.
    pub(super) fn forget_unsaved(&self, core: &mut Core, slot: Slot) {
        let is_crossed = |contacts: &SoftPairContacts| {
            (contacts.vertex_passes.iter()).any(|pass| !pass.cross_pairs.is_empty())
                || contacts.edges.as_ref().is_some_and(|edges| edges.crossed)
        };
        if self.tissue.fabric == Fabric::Solid
            || (core.all_pairs_of(slot)).any(|(pair, ..)| pair.soft().is_some_and(is_crossed))
        {
            for piece in &self.pieces {
                let body = &mut core.engine.soft_bodies[piece.handle];
                let bytes = bincode::serialize(body).expect("a soft body can be serialized");
                *body = bincode::deserialize(&bytes).expect("it was just written");
            }
        }
    }
}
