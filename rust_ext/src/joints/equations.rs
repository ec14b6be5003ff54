//! Solves the constraints on a few bodies exactly and at once, in f64.
//!
//! The engine meets one joint at a time. What we add to its work must get through all of them.

use arrayvec::ArrayVec;
use rapier3d::glamx::{DMat3, DVec3};
use rapier3d::prelude::*;
use rustc_hash::FxHashMap;

use crate::core::Core;
use crate::core::body::{Slot, Velocity};

/// A row whose pivot is below this share of its mobility says nothing that the others do not.
const REDUNDANT: f64 = 1e-10;
/// The same where all bodies weigh alike. Rounding makes the spare rows of a loop, such as a
/// four-bar's, differ a little from the rest, and to meet them would lock the mechanism.
const NEARLY_REDUNDANT: f64 = 1e-4;

/// A velocity or an impulse: linear, and angular about the centre of mass.
pub type Six = [DVec3; 2];

pub fn dot(a: &Six, b: &Six) -> f64 {
    a[0].dot(b[0]) + a[1].dot(b[1])
}

pub fn add(sum: &mut Six, other: &Six, factor: f64) {
    *sum = [sum[0] + other[0] * factor, sum[1] + other[1] * factor];
}

pub fn six(velocity: &Velocity) -> Six {
    [velocity.linvel.as_dvec3(), velocity.angvel.as_dvec3()]
}

/// How a coordinate changes with the velocity of each body, and so how it pushes on each.
#[derive(Clone, Default)]
pub struct Row(pub ArrayVec<(Slot, Six), 4>);

impl Row {
    pub fn rate(&self, core: &Core) -> f64 {
        let term = |(slot, way): &(Slot, Six)| dot(way, &six(core.rb(*slot).vels()));
        self.0.iter().map(term).sum()
    }

    /// The rate that a unit impulse along it gives its bodies, if they are loose.
    pub fn mobility(&self, core: &Core) -> f64 {
        let term = |(slot, way): &(Slot, Six)| {
            let [push, turn] = way.map(|part| part.as_vec3());
            crate::mass::mobility(core.rb(*slot), push, turn)
        };
        self.0.iter().map(term).sum::<f32>().into()
    }

    pub fn plus(mut self, other: &Self, factor: f64) -> Self {
        let scaled = |(slot, way): &(Slot, Six)| (*slot, way.map(|part| part * factor));
        self.0.extend(other.0.iter().map(scaled));
        self
    }
}

struct Mobile {
    slot: Slot,
    inverse_mass: DVec3,
    inverse_inertia: DMat3,
    /// The first row that moves it.
    first_row: usize,
}

impl Mobile {
    fn response(&self, impulse: &Six) -> Six {
        [
            self.inverse_mass * impulse[0],
            self.inverse_inertia * impulse[1],
        ]
    }
}

/// A row on the bodies that can move, with its line of the matrix's factor L·D·Lᵀ.
struct Equation {
    terms: ArrayVec<(usize, Six), 4>,
    /// The line is zero before column `first`, and is stored from `start` on.
    first: usize,
    start: usize,
    inverse_pivot: f64,
}

/// Rows that come in the order in which their bodies are joined leave the matrix mostly empty.
#[derive(Default)]
pub struct Equations {
    bodies: Vec<Mobile>,
    indices: FxHashMap<Slot, usize>,
    rows: Vec<Equation>,
    factor: Vec<f64>,
    /// The same rows on bodies of 1 kg and one size, which tell a spare row from a heavy load.
    geometry: Option<Box<Equations>>,
    size: Option<f64>,
}

impl Equations {
    /// Where rows may be spare, `size` is the length of the longest link, in m.
    pub fn new(size: Option<f32>) -> Self {
        let of_size = |size: f32| Self {
            size: Some(size.into()),
            ..Self::default()
        };
        Self {
            geometry: size.map(|size| Box::new(of_size(size))),
            ..Self::default()
        }
    }

    /// `give` is the speed by which the row yields to each unit of its impulse.
    pub fn add(&mut self, core: &Core, row: &Row, give: f64) {
        let geometry = self.geometry.as_mut().filter(|_| give == 0.0);
        let is_needed = geometry.is_none_or(|rows| rows.append(core, row, 0.0, NEARLY_REDUNDANT));
        self.append(
            core,
            row,
            give,
            if is_needed { REDUNDANT } else { f64::INFINITY },
        );
    }

    /// Returns whether the row counts, having more than the `least` share of its mobility left.
    fn append(&mut self, core: &Core, row: &Row, give: f64, least: f64) -> bool {
        let (own, start) = (self.rows.len(), self.factor.len());
        let free = row.0.iter().filter(|term| core.bodies[term.0].is_free());
        let terms: ArrayVec<_, 4> = free
            .map(|(slot, way)| (self.index(core, *slot), *way))
            .collect();
        let mut responses = ArrayVec::<_, 4>::new();
        let mut first = own;
        for (body, way) in &terms {
            let mobile = &mut self.bodies[*body];
            mobile.first_row = mobile.first_row.min(own);
            first = first.min(mobile.first_row);
            responses.push((*body, mobile.response(way)));
        }
        let coupling = |terms: &[(usize, Six)]| {
            let pairs = terms
                .iter()
                .flat_map(|a| responses.iter().map(move |b| (a, b)));
            let shared = pairs.filter(|(a, b)| a.0 == b.0);
            shared.map(|(a, b)| dot(&a.1, &b.1)).sum::<f64>()
        };
        for (column, other) in self.rows.iter().enumerate().skip(first) {
            let from = first.max(other.first);
            let ours = &self.factor[start + from - first..];
            let theirs = &self.factor[other.start + from - other.first..][..column - from];
            let known: f64 = ours.iter().zip(theirs).map(|(a, b)| a * b).sum();
            self.factor.push(coupling(&other.terms) - known);
        }
        let mobility = coupling(&terms);
        let mut pivot = mobility + give;
        for (entry, other) in self.factor[start..].iter_mut().zip(&self.rows[first..]) {
            pivot -= *entry * *entry * other.inverse_pivot;
            *entry *= other.inverse_pivot;
        }
        let counts = pivot > least * mobility && mobility > 0.0;
        self.rows.push(Equation {
            terms,
            first,
            start,
            inverse_pivot: if counts { 1.0 / pivot } else { 0.0 },
        });
        counts
    }

    /// Whether its bodies are joined in so many ways that more rows would be slow to solve.
    pub fn is_dense(&self) -> bool {
        self.factor.len() > 2_000 + 20 * self.rows.len()
    }

    /// Turns the wanted change in each row's rate into the impulses that bring it about.
    pub fn solve(&self, values: &mut [f64]) {
        let line = |index: usize, row: &Equation| &self.factor[row.start..][..index - row.first];
        for (index, row) in self.rows.iter().enumerate() {
            let known = line(index, row).iter().zip(&values[row.first..]);
            values[index] -= known.map(|(a, b)| a * b).sum::<f64>();
        }
        for (value, row) in values.iter_mut().zip(&self.rows) {
            *value *= row.inverse_pivot;
        }
        for (index, row) in self.rows.iter().enumerate().rev() {
            let solved = values[index];
            for (value, entry) in values[row.first..].iter_mut().zip(line(index, row)) {
                *value -= entry * solved;
            }
        }
    }

    /// Gives these pushes, and the rows the impulses that then change their rates as `wanted`.
    /// Returns the change in each body's velocity, and those impulses.
    pub fn respond<'a>(
        &mut self,
        core: &Core,
        pushes: impl Iterator<Item = (&'a Row, f64)>,
        mut wanted: Vec<f64>,
    ) -> (Vec<(Slot, Six)>, Vec<f64>) {
        let mut impulses = vec![Six::default(); self.bodies.len()];
        for (row, size) in pushes {
            for (slot, way) in row.0.iter().filter(|term| core.bodies[term.0].is_free()) {
                let body = self.index(core, *slot);
                impulses.resize(self.bodies.len(), Six::default());
                add(&mut impulses[body], way, size);
            }
        }
        for (row, change) in self.rows.iter().zip(&mut wanted) {
            for (body, way) in &row.terms {
                *change -= dot(way, &self.bodies[*body].response(&impulses[*body]));
            }
        }
        self.solve(&mut wanted);
        for (row, size) in self.rows.iter().zip(&wanted) {
            for (body, way) in &row.terms {
                add(&mut impulses[*body], way, *size);
            }
        }
        let change = |(body, impulse): (&Mobile, &Six)| (body.slot, body.response(impulse));
        let changes = self.bodies.iter().zip(&impulses).map(change);
        (changes.collect(), wanted)
    }

    fn index(&mut self, core: &Core, slot: Slot) -> usize {
        *self.indices.entry(slot).or_insert_with(|| {
            let (mass, free) = (core.rb(slot).mass_properties(), core.bodies[slot].freedom());
            let columns = Vector::AXES.map(|axis| mass.effective_world_inv_inertia * axis);
            let [x, y, z] = columns.map(|column| column.as_dvec3());
            let mut inverse_mass = (mass.effective_inv_mass * free.linvel).as_dvec3();
            let mut inverse_inertia = DMat3::from_cols(x, y, z);
            if let Some(size) = self.size {
                let can = |inverse: DVec3| inverse.map(|part| f64::from(u8::from(part > 0.0)));
                inverse_mass = can(inverse_mass);
                inverse_inertia =
                    DMat3::from_diagonal(can(DVec3::new(x.x, y.y, z.z)) / (size * size));
            }
            self.bodies.push(Mobile {
                slot,
                inverse_mass,
                inverse_inertia,
                first_row: usize::MAX,
            });
            self.bodies.len() - 1
        })
    }
}

/// Adds `factor` times each change to its body's velocity, and wakes nothing.
pub fn apply(core: &mut Core, changes: &[(Slot, Six)], factor: f64) {
    for (slot, change) in changes {
        let mut sum = six(core.rb(*slot).vels());
        add(&mut sum, change, factor);
        let velocity = Velocity::new(sum[0].as_vec3(), sum[1].as_vec3());
        if velocity != *core.rb(*slot).vels() {
            core.set_velocity(*slot, velocity, false);
        }
    }
}
