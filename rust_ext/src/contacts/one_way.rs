//! Surfaces that are solid from one side only.
//!
//! A body that is half way through such a surface has contacts that face either way. So we note
//! which bodies came from another side, and those have none until they are clear of it.

use std::collections::BTreeSet;

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::seams;
use super::watch::{Lookout, pose_of};
use crate::Id;
use crate::core::Core;
use crate::core::assembly::Tag;
use crate::core::body::{Bodies, Fitted, Slot};
use crate::geometry::pieces;

/// A normal is on the solid side if it has this share along it, and stays so down to the second.
const LANDS: f32 = 0.5;
const HOLDS: f32 = 0.05;

#[derive(Default, Serialize, Deserialize)]
pub struct OneWay {
    /// The bodies that have such a surface.
    owners: BTreeSet<Id>,
    /// Each surface's body and part, and a body that is passing through it.
    passing: BTreeSet<(Id, u32, Id)>,
    /// Copies of passing bodies, which pass whatever surface their first step finds them in.
    heirs: BTreeSet<Id>,
}

impl OneWay {
    pub fn note_materials(&mut self, core: &Core, slot: Slot) {
        let body = &core.bodies[slot];
        let side = |part: &Fitted| part.material.solid_side(&Rotation::IDENTITY);
        match body.parts.iter().find_map(side) {
            Some(_) => self.owners.insert(body.id),
            None => self.owners.remove(&body.id),
        };
    }

    pub fn forget(&mut self, id: Id) {
        self.owners.remove(&id);
        self.heirs.remove(&id);
    }

    pub fn is_passing(&self, guest: Id) -> bool {
        self.heirs.contains(&guest) || self.passing.iter().any(|key| key.2 == guest)
    }

    pub fn resume_passage(&mut self, guest: Id) {
        self.heirs.insert(guest);
    }

    /// Whether a part, on a body that is turned so, lets `guest` through where it has this outward
    /// normal. `is_held` says that the part has borne the guest in the last step.
    pub fn lets_pass(
        &self,
        bodies: &Bodies,
        (wall, turn): (Tag, &Rotation),
        guest: Id,
        normal: Vector,
        is_held: bool,
    ) -> bool {
        if self.owners.is_empty() {
            return false;
        }
        let material = &bodies[wall.slot].parts[wall.part as usize].material;
        material.solid_side(turn).is_some_and(|side| match is_held {
            true => normal.dot(side) < HOLDS,
            false => {
                normal.dot(side) < LANDS
                    || self.passing.contains(&(wall.id, wall.part, guest))
                    || self.heirs.contains(&guest)
            }
        })
    }
}

impl Lookout {
    /// Whether either part lets the other through. The normal points from the first to the second.
    pub(super) fn pass_each_other(&self, core: &Core, [a, b]: [Tag; 2], normal: Vector) -> bool {
        [(a, b, normal), (b, a, -normal)]
            .into_iter()
            .any(|(wall, guest, outward)| {
                let wall = (wall, core.rb(wall.slot).rotation());
                (self.one_way).lets_pass(&core.bodies, wall, guest.id, outward, false)
            })
    }

    /// After each of the engine's steps.
    pub fn note_passages(&mut self, core: &Core) {
        let is_enabled = |id: &Id| core.bodies[core.bodies.slot(*id)].settings.enabled;
        let heirs: BTreeSet<_>;
        (heirs, self.one_way.heirs) = self.one_way.heirs.iter().copied().partition(is_enabled);
        if self.one_way.owners.is_empty() {
            self.one_way.passing.clear();
            return;
        }
        let is_still = |id: Id| {
            core.bodies
                .find(id)
                .is_some_and(|s| !core.tracks.changed(s))
        };
        let known = &self.one_way.passing;
        let mut passing: BTreeSet<_> = (known.iter().copied())
            .filter(|(wall, _, guest)| is_still(*wall) && is_still(*guest))
            .collect();
        for slot in self.one_way.owners.iter().map(|id| core.bodies.slot(*id)) {
            for part in &core.bodies[slot].parts {
                let Some(side) = part.material.solid_side(core.rb(slot).rotation()) else {
                    continue;
                };
                let wall = Tag::of(core.collider(part));
                for pair in core.engine.narrow_phase.contact_pairs_with(part.handle) {
                    let is_first = pair.collider1 == part.handle;
                    let other = [pair.collider1, pair.collider2][usize::from(is_first)];
                    let guest = core.engine.colliders.get(other);
                    let Some(guest) = guest.filter(|guest| !Tag::of(guest).is_soft()) else {
                        continue;
                    };
                    let key = (wall.id, wall.part, Tag::of(guest).id);
                    let is_known = known.contains(&key) || heirs.contains(&key.2);
                    if (is_known || !pair.has_any_active_contact())
                        && (heirs.contains(&key.2) || !(is_still(key.0) && is_still(key.2)))
                        && (is_known || has_come_round(core, pair, is_first, side))
                        && (self.is_within(core, core.collider(part), guest, side)
                            || is_known && self.seems_sunk(pair, is_first, guest, side))
                    {
                        passing.insert(key);
                    }
                }
            }
        }
        self.one_way.passing = passing;
    }

    /// Whether its contacts would draw it back to the solid side. They remember the way by which
    /// a body seemed to have sunk in, until it is well clear of the other side.
    fn seems_sunk(
        &self,
        pair: &ContactPair,
        is_first: bool,
        guest: &Collider,
        side: Vector,
    ) -> bool {
        let side = if is_first { side } else { -side };
        let depth = self[Tag::of(guest).slot].thickness / 2.0;
        pair.solver_manifolds().iter().any(|manifold| {
            manifold.data.normal.dot(side) >= LANDS
                && manifold.points.iter().any(|point| point.dist < -depth)
        })
    }

    /// Deeper than what rests on it, as a crate that slides over from the next shelf does.
    fn is_within(&self, core: &Core, wall: &Collider, guest: &Collider, side: Vector) -> bool {
        let [ours, theirs] = [wall, guest].map(|one| pose_of(core, Tag::of(one).slot, one));
        let lift = seams::tolerance(f64::from(self[Tag::of(guest).slot].thickness) / 2.0) as f32;
        let lifted = theirs.append_translation(side * lift);
        pieces::within(wall.shape(), &ours, guest.shape(), &lifted, 0.0)
    }
}

/// Whether the guest was met from another side than the solid one. `is_first` is the surface.
fn has_come_round(core: &Core, pair: &ContactPair, is_first: bool, side: Vector) -> bool {
    let side = if is_first { side } else { -side };
    let mut met = (pair.solver_manifolds().iter()).filter(|manifold| !manifold.points.is_empty());
    let travel = |handle: ColliderHandle| {
        let motion = core.piece_motion(Tag::of(&core.engine.colliders[handle]).slot);
        motion.map_or(Vector::ZERO, |(from, to)| to.translation - from.translation)
    };
    match met.clone().next() {
        Some(_) => met.any(|manifold| manifold.data.normal.dot(side) < LANDS),
        None => (travel(pair.collider2) - travel(pair.collider1)).dot(side) > 0.0,
    }
}
