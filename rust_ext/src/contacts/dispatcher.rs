//! Answers the engine's call for the contacts of two colliders.

use rapier3d::parry::query::details::NormalConstraints;
use rapier3d::parry::query::{
    self, ContactManifoldsWorkspace, DefaultQueryDispatcher, NonlinearRigidMotion,
    PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit, ShapeCastOptions, Unsupported,
};
use rapier3d::parry::shape::PackedFeatureId;
use rapier3d::prelude::*;
use smallvec::SmallVec;

use super::approach::{Approach, second_hosts};
use super::pair::{Earlier, Pair};
use super::patch::Patch;
use super::soft;
use crate::core::pairs::NEAR;
use crate::geometry::convex::Frame;

/// Marks a point that the solver must visit before the others of its patch.
pub const LEADING: PackedFeatureId = PackedFeatureId(1);

/// For a world with this many `substeps`. Serializing the engine loses its dispatcher, so a restored
/// one needs this too.
pub fn install(engine: &mut PhysicsWorld, substeps: usize) {
    let substeps = substeps as u32;
    engine
        .narrow_phase
        .set_query_dispatcher(Dispatcher { substeps });
    engine.integration_parameters.max_ccd_substeps = 0;
    engine.integration_parameters.contact_clustering = false;
}

struct Dispatcher {
    substeps: u32,
}

/// A point that the solver pushed at in the last step.
struct Push {
    normal: Vector,
    point: TrackedContact<ContactData>,
    scale: f32,
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Dispatcher {
    fn contact_manifolds(
        &self,
        pose: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        margin: f32,
        manifolds: &mut Vec<ContactManifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        if soft::is_soft(first) || soft::is_soft(second) {
            soft::find_manifolds(pose, [first, second], margin, manifolds, workspace);
            return Ok(());
        }
        let approach = Approach::take();
        let flipped = second_hosts(first, second);
        let (host, guest, frame) = match flipped {
            true => (second, first, Frame::of(pose).inverse()),
            false => (first, second, Frame::of(pose)),
        };
        let host_normal =
            |m: &ContactManifold| if flipped { m.local_n2 } else { m.local_n1 }.as_dvec3();
        let mut pushes = SmallVec::<[Push; 8]>::new();
        let mut earlier = SmallVec::<[Earlier; 4]>::new();
        for manifold in manifolds.iter_mut() {
            let before = pushes.len();
            let solved = manifold.data.solver_contacts.iter();
            let solved =
                solved.map(|contact| manifold.points[contact.contact_indices()[0] as usize]);
            // The solver starts from the last substep's impulses, which must fit the next one's length.
            let (normal, scale) = (
                manifold.local_n1,
                manifold.data.user_data as f32 / self.substeps as f32,
            );
            let loaded = solved.filter(|point| point.data.impulse != 0.0);
            pushes.extend(loaded.map(|point| Push {
                normal,
                point,
                scale,
            }));
            earlier.extend(manifold.find_deepest_contact().map(|deepest| Earlier {
                normal: host_normal(manifold),
                depth: (-deepest.dist).into(),
                is_loaded: pushes.len() > before,
            }));
            // The engine's solver knows each manifold by its place, so an idle one stays, empty.
            manifold.points.clear();
        }
        let pair = Pair {
            host,
            guest,
            frame,
            margin: margin.into(),
            approach: &approach,
            earlier: &earlier,
        };
        let mut count = 0;
        pair.patches(|patch, leads| {
            if count == manifolds.len() {
                manifolds.reserve_exact(1);
                manifolds.push(ContactManifold::new());
            }
            write(&mut manifolds[count], patch, &pair, flipped);
            manifolds[count].data.user_data = self.substeps;
            if leads {
                manifolds[count].points[0].fid1 = LEADING;
            }
            count += 1;
        });
        pushes
            .iter()
            .for_each(|push| hand_on(push, &mut manifolds[..count]));
        Ok(())
    }

    fn contact_manifold_convex_convex(
        &self,
        pose: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        one: Option<&dyn NormalConstraints>,
        two: Option<&dyn NormalConstraints>,
        margin: f32,
        manifold: &mut ContactManifold,
    ) -> Result<(), Unsupported> {
        DefaultQueryDispatcher
            .contact_manifold_convex_convex(pose, first, second, one, two, margin, manifold)
    }
}

fn write(manifold: &mut ContactManifold, patch: &Patch, pair: &Pair, flipped: bool) {
    let normals = (
        patch.normal.as_vec3(),
        pair.frame.unturn(-patch.normal).as_vec3(),
    );
    (manifold.local_n1, manifold.local_n2) = if flipped {
        (normals.1, normals.0)
    } else {
        normals
    };
    let widest = if pair.approach.is_foreseen {
        NEAR
    } else {
        f32::MAX
    };
    manifold.points.reserve_exact(patch.points.len());
    manifold.points.extend(patch.points.iter().map(|point| {
        let (host, guest) = (
            point.on_host.as_vec3(),
            pair.frame.unplace(point.on_guest).as_vec3(),
        );
        let unnamed = PackedFeatureId::UNKNOWN;
        TrackedContact::flipped(
            host,
            guest,
            unnamed,
            unnamed,
            widest.min(point.gap as f32),
            flipped,
        )
    }));
}

/// Gives an old point's impulses to the nearest new one, for the solver to start from.
fn hand_on(push: &Push, manifolds: &mut [ContactManifold]) {
    let (normal, old, scale) = (&push.normal, &push.point, push.scale);
    let mut heir = None;
    let mut nearest = f32::MAX;
    for (index, manifold) in manifolds.iter().enumerate() {
        if manifold.local_n1.dot(*normal) > 0.5 || manifolds.len() == 1 {
            for (at, new) in manifold.points.iter().enumerate() {
                // What rolls stays put on neither side, and what slides on only one.
                let moved = (new.local_p1.distance_squared(old.local_p1))
                    .min(new.local_p2.distance_squared(old.local_p2));
                let cost = moved.sqrt() * (1.0 + 100.0 * (1.0 - manifold.local_n1.dot(*normal)))
                    + 10.0 * new.dist.max(0.0);
                if cost < nearest {
                    (nearest, heir) = (cost, Some((index, at)));
                }
            }
        }
    }
    let Some((index, at)) = heir else {
        return;
    };
    let points = &mut manifolds[index].points;
    points[at].data.impulse += old.data.impulse;
    // A blow across a gap is over, and says nothing about the push that follows.
    if old.dist < 0.002 {
        points[at].data.warmstart_impulse += old.data.warmstart_impulse * scale;
        for point in points {
            point.data.warmstart_tangent_world = old.data.warmstart_tangent_world * scale;
            point.data.warmstart_twist_impulse = old.data.warmstart_twist_impulse * scale;
        }
    }
}

/// The engine asks these only for sensors and its own queries, and we use neither.
macro_rules! leave_to_the_engine {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $answer:ty;)*) => {
        impl QueryDispatcher for Dispatcher {$(
            fn $name(&self, $($argument: $kind),*) -> Result<$answer, Unsupported> {
                DefaultQueryDispatcher.$name($($argument),*)
            }
        )*}
    };
}

leave_to_the_engine! {
    intersection_test(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> query::ShapeIntersection;
    distance(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> query::ShapeDistance;
    contact(pose: &Pose, a: &dyn Shape, b: &dyn Shape, gap: f32) -> Option<query::Contact>;
    closest_points(pose: &Pose, a: &dyn Shape, b: &dyn Shape, gap: f32) -> query::ClosestPoints;
    cast_shapes(
        pose: &Pose, velocity: Vector, a: &dyn Shape, b: &dyn Shape, options: ShapeCastOptions
    ) -> Option<ShapeCastHit>;
    cast_shapes_nonlinear(
        one: &NonlinearRigidMotion, a: &dyn Shape, two: &NonlinearRigidMotion, b: &dyn Shape,
        start: f32, end: f32, stop: bool
    ) -> Option<ShapeCastHit>;
}
