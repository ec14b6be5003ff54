//! One convex shape in some frame: its extreme points, its faces and its size.

use rapier3d::glamx::{DMat3, DVec3};
use rapier3d::prelude::{Pose, Shape, Triangle, TypedShape};
use smallvec::SmallVec;

use super::hull::Hull;

pub type Corners = SmallVec<[DVec3; 32]>;

const COS_30: f64 = 0.866_025_403_784_438_6;
/// A round cap stands as a polygon of twelve corners: these three, turned by each right angle.
const RIM: [(f64, f64); 3] = [(1.0, 0.0), (COS_30, 0.5), (0.5, COS_30)];
/// Above this many, only the corners or faces of a hull that are near the contact count.
const MANY: usize = 128;

/// A rigid placement.
#[derive(Clone, Copy)]
pub struct Frame {
    pub turn: DMat3,
    pub origin: DVec3,
}

impl Frame {
    pub const IDENTITY: Self = Self {
        turn: DMat3::IDENTITY,
        origin: DVec3::ZERO,
    };

    pub fn of(pose: &Pose) -> Self {
        Self {
            turn: DMat3::from_quat(pose.rotation.as_dquat().normalize()),
            origin: pose.translation.as_dvec3(),
        }
    }

    pub fn inverse(&self) -> Self {
        Self {
            turn: self.turn.transpose(),
            origin: -self.unturn(self.origin),
        }
    }

    /// `other`, as seen from this frame.
    pub fn relative(&self, other: &Self) -> Self {
        Self {
            turn: self.turn.transpose() * other.turn,
            origin: self.unplace(other.origin),
        }
    }

    pub fn place(&self, point: DVec3) -> DVec3 {
        self.turn * point + self.origin
    }

    pub fn unplace(&self, point: DVec3) -> DVec3 {
        self.unturn(point - self.origin)
    }

    pub fn unturn(&self, vector: DVec3) -> DVec3 {
        self.turn.transpose() * vector
    }
}

/// Round forms lie along Y, and give their half height.
#[derive(Clone, Copy)]
pub enum Form<'a> {
    Point,
    Segment(f64),
    Cuboid(DVec3),
    Cylinder {
        half: f64,
        radius: f64,
    },
    Cone {
        half: f64,
        radius: f64,
    },
    Hull(Hull<'a>),
    Triangle([DVec3; 3]),
    /// Everything below y = 0.
    Plane,
}

/// A core, grown by `skin`: a ball is a point, and a capsule a segment.
#[derive(Clone, Copy)]
pub struct Convex<'a> {
    pub form: Form<'a>,
    pub skin: f64,
    pub frame: Frame,
    /// The surface is between `inner` and `outer` from the centre. What has no inside has no
    /// thickness to limit anything, so its `inner` is infinite.
    pub center: DVec3,
    pub inner: f64,
    pub outer: f64,
}

impl<'a> Convex<'a> {
    /// `None` for a shape that is made of pieces.
    #[inline(always)]
    pub fn of(shape: &'a dyn Shape, frame: Frame) -> Option<Self> {
        let (form, skin) = match shape.as_typed_shape() {
            TypedShape::Ball(ball) => (Form::Point, ball.radius),
            TypedShape::Capsule(capsule) => {
                (Form::Segment(capsule.segment.b.y.into()), capsule.radius)
            }
            TypedShape::Cuboid(cuboid) => (Form::Cuboid(cuboid.half_extents.as_dvec3()), 0.0),
            TypedShape::Cylinder(cylinder) => {
                let (half, radius) = (cylinder.half_height.into(), cylinder.radius.into());
                (Form::Cylinder { half, radius }, 0.0)
            }
            TypedShape::Cone(cone) => {
                let (half, radius) = (cone.half_height.into(), cone.radius.into());
                (Form::Cone { half, radius }, 0.0)
            }
            TypedShape::ConvexPolyhedron(hull) => (Form::Hull(Hull(hull)), 0.0),
            TypedShape::HalfSpace(_) => (Form::Plane, 0.0),
            _ => return None,
        };
        Some(Self::new(form, skin.into(), frame))
    }

    pub fn triangle(triangle: &Triangle, frame: Frame) -> Self {
        Self::new(
            Form::Triangle(triangle.vertices().map(|corner| corner.as_dvec3())),
            0.0,
            frame,
        )
    }

    pub fn point(origin: DVec3) -> Self {
        Self::new(
            Form::Point,
            0.0,
            Frame {
                origin,
                ..Frame::IDENTITY
            },
        )
    }

    #[inline(always)]
    fn new(form: Form<'a>, skin: f64, frame: Frame) -> Self {
        let (center, inner, outer) = match form {
            Form::Point => (DVec3::ZERO, skin, skin),
            Form::Segment(half) => (DVec3::ZERO, skin, half + skin),
            Form::Cuboid(half) => (DVec3::ZERO, half.min_element(), half.length()),
            Form::Cylinder { half, radius } => (
                DVec3::ZERO,
                half.min(radius),
                (half * half + radius * radius).sqrt(),
            ),
            Form::Cone { half, radius } => {
                let to_side = 1.5 * half * radius / (radius * radius + 4.0 * half * half).sqrt();
                let to_rim = (half * half / 4.0 + radius * radius).sqrt();
                (
                    DVec3::Y * (-half / 2.0),
                    to_side.min(half / 2.0),
                    to_rim.max(1.5 * half),
                )
            }
            Form::Hull(hull) => (hull.center(), hull.inner_radius(), hull.outer_radius()),
            Form::Triangle(corners @ [a, b, c]) => {
                let center = (a + b + c) / 3.0;
                let farthest = DVec3::from(corners.map(|corner| corner.distance_squared(center)));
                (center, f64::INFINITY, farthest.max_element().sqrt())
            }
            Form::Plane => (DVec3::ZERO, f64::INFINITY, f64::INFINITY),
        };
        Self {
            form,
            skin,
            frame,
            center: frame.place(center),
            inner,
            outer,
        }
    }

    pub fn moved(mut self, by: DVec3) -> Self {
        self.frame.origin += by;
        self.center += by;
        self
    }

    /// The point of the core that lies farthest along `direction`. A plane has none.
    pub fn support(&self, direction: DVec3) -> DVec3 {
        let local = self.frame.unturn(direction);
        self.frame.place(match self.form {
            Form::Point | Form::Plane => DVec3::ZERO,
            Form::Segment(half) => DVec3::Y * half.copysign(local.y),
            Form::Cuboid(half) => half.copysign(local),
            Form::Cylinder { half, radius } => {
                (outward(local) * radius).with_y(half.copysign(local.y))
            }
            Form::Cone { half, radius } => {
                let rim = (outward(local) * radius).with_y(-half);
                if rim.dot(local) > half * local.y {
                    rim
                } else {
                    DVec3::Y * half
                }
            }
            Form::Hull(hull) => hull.corners()[hull.extreme(local)].as_dvec3(),
            Form::Triangle(corners) => {
                corners[DVec3::from(corners.map(|corner| corner.dot(local))).max_position()]
            }
        })
    }

    /// How far the surface reaches along a direction of unit length.
    pub fn extent(&self, direction: DVec3) -> f64 {
        self.support(direction).dot(direction) + self.skin
    }

    /// Adds the corners, in order, of the face, line or point of the core that is turned to
    /// `direction`. Returns the normal of a face, or else zero.
    pub fn facet(&self, direction: DVec3, corners: &mut Corners) -> DVec3 {
        let local = self.frame.unturn(direction);
        let mut add = |corner: DVec3| corners.push(self.frame.place(corner));
        let normal = match self.form {
            Form::Plane => DVec3::Y,
            Form::Point => {
                add(DVec3::ZERO);
                DVec3::ZERO
            }
            Form::Segment(half) => {
                [-half, half].into_iter().for_each(|y| add(DVec3::Y * y));
                DVec3::ZERO
            }
            Form::Cuboid(half) => {
                let axis = local.abs().max_position();
                let normal = DVec3::AXES[axis] * local[axis].signum();
                let [u, v] = [1, 2].map(|next| DVec3::AXES[(axis + next) % 3] * half);
                let sides = [u + v, v - u, -u - v, u - v];
                sides.into_iter().for_each(|side| add(normal * half + side));
                normal
            }
            Form::Cylinder { half, radius } if local.y.abs() < 0.7 => {
                let side = outward(local) * radius;
                [-half, half].into_iter().for_each(|y| add(side.with_y(y)));
                DVec3::ZERO
            }
            Form::Cone { half, radius } if local.y > -0.5 => {
                add((outward(local) * radius).with_y(-half));
                add(DVec3::Y * half);
                DVec3::ZERO
            }
            Form::Cylinder { half, radius } | Form::Cone { half, radius } => {
                rim(local, radius, half.copysign(local.y)).for_each(add);
                DVec3::Y * local.y.signum()
            }
            Form::Hull(hull) => {
                let face = hull.facing(local);
                let outline = hull.outline(face).iter();
                outline.for_each(|index| add(hull.corner(*index)));
                hull.normal(face).normalize()
            }
            Form::Triangle(all @ [a, b, c]) => {
                let normal = (b - a).cross(c - a).normalize_or_zero();
                if normal.dot(local).abs() > 0.3 {
                    all.into_iter().for_each(add);
                    normal * normal.dot(local).signum()
                } else {
                    let back = DVec3::from(all.map(|corner| corner.dot(local))).min_position();
                    [1, 2]
                        .into_iter()
                        .for_each(|next| add(all[(back + next) % 3]));
                    DVec3::ZERO
                }
            }
        };
        self.frame.turn * normal
    }

    /// Corners outside the facet that could be the next to touch a face in `direction`.
    pub fn other_corners(&self, direction: DVec3, mut visit: impl FnMut(DVec3)) {
        let local = self.frame.unturn(direction);
        let mut add = |corner: DVec3| visit(self.frame.place(corner));
        match self.form {
            Form::Cuboid(half) => {
                let (lowest, axis) = (half.copysign(local), local.abs().max_position());
                let beyond = lowest - 2.0 * lowest * DVec3::AXES[axis];
                add(beyond);
                let sides = [1, 2].map(|next| DVec3::AXES[(axis + next) % 3]);
                sides
                    .into_iter()
                    .for_each(|side| add(beyond - 2.0 * lowest * side));
            }
            Form::Cylinder { half, radius } if local.y.abs() >= 0.7 => {
                add((outward(local) * radius).with_y(-half.copysign(local.y)));
            }
            Form::Cone { half, .. } if local.y <= -0.5 => add(DVec3::Y * half),
            Form::Hull(hull) if hull.corners().len() <= MANY => {
                hull.corners()
                    .iter()
                    .for_each(|corner| add(corner.as_dvec3()));
            }
            Form::Hull(hull) => (hull.faces_at(hull.extreme(local)))
                .flat_map(|face| hull.outline(face))
                .for_each(|index| add(hull.corner(*index))),
            _ => {}
        }
    }

    /// Visits the faces of a hull around its facet that are turned almost the same way, with their
    /// normals. It goes on beyond a face if `visit` returns true.
    pub fn other_faces(&self, direction: DVec3, mut visit: impl FnMut(DVec3, &Corners) -> bool) {
        let Form::Hull(hull) = self.form else {
            return;
        };
        let local = self.frame.unturn(direction);
        let mut seen = SmallVec::<[usize; 32]>::from_slice(&[hull.facing(local)]);
        let mut next = 0;
        while let Some(&face) = seen.get(next).filter(|_| next < MANY) {
            let corners = || {
                hull.outline(face)
                    .iter()
                    .map(|index| self.frame.place(hull.corner(*index)))
                    .collect()
            };
            if next == 0 || visit(self.frame.turn * hull.normal(face), &corners()) {
                for other in hull
                    .outline(face)
                    .iter()
                    .flat_map(|index| hull.faces_at(*index as usize))
                {
                    if hull.normal(other).dot(local) > 0.996 && !seen.contains(&other) {
                        seen.push(other);
                    }
                }
            }
            next += 1;
        }
    }

    /// Whether `test` holds for the normal and the offset of a flat face that `point` is above.
    pub fn any_face_below(&self, point: DVec3, test: impl Fn(DVec3, f64) -> bool) -> bool {
        let local = self.frame.unplace(point);
        let face = |normal: DVec3, offset: f64| {
            local.dot(normal) > offset && {
                let normal = self.frame.turn * normal;
                test(normal, offset + normal.dot(self.frame.origin))
            }
        };
        match self.form {
            Form::Cuboid(half) => (0..3).any(|i| face(DVec3::AXES[i] * local[i].signum(), half[i])),
            Form::Cylinder { half, .. } => face(DVec3::Y * local.y.signum(), half),
            Form::Cone { half, .. } => face(-DVec3::Y, half),
            Form::Hull(hull) if hull.faces().len() <= MANY => hull
                .faces()
                .any(|index| face(hull.normal(index), hull.offset(index))),
            Form::Triangle([a, b, c]) => {
                let normal = (b - a).cross(c - a).normalize_or_zero();
                face(normal, a.dot(normal)) || face(-normal, -a.dot(normal))
            }
            _ => false,
        }
    }
}

/// The direction away from the Y axis.
fn outward(direction: DVec3) -> DVec3 {
    direction.with_y(0.0).normalize_or(DVec3::X)
}

/// A cap's polygon. A tilted one starts at its lowest point, and a level one stays put.
fn rim(direction: DVec3, radius: f64, y: f64) -> impl Iterator<Item = DVec3> {
    let level = direction.with_y(0.0).length_squared() < 1e-6;
    let u = if level { DVec3::X } else { outward(direction) } * radius;
    let v = DVec3::Y.cross(u);
    let quarters = [(u, v), (v, -u), (-u, -v), (-v, u)].into_iter();
    quarters.flat_map(move |(u, v)| RIM.map(|(cos, sin)| (u * cos + v * sin).with_y(y)))
}
