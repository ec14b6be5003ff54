//! While there are deformables, some bodies have a double that deals with them in their place.
//!
//! - The engine's soft bodies cannot meet a multibody, so a link has a light double welded to it.
//! - A character is moved after the engine's step, so a kinematic double walks its way within it.
//! - The engine gives a kinematic body the substeps of what it touches, but not of what is tied to
//!   it, which would trail by a step. So such a body has a bare double with those substeps.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;
use rustc_hash::FxHashMap;

use super::Deformables;
use crate::Id;
use crate::core::Core;
use crate::core::assembly::Tag;
use crate::core::body::{BARE, Double, Slot, Velocity};
use crate::core::pace::{Effort, Reason};

/// A link's double has this share of its mass, but at least so many kg. It has no weight.
const HEFT: (f32, f32) = (0.01, 5e-4);
/// A character's double stops this near to it, in m and rad.
const NEAR: f32 = 1e-3;
/// It follows a turn on the spot of up to this angle, in rad. A sharper one would crack a cape.
const SHARP: f32 = 0.2;

impl Deformables {
    /// Before each step, with the links that move and the characters.
    pub fn cast_doubles(
        &mut self,
        core: &mut Core,
        links: impl Iterator<Item = Slot>,
        characters: impl Iterator<Item = Id>,
    ) {
        if self.all.is_empty() && self.doubled.is_empty() {
            return;
        }
        let is_needed = |slot: &Slot| {
            let body = &core.bodies[*slot];
            let is_used = body.parts.len() + body.tied.len() > 0;
            !self.all.is_empty() && body.settings.enabled && is_used
        };
        let holders = self.ties.values().filter(|tie| tie.enabled);
        let kinematic = (characters.chain(holders.filter_map(|tie| tie.body)))
            .map(|id| core.bodies.slot(id))
            .filter(|slot| core.rb(*slot).is_kinematic());
        let links = links.filter(|slot| core.bodies[*slot].is_dynamic());
        let mut wanted: Vec<Slot> = links.chain(kinematic).filter(is_needed).collect();
        wanted.sort_unstable();
        wanted.dedup();
        for slot in self.doubled.clone() {
            if wanted.binary_search(&slot).is_err() {
                self.drop_double(core, slot);
            }
        }
        for &slot in &wanted {
            if core.bodies[slot].double.is_none() {
                self.let_go(core, slot);
                core.bodies[slot].double = Some(double_of(core, slot).into());
            }
            if core.bodies[slot].self_moved.is_some() {
                steer(core, slot);
            }
        }
        self.doubled = wanted;
    }

    pub(super) fn drop_double(&mut self, core: &mut Core, slot: Slot) {
        if let Some(double) = core.bodies[slot].double.take() {
            self.let_go(core, slot);
            self.doubled.retain(|other| *other != slot);
            core.retire_body(double.handle, None);
            core.edited = true;
        }
    }

    /// A kinematic double has one number of substeps, so all that is tied to it must have the same.
    pub(super) fn share_substeps(&self, core: &mut Core) {
        for &slot in &self.doubled {
            if core.rb(slot).is_kinematic() {
                let tied = tied_to(core, slot);
                let asked = tied
                    .iter()
                    .map(|one| core.asked(*one, Reason::Soft).substeps);
                let most = Effort::substeps(asked.max().unwrap_or(0));
                (tied.into_iter()).for_each(|one| core.ask(one, Reason::Soft, most));
            }
        }
    }

    /// Before each of the engine's steps.
    pub(super) fn place_doubles(&self, core: &mut Core) {
        let mut paces = FxHashMap::default();
        for &slot in &self.doubled {
            let (own, handle) = (core.rb(slot), core.bodies[slot].holder());
            let (pose, velocity, is_asleep) = (*own.position(), *own.vels(), own.is_sleeping());
            let tied = core.bodies[slot].tied.iter().filter(|_| own.is_kinematic());
            let pace = |id: &Id| *paces.entry(*id).or_insert_with(|| self.pace_of(core, *id));
            if let Some((substeps, rounds)) = tied.map(pace).max() {
                core.engine.bodies[handle].set_additional_solver_iterations(substeps);
                core.engine.bodies[handle].set_additional_pgs_iterations(rounds);
            }
            if core.bodies[slot].self_moved.is_some() {
                look_ahead(core, slot);
            } else if !is_asleep || core.index.displaced().contains(&core.bodies[slot].id) {
                core.engine.bodies[handle].set_position(pose, false);
                core.engine.bodies[handle].set_vels(velocity, !is_asleep);
            } else if core.engine.bodies[handle].is_kinematic() {
                core.engine.bodies[handle].set_vels(Velocity::zero(), false);
            }
        }
    }

    /// The engine's extra substeps and rounds for a deformable and all that is solved with it.
    fn pace_of(&self, core: &Core, id: Id) -> (usize, usize) {
        let island = core.solved_with(core.bodies.slot(id), |rb| !rb.is_sleeping());
        let handles = island.iter().map(|one| core.bodies[*one].handle);
        let (mut substeps, mut rounds) = (0, 0);
        for handle in handles.chain(self.all[&id].roots(core)) {
            let rb = &core.engine.bodies[handle];
            substeps = rb.additional_solver_iterations().max(substeps);
            rounds = rb.additional_pgs_iterations().max(rounds);
        }
        (substeps, rounds)
    }

    /// After each piece.
    pub(super) fn follow_doubles(&self, core: &mut Core) {
        for &slot in &self.doubled {
            let pose = *core.engine.bodies[core.bodies[slot].holder()].position();
            double_mut(core, slot).start = Some(pose);
        }
    }

    pub(super) fn rewind_doubles(&self, core: &mut Core) {
        for &slot in &self.doubled {
            let &mut Double { handle, start, .. } = double_mut(core, slot);
            if let Some(start) = start.filter(|_| core.bodies[slot].self_moved.is_some()) {
                core.engine.bodies[handle].set_position(start, false);
            }
        }
    }
}

/// After the body has jumped, on the spot or not. Returns false if its double will follow it there.
pub(super) fn loses_double(core: &mut Core, slot: Slot, moved: bool) -> bool {
    let rotation = *core.rb(slot).rotation();
    let body = &mut core.bodies[slot];
    let Some(double) = body.double.as_mut().filter(|_| body.self_moved.is_some()) else {
        return true;
    };
    let is_near = |start: &Pose| !moved && start.rotation.angle_between(rotation) < SHARP;
    double.start = double.start.filter(is_near);
    double.start.is_none()
}

fn double_mut(core: &mut Core, slot: Slot) -> &mut Double {
    core.bodies[slot].double.as_mut().expect("a double")
}

fn tied_to(core: &Core, slot: Slot) -> Vec<Slot> {
    let ids = core.bodies[slot].tied.iter();
    ids.map(|id| core.bodies.slot(*id)).collect()
}

/// Sends a character's double to where the character will be if it keeps its velocity.
fn steer(core: &mut Core, slot: Slot) {
    let (now, pace, dt) = (
        core.tracks.current(slot),
        core.tracks[slot].velocity,
        core.dt(),
    );
    let double = double_mut(core, slot);
    let (handle, has_jumped) = (double.handle, double.start.is_none());
    let start = *double.start.get_or_insert(now);
    let goal = Pose::from_parts(
        now.translation + pace.linvel * dt,
        Rotation::from_scaled_axis(pace.angvel * dt) * now.rotation,
    );
    let turn = goal.rotation * start.rotation.inverse();
    let turn = if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis();
    let way = goal.translation - start.translation;
    let velocity = match way.length().max(turn.length()) < NEAR {
        true => Velocity::zero(),
        false => Velocity::new(way / dt, turn / dt),
    };
    if has_jumped {
        core.engine.bodies[handle].set_position(now, true);
    }
    if has_jumped || velocity != Velocity::zero() || core.engine.bodies[handle].is_moving() {
        core.engine.bodies[handle].set_vels(velocity, true);
        core.edited = true;
    }
}

/// Widens the bounds of a character's double to its way, so that it finds what it will meet.
fn look_ahead(core: &mut Core, slot: Slot) {
    let (double, engine) = (core.bodies[slot].double.as_ref(), &mut core.engine);
    let double = double.expect("a double");
    let way = engine.bodies[double.handle].linvel() * engine.integration_parameters.dt;
    for &handle in double.colliders.iter().filter(|_| way != Vector::ZERO) {
        let bounds = engine.colliders[handle].compute_aabb();
        let path = bounds.merged(&bounds.translated(way));
        (engine.broad_phase).set_aabb(&engine.integration_parameters, handle, path);
    }
}

fn double_of(core: &mut Core, slot: Slot) -> Double {
    let (body, own) = (&core.bodies[slot], core.rb(slot));
    let is_link = own.is_dynamic();
    // A character's is steered by its origin.
    let center =
        own.mass_properties().local_mprops.local_com * f32::from(body.self_moved.is_none());
    let center = if is_link { body.mass.local_com } else { center };
    let reach = |part| {
        let bounds = core.collider(part).compute_aabb();
        bounds.half_extents().length() + bounds.center().distance(own.center_of_mass())
    };
    let radius = body.parts.iter().map(reach).fold(0.02, f32::max);
    let (builder, mass) = match is_link {
        true => (
            RigidBodyBuilder::dynamic(),
            (HEFT.0 * body.mass.mass()).max(HEFT.1),
        ),
        false => (RigidBodyBuilder::kinematic_velocity_based(), 1.0),
    };
    let mut rb = builder
        .pose(*own.position())
        .gravity_scale(0.0)
        .allow_fast_rotation(true)
        .additional_mass_properties(MassProperties::new(
            center,
            mass,
            Vector::splat(mass * radius * radius),
        ))
        .user_data(BARE as u128)
        .build();
    if is_link {
        // Its link decides when both sleep.
        let timer = rb.activation_mut();
        (timer.normalized_linear_threshold, timer.angular_threshold) = (1e9, 1e9);
        timer.time_until_sleep = own.activation().time_until_sleep / 2.0;
    }
    let parts = body
        .parts
        .iter()
        .filter(|_| is_link || body.self_moved.is_some());
    let copies: Vec<Collider> = parts.map(|part| core.loose_copy(part)).collect();
    let (own, handle) = (body.handle, core.engine.insert_body(rb));
    if is_link {
        let weld = FixedJointBuilder::new()
            .local_anchor1(center)
            .local_anchor2(center);
        (core.engine.impulse_joints).insert(own, handle, weld, true);
    }
    let attach = |mut collider: Collider| {
        collider.user_data = Tag::of(&collider).of_double().packed();
        collider.set_active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS);
        core.engine.insert_collider(collider, Some(handle))
    };
    let colliders = copies.into_iter().map(attach).collect();
    core.edited = true;
    Double {
        handle,
        colliders,
        start: None,
    }
}
