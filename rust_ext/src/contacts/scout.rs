//! Looks along the paths of fast bodies before a step, for what no single pair can know.
//!
//! A pair foresees its contacts along a straight line. Where a third body ends that line, the pair
//! is told of the detour, or a shot would strike what is behind a wall.

use arrayvec::ArrayVec;
use rapier3d::prelude::*;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::mover::Mover;
use super::seams;
use super::watch::{Lookout, pose_of};
use crate::core::Core;
use crate::core::assembly::Tag;
use crate::core::body::{Fitted, Slot};
use crate::geometry::convex::{Convex, Frame};
use crate::geometry::{pieces, sweep};
use crate::mass::mobility;

/// For a fast body and another, the velocity that the first will lose, on average over the step,
/// to whatever it meets sooner.
pub type Detours = FxHashMap<(Slot, Slot), Vector>;

/// A mesh has no thickness, but hides nothing from what moves less than this in a step, in m.
const SKIN: f32 = 0.04;

/// What moves farther than this in a step, in m, may be stopped by anything.
const SHOT: f32 = 0.5;

/// A collider where it is, and how far the step will move it.
#[derive(Clone, Copy)]
pub(super) struct Traveller<'a> {
    pub tag: Tag,
    pub shape: &'a dyn Shape,
    pose: Pose,
    pub travel: Vector,
}

/// Where a path first goes into a collider, in world space. The normal faces the path.
#[derive(Clone, Copy)]
pub(super) struct Strike {
    share: f32,
    point: Vector,
    pub normal: Vector,
}

/// What a blow takes from a body's travel.
struct Stop {
    by: Slot,
    loss: Vector,
    /// The normal and offset of a plane that the body then cannot pass. A blow that mostly turns
    /// the body, or knocks the other aside, has none.
    barrier: Option<(Vector, f32)>,
}

impl Lookout {
    /// Notes the detours of these bodies, and wakes what they will hit. The engine wakes a body
    /// as it finds a contact, but then leaves the body's other contacts out of that step.
    pub fn scout(&mut self, core: &mut Core, slots: &[Slot]) {
        let scout_for = |mut found: (Detours, Vec<Slot>), slot: &Slot| {
            for part in &core.bodies[*slot].parts {
                if self.any_asleep || self.may_be_stopped(core, *slot, part) {
                    self.scout_for(core, *slot, part, &mut found.0, &mut found.1);
                }
            }
            found
        };
        let found: Vec<_> = slots
            .par_iter()
            .with_min_len(64)
            .fold(Default::default, scout_for)
            .collect();
        let (detours, sleepers): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        self.detours = detours.into_iter().flatten().collect();
        let mut sleepers = sleepers.concat();
        sleepers.sort_unstable();
        sleepers.into_iter().for_each(|slot| core.wake(slot));
    }

    /// Whether something may be hidden from the body. A slow one far from the scenery is spared the search.
    fn may_be_stopped(&self, core: &Core, slot: Slot, part: &Fitted) -> bool {
        let (travel, thickness) = (self[slot].travel.length(), self[slot].thickness);
        travel > SHOT.min(4.0 * thickness)
            || travel > SKIN.min(thickness)
                && self.heads_into_scenery(core, &self[slot], slot, part)
    }

    fn scout_for(
        &self,
        core: &Core,
        slot: Slot,
        part: &Fitted,
        detours: &mut Detours,
        woken: &mut Vec<Slot>,
    ) {
        let (collider, dt) = (core.collider(part), core.piece_dt());
        let path = self.path(core, slot, part);
        let near: Vec<_> = meeting(core, part, &path)
            .map(|other| traveller(core, other, dt))
            .collect();
        let mut loose = near
            .iter()
            .filter(|other| core.rb(other.tag.slot).is_dynamic())
            .peekable();
        if loose.peek().is_none() {
            return;
        }
        let own = traveller(core, collider, dt);
        let can_stop = core.rb(slot).is_dynamic() && pieces::is_solid(own.shape);
        let stops = if can_stop && near.len() > 1 && self.may_be_stopped(core, slot, part) {
            self.stops(core, own, &near)
        } else {
            ArrayVec::new()
        };

        for other in loose {
            let is_asleep = core.rb(other.tag.slot).is_sleeping();
            let sooner = stops.iter().take_while(|stop| stop.by != other.tag.slot);
            let loss: Vector = sooner.clone().map(|stop| stop.loss).sum();
            if loss == Vector::ZERO && !is_asleep {
                continue;
            }
            let straight = can_stop.then(|| own.strike(other, 0.0)).flatten();
            let is_hidden = straight.is_some_and(|strike| {
                let mut barriers = sooner.clone().filter_map(|stop| stop.barrier);
                barriers.any(|(normal, offset)| strike.point.dot(normal) < offset)
            });
            let mut is_hit = straight.is_some() && !is_hidden;
            if !is_hit && loss != Vector::ZERO {
                is_hit = own.slowed(loss).strike(other, 0.0).is_some();
                if is_hit || is_hidden {
                    detours.insert((slot, other.tag.slot), loss / dt);
                }
            }
            let may_be_swiped = || {
                let swing = Mover::new(core.rb(slot), own.shape, &own.pose, Vector::ZERO)
                    .swing(dt, f32::MAX);
                let reach = swing + if can_stop { 0.0 } else { own.travel.length() };
                pieces::within(own.shape, &own.pose, other.shape, &other.pose, reach)
            };
            if is_asleep && (is_hit || may_be_swiped()) {
                woken.push(other.tag.slot);
            }
        }
    }

    /// The first few things that turn a body from its path, each met on the path that is left.
    fn stops(&self, core: &Core, mut own: Traveller, near: &[Traveller]) -> ArrayVec<Stop, 3> {
        let (thickness, mut stops) = (self[own.tag.slot].thickness, ArrayVec::new());
        // Going this deep into something is more than brushing a seam.
        let depth = seams::tolerance(f64::from(thickness) / 2.0) as f32;
        while !stops.is_full() {
            // What is loose goes along with the blow, and is not met twice.
            let ahead = near.iter().filter(|other| {
                !core.rb(other.tag.slot).is_dynamic()
                    || stops.iter().all(|stop: &Stop| stop.by != other.tag.slot)
            });
            let blows = ahead.filter_map(|other| {
                let wall = match pieces::is_solid(other.shape) {
                    true => self[other.tag.slot].thickness,
                    false => SKIN,
                };
                let may_get_past = own.travel.distance(other.travel) > wall.min(thickness);
                // Two jumbles of pieces tumble off each other, and are slow to sweep.
                let is_jumble = core.rb(other.tag.slot).is_dynamic()
                    && !own.shape.is_convex()
                    && !other.shape.is_convex();
                let strike = (may_get_past && !is_jumble).then(|| own.strike(other, depth))??;
                let order = (strike.share, other.tag.id, other.tag.part);
                (!self.pass_each_other(core, [other.tag, own.tag], strike.normal))
                    .then(|| (order, self.stop(core, &own, other, strike, depth)))
            });
            let rank = |(order, stop): &(_, Stop)| (stop.barrier.is_none(), *order);
            let Some((_, stop)) = blows.reduce(|a, b| if rank(&b) < rank(&a) { b } else { a })
            else {
                break;
            };
            let is_last = stop.barrier.is_none();
            own = own.slowed(stop.loss);
            stops.push(stop);
            if is_last {
                break;
            }
        }
        stops
    }

    fn stop(
        &self,
        core: &Core,
        own: &Traveller,
        other: &Traveller,
        strike: Strike,
        depth: f32,
    ) -> Stop {
        let (share, point, normal) = (strike.share, strike.point, strike.normal);
        let [rb, wall] = [own, other].map(|side| core.rb(side.tag.slot));
        let relative = own.travel - other.travel;
        let center = rb.center_of_mass() + own.travel * share;
        let foot = center - normal * (center - point).dot(normal);
        let at_start = other
            .pose
            .inverse_transform_point(foot - other.travel * share);
        let slack = self[own.tag.slot].thickness / 4.0;
        let is_square = || {
            let foot = Convex::point(at_start.as_dvec3());
            pieces::reaches(other.shape, &foot, slack.into())
        };
        let lever = (foot - wall.center_of_mass()).cross(normal);
        let give = rb.mass() * mobility(wall, normal, lever);
        let [a, b] = [own, other]
            .map(|side| &core.bodies[side.tag.slot].parts[side.tag.part as usize].material);
        let excess = depth - relative.dot(normal) * (1.0 - share);
        let lost = (1.0 + a.restitution_with(b)) / (1.0 + give);
        let offset =
            (point + other.travel * (1.0 - share)).dot(normal) - excess * (1.0 - lost).max(0.0);
        Stop {
            by: other.tag.slot,
            loss: -normal * (excess * lost),
            barrier: (lost > 0.45 && is_square()).then_some((normal, offset)),
        }
    }
}

/// The colliders that reach into `region`, and that the part collides with.
pub(super) fn meeting<'a>(
    core: &'a Core,
    part: &Fitted,
    region: &'a Aabb,
) -> impl Iterator<Item = &'a Collider> {
    let collider = core.collider(part);
    let meets = move |other: &&Collider| {
        let (owner, groups) = (Tag::of(other).slot, other.collision_groups());
        owner != Tag::of(collider).slot
            && other.is_enabled()
            && !Tag::of(other).is_soft()
            && core.bodies.meet(collider, owner, groups)
    };
    let leaves = core.broad_phase_tree().intersect_aabb(region);
    let near = leaves.filter_map(|leaf| Some(core.engine.colliders.get_unknown_gen(leaf)?.0));
    near.filter(meets)
}

pub(super) fn traveller<'a>(core: &Core, collider: &'a Collider, dt: f32) -> Traveller<'a> {
    let tag = Tag::of(collider);
    Traveller {
        tag,
        shape: collider.shape(),
        pose: pose_of(core, tag.slot, collider),
        travel: core.rb(tag.slot).linvel() * dt,
    }
}

impl Traveller<'_> {
    fn slowed(self, loss: Vector) -> Self {
        Self {
            travel: self.travel - loss,
            ..self
        }
    }

    /// Where it first gets `depth` into `other`, of the places that it is heading into.
    pub fn strike(&self, other: &Self, depth: f32) -> Option<Strike> {
        let frame = Frame::of(&other.pose);
        let travel = frame.unturn((self.travel - other.travel).as_dvec3());
        let (share, apart) = sweep::first_strike(
            other.shape,
            (self.shape, frame.relative(&Frame::of(&self.pose))),
            travel,
            depth.into(),
        )?;
        Some(Strike {
            share: share as f32,
            point: frame.place(apart.point?).as_vec3() + other.travel * share as f32,
            normal: (frame.turn * apart.normal).as_vec3(),
        })
    }
}
