//! Keeps the bodies of a flat scene in their plane with a joint, in place of the engine's lock.
//!
//! The engine solves both directions of friction at once. Where neither body can move in one of
//! them it divides by zero, and they slide as on ice or creep by themselves. A joint gives way to a
//! heavy load, though, so the lock comes back while anything may push a body out of its plane.

use rapier3d::prelude::*;

use crate::assembly::Tag;
use crate::body::{Body, Slot, Velocity};
use crate::world::World;

impl Body {
    /// The one axis along which it cannot move, if it cannot turn out of that plane either.
    fn rail_axis(&self) -> Option<usize> {
        let (along, about) = (self.settings.locks & 0b111, self.settings.locks >> 3);
        let is_flat = along.is_power_of_two() && about | along == 0b111;
        (is_flat && self.is_free()).then_some(along.trailing_zeros() as usize)
    }
}

impl World {
    /// Has the next step tie the body to the plane in which it is then, if it has one.
    pub(crate) fn outdate_rail(&mut self, slot: Slot) {
        let body = &self.bodies[slot];
        self.joints
            .retired
            .extend(self.joints.rails.remove(&body.id).flatten());
        if body.rail_axis().is_some() {
            self.joints.rails.insert(body.id, None);
        }
    }

    pub(crate) fn tend_rails(&mut self) {
        let mut rails = std::mem::take(&mut self.joints.rails);
        rails.retain(|id, rail| {
            let Some((slot, axis)) = (self.bodies.find(*id))
                .and_then(|slot| Some((slot, self.bodies[slot].rail_axis()?)))
            else {
                return false;
            };

            // What wakes a body comes without warning.
            let is_locked = self.rb(slot).is_sleeping() || self.may_be_derailed(slot, axis);
            if rail.is_none() && !is_locked {
                let data = GenericJointBuilder::new(JointAxesMask::from_bits_truncate(1 << axis))
                    .local_anchor1(self.rb(slot).translation());
                let (ground, handle) = (self.holder(None), self.bodies[slot].handle);
                *rail = Some(
                    self.engine
                        .impulse_joints
                        .insert(ground, handle, data, false),
                );
            }
            let mut locks = LockedAxes::from_bits_truncate(self.bodies[slot].settings.locks);
            locks.set(LockedAxes::from_bits_truncate(1 << axis), is_locked);
            if self.rb(slot).locked_axes() != locks {
                let velocity = self.bodies[slot].allowed(*self.rb(slot).vels());
                self.rb_mut(slot).set_locked_axes(locks, false);
                self.rb_mut(slot).set_vels(velocity, false);
            }
            true
        });
        self.joints.rails = rails;
    }

    fn may_be_derailed(&self, slot: Slot, axis: usize) -> bool {
        let pushes = |other: Slot| match self.bodies[other].is_dynamic() {
            true => {
                self.bodies[other]
                    .allowed(Velocity::new(Vector::ONE, Vector::ZERO))
                    .linvel[axis]
                    != 0.0
            }
            false => self.rb(other).linvel()[axis] != 0.0,
        };
        let body = &self.bodies[slot];
        let mut joined = body
            .joints
            .iter()
            .flat_map(|id| self.slots_of(&self.joints.all[id].spec));
        joined.any(pushes)
            || body.parts.iter().any(|part| {
                let bounds = self.engine.colliders[part.handle].compute_aabb();
                let mut near = (self.broad_phase_tree().intersect_aabb(&bounds))
                    .filter_map(|leaf| self.engine.colliders.get_unknown_gen(leaf));
                let pairs = self.engine.narrow_phase.contact_pairs_with(part.handle);
                let mut touches = pairs.flat_map(|pair| pair.solver_manifolds());
                near.any(|(other, _)| pushes(Tag::of(other).slot))
                    || touches.any(|touch| {
                        !touch.data.solver_contacts.is_empty()
                            && touch.data.normal[axis].abs() > 0.1
                    })
            })
    }
}
