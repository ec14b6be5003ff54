//! The room that a body takes up, and how much of it is under water.

use rapier3d::glamx::{DVec3, Mat3};
use rapier3d::prelude::*;
use smallvec::SmallVec;

use crate::geometry::convex::{Convex, Form, Frame};
use crate::geometry::hull::Hull;
use crate::geometry::section::{Below, Section};
use crate::mass::Solid;
use crate::shape::Shape as Solids;

/// One convex piece.
struct Float {
    shape: SharedShape,
    pose: Pose,
    /// What its volume counts for. The pieces of a mesh together displace what the mesh encloses.
    weight: f32,
    volume: f32,
    center: Vector,
    /// The mean of r·rᵀ about its centre.
    spread: Mat3,
}

/// A body's pieces, in a frame of the caller's choice.
pub struct Bulk {
    floats: SmallVec<[Float; 1]>,
    /// The area that it shows the wind, in m².
    pub sail: f32,
    pub volume: f32,
    /// The least half thickness of a piece, and the farthest reach of one, in m.
    pub inner: f32,
    pub outer: f32,
}

/// What is under water, about the frame's origin.
#[derive(Clone, Copy)]
pub struct Wet {
    pub volume: f32,
    /// The integrals of r, and roughly of r·rᵀ.
    pub moment: Vector,
    pub spread: Mat3,
    /// Each piece's wet volume over its draught, in m². Its waterline holds at most thrice that.
    pub beam: f32,
    /// The same, of the pieces that cut the surface.
    pub waterline: f32,
}

impl Bulk {
    /// Takes each part's shape, pose and volume.
    pub fn of<'a>(parts: impl Iterator<Item = (&'a SharedShape, Pose, f32)>) -> Self {
        let (mut floats, mut whole) = (SmallVec::<[Float; 1]>::new(), 0.0);
        for (shape, pose, volume) in parts.filter(|part| part.2 > 0.0) {
            let first = floats.len();
            match shape.as_compound() {
                Some(hulls) => floats.extend(hulls.shapes().iter().map(|h| Float::of(&h.1, pose))),
                None => floats.push(Float::of(shape, pose)),
            }
            let sum: f32 = floats[first..].iter().map(|float| float.volume).sum();
            (floats[first..].iter_mut()).for_each(|float| float.weight = volume / sum);
            whole += volume;
        }
        let sail = libm::cbrtf(whole).powi(2);
        let (mut inner, mut outer) = (f32::MAX, 0.0_f32);
        for float in &floats {
            let piece = convex(&float.shape);
            inner = inner.min(piece.inner as f32);
            outer = outer.max(float.center.length() + piece.outer as f32);
        }
        Self {
            floats,
            sail,
            volume: whole,
            inner,
            outer,
        }
    }

    /// What lies below `level` along the unit vector `up`.
    pub fn below(&self, up: Vector, level: f32) -> Wet {
        let mut wet = Wet {
            volume: 0.0,
            moment: Vector::ZERO,
            spread: Mat3::ZERO,
            beam: 0.0,
            waterline: 0.0,
        };
        for float in &self.floats {
            float.dip(up, level, &mut wet);
        }
        wet
    }
}

impl Float {
    fn of(shape: &SharedShape, pose: Pose) -> Self {
        let solid = solid_of(&convex(shape)).placed(&pose);
        let spread = solid.covariance() / solid.mass;
        Self {
            shape: shape.clone(),
            pose,
            weight: 1.0,
            volume: solid.mass as f32,
            center: solid.center.as_vec3(),
            spread: spread.as_mat3(),
        }
    }

    fn dip(&self, up: Vector, level: f32, wet: &mut Wet) {
        let below = Below {
            up: (self.pose.rotation.inverse() * up).as_dvec3(),
            level: (level - self.pose.translation.dot(up)).into(),
        };
        let piece = convex(&self.shape);
        let draught = below.level + piece.extent(-below.up);
        if draught <= 0.0 {
            return;
        }
        let freeboard = piece.extent(below.up) - below.level;
        let (mut volume, mut center, mut spread) = (self.volume, self.center, self.spread);
        if freeboard > 0.0 {
            let (part, moment) = section_of(&piece, below);
            if part <= 1e-9 * f64::from(volume) {
                return;
            }
            (volume, center) = (part as f32, self.pose * (moment / part).as_vec3());
            // As if the whole piece were pressed flat into its draught.
            let press = Mat3::IDENTITY - outer(up) * (freeboard / (freeboard + draught)) as f32;
            spread = press * spread * press;
        }
        volume *= self.weight;
        wet.volume += volume;
        wet.moment += center * volume;
        wet.spread += (spread + outer(center)) * volume;
        wet.beam += volume / draught as f32;
        if freeboard > 0.0 {
            wet.waterline += volume / draught as f32;
        }
    }
}

#[inline(always)]
fn convex(shape: &SharedShape) -> Convex<'_> {
    Convex::of(&**shape, Frame::IDENTITY).expect("what has a volume is made of convex pieces")
}

fn outer(v: Vector) -> Mat3 {
    Mat3::from_cols(v * v.x, v * v.y, v * v.z)
}

fn section_of(piece: &Convex, below: Below) -> Section {
    match piece.form {
        Form::Point => below.ball(piece.skin),
        Form::Segment(half) => below.capsule(half, piece.skin),
        Form::Cuboid(half) => below.cuboid(half),
        Form::Cylinder { half, radius } => below.frustum(half, [radius; 2]),
        Form::Cone { half, radius } => below.frustum(half, [radius, 0.0]),
        Form::Hull(hull) => below.hull(hull),
        Form::Triangle(_) | Form::Plane => Section::default(),
    }
}

fn solid_of(piece: &Convex) -> Solid {
    match piece.form {
        Form::Point => Solids::sphere(piece.skin).solid,
        Form::Segment(half) => Solids::capsule(piece.skin, 2.0 * half).solid,
        Form::Cuboid(half) => Solids::cuboid(2.0 * half).solid,
        Form::Cylinder { half, radius } => Solids::cylinder(radius, 2.0 * half).solid,
        Form::Cone { half, radius } => Solids::cone(radius, 2.0 * half).solid,
        Form::Hull(hull) => Solid::enclosed(triangles(hull), hull.center()),
        Form::Triangle(_) | Form::Plane => Solid::NOTHING,
    }
}

fn triangles(hull: Hull) -> impl Iterator<Item = [DVec3; 3]> {
    hull.faces().flat_map(move |face| {
        let outline = hull.outline(face);
        let fan = outline[1..].windows(2);
        fan.map(move |edge| [outline[0], edge[0], edge[1]].map(|corner| hull.corner(corner)))
    })
}
