//! What is over there: rays, sweeps, overlaps and nearest points, on the scene as it is now.

pub mod index;
pub mod ray;
pub mod scene;
pub mod sweep;
pub mod tree;

use rapier3d::prelude::*;

use crate::Id;
use crate::geometry::pieces;
use scene::{Piece, Scene};

#[derive(Clone, Copy)]
pub struct Hit {
    pub id: Id,
    pub part: u32,
    pub distance: f32,
    pub point: Vector,
    pub normal: Vector,
}

impl Piece<'_> {
    fn hit(&self, distance: f32, point: Vector, normal: Vector) -> Hit {
        Hit {
            id: self.id,
            part: self.part,
            distance,
            point,
            normal,
        }
    }
}

/// A search for hits, as a bound on the distance to anything in a box and a test of one piece.
pub trait Probe {
    /// `f32::MAX` if nothing in the box can be hit within `reach`.
    fn bound(&self, bounds: &Aabb, reach: f32) -> f32;
    fn test(&self, piece: &Piece, reach: f32) -> Option<Hit>;
}

/// A ray whose direction has unit length.
pub struct RayProbe {
    ray: Ray,
    inverse: Vector,
}

impl RayProbe {
    pub fn new(origin: Vector, direction: Vector) -> Self {
        // Finite, so that a ray that runs along a face gives 0 and not NaN.
        let inverse = direction
            .recip()
            .clamp(Vector::splat(-1e25), Vector::splat(1e25));
        Self {
            ray: Ray::new(origin, direction),
            inverse,
        }
    }
}

impl Probe for RayProbe {
    #[inline(always)]
    fn bound(&self, bounds: &Aabb, reach: f32) -> f32 {
        let a = (bounds.mins - self.ray.origin) * self.inverse;
        let b = (bounds.maxs - self.ray.origin) * self.inverse;
        // `f32::min` and `max` spend three more instructions each on NaN, which cannot occur.
        let min = |p: f32, q: f32| if p < q { p } else { q };
        let max = |p: f32, q: f32| if p > q { p } else { q };
        let enter = max(max(min(a.x, b.x), min(a.y, b.y)), max(min(a.z, b.z), 0.0));
        let exit = min(min(max(a.x, b.x), max(a.y, b.y)), min(max(a.z, b.z), reach));
        if enter <= exit { enter } else { f32::MAX }
    }

    fn test(&self, piece: &Piece, reach: f32) -> Option<Hit> {
        let (distance, point, normal) = match piece.stretch {
            None => ray::cast(piece.shape, piece.pose, &self.ray, reach),
            Some(stretch) => {
                ray::cast_stretched(piece.shape, piece.pose, stretch, &self.ray, reach)
            }
        }?;
        Some(piece.hit(distance, point, normal))
    }
}

/// Looks for the surface nearest to a point.
pub struct NearestProbe(pub Vector);

impl Probe for NearestProbe {
    fn bound(&self, bounds: &Aabb, reach: f32) -> f32 {
        let distance = self.0.clamp(bounds.mins, bounds.maxs).distance(self.0);
        if distance <= reach {
            distance
        } else {
            f32::MAX
        }
    }

    fn test(&self, piece: &Piece, reach: f32) -> Option<Hit> {
        let project = |point: Vector| {
            let projection = piece.shape.project_point(piece.pose, point, false);
            let inside = projection.is_inside && pieces::is_solid(piece.shape);
            let (away, distance) = (point - projection.point).normalize_and_length();
            (
                projection.point,
                away,
                if inside { -distance } else { distance },
            )
        };
        let (point, away, signed) = project(self.0);
        if signed.abs() > reach {
            return None;
        }
        let noise = 1e-5 * point.abs().max_element().max(1.0);
        let normal = if signed.abs() > noise {
            away * signed.signum()
        } else {
            // A point on the surface gives no direction, so ask from just outside.
            let around = [Vector::Y, Vector::X, Vector::Z]
                .into_iter()
                .flat_map(|axis| [-axis, axis]);
            let around = around.map(|axis| project(point + axis * 300.0 * noise));
            around.max_by(|a, b| a.2.total_cmp(&b.2))?.1
        };
        Some(piece.hit(signed.abs(), point, normal))
    }
}

/// The same, but a solid that contains the point is hit there.
struct SolidProbe(NearestProbe);

impl Probe for SolidProbe {
    fn bound(&self, bounds: &Aabb, reach: f32) -> f32 {
        self.0.bound(bounds, reach)
    }

    fn test(&self, piece: &Piece, reach: f32) -> Option<Hit> {
        if !pieces::contains(piece.shape, piece.pose, self.0.0) {
            return self.0.test(piece, reach);
        }
        let way_out = self.0.test(piece, f32::MAX);
        Some(piece.hit(0.0, self.0.0, way_out.map_or(Vector::Y, |hit| hit.normal)))
    }
}

impl Scene<'_> {
    /// The place nearest to `point` of each body within `reach`, by id.
    pub fn surrounding(&self, point: Vector, reach: f32) -> Vec<Hit> {
        let mut hits = self.all(&SolidProbe(NearestProbe(point)), reach);
        hits.sort_by_key(|hit| hit.id);
        hits.dedup_by_key(|hit| hit.id);
        hits
    }

    /// Each piece that `shape` overlaps, by id.
    pub fn overlapping(&self, shape: &dyn Shape, pose: &Pose) -> Vec<(Id, u32)> {
        self.pieces_where(&shape.compute_aabb(pose), |piece| {
            pieces::within(shape, pose, piece.shape, piece.pose, 0.0)
        })
    }

    /// Each piece that contains `point`, by id.
    pub fn containing(&self, point: Vector) -> Vec<(Id, u32)> {
        self.pieces_where(&Aabb::new(point, point), |piece| {
            pieces::contains(piece.shape, piece.pose, point)
        })
    }

    fn pieces_where(&self, bounds: &Aabb, test: impl Fn(&Piece) -> bool) -> Vec<(Id, u32)> {
        let mut found = Vec::new();
        self.near(bounds, |piece| {
            found.extend(test(piece).then_some((piece.id, piece.part)))
        });
        found.sort_unstable();
        found.dedup();
        found
    }
}
