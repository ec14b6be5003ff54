//! Where each body is and was, in dense arrays that bulk reads can stream through.

use std::ops::{Index, IndexMut};

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::core::body::{PerBody, Slot, Velocity};

/// Beyond this turn in a step, in rad, the shortest way between two poses may be the wrong one.
const WIDE_TURN: f32 = 2.0;
/// Two quaternions whose product is above this differ by under 0.3 rad.
const NEAR_TURN: f32 = 0.99;
/// How many showings are remembered. Whoever has missed more looks at every body.
const JOURNAL: u64 = 1024;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Track {
    previous: Pose,
    current: Pose,
    pub velocity: Velocity,
    pub previous_velocity: Velocity,
    /// The point in its frame that is drawn on a straight line between two steps.
    pub pivot: Vector,
    /// The last step that moved the body.
    moved_at: u64,
    /// The last step in or after which it was edited.
    edited_at: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Tracks {
    /// The poses that are shown, laid out as bulk reads give them.
    positions: Vec<[f32; 3]>,
    rotations: Vec<[f32; 4]>,
    #[serde(skip)]
    showings: u64,
    /// The slots of the last showings, as a ring. Empty until somebody follows them.
    #[serde(skip)]
    journal: Vec<u32>,
    tracks: Vec<Track>,
    /// What commands added to a body's velocity before an even and an odd step, and which step.
    pushes: PerBody<[(u64, Velocity); 2]>,
    step: u64,
    is_stepping: bool,
    dt: f32,
}

impl Tracks {
    pub fn new(dt: f32) -> Self {
        Self {
            dt,
            ..Self::default()
        }
    }

    pub fn step(&self) -> u64 {
        self.step
    }

    /// What reads and queries see. It runs ahead for a kinematic body that was moved by its node.
    pub fn shown(&self, slot: Slot) -> Pose {
        Pose::from_parts(
            self.positions[slot].into(),
            Rotation::from_array(self.rotations[slot]),
        )
    }

    pub fn positions(&self) -> &[[f32; 3]] {
        &self.positions
    }

    pub fn rotations(&self) -> &[[f32; 4]] {
        &self.rotations
    }

    /// Returns the pose that was shown before.
    pub fn show(&mut self, slot: Slot, pose: Pose) -> Pose {
        if let Some(entry) = self.journal.get_mut((self.showings % JOURNAL) as usize) {
            *entry = slot as u32;
        }
        self.showings += 1;
        let before = self.shown(slot);
        (self.positions[slot], self.rotations[slot]) =
            (pose.translation.into(), pose.rotation.into());
        before
    }

    /// Goes up whenever what is shown may have changed.
    pub fn showings(&self) -> u64 {
        self.showings
    }

    pub fn outdate_showings(&mut self) {
        self.showings += JOURNAL + 1;
    }

    /// Returns a mark for `shown_since`.
    pub fn keep_journal(&mut self) -> u64 {
        self.journal.resize(JOURNAL as usize, 0);
        self.showings
    }

    /// The slots that were shown since the mark, some more than once, if they are still known.
    pub fn shown_since(&self, mark: u64) -> Option<impl Iterator<Item = u32>> {
        let entries = (mark..self.showings).map(|at| self.journal[(at % JOURNAL) as usize]);
        (self.showings - mark <= JOURNAL).then_some(entries)
    }

    pub fn begin_step(&mut self) {
        (self.step, self.is_stepping) = (self.step + 1, true);
    }

    pub fn end_step(&mut self) {
        self.is_stepping = false;
    }

    pub fn set_velocity(&mut self, slot: Slot, velocity: Velocity) {
        let gain = velocity - std::mem::replace(&mut self.tracks[slot].velocity, velocity);
        if self.has_ever_moved(slot) && !(self.is_stepping && self.moved(slot)) {
            let step = self.step + u64::from(!self.is_stepping);
            self.pushes[slot][step as usize % 2] = (step, self.push(slot, step) + gain);
        }
    }

    fn push(&self, slot: Slot, step: u64) -> Velocity {
        let (at, gain) = self.pushes[slot][step as usize % 2];
        if at == step { gain } else { Velocity::zero() }
    }

    /// Its velocities as the step before the last one left it, and as the last one did.
    pub fn end_velocities(&self, slot: Slot) -> [Velocity; 2] {
        let track = &self.tracks[slot];
        [
            track.previous_velocity - self.push(slot, self.step),
            track.velocity - self.push(slot, self.step + 1),
        ]
    }

    pub fn has_ever_moved(&self, slot: Slot) -> bool {
        self.tracks[slot].moved_at != 0
    }

    pub fn start(&mut self, slot: Slot, pose: Pose) {
        if slot == self.tracks.len() {
            self.positions.push(Default::default());
            self.rotations.push(Default::default());
            self.tracks.push(Track::default());
        }
        self.tracks[slot] = Track::default();
        self.pushes.clear(slot);
        self.jump(slot, pose);
    }

    pub fn jump(&mut self, slot: Slot, pose: Pose) {
        self.tracks[slot].previous = pose;
        self.correct(slot, pose);
    }

    /// Renames the body's position, and all that goes with it.
    pub fn shift(&mut self, slot: Slot, position: Vector) {
        let mut shown = self.shown(slot);
        let track = &mut self.tracks[slot];
        let old = track.current.translation;
        for pose in [&mut track.previous, &mut track.current, &mut shown] {
            pose.translation = position + (pose.translation - old);
        }
        self.show(slot, shown);
    }

    /// Records the result of the current step.
    pub fn advance(&mut self, slot: Slot, pose: Pose, velocity: Velocity) {
        let track = &mut self.tracks[slot];
        if track.moved_at != self.step {
            (track.previous, track.previous_velocity) = (track.current, track.velocity);
        }
        (track.velocity, track.moved_at) = (velocity, self.step);
        self.correct(slot, pose);
    }

    /// Changes where the current step ended, and leaves where it began.
    pub fn correct(&mut self, slot: Slot, pose: Pose) {
        self.tracks[slot].current = pose;
        self.show(slot, pose);
    }

    /// Where the last step, or a later teleport, left the body.
    pub fn current(&self, slot: Slot) -> Pose {
        self.tracks[slot].current
    }

    pub fn touch(&mut self, slot: Slot) {
        self.tracks[slot].edited_at = self.step;
    }

    /// Whether the body may differ from what it was after the step before this one.
    pub fn changed(&self, slot: Slot) -> bool {
        self.moved(slot) || self.tracks[slot].edited_at + 1 >= self.step
    }

    /// Where the current step took the body from and to, if it moved it.
    pub fn motion(&self, slot: Slot) -> Option<(Pose, Pose)> {
        let track = &self.tracks[slot];
        self.moved(slot).then_some((track.previous, track.current))
    }

    /// The same for the step before this one.
    pub fn motion_before(&self, slot: Slot) -> Option<(Pose, Pose)> {
        let track = &self.tracks[slot];
        self.moved_before(slot)
            .then_some((track.previous, track.current))
    }

    pub fn moved(&self, slot: Slot) -> bool {
        self.tracks[slot].moved_at == self.step
    }

    /// Whether the step before this one moved the body.
    pub fn moved_before(&self, slot: Slot) -> bool {
        self.tracks[slot].moved_at + 1 == self.step
    }

    /// The pose `alpha` of the way through the last step.
    pub fn interpolated(&self, slot: Slot, alpha: f32) -> Pose {
        let track = &self.tracks[slot];
        let (from, to) = (&track.previous, &track.current);
        if !self.moved(slot) || from == to {
            return *to;
        }
        let mut pose = nearly_between(from, to, alpha);
        let turn = (track.previous_velocity.angvel + track.velocity.angvel) * (self.dt / 2.0);
        if turn.length_squared() > WIDE_TURN * WIDE_TURN {
            let spun = |share: f32| Rotation::from_scaled_axis(turn * share) * from.rotation;
            let missed = to.rotation * spun(1.0).inverse();
            pose.rotation = Rotation::IDENTITY.slerp(missed, alpha) * spun(alpha);
        }
        if track.pivot != Vector::ZERO {
            let chord = (from.rotation * track.pivot).lerp(to.rotation * track.pivot, alpha);
            pose.translation += chord - pose.rotation * track.pivot;
        }
        pose
    }
}

/// As `between` to the last digit or two, but with no trigonometry for a small turn.
fn nearly_between(from: &Pose, to: &Pose, share: f32) -> Pose {
    let cosine = from.rotation.dot(to.rotation);
    if cosine < NEAR_TURN || from.rotation == to.rotation {
        return between(from, to, share);
    }
    // The first two terms of sin(share · angle) / angle.
    let weight = |share: f32| share * (1.0 - share * share * (1.0 - cosine) / 3.0);
    let rotation = from.rotation * weight(1.0 - share) + to.rotation * weight(share);
    let translation = from.translation + (to.translation - from.translation) * share;
    Pose::from_parts(translation, rotation.normalize())
}

pub fn between(from: &Pose, to: &Pose, share: f32) -> Pose {
    let rotation = if from.rotation == to.rotation {
        to.rotation
    } else {
        from.rotation.slerp(to.rotation, share)
    };
    let translation = from.translation + (to.translation - from.translation) * share;
    Pose::from_parts(translation, rotation)
}

impl Index<Slot> for Tracks {
    type Output = Track;

    fn index(&self, slot: Slot) -> &Track {
        &self.tracks[slot]
    }
}

impl IndexMut<Slot> for Tracks {
    fn index_mut(&mut self, slot: Slot) -> &mut Track {
        &mut self.tracks[slot]
    }
}
