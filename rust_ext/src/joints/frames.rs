//! A joint's two frames at one moment, and the coordinates between them.

use std::f32::consts::{PI, TAU};

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::core::body::Velocity;

/// Axes of the first frame: bits 0 to 2 translate along them, and 3 to 5 turn about them.
///
/// As a coordinate, one axis gives a signed offset or twist. Two give the distance from the third
/// axis, or the cone about it. Three give the whole distance or angle.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Axes(pub u8);

impl Axes {
    pub fn one(axis: usize) -> Self {
        Self(1 << axis)
    }

    pub fn is_angular(self) -> bool {
        self.0 >= 8
    }

    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    pub fn first(self) -> usize {
        self.0.trailing_zeros() as usize
    }

    pub fn mask(self) -> JointAxesMask {
        JointAxesMask::from_bits_truncate(self.0)
    }

    /// 1 along each of the axes, and 0 along the rest.
    pub fn selector(self) -> Vector {
        let bits = self.0 | self.0 >> 3;
        Vector::from_array(std::array::from_fn(|i| f32::from(bits >> i & 1)))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Side {
    pub pose: Pose,
    pub velocity: Velocity,
    /// The centre of mass, in the body's frame.
    pub center: Vector,
}

pub struct Frames {
    pub sides: [Side; 2],
    pub world: [Pose; 2],
    /// The second frame as the first sees it. Its rotation's w is not negative.
    pub relative: Pose,
}

impl Frames {
    pub fn new(sides: [Side; 2], local: &[Pose; 2]) -> Self {
        let world = [sides[0].pose * local[0], sides[1].pose * local[1]];
        let mut relative = world[0].inv_mul(&world[1]);
        if relative.rotation.w < 0.0 {
            relative.rotation = -relative.rotation;
        }
        Self {
            sides,
            world,
            relative,
        }
    }

    /// How the second frame moves, as the first sees it.
    pub fn velocity(&self) -> Velocity {
        let anchor = self.world[1].translation;
        let at_anchor = |side: &Side| {
            side.velocity
                .velocity_at_point(anchor, side.pose * side.center)
        };
        let ([one, two], into_first) = (&self.sides, self.world[0].rotation.inverse());
        Velocity::new(
            into_first * (at_anchor(two) - at_anchor(one)),
            into_first * (two.velocity.angvel - one.velocity.angvel),
        )
    }

    pub fn coordinate(&self, axes: Axes) -> f32 {
        self.measure(axes).0
    }

    pub fn rate(&self, axes: Axes) -> f32 {
        let velocity = self.velocity();
        self.gradient(axes).dot(if axes.is_angular() {
            velocity.angvel
        } else {
            velocity.linvel
        })
    }

    /// The direction of motion or spin that raises the coordinate, in the first frame.
    pub fn gradient(&self, axes: Axes) -> Vector {
        self.measure(axes).1
    }

    /// The direction in which the engine's joint pushes or turns to change the coordinate.
    pub fn way(&self, axes: Axes) -> Vector {
        match axes.count() {
            1 => Vector::AXES[axes.first() % 3],
            _ => self.gradient(axes),
        }
    }

    fn measure(&self, axes: Axes) -> (f32, Vector) {
        let (selector, rotation) = (axes.selector(), self.relative.rotation);
        let (v, w) = (rotation.xyz(), rotation.w);
        let any = Vector::AXES[axes.first() % 3];
        let offset = self.relative.translation * selector;
        match (axes.is_angular(), axes.count()) {
            (false, 1) => (offset.element_sum(), selector),
            (false, _) => (offset.length(), offset.normalize_or(any)),
            (true, 1) => {
                // With swing, twist changes fastest about an axis halfway between the two frames'.
                let along = v.dot(selector);
                let size = (w * w + along * along).max(1e-6);
                let lean = selector.cross(v) * -w + (v - selector * along) * along;
                (2.0 * arc(along, w), selector + lean / size)
            }
            (true, 2) => {
                let (axis, turned) = (Vector::ONE - selector, rotation * (Vector::ONE - selector));
                let across = axis.cross(turned);
                (
                    arc(across.length(), axis.dot(turned)),
                    across.normalize_or(any),
                )
            }
            (true, _) => (2.0 * arc(v.length(), w), v.normalize_or(any)),
        }
    }
}

/// atan2, with the same bits on every platform.
fn arc(y: f32, x: f32) -> f32 {
    libm::atan2f(y, x)
}

/// The angle from -π to π that looks the same.
pub fn wrapped(angle: f32) -> f32 {
    (angle + PI).rem_euclid(TAU) - PI
}
