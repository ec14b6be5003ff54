//! A body's life in the engine: added, reconfigured, removed.

use rapier3d::prelude::*;

use super::body::{Body, Care, Kind, Settings, Slot, Velocity};
use super::origin::Place;
use super::{Change, Core, Roster};
use crate::Id;

impl Core {
    /// It has no parts until it is refitted.
    pub fn add_body(&mut self, id: Id, settings: Settings, place: &Place) -> Slot {
        self.greet(place.position);
        let slot = self.bodies.insert(Body {
            id,
            settings,
            ..Body::default()
        });
        let pose = self.origin.put(slot, place);
        self.tracks.start(slot, pose);
        self.changes.push_back(Change::Added(slot));
        self.enter_engine(slot, pose, Velocity::zero());
        self.newcomers += 1;
        self.roster = Roster::default();
        slot
    }

    pub fn remove_body(&mut self, slot: Slot) {
        self.note_removal();
        let body = self.bodies.remove(slot);
        self.retire_body(body.handle, body.joint_anchor);
        self.tracks.start(slot, Pose::IDENTITY);
        self.pace.forget(body.id);
        self.ballasted.remove(&body.id);
        self.index.drop_proxy(body.id);
        self.edited = true;
        self.roster = Roster::default();
    }

    /// Brings the engine in line with the body's settings, which were `old`.
    pub fn reconfigure(&mut self, slot: Slot, old: &Settings) {
        let new = &self.bodies[slot].settings;
        if (new.kind, new.enabled) != (old.kind, old.enabled) {
            self.disturb_neighbours(slot);
            self.reenter_engine(slot);
        } else {
            self.apply_settings(slot);
            if self.bodies[slot].settings.locks != old.locks {
                self.changes.push_back(Change::Relocked(slot));
            }
            self.set_velocity(slot, *self.rb(slot).vels(), true);
        }
        self.update_hooks(slot);
    }

    pub fn ignore(&mut self, slot: Slot, other: Id, ignore: bool) {
        let ignored = &mut self.bodies[slot].ignored;
        let changed = match ignore {
            true => ignored.insert(other),
            false => ignored.remove(&other),
        };
        if changed {
            self.rouse_neighbours(slot);
            self.displace(slot);
            self.update_hooks(slot);
        }
    }

    /// Wakes the body and all that are near it.
    pub fn rouse_neighbours(&mut self, slot: Slot) {
        self.disturb_neighbours(slot);
        // The engine does so for a collider that is given a shape, even the one that it has.
        // That also makes it filter the collider's pairs anew.
        for fitted in &self.bodies[slot].parts {
            let collider = &mut self.engine.colliders[fitted.handle];
            collider.set_shape(collider.shared_shape().clone());
        }
        self.rb_mut(slot).wake_up(true);
        self.reweigh(slot);
    }

    /// To be called when its settings, its materials or what it passes through have changed.
    pub fn update_hooks(&mut self, slot: Slot) {
        self.set_care(slot, self.bodies[slot].care);
        self.changes.push_back(Change::Reconfigured(slot));
    }

    /// Gives its colliders the hooks that this care needs, and those that the body needs anyway.
    pub fn set_care(&mut self, slot: Slot, care: Care) {
        let body = &mut self.bodies[slot];
        body.care = care;
        // Any hook also keeps the engine from recycling the collider's contacts.
        let filters = care != Care::Recycled || body.is_choosy();
        for part in &body.parts {
            let modifies = matches!(care, Care::Adjusted | Care::Foreseen)
                || part.material.needs_hook()
                || body.link.is_some()
                || body.is_soft();
            let mut hooks = ActiveHooks::empty();
            hooks.set(ActiveHooks::FILTER_CONTACT_PAIRS, filters);
            hooks.set(ActiveHooks::MODIFY_SOLVER_CONTACTS, modifies);
            if self.engine.colliders[part.handle].active_hooks() != hooks {
                self.engine.colliders[part.handle].set_active_hooks(hooks);
            }
        }
    }

    fn enter_engine(&mut self, slot: Slot, pose: Pose, velocity: Velocity) {
        let settings = &self.bodies[slot].settings;
        // We move "kinematic" bodies by velocity too. The engine's own pose-based kind turns
        // rounding errors into speed, so a turned platform would never let its cargo sleep.
        let builder = match settings.kind {
            Kind::Dynamic => RigidBodyBuilder::dynamic(),
            Kind::Static | Kind::Soft => RigidBodyBuilder::fixed(),
            _ => RigidBodyBuilder::kinematic_velocity_based(),
        };
        let mut rb = (builder.pose(pose).enabled(settings.enabled))
            .user_data(slot as u128)
            .build();
        rb.set_allow_fast_rotation(true);
        self.bodies[slot].handle = self.engine.insert_body(rb);
        self.apply_settings(slot);
        self.write_effort(slot);
        self.write_velocity(slot, velocity, true);
    }

    /// Swaps the engine's body for a new one of the current type.
    ///
    /// Changed in place, a body that turns static stays among the engine's awake ones for good.
    fn reenter_engine(&mut self, slot: Slot) {
        let (pose, mut velocity) = (*self.rb(slot).position(), *self.rb(slot).vels());
        let step = self.tracks.step();
        let body = &mut self.bodies[slot];
        if let Some(parked) = body.parked.take().filter(|parked| parked.1 == step) {
            velocity = parked.0;
        }
        if body.settings.kind == Kind::Static {
            body.parked = Some(Box::new((velocity, step)));
        }
        body.care = Care::Recycled;
        let (handle, joint_anchor) = (body.handle, body.joint_anchor.take());
        let parts = self.bodies[slot].parts.iter();
        let colliders: Vec<_> = parts.map(|part| self.loose_copy(part)).collect();
        self.retire_body(handle, joint_anchor);
        self.enter_engine(slot, pose, velocity);
        for (index, collider) in colliders.into_iter().enumerate() {
            self.bodies[slot].parts[index].handle = self.attach(slot, collider);
        }
        self.set_mass(slot, self.own_mass(slot));
        self.changes.push_back(Change::Reentered(slot));
        self.displace(slot);
    }

    fn apply_settings(&mut self, slot: Slot) {
        let body = &self.bodies[slot];
        let settings = &body.settings;
        let rb = &mut self.engine.bodies[body.handle];
        let damping = |wanted| if body.is_dynamic() { wanted } else { 0.0 };
        rb.set_linear_damping(damping(settings.linear_damping));
        rb.set_angular_damping(damping(settings.angular_damping));
        rb.set_locked_axes(LockedAxes::from_bits_truncate(settings.locks), false);
        self.write_thresholds(slot, true);
        self.write_forces(slot);
    }

    pub fn suspend_sleep(&mut self, slots: &[Slot], suspended: bool) {
        (slots.iter()).for_each(|slot| self.write_thresholds(*slot, !suspended));
    }

    fn write_thresholds(&mut self, slot: Slot, may_sleep: bool) {
        let body = &self.bodies[slot];
        let activation = self.engine.bodies[body.handle].activation_mut();
        let sleep = self.sleep.filter(|_| may_sleep && body.settings.can_sleep);
        // A limb that gets anywhere is still kept awake, by `keep_drifters_awake`.
        let leeway = if body.settings.trembles { 4.0 } else { 1.0 };
        // The engine lets a body sleep at up to twice its linear threshold.
        activation.normalized_linear_threshold = sleep.map_or(-1.0, |s| leeway * s.linear / 2.0);
        activation.angular_threshold = sleep.map_or(-1.0, |sleep| leeway * sleep.angular);
        activation.time_until_sleep = sleep.map_or(0.5, |sleep| sleep.time);
    }

    /// Removes an engine body. If joints would go with it, only its colliders go for now.
    pub fn retire_body(&mut self, handle: RigidBodyHandle, joint_anchor: Option<RigidBodyHandle>) {
        self.retired.extend(joint_anchor);
        let joints = &self.engine.impulse_joints;
        let is_link = self
            .engine
            .multibody_joints
            .rigid_body_link(handle)
            .is_some();
        if joints.attached_joints(handle).next().is_none() && !is_link {
            self.engine.remove_body(handle);
            return;
        }
        for collider in self.engine.bodies[handle].colliders().to_vec() {
            self.engine.remove_collider(collider);
        }
        self.retired.push(handle);
    }

    /// Removes the engine bodies that were waiting for their joints to go.
    pub fn remove_retired(&mut self) {
        for handle in std::mem::take(&mut self.retired) {
            self.engine.remove_body(handle);
        }
    }
}
