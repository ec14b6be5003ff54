//! Points of the difference of two cores, and the place among them that is nearest the origin.

use arrayvec::ArrayVec;
use rapier3d::glamx::DVec3;

use super::convex::Convex;

/// A point of `a`, and the way from it to a point of `b`.
#[derive(Clone, Copy)]
pub struct Span {
    pub from: DVec3,
    pub way: DVec3,
}

impl Span {
    /// The span that goes least far along `normal`.
    pub fn least(a: &Convex, b: &Convex, normal: DVec3) -> Self {
        let from = a.support(normal);
        let way = b.support(-normal) - from;
        Self { from, way }
    }
}

pub type Simplex = ArrayVec<Span, 4>;

/// The shortest blend of some spans, and a bit for each one that it needs.
#[derive(Clone, Copy)]
pub struct Blend {
    pub span: Span,
    pub used: u8,
}

/// `None` if four spans enclose the origin.
pub fn shortest(spans: &[Span]) -> Option<Blend> {
    match spans.len() {
        1 => Some(Blend {
            span: spans[0],
            used: 1,
        }),
        2 => Some(on_line(spans, 0, 1)),
        3 => Some(on_triangle(spans, [0, 1, 2])),
        _ => {
            let faces = [
                ([1, 2, 3], 0),
                ([0, 2, 3], 1),
                ([0, 1, 3], 2),
                ([0, 1, 2], 3),
            ];
            let hides_origin = |&(face, opposite): &([usize; 3], usize)| {
                let [a, b, c] = face.map(|index| spans[index].way);
                let normal = (b - a).cross(c - a);
                normal.dot(a) * normal.dot(spans[opposite].way - a) >= 0.0
            };
            let outer = faces.into_iter().filter(hides_origin);
            outer
                .map(|(face, _)| on_triangle(spans, face))
                .reduce(shorter)
        }
    }
}

fn shorter(a: Blend, b: Blend) -> Blend {
    if b.span.way.length_squared() < a.span.way.length_squared() {
        b
    } else {
        a
    }
}

fn on_line(spans: &[Span], i: usize, j: usize) -> Blend {
    let (a, b) = (spans[i], spans[j]);
    let along = b.way - a.way;
    let ahead = -a.way.dot(along);
    if ahead <= 0.0 {
        return Blend {
            span: a,
            used: 1 << i,
        };
    }
    if ahead >= along.length_squared() {
        return Blend {
            span: b,
            used: 1 << j,
        };
    }
    let share = ahead / along.length_squared();
    let (from, way) = (a.from.lerp(b.from, share), a.way + along * share);
    Blend {
        span: Span { from, way },
        used: 1 << i | 1 << j,
    }
}

pub fn on_triangle(spans: &[Span], [i, j, k]: [usize; 3]) -> Blend {
    let [a, b, c] = [i, j, k].map(|index| spans[index].way);
    let normal = (b - a).cross(c - a);
    let weights = DVec3::from([b.cross(c), c.cross(a), a.cross(b)].map(|area| area.dot(normal)));
    let sides = [(weights.x, j, k), (weights.y, k, i), (weights.z, i, j)].into_iter();
    let beyond = sides
        .filter(|side| side.0 <= 0.0)
        .map(|(_, p, q)| on_line(spans, p, q));
    beyond.reduce(shorter).unwrap_or_else(|| {
        let shares = weights / weights.element_sum();
        let from = spans[i].from * shares.x + spans[j].from * shares.y + spans[k].from * shares.z;
        // From the plane, so that a short way among long ones keeps its direction.
        let way = a.project_onto(normal);
        Blend {
            span: Span { from, way },
            used: 1 << i | 1 << j | 1 << k,
        }
    })
}
