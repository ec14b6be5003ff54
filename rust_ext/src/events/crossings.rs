//! Finds the bodies that went right through a trigger within a step.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::Bvh;
use rapier3d::prelude::*;

use crate::Id;
use crate::core::Core;
use crate::core::assembly::offset_of;
use crate::core::body::Slot;
use crate::core::queries::scene::Filter;
use crate::geometry::convex::Frame;
use crate::geometry::{pieces, sweep};

/// What moves less than this share of its thickness in a step can at most graze a thing unseen.
const STRIDE: f32 = 0.5;

/// A collider of a trigger or a body, at the start and at the end of the step.
pub struct Passage<'a> {
    pub id: Id,
    pub shape: &'a dyn Shape,
    pub groups: InteractionGroups,
    pub poses: [Pose; 2],
}

impl Passage<'_> {
    fn travel(&self) -> Vector {
        self.poses[1].translation - self.poses[0].translation
    }

    fn bounds(&self) -> Aabb {
        let [from, to] = self.poses.map(|pose| self.shape.compute_aabb(&pose));
        from.merged(&to)
    }

    /// A sweep cannot turn. It must hit from both ends, or a tumbling body would be seen twice.
    fn crosses(&self, part: &Passage) -> bool {
        let travel = (self.travel() - part.travel()).as_dvec3();
        let hits = |end: usize, sign: f64| {
            let frame = Frame::of(&part.poses[end]);
            let region = (self.shape, frame.relative(&Frame::of(&self.poses[end])));
            sweep::first_strike(part.shape, region, frame.unturn(sign * travel), 0.0).is_some()
        };
        self.groups.test(part.groups) && hits(0, 1.0) && hits(1, -1.0)
    }
}

/// A pose that the body carries, at both ends of the step.
pub fn carried(core: &Core, slot: Slot, now: Pose) -> [Pose; 2] {
    let motion = core.tracks.motion(slot);
    [
        motion.map_or(now, |(from, to)| from * to.inv_mul(&now)),
        now,
    ]
}

/// The awake bodies that may have passed a thin trigger.
pub fn striding(core: &Core, thickness: impl Fn(Slot) -> f32) -> Vec<Slot> {
    let strides = |slot: &Slot| {
        let way = |(from, to): (Pose, Pose)| from.translation.distance_squared(to.translation);
        core.tracks.motion(*slot).map_or(0.0, way) > (STRIDE * thickness(*slot)).powi(2)
            && !core.bodies[*slot].is_soft()
    };
    core.awake.iter().copied().filter(strides).collect()
}

/// Sorted pairs of a trigger and a body. `regions` must hold no plane.
pub fn find(core: &Core, regions: &[Passage], striding: &[Slot]) -> Vec<(Id, Id)> {
    let mut found = Vec::new();
    let mut test = |region: &Passage, part: &Passage| {
        found.extend(region.crosses(part).then_some((region.id, part.id)));
    };
    let mut tree = Bvh::new();
    for (region, leaf) in regions.iter().zip(0..).filter(|_| !striding.is_empty()) {
        tree.insert(region.bounds(), leaf);
    }
    for &slot in striding {
        let body = &core.bodies[slot];
        for collider in body.parts.iter().map(|part| core.collider(part)) {
            let offset = offset_of(collider);
            let part = Passage {
                id: body.id,
                shape: collider.shape(),
                groups: collider.collision_groups(),
                poses: carried(core, slot, core.tracks.current(slot) * offset),
            };
            (tree.intersect_aabb(&part.bounds()))
                .for_each(|leaf| test(&regions[leaf as usize], &part));
        }
    }

    let everything = Filter::default();
    for region in regions
        .iter()
        .filter(|region| region.travel() != Vector::ZERO)
    {
        let thickness = 2.0 * pieces::Extent::of(region.shape).inner as f32;
        if region.travel().length() > STRIDE * thickness {
            core.scene(&everything).near(&region.bounds(), |piece| {
                let poses = carried(core, core.bodies.slot(piece.id), *piece.pose);
                let (id, shape, groups) = (piece.id, piece.shape, piece.groups);
                test(
                    region,
                    &Passage {
                        id,
                        shape,
                        groups,
                        poses,
                    },
                );
            });
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}
