//! What a joint is, as Python describes it.

use std::f64::consts::TAU;

use rapier3d::glamx::DVec3;
use rapier3d::prelude::Pose;
use serde::{Deserialize, Serialize};

use super::frames::{Axes, Frames};
use super::{Limit, Mimic, Pulley};
use crate::Id;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// The first is `None` for the world.
    pub bodies: (Option<Id>, Id),
    /// In each body's frame. The world's is measured from the origin, and `anchor` is exact.
    pub frames: [Pose; 2],
    pub anchor: DVec3,
    /// What no limit names is free.
    pub limits: Vec<Limit>,
    pub enabled: bool,
    pub collide_connected: bool,
    /// The force and the torque that break it, if its reaction is measured.
    pub strength: Option<(f32, f32)>,
    pub mimic: Option<Mimic>,
    pub pulley: Option<Pulley>,
}

impl Spec {
    /// The angle about `axis` that is nearest to the limits, or else to zero.
    pub(super) fn rewrapped(&self, frames: &Frames, axis: usize) -> f64 {
        let home = self.limit_on(axis).map_or(0.0, Limit::home);
        nearest_turn(frames.coordinate(Axes::one(axis)), home.into())
    }

    /// How many freedoms it takes away.
    pub(super) fn fixed_axes(&self) -> usize {
        let count = |limit: &Limit| {
            if limit.upper == 0.0 {
                limit.axes.count() as usize
            } else {
                1
            }
        };
        self.limits
            .iter()
            .filter(|limit| limit.is_fixed())
            .map(count)
            .sum()
    }

    pub(super) fn is_rod(&self) -> bool {
        let is_rod =
            |limit: &Limit| limit.is_fixed() && limit.axes.count() > 1 && limit.upper > 0.0;
        self.limits.iter().any(is_rod)
    }

    /// Whether it holds only the distance between its anchors.
    pub(super) fn is_distance(&self) -> bool {
        matches!(self.limits[..], [limit] if limit.axes == Axes(0b111))
    }

    pub(super) fn limit_on(&self, axis: usize) -> Option<&Limit> {
        let axes = Axes::one(axis);
        self.limits.iter().find(|limit| limit.axes == axes)
    }

    /// The one axis that the joint can turn about, if there is just one.
    pub(super) fn hinge(&self) -> Option<usize> {
        let mut turning = (3..6).filter(|axis| !self.limits.iter().any(|limit| limit.locks(*axis)));
        turning.next().filter(|_| turning.next().is_none())
    }

    /// The coordinate of each axis, given the `angle` that the hinge had last, if it has had one.
    pub fn coordinates(&self, frames: &Frames, angle: Option<f64>) -> [f64; 6] {
        let hinge = self.hinge();
        std::array::from_fn(|axis| match angle {
            _ if hinge != Some(axis) => frames.coordinate(Axes::one(axis)).into(),
            Some(angle) => nearest_turn(frames.coordinate(Axes::one(axis)), angle),
            None => self.rewrapped(frames, axis),
        })
    }
}

/// `wrapped` plus the whole turns that bring it nearest to `guess`.
pub(super) fn nearest_turn(wrapped: f32, guess: f64) -> f64 {
    f64::from(wrapped) + ((guess - f64::from(wrapped)) / TAU).round() * TAU
}
