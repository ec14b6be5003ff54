//! The cars' part of a step: their forces before the engine runs, and what they learn after it.

use std::collections::BTreeMap;
use std::mem::take;

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;
use rayon::prelude::*;

use super::footing::{Footing, is_unsteady, last_acceleration, least_mass, motion};
use super::model::{Car, Motion, Proxy};
use super::survey::Survey;
use super::{Vehicle, Vehicles, chassis_of};
use crate::Id;
use crate::core::Core;
use crate::core::ballast::Ballast;
use crate::core::body::{Slot, Wrench};

/// A sleeping car wakes when its ground has risen, sunk or slid by this much, in m.
const SUBSIDENCE: f32 = 1e-3;

/// A car's step, as its proxies took it.
pub struct Trip {
    slot: Slot,
    chassis: Proxy,
    grounds: Vec<(Slot, Motion)>,
}

impl Vehicles {
    /// Steps every car that is awake, and loads its body and its ground with the result.
    ///
    /// `unknown` gets the surfaces that the table lacks, each once, and whose they are.
    pub fn drive_vehicles(
        &mut self,
        core: &mut Core,
        unknown: &mut Vec<(Id, String)>,
    ) -> Vec<Trip> {
        let mut all = take(&mut self.all);
        let mut awake = Vec::new();
        for (id, vehicle) in &mut all {
            let slot = core.bodies.slot(*id);
            if core.bodies[slot].is_free() && !sleeps_on(core, slot, vehicle) {
                vehicle.dozing = false;
                awake.push((slot, vehicle));
            }
        }
        self.driven = awake.len();
        let mut trips = Vec::new();
        if !awake.is_empty() {
            core.refresh_index();
            let cars = awake.par_iter_mut().with_min_len(4);
            trips = cars
                .map(|(slot, car)| self.drive(core, *slot, car))
                .collect();
        }
        for (trip, (_, vehicle)) in trips.iter().zip(awake) {
            deliver(core, trip, vehicle);
            self.note_unknown_surfaces(vehicle, unknown);
        }
        self.all = all;
        self.launched.clear();
        trips
    }

    /// Each ground, and the car that stands on it.
    pub fn grounds(&self) -> impl Iterator<Item = (Id, Id)> {
        self.all.iter().flat_map(|(id, car)| {
            let touched = car.touched().map(|(one, _)| one.ground);
            (touched.chain(car.brushed.iter().copied())).map(|ground| (ground, *id))
        })
    }

    pub fn ask_for_ballast(&self, core: &Core, ballast: &mut Ballast) {
        for (ground, car) in self.grounds() {
            let is_free = |slot: &Slot| core.bodies[*slot].is_free();
            let Some(slot) = core.bodies.find(ground).filter(is_free) else {
                continue;
            };
            let least = least_mass(core, slot, self.all[&car].definition.mass);
            let lack = least - 1.0 / core.own_mass(slot).inv_mass;
            if lack > 0.0 && is_free(&core.bodies.slot(car)) {
                let extra = ballast.entry(ground).or_default();
                *extra = extra.max(lack);
            }
        }
    }

    /// Shows each car how its body really moved.
    pub fn review_trips(&mut self, core: &Core, trips: Vec<Trip>) {
        let dt = core.dt().into();
        for Trip { slot, chassis, .. } in trips {
            if core.bodies[slot].is_free() && !core.rb(slot).is_sleeping() {
                let mut surprise = motion(core.rb(slot).vels());
                surprise.add(chassis.velocity, -1.0);
                (self.vehicle_mut(core.bodies[slot].id).car).learn(surprise, dt);
            }
        }
    }

    fn drive(&self, core: &Core, slot: Slot, vehicle: &mut Vehicle) -> Trip {
        let mut chassis = chassis_of(core, slot, vehicle);
        chassis.body.acceleration = known_acceleration(core, slot, &chassis.body);
        let dt = core.dt().into();
        let mut survey = Survey::new(core, slot, vehicle, &chassis, &self.surfaces, dt);
        for (slot, ground) in survey.slots.iter().zip(&mut survey.grounds) {
            if !self.launched.contains(&core.bodies[*slot].id) {
                ground.acceleration = last_acceleration(core, *slot);
            }
        }
        let (definition, controls) = (&vehicle.definition, &vehicle.controls);
        let (sites, grounds) = (&mut survey.sites, &mut survey.grounds);
        (vehicle.car).step(definition, controls, &mut chassis, sites, grounds, dt);
        vehicle.footings = survey.footings();
        vehicle.passing = take(&mut survey.passing);
        let pushed = survey.slots.iter().zip(&survey.grounds);
        let mut grounds: Vec<_> = (pushed.map(|(slot, ground)| (*slot, ground.impulse)))
            .filter(|(slot, push)| core.bodies[*slot].is_free() && push.linear != DVec3::ZERO)
            .collect();
        let impulse = chassis.body.impulse;
        if !(impulse.linear + impulse.angular).is_finite() {
            // The body is about to be disabled as a runaway.
            vehicle.car = Car::new(definition, controls);
            vehicle.footings.fill(None);
            grounds.clear();
        }
        let pushed = grounds.iter().map(|(slot, _)| core.bodies[*slot].id);
        vehicle.brushed = pushed
            .filter(|id| vehicle.touched().all(|(one, _)| one.ground != *id))
            .collect();
        Trip {
            slot,
            chassis: chassis.body,
            grounds,
        }
    }

    fn note_unknown_surfaces(&mut self, vehicle: &Vehicle, unknown: &mut Vec<(Id, String)>) {
        for (footing, _) in vehicle.touched() {
            if let Some(name) = &footing.surface
                && !self.surfaces.contains_key(&**name)
                && self.unknown.insert(name.clone())
            {
                unknown.push((footing.ground, name.to_string()));
            }
        }
    }
}

/// From gravity, water, wind and the user's forces, which the real body gets without us.
fn known_acceleration(core: &Core, slot: Slot, proxy: &Proxy) -> Motion {
    let Wrench { force, torque } = core.bodies[slot].applied();
    proxy.response(Motion {
        linear: force.as_dvec3() + weight(core, slot),
        angular: torque.as_dvec3(),
    })
}

fn weight(core: &Core, slot: Slot) -> DVec3 {
    core.gravity_of(slot).as_dvec3() * f64::from(core.own_mass(slot).mass())
}

/// As forces: a kick would run ahead of gravity in the engine's substeps, and lift the car.
fn deliver(core: &mut Core, trip: &Trip, vehicle: &Vehicle) {
    let dt = f64::from(core.dt());
    let wrench = |impulse: &Motion| Wrench {
        force: (impulse.linear / dt).as_vec3(),
        torque: (impulse.angular / dt).as_vec3(),
    };
    core.add_load(trip.slot, wrench(&trip.chassis.impulse));
    for (ground, impulse) in &trip.grounds {
        // Wheels join no islands, so the ground has to be kept awake with the car.
        core.wake(*ground);
        core.add_load(*ground, wrench(impulse));
    }
    if (vehicle.car).is_restless(&vehicle.definition, &vehicle.controls)
        || vehicle
            .touched()
            .any(|(footing, _)| is_unsteady(core, footing))
    {
        core.wake(trip.slot);
    }
}

/// Whether the car sleeps through this step. It is woken if its ground has changed.
fn sleeps_on(core: &mut Core, slot: Slot, vehicle: &mut Vehicle) -> bool {
    if !core.rb(slot).is_sleeping() {
        return false;
    }
    let edited = core.tracks.changed(slot);
    let is_astir = |id: Id| {
        core.bodies.find(id).is_none_or(|ground| {
            let rb = core.rb(ground);
            core.tracks.changed(ground) || !rb.is_fixed() && !rb.is_sleeping()
        })
    };
    let may_differ = |one: &Footing| is_astir(one.ground) || one.partner.is_some_and(is_astir);
    if vehicle.dozing && !edited && !vehicle.footings.iter().flatten().any(may_differ) {
        return true;
    }
    core.refresh_index();
    let chassis = chassis_of(core, slot, vehicle);
    let found = Survey::new(core, slot, vehicle, &chassis, &BTreeMap::new(), 0.0).footings();
    let holds = |(old, new): (&Option<Footing>, &Option<Footing>)| match (old, new) {
        (Some(old), Some(new)) => {
            (old.ground, old.partner, &old.surface) == (new.ground, new.partner, &new.surface)
                && (old.compression - new.compression).abs() < SUBSIDENCE
                && (!vehicle.dozing || old.spot.distance(new.spot) < SUBSIDENCE)
        }
        _ => old.is_none(),
    };
    let fresh = edited || !vehicle.dozing;
    let steady = !found.iter().flatten().any(|new| is_unsteady(core, new));
    // A car that fell asleep by itself has its last footings to tell whether the ground just went.
    let kept = vehicle.footings.iter().zip(&found).all(|pair| {
        edited || holds(pair) || !vehicle.dozing && is_untouched(core, pair.0.as_ref())
    });
    if !(steady && kept) {
        core.wake(slot);
        return false;
    }
    if fresh {
        vehicle.footings = found;
        doze_off(core, slot, vehicle);
    }
    press_on_ground(core, vehicle);
    true
}

fn is_untouched(core: &Core, footing: Option<&Footing>) -> bool {
    let is_as_it_was = |id: Id| (core.bodies.find(id)).is_some_and(|at| !core.tracks.changed(at));
    footing.is_some_and(|one| is_as_it_was(one.ground) && one.partner.is_none_or(is_as_it_was))
}

fn doze_off(core: &mut Core, slot: Slot, vehicle: &mut Vehicle) {
    vehicle.dozing = true;
    (vehicle.car).roll_at(&vehicle.definition, &vehicle.controls, |_, _| 0.0);
    vehicle.brushed.clear();
    // A blow wakes the body in mid-step, when it is too late to ask the springs. This force
    // stands in for them, until the next load replaces it.
    core.write_forces(slot);
    if vehicle.touched().next().is_some() {
        let support = -weight(core, slot).as_vec3() - core.bodies[slot].fluid().force;
        core.rb_mut(slot).add_force(support, false);
    }
}

/// A sleeping car still weighs on ground that is awake.
fn press_on_ground(core: &mut Core, vehicle: &Vehicle) {
    for (footing, force) in vehicle.touched() {
        let ground = core.bodies.slot(footing.ground);
        if core.bodies[ground].is_free() && !core.rb(ground).is_sleeping() {
            let torque = (core.rb(ground).center_of_mass() - footing.point).cross(force);
            let force = -force;
            core.add_load(ground, Wrench { force, torque });
        }
    }
}

impl Vehicle {
    /// Each footing that a wheel is on, and its force on the wheel.
    fn touched(&self) -> impl Iterator<Item = (&Footing, Vector)> {
        let wheels = self.footings.iter().zip(&self.car.wheels);
        wheels.filter_map(|(footing, wheel)| {
            let footing = footing.as_ref().filter(|_| wheel.touching)?;
            Some((footing, wheel.force.as_vec3()))
        })
    }
}
