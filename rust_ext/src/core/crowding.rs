//! Finds bodies that were put into one another by the hundred, before the engine makes a contact of
//! 4 KB for each pair.

use rapier3d::parry::partitioning::Bvh;
use rapier3d::prelude::*;
use rustc_hash::FxHashMap;

use super::Core;
use super::assembly::{Tag, offset_of};
use crate::Id;

/// The most pairs that new or moved colliders may have among themselves: in all, and for each.
const PAIRS: usize = 150_000;
const PAIRS_EACH: usize = 40;
/// A pair that cannot collide is only listed for a moment, in this many times less room.
const IDLE: usize = 200;
/// For each pair in one cell of a grid that is as fine as the shapes, about so many may overlap.
const NEIGHBOURS: usize = 30;

impl Core {
    /// One of the bodies, if there are too many such pairs.
    pub fn find_crowd(&self) -> Option<Id> {
        let displaced = self.index.displaced();
        if displaced.len() * displaced.len() < PAIRS {
            return None;
        }
        let mut all = Vec::with_capacity(displaced.len());
        for slot in displaced.iter().filter_map(|id| self.bodies.find(*id)) {
            let body = &self.bodies[slot];
            for collider in body
                .parts
                .iter()
                .filter(|_| body.is_free())
                .map(|part| self.collider(part))
            {
                let offset = offset_of(collider);
                let pose = self.tracks.current(slot) * offset;
                all.push((collider, collider.shape().compute_aabb(&pose)));
            }
        }
        let most = PAIRS + PAIRS_EACH * all.len();
        if NEIGHBOURS * pairs_in_cells(all.iter().map(|one| one.1)) < most {
            return None;
        }
        let tree = Bvh::from_iter(Default::default(), all.iter().map(|one| one.1).enumerate());
        let (mut room, mut worst) = (0, (0, 0));
        for (collider, bounds) in &all {
            let (tag, groups) = (Tag::of(collider), collider.collision_groups());
            let room_of = |leaf: u32| {
                let other = all[leaf as usize].0;
                let meets = Tag::of(other).id != tag.id && other.collision_groups().test(groups);
                if meets { IDLE } else { 1 }
            };
            let own: usize = tree.intersect_aabb(bounds).map(room_of).sum();
            (room, worst) = (room + own, worst.max((own, tag.id)));
            if room > 2 * IDLE * most {
                return Some(worst.1);
            }
        }
        None
    }
}

fn pairs_in_cells(all: impl Iterator<Item = Aabb>) -> usize {
    let (mut cells, mut pairs) = (FxHashMap::default(), 0);
    for bounds in all {
        // The exponent alone, which is the power of two below its size.
        let size = bounds.extents().max_element().to_bits() & 0x7f80_0000;
        let cell = (bounds.center() / f32::from_bits(size)).floor().as_ivec3();
        let count = cells.entry((size, cell.to_array())).or_insert(0);
        pairs += *count;
        *count += 1;
    }
    pairs
}
