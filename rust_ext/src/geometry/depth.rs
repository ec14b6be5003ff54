//! The shortest way out of an overlap, by growing a polytope inside the difference of two cores.

use rapier3d::glamx::DVec3;
use smallvec::SmallVec;

use super::convex::Convex;
use super::separation::Separation;
use super::simplex::{Simplex, Span, shortest};

/// Only round shapes that lie deep in each other need this many; any of their ways out will do.
const MOST_POINTS: usize = 64;

#[derive(Clone, Copy)]
struct Face {
    corners: [usize; 3],
    outward: DVec3,
    distance: f64,
}

/// The cores' separation, to within `tolerance`, from the spans that found them to overlap.
pub fn way_out(a: &Convex, b: &Convex, mut start: Simplex, tolerance: f64) -> Separation {
    while !start.is_full() {
        let across = direction_across(&start);
        let [near, far] = [across, -across].map(|normal| Span::least(a, b, normal));
        let reach = |span: &Span| (span.way - start[0].way).dot(across).abs();
        let wider = if reach(&near) > reach(&far) {
            near
        } else {
            far
        };
        if reach(&wider) <= tolerance {
            // The difference is flat, as that of two crossing segments is.
            let point = shortest(&start).map(|blend| blend.span.from);
            return Separation {
                normal: across,
                gap: near.way.dot(across),
                point,
            };
        }
        start.push(wider);
    }
    let mut spans: SmallVec<[Span; MOST_POINTS]> = start.into_iter().collect();
    let [p, q, r] = [1, 2, 3].map(|index| spans[index].way - spans[0].way);
    if p.cross(q).dot(r) > 0.0 {
        spans.swap(0, 1);
    }
    let first = [[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]];
    let mut faces: SmallVec<[Face; 64]> = first.into_iter().map(|c| face(&spans, c)).collect();
    let mut best = Separation {
        normal: DVec3::Y,
        gap: f64::MIN,
        point: None,
    };
    loop {
        let nearest = faces
            .iter()
            .min_by(|x, y| x.distance.total_cmp(&y.distance));
        let Some(&Face {
            outward, distance, ..
        }) = nearest.filter(|face| face.distance < f64::MAX)
        else {
            return best;
        };
        let span = Span::least(a, b, -outward);
        let depth = span.way.dot(outward);
        if -depth > best.gap {
            (best.normal, best.gap) = (-outward, -depth);
        }
        if -best.gap - distance <= tolerance || spans.len() == MOST_POINTS {
            // A flat side is cut into several faces, of which only one lies over the origin.
            let level = faces
                .iter()
                .filter(|face| face.distance <= distance + tolerance);
            let blends = level.filter_map(|face| shortest(&face.corners.map(|index| spans[index])));
            let length = |span: &Span| span.way.length_squared();
            let nearest = blends
                .map(|blend| blend.span)
                .min_by(|x, y| length(x).total_cmp(&length(y)));
            best.point = nearest.map(|span| span.from);
            return best;
        }
        let mut horizon: SmallVec<[[usize; 2]; 24]> = SmallVec::new();
        faces.retain(|face| {
            let seen = span.way.dot(face.outward) - face.distance > 1e-3 * tolerance;
            let [p, q, r] = face.corners;
            for [from, to] in [[p, q], [q, r], [r, p]].into_iter().filter(|_| seen) {
                match horizon.iter().position(|side| *side == [to, from]) {
                    Some(inner) => drop(horizon.swap_remove(inner)),
                    None => horizon.push([from, to]),
                }
            }
            !seen
        });
        spans.push(span);
        faces.extend(
            horizon
                .iter()
                .map(|&[from, to]| face(&spans, [from, to, spans.len() - 1])),
        );
    }
}

fn face(spans: &[Span], corners: [usize; 3]) -> Face {
    let [a, b, c] = corners.map(|index| spans[index].way);
    let outward = (b - a).cross(c - a).normalize_or_zero();
    let distance = if outward == DVec3::ZERO {
        f64::MAX
    } else {
        outward.dot(a)
    };
    Face {
        corners,
        outward,
        distance,
    }
}

/// A direction of unit length in which the spans have no extent.
fn direction_across(spans: &[Span]) -> DVec3 {
    let side = |index: usize| {
        spans
            .get(index)
            .map_or(DVec3::ZERO, |span| span.way - spans[0].way)
    };
    let along = side(1).normalize_or(DVec3::X);
    (along.cross(side(2)).try_normalize()).unwrap_or_else(|| along.any_orthonormal_vector())
}
