//! Parts bodies that overlap least along an axis on which neither can move, as the plates of a flat
//! game do.

use std::f64::consts::TAU;

use rapier3d::glamx::DVec3;
use rapier3d::prelude::{Rotation, Vector};

use crate::core::body::{Body, Velocity};
use crate::geometry::convex::{Convex, Form};
use crate::geometry::separation::{self, Separation};

/// How two bodies can move against each other, in the host's frame.
#[derive(Clone, Copy, Default)]
pub enum Freedom {
    /// Or not at all.
    #[default]
    Any,
    Across(Vector),
    Along(Vector),
}

impl Freedom {
    pub fn of(bodies: [&Body; 2], host: Rotation) -> Self {
        let anyhow = Velocity::new(Vector::ONE, Vector::ZERO);
        let [one, two] =
            bodies.map(|body| body.allowed(anyhow).linvel * f32::from(body.is_dynamic()));
        let free = (one + two).cmpgt(Vector::ZERO);
        let axis = |ones: Vector| host.inverse() * ones;
        match free.bitmask().count_ones() {
            1 => Self::Along(axis(free.into())),
            2 => Self::Across(axis((!free).into())),
            _ => Self::Any,
        }
    }

    /// A way out that the bodies can take, if `apart` is none and one lies through the other.
    pub fn way_out(self, host: &Convex, guest: &Convex, apart: &Separation) -> Option<Separation> {
        let freedom = match self {
            Self::Any => return None,
            Self::Across(axis) => apart.normal.reject_from_normalized(axis.into()).length(),
            Self::Along(axis) => apart.normal.dot(axis.into()).abs(),
        };
        let thinner = host.inner.min(guest.inner);
        if freedom > 0.1 || apart.gap > -thinner || matches!(host.form, Form::Plane) {
            return None;
        }
        let along = |normal: DVec3| separation::over(guest, normal, host.extent(normal));
        let wider = |a: Separation, b: Separation| if b.gap > a.gap { b } else { a };
        let best = match self {
            Self::Along(axis) => wider(along(axis.into()), along((-axis).into())),
            Self::Across(axis) => {
                let (u, v) = axis.as_dvec3().normalize().any_orthonormal_pair();
                let at = |angle: f64| along(u * libm::cos(angle) + v * libm::sin(angle));
                // Each round tries 32 directions about the best of the last.
                let (mut angle, mut stride) = (0.0, TAU / 32.0);
                for _ in 0..4 {
                    let tries = (-16..16).map(|k| angle + stride * f64::from(k));
                    let gaps = tries.map(|angle| (at(angle).gap, angle));
                    angle = gaps.reduce(|a, b| if b.0 > a.0 { b } else { a })?.1;
                    stride /= 16.0;
                }
                at(angle)
            }
            Self::Any => return None,
        };
        // What is wholly within a backdrop stays there.
        (-best.gap <= 2.0 * host.outer.min(guest.outer)).then_some(best)
    }
}
