//! When a convex shape that moves in a straight line meets another.

use rapier3d::glamx::DVec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::Shape;

use super::convex::{Convex, Frame};
use super::pieces;
use super::separation::{self, Separation};

/// How many times `travel` takes `b` to within `target` of `a`, if at most `limit`, and their
/// separation there. `start` is their separation now, and a gap may be `slop` above the target.
///
/// The gap is convex along the path, so each stride to the last separating plane falls short.
pub fn first_touch(
    (a, b): (&Convex, &Convex),
    start: Separation,
    (travel, limit): (DVec3, f64),
    (target, slop): (f64, f64),
) -> Option<(f64, Separation)> {
    let (mut share, mut apart) = (0.0, start);
    for _ in 0..64 {
        let closing = -travel.dot(apart.normal);
        if apart.gap <= target + slop {
            break;
        }
        // Stopping just short keeps the shapes apart, where their normal is well defined.
        let stride = (apart.gap - target - slop / 2.0) / closing;
        if closing <= 0.0 || share + stride > limit {
            return None;
        }
        share += stride;
        apart = separation::between(a, &b.moved(travel * share), apart.normal, f64::MAX);
    }
    Some((share, apart))
}

/// Whether the balls around the two stay more than `gap` apart as `b` moves by `travel`.
pub fn passes_clear(a: &Convex, b: &Convex, travel: DVec3, gap: f64) -> bool {
    let (offset, range) = (a.center - b.center, a.outer + b.outer + gap);
    let share = offset.dot(travel) / travel.length_squared().max(f64::MIN_POSITIVE);
    offset.distance_squared(travel * share.clamp(0.0, 1.0)) > range * range
}

/// As `first_touch`, for shapes of any kind: the first share of `travel` at which `b`, placed in the frame
/// of `a`, is `depth` into it and going deeper. `b` must be solid, and not a plane.
pub fn first_strike(
    a: &dyn Shape,
    (b, frame): (&dyn Shape, Frame),
    travel: DVec3,
    depth: f64,
) -> Option<(f64, Separation)> {
    let mut first: Option<(f64, Separation)> = None;
    let mut meet = |one: &Convex, two: &Convex| {
        let limit = first.map_or(1.0, |first| first.0);
        if passes_clear(one, two, travel * limit, 0.0) {
            return;
        }
        let slop = 0.01 * one.inner.min(two.inner).min(0.05);
        let start = separation::between(one, two, DVec3::ZERO, slop);

        first = first_touch((one, two), start, (travel, limit), (-depth, slop))
            .filter(|(share, apart)| *share < limit && -travel.dot(apart.normal) > slop)
            .or(first);
    };
    pieces::all(b, frame, |two| {
        let start = if b.is_convex() {
            pieces::bounds(two)
        } else {
            pieces::loose_bounds(two)
        };
        let path = start.merged(&start.translated(travel.as_vec3()));
        pieces::near(a, Frame::IDENTITY, &path, |one| meet(one, two));
    });
    first
}
