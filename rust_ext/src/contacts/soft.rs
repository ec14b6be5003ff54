//! The contacts of a deformable with a rigid collider. They are the engine's own, one manifold for
//! each element, with some changes.
//!
//! They reach as far as the rigid body travels. Height fields get them too. And we add those at
//! the vertices, as the engine would neither save nor report the impulses of its own. It adds those
//! only where a manifold's normal is 0.7 long in their direction, so ours is shorter until the hook.

use std::cell::Cell;
use std::collections::BTreeMap;

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::{
    ContactManifoldsWorkspace, DefaultQueryDispatcher, PersistentQueryDispatcher,
};
use rapier3d::parry::shape::{PackedFeatureId, PolylineFlags, TriMeshFlags};
use rapier3d::pipeline::ModifiableManifold;
use rapier3d::prelude::*;
use rustc_hash::FxHashMap;

const SHORTENED: f32 = 0.6875;
/// A solid's face has sunk through a triangle that is this near behind it, in m, and this parallel.
const SUNK: (f32, f32) = (0.008, 0.9);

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
    let (travel, is_first) = (TRAVEL.take(), is_soft(first));
    let earlier: Vec<_> = manifolds
        .extract_if(.., |one| one.data.user_data != 0)
        .collect();
    for manifold in manifolds.iter_mut() {
        manifold.local_n1 = manifold.local_n1.normalize_or_zero();
        toggle_features(manifold, is_first);
    }
    match (first.as_heightfield(), second.as_heightfield()) {
        (Some(field), _) => on_field(pose, field, second, false, margin + travel, manifolds),
        (_, Some(field)) => on_field(pose, field, first, true, margin + travel, manifolds),
        _ => DefaultQueryDispatcher
            .contact_manifolds(pose, first, second, margin + travel, manifolds, workspace)
            .unwrap_or_default(),
    }
    let [soft, rigid] = if is_first {
        [first, second]
    } else {
        [second, first]
    };
    if rigid.as_trimesh().is_some() || rigid.as_heightfield().is_some() {
        lift_sunken(soft, is_first, manifolds);
    } else if rigid.as_support_map().is_some() {
        at_vertices(
            pose,
            (soft, is_first),
            rigid,
            margin + travel,
            earlier,
            manifolds,
        );
    }
    for manifold in manifolds {
        manifold.local_n1 *= SHORTENED;
        toggle_features(manifold, is_first);
        // The engine judges by the short normal which points will be reached.
        let missed = (1.0 - SHORTENED) * travel;
        manifold
            .points
            .iter_mut()
            .for_each(|point| point.dist -= missed);
    }
}

/// A hard landing presses a solid's face deeper than its skin, and so through a surface that has no
/// thickness. That would hold it on the wrong side, so such contacts are turned round.
fn lift_sunken(soft: &dyn Shape, is_first: bool, manifolds: &mut [ContactManifold]) {
    let is_solid = |mesh: &&TriMesh| mesh.flags().contains(TriMeshFlags::ORIENTED);
    let Some(mesh) = soft.as_trimesh().filter(is_solid) else {
        return;
    };
    for one in manifolds {
        let (element, way) = match is_first {
            true => (one.subshape1, one.local_n1),
            false => (one.subshape2, one.local_n2),
        };
        let outward = mesh.triangle(element).normal().unwrap_or_default();
        if way.dot(outward) < -SUNK.1 && one.points.iter().all(|at| at.dist.abs() < SUNK.0) {
            (one.local_n1, one.local_n2) = (-one.local_n1, -one.local_n2);
            one.points.iter_mut().for_each(|at| at.dist = -at.dist);
        }
    }
}

/// The engine merges the contacts of neighbouring elements with one feature of the rigid shape.
/// Under a load it keeps now one and now another, and the cloth never comes to rest. So the features
/// have a name for each element while it looks.
fn toggle_features(manifold: &mut ContactManifold, is_soft_first: bool) {
    let element = if is_soft_first {
        manifold.subshape1
    } else {
        manifold.subshape2
    };
    for point in &mut manifold.points {
        let feature = if is_soft_first {
            &mut point.fid2
        } else {
            &mut point.fid1
        };
        feature.0 ^= (element + 1).wrapping_mul(0x9e37_79b1);
    }
}

/// Puts right what `find_manifolds` has told the engine. `skins` is the sum of the two.
pub fn restore(patch: &mut ModifiableManifold, skins: f32) {
    *patch.normal = patch.normal.normalize_or_zero();
    for contact in patch.solver_contacts.iter_mut() {
        contact.dist = (contact.anchor2 - contact.anchor1).dot(*patch.normal) - skins;
    }
}

/// An element may turn about its one contact with a round shape, and sink a corner into it. So each
/// of those gets a manifold too, which has the vertex's number from 1 as its user data.
fn at_vertices(
    pose: &Pose,
    (soft, is_first): (&dyn Shape, bool),
    rigid: &dyn Shape,
    margin: f32,
    earlier: Vec<ContactManifold>,
    manifolds: &mut Vec<ContactManifold>,
) {
    let (vertices, corners, arity) = match soft.as_typed_shape() {
        TypedShape::TriMesh(mesh) => (mesh.vertices(), mesh.indices().as_flattened(), 3),
        TypedShape::Polyline(wire) => (wire.vertices(), wire.indices().as_flattened(), 2),
        _ => return,
    };
    let to_rigid = if is_first { pose.inverse() } else { *pose };
    // Each vertex that is not held yet, with an element and the normal of that one's contact.
    let mut open = BTreeMap::<u32, Option<(u32, Vector)>>::new();
    for one in manifolds.iter().filter(|one| !one.points.is_empty()) {
        let (element, outward) = if is_first {
            (one.subshape1, one.local_n2)
        } else {
            (one.subshape2, one.local_n1)
        };
        for &vertex in &corners[arity * element as usize..][..arity] {
            let mut points = one
                .points
                .iter()
                .map(|at| if is_first { at.local_p1 } else { at.local_p2 });
            let entry = open.entry(vertex).or_insert(Some((element, outward)));
            if points.any(|point| point.abs_diff_eq(vertices[vertex as usize], 1e-5)) {
                *entry = None;
            }
        }
    }
    for (vertex, (element, near)) in open
        .into_iter()
        .filter_map(|(vertex, open)| Some((vertex, open?)))
    {
        let own = vertices[vertex as usize];
        let found = rigid.project_local_point(to_rigid * own, false);
        let (way, distance) = (to_rigid * own - found.point).normalize_and_length();
        let sign = if found.is_inside { -1.0 } else { 1.0 };
        let (outward, gap) = (way * sign, distance * sign);
        if gap > margin || distance < 1e-6 || outward.dot(near) < 0.0 {
            continue;
        }
        let unnamed = PackedFeatureId::UNKNOWN;
        let mut point = TrackedContact::flipped(found.point, own, unnamed, unnamed, gap, is_first);
        let old = earlier.binary_search_by_key(&(vertex + 1), |one| one.data.user_data);
        point.data = old.map_or(point.data, |at| earlier[at].points[0].data);
        let mut manifold = ContactManifold::new();
        let inward = to_rigid.rotation.inverse() * -outward;
        (
            manifold.subshape1,
            manifold.subshape2,
            manifold.local_n1,
            manifold.local_n2,
        ) = match is_first {
            true => (element, 0, inward, outward),
            false => (0, element, outward, inward),
        };
        (manifold.data.user_data, manifold.points) = (vertex + 1, vec![point]);
        manifolds.push(manifold);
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
