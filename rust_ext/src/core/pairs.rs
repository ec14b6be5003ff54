//! Reads what touches what: the engine's pairs, and the contacts that it does not know of.

use std::collections::BTreeMap;

use rapier3d::prelude::*;
use rapier3d::utils::OrthonormalBasis;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Core;
use super::assembly::Tag;
use super::body::{BARE, Body, Slot, Wrench};
use super::pace::ORDINARY;
use crate::Id;

/// Bodies that have touched count as touching until they are this far apart, in m.
pub const PARTING_GAP: f32 = 0.005;

/// The engine drops a point that is not about to touch. Those that we foresee say this gap at most,
/// in m, and a hook puts the true one back.
pub const NEAR: f32 = 0.019;

/// A body that a self-moved one touched in the last step.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Brush {
    pub id: Id,
    pub part: u32,
    pub point: Vector,
    /// Towards the self-moved body.
    pub normal: Vector,
    pub depth: f32,
    pub impulse: f32,
    pub approach_speed: f32,
}

/// By the id of the self-moved body.
#[derive(Default, Serialize, Deserialize)]
pub struct Brushes(pub BTreeMap<Id, Vec<Brush>>);

impl Brushes {
    /// Nothing, for a disabled body or one that the engine moves.
    pub fn of(&self, body: &Body) -> &[Brush] {
        let brushes = self.0.get(&body.id).filter(|_| body.settings.enabled);
        brushes.map_or(&[], Vec::as_slice)
    }
}

impl Core {
    /// The engine's live pairs of a body's parts, each with the part, the other side, and whether
    /// the part is the pair's first. Those with a deformable are left out.
    pub fn pairs_of(&self, slot: Slot) -> impl Iterator<Item = (&ContactPair, u32, Tag, bool)> {
        let is_rigid = !self.bodies[slot].is_soft();
        (self.all_pairs_of(slot)).filter(move |pair| is_rigid && !pair.2.is_soft())
    }

    /// The same with those.
    pub fn all_pairs_of(&self, slot: Slot) -> impl Iterator<Item = (&ContactPair, u32, Tag, bool)> {
        let (body, is_soft) = (&self.bodies[slot], self.bodies[slot].is_soft());
        let doubled = body
            .double
            .iter()
            .flat_map(|own| own.colliders.iter().copied().zip(0..));
        let parts = body.parts.iter().map(|part| part.handle).zip(0..);
        parts.chain(doubled).flat_map(move |(handle, index)| {
            let index = if is_soft { 0 } else { index };
            let pairs = self.engine.narrow_phase.contact_pairs_with(handle);
            let live = pairs.filter(|pair| pair.has_any_active_contact());
            live.filter_map(move |pair| {
                let first = pair.collider1 == handle;
                let other = [pair.collider1, pair.collider2][usize::from(first)];
                let other = Tag::of(self.engine.colliders.get(other)?);
                Some((pair, index, other, first))
            })
        })
    }

    pub fn is_jointed(&self, slot: Slot) -> bool {
        let mut joints = self
            .engine
            .impulse_joints
            .attached_joints(self.bodies[slot].handle);
        let body = &self.bodies[slot];
        joints.next().is_some() || body.link.is_some() || !body.tied.is_empty()
    }

    /// Whether a deformable is attached to it or touches it.
    pub fn is_tugged(&self, slot: Slot) -> bool {
        !self.bodies[slot].tied.is_empty() || self.all_pairs_of(slot).any(|pair| pair.2.is_soft())
    }

    /// What all its contacts did to the body in the engine's last step, about its centre of mass.
    pub fn contact_impulse(&self, slot: Slot) -> Wrench {
        let mut sum = Wrench::default();
        for (pair, .., is_first) in self.pairs_of(slot) {
            for manifold in pair.solver_manifolds() {
                let points = &manifold.data.solver_contacts;
                let shared =
                    (!self.has_link(manifold)).then(|| friction_of(manifold) / points.len() as f32);
                for point in points.iter().map(|contact| point_of(manifold, contact)) {
                    let friction = shared.unwrap_or_else(|| point_friction(manifold, point));
                    let push = friction - manifold.data.normal * point.impulse;
                    let (push, arm) = if is_first {
                        (push, point.solver_dp1)
                    } else {
                        (-push, point.solver_dp2)
                    };
                    sum.force += push;
                    sum.torque += arm.cross(push);
                }
            }
        }
        sum
    }

    /// What deformables that touch it did to the body in the engine's last step.
    pub fn soft_impulse(&self, slot: Slot) -> Vector {
        let pairs = self.all_pairs_of(slot).filter(|pair| pair.2.is_soft());
        let push = |(pair, .., is_first): (&ContactPair, u32, Tag, bool)| {
            let friction: Vector = pair
                .manifolds()
                .iter()
                .map(|one| self.friction_of(one))
                .sum();
            (friction - pair.total_impulse()) * if is_first { 1.0 } else { -1.0 }
        };
        pairs.map(push).sum()
    }

    fn has_link(&self, manifold: &ContactManifold) -> bool {
        let mut sides = [manifold.data.rigid_body1, manifold.data.rigid_body2]
            .into_iter()
            .flatten();
        sides.any(|body| self.engine.multibody_joints.rigid_body_link(body).is_some())
    }

    /// Whether the first side is the deformable, if either is one.
    fn soft_side(&self, manifold: &ContactManifold) -> Option<bool> {
        let is_soft = |body: &Option<RigidBodyHandle>| {
            let rb = body.and_then(|body| self.engine.bodies.get(body));
            rb.is_some_and(|rb| rb.soft_body().is_some())
        };
        let sides = [manifold.data.rigid_body1, manifold.data.rigid_body2];
        let is_any = !self.engine.soft_bodies.is_empty();
        is_any.then(|| Some(sides.iter().position(is_soft)? == 0))?
    }

    /// On the first collider, over the engine's last step.
    pub fn friction_of(&self, manifold: &ContactManifold) -> Vector {
        if let Some(is_first) = self.soft_side(manifold) {
            return soft_friction(manifold) * if is_first { 1.0 } else { -1.0 };
        }
        if !self.has_link(manifold) {
            return friction_of(manifold);
        }
        let points = manifold.data.solver_contacts.iter();
        points
            .map(|contact| point_friction(manifold, point_of(manifold, contact)))
            .sum()
    }

    /// Whether a contact or an attachment pushed the body in the engine's last step.
    pub fn is_pushed(&self, slot: Slot) -> bool {
        let pushes = |(pair, _, other, _): (&ContactPair, u32, Tag, bool)| {
            other.is_soft() || pair.total_impulse_magnitude() > 0.0
        };
        !self.bodies[slot].tied.is_empty() || self.all_pairs_of(slot).any(pushes)
    }

    /// As `reached`, and through deformables.
    pub fn solved_with(&self, seed: Slot, passes: fn(&RigidBody) -> bool) -> Vec<Slot> {
        let mut found = self.reached(seed, usize::MAX, passes);
        if self.engine.soft_bodies.is_empty() {
            return found;
        }
        let (mut seen, mut next) = (FxHashSet::from_iter(found.iter().copied()), 0);
        while let Some(&slot) = found.get(next) {
            let tied = self.bodies[slot]
                .tied
                .iter()
                .map(|id| self.bodies.slot(*id));
            for other in self.all_pairs_of(slot).map(|pair| pair.2.slot).chain(tied) {
                let body = &self.bodies[other];
                let is_solved = body.is_free() || body.is_soft() && body.settings.enabled;
                if is_solved && passes(self.rb(other)) && !seen.contains(&other) {
                    let island = self.reached(other, usize::MAX, passes).into_iter();
                    found.extend(island.filter(|one| seen.insert(*one)));
                }
            }
            next += 1;
        }
        found
    }

    /// The bodies that the engine solves together with this one, or `most` of them.
    pub fn island(&self, seed: Slot, most: usize) -> Vec<Slot> {
        self.reached(seed, most, |rb| !rb.is_sleeping())
    }

    /// The dynamic bodies that contacts and joints lead to, through those that it `passes`.
    pub fn reached(&self, seed: Slot, most: usize, passes: fn(&RigidBody) -> bool) -> Vec<Slot> {
        let (mut found, mut seen) = (vec![seed], FxHashSet::from_iter([seed]));
        let mut next = 0;
        while let Some(&slot) = found.get(next).filter(|_| found.len() < most) {
            let touched = self.pairs_of(slot).map(|pair| self.rb(pair.2.slot));
            let joints = self
                .engine
                .impulse_joints
                .attached_joints(self.bodies[slot].handle);
            let joined = joints.flat_map(|(a, b, ..)| [a, b].map(|end| &self.engine.bodies[end]));
            let near = touched
                .chain(joined)
                .filter(|rb| rb.is_dynamic() && passes(rb));
            found.extend(
                near.map(|rb| rb.user_data as Slot)
                    .filter(|slot| *slot != BARE && seen.insert(*slot)),
            );
            next += 1;
        }
        found
    }

    /// A normal from the pair's first collider to its second, if they push or are within `gap`.
    pub fn touch_normal(&self, pair: &ContactPair, gap: impl FnOnce() -> f32) -> Option<Vector> {
        if pair.soft().is_some() {
            let (impulse, normal) = pair.max_impulse();
            return (impulse > 0.0 || gap() > 0.0).then(|| normal.normalize_or(Vector::Y));
        }
        let manifolds = pair.solver_manifolds().iter();
        let mut contacts =
            manifolds.flat_map(|m| m.data.solver_contacts.iter().map(move |c| (m, c)));
        let pushing = contacts
            .clone()
            .find(|(manifold, contact)| impulse_of(manifold, contact) > 0.0);
        let touching = || {
            let gap = gap();
            contacts.find(|(manifold, contact)| self.point_and_gap(manifold, contact).1 < gap)
        };
        pushing
            .or_else(touching)
            .map(|(manifold, _)| manifold.data.normal)
    }

    /// Where a contact is now, and the gap across it.
    pub fn point_and_gap(
        &self,
        manifold: &ContactManifold,
        contact: &SolverContact,
    ) -> (Vector, f32) {
        let (one, two) = manifold
            .data
            .solver_contact_world_points(contact, &self.engine.bodies);
        if let Some(is_first) = self.soft_side(manifold) {
            let is_pushed = impulse_of(manifold, contact) > 0.0;
            let gap = if is_pushed {
                contact.dist.min(0.0)
            } else {
                contact.dist
            };
            return (if is_first { two } else { one }, gap);
        }
        // The anchors of a foreseen contact lie off the surfaces, and say nothing once a body has turned.
        let gap = match (contact.dist >= NEAR, impulse_of(manifold, contact) > 0.0) {
            (true, true) => 0.0,
            (true, false) => contact.dist,
            _ => (two - one).dot(manifold.data.normal),
        };
        // The shorter lever arm ends on its body's surface, however that has rolled or slid on.
        let (data, point) = (&manifold.data, point_of(manifold, contact));
        let sides = [
            (data.rigid_body1, point.solver_dp1),
            (data.rigid_body2, point.solver_dp2),
        ];
        let ends = sides.into_iter().filter_map(|(body, arm)| {
            let rb = self.engine.bodies.get(body?).filter(|rb| rb.is_dynamic())?;
            Some((arm.length_squared(), rb.center_of_mass() + arm))
        });
        let end = ends.min_by(|a, b| a.0.total_cmp(&b.0));
        (end.map_or(one.midpoint(two), |end| end.1), gap)
    }
}

pub fn impulse_of(manifold: &ContactManifold, contact: &SolverContact) -> f32 {
    point_of(manifold, contact).impulse
}

/// On the first collider over the engine's last step, if it kept to its share of the last substep's push.
fn friction_of(manifold: &ContactManifold) -> Vector {
    let points = (manifold.data.solver_contacts.iter()).map(|contact| point_of(manifold, contact));
    let (mut whole, mut last, mut friction) = (0.0, 0.0, Vector::ZERO);
    for point in points {
        (whole, last) = (whole + point.impulse, last + point.warmstart_impulse);
        friction = point.warmstart_tangent_world;
    }
    let share = (friction / last).clamp_length_max(manifold.data.friction);
    if share.is_finite() {
        share * whole
    } else {
        Vector::ZERO
    }
}

/// On the deformable over the engine's last step, if each point kept to its last substep's share.
fn soft_friction(manifold: &ContactManifold) -> Vector {
    let points = (manifold.data.solver_contacts.iter()).map(|contact| point_of(manifold, contact));
    let pushing = points.filter(|point| point.warmstart_impulse > 0.0);
    pushing
        .map(|point| point.warmstart_tangent_world * (point.impulse / point.warmstart_impulse))
        .sum()
}

/// Only a link's contacts have friction at each point, and keep its sum over the substeps.
fn point_friction(manifold: &ContactManifold, point: &ContactData) -> Vector {
    let first = (-manifold.data.normal).orthonormal_vector();
    first * point.tangent_impulse.x + first.cross(manifold.data.normal) * point.tangent_impulse.y
}

/// All that a patch of contact did in the engine's last step.
#[derive(Clone, Copy)]
pub struct Grip {
    pub normal: Vector,
    /// From each side's centre of mass to where friction acts.
    pub arms: [Vector; 2],
    /// On each side, about its centre of mass.
    pub impulses: [Wrench; 2],
    /// About how far its friction may be off, in N·s.
    pub doubt: f32,
    /// Whether it has several points, and so resists a twist.
    pub is_wide: bool,
}

/// Nothing if it did not push.
pub fn grip_of(manifold: &ContactManifold) -> Option<Grip> {
    let (data, friction) = (&manifold.data, friction_of(manifold));
    let (mut whole, mut last) = (0.0, 0.0);
    let (mut arms, mut moments) = ([Vector::ZERO; 2], [Vector::ZERO; 2]);
    for point in (data.solver_contacts.iter()).map(|contact| point_of(manifold, contact)) {
        (whole, last) = (whole + point.impulse, last + point.warmstart_impulse);
        for (side, arm) in [point.solver_dp1, point.solver_dp2].into_iter().enumerate() {
            arms[side] += arm / data.solver_contacts.len() as f32;
            moments[side] += arm * point.impulse;
        }
    }
    let on = |(side, sign): (usize, f32)| Wrench {
        force: (friction - data.normal * whole) * sign,
        torque: (arms[side].cross(friction) - moments[side].cross(data.normal)) * sign,
    };
    (whole > 0.0).then(|| Grip {
        normal: data.normal,
        arms,
        impulses: [(0, 1.0), (1, -1.0)].map(on),
        doubt: data.friction * (whole - ORDINARY as f32 * last).abs().max(0.1 * whole),
        is_wide: data.solver_contacts.len() > 1,
    })
}

fn point_of<'a>(manifold: &'a ContactManifold, contact: &SolverContact) -> &'a ContactData {
    &manifold.points[contact.contact_indices()[0] as usize].data
}
