//! A bounding-volume tree of shapes in which one owner's entries can be replaced cheaply.

use rapier3d::glamx::DMat3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::Bvh;
use rapier3d::prelude::*;
use rustc_hash::FxHashMap;

use super::scene::Piece;
use crate::Id;
use crate::core::assembly::Region;

pub struct Entry {
    pub id: Id,
    pub part: u32,
    pub shape: SharedShape,
    pub pose: Pose,
    pub groups: InteractionGroups,
    /// From the shape's own axes to those of the pose. Only rays heed it.
    pub stretch: Option<Box<DMat3>>,
}

#[derive(Default)]
pub struct Tree {
    pub bvh: Bvh,
    /// Planes, whose endless bounds would spoil the tree.
    pub endless: Vec<u32>,
    /// By leaf. Replaced ones stay as `None` until the next rebuild.
    entries: Vec<Option<Entry>>,
    owners: FxHashMap<Id, std::ops::Range<usize>>,
    /// How many of the entries the tree knows, and how many it was last built from.
    inserted: usize,
    built: usize,
}

impl Tree {
    pub fn is_empty(&self) -> bool {
        self.owners.is_empty()
    }

    pub fn has(&self, id: Id) -> bool {
        !self.owners.is_empty() && self.owners.contains_key(&id)
    }

    pub fn piece(&self, leaf: u32) -> Option<Piece<'_>> {
        let entry = self.entries[leaf as usize].as_ref()?;
        let Entry {
            id, part, groups, ..
        } = *entry;
        Some(Piece {
            id,
            part,
            shape: &*entry.shape,
            pose: &entry.pose,
            groups,
            stretch: entry.stretch.as_deref(),
        })
    }

    /// Replaces all of an owner's entries. Call `commit` before searching.
    pub fn set(&mut self, id: Id, entries: impl Iterator<Item = Entry>) {
        let start = self.entries.len();
        self.entries.extend(entries.map(Some));
        let old = self.owners.insert(id, start..self.entries.len());
        for leaf in old.unwrap_or_default() {
            self.entries[leaf] = None;
        }
    }

    pub fn remove(&mut self, id: Id) {
        for leaf in self.owners.remove(&id).unwrap_or_default() {
            self.entries[leaf] = None;
        }
    }

    /// Inserts new entries one by one, and rebuilds each time that their number has doubled.
    pub fn commit(&mut self) {
        if self.entries.len() > 2 * self.built + 8 {
            return self.rebuild();
        }
        for leaf in self.inserted..self.entries.len() {
            if let Some(bounds) = self.bounds(leaf) {
                self.bvh.insert(bounds, leaf as u32);
            }
        }
        self.inserted = self.entries.len();
    }

    fn rebuild(&mut self) {
        self.entries.retain(Option::is_some);
        self.owners.values_mut().for_each(|range| *range = 0..0);
        for (leaf, entry) in self.entries.iter().flatten().enumerate() {
            let range = self.owners.entry(entry.id).or_default();
            *range = if range.start == range.end {
                leaf
            } else {
                range.start
            }..leaf + 1;
        }
        self.endless.clear();
        (self.built, self.inserted) = (self.entries.len(), self.entries.len());
        let leaves = (0..self.built).filter_map(|leaf| Some((leaf, self.bounds(leaf)?)));
        let leaves: Vec<_> = leaves.collect();
        self.bvh = Bvh::new();
        if leaves.len() > 2 {
            self.bvh = Bvh::from_iter(Default::default(), leaves);
        } else {
            leaves
                .into_iter()
                .for_each(|(leaf, bounds)| self.bvh.insert(bounds, leaf as u32));
        }
    }

    /// The entry's bounds, or `None` if it is gone or has just been listed as endless.
    fn bounds(&mut self, leaf: usize) -> Option<Aabb> {
        let entry = self.entries[leaf].as_ref()?;
        if entry.shape.shape_type() == ShapeType::HalfSpace {
            self.endless.push(leaf as u32);
            return None;
        }
        let Some(stretch) = &entry.stretch else {
            return Some(entry.shape.compute_aabb(&entry.pose).loosened(0.01));
        };
        let corners = entry.shape.compute_local_aabb().vertices();
        let corners = corners.map(|corner| entry.pose * (**stretch * corner.as_dvec3()).as_vec3());
        Some(Aabb::from_points(corners).loosened(0.01))
    }
}

/// The entries for an owner's regions, with the owner `at` a pose.
pub fn entries(
    id: Id,
    at: Pose,
    regions: impl Iterator<Item = Region>,
) -> impl Iterator<Item = Entry> {
    regions.zip(0..).map(move |(region, part)| Entry {
        id,
        part,
        shape: region.shape,
        pose: at * region.pose,
        groups: region.groups,
        stretch: None,
    })
}
