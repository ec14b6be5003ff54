//! Takes a deformable along with a body that jumps. Left behind, it would be snatched across the gap
//! in one substep.

use std::collections::{BTreeMap, BTreeSet};

use rapier3d::glamx::Vec4;
use rapier3d::prelude::*;

use super::Deformables;
use super::deformable::Deformable;
use super::ties::Tie;
use crate::Id;
use crate::core::Core;
use crate::core::body::Slot;

/// A node's distance from an attachment is judged by at most this many of its particles.
const SAMPLES: usize = 16;

/// The bodies that push on the deformable.
fn supports(core: &Core, slot: Slot) -> impl Iterator<Item = Slot> {
    let pairs = core
        .all_pairs_of(slot)
        .filter(|pair| pair.0.soft().is_none());
    (pairs.filter(|pair| pair.0.total_impulse_magnitude() > 0.0)).map(|pair| pair.2.slot)
}

impl Deformables {
    /// Moves each loose one that rests only on bodies which are about to jump so, if a ball in its
    /// middle finds the way there clear.
    pub fn ride(
        &mut self,
        core: &Core,
        jumps: &BTreeMap<Slot, Pose>,
        is_clear: impl Fn(&Ball, Vector, Vector) -> bool,
    ) {
        let acting = self.ties.values().filter(|tie| tie.acts(core));
        let held: BTreeSet<Id> = acting.map(|tie| tie.deformable).collect();
        for (id, own) in self.all.iter_mut().filter(|one| !held.contains(one.0)) {
            let below = supports(core, core.bodies.slot(*id)).map(|other| jumps.get(&other));
            let Some(jump) = below.reduce(Option::and).flatten() else {
                continue;
            };
            let bounds = Aabb::from_points(own.positions.iter().copied());
            let ball = Ball::new(bounds.half_extents().min_element().max(own.matter.radius));
            if is_clear(&ball, bounds.center(), jump * bounds.center()) {
                (own.positions.iter_mut()).for_each(|point| *point = jump * *point);
                (own.velocities.iter_mut()).for_each(|own| *own = jump.rotation * *own);
                (own.is_unwritten, own.is_shown) = (true, false);
            }
        }
    }
}

impl Deformable {
    /// Brings the tied nodes to their anchors, and the others as far as the ties near them. If one
    /// body holds it all, it turns with that. Scraps that nothing holds stay where they are.
    pub(super) fn catch_up(&mut self, core: &Core, slot: Slot, ties: &[&Tie]) {
        let node = |particle: u32| self.tissue.nodes[particle as usize] as usize;
        let mut is_tied = vec![false; self.positions.len()];
        (ties.iter().flat_map(|tie| &tie.holds)).for_each(|hold| is_tied[node(hold.0)] = true);
        let is_held = |nodes: &Vec<u32>| nodes.iter().any(|at| is_tied[*at as usize]);
        let held = self.tissue.components().into_iter().filter(is_held);

        let (first, down) = (ties[0], core.engine.gravity.normalize_or_zero());
        let has_one_holder = ties.iter().all(|tie| tie.body == first.body);
        let (particle, anchor) = first.anchors(core).next().expect("a tied particle");
        let pivot = self.positions[node(particle)];
        // What lies on the ground, and stays near, must not be swung or lowered into that.
        let size = Aabb::from_points(self.positions.iter().copied())
            .extents()
            .length();
        let stays_on_ground = anchor.distance(pivot) < size
            && supports(core, slot).any(|other| Some(core.bodies[other].id) != first.body);
        let turn = first.holder_rotation(core) * first.rotation.inverse();
        let turn = match has_one_holder && !self.is_placed {
            true if stays_on_ground => Vec4::from((down * turn.xyz().dot(down), turn.w)),
            true => turn.into(),
            false => Vec4::W,
        };
        let turn = Rotation::from_vec4(turn.normalize_or(Vec4::W));
        let turned = |point: Vector| pivot + turn * (point - pivot);
        let lead = |tie: &&Tie| {
            let gaps = (tie.anchors(core))
                .map(|(particle, anchor)| anchor - turned(self.positions[node(particle)]));
            let samples = tie.holds.iter().step_by(tie.holds.len().div_ceil(SAMPLES));
            let places = samples.map(|hold| self.tissue.rest[node(hold.0)]);
            let gap = gaps.sum::<Vector>() / tie.holds.len() as f32;
            (gap, places.collect::<Vec<_>>())
        };
        let leaders = if has_one_holder { &ties[..1] } else { ties };
        let leads: Vec<_> = leaders.iter().map(lead).collect();
        for at in held.flatten().map(|at| at as usize) {
            let (mut way, mut total) = (Vector::ZERO, 0.0);
            for (gap, places) in &leads {
                let distances = places.iter().map(|one| one.distance(self.tissue.rest[at]));
                let weight =
                    1.0 / (distances.fold(f32::MAX, f32::min) / self.tissue.spacing + 1e-4);
                (way, total) = (way + gap * weight, total + weight);
            }
            let drop = way.dot(down).max(0.0) * f32::from(stays_on_ground && !is_tied[at]);
            self.positions[at] = turned(self.positions[at]) + (way - down * drop) / total;
        }
        (self.is_unwritten, self.is_shown) = (true, false);
    }
}
