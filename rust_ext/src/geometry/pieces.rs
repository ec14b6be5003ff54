//! Any of our shapes as convex pieces: a mesh's triangles, a compound's hulls, or the shape itself.

use rapier3d::glamx::DVec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;

use super::convex::{Convex, Form, Frame};
use super::hull::Hull;
use super::separation;

/// Triangle meshes and height fields are surfaces, with no inside.
pub fn is_solid(shape: &dyn Shape) -> bool {
    !matches!(
        shape.shape_type(),
        ShapeType::TriMesh | ShapeType::HeightField
    )
}

/// Two balls about one centre, in a shape's own frame: one within it, and one around it.
#[derive(Clone, Copy)]
pub struct Extent {
    pub center: DVec3,
    pub inner: f64,
    pub outer: f64,
}

impl From<&Convex<'_>> for Extent {
    fn from(
        &Convex {
            center,
            inner,
            outer,
            ..
        }: &Convex,
    ) -> Self {
        Self {
            center,
            inner,
            outer,
        }
    }
}

impl Extent {
    pub fn of(shape: &dyn Shape) -> Self {
        if let Some(whole) = &Convex::of(shape, Frame::IDENTITY) {
            return whole.into();
        }
        let bounds = shape.compute_local_aabb();
        let outer = bounds.half_extents().as_dvec3().length();
        Self {
            center: bounds.center().as_dvec3(),
            inner: 0.0,
            outer,
        }
    }
}

/// Visits the pieces that may reach into `region`, which is in the shape's own frame.
pub fn near<'a>(
    shape: &'a dyn Shape,
    frame: Frame,
    region: &Aabb,
    mut visit: impl FnMut(&Convex<'a>),
) {
    match shape.as_typed_shape() {
        TypedShape::TriMesh(mesh) => (mesh.bvh().intersect_aabb(region))
            .for_each(|index| visit(&Convex::triangle(&mesh.triangle(index), frame))),
        TypedShape::HeightField(field) => {
            field.map_elements_in_local_aabb(region, &mut |_, triangle| {
                visit(&Convex::triangle(triangle, frame));
            })
        }
        // Our compounds hold their hulls unmoved.
        TypedShape::Compound(compound) => (compound.aabbs().iter().zip(compound.shapes()))
            .filter(|(bounds, _)| bounds.intersects(region))
            .filter_map(|(_, (_, hull))| Convex::of(&**hull, frame))
            .for_each(|hull| visit(&hull)),
        _ => Convex::of(shape, frame).iter().for_each(visit),
    }
}

pub fn all<'a>(shape: &'a dyn Shape, frame: Frame, visit: impl FnMut(&Convex<'a>)) {
    near(shape, frame, &Aabb::new(Vector::MIN, Vector::MAX), visit);
}

/// The mean of the pieces' centres. Unlike the centre of the bounds, it is well within the hull.
pub fn middle(shape: &dyn Shape, frame: Frame) -> DVec3 {
    let (mut sum, mut count) = (DVec3::ZERO, 0.0);
    all(shape, frame, |piece| {
        (sum, count) = (sum + piece.center, count + 1.0)
    });
    sum / count
}

/// The bounds of a piece, in the frame that it is placed in.
pub fn bounds(piece: &Convex) -> Aabb {
    let along = |sign: f64| match piece.form {
        Form::Plane => Vector::MAX,
        _ => DVec3::from(DVec3::AXES.map(|axis| piece.extent(axis * sign))).as_vec3(),
    };
    // Rounding must not lose a piece that just touches.
    Aabb::new(-along(-1.0).map(f32::next_up), along(1.0).map(f32::next_up))
}

/// Those of the ball around it, which are quicker to find.
pub fn loose_bounds(piece: &Convex) -> Aabb {
    Aabb::from_half_extents(piece.center.as_vec3(), Vector::splat(piece.outer as f32))
}

/// Whether a point is within a solid. On a small or thin hull the engine's own test errs both ways.
pub fn contains(shape: &dyn Shape, pose: &Pose, point: Vector) -> bool {
    let local = Frame::of(pose).unplace(point.as_dvec3());
    let within = |part: &dyn Shape| {
        (part.as_convex_polyhedron()).is_some_and(|hull| Hull(hull).contains(local))
    };
    match shape.as_typed_shape() {
        TypedShape::ConvexPolyhedron(_) => within(shape),
        TypedShape::Compound(all) => all.shapes().iter().any(|(_, part)| within(&**part)),
        _ => is_solid(shape) && shape.contains_point(pose, point),
    }
}

/// Whether a convex piece, placed in the shape's own frame, is at most `gap` from the shape.
pub fn reaches(shape: &dyn Shape, other: &Convex, gap: f64) -> bool {
    if let Some(whole) = Convex::of(shape, Frame::IDENTITY) {
        return separation::within(&whole, other, gap);
    }
    let mut found = false;
    near(
        shape,
        Frame::IDENTITY,
        &bounds(other).loosened(gap.max(0.0) as f32),
        |piece| {
            found = found || separation::within(piece, other, gap);
        },
    );
    found
}

/// Whether the shapes overlap, or are at most `gap` apart.
pub fn within(a: &dyn Shape, at_a: &Pose, b: &dyn Shape, at_b: &Pose, gap: f32) -> bool {
    let frame = Frame::of(at_a).relative(&Frame::of(at_b));
    match (a.as_halfspace(), b.as_halfspace()) {
        (Some(_), Some(_)) => frame.turn.y_axis.y > 1e-6 - 1.0 || frame.origin.y <= gap.into(),
        _ if !b.is_convex() && a.is_convex() => within(b, at_b, a, at_a, gap),
        _ => {
            let mut found = false;
            let mut test = |piece: &Convex| found = found || reaches(a, piece, gap.into());
            match Convex::of(b, frame) {
                Some(whole) => test(&whole),
                None => near(
                    b,
                    frame,
                    &a.compute_aabb(&at_b.inv_mul(at_a)).loosened(gap),
                    test,
                ),
            }
            found
        }
    }
}
