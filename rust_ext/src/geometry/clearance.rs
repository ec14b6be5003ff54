//! The least distance between two shapes of any number of pieces.

use rapier3d::glamx::DVec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;

use super::convex::{Convex, Form, Frame};
use super::{pieces, separation};

type Bounded<'a> = (Aabb, Convex<'a>);

/// The gap between two shapes, or `most` if it is wider. Below 0 it is the depth of the two pieces
/// that overlap most, where the triangles of one face count as one.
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
        if gap < 0.0 {
            let sides = [(&ones, &twos), (&twos, &ones)];
            let depths = sides.into_iter().flat_map(|(solids, surface)| {
                (solids.iter()).filter_map(move |solid| depth_in_surface(solid, surface))
            });
            return depths.fold(gap, |gap, depth| gap.min(-depth));
        }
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

/// A solid leaves a single triangle soonest by slipping over its edge, where the next one may lie.
/// So this is how far it must go to leave the whole face: that way, or straight out.
fn depth_in_surface((bounds, solid): &Bounded, surface: &[Bounded]) -> Option<f64> {
    if matches!(solid.form, Form::Triangle(_) | Form::Plane) {
        return None;
    }
    let (way, mut normal, deepest) = (surface.iter())
        .filter(|(other, _)| other.intersects(bounds))
        .filter_map(|(_, triangle)| {
            let normal = normal_of(triangle)?;
            let way = separation::between(triangle, solid, DVec3::ZERO, 0.0);
            (way.gap < 0.0).then_some((way, normal, triangle))
        })
        .min_by(|a, b| a.0.gap.total_cmp(&b.0.gap))?;
    let below = |triangle: &Convex, normal: DVec3| triangle.extent(normal) + solid.extent(-normal);
    if below(deepest, -normal) < below(deepest, normal) {
        normal = -normal;
    }
    let face: Vec<&Convex> = (surface.iter().map(|(_, triangle)| triangle))
        .filter(|triangle| {
            normal_of(triangle).is_some_and(|own| {
                own.dot(normal).abs() > SAME_FACE
                    && below(triangle, own).min(below(triangle, -own)) > 0.0
            })
        })
        .collect();
    let (mut low, mut high) = (-way.gap, below(deepest, normal));
    while high - low > 1e-6 * high.abs() + 1e-12 {
        let middle = (low + high) / 2.0;
        let moved = solid.moved(way.normal * middle);
        match face.iter().any(|one| separation::within(one, &moved, 0.0)) {
            true => low = middle,
            false => high = middle,
        }
    }
    Some(high)
}

/// The cosine of the sharpest crease within one face.
const SAME_FACE: f64 = 0.9;

fn normal_of(piece: &Convex) -> Option<DVec3> {
    let Form::Triangle([a, b, c]) = piece.form else {
        return None;
    };
    (piece.frame.turn * (b - a).cross(c - a)).try_normalize()
}

fn around(pieces: &[Bounded]) -> Option<Aabb> {
    let all = pieces.iter().map(|(bounds, _)| *bounds);
    all.reduce(|a, b| a.merged(&b))
}

fn apart(a: &Aabb, b: &Aabb) -> f64 {
    let gaps = (a.mins - b.maxs).max(b.mins - a.maxs).max(Vector::ZERO);
    gaps.as_dvec3().length()
}
