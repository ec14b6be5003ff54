//! The point of the world from which the engine measures, in f32. It follows the action.

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::body::{Kind, PerBody, Slot};
use super::{Change, Core};
use crate::Id;

/// The origin moves by multiples of this, in m, so that it rounds nothing nearby.
const GRID: f64 = 64.0;
/// Within `NEAR`, in m, f32 is as fine as any body needs, and within `FAR` as fine as a contact
/// needs. In between, a body that covers its distance in `REACH` seconds loses under 0.5% of its way.
const NEAR: f32 = 64.0;
const FAR: f32 = 1024.0;
const REACH: f32 = 300.0;
/// From this distance on, in m, the user is told of a body that the origin does not serve.
const STRANDED: f32 = 10_000.0;
/// Moving the origin touches every body, so a world of more than this many waits until `FAR`.
const MANY: usize = 2_000;
/// How many steps pass between two looks, unless a body is put far away.
const INTERVAL: u64 = 16;

/// A pose in world space.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub position: DVec3,
    pub rotation: Rotation,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Origin {
    pub at: DVec3,
    /// What f32 rounded off the position of each distant body, to be given back when it is near.
    remainders: PerBody<Vector>,
    is_due: bool,
    has_warned: bool,
}

impl Origin {
    pub fn local(&self, point: DVec3) -> Vector {
        (point - self.at).as_vec3()
    }

    pub fn world(&self, point: Vector) -> DVec3 {
        self.at + point.as_dvec3()
    }

    pub fn local_pose(&self, place: &Place) -> Pose {
        Pose::from_parts(self.local(place.position), place.rotation)
    }

    /// For a pose that the body has, or is to move to.
    pub fn place_of(&self, slot: Slot, pose: &Pose) -> Place {
        Place {
            position: self.world(pose.translation) + self.remainders[slot].as_dvec3(),
            rotation: pose.rotation,
        }
    }

    pub fn pose_for(&self, slot: Slot, place: &Place) -> Pose {
        let position = place.position - self.remainders[slot].as_dvec3();
        Pose::from_parts(self.local(position), place.rotation)
    }

    /// The pose for a body that is put at `place`.
    pub fn put(&mut self, slot: Slot, place: &Place) -> Pose {
        let pose = self.local_pose(place);
        if pose.translation.abs().max_element() > NEAR {
            self.remainders[slot] = (place.position - self.world(pose.translation)).as_vec3();
            self.is_due = true;
        } else {
            self.remainders.clear(slot);
        }
        pose
    }
}

fn on_grid(point: DVec3) -> DVec3 {
    (point / GRID).round() * GRID
}

impl Core {
    /// Before a body is added, or shown to queries. A world begins where its first body is.
    pub fn greet(&mut self, position: DVec3) {
        if self.bodies.is_empty() {
            let is_far = position.abs().max_element() > FAR.into();
            self.move_origin(if is_far {
                on_grid(position)
            } else {
                DVec3::ZERO
            });
        }
    }

    pub fn shift_world(&mut self, offset: DVec3) {
        self.origin.at -= offset;
        self.tracks.outdate_showings();
        self.changes.push_back(Change::Shifted(offset));
    }

    /// Moves the origin to the middle of the moving bodies, if that serves more of them. Returns the
    /// world's first body to be left far behind.
    pub fn follow_action(&mut self) -> Option<Id> {
        let is_due = std::mem::take(&mut self.origin.is_due);
        if !is_due && !self.tracks.step().is_multiple_of(INTERVAL) {
            return None;
        }
        let near = if self.bodies.len() > MANY { FAR } else { NEAR };
        let movers = || self.awake.iter().chain(self.stirred.slots());
        if movers().all(|slot| self.distance(*slot, Vector::ZERO) <= near) {
            return None;
        }
        let mut voters: Vec<_> = movers()
            .filter_map(|slot| Some((*slot, self.reach_of(*slot)?.max(near))))
            .collect();
        voters.sort_unstable_by_key(|voter| voter.0);
        voters.dedup();
        if let Some(goal) = self.better_origin(&voters) {
            self.move_origin(goal);
        }
        let is_stranded = |v: &&(Slot, f32)| self.distance(v.0, Vector::ZERO) > v.1.max(STRANDED);
        let (slot, _) = voters.iter().find(is_stranded)?;
        (!std::mem::replace(&mut self.origin.has_warned, true)).then(|| self.bodies[*slot].id)
    }

    /// Along the axis on which it is largest.
    fn distance(&self, slot: Slot, from: Vector) -> f32 {
        let offset = self.tracks.current(slot).translation - from;
        offset.abs().max_element()
    }

    /// Each voter is a body and its reach.
    fn better_origin(&self, voters: &[(Slot, f32)]) -> Option<DVec3> {
        let served = |from| {
            voters
                .iter()
                .filter(|v| self.distance(v.0, from) <= v.1)
                .count()
        };
        let served_now = served(Vector::ZERO);
        if 2 * served_now > voters.len() || voters.is_empty() {
            return None;
        }
        let mut points: Vec<_> = voters
            .iter()
            .map(|v| self.tracks.current(v.0).translation)
            .collect();
        let middle = Vector::from_array([0, 1, 2].map(|axis| {
            let half = points.len() / 2;
            points
                .select_nth_unstable_by(half, |a, b| a[axis].total_cmp(&b[axis]))
                .1[axis]
        }));
        let goal = self.origin.at + on_grid(middle.as_dvec3());
        (served(self.origin.local(goal)) > served_now).then_some(goal)
    }

    /// How far from the origin the body may be. One that falls through empty space does not care,
    /// or the origin would leave a level to follow what has dropped out of it.
    fn reach_of(&self, slot: Slot) -> Option<f32> {
        let body = &self.bodies[slot];
        if body.id == 0 || body.settings.kind == Kind::Static || !body.settings.enabled {
            return None;
        }
        let velocity = self.velocity(slot).linvel;
        if body.is_soft() {
            let is_lost = self.tracks[slot].velocity.linvel.length() > 10.0 && body.tied.is_empty();
            return (!is_lost).then_some(NEAR);
        }
        let reach = REACH * velocity.length();
        if !body.is_dynamic() || body.load.is_some() || self.pairs_of(slot).next().is_some() {
            return Some(reach.min(FAR));
        }

        let fall =
            velocity.dot(self.engine.gravity.normalize_or_zero()) * body.settings.gravity_scale;
        (fall < 10.0 || body.ambient.is_some()).then_some(if self.is_jointed(slot) {
            NEAR
        } else {
            reach
        })
    }

    fn move_origin(&mut self, to: DVec3) {
        if to == self.origin.at {
            return;
        }
        let shift = (self.origin.at - to).as_vec3();
        let place = |(slot, _)| (slot, self.origin.place_of(slot, &self.tracks.current(slot)));
        let places: Vec<_> = self.bodies.iter().map(place).collect();
        // A recycled contact holds the scenery's side in the coordinates in which it was found.
        (self.origin.at, self.are_contacts_stale) = (to, true);
        for (slot, place) in places {
            let (old, new) = (self.tracks.current(slot), self.origin.put(slot, &place));
            let mut pose = *self.rb(slot).position();
            pose.translation = new.translation + (pose.translation - old.translation);
            self.set_engine_pose(slot, pose, false);
            self.tracks.shift(slot, new.translation);
            self.slide_planes(slot);
            self.displace(slot);
        }
        self.origin.is_due = false;
        self.index.shift_proxies(shift);
        self.shift_marks(shift);
        self.changes.push_back(Change::Recentered(shift));
    }

    /// Slides a static body's planes along themselves, so that their frames are near the origin.
    pub(super) fn slide_planes(&mut self, slot: Slot) {
        let body = &self.bodies[slot];
        let pose = *self.engine.bodies[body.handle].position();
        for part in body
            .parts
            .iter()
            .filter(|_| body.settings.kind == Kind::Static)
        {
            let collider = &self.engine.colliders[part.handle];
            if let (Some(plane), Some(&offset)) = (
                collider.shape().as_halfspace(),
                collider.position_wrt_parent(),
            ) {
                let normal = (offset.rotation * plane.normal).as_dvec3().normalize();
                let origin = pose.rotation.inverse().as_dquat() * -pose.translation.as_dvec3();
                let way = (origin - offset.translation.as_dvec3()).reject_from_normalized(normal);
                if way.length() > FAR.into() {
                    let slid = offset.append_translation(way.as_vec3());
                    self.engine.colliders[part.handle].set_position_wrt_parent(slid);
                }
            }
        }
    }
}
