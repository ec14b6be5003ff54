//! The cars' part of a step: their forces before the engine runs, and what they learn after it.

use std::mem::take;

use rapier3d::prelude::*;
use rayon::prelude::*;

use super::footing::{Footing, motion};
use super::model::{Car, Motion, Plane, Proxy, Surface};
use super::{DVec3, Vehicle};
use crate::body::Slot;
use crate::commands::Wrench;
use crate::step::Report;
use crate::world::World;

/// A sleeping car wakes when its ground has risen or sunk by this much, in m.
const SUBSIDENCE: f32 = 1e-3;

/// A car's step, as its proxies took it.
pub struct Trip {
    slot: Slot,
    chassis: Proxy,
    grounds: Vec<(Slot, Motion)>,
}

impl World {
    /// Steps every car that is awake, and loads its body and its ground with the result.
    pub(crate) fn drive_vehicles(&mut self, report: &mut Report) -> Vec<Trip> {
        let mut all = take(&mut self.vehicles.all);
        let mut awake = Vec::new();
        for (id, vehicle) in &mut all {
            let slot = self.bodies.slot(*id);
            if self.bodies[slot].is_free() && !self.sleeps_on(slot, vehicle) {
                vehicle.dozing = false;
                awake.push((slot, vehicle));
            }
        }
        self.vehicles.driven = awake.len();
        let mut trips = Vec::new();
        if !awake.is_empty() {
            self.refresh_index(false);
            let cars = awake.par_iter_mut().with_min_len(4);
            trips = cars.map(|(slot, car)| self.drive(*slot, car)).collect();
        }
        for (trip, (_, vehicle)) in trips.iter().zip(awake) {
            self.deliver(trip, vehicle);
            self.note_unknown_surfaces(vehicle, report);
        }
        self.vehicles.all = all;
        trips
    }

    /// Shows each car how its body really moved.
    pub(crate) fn review_trips(&mut self, trips: Vec<Trip>) {
        let dt = self.dt().into();
        for Trip { slot, chassis, .. } in trips {
            if self.bodies[slot].is_free() && !self.rb(slot).is_sleeping() {
                let mut surprise = motion(self.rb(slot).vels());
                surprise.add(chassis.velocity, -1.0);
                (self.vehicle_mut(self.bodies[slot].id).car).learn(surprise, dt);
            }
        }
    }

    fn drive(&self, slot: Slot, vehicle: &mut Vehicle) -> Trip {
        let mut chassis = self.chassis(slot, vehicle);
        chassis.body.acceleration = self.known_acceleration(slot, &chassis.body);
        vehicle.footings = self.find_footings(slot, vehicle, &chassis);
        let (mut slots, mut grounds) = (Vec::new(), Vec::new());
        let planes = vehicle.footings.each_ref().map(|footing| {
            let footing = footing.as_ref()?;
            let slot = self.bodies.slot(footing.ground);
            let ground = slots.iter().position(|s| *s == slot).unwrap_or_else(|| {
                slots.push(slot);
                grounds.push(self.ground_proxy(slot));
                slots.len() - 1
            });
            let surface = (footing.surface.as_deref()).and_then(|n| self.vehicles.surfaces.get(n));
            Some(Plane {
                point: footing.point.as_dvec3(),
                normal: footing.normal.as_dvec3().normalize(),
                surface: *surface.unwrap_or(&Surface::REFERENCE),
                ground,
                rise: None,
            })
        });
        let (definition, controls, dt) = (&vehicle.definition, &vehicle.controls, self.dt().into());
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

    /// From gravity and the user's forces, which the engine applies to the real body itself.
    fn known_acceleration(&self, slot: Slot, proxy: &Proxy) -> Motion {
        let (settings, load) = (&self.bodies[slot].settings, self.bodies[slot].load);
        let load = load.unwrap_or_default();
        proxy.response(Motion {
            linear: (settings.constant_force + load.force).as_dvec3() + self.weight(slot),
            angular: (settings.constant_torque + load.torque).as_dvec3(),
        })
    }

    fn weight(&self, slot: Slot) -> DVec3 {
        let body = &self.bodies[slot];
        let gravity = self.engine.gravity * body.settings.gravity_scale;
        gravity.as_dvec3() * f64::from(body.mass.mass())
    }

    /// As forces: a kick would run ahead of gravity in the engine's substeps, and lift the car.
    fn deliver(&mut self, trip: &Trip, vehicle: &Vehicle) {
        let dt = f64::from(self.dt());
        let wrench = |impulse: &Motion| Wrench {
            force: (impulse.linear / dt).as_vec3(),
            torque: (impulse.angular / dt).as_vec3(),
        };
        self.add_load(trip.slot, wrench(&trip.chassis.impulse));
        for (ground, impulse) in &trip.grounds {
            if self.bodies[*ground].is_free() && impulse.linear != DVec3::ZERO {
                // Rays join no islands, so the ground has to be kept awake with the car.
                self.wake(*ground);
                self.add_load(*ground, wrench(impulse));
            }
        }
        if (vehicle.car).is_restless(&vehicle.definition, &vehicle.controls)
            || vehicle
                .touched()
                .any(|(footing, _)| self.is_unsteady(footing))
        {
            self.wake(trip.slot);
        }
    }

    fn note_unknown_surfaces(&mut self, vehicle: &Vehicle, report: &mut Report) {
        for (footing, _) in vehicle.touched() {
            if let Some(name) = &footing.surface
                && !self.vehicles.surfaces.contains_key(&**name)
                && self.vehicles.unknown.insert(name.clone())
            {
                (report.unknown_surfaces).push((footing.ground, name.to_string()));
            }
        }
    }

    /// Whether the car sleeps through this step. It is woken if its ground has changed.
    fn sleeps_on(&mut self, slot: Slot, vehicle: &mut Vehicle) -> bool {
        if !self.rb(slot).is_sleeping() {
            return false;
        }
        let edited = self.tracks.changed(slot);
        let may_differ = |footing: &Footing| {
            self.bodies.find(footing.ground).is_none_or(|ground| {
                let rb = self.rb(ground);
                self.tracks.changed(ground) || !rb.is_fixed() && !rb.is_sleeping()
            })
        };
        if vehicle.dozing && !edited && !vehicle.footings.iter().flatten().any(may_differ) {
            return true;
        }
        self.refresh_index(false);
        let found = self.find_footings(slot, vehicle, &self.chassis(slot, vehicle));
        let holds = |(old, new): (&Option<Footing>, &Option<Footing>)| match (old, new) {
            (Some(old), Some(new)) => {
                (old.ground, &old.surface) == (new.ground, &new.surface)
                    && (old.distance - new.distance).abs() < SUBSIDENCE
            }
            _ => old.is_none(),
        };
        let fresh = edited || !vehicle.dozing;
        let steady = !found.iter().flatten().any(|new| self.is_unsteady(new));
        // A car that fell asleep by itself has its last rays to tell whether the ground just went.
        let kept = vehicle.footings.iter().zip(&found).all(|pair| {
            edited || holds(pair) || !vehicle.dozing && self.is_untouched(pair.0.as_ref())
        });
        if !(steady && kept) {
            self.wake(slot);
            return false;
        }
        if fresh {
            vehicle.footings = found;
            self.doze_off(slot, vehicle);
        }
        self.press_on_ground(vehicle);
        true
    }

    fn is_untouched(&self, footing: Option<&Footing>) -> bool {
        let ground = footing.and_then(|footing| self.bodies.find(footing.ground));
        ground.is_some_and(|ground| !self.tracks.changed(ground))
    }

    fn doze_off(&mut self, slot: Slot, vehicle: &mut Vehicle) {
        vehicle.dozing = true;
        (vehicle.car).roll_at(&vehicle.definition, &vehicle.controls, [0.0; 4]);
        // A blow wakes the body in mid-step, when it is too late to ask the springs. This force
        // stands in for them, until the next load replaces it.
        self.write_forces(slot);
        if vehicle.touched().next().is_some() {
            let support = -self.weight(slot).as_vec3();
            self.rb_mut(slot).add_force(support, false);
        }
    }

    /// A sleeping car still weighs on ground that is awake.
    fn press_on_ground(&mut self, vehicle: &Vehicle) {
        for (footing, force) in vehicle.touched() {
            let ground = self.bodies.slot(footing.ground);
            if self.bodies[ground].is_free() && !self.rb(ground).is_sleeping() {
                let torque = (self.rb(ground).center_of_mass() - footing.point).cross(force);
                let force = -force;
                self.add_load(ground, Wrench { force, torque });
            }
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
