//! Whether two shapes meet, for every pair of our shapes. The engine leaves out a few.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::{distance, intersection_test};
use rapier3d::prelude::*;

/// Triangle meshes and height fields are surfaces, with no inside.
pub fn is_solid(shape: &dyn Shape) -> bool {
    !matches!(
        shape.shape_type(),
        ShapeType::TriMesh | ShapeType::HeightField
    )
}

/// Whether the shapes overlap, or are at most `gap` apart.
pub fn within(a: &dyn Shape, at_a: &Pose, b: &dyn Shape, at_b: &Pose, gap: f32) -> bool {
    match (a.as_typed_shape(), b.as_typed_shape()) {
        (TypedShape::HalfSpace(_), _) => depth_below(at_a, b, at_b) >= -gap,
        (_, TypedShape::HalfSpace(_)) => depth_below(at_b, a, at_a) >= -gap,
        (TypedShape::HeightField(field), _) => {
            let bounds = b.compute_aabb(&at_a.inv_mul(at_b)).loosened(gap);
            let mut found = false;
            field.map_elements_in_local_aabb(&bounds, &mut |_, triangle| {
                found = found || within(triangle, at_a, b, at_b, gap);
            });
            found
        }
        (_, TypedShape::HeightField(_)) => within(b, at_b, a, at_a, gap),
        _ if gap > 0.0 => distance(at_a, a, at_b, b).is_ok_and(|found| found.distance <= gap),
        _ => intersection_test(at_a, a, at_b, b).is_ok_and(|found| found.intersecting),
    }
}

/// How far the shape reaches below the plane y = 0 of `plane`.
fn depth_below(plane: &Pose, shape: &dyn Shape, at: &Pose) -> f32 {
    let at = plane.inv_mul(at);
    let lowest = |points: &mut dyn Iterator<Item = Vector>| {
        points.map(|point| -(at * point).y).fold(f32::MIN, f32::max)
    };
    match shape.as_typed_shape() {
        TypedShape::HalfSpace(_) if (at.rotation * Vector::Y).y > 1e-6 - 1.0 => f32::MAX,
        TypedShape::HalfSpace(_) => -at.translation.y,
        TypedShape::TriMesh(mesh) => lowest(&mut mesh.vertices().iter().copied()),
        TypedShape::HeightField(field) => {
            lowest(&mut field.triangles().flat_map(|t| [t.a, t.b, t.c]))
        }
        TypedShape::Compound(compound) => (compound.shapes().iter())
            .map(|(offset, part)| depth_below(&Pose::IDENTITY, &**part, &(at * offset)))
            .fold(f32::MIN, f32::max),
        _ => (shape.as_support_map()).map_or(f32::MIN, |map| -map.support_point(&at, -Vector::Y).y),
    }
}
