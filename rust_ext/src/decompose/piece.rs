//! The hull of some points, and the marks that it covers.

use rapier3d::glamx::{DVec3, Vec3};
use rustc_hash::FxHashSet;

use super::air::Mark;
use super::mesh::{Face, area, bounds, middle};
use crate::geometry::wrap::wrap;
use crate::mass::Solid;

const LANES: usize = 8;

#[derive(Clone, Copy)]
pub struct Plane {
    pub normal: DVec3,
    pub offset: f64,
}

impl Plane {
    pub fn through(point: DVec3, normal: DVec3) -> Self {
        let offset = normal.dot(point);
        Self { normal, offset }
    }

    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.normal.dot(other.normal) > 1.0 - 1e-6 && (self.offset - other.offset).abs() < 1e-3
    }

    pub fn flipped(&self) -> Self {
        let (normal, offset) = (-self.normal, -self.offset);
        Self { normal, offset }
    }
}

pub struct Piece {
    pub corners: Vec<DVec3>,
    pub volume: f64,
    pub area: f64,
    pub bounds: (DVec3, DVec3),
    /// The indices of the marks within it, in order, once `covering` has looked.
    pub covered: Vec<u32>,
    planes: Vec<Planes>,
}

/// Several planes, coordinate by coordinate, so that the processor can test them at once.
#[derive(Default)]
struct Planes([[f32; LANES]; 4]);

impl Planes {
    /// `faces` are a normal of any length and a point each.
    fn of(faces: &[(DVec3, DVec3)]) -> Self {
        let mut planes = Self::default();
        for (lane, (up, point)) in faces.iter().enumerate() {
            let up = up.normalize_or_zero();
            for (row, value) in planes.0.iter_mut().zip([up.x, up.y, up.z, up.dot(*point)]) {
                row[lane] = value as f32;
            }
        }
        planes
    }

    fn heights(&self, point: Vec3) -> [f32; LANES] {
        let ([x, y, z, offset], mut heights) = (&self.0, [0.0; LANES]);
        for at in 0..LANES {
            heights[at] = x[at] * point.x + y[at] * point.y + z[at] * point.z - offset[at];
        }
        heights
    }

    fn are_above(&self, point: Vec3) -> bool {
        (self.heights(point).iter()).fold(true, |all, height| all & (*height <= 1e-6))
    }
}

impl Piece {
    /// `None` if the points are flat.
    pub fn around(points: impl Iterator<Item = DVec3>) -> Option<Self> {
        let mut seen = FxHashSet::default();
        let is_new = |point: &DVec3| seen.insert(point.as_vec3().to_array().map(f32::to_bits));
        let points: Vec<DVec3> = points.filter(is_new).collect();
        let (faces, used) = faces_around(&points)?;
        let corners: Vec<DVec3> = used.iter().map(|at| points[*at as usize]).collect();
        let inside = middle(&corners);
        // Large faces first, as those rule out the most points.
        let mut sized: Vec<_> = faces.iter().map(|face| (area(face), face[0])).collect();
        sized.sort_by(|a, b| b.0.length_squared().total_cmp(&a.0.length_squared()));
        Some(Self {
            volume: sized.iter().map(|(up, at)| up.dot(at - inside) / 3.0).sum(),
            area: sized.iter().map(|(up, _)| up.length()).sum(),
            bounds: bounds(corners.iter().copied()),
            planes: sized.chunks(LANES).map(Planes::of).collect(),
            covered: Vec::new(),
            corners,
        })
    }

    /// The hull of the points, at density 1.
    pub fn solid_around(points: &[DVec3]) -> Option<Solid> {
        let (faces, _) = faces_around(points)?;
        Some(Solid::enclosed(faces.iter().copied(), faces[0][0])).filter(|solid| solid.mass > 0.0)
    }

    /// Whether one of its largest faces has all of `other` more than `gap` above it.
    pub fn keeps_out(&self, other: &Self, gap: f64) -> bool {
        self.planes.iter().take(3).any(|planes| {
            let heights = other
                .corners
                .iter()
                .map(|corner| planes.heights(corner.as_vec3()));
            let lower =
                |a: [f32; LANES], b: [f32; LANES]| std::array::from_fn(|at| a[at].min(b[at]));
            (heights.fold([f32::MAX; LANES], lower).iter()).any(|least| f64::from(*least) > gap)
        })
    }

    pub fn contains(&self, point: DVec3) -> bool {
        let ((low, high), narrow) = (self.bounds, point.as_vec3());
        (point.cmpge(low) & point.cmple(high)).all()
            && self.planes.iter().all(|planes| planes.are_above(narrow))
    }

    /// Finds which of the `suspects` among the marks it covers.
    pub fn covering(mut self, marks: &[Mark], suspects: impl Iterator<Item = u32>) -> Self {
        self.covered = suspects
            .filter(|at| self.contains(marks[*at as usize].point))
            .collect();
        self
    }
}

/// The hull's triangles, and the indices of its corners.
fn faces_around(points: &[DVec3]) -> Option<(Vec<Face>, Vec<u32>)> {
    let narrow: Vec<_> = points.iter().map(|point| point.as_vec3()).collect();
    let (on_grid, triangles) = wrap(&narrow)?;
    let mut used = triangles.as_flattened().to_vec();
    used.sort_unstable();
    used.dedup();
    let faces = (triangles.iter()).map(|corners| corners.map(|at| on_grid[at as usize]));
    Some((faces.collect(), used))
}
