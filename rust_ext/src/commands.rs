//! The commands that concern more than one feature, or must be routed to one.

use rapier3d::prelude::*;

use crate::Id;
use crate::core::assembly::{Assembly, Succession};
use crate::core::body::{Body, Kind, Settings, Slot, Velocity};
use crate::core::motion::Push;
use crate::core::origin::Place;
use crate::events::{self, Event, Interest};
use crate::feature::Feature;
use crate::world::{World, each_feature};

impl World {
    pub fn add_body(&mut self, id: Id, settings: Settings, place: &Place, assembly: &Assembly) {
        let slot = self.core.add_body(id, settings, place);
        self.refit(slot, assembly, &[]);
    }

    pub fn refit(&mut self, slot: Slot, assembly: &Assembly, successions: &[Succession]) {
        let refitted = self.core.refit(slot, assembly, successions);
        self.hand_out_changes();
        each_feature!(self, |feature| feature.react(&mut self.core, refitted));
        self.hand_out_changes();
    }

    /// Returns the exits and ends that the survivors are owed.
    pub fn remove_body(&mut self, slot: Slot) -> Vec<Event> {
        let (id, mut owed) = (self.core.bodies[slot].id, Vec::new());
        self.triggers.removal_events(id, &mut owed);
        self.events.removal_events(&self.core, slot, &mut owed);
        events::sort(&mut owed);
        self.core.disturb_neighbours(slot);
        each_feature!(self, |feature| {
            feature.forget(&mut self.core, slot);
            self.hand_out_changes();
        });
        self.core.remove_body(slot);
        owed
    }

    pub fn configure(&mut self, slot: Slot, settings: Settings) {
        let Body {
            settings: old,
            tied,
            ..
        } = &self.core.bodies[slot];
        let reenters = (old.kind, old.enabled) != (settings.kind, settings.enabled);
        if reenters && !tied.is_empty() || settings.kind == Kind::Soft && *old != settings {
            self.deformables.let_go(&mut self.core, slot);
        }
        let old = std::mem::replace(&mut self.core.bodies[slot].settings, settings);
        let new = &self.core.bodies[slot].settings;
        if *new == old {
            return;
        }
        if new.kind != old.kind {
            self.kinematics.release(&mut self.core, slot);
        } else if new.enabled != old.enabled {
            self.kinematics.catch_up_with_reads(&mut self.core, slot);
        }
        self.hand_out_changes();
        self.core.reconfigure(slot, &old);
        self.hand_out_changes();
    }

    /// Applies a force or an impulse. `point` is in world space; `None` is the centre of mass.
    pub fn push(&mut self, slot: Slot, kind: Push, v: Vector, point: Option<Vector>, wake: bool) {
        match self.core.bodies[slot].is_free() {
            true => self.core.push(slot, kind, v, point, wake),
            false => self.characters.push(&mut self.core, slot, kind, v),
        }
    }

    /// Sets either part of the velocity.
    pub fn set_velocity(
        &mut self,
        slot: Slot,
        linear: Option<Vector>,
        angular: Option<Vector>,
        wake: bool,
    ) {
        let old = self.core.velocity(slot);
        let velocity = Velocity::new(linear.unwrap_or(old.linvel), angular.unwrap_or(old.angvel));
        if let Some((tree, link)) = self.articulations.of(&self.core, slot) {
            if link == 0 && tree.model.floats {
                self.core.write_velocity(slot, velocity, wake);
                tree.show_motion(&mut self.core, wake);
            }
            return;
        }
        if self.core.bodies[slot].self_moved.is_none() {
            return self.vehicles.launch(&mut self.core, slot, velocity, wake);
        }
        (self.characters).set_velocity(&mut self.core, slot, linear, angular);
    }

    pub fn sleep(&mut self, slot: Slot) {
        match self.articulations.of(&self.core, slot) {
            Some((tree, link)) if link > 0 || tree.model.floats => tree.sleep(&mut self.core),
            _ => self.core.sleep(slot),
        }
    }

    pub fn wake(&mut self, slot: Slot) {
        self.core.wake(slot);
        if let Some((tree, _)) = self.articulations.of(&self.core, slot) {
            tree.wake(&mut self.core);
        }
    }

    pub fn teleport(&mut self, slot: Slot, place: &Place, wake: bool) {
        let pose = self.core.origin.put(slot, place);
        self.kinematics.teleport(&mut self.core, slot, pose, wake);
        self.hand_out_changes();
    }

    /// Says what a body's or trigger's listeners want. The id 0 is the world.
    pub fn listen(&mut self, id: Id, interest: Interest) {
        match self.triggers.all.get_mut(&id) {
            Some(trigger) => trigger.interest = interest,
            None => (self.events).listen(&self.core, &self.characters.brushes, id, interest),
        }
    }

    pub fn forget_listeners(&mut self) {
        self.triggers.forget_listeners();
        self.events.forget_listeners(&self.core);
    }
}
