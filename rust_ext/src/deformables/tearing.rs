//! Tears. An overloaded edge parts at one of its ends, which is split in two.
//!
//! We do this ourselves, as the engine would renumber the nodes and shatter a taut rope.

use std::collections::{BTreeMap, BTreeSet};

use rapier3d::prelude::*;

use super::deformable::Deformable;
use super::tissue::{Fabric, Split, Tissue, groups, unite};
use crate::core::Core;

/// A rope that has snapped is still taut for this many seconds.
const RECOIL: f32 = 0.1;

impl Tissue {
    /// Whether these, in turn, name nodes and elements that there are.
    pub fn can_take(&self, splits: &[Split]) -> bool {
        let mut trial = self.clone();
        splits.iter().all(|split| {
            let fan = trial
                .fans([split.0].into())
                .remove(&split.0)
                .unwrap_or_default();
            let (_, moved) = split;
            let fits = (1..fan.len()).contains(&moved.len())
                && moved.is_sorted_by(|a, b| a < b)
                && moved.iter().all(|element| fan.contains(element));
            fits.then(|| trial.split(split.clone())).is_some()
        })
    }

    /// Appends a copy of the node and of its particles. It is left to be weighed.
    pub(super) fn split(&mut self, (node, moved): Split) {
        let (copy, mut heirs) = (self.rest.len() as u32, BTreeMap::new());
        self.rest.push(self.rest[node as usize]);
        for &element in &moved {
            for corner in 0..3 {
                let particle = self.elements[element as usize][corner];
                if self.nodes[particle as usize] == node {
                    self.elements[element as usize][corner] =
                        *heirs.entry(particle).or_insert_with(|| {
                            self.nodes.push(copy);
                            self.origins.push(self.origins[particle as usize]);
                            self.nodes.len() as u32 - 1
                        });
                }
            }
        }
        let mut digest = crc32fast::Hasher::new_with_initial(self.digest);
        (moved.iter().chain([&node])).for_each(|number| digest.update(&number.to_le_bytes()));
        self.digest = digest.finalize();
        self.splits.push((node, moved));
    }

    /// The elements around each of these nodes.
    fn fans(&self, nodes: BTreeSet<u32>) -> BTreeMap<u32, Vec<u32>> {
        let mut fans = BTreeMap::<u32, Vec<u32>>::new();
        for (element, corners) in self.faces() {
            for node in corners.into_iter().filter(|node| nodes.contains(node)) {
                fans.entry(node).or_default().push(element as u32);
            }
        }
        fans
    }

    fn corners(&self, element: u32) -> [u32; 3] {
        self.elements[element as usize].map(|particle| self.nodes[particle as usize])
    }

    /// The elements of a node's fan that lie towards `other`, unless that is all or none.
    fn cut(&self, node: u32, other: u32, fan: &[u32]) -> Option<Split> {
        let way = |to: u32| self.rest[to as usize] - self.rest[node as usize];
        let goes = |element: &u32| {
            let corners = self.corners(*element);
            let ahead = corners.map(way).iter().sum::<Vector>().dot(way(other)) > 0.0;
            corners.contains(&other) || ahead && self.fabric == Fabric::Cloth
        };
        let moved: Vec<u32> = fan.iter().copied().filter(goes).collect();
        (1..fan.len())
            .contains(&moved.len())
            .then_some((node, moved))
    }

    /// One of the sets of a node's triangles that hang together by that node alone, if there are two.
    fn loose_flap(&self, node: u32, fan: &[u32]) -> Option<Split> {
        let mut leaders: Vec<u32> = (0..fan.len() as u32).collect();
        for (later, &element) in fan.iter().enumerate() {
            for (earlier, &other) in fan[..later].iter().enumerate() {
                let is_shared = |n: &u32| *n != node && self.corners(other).contains(n);
                if self.corners(element).iter().any(is_shared) {
                    unite(&mut leaders, earlier as u32, later as u32);
                }
            }
        }
        let flap = groups(leaders).into_iter().nth(1)?;
        Some((node, flap.into_iter().map(|at| fan[at as usize]).collect()))
    }
}

impl Deformable {
    /// After a step whose substeps took so many seconds. Returns where it tore.
    pub(super) fn tear(&mut self, core: &Core, substep: f32) -> Vec<Vector> {
        let step = core.tracks.step();
        let Some(strength) = self.matter.tear_force.filter(|_| step >= self.tough_until) else {
            return Vec::new();
        };
        let mut strained = Vec::new();
        for piece in &self.pieces {
            let edges = core.engine.soft_bodies[piece.handle].edges().iter();
            let edges = edges.filter(|edge| {
                edge.kind == SoftBodyEdgeKind::Structural && edge.impulse() > strength * substep
            });
            let ends = |edge: &SoftBodyEdge| edge.vertices.map(|at| piece.nodes[at as usize]);
            strained.extend(edges.map(|edge| (edge.impulse(), ends(edge))));
        }
        if strained.is_empty() {
            return Vec::new();
        }
        strained.sort_by(|a, b| b.0.total_cmp(&a.0));
        let fans = self
            .tissue
            .fans(strained.iter().flat_map(|edge| edge.1).collect());
        // A cut relieves the edges around it, or loads them anew, which only the next step tells.
        let (mut relieved, mut points) = (BTreeSet::new(), Vec::new());
        for (_, [a, b]) in strained {
            let cut = |(node, other)| self.tissue.cut(node, other, &fans[&node]);
            if relieved.contains(&a) || relieved.contains(&b) {
                continue;
            }
            let Some(split) = [(a, b), (b, a)].into_iter().find_map(cut) else {
                continue;
            };
            let (node, fan) = (split.0, &fans[&split.0]);
            relieved.extend(fan.iter().flat_map(|element| self.tissue.corners(*element)));
            relieved.insert(self.positions.len() as u32);
            points.push(self.positions[node as usize]);
            self.split(split);
            if self.tissue.fabric == Fabric::Rope {
                self.tough_until = step + (RECOIL / core.dt()).ceil() as u64;
                break;
            }
        }
        if self.tissue.fabric == Fabric::Cloth {
            self.free_flaps(relieved);
        }
        self.tissue.weigh();
        points
    }

    fn free_flaps(&mut self, nodes: BTreeSet<u32>) {
        for (node, mut fan) in self.tissue.fans(nodes) {
            while let Some(split) = self.tissue.loose_flap(node, &fan) {
                fan.retain(|element| !split.1.contains(element));
                self.split(split);
            }
        }
    }
}
