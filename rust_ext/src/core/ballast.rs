//! Makes a light body sluggish while a character or a wheel stands on it, or a fluid grips it.
//!
//! Those press on it with a force, and have no inertia in the engine. Alone, a board
//! would be flung by that force or squeezed through the floor. The ballast has no weight.

use std::collections::BTreeMap;

use rapier3d::prelude::*;

use super::Core;
use super::body::{Slot, Wrench};
use crate::Id;

/// The mass that each body should have besides its own, in kg.
pub type Ballast = BTreeMap<Id, f32>;

impl Core {
    /// The body's mass without its ballast.
    pub fn own_mass(&self, slot: Slot) -> MassProperties {
        let body = &self.bodies[slot];
        self.ballasted.get(&body.id).map_or(body.mass, |one| one.1)
    }

    /// When a rider or its ground has left. The next step gives those that still need it theirs.
    pub fn drop_ballast(&mut self) {
        self.set_ballast(&Ballast::new());
    }

    /// Before each step, and before its loads are applied.
    pub fn set_ballast(&mut self, wanted: &Ballast) {
        let idle = self.ballasted.keys().filter(|id| !wanted.contains_key(id));
        for slot in idle.map(|id| self.bodies.slot(*id)).collect::<Vec<_>>() {
            self.set_mass(slot, self.own_mass(slot));
        }
        for (&id, &extra) in wanted {
            let slot = self.bodies.slot(id);
            if !self.bodies[slot].is_free() || self.rb(slot).is_sleeping() {
                continue;
            }
            let own = self.own_mass(slot);
            if self.ballasted.get(&id).is_none_or(|one| one.0 != extra) {
                let (mut mass, share) = (own, 1.0 / (1.0 + extra * own.inv_mass));
                mass.inv_mass *= share;
                mass.inv_principal_inertia *= share;
                self.set_mass(slot, mass);
                self.ballasted.insert(id, (extra, own));
            }
            let force = -self.engine.gravity * self.rb(slot).gravity_scale() * extra;
            let torque = Vector::ZERO;
            self.add_load(slot, Wrench { force, torque });
        }
    }
}
