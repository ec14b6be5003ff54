//! Keeps the bodies of a flat scene in their plane with a joint, in place of the engine's lock.
//!
//! The engine solves both directions of friction at once. Where neither body can move in one of
//! them it divides by zero, and they slide as on ice or creep by themselves. A joint gives way to a
//! heavy load, though, so the lock comes back while anything may push a body out of its plane.

use rapier3d::prelude::*;

use super::{Joints, slots_of};
use crate::core::Core;
use crate::core::assembly::Tag;
use crate::core::body::{Body, Slot, Velocity};

/// The one axis along which the body cannot move, if it cannot turn out of that plane either.
fn rail_axis(body: &Body) -> Option<usize> {
    let (along, about) = (body.settings.locks & 0b111, body.settings.locks >> 3);
    let is_flat = along.is_power_of_two() && about | along == 0b111;
    (is_flat && body.is_free()).then_some(along.trailing_zeros() as usize)
}

impl Joints {
    /// Has the next step tie the body to the plane in which it is then, if it has one.
    pub(super) fn outdate_rail(&mut self, core: &Core, slot: Slot) {
        let body = &core.bodies[slot];
        self.retired.extend(self.rails.remove(&body.id).flatten());
        if rail_axis(body).is_some() {
            self.rails.insert(body.id, None);
        }
    }

    pub fn tend_rails(&mut self, core: &mut Core) {
        let mut rails = std::mem::take(&mut self.rails);
        rails.retain(|id, rail| {
            let Some((slot, axis)) = (core.bodies.find(*id))
                .and_then(|slot| Some((slot, rail_axis(&core.bodies[slot])?)))
            else {
                return false;
            };

            // What wakes a body comes without warning.
            let is_locked = core.rb(slot).is_sleeping() || self.may_be_derailed(core, slot, axis);
            if rail.is_none() && !is_locked {
                let data = GenericJointBuilder::new(JointAxesMask::from_bits_truncate(1 << axis))
                    .local_anchor1(core.rb(slot).translation());
                let (ground, handle) = (self.holder(core, None), core.bodies[slot].handle);
                let engine = &mut core.engine.impulse_joints;
                *rail = Some(engine.insert(ground, handle, data, false));
            }
            let mut locks = LockedAxes::from_bits_truncate(core.bodies[slot].settings.locks);
            locks.set(LockedAxes::from_bits_truncate(1 << axis), is_locked);
            if core.rb(slot).locked_axes() != locks {
                let velocity = core.bodies[slot].allowed(*core.rb(slot).vels());
                core.rb_mut(slot).set_locked_axes(locks, false);
                core.rb_mut(slot).set_vels(velocity, false);
            }
            true
        });
        self.rails = rails;
    }

    fn may_be_derailed(&self, core: &Core, slot: Slot, axis: usize) -> bool {
        let anyhow = Velocity::new(Vector::ONE, Vector::ZERO);
        let pushes = |other: Slot| match core.bodies[other].is_dynamic() {
            true => core.bodies[other].allowed(anyhow).linvel[axis] != 0.0,
            false => core.rb(other).linvel()[axis] != 0.0,
        };
        let body = &core.bodies[slot];
        let mut joined = self.links[slot]
            .iter()
            .flat_map(|id| slots_of(core, &self.all[id].spec));
        joined.any(pushes)
            || body.parts.iter().any(|part| {
                let bounds = core.collider(part).compute_aabb();
                let mut near = (core.broad_phase_tree().intersect_aabb(&bounds))
                    .filter_map(|leaf| core.engine.colliders.get_unknown_gen(leaf));
                let pairs = core.engine.narrow_phase.contact_pairs_with(part.handle);
                let mut touches = pairs.flat_map(|pair| pair.solver_manifolds());
                near.any(|(other, _)| pushes(Tag::of(other).slot))
                    || touches.any(|touch| {
                        !touch.data.solver_contacts.is_empty()
                            && touch.data.normal[axis].abs() > 0.1
                    })
            })
    }
}
