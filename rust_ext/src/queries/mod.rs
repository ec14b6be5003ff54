//! What is over there: rays, sweeps, overlaps and nearest points, on the scene as it is now.

pub mod index;
pub mod pairs;
pub mod ray;
pub mod scene;
mod tree;

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::{ShapeCastHit, ShapeCastOptions, cast_shapes, contact};
use rapier3d::prelude::*;

use crate::Id;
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
    fn bound(&self, bounds: &Aabb, reach: f32) -> f32 {
        let a = (bounds.mins - self.ray.origin) * self.inverse;
        let b = (bounds.maxs - self.ray.origin) * self.inverse;
        let enter = a.min(b).max_element().max(0.0);
        if enter <= a.max(b).min_element().min(reach) {
            enter
        } else {
            f32::MAX
        }
    }

    fn test(&self, piece: &Piece, reach: f32) -> Option<Hit> {
        let (distance, point, normal) = ray::cast(piece.shape, piece.pose, &self.ray, reach)?;
        Some(piece.hit(distance, point, normal))
    }
}

/// A convex shape that moves along a direction of unit length.
pub struct SweepProbe<'a> {
    shape: &'a dyn Shape,
    pose: Pose,
    half_extents: Vector,
    center: RayProbe,
}

impl<'a> SweepProbe<'a> {
    pub fn new(shape: &'a dyn Shape, pose: Pose, direction: Vector) -> Self {
        let bounds = shape.compute_aabb(&pose);
        let center = RayProbe::new(bounds.center(), direction);
        Self {
            shape,
            pose,
            half_extents: bounds.half_extents(),
            center,
        }
    }
}

impl Probe for SweepProbe<'_> {
    fn bound(&self, bounds: &Aabb, reach: f32) -> f32 {
        let widened = Aabb::new(
            bounds.mins - self.half_extents,
            bounds.maxs + self.half_extents,
        );
        self.center.bound(&widened, reach)
    }

    fn test(&self, piece: &Piece, reach: f32) -> Option<Hit> {
        let direction = self.center.ray.dir;
        // Start close by: the sweep's error grows with the distance that it covers.
        let bounds = piece.shape.compute_aabb(piece.pose);
        let skipped = (self.bound(&bounds, f32::MAX) - self.half_extents.min_element()).max(0.0);
        if skipped > reach {
            return None;
        }
        let start = self.pose.append_translation(direction * skipped);
        let left = (reach - skipped).min(1e12);
        let hit = match piece.shape.as_heightfield() {
            Some(field) => self.cast_over(field, piece.pose, &start, left),
            None => self.cast(piece.shape, piece.pose, &start, left),
        }?;
        let normal = (piece.pose.rotation * hit.normal1).normalize_or(-direction);
        let rough = piece.hit(
            skipped + hit.time_of_impact,
            piece.pose * hit.witness1,
            normal,
        );
        Some(self.refined(piece, rough).unwrap_or(rough)).filter(|hit| hit.distance <= reach)
    }
}

impl SweepProbe<'_> {
    fn cast(
        &self,
        target: &dyn Shape,
        at: &Pose,
        start: &Pose,
        reach: f32,
    ) -> Option<ShapeCastHit> {
        let options = ShapeCastOptions::with_max_time_of_impact(reach);
        let direction = self.center.ray.dir;
        cast_shapes(
            at,
            Vector::ZERO,
            target,
            start,
            direction,
            self.shape,
            options,
        )
        .ok()?
    }

    /// The engine's own walk counts cells far beyond the grid, for minutes if they are narrow.
    fn cast_over(
        &self,
        field: &HeightField,
        at: &Pose,
        start: &Pose,
        reach: f32,
    ) -> Option<ShapeCastHit> {
        let own = self.shape.compute_aabb(&at.inv_mul(start));
        let own = own.loosened(1e-3 * own.half_extents().max_element());
        let (grid, half) = (field.local_aabb(), own.half_extents());
        let direction = at.rotation.inverse() * self.center.ray.dir;
        let (enter, exit) = Aabb::new(grid.mins - half, grid.maxs + half)
            .clip_ray_parameters(&Ray::new(own.center(), direction))?;
        let length = exit.min(reach) - enter;
        // Each stride is a cell long, or as long as the shape if that is more.
        let cell = Vector::new(field.cell_width(), f32::MAX, field.cell_height());
        let strides = (direction.abs() * length / cell.max(own.extents())).max_element();
        let strides = strides.ceil().max(1.0);
        let mut best: Option<ShapeCastHit> = None;
        for stride in 0..strides as usize {
            let [from, to] = [0, 1].map(|i| enter + length * (stride + i) as f32 / strides);
            if best.is_some_and(|best| best.time_of_impact <= from) {
                break;
            }
            let swept = own
                .translated(direction * from)
                .merged(&own.translated(direction * to));
            field.map_elements_in_local_aabb(&swept, &mut |_, triangle| {
                let nearest = best.map_or(reach, |best| best.time_of_impact);
                best = self.cast(triangle, at, start, nearest).or(best);
            });
        }
        best
    }

    /// The engine's sweep misses curved surfaces by millimetres. Its distances are far better, so
    /// close in on the hit with those.
    fn refined(&self, piece: &Piece, mut hit: Hit) -> Option<Hit> {
        let (direction, rough) = (self.center.ray.dir, hit.distance);
        let margin = 0.05 * self.half_extents.min_element();
        let mut travelled = (rough > 0.0).then_some((rough - margin).max(0.0))?;
        for _ in 0..2 {
            let pose = self.pose.append_translation(direction * travelled);
            let near = contact(piece.pose, piece.shape, &pose, self.shape, 2.0 * margin).ok()??;
            let closing = -near.normal1.dot(direction);
            let left = (near.dist > 0.0 && closing > 0.05).then(|| near.dist / closing)?;
            hit = piece.hit(travelled + left, near.point1, near.normal1);
            travelled += 0.9 * left;
        }
        ((hit.distance - rough).abs() < margin).then_some(hit)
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
            let inside = projection.is_inside && pairs::is_solid(piece.shape);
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

impl Scene<'_> {
    /// Each piece that `shape` overlaps, by id.
    pub fn overlapping(&self, shape: &dyn Shape, pose: &Pose) -> Vec<(Id, u32)> {
        self.pieces_where(&shape.compute_aabb(pose), |piece| {
            pairs::within(shape, pose, piece.shape, piece.pose, 0.0)
        })
    }

    /// Each piece that contains `point`, by id.
    pub fn containing(&self, point: Vector) -> Vec<(Id, u32)> {
        self.pieces_where(&Aabb::new(point, point), |piece| {
            pairs::is_solid(piece.shape) && piece.shape.contains_point(piece.pose, point)
        })
    }

    fn pieces_where(&self, bounds: &Aabb, test: impl Fn(&Piece) -> bool) -> Vec<(Id, u32)> {
        let mut found = Vec::new();
        self.near(bounds, |piece| {
            found.extend(test(piece).then_some((piece.id, piece.part)))
        });
        found.sort_unstable();
        found
    }
}
