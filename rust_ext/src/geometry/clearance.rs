//! The least distance between two shapes of any number of pieces.

use rapier3d::glamx::DVec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;

use super::convex::{Convex, Frame};
use super::{pieces, separation};

type Bounded<'a> = (Aabb, Convex<'a>);

/// The gap between two shapes, or `most` if it is wider. Below 0 it is the depth of the two pieces
/// that overlap most.
pub fn clearance(a: &dyn Shape, at_a: &Pose, b: &dyn Shape, at_b: &Pose, most: f64) -> f64 {
    let frame = Frame::of(at_a).relative(&Frame::of(at_b));
    if a.as_halfspace().is_some() && b.as_halfspace().is_some() {
        let is_facing = frame.turn.y_axis.y <= 1e-6 - 1.0;
        return most.min(if is_facing {
            frame.origin.y
        } else {
            -f64::INFINITY
        });
    }
    let (b_in_a, a_in_b) = (
        b.compute_aabb(&at_a.inv_mul(at_b)),
        a.compute_aabb(&at_b.inv_mul(at_a)),
    );
    let size = (b_in_a.half_extents().max_element()).min(a_in_b.half_extents().max_element());
    // A terrain has millions of pieces, so the search widens only until it finds something.
    let mut reach = apart(&a.compute_local_aabb(), &b_in_a) + f64::from(size) / 16.0;
    while reach < MAX_GAP {
        let mut ones = gather(a, Frame::IDENTITY, &b_in_a.loosened(reach as f32));
        let mut twos = gather(b, frame, &a_in_b.loosened(reach as f32));
        let gap = least(&mut ones, &mut twos, most.min(reach));
        if gap < reach {
            return gap;
        }
        reach *= 2.0;
    }
    most
}

/// More than any two places of a world are apart, in m.
const MAX_GAP: f64 = 1e11;

fn gather<'a>(shape: &'a dyn Shape, frame: Frame, region: &Aabb) -> Vec<Bounded<'a>> {
    let mut found = Vec::new();
    pieces::near(shape, frame, region, |piece| {
        found.push((pieces::bounds(piece), *piece))
    });
    found
}

fn least<'a>(ones: &mut [Bounded<'a>], twos: &mut [Bounded<'a>], most: f64) -> f64 {
    let (Some(one), Some(two)) = (around(ones), around(twos)) else {
        return most;
    };
    if apart(&one, &two) > most.max(0.0) {
        return most;
    }
    if let ([(_, a)], [(_, b)]) = (&*ones, &*twos) {
        return most.min(separation::between(a, b, DVec3::ZERO, f64::INFINITY).gap);
    }
    let (many, bounds, few, others) = match ones.len() > twos.len() {
        true => (ones, one, twos, two),
        false => (twos, two, ones, one),
    };
    let (axis, half) = (bounds.extents().max_position(), many.len() / 2);
    many.select_nth_unstable_by(half, |p, q| p.0.mins[axis].total_cmp(&q.0.mins[axis]));
    let (mut nearer, mut farther) = many.split_at_mut(half);
    let distance = |half: &[Bounded]| around(half).map(|bounds| apart(&bounds, &others));
    if distance(farther) < distance(nearer) {
        (nearer, farther) = (farther, nearer);
    }
    let most = least(nearer, few, most);
    least(farther, few, most)
}

fn around(pieces: &[Bounded]) -> Option<Aabb> {
    let all = pieces.iter().map(|(bounds, _)| *bounds);
    all.reduce(|a, b| a.merged(&b))
}

fn apart(a: &Aabb, b: &Aabb) -> f64 {
    let gaps = (a.mins - b.maxs).max(b.mins - a.maxs).max(Vector::ZERO);
    gaps.as_dvec3().length()
}
