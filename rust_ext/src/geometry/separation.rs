//! The plane that best separates two convex shapes.

use rapier3d::glamx::{DMat3, DVec3};

use super::convex::{Convex, Form};
use super::depth::way_out;
use super::simplex::{Simplex, Span, on_triangle, shortest};

/// Gaps are found to this share of the smaller shape's radius, and normals to about its root.
const PRECISION: f64 = 1e-7;

#[derive(Clone, Copy)]
pub struct Separation {
    /// From the first shape to the second.
    pub normal: DVec3,
    /// Negative for an overlap.
    pub gap: f64,
    /// Where the first shape is nearest to the second, if that was found.
    pub point: Option<DVec3>,
}

impl Separation {
    fn reversed(self) -> Self {
        let point = self.point.map(|point| point + self.normal * self.gap);
        Self {
            normal: -self.normal,
            point,
            ..self
        }
    }
}

/// The widest separation, or else any one that is wider than `limit`.
///
/// `guess` is a likely normal of any length, or zero. At most one of the two may be a plane.
pub fn between(a: &Convex, b: &Convex, guess: DVec3, limit: f64) -> Separation {
    between_moving(a, b, guess, (limit, DVec3::ZERO))
}

/// The same, but a separation must also stay wider than `limit` as `b` moves by `travel`.
pub fn between_moving(
    a: &Convex,
    b: &Convex,
    guess: DVec3,
    (limit, travel): (f64, DVec3),
) -> Separation {
    let skins = a.skin + b.skin;
    let cores = match (a.form, b.form) {
        (Form::Plane, _) => over_plane(a, b),
        (_, Form::Plane) => over_plane(b, a).reversed(),
        (Form::Point | Form::Segment(_) | Form::Cuboid(_), Form::Point) => {
            to_point(a, b.frame.origin)
        }
        (Form::Point, Form::Segment(_) | Form::Cuboid(_)) => to_point(b, a.frame.origin).reversed(),
        (Form::Triangle(corners), Form::Point) => {
            from_triangle(corners.map(|c| a.frame.place(c)), b.frame.origin)
        }
        _ => search(a, b, guess, (limit + skins, travel))
            .unwrap_or_else(|spans| way_out(a, b, spans, tolerance(a, b))),
    };
    Separation {
        normal: cores.normal,
        gap: cores.gap - skins,
        point: cores.point.map(|point| point + cores.normal * a.skin),
    }
}

/// Whether the two overlap or are at most `gap` apart.
pub fn within(a: &Convex, b: &Convex, gap: f64) -> bool {
    let reach = gap + a.skin + b.skin;
    match (a.form, b.form) {
        (Form::Plane, _)
        | (_, Form::Plane)
        | (Form::Point | Form::Cuboid(_), Form::Point)
        | (Form::Point, Form::Cuboid(_)) => between(a, b, DVec3::ZERO, gap).gap <= gap,
        _ => {
            search(a, b, DVec3::ZERO, (reach, DVec3::ZERO)).map_or(true, |cores| cores.gap <= reach)
        }
    }
}

fn tolerance(a: &Convex, b: &Convex) -> f64 {
    let (one, two) = (a.outer, b.outer);
    PRECISION * one.min(two) + 1e-13 * one.max(two)
}

/// The separation of a shape from the plane at `offset` along `normal`.
pub fn over(shape: &Convex, normal: DVec3, offset: f64) -> Separation {
    let lowest = shape.support(-normal);
    let height = lowest.dot(normal) - offset;
    Separation {
        normal,
        gap: height - shape.skin,
        point: Some(lowest - normal * height),
    }
}

fn over_plane(plane: &Convex, other: &Convex) -> Separation {
    let normal = plane.frame.turn.y_axis;
    let lowest = other.support(-normal);
    let gap = (lowest - plane.frame.origin).dot(normal);
    Separation {
        normal,
        gap,
        point: Some(lowest - normal * gap),
    }
}

/// From the core of a box, a capsule or a ball, which are all boxes, to a point.
fn to_point(shape: &Convex, point: DVec3) -> Separation {
    let half = match shape.form {
        Form::Cuboid(half) => half,
        Form::Segment(half) => DVec3::Y * half,
        _ => DVec3::ZERO,
    };
    let local = shape.frame.unplace(point);
    let (mut normal, mut gap) = (local - local.clamp(-half, half)).normalize_and_length();
    if gap == 0.0 {
        // A tie goes to Y, so that bodies made in one place part upwards.
        let gaps = local.abs() - half;
        let axis = if gaps.y == gaps.max_element() {
            1
        } else {
            gaps.max_position()
        };
        (normal, gap) = (DVec3::AXES[axis] * local[axis].signum(), gaps[axis]);
    }
    let normal = shape.frame.turn * normal;
    Separation {
        normal,
        gap,
        point: Some(point - normal * gap),
    }
}

fn from_triangle(corners: [DVec3; 3], point: DVec3) -> Separation {
    let nearest = on_triangle(
        &corners.map(|from| Span {
            from,
            way: point - from,
        }),
        [0, 1, 2],
    )
    .span;
    let [a, b, c] = corners;
    let normal = (nearest.way.try_normalize())
        .unwrap_or_else(|| (b - a).cross(c - a).normalize_or(DVec3::Y));
    Separation {
        normal,
        gap: nearest.way.dot(normal),
        point: Some(nearest.from),
    }
}

/// The separation of the cores, or the spans that show them to overlap. This is GJK.
#[expect(clippy::result_large_err, reason = "an overlap is as common as a gap")]
fn search(
    a: &Convex,
    b: &Convex,
    guess: DVec3,
    (limit, travel): (f64, DVec3),
) -> Result<Separation, Simplex> {
    let tolerance = tolerance(a, b);
    let mut normal =
        (guess.try_normalize()).unwrap_or_else(|| (b.center - a.center).normalize_or(DVec3::Y));
    let mut best = Separation {
        normal,
        gap: f64::MIN,
        point: None,
    };
    let (mut spans, mut distance) = (Simplex::new(), f64::MAX);
    for _ in 0..64 {
        let span = Span::least(a, b, normal);
        if span.way.dot(normal) > best.gap {
            (best.normal, best.gap) = (normal, span.way.dot(normal));
        }
        if best.gap + travel.dot(best.normal).min(0.0) > limit || distance - best.gap <= tolerance {
            return Ok(best);
        }
        spans.push(span);
        let Some(blend) = shortest(&spans) else {
            break;
        };
        let mut bits = (0..).map(|index| blend.used >> index & 1 == 1);
        spans.retain(|_| bits.next() == Some(true));
        let before = distance;
        (normal, distance) = blend.span.way.normalize_and_length();
        best.point = Some(blend.span.from);
        if distance <= tolerance || distance >= before {
            break;
        }
    }
    if best.gap > 0.0 { Ok(best) } else { Err(spans) }
}

/// The best of the fifteen axes of two boxes. It is exact for an overlap, and too small for some
/// gaps. An axis wins over an earlier one only by more than `margin`, so that faces come first.
pub fn between_boxes(
    a: &Convex,
    one: DVec3,
    b: &Convex,
    two: DVec3,
    margin: f64,
    limit: f64,
) -> Separation {
    let other = a.frame.relative(&b.frame);
    let (turn, offset) = (other.turn, other.origin);
    let spread = DMat3::from_cols(turn.x_axis.abs(), turn.y_axis.abs(), turn.z_axis.abs());
    let gaps = offset.abs() - one - spread * two;
    let mut best = (gaps.max_element(), DVec3::AXES[gaps.max_position()]);
    let gaps = other.unturn(offset).abs() - two - spread.transpose() * one;
    if gaps.max_element() > best.0 + 0.1 * margin {
        best = (gaps.max_element(), turn.col(gaps.max_position()));
    }
    if best.0 <= limit {
        let mut to_beat = best.0 + margin;
        for own in DVec3::AXES {
            for axis in [turn.x_axis, turn.y_axis, turn.z_axis].map(|edge| own.cross(edge)) {
                let length = axis.length();
                let gap = offset.dot(axis).abs()
                    - one.dot(axis.abs())
                    - two.dot(other.unturn(axis).abs());
                if length > 1e-3 && gap > to_beat * length {
                    best = (gap / length, axis / length);
                    to_beat = best.0;
                }
            }
        }
    }
    let (gap, axis) = best;
    Separation {
        normal: a.frame.turn * axis * offset.dot(axis).signum(),
        gap,
        point: None,
    }
}
