//! The contacts of a deformable with a rigid collider. They are the engine's own, one manifold for
//! each element, with three changes.
//!
//! They reach as far as the rigid body travels. Height fields get them too. And the engine adds no
//! contacts at the vertices, whose impulses it would neither save nor report: it adds those only
//! where a manifold's normal is 0.7 long in their direction, so ours is shorter until the hook.

use std::cell::Cell;

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::{
    ContactManifoldsWorkspace, DefaultQueryDispatcher, PersistentQueryDispatcher,
};
use rapier3d::parry::shape::{PolylineFlags, TriMeshFlags};
use rapier3d::pipeline::ModifiableManifold;
use rapier3d::prelude::*;
use rustc_hash::FxHashMap;

const SHORTENED: f32 = 0.6875;

thread_local! {
    /// How far the rigid side of the pair that this thread is on travels in the step, in m.
    static TRAVEL: Cell<f32> = const { Cell::new(0.0) };
}

pub fn expect_travel(distance: f32) {
    TRAVEL.set(distance);
}

pub fn is_soft(shape: &dyn Shape) -> bool {
    match shape.as_typed_shape() {
        TypedShape::TriMesh(mesh) => mesh.flags().contains(TriMeshFlags::DEFORMABLE),
        TypedShape::Polyline(wire) => wire.flags().contains(PolylineFlags::DEFORMABLE),
        _ => false,
    }
}

pub fn find_manifolds(
    pose: &Pose,
    [first, second]: [&dyn Shape; 2],
    margin: f32,
    manifolds: &mut Vec<ContactManifold>,
    workspace: &mut Option<ContactManifoldsWorkspace>,
) {
    let travel = TRAVEL.take();
    for manifold in manifolds.iter_mut() {
        manifold.local_n1 = manifold.local_n1.normalize_or_zero();
    }
    match (first.as_heightfield(), second.as_heightfield()) {
        (Some(field), _) => on_field(pose, field, second, false, margin + travel, manifolds),
        (_, Some(field)) => on_field(pose, field, first, true, margin + travel, manifolds),
        _ => DefaultQueryDispatcher
            .contact_manifolds(pose, first, second, margin + travel, manifolds, workspace)
            .unwrap_or_default(),
    }
    for manifold in manifolds {
        manifold.local_n1 *= SHORTENED;
        // The engine judges by the short normal which points will be reached.
        let missed = (1.0 - SHORTENED) * travel;
        manifold
            .points
            .iter_mut()
            .for_each(|point| point.dist -= missed);
    }
}

/// Puts right what `find_manifolds` has told the engine. `skins` is the sum of the two.
pub fn restore(patch: &mut ModifiableManifold, skins: f32) {
    *patch.normal = patch.normal.normalize_or_zero();
    for contact in patch.solver_contacts.iter_mut() {
        contact.dist = (contact.anchor2 - contact.anchor1).dot(*patch.normal) - skins;
    }
}

/// `pose` is that of the second shape in the first one's frame, which is `soft` if `is_first`.
fn on_field(
    pose: &Pose,
    field: &HeightField,
    soft: &dyn Shape,
    is_first: bool,
    margin: f32,
    manifolds: &mut Vec<ContactManifold>,
) {
    let keyed = |old: ContactManifold| ([old.subshape1, old.subshape2], old);
    let mut earlier: FxHashMap<_, _> = manifolds.drain(..).map(keyed).collect();
    let in_field = if is_first { pose.inverse() } else { *pose };
    let mut meet = |index: u32, element: &dyn Shape| {
        let bounds = element.compute_aabb(&in_field).loosened(margin);
        field.map_elements_in_local_aabb(&bounds, &mut |cell, ground| {
            let (mut key, mut shapes) = ([cell, index], [ground as &dyn Shape, element]);
            if is_first {
                (key, shapes) = ([index, cell], [element, ground]);
            }
            let new = || ContactManifold::with_data(key[0], key[1], Default::default());
            let mut manifold = earlier.remove(&key).unwrap_or_else(new);
            // Cached points are judged by the shapes' poses, which say nothing of a deformation.
            let old = std::mem::take(&mut manifold.points);
            DefaultQueryDispatcher
                .contact_manifold_convex_convex(
                    pose,
                    shapes[0],
                    shapes[1],
                    None,
                    None,
                    margin,
                    &mut manifold,
                )
                .unwrap_or_default();
            manifold.match_contacts(&old);
            manifolds.extend((!manifold.points.is_empty()).then_some(manifold));
        });
    };
    match soft.as_typed_shape() {
        TypedShape::TriMesh(mesh) => (0..)
            .zip(mesh.triangles())
            .for_each(|(at, one)| meet(at, &one)),
        TypedShape::Polyline(wire) => (0..)
            .zip(wire.segments())
            .for_each(|(at, one)| meet(at, &one)),
        _ => {}
    }
}
