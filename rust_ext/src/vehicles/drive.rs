//! The cars' part of a step: their forces before the engine runs, and what they learn after it.

use std::mem::take;

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;
use rayon::prelude::*;

use super::footing::{Footing, find_footings, ground_proxy, is_unsteady, least_mass, motion};
use super::model::{Car, Motion, Plane, Proxy};
use super::{Vehicle, Vehicles, chassis_of};
use crate::Id;
use crate::core::Core;
use crate::core::ballast::Ballast;
use crate::core::body::{Slot, Wrench};

/// A sleeping car wakes when its ground has risen or sunk by this much, in m.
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
        trips
    }

    /// Each ground, and the car that stands on it.
    pub fn grounds(&self) -> impl Iterator<Item = (Id, Id)> {
        (self.all.iter()).flat_map(|(id, car)| car.touched().map(|(one, _)| (one.ground, *id)))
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
        vehicle.footings = find_footings(core, slot, vehicle, &chassis);
        let (mut slots, mut grounds) = (Vec::new(), Vec::new());
        let planes = vehicle.footings.each_ref().map(|footing| {
            let footing = footing.as_ref()?;
            let slot = core.bodies.slot(footing.ground);
            let ground = slots.iter().position(|s| *s == slot).unwrap_or_else(|| {
                slots.push(slot);
                grounds.push(ground_proxy(core, slot, vehicle.definition.mass));
                slots.len() - 1
            });
            let surface = (footing.surface.as_deref()).and_then(|n| self.surfaces.get(n));
            Some(Plane {
                point: footing.point.as_dvec3(),
                normal: footing.normal.as_dvec3().normalize(),
                surface: surface.copied().unwrap_or_else(|| footing.plain_surface()),
                ground,
                rise: None,
            })
        });
        let (definition, controls, dt) = (&vehicle.definition, &vehicle.controls, core.dt().into());
        (vehicle.car).step(definition, controls, &mut chassis, planes, &mut grounds, dt);
        let impulse = chassis.body.impulse;
        if !(impulse.linear + impulse.angular).is_finite() {
            // The body is about to be disabled as a runaway.
            vehicle.car = Car::new(definition, controls);
            grounds.clear();
        }
        Trip {
            slot,
            chassis: chassis.body,
            grounds: (slots.into_iter().zip(grounds.iter().map(|g| g.impulse))).collect(),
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

/// From gravity and the user's forces, which the engine applies to the real body itself.
fn known_acceleration(core: &Core, slot: Slot, proxy: &Proxy) -> Motion {
    let (settings, load) = (&core.bodies[slot].settings, core.bodies[slot].load);
    let load = load.unwrap_or_default();
    proxy.response(Motion {
        linear: (settings.constant_force + load.force).as_dvec3() + weight(core, slot),
        angular: (settings.constant_torque + load.torque).as_dvec3(),
    })
}

fn weight(core: &Core, slot: Slot) -> DVec3 {
    let body = &core.bodies[slot];
    let gravity = core.engine.gravity * body.settings.gravity_scale;
    gravity.as_dvec3() * f64::from(body.mass.mass())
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
        if core.bodies[*ground].is_free() && impulse.linear != DVec3::ZERO {
            // Rays join no islands, so the ground has to be kept awake with the car.
            core.wake(*ground);
            core.add_load(*ground, wrench(impulse));
        }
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
    let may_differ = |footing: &Footing| {
        core.bodies.find(footing.ground).is_none_or(|ground| {
            let rb = core.rb(ground);
            core.tracks.changed(ground) || !rb.is_fixed() && !rb.is_sleeping()
        })
    };
    if vehicle.dozing && !edited && !vehicle.footings.iter().flatten().any(may_differ) {
        return true;
    }
    core.refresh_index();
    let found = find_footings(core, slot, vehicle, &chassis_of(core, slot, vehicle));
    let holds = |(old, new): (&Option<Footing>, &Option<Footing>)| match (old, new) {
        (Some(old), Some(new)) => {
            (old.ground, &old.surface) == (new.ground, &new.surface)
                && (old.distance - new.distance).abs() < SUBSIDENCE
        }
        _ => old.is_none(),
    };
    let fresh = edited || !vehicle.dozing;
    let steady = !found.iter().flatten().any(|new| is_unsteady(core, new));
    // A car that fell asleep by itself has its last rays to tell whether the ground just went.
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
    let ground = footing.and_then(|footing| core.bodies.find(footing.ground));
    ground.is_some_and(|ground| !core.tracks.changed(ground))
}

fn doze_off(core: &mut Core, slot: Slot, vehicle: &mut Vehicle) {
    vehicle.dozing = true;
    (vehicle.car).roll_at(&vehicle.definition, &vehicle.controls, [0.0; 4]);
    // A blow wakes the body in mid-step, when it is too late to ask the springs. This force
    // stands in for them, until the next load replaces it.
    core.write_forces(slot);
    if vehicle.touched().next().is_some() {
        let support = -weight(core, slot).as_vec3();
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
