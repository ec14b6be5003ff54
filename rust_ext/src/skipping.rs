//! Dropped time. The program moves its kinematic bodies by its own clock, which has run on. To make
//! up for that with speed would throw their cargo, so they jump, and take it along.

use std::collections::BTreeMap;

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Id;
use crate::core::Core;
use crate::core::assembly::offset_of;
use crate::core::body::{BARE, Slot};
use crate::core::queries::scene::Filter;
use crate::geometry::convex::Frame;
use crate::geometry::sweep::first_strike;
use crate::kinematic;
use crate::world::World;

/// A contact bears a body if its normal has this share against gravity.
const BEARING: f32 = 0.5;
/// A body goes along with another if their velocities differ by less than this share.
const IN_STEP: f32 = 0.1;
/// A jump may take a body this far into another, in m.
const GRAZE: f64 = 0.01;
/// How often the cargo is gathered anew, without those whose way is blocked.
const MOST_ROUNDS: usize = 16;

/// How each body is to jump, as a motion of the world's frame.
type Jumps = BTreeMap<Slot, Pose>;

impl World {
    pub fn skip(&mut self, steps: f64) {
        let core = &mut self.core;
        let order = self.kinematics.carriers_first(core);
        // A crank is better off catching up than torn from its mechanism.
        let may_jump = |slot| core.bodies[slot].settings.enabled && !drives_mechanism(core, slot);
        let poses = self.kinematics.skip(core, &order, steps, may_jump);
        if poses.is_empty() {
            return;
        }
        kinematic::hide_goals(core, &order);
        core.refresh_index();
        let mut standing: FxHashMap<Id, Vec<Slot>> = FxHashMap::default();
        for (ground, id) in self.characters.grounds().chain(self.vehicles.grounds()) {
            standing
                .entry(ground)
                .or_default()
                .push(core.bodies.slot(id));
        }
        let jump_to =
            |(slot, to): (&Slot, &Pose)| (*slot, to * core.tracks.current(*slot).inverse());
        let leaders = poses.iter().map(jump_to).collect();
        let cargo = Loading {
            core,
            leaders: &leaders,
            standing,
        }
        .cargo();

        let all = leaders
            .iter()
            .chain(&cargo)
            .map(|(slot, jump)| (*slot, *jump));
        let all = all.collect();
        (self.deformables).ride(core, &all, |ball, from, to| {
            is_clear(core, &all, ball, [from, to])
        });
        for (slot, pose) in poses {
            core.jump(slot, pose, true);
        }
        // A tree moves by its root, unless that is fixed.
        let whole = |(slot, jump): (Slot, Pose)| match self.articulations.of(core, slot) {
            Some((tree, _)) => Some((tree.slots[0].filter(|_| tree.model.floats)?, jump)),
            None => Some((slot, jump)),
        };
        for (slot, jump) in cargo.into_iter().filter_map(whole).collect::<Jumps>() {
            let mut pose = jump * core.tracks.current(slot);
            pose.rotation = pose.rotation.normalize();
            self.kinematics.teleport(core, slot, pose, true);
            if core.bodies[slot].is_free() {
                let mut velocity = *core.rb(slot).vels();
                velocity.linvel = jump.rotation * velocity.linvel;
                velocity.angvel = jump.rotation * velocity.angvel;
                core.write_velocity(slot, velocity, true);
            }
        }
        self.kinematics.show_goals(core, &order);
    }
}

struct Loading<'a> {
    core: &'a Core,
    leaders: &'a Jumps,
    /// The characters and cars on each body.
    standing: FxHashMap<Id, Vec<Slot>>,
}

impl Loading<'_> {
    /// What the leaders take along, as far as nothing is in its way.
    fn cargo(&self) -> Jumps {
        let (ahead, mut blocked) = (self.ahead(), FxHashSet::default());
        for _ in 0..MOST_ROUNDS {
            let mut jumps = self.gather(&ahead, &blocked);
            let is_blocked = |slot: &Slot| {
                !self.leaders.contains_key(slot) && !self.struck(*slot, &jumps).is_empty()
            };
            let count = blocked.len();
            blocked.extend(jumps.keys().copied().filter(is_blocked));
            if blocked.len() == count {
                jumps.retain(|slot, _| !self.leaders.contains_key(slot));
                return jumps;
            }
        }
        Jumps::new()
    }

    /// The loose bodies that a leader would run into, each with that leader.
    fn ahead(&self) -> Vec<(Slot, Slot)> {
        let (core, everything, mut near) = (self.core, Filter::default(), Vec::new());
        for (&leader, jump) in self.leaders {
            for region in core.regions(leader) {
                let pose = core.tracks.current(leader) * region.pose;
                let [from, to] = [pose, jump * pose].map(|at| region.shape.compute_aabb(&at));
                (core.scene(&everything)).near(&from.merged(&to), |piece| {
                    near.extend(
                        core.bodies
                            .find(piece.id)
                            .filter(|slot| is_loose(core, *slot)),
                    )
                });
            }
        }
        near.sort_unstable();
        near.dedup();
        let striker = |slot: Slot| {
            let mut struck = self.struck(slot, self.leaders).into_iter();
            Some((slot, struck.find(|other| self.leaders.contains_key(other))?))
        };
        near.into_iter().filter_map(striker).collect()
    }

    /// The leaders, and what rests on one, hangs on it or is pushed by it, directly or not.
    fn gather(&self, ahead: &[(Slot, Slot)], blocked: &FxHashSet<Slot>) -> Jumps {
        let (core, mut jumps) = (self.core, self.leaders.clone());
        let mut open: Vec<_> = self.leaders.keys().map(|slot| (*slot, *slot)).collect();
        open.extend(ahead);
        let mut next = 0;
        while let Some(&(slot, leader)) = open.get(next) {
            next += 1;
            if slot != leader {
                if !is_loose(core, slot) || blocked.contains(&slot) || jumps.contains_key(&slot) {
                    continue;
                }
                jumps.insert(slot, self.leaders[&leader]);
                open.extend(
                    self.struck(slot, &jumps)
                        .into_iter()
                        .map(|one| (one, leader)),
                );
            }
            let goes_along = |rb: &RigidBody| {
                let velocity = core.rb(leader).velocity_at_point(rb.center_of_mass());
                rb.linvel().distance(velocity) < IN_STEP * velocity.length()
            };
            // A rope that is slack takes nothing along.
            let hangs =
                |one: &Slot| goes_along(core.rb(*one)) || core.pairs_of(*one).next().is_none();
            let touched = core
                .pairs_of(slot)
                .filter_map(|(pair, _, other, is_first)| {
                    let outward =
                        core.touch_normal(pair, || 0.0)? * if is_first { 1.0 } else { -1.0 };
                    let rb = core.rb(other.slot);
                    let up = -core.field_at(other.slot).normalize_or_zero();
                    (outward.dot(up) > BEARING || goes_along(rb)).then_some(rb)
                });
            let dynamic = touched
                .chain(joined(core, slot))
                .chain(roped(core, slot).filter(hangs).map(|one| core.rb(one)))
                .filter(|rb| rb.is_dynamic());
            let standers = self
                .standing
                .get(&core.bodies[slot].id)
                .into_iter()
                .flatten();
            let all = dynamic
                .map(|rb| rb.user_data as Slot)
                .chain(standers.copied());
            open.extend(all.map(|one| (one, leader)));
        }
        jumps
    }

    /// The bodies that a loose one meets if all jump so, by slot.
    fn struck(&self, slot: Slot, jumps: &Jumps) -> Vec<Slot> {
        let (core, everything, mut found) = (self.core, Filter::default(), Vec::new());
        let center = core.rb(slot).center_of_mass();
        let way = |one: &Slot| {
            jumps
                .get(one)
                .map_or(Vector::ZERO, |jump| jump * center - center)
        };
        // One that stays may be met by any leader.
        let ways = match jumps.contains_key(&slot) {
            true => vec![way(&slot)],
            false => self.leaders.keys().map(|leader| -way(leader)).collect(),
        };
        for collider in core.bodies[slot]
            .parts
            .iter()
            .map(|part| core.collider(part))
        {
            let pose = core.tracks.current(slot) * offset_of(collider);
            let start = collider.shape().compute_aabb(&pose);
            let path = (ways.iter()).fold(start, |path, way| path.merged(&start.translated(*way)));
            core.scene(&everything).near(&path, |piece| {
                let meets = |other: &Slot| {
                    *other != slot && core.bodies.meet(collider, *other, piece.groups)
                };
                if let Some(other) = core.bodies.find(piece.id).filter(meets) {
                    let frame = Frame::of(piece.pose);
                    let own = (collider.shape(), frame.relative(&Frame::of(&pose)));
                    let travel = frame.unturn((way(&slot) - way(&other)).as_dvec3());
                    let is_far = travel.length() > GRAZE;
                    found.extend(
                        (is_far && first_strike(piece.shape, own, travel, GRAZE).is_some())
                            .then_some(other),
                    );
                }
            });
        }
        found.sort_unstable();
        found
    }
}

fn is_loose(core: &Core, slot: Slot) -> bool {
    let body = &core.bodies[slot];
    body.settings.enabled && (body.is_dynamic() || body.self_moved.is_some())
}

/// The bodies that have a joint with this one. The world counts as a fixed body.
fn joined(core: &Core, slot: Slot) -> impl Iterator<Item = &RigidBody> {
    let handle = core.bodies[slot].handle;
    let joints = core.engine.impulse_joints.attached_joints(handle);
    let others = joints.map(move |(a, b, ..)| &core.engine.bodies[if a == handle { b } else { a }]);
    others.filter(|rb| rb.is_fixed() || rb.user_data as Slot != BARE)
}

/// The bodies that share an enabled deformable with this one.
fn roped(core: &Core, slot: Slot) -> impl Iterator<Item = Slot> {
    let tied = |slot: Slot| (core.bodies[slot].tied.iter()).map(|id| core.bodies.slot(*id));
    (tied(slot).filter(|rope| core.bodies[*rope].settings.enabled)).flat_map(tied)
}

/// Whether a ball gets from one point to another without meeting a body that does not jump.
fn is_clear(core: &Core, jumps: &Jumps, ball: &Ball, [from, to]: [Vector; 2]) -> bool {
    let (mut is_clear, start) = (true, Frame::of(&Pose::from_translation(from)));
    let path = Aabb::from_points([from, to]).loosened(ball.radius);
    core.scene(&Filter::default()).near(&path, |piece| {
        let stays = |other: Slot| !jumps.contains_key(&other) && !core.bodies[other].is_soft();
        if core.bodies.find(piece.id).is_some_and(stays) {
            let frame = Frame::of(piece.pose);
            let travel = frame.unturn((to - from).as_dvec3());
            is_clear &=
                first_strike(piece.shape, (ball, frame.relative(&start)), travel, GRAZE).is_none();
        }
    });
    is_clear
}

/// Whether its joints lead to the scenery.
fn drives_mechanism(core: &Core, leader: Slot) -> bool {
    let (mut open, mut seen) = (vec![leader], FxHashSet::default());
    while let Some(slot) = open.pop() {
        for other in joined(core, slot) {
            if other.is_fixed() && slot != leader {
                return true;
            }
            let next = other.user_data as Slot;
            open.extend((other.is_dynamic() && seen.insert(next)).then_some(next));
        }
    }
    false
}
