//! Takes a deformable along with a body that jumps. Left behind, it would be snatched across the gap
//! in one substep.

use std::collections::BTreeMap;

use rapier3d::prelude::*;

use super::Deformables;
use super::deformable::Deformable;
use super::ties::Tie;
use crate::core::Core;
use crate::core::body::Slot;

/// A node's distance from an attachment is judged by at most this many of its particles.
const SAMPLES: usize = 16;

impl Deformables {
    /// Moves each loose one that touches a body which is about to jump so.
    pub fn ride(&mut self, core: &mut Core, jumps: &BTreeMap<Slot, Pose>) {
        for (id, own) in &mut self.all {
            let slot = core.bodies.slot(*id);
            let jump = (core.all_pairs_of(slot)).find_map(|pair| jumps.get(&pair.2.slot));
            let is_held =
                || (self.ties.values()).any(|tie| tie.deformable == *id && tie.acts(core));
            if let Some(jump) = jump.filter(|_| !is_held()) {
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
    pub(super) fn catch_up(&mut self, core: &Core, ties: &[&Tie]) {
        let node = |particle: u32| self.tissue.nodes[particle as usize] as usize;
        let mut is_tied = vec![false; self.positions.len()];
        (ties.iter().flat_map(|tie| &tie.holds)).for_each(|hold| is_tied[node(hold.0)] = true);
        let is_held = |nodes: &Vec<u32>| nodes.iter().any(|at| is_tied[*at as usize]);
        let held = self.tissue.components().into_iter().filter(is_held);

        let Some(first) = ties.first() else { return };
        let has_one_holder = ties.iter().all(|tie| tie.body == first.body);
        let (pivot, turn) = match has_one_holder {
            true => (
                self.positions[node(first.holds[0].0)],
                (first.holder_rotation(core) * first.rotation.inverse()).normalize(),
            ),
            false => (Vector::ZERO, Rotation::IDENTITY),
        };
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
            self.positions[at] = turned(self.positions[at]) + way / total;
        }
        (self.is_unwritten, self.is_shown) = (true, false);
    }
}
