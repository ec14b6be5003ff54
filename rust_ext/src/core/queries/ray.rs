//! Rays against single shapes.
//!
//! Solids are clipped in closed form, in f64. The engine casts most of them iteratively, which
//! blurs the normals, and its normals flip when the ray starts inside.

use rapier3d::glamx::{DMat3, DVec3};
use rapier3d::prelude::*;

/// The distance to where the ray first crosses the surface, the point, and the normal there.
///
/// A solid's normal points outwards. That of a mere surface faces the ray.
pub fn cast(
    shape: &dyn Shape,
    pose: &Pose,
    ray: &Ray,
    reach: f32,
) -> Option<(f32, Vector, Vector)> {
    let shape_type = shape.as_typed_shape();
    let turn = match shape_type {
        TypedShape::Ball(_) => DMat3::IDENTITY,
        _ => matrix(pose.rotation),
    };
    let (origin, direction) = (ray.origin.as_dvec3(), ray.dir.as_dvec3());
    let line = Line {
        origin: turn.transpose() * (origin - pose.translation.as_dvec3()),
        direction: turn.transpose() * direction,
    };
    let (distance, normal) = match shape_type {
        TypedShape::Ball(ball) => line.round(DVec3::ZERO, DVec3::ONE, ball.radius)?.first()?,
        TypedShape::Cuboid(cuboid) => line
            .in_box(DVec3::ZERO, cuboid.half_extents.as_dvec3())?
            .first()?,
        TypedShape::Triangle(triangle) => line.triangle(triangle)?,
        TypedShape::TriMesh(mesh) => line.first_triangle(mesh, reach)?,
        TypedShape::HeightField(field) => line.first_cell(field, reach)?,
        TypedShape::Compound(compound) => {
            let parts = compound.shapes().iter();
            first_crossing(
                &mut parts
                    .filter_map(|(_, part)| line.span(&**part))
                    .collect::<Vec<_>>(),
            )?
        }
        _ => line.span(shape)?.first()?,
    };
    if distance as f32 > reach {
        return None;
    }
    let point = (origin + direction * distance).as_vec3();
    let normal = (turn * normal).normalize_or(-direction).as_vec3();
    (!distance.is_nan()).then_some((distance as f32, point, normal))
}

/// The same for a triangle mesh that is scaled and sheared before it takes its pose.
#[inline(never)]
pub fn cast_stretched(
    shape: &dyn Shape,
    pose: &Pose,
    stretch: &DMat3,
    ray: &Ray,
    reach: f32,
) -> Option<(f32, Vector, Vector)> {
    let inward = (matrix(pose.rotation) * *stretch).inverse();
    let (origin, direction) = (ray.origin.as_dvec3(), ray.dir.as_dvec3());
    let line = Line {
        origin: inward * (origin - pose.translation.as_dvec3()),
        direction: inward * direction,
    };
    let (distance, normal) = line.first_triangle(shape.as_trimesh()?, reach)?;
    let point = (origin + direction * distance).as_vec3();
    let normal = (inward.transpose() * normal).normalize_or(-direction);
    (distance as f32 <= reach).then_some((distance as f32, point, normal.as_vec3()))
}

/// The rotation, whose length is 1 only to f32's precision.
fn matrix(rotation: Rotation) -> DMat3 {
    let turn = rotation.as_dquat();
    DMat3::from_quat(turn * (1.5 - 0.5 * turn.length_squared()))
}

/// A distance along the line, and the surface's normal there, of any length.
type Crossing = (f64, DVec3);

/// The part of a line that is inside a convex solid.
#[derive(Clone, Copy)]
struct Span {
    enter: Crossing,
    exit: Crossing,
}

impl Span {
    const WHOLE: Self = Self {
        enter: (f64::NEG_INFINITY, DVec3::ZERO),
        exit: (f64::INFINITY, DVec3::ZERO),
    };

    /// The entry if it lies ahead or, from inside, the exit.
    fn first(self) -> Option<Crossing> {
        let first = if self.enter.0 >= 0.0 {
            self.enter
        } else {
            self.exit
        };
        (0.0..f64::INFINITY).contains(&first.0).then_some(first)
    }

    fn and(self, other: Self) -> Option<Self> {
        let enter = if other.enter.0 > self.enter.0 {
            other.enter
        } else {
            self.enter
        };
        let exit = if other.exit.0 < self.exit.0 {
            other.exit
        } else {
            self.exit
        };
        (enter.0 <= exit.0).then_some(Self { enter, exit })
    }

    fn or(self, other: Self) -> Self {
        let enter = if other.enter.0 < self.enter.0 {
            other.enter
        } else {
            self.enter
        };
        let exit = if other.exit.0 > self.exit.0 {
            other.exit
        } else {
            self.exit
        };
        Self { enter, exit }
    }
}

/// The first entry ahead into the union of the spans or, from inside, the exit from it.
fn first_crossing(spans: &mut [Span]) -> Option<Crossing> {
    // The pieces of a decomposed mesh meet only to within rounding.
    const SEAM: f64 = 1e-4;
    spans.sort_by(|a, b| a.enter.0.total_cmp(&b.enter.0));
    let mut ahead = spans.iter().filter(|span| span.exit.0 >= 0.0);
    let mut first = *ahead.next()?;
    if first.enter.0 >= 0.0 {
        return Some(first.enter);
    }
    for span in ahead {
        if span.enter.0 <= first.exit.0 + SEAM {
            first = first.or(*span);
        }
    }
    first.first()
}

struct Line {
    origin: DVec3,
    direction: DVec3,
}

impl Line {
    fn at(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }

    fn span(&self, shape: &dyn Shape) -> Option<Span> {
        const ACROSS_Y: DVec3 = DVec3::new(1.0, 0.0, 1.0);
        match shape.as_typed_shape() {
            TypedShape::Ball(ball) => self.round(DVec3::ZERO, DVec3::ONE, ball.radius),
            TypedShape::HalfSpace(_) => self.below(DVec3::Y, 0.0),
            TypedShape::Cuboid(cuboid) => self.in_box(DVec3::ZERO, cuboid.half_extents.as_dvec3()),
            TypedShape::Cylinder(cylinder) => (self.round(
                DVec3::ZERO,
                ACROSS_Y,
                cylinder.radius,
            )?)
            .and(self.slab(DVec3::Y, 0.0, cylinder.half_height.into())?),
            TypedShape::Capsule(capsule) => {
                let (top, radius) = (DVec3::Y * f64::from(capsule.half_height()), capsule.radius);
                let side = self.round(DVec3::ZERO, ACROSS_Y, radius)?;
                let middle = self
                    .slab(DVec3::Y, 0.0, top.y)
                    .and_then(|slab| side.and(slab));
                let caps = [top, -top].map(|center| self.round(center, DVec3::ONE, radius));
                caps.into_iter().chain([middle]).flatten().reduce(Span::or)
            }
            TypedShape::Cone(cone) => self.in_cone(cone.radius.into(), cone.half_height.into()),
            TypedShape::ConvexPolyhedron(hull) => {
                hull.faces().iter().try_fold(Span::WHOLE, |span, face| {
                    let corner = hull.vertices_adj_to_face()[face.first_vertex_or_edge as usize];
                    let normal = face.normal.as_dvec3();
                    span.and(self.below(
                        normal,
                        normal.dot(hull.points()[corner as usize].as_dvec3()),
                    )?)
                })
            }
            _ => None,
        }
    }

    /// Where normal · x ≤ offset.
    fn below(&self, normal: DVec3, offset: f64) -> Option<Span> {
        let (room, rate) = (offset - normal.dot(self.origin), normal.dot(self.direction));
        let crossing = (room / rate, normal);
        if rate > 0.0 {
            Some(Span {
                exit: crossing,
                ..Span::WHOLE
            })
        } else if rate < 0.0 {
            Some(Span {
                enter: crossing,
                ..Span::WHOLE
            })
        } else {
            (room >= 0.0).then_some(Span::WHOLE)
        }
    }

    fn slab(&self, axis: DVec3, center: f64, half: f64) -> Option<Span> {
        self.below(axis, center + half)?
            .and(self.below(-axis, half - center)?)
    }

    fn in_box(&self, center: DVec3, half: DVec3) -> Option<Span> {
        let (mut enter, mut exit) = ((f64::NEG_INFINITY, 0), (f64::INFINITY, 0));
        let offset = center - self.origin;
        for axis in 0..3 {
            let rate = self.direction[axis];
            if rate == 0.0 {
                (offset[axis].abs() <= half[axis]).then_some(())?;
                continue;
            }
            let side = half[axis].copysign(rate);
            let (near, far) = ((offset[axis] - side) / rate, (offset[axis] + side) / rate);
            enter = if near > enter.0 { (near, axis) } else { enter };
            exit = if far < exit.0 { (far, axis) } else { exit };
        }
        let ahead = |axis: usize| DVec3::AXES[axis] * self.direction[axis].signum();
        (enter.0 <= exit.0).then(|| Span {
            enter: (enter.0, -ahead(enter.1)),
            exit: (exit.0, ahead(exit.1)),
        })
    }

    /// Within `radius` of `center`, counting only the axes of `mask`: a ball or an endless tube.
    fn round(&self, center: DVec3, mask: DVec3, radius: f32) -> Option<Span> {
        let (origin, direction) = ((self.origin - center) * mask, self.direction * mask);
        let (rate, radius) = (direction.length_squared(), f64::from(radius));
        if rate < 1e-30 {
            return (origin.length() <= radius).then_some(Span::WHOLE);
        }
        let nearest = -origin.dot(direction) / rate;
        let half = (radius * radius - (origin + direction * nearest).length_squared()) / rate;
        let crossing = |distance: f64| (distance, origin + direction * distance);
        (half >= 0.0).then(|| Span {
            enter: crossing(nearest - half.sqrt()),
            exit: crossing(nearest + half.sqrt()),
        })
    }

    fn in_cone(&self, radius: f64, half_height: f64) -> Option<Span> {
        let slab = self.slab(DVec3::Y, 0.0, half_height)?;
        let slope = radius / (2.0 * half_height);
        let weights = DVec3::new(1.0, -slope * slope, 1.0);
        // From the point nearest the tip, so that a far origin costs no precision.
        let start = (DVec3::Y * half_height - self.origin).dot(self.direction);
        let (origin, direction) = (self.at(start) - DVec3::Y * half_height, self.direction);
        let a = direction.dot(direction * weights);
        let (b, c) = (
            origin.dot(direction * weights),
            origin.dot(origin * weights),
        );
        let discriminant = b * b - a * c;
        if discriminant < 0.0 && a >= 0.0 {
            return None;
        }
        let q = -(b + discriminant.max(0.0).sqrt().copysign(b));
        let (one, other) = if q == 0.0 { (0.0, 0.0) } else { (q / a, c / q) };
        let crossing = |t: f64| {
            (
                start + t,
                ((origin + direction * t) * weights).normalize_or(DVec3::Y),
            )
        };
        let (near, far) = (crossing(one.min(other)), crossing(one.max(other)));
        // A steep line meets both halves of the double cone; ours is the lower.
        slab.and(match (a >= 0.0, direction.y < 0.0) {
            (true, _) => Span {
                enter: near,
                exit: far,
            },
            (false, true) => Span {
                enter: far,
                ..Span::WHOLE
            },
            (false, false) => Span {
                exit: near,
                ..Span::WHOLE
            },
        })
    }

    /// Triangles overlap a little, so that no ray slips through the edge between two.
    fn triangle(&self, triangle: &Triangle) -> Option<Crossing> {
        const OVERLAP: f64 = 1e-6;
        let corner = triangle.a.as_dvec3();
        let (ab, ac) = (
            triangle.b.as_dvec3() - corner,
            triangle.c.as_dvec3() - corner,
        );
        let (normal, offset) = (ab.cross(ac), self.origin - corner);
        let rate = -normal.dot(self.direction);
        let moment = offset.cross(self.direction);
        let (u, v, distance) = (
            ac.dot(moment) / rate,
            -ab.dot(moment) / rate,
            offset.dot(normal) / rate,
        );
        let inside = u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP;
        (inside && distance >= 0.0).then_some((distance, normal * rate.signum()))
    }

    fn first_triangle(&self, mesh: &TriMesh, reach: f32) -> Option<Crossing> {
        use super::Probe;
        let probe = super::RayProbe::new(self.origin.as_vec3(), self.direction.as_vec3());
        let extent = mesh.local_aabb().extents().max_element();
        let margin = Vector::splat(1e-6 * (self.origin.length() as f32 + extent));
        let (index, _) = mesh.bvh().find_best(
            reach.next_up(),
            |node, best| probe.bound(&Aabb::new(node.mins() - margin, node.maxs() + margin), best),
            |index, _| Some(self.triangle(&mesh.triangle(index))?.0 as f32),
        )?;
        self.triangle(&mesh.triangle(index))
    }

    /// Walks the grid in strides of about a cell.
    fn first_cell(&self, field: &HeightField, reach: f32) -> Option<Crossing> {
        let bounds = field.local_aabb();
        let cell = f64::from(field.cell_width().min(field.cell_height()));
        let margin = DVec3::splat(1e-3 * cell);
        let span = self.in_box(
            bounds.center().as_dvec3(),
            bounds.half_extents().as_dvec3() + margin,
        )?;
        let (start, end) = (span.enter.0.max(0.0), span.exit.0.min(reach.into()));
        let cells = self.direction.x.abs() / f64::from(field.cell_width())
            + self.direction.z.abs() / f64::from(field.cell_height());
        let strides = ((end - start) * cells).ceil().max(1.0);
        let mut best: Option<Crossing> = None;
        for stride in 0..strides as usize {
            let [from, to] = [0, 1].map(|i| start + (end - start) * (stride + i) as f64 / strides);
            if from > end || best.is_some_and(|best| best.0 <= from) {
                break;
            }
            let (a, b) = (self.at(from), self.at(to));
            let swept = Aabb::new((a.min(b) - margin).as_vec3(), (a.max(b) + margin).as_vec3());
            field.map_elements_in_local_aabb(&swept, &mut |_, triangle| {
                let nearer = |found: &Crossing| best.is_none_or(|best| found.0 < best.0);
                best = self.triangle(triangle).filter(nearer).or(best);
            });
        }
        best
    }
}
