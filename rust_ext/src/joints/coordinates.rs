//! A joint's coordinates, as rows for our own equations.

use rapier3d::prelude::*;

use super::equations::Row;
use super::frames::{Axes, Frames};
use super::{Joint, frames_at};
use crate::core::Core;
use crate::core::body::Slot;

/// A coordinate this near a rigid limit, in m or rad, is held by it.
const ENGAGED: f64 = 1e-3;

/// One joint at one moment.
pub struct Coordinates<'a> {
    pub joint: &'a Joint,
    pub frames: Frames,
    slots: [Option<Slot>; 2],
}

impl<'a> Coordinates<'a> {
    pub fn of(core: &Core, joint: &'a Joint) -> Self {
        Self::at(core, joint, |slot| *core.rb(slot).position())
    }

    pub fn at(core: &Core, joint: &'a Joint, pose_of: impl Fn(Slot) -> Pose) -> Self {
        let (first, second) = joint.spec.bodies;
        Self {
            joint,
            frames: frames_at(core, &joint.spec, pose_of),
            slots: [first, Some(second)].map(|id| Some(core.bodies.slot(id?))),
        }
    }

    pub fn position(&self, axes: Axes, near: f32) -> f64 {
        self.joint.position(&self.frames, axes, near)
    }

    /// The coordinates that are held now. Beside each is the sign that its impulse must have, or 0.
    pub fn held(&self) -> impl Iterator<Item = (Axes, f64)> {
        let rigid = self.joint.spec.limits.iter().filter(|l| l.spring.is_none());
        rigid.flat_map(|limit| {
            let locked = (0..6).filter(|axis| limit.locks(*axis));
            let sign = (!limit.locks(limit.axes.first())).then(|| {
                let position = self.position(limit.axes, limit.middle());
                let [lower, upper] = limit.bounds().map(f64::from);
                match (position < lower + ENGAGED, position > upper - ENGAGED) {
                    _ if lower == upper => Some(0.0),
                    (false, false) => None,
                    (is_low, is_high) => Some(f64::from(i8::from(is_low) - i8::from(is_high))),
                }
            });
            let stopped = sign.flatten().map(|sign| (limit.axes, sign));
            locked.map(|axis| (Axes::one(axis), 0.0)).chain(stopped)
        })
    }

    pub fn row(&self, axes: Axes) -> Row {
        let direction = self.direction(axes);
        self.both_sides(|side| match axes.is_angular() {
            true => [Vector::ZERO, direction],
            false => [direction, self.arm(side).cross(direction)],
        })
    }

    /// How the row changes in a second, as the bodies move.
    pub fn turning(&self, axes: Axes) -> Row {
        let (frames, direction) = (&self.frames, self.direction(axes));
        let mut turn = frames.sides[0].velocity.angvel.cross(direction);
        if axes.is_angular() {
            return self.both_sides(|_| [Vector::ZERO, turn]);
        }
        if axes.count() > 1 {
            let passing = frames.world[0].rotation * (frames.velocity().linvel * axes.selector());
            turn += passing.reject_from_normalized(direction) / frames.coordinate(axes).max(1e-6);
        }
        let second = frames.sides[1].velocity;
        let anchor = second.linvel + second.angvel.cross(self.arm(1));
        self.both_sides(|side| {
            let growth = anchor - frames.sides[side].velocity.linvel;
            [turn, growth.cross(direction) + self.arm(side).cross(turn)]
        })
    }

    /// The row of one anchor's motion along `direction`.
    pub fn pull(&self, side: usize, direction: Vector) -> Row {
        let body = &self.frames.sides[side];
        let arm = self.frames.world[side].translation - body.pose * body.center;
        let way = [direction, arm.cross(direction)].map(|part| part.as_dvec3());
        Row(self.slots[side]
            .map(|slot| (slot, way))
            .into_iter()
            .collect())
    }

    pub fn direction(&self, axes: Axes) -> Vector {
        self.frames.world[0].rotation * self.frames.way(axes)
    }

    /// From a side's centre of mass to the second anchor, where both sides push.
    fn arm(&self, side: usize) -> Vector {
        let body = &self.frames.sides[side];
        self.frames.world[1].translation - body.pose * body.center
    }

    fn both_sides(&self, way: impl Fn(usize) -> [Vector; 2]) -> Row {
        let term = |(side, sign): (usize, f64)| {
            Some((
                self.slots[side]?,
                way(side).map(|part| part.as_dvec3() * sign),
            ))
        };
        Row([(0, -1.0), (1, 1.0)].into_iter().filter_map(term).collect())
    }
}
