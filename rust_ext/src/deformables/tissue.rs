//! What a deformable is made of, at rest and in its own frame.
//!
//! Users see *particles*. Those that coincide are one *node*, which is what the engine moves.

use std::collections::BTreeMap;

use arrayvec::ArrayVec;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::filling::Skin;

/// The engine takes a cell of a little less, in m³, for flat.
const SMALLEST_CELL: f32 = 1.3e-7;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Fabric {
    Rope,
    Cloth,
    Solid,
}

/// A node that a tear went through, and the elements that left it for a copy.
pub type Split = (u32, Vec<u32>);

#[derive(Clone, Serialize, Deserialize)]
pub struct Tissue {
    pub fabric: Fabric,
    /// Each node's place, and its share of the mass.
    pub rest: Vec<Vector>,
    pub shares: Vec<f32>,
    /// Each particle's node, and the particle that it is a copy of, or else itself.
    pub nodes: Vec<u32>,
    pub origins: Vec<u32>,
    /// Triangles of particles. A rope's segments repeat their second end.
    pub elements: Vec<[u32; 3]>,
    pub cells: Vec<[u32; 4]>,
    pub skin: Option<Skin>,
    pub splits: Vec<Split>,
    /// Of those, for telling whether it has changed.
    pub digest: u32,
    /// Its length or area, or the volume of its cells.
    pub measure: f32,
    /// The mean length of an edge.
    pub spacing: f32,
}

impl Tissue {
    pub fn rope(points: Vec<Vector>) -> Self {
        let count = points.len() as u32;
        let segments = (1..count).map(|end| [end - 1, end, end]).collect();
        Self::new(
            Fabric::Rope,
            points,
            (0..count).collect(),
            segments,
            Vec::new(),
        )
    }

    pub fn cloth(rest: Vec<Vector>, nodes: Vec<u32>, triangles: Vec<[u32; 3]>) -> Self {
        Self::new(Fabric::Cloth, rest, nodes, triangles, Vec::new())
    }

    pub(super) fn new(
        fabric: Fabric,
        rest: Vec<Vector>,
        nodes: Vec<u32>,
        elements: Vec<[u32; 3]>,
        cells: Vec<[u32; 4]>,
    ) -> Self {
        let mut tissue = Self {
            fabric,
            origins: (0..nodes.len() as u32).collect(),
            rest,
            nodes,
            elements,
            cells,
            shares: Vec::new(),
            skin: None,
            splits: Vec::new(),
            digest: 0,
            measure: 0.0,
            spacing: 0.0,
        };
        tissue.weigh();
        tissue
    }

    /// Scaled, sheared or mirrored. Nothing if that leaves a cell too small for the engine.
    pub fn stretched(&self, by: Matrix) -> Option<Self> {
        let mut tissue = self.clone();
        tissue
            .rest
            .iter_mut()
            .for_each(|point| *point = by * *point);
        if by.determinant() < 0.0 && self.fabric != Fabric::Rope {
            let skin = tissue
                .skin
                .iter_mut()
                .flat_map(|skin| skin.triangles.iter_mut().chain(&mut skin.hide));
            (tissue.elements.iter_mut().chain(skin)).for_each(|triangle| triangle.reverse());
        }
        tissue.weigh();
        let is_sound = |cell: &[u32; 4]| size_of_simplex(&tissue.rest, cell) >= SMALLEST_CELL;
        tissue.cells.iter().all(is_sound).then_some(tissue)
    }

    /// Shares out each element's and each cell's matter among its corners.
    pub(super) fn weigh(&mut self) {
        let (mut amounts, mut lengths) = (vec![0.0_f64; self.rest.len()], (0.0, 0.0));
        let mut spread = |corners: &[u32]| {
            let size = f64::from(size_of_simplex(&self.rest, corners));
            for (at, &node) in corners.iter().enumerate() {
                amounts[node as usize] += size / corners.len() as f64;
                let next = corners[(at + 1) % corners.len()];
                let length = size_of_simplex(&self.rest, &[node, next]);
                lengths = (lengths.0 + f64::from(length), lengths.1 + 1.0);
            }
        };
        self.faces().for_each(|(_, corners)| spread(&corners));
        self.cells.iter().for_each(|cell| spread(cell));
        let total: f64 = amounts.iter().sum();
        self.shares = amounts.iter().map(|own| (own / total) as f32).collect();
        (self.measure, self.spacing) = (total as f32, (lengths.0 / lengths.1) as f32);
    }

    /// The index and the nodes of each element that has not collapsed.
    pub fn faces(&self) -> impl Iterator<Item = (usize, ArrayVec<u32, 3>)> {
        let is_rope = self.fabric == Fabric::Rope;
        (self.elements.iter().enumerate()).filter_map(move |(index, element)| {
            let [a, b, c] = element.map(|particle| self.nodes[particle as usize]);
            let corners = [a, b, c].into_iter().take(if is_rope { 2 } else { 3 });
            (is_rope || a != b && b != c && c != a).then(|| (index, corners.collect()))
        })
    }

    /// The edges that hold it together, and those that resist bending.
    pub fn edges(&self) -> [Vec<[u32; 2]>; 2] {
        // Two elements that share a side bend about it. A segment's sides are its ends.
        let (mut edges, mut sides) = (Vec::new(), BTreeMap::<[u32; 2], Vec<u32>>::new());
        for (_, corners) in self.faces() {
            for (at, &opposite) in corners.iter().enumerate() {
                let [a, b] = [1, corners.len() - 1].map(|k| corners[(at + k) % corners.len()]);
                sides.entry(sorted(a, b)).or_default().push(opposite);
                edges.push(sorted(opposite, a));
            }
        }
        edges.sort_unstable();
        edges.dedup();
        let across = sides.values().flat_map(|ends| ends.windows(2));
        let mut bends: Vec<_> = across.map(|ends| sorted(ends[0], ends[1])).collect();
        bends.sort_unstable();
        bends.dedup();
        bends.retain(|bend| {
            size_of_simplex(&self.rest, bend) > 0.0 && edges.binary_search(bend).is_err()
        });
        [edges, bends]
    }

    /// The nodes of each part that hangs together. A solid counts as one.
    pub fn components(&self) -> Vec<Vec<u32>> {
        let mut leaders: Vec<u32> = (0..self.rest.len() as u32).collect();
        if self.fabric == Fabric::Solid {
            return vec![leaders];
        }
        for (_, corners) in self.faces() {
            for pair in corners.windows(2) {
                unite(&mut leaders, pair[0], pair[1]);
            }
        }
        groups(leaders)
    }

    /// How many particles each node stands for.
    pub fn multiplicities(&self) -> Vec<f32> {
        let mut counts = vec![0.0; self.rest.len()];
        (self.nodes.iter()).for_each(|node| counts[*node as usize] += 1.0);
        counts
    }
}

fn sorted(a: u32, b: u32) -> [u32; 2] {
    [a.min(b), a.max(b)]
}

/// The length, area or volume between two to four points.
pub fn size_of_simplex(points: &[Vector], corners: &[u32]) -> f32 {
    let edge = |to: usize| points[corners[to] as usize] - points[corners[0] as usize];
    match corners.len() {
        2 => edge(1).length(),
        3 => edge(1).cross(edge(2)).length() / 2.0,
        _ => edge(1).cross(edge(2)).dot(edge(3)).abs() / 6.0,
    }
}

fn leader(leaders: &mut [u32], mut one: u32) -> u32 {
    while leaders[one as usize] != one {
        leaders[one as usize] = leaders[leaders[one as usize] as usize];
        one = leaders[one as usize];
    }
    one
}

/// Makes one group of those that these two are in.
pub fn unite(leaders: &mut [u32], a: u32, b: u32) {
    let [first, second] = sorted(leader(leaders, a), leader(leaders, b));
    leaders[second as usize] = first;
}

pub fn groups(mut leaders: Vec<u32>) -> Vec<Vec<u32>> {
    let mut all = BTreeMap::<u32, Vec<u32>>::new();
    for one in 0..leaders.len() as u32 {
        all.entry(leader(&mut leaders, one)).or_default().push(one);
    }
    all.into_values().collect()
}
