//! Gives a car back the momentum that it lost to the ballast of light ground.
//!
//! Ballast keeps a board from being flung, but its mass is not real. A tyre that drags the board
//! along must pay for the board alone.

use std::collections::BTreeMap;

use rapier3d::prelude::*;

use crate::core::Core;
use crate::core::body::{Slot, Wrench};

/// The ballast that a car has asked for on one ground, for one step.
pub struct Loan {
    pub car: Slot,
    pub ground: Slot,
    pub mass: f32,
    /// The ground's velocity before the step.
    pub velocity: Vector,
    /// The tyres' impulse on the ground, where it acts, and the car's up axis.
    pub push: Vector,
    pub point: Vector,
    pub up: Vector,
}

impl Loan {
    /// How much of the momentum that the ballast has `gained` came from the car.
    fn owed(&self, core: &Core, gained: Vector) -> Vector {
        if (core.pairs_of(self.ground)).any(|(_, _, other, _)| other.slot == self.car) {
            return gained;
        }
        // Whatever else moves the ground, such as a belt under it, has paid for that itself.
        let share = |push: Vector| {
            let way = push.normalize_or_zero();
            way * gained.dot(way).max(0.0).min(push.length())
        };
        let load = self.push.project_onto_normalized(self.up);
        share(load) + share(self.push - load)
    }
}

/// After the engine's step.
pub fn repay(core: &mut Core, loans: &[Loan]) {
    let mut lenders = BTreeMap::<Slot, f32>::new();
    for loan in loans {
        *lenders.entry(loan.ground).or_default() += 1.0;
    }
    for loan in loans {
        let (car, ground) = (loan.car, loan.ground);
        if !core.bodies[car].is_free() || core.rb(car).is_sleeping() {
            continue;
        }
        let change = core.rb(ground).linvel() - loan.velocity;
        let force = loan.owed(core, change * (loan.mass / lenders[&ground]));
        if force != Vector::ZERO && force.is_finite() {
            let torque = (loan.point - core.rb(car).center_of_mass()).cross(force);
            core.set_velocity(car, core.kicked(car, Wrench { force, torque }), false);
        }
    }
}
