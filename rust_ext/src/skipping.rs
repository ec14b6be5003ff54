//! Dropped time. The program moves its kinematic bodies by its own clock, which has run on. To make
//! up for that with speed would throw their cargo, so they jump, and take it along.

use rapier3d::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Id;
use crate::core::Core;
use crate::core::body::Slot;
use crate::world::World;

/// A contact bears a body if its normal has this share against gravity.
const BEARING: f32 = 0.5;
/// A body goes along with another if their velocities differ by less than this share.
const IN_STEP: f32 = 0.1;

impl World {
    pub fn skip(&mut self, steps: f64) {
        let core = &mut self.core;
        let mut standing: FxHashMap<Id, Vec<Slot>> = FxHashMap::default();
        for (ground, id) in self.characters.grounds().chain(self.vehicles.grounds()) {
            standing
                .entry(ground)
                .or_default()
                .push(core.bodies.slot(id));
        }
        let mut taken = FxHashSet::default();
        for slot in self.kinematics.carriers_first(core) {
            // A crank is better off catching up than torn from its mechanism.
            if !core.bodies[slot].settings.enabled || drives_mechanism(core, slot) {
                continue;
            }
            let from = core.tracks.current(slot);
            if self.kinematics.skip(core, slot, steps) {
                let to = core.tracks.current(slot);
                for one in cargo(core, slot, &standing, &mut taken) {
                    let mut pose = to * from.inv_mul(&core.tracks.current(one));
                    pose.rotation = pose.rotation.normalize();
                    self.kinematics.teleport(core, one, pose, true);
                    let (turn, mut velocity) =
                        (to.rotation * from.rotation.inverse(), *core.rb(one).vels());
                    (velocity.linvel, velocity.angvel) =
                        (turn * velocity.linvel, turn * velocity.angvel);
                    if core.bodies[one].is_free() {
                        core.set_velocity(one, velocity, true);
                    }
                }
            }
        }
    }
}

/// The bodies that have a joint with this one. The world counts as a fixed body.
fn joined(core: &Core, slot: Slot) -> impl Iterator<Item = &RigidBody> {
    let handle = core.bodies[slot].handle;
    let joints = core.engine.impulse_joints.attached_joints(handle);
    joints.map(move |(a, b, ..)| &core.engine.bodies[if a == handle { b } else { a }])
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

/// What rests on the body, hangs on it or is pushed along by it, directly or not.
fn cargo(
    core: &Core,
    leader: Slot,
    standing: &FxHashMap<Id, Vec<Slot>>,
    taken: &mut FxHashSet<Slot>,
) -> Vec<Slot> {
    let up = -core.engine.gravity.normalize_or_zero();
    let goes_along = |rb: &RigidBody| {
        let velocity = core.rb(leader).velocity_at_point(rb.center_of_mass());
        rb.linvel().distance(velocity) < IN_STEP * velocity.length()
    };
    let (mut found, mut next) = (vec![leader], 0);
    while let Some(&slot) = found.get(next) {
        next += 1;
        let touched = core
            .pairs_of(slot)
            .filter_map(|(pair, _, other, is_first)| {
                let outward = core.touch_normal(pair, || 0.0)? * if is_first { 1.0 } else { -1.0 };
                let rb = core.rb(other.slot);
                (outward.dot(up) > BEARING || goes_along(rb)).then_some(rb)
            });
        let dynamic = touched
            .chain(joined(core, slot))
            .filter(|rb| rb.is_dynamic());
        let standers = standing.get(&core.bodies[slot].id).into_iter().flatten();
        let all = dynamic
            .map(|rb| rb.user_data as Slot)
            .chain(standers.copied());
        found.extend(all.filter(|one| core.bodies[*one].settings.enabled && taken.insert(*one)));
    }
    found.split_off(1)
}
