//! One view over the engine's broad phase, our overlay and the triggers.

use std::cell::Cell;
use std::sync::Arc;

use rapier3d::glamx::DMat3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::{Bvh, BvhNode};
use rapier3d::prelude::*;
use rustc_hash::FxHashSet;

use super::tree::Tree;
use super::{Hit, Probe};
use crate::Id;
use crate::core::assembly::Tag;

/// One collider of a body or trigger, in world space.
pub struct Piece<'a> {
    pub id: Id,
    pub part: u32,
    pub shape: &'a dyn Shape,
    pub pose: &'a Pose,
    pub groups: InteractionGroups,
    pub stretch: Option<&'a DMat3>,
}

#[derive(Default)]
pub struct Filter {
    pub groups: Option<InteractionGroups>,
    /// Sorted.
    pub excluded: Vec<Id>,
    pub triggers: bool,
    pub deformables: bool,
    /// What to search in place of the bodies' colliders.
    pub meshes: Option<Arc<Tree>>,
}

pub struct Scene<'a> {
    pub(super) live: &'a Bvh,
    pub(super) colliders: &'a ColliderSet,
    pub(super) overlay: &'a Tree,
    pub(super) triggers: Option<&'a Tree>,
    pub(super) deformables: Option<&'a Tree>,
    pub(super) filter: &'a Filter,
}

impl<'a> Scene<'a> {
    /// The nearest hit within `reach`. A tie goes to the lower id, whatever shape the trees have.
    pub fn first(&self, probe: &impl Probe, reach: f32) -> Option<Hit> {
        let (best, reach) = (Cell::new(None::<Hit>), Cell::new(reach));
        let visit = |piece: Option<Piece>| {
            let hit = piece.and_then(|piece| probe.test(&piece, reach.get()));
            let better = |hit: &Hit| best.get().is_none_or(|best| order(hit, &best).is_lt());
            if let Some(hit) = hit.filter(better) {
                best.set(Some(hit));
                reach.set(hit.distance);
            }
        };
        for (bvh, tree) in self.trees() {
            // We keep the best ourselves. The traversal skips what lies beyond it, but not a tie.
            let beyond = || reach.get().next_up().min(f32::MAX);
            bvh.find_best(
                beyond(),
                |node, _| probe.bound(&node.aabb(), reach.get()),
                |leaf, _| {
                    visit(self.piece(tree, leaf));
                    Some(beyond())
                },
            );
            tree.iter()
                .flat_map(|tree| &tree.endless)
                .for_each(|leaf| visit(self.piece(tree, *leaf)));
        }
        best.get()
    }

    /// One hit for each piece within `reach`, nearest first.
    pub fn all(&self, probe: &impl Probe, reach: f32) -> Vec<Hit> {
        let mut hits = Vec::new();
        self.each(
            |node| probe.bound(&node.aabb(), reach) < f32::MAX,
            |piece| hits.extend(probe.test(piece, reach)),
        );
        hits.sort_unstable_by(order);
        if self.deformables.is_some() {
            let mut seen = FxHashSet::default();
            hits.retain(|hit| seen.insert((hit.id, hit.part)));
        }
        hits
    }

    /// Visits the pieces that may reach into `bounds`, in no particular order.
    pub fn near(&self, bounds: &Aabb, visit: impl FnMut(&Piece<'a>)) {
        self.each(|node| node.aabb().intersects(bounds), visit);
    }

    fn each(&self, enters: impl Fn(&BvhNode) -> bool, mut visit: impl FnMut(&Piece<'a>)) {
        for (bvh, tree) in self.trees() {
            let endless = tree.iter().flat_map(|tree| tree.endless.iter().copied());
            for leaf in bvh.leaves(&enters).chain(endless) {
                if let Some(piece) = self.piece(tree, leaf) {
                    visit(&piece);
                }
            }
        }
    }

    fn trees(&self) -> impl Iterator<Item = (&'a Bvh, Option<&'a Tree>)> {
        let ours = [Some(self.overlay), self.triggers, self.deformables]
            .into_iter()
            .flatten();
        std::iter::once((self.live, None)).chain(ours.map(|tree| (&tree.bvh, Some(tree))))
    }

    fn piece(&self, tree: Option<&'a Tree>, leaf: u32) -> Option<Piece<'a>> {
        let piece = match tree {
            Some(tree) => tree.piece(leaf)?,
            None => {
                let (collider, _) = self.colliders.get_unknown_gen(leaf)?;
                let tag @ Tag { id, part, .. } = Tag::of(collider);
                if self.overlay.has(id) || tag.is_soft() {
                    return None;
                }
                let (shape, pose) = (collider.shape(), collider.position());
                Piece {
                    id,
                    part,
                    shape,
                    pose,
                    groups: collider.collision_groups(),
                    stretch: None,
                }
            }
        };
        let allowed = self
            .filter
            .groups
            .is_none_or(|groups| groups.test(piece.groups));
        (allowed && self.filter.excluded.binary_search(&piece.id).is_err()).then_some(piece)
    }
}

fn order(a: &Hit, b: &Hit) -> std::cmp::Ordering {
    a.distance
        .total_cmp(&b.distance)
        .then((a.id, a.part).cmp(&(b.id, b.part)))
}
