//! Moving shapes against single shapes.

use std::cell::Cell;

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;

use super::scene::Piece;
use super::{Hit, Probe, RayProbe};
use crate::geometry::convex::{Convex, Frame};
use crate::geometry::separation::{self, Separation};
use crate::geometry::{pieces, sweep};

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
        // Rounding must not lose what the shape just touches.
        let half_extents = bounds.half_extents() + 1e-6 * bounds.mins.abs().max(bounds.maxs.abs());
        let center = RayProbe::new(bounds.center(), direction);
        Self {
            shape,
            pose,
            half_extents,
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
        let frame = Frame::of(piece.pose);
        let mover = Convex::of(self.shape, frame.relative(&Frame::of(&self.pose)))?;
        let direction = frame.unturn(self.center.ray.dir.as_dvec3());
        let best = Cell::new(None::<(f64, Separation)>);
        let meet = |target: &Convex| {
            let limit = best.get().map_or(reach.into(), |best| best.0);
            let start = separation::between(target, &mover, -direction, f64::MAX);
            // What merely touches does not block a shape that moves away or along it.
            if start.gap > -1e-6 * mover.inner.max(1.0) && start.normal.dot(direction) > -1e-6 {
                return best.get().map(|best| best.0 as f32);
            }
            let slop = if start.gap > 0.0 {
                (1e-6 * mover.inner).min(start.gap / 2.0)
            } else {
                0.0
            };
            let hit = sweep::first_touch((target, &mover), start, (direction, limit), (0.0, slop));
            let rank = |(distance, apart): &(f64, Separation)| (*distance, apart.gap);
            if hit.is_some_and(|hit| best.get().is_none_or(|best| rank(&hit) < rank(&best))) {
                best.set(hit);
            }
            best.get().map(|best| best.0 as f32)
        };
        let local = Self::new(
            self.shape,
            piece.pose.inv_mul(&self.pose),
            direction.as_vec3(),
        );
        match piece.shape.as_typed_shape() {
            TypedShape::TriMesh(mesh) => drop(mesh.bvh().find_best(
                reach.next_up(),
                |node, best| local.bound(&node.aabb(), best),
                |index, _| meet(&Convex::triangle(&mesh.triangle(index), Frame::IDENTITY)),
            )),
            TypedShape::HeightField(field) => local.walk(field, reach, meet),
            _ => pieces::all(piece.shape, Frame::IDENTITY, |target| {
                meet(target);
            }),
        }
        let (distance, apart) = best.get()?;
        let (point, normal) = (frame.place(apart.point?), frame.turn * apart.normal);
        Some(piece.hit(distance as f32, point.as_vec3(), normal.as_vec3()))
    }
}

impl SweepProbe<'_> {
    /// Shows `meet` the triangles along the path, until the distance that it returns is passed.
    fn walk(&self, field: &HeightField, reach: f32, mut meet: impl FnMut(&Convex) -> Option<f32>) {
        let (ray, half, grid) = (
            self.center.ray,
            1.001 * self.half_extents,
            field.local_aabb(),
        );
        let Some((enter, exit)) =
            Aabb::new(grid.mins - half, grid.maxs + half).clip_ray_parameters(&ray)
        else {
            return;
        };
        let length = exit.min(reach) - enter;
        // Each stride is a cell long, or as long as the shape if that is more.
        let cell = Vector::new(field.cell_width(), f32::MAX, field.cell_height());
        let strides = (ray.dir.abs() * length / cell.max(2.0 * half))
            .max_element()
            .ceil()
            .max(1.0);
        let mut best = None;
        for stride in 0..strides as usize {
            let [from, to] = [0, 1].map(|i| enter + length * (stride + i) as f32 / strides);
            if best.is_some_and(|best| best <= from) {
                break;
            }
            let [from, to] = [from, to].map(|at| Aabb::from_half_extents(ray.point_at(at), half));
            pieces::near(field, Frame::IDENTITY, &from.merged(&to), |triangle| {
                best = meet(triangle)
            });
        }
    }
}
