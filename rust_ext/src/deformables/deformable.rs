//! One rope, cloth or solid. Between steps its state is here.
//!
//! The engine does not save which of a soft body's parts were edited, so it hears of edits only
//! within a step.

use std::collections::BTreeMap;

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::matter::Matter;
use super::pieces::Piece;
use super::tissue::{Split, Tissue};
use crate::core::origin::{Origin, Place};
use crate::totals::Totals;

#[derive(Serialize, Deserialize)]
pub struct Deformable {
    pub tissue: Tissue,
    pub matter: Matter,
    pub wind: Vector,
    /// These have an entry for each node, or `forces` none. They act in the coming step.
    pub positions: Vec<Vector>,
    pub velocities: Vec<Vector>,
    pub forces: Vec<Vector>,
    /// Where the last step found the nodes. Empty if it did not move them.
    pub previous: Vec<Vector>,
    /// Their velocities over the last few steps. Empty after an edit.
    pub(super) glides: Vec<Vector>,
    /// The steady friction on each node that lies on a belt, in N.
    pub(super) rubs: BTreeMap<u32, Vector>,
    /// Empty until a step builds them.
    pub(super) pieces: Vec<Piece>,
    /// What the pieces are behind in: all, the nodes' motion, or the attachments.
    pub(super) is_unbuilt: bool,
    pub(super) is_unwritten: bool,
    pub(super) is_untied: bool,
    /// Whether a body that it is tied to has jumped since the last step.
    pub(super) is_left_behind: bool,
    /// Whether its positions have been given since then, which says how it is turned.
    pub(super) is_placed: bool,
    pub(super) has_stepped: bool,
    pub(super) substeps: f32,
    /// While it sleeps on another deformable, the bounds of all that sleeps with it.
    pub(super) bed: Option<Option<Aabb>>,
    /// The step before which it does not tear.
    pub(super) tough_until: u64,
    /// Whether queries have it as it is.
    #[serde(skip)]
    pub(super) is_shown: bool,
}

/// What can be read or given for each particle.
#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    Position,
    Velocity,
    Force,
    Impulse,
}

impl Deformable {
    pub fn new(tissue: Tissue, matter: Matter, place: &Place, origin: &Origin) -> Self {
        let pose = origin.local_pose(place);
        Self {
            positions: tissue.rest.iter().map(|point| pose * *point).collect(),
            velocities: vec![Vector::ZERO; tissue.rest.len()],
            forces: Vec::new(),
            previous: Vec::new(),
            glides: Vec::new(),
            rubs: BTreeMap::new(),
            tissue,
            matter,
            wind: Vector::ZERO,
            pieces: Vec::new(),
            is_unbuilt: true,
            is_unwritten: true,
            is_untied: true,
            is_left_behind: false,
            is_placed: false,
            has_stepped: false,
            substeps: 0.0,
            bed: None,
            tough_until: 0,
            is_shown: false,
        }
    }

    pub fn masses(&self) -> impl Iterator<Item = f32> {
        (self.tissue.shares.iter()).map(|share| share * self.matter.mass)
    }

    /// The mean by mass of a value for each node.
    pub fn mean(&self, values: &[Vector]) -> Vector {
        let (mut sum, mut total) = (DVec3::ZERO, 0.0);
        for (value, share) in values.iter().zip(&self.tissue.shares) {
            sum += value.as_dvec3() * f64::from(*share);
            total += f64::from(*share);
        }
        (sum / total).as_vec3()
    }

    /// For each particle, in world space.
    pub fn read(&self, quantity: Quantity, origin: &Origin) -> Vec<DVec3> {
        let nodes = self.tissue.nodes.iter().map(|node| *node as usize);
        match quantity {
            Quantity::Position => nodes.map(|at| origin.world(self.positions[at])).collect(),
            Quantity::Velocity => nodes.map(|at| self.velocities[at].as_dvec3()).collect(),
            _ if self.forces.is_empty() => Vec::new(),
            _ => {
                let counts = self.tissue.multiplicities();
                (nodes.map(|at| (self.forces[at] / counts[at]).as_dvec3())).collect()
            }
        }
    }

    /// Takes a value for each particle. A node gets the mean of its particles' positions and
    /// velocities, and the sum of their pushes.
    pub fn write(&mut self, quantity: Quantity, values: &[[f64; 3]], origin: &Origin) {
        let mut sums = vec![DVec3::ZERO; self.positions.len()];
        for (node, value) in self.tissue.nodes.iter().zip(values) {
            sums[*node as usize] += DVec3::from(*value);
        }
        let counts = self.tissue.multiplicities();
        let means = (sums.iter().zip(counts)).map(|(sum, count)| sum / f64::from(count));
        match quantity {
            Quantity::Position => {
                self.positions = means.map(|point| origin.local(point)).collect();
                (self.previous, self.is_shown, self.is_placed) = (Vec::new(), false, true);
            }
            Quantity::Velocity => self.velocities = means.map(|mean| mean.as_vec3()).collect(),
            Quantity::Force => {
                self.forces.resize(sums.len(), Vector::ZERO);
                (self.forces.iter_mut().zip(sums)).for_each(|(own, sum)| *own += sum.as_vec3());
            }
            Quantity::Impulse => {
                let gains = sums.iter().zip(self.masses());
                let gains: Vec<_> = gains.map(|(sum, mass)| sum.as_vec3() / mass).collect();
                (self.velocities.iter_mut().zip(gains)).for_each(|(own, gain)| *own += gain);
            }
        }
        if quantity != Quantity::Force {
            (self.is_unwritten, self.glides) = (true, Vec::new());
        }
    }

    pub fn split_all(&mut self, splits: Vec<Split>) {
        splits.into_iter().for_each(|split| self.split(split));
        self.tissue.weigh();
    }

    pub(super) fn split(&mut self, split: Split) {
        let node = split.0 as usize;
        self.tissue.split(split);
        self.positions.push(self.positions[node]);
        self.velocities.push(self.velocities[node]);
        self.glides.extend(self.glides.get(node).copied());
        self.previous.extend(self.previous.get(node).copied());
        self.forces
            .extend(self.forces.first().map(|_| Vector::ZERO));
        (self.is_unbuilt, self.is_shown) = (true, false);
    }

    pub fn shift(&mut self, shift: Vector) {
        (self.positions.iter_mut().chain(&mut self.previous)).for_each(|point| *point += shift);
        (self.is_unbuilt, self.is_shown) = (true, false);
    }

    pub fn add_to(&self, totals: &mut Totals, gravity_scale: f32, origin: &Origin) {
        for (at, mass) in self.masses().enumerate() {
            let (point, velocity) = (origin.world(self.positions[at]), self.velocities[at]);
            totals.add_point(mass, gravity_scale, point, velocity);
        }
    }

    /// A portable row: its tears, and then each node's position, velocity and force.
    pub(super) fn numbers(&self, origin: &Origin) -> Vec<f64> {
        let mut numbers = vec![self.tissue.splits.len() as f64];
        for (node, elements) in &self.tissue.splits {
            numbers.extend([f64::from(*node), elements.len() as f64]);
            numbers.extend(elements.iter().copied().map(f64::from));
        }
        for (at, point) in self.positions.iter().enumerate() {
            let force = self.forces.get(at).copied().unwrap_or_default();
            numbers.extend(origin.world(*point).to_array());
            numbers.extend(
                [self.velocities[at], force]
                    .iter()
                    .flat_map(|v| v.as_dvec3().to_array()),
            );
        }
        numbers
    }

    /// The tears that such a row adds to its own, and the rest of it. Nothing if it does not fit.
    pub(super) fn parse<'a>(&self, numbers: &'a [f64]) -> Option<(Vec<Split>, &'a [f64])> {
        let (count, mut rest) = numbers.split_first()?;
        let mut splits = Vec::new();
        for _ in 0..*count as usize {
            let ([node, length], tail) = rest.split_first_chunk()?;
            let elements;
            (elements, rest) = tail.split_at_checked(*length as usize)?;
            splits.push((*node as u32, elements.iter().map(|x| *x as u32).collect()));
        }
        let splits = splits.strip_prefix(&self.tissue.splits[..])?.to_vec();
        let fits = rest.len() == 9 * (self.positions.len() + splits.len())
            && rest.iter().all(|number| number.is_finite());
        (fits && self.tissue.can_take(&splits)).then_some((splits, rest))
    }

    pub(super) fn take_in(&mut self, numbers: &[f64], origin: &Origin) {
        let (splits, rest) = self.parse(numbers).expect("a validated row");
        self.split_all(splits);
        let column = |at: usize| rest.chunks(9).map(move |own| DVec3::from_slice(&own[at..]));
        self.positions = column(0).map(|point| origin.local(point)).collect();
        [self.velocities, self.forces] = [3, 6].map(|at| column(at).map(|v| v.as_vec3()).collect());
        if self.forces.iter().all(|force| *force == Vector::ZERO) {
            self.forces.clear();
        }
        (self.is_unwritten, self.is_shown) = (true, false);
    }
}
