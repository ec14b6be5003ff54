//! Keeps a crowd's coming and going from taking the square of its size.
//!
//! For each new pair, the engine searches all pairs of the collider with the lower index. So wide
//! colliders are seated above the crowd, with room below them. For each pair that ends, it searches
//! those of both. So when many are about to leave a floor, it is seated anew, which ends them all.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::Core;
use super::assembly::{Tag, offset_of};
use super::body::Slot;
use crate::Id;

/// Fewer bodies than this are quick to pair with a floor, and to part from it.
const CROWD: usize = 500;
/// A floor has room for this many of the crowd's bodies, side by side.
const ROOM: f32 = 100.0;
const MOST_FLOORS: usize = 64;
/// From this speed on, in m/s, a body is clear of a floor's bounds within a few steps.
const LEAVING: f32 = 1.0;

#[derive(Default, Serialize, Deserialize)]
pub struct Floors {
    /// Each by its body and its part.
    all: Vec<(Id, usize)>,
    /// The lowest index that one of them has.
    seat: u32,
    /// How many moving colliders have come in above that, and how many bodies went since the last step.
    above: usize,
    removed: usize,
}

impl Core {
    pub(super) fn note_arrival(&mut self, slot: Slot, handle: ColliderHandle) {
        let is_above = handle.into_raw_parts().0 >= self.floors.seat;
        self.floors.above += usize::from(is_above && self.bodies[slot].is_dynamic());
    }

    pub(super) fn note_removal(&mut self) {
        self.floors.removed += 1;
        if self.floors.removed == CROWD {
            // The engine takes them out in this order, so the rest find the floors gone.
            self.reseat(&self.floors.all.clone());
        }
    }

    /// Before each step.
    pub fn seat_floors(&mut self) {
        (self.newcomers, self.floors.removed) = (0, 0);
        if self.floors.above >= CROWD {
            let highest = self
                .engine
                .colliders
                .iter()
                .last()
                .map_or(0, |one| one.0.into_raw_parts().0);
            // A crowd that grows bit by bit gets room to go on.
            let room = if self.floors.seat == 0 {
                0
            } else {
                highest / 2
            };
            self.floors = Floors {
                all: self.find_floors(),
                seat: highest + room + 1,
                ..Floors::default()
            };
            self.reseat(&self.floors.all.clone());
        }
    }

    /// Before each step, in which the `fast` bodies move far.
    pub fn clear_floors(&mut self, fast: &[Slot]) {
        if fast.len() + self.index.displaced().len() >= CROWD {
            let mut deserted = self.floors.all.clone();
            deserted.retain(|floor| {
                self.floor(*floor)
                    .is_some_and(|handle| self.is_deserted(handle))
            });
            self.reseat(&deserted);
        }
    }

    fn floor(&self, (id, part): (Id, usize)) -> Option<ColliderHandle> {
        Some(self.bodies[self.bodies.find(id)?].parts.get(part)?.handle)
    }

    fn bounds_of(&self, collider: &Collider) -> Aabb {
        let offset = offset_of(collider);
        (collider.shape()).compute_aabb(&(self.tracks.current(Tag::of(collider).slot) * offset))
    }

    /// The widest colliders that are not dynamic.
    fn find_floors(&self) -> Vec<(Id, usize)> {
        let area = |collider: &Collider| {
            let size = collider.shape().compute_local_aabb().extents();
            (size * Vector::new(size.y, size.z, size.x)).max_element()
        };
        let (mut least, mut wide) = (f32::MAX, Vec::new());
        for (_, collider) in self.engine.colliders.iter() {
            let tag = Tag::of(collider);
            match self.bodies[tag.slot].is_dynamic() {
                _ if tag.is_soft() => {}
                true => least = least.min(area(collider)),
                false => wide.push((area(collider), (tag.id, tag.part as usize))),
            }
        }
        wide.retain(|one| one.0 > ROOM * least || one.0.is_nan());
        wide.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()).then(a.1.cmp(&b.1)));
        wide.into_iter()
            .take(MOST_FLOORS)
            .map(|one| one.1)
            .collect()
    }

    /// Whether a crowd, and a good share of its pairs, has been moved off it or is flying away.
    fn is_deserted(&self, handle: ColliderHandle) -> bool {
        let pairs = || self.engine.narrow_phase.contact_pairs_with(handle);
        let (count, floor) = (
            pairs().count(),
            self.bounds_of(&self.engine.colliders[handle]),
        );
        let leaves = |pair: &&ContactPair| {
            let other = if pair.collider1 == handle {
                pair.collider2
            } else {
                pair.collider1
            };
            self.engine.colliders.get(other).is_some_and(|collider| {
                let (tag, bounds) = (Tag::of(collider), self.bounds_of(collider));
                let velocity = self.rb(tag.slot).linvel();
                let gap = |at: Vector| at.clamp(floor.mins, floor.maxs).distance(at);
                let gain = gap(bounds.center() + velocity * self.dt) - gap(bounds.center());
                gain > LEAVING * self.dt
                    || !bounds
                        .loosened(bounds.half_extents().max_element())
                        .intersects(&floor)
                        && gain >= 0.0
            })
        };
        count >= CROWD && pairs().filter(leaves).count() >= CROWD.max(count / 4)
    }

    /// Replaces the floors' colliders with copies at or above the seat. Whoever sleeps, sleeps on.
    fn reseat(&mut self, floors: &[(Id, usize)]) {
        let mut spare = Vec::new();
        let filler = ColliderBuilder::ball(1.0).enabled(false).build();
        for &(id, part) in floors {
            let Some(old) = self.floor((id, part)) else {
                continue;
            };
            // The engine gives out the index that was freed last, or else the lowest.
            loop {
                let handle = self.engine.colliders.insert(filler.clone());
                if handle.into_raw_parts().0 >= self.floors.seat {
                    self.engine.remove_collider(handle);
                    break;
                }
                spare.push(handle);
            }
            let slot = self.bodies.slot(id);
            let collider = self.loose_copy(&self.bodies[slot].parts[part]);
            self.bodies[slot].parts[part].handle = self.attach(slot, collider);
            self.engine.remove_collider(old);
            self.displace(slot);
            self.edited = true;
        }
        for handle in spare.into_iter().rev() {
            self.engine.remove_collider(handle);
        }
        let sleepers = self.bodies.iter().filter(|(slot, body)| {
            !floors.is_empty() && body.is_free() && self.rb(*slot).is_sleeping()
        });
        let sleepers: Vec<Id> = sleepers.map(|(_, body)| body.id).collect();
        self.keep_asleep.extend(sleepers);
    }
}
