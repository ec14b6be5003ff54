//! The engine's soft bodies cannot meet a multibody. So while there are deformables, each link has
//! a light double that is welded to it, and meets them in its place.

use rapier3d::prelude::*;

use super::Deformables;
use crate::core::Core;
use crate::core::assembly::Tag;
use crate::core::body::{BARE, Double, Slot};

/// A double has this share of its link's mass, but at least so many kg. It has no weight.
const HEFT: (f32, f32) = (0.01, 5e-4);

impl Deformables {
    /// Before each step, with the links that move.
    pub fn cast_doubles(&mut self, core: &mut Core, links: impl Iterator<Item = Slot>) {
        if self.all.is_empty() && self.doubled.is_empty() {
            return;
        }
        let is_needed = |slot: &Slot| {
            let body = &core.bodies[*slot];
            !self.all.is_empty() && body.is_free() && body.parts.len() + body.tied.len() > 0
        };
        let mut wanted: Vec<Slot> = links.filter(is_needed).collect();
        wanted.sort_unstable();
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

    /// Before each of the engine's steps.
    pub(super) fn place_doubles(&self, core: &mut Core) {
        for &slot in &self.doubled {
            let link = core.rb(slot);
            let (pose, velocity, is_asleep) = (*link.position(), *link.vels(), link.is_sleeping());
            let handle = core.bodies[slot].holder();
            if !is_asleep || core.index.displaced().contains(&core.bodies[slot].id) {
                core.engine.bodies[handle].set_position(pose, false);
                core.engine.bodies[handle].set_vels(velocity, !is_asleep);
            }
        }
    }
}

fn double_of(core: &mut Core, slot: Slot) -> Double {
    let (body, link) = (&core.bodies[slot], core.rb(slot));
    let center = body.mass.local_com;
    let reach = |part| {
        let bounds = core.collider(part).compute_aabb();
        bounds.half_extents().length() + bounds.center().distance(link.center_of_mass())
    };
    let radius = body.parts.iter().map(reach).fold(0.02, f32::max);
    let mass = (HEFT.0 * body.mass.mass()).max(HEFT.1);
    let mut rb = RigidBodyBuilder::dynamic()
        .pose(*link.position())
        .gravity_scale(0.0)
        .allow_fast_rotation(true)
        .additional_mass_properties(MassProperties::new(
            center,
            mass,
            Vector::splat(mass * radius * radius),
        ))
        .user_data(BARE as u128)
        .build();
    // Its link decides when both sleep.
    let timer = rb.activation_mut();
    (timer.normalized_linear_threshold, timer.angular_threshold) = (1e9, 1e9);
    timer.time_until_sleep = link.activation().time_until_sleep / 2.0;
    let copies: Vec<Collider> = body
        .parts
        .iter()
        .map(|part| core.loose_copy(part))
        .collect();
    let (link, handle) = (body.handle, core.engine.insert_body(rb));
    let weld = FixedJointBuilder::new()
        .local_anchor1(center)
        .local_anchor2(center);
    (core.engine.impulse_joints).insert(link, handle, weld, true);
    let attach = |mut collider: Collider| {
        collider.user_data = Tag::of(&collider).of_double().packed();
        collider.set_active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS);
        core.engine.insert_collider(collider, Some(handle))
    };
    let colliders = copies.into_iter().map(attach).collect();
    core.edited = true;
    Double { handle, colliders }
}
