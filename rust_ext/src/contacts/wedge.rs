//! Frees a piece that a blow has driven into the crack between two pieces of another shape.
//!
//! Each of the two would push it into the other, for good.

use std::f64::consts::TAU;

use rapier3d::glamx::DVec3;

use super::patch::Patch;
use crate::geometry::convex::Convex;
use crate::geometry::separation;

/// Overlaps from opposite sides that are shallower than this, in m, are only a tight fit.
const SNUG: f64 = 0.001;

/// Two pieces that overlap, and the place of their patch among those found.
pub struct Overlap<'a> {
    pub host: Convex<'a>,
    pub guest: Convex<'a>,
    pub index: usize,
}

/// Turns the patches of all overlaps one way, if some oppose each other and a way out is near.
/// `hints` are directions to try besides their own normals and those along the crack.
pub fn free(patches: &mut [Patch], overlaps: &[Overlap], hints: impl Iterator<Item = DVec3>) {
    let pushes = overlaps.iter().map(|overlap| {
        let patch = &patches[overlap.index];
        (patch.normal, -patch.least_gap())
    });
    let deep: Vec<_> = pushes.clone().filter(|push| push.1 > SNUG).collect();
    let opposed = deep.iter().flat_map(|one| {
        let others = deep.iter().filter(|other| other.0.dot(one.0) < -0.5);
        others.map(|other| (other.1 + one.1, one.0))
    });
    let Some((wedge, across)) = opposed.reduce(|a, b| if b.0 > a.0 { b } else { a }) else {
        return;
    };
    let (u, v) = across.any_orthonormal_pair();
    let around = (0..16)
        .map(|k| f64::from(k) * TAU / 16.0)
        .map(|angle| u * libm::cos(angle) + v * libm::sin(angle));
    let along = |overlap: &Overlap, way: DVec3| {
        separation::over(&overlap.guest, way, overlap.host.extent(way))
    };
    let mut best = (5.0 * wedge, None);
    for way in hints.chain(pushes.map(|push| push.0)).chain(around) {
        let depth = overlaps.iter().try_fold(0.0, |deepest, overlap| {
            Some(f64::max(deepest, -along(overlap, way).gap)).filter(|depth| *depth < best.0)
        });
        best = depth.map_or(best, |depth| (depth, Some(way)));
    }
    if let Some(way) = best.1 {
        for overlap in overlaps {
            patches[overlap.index] =
                Patch::at_point(&overlap.host, &overlap.guest, &along(overlap, way));
        }
    }
}
