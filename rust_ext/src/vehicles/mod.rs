//! Cars on ray wheels. `model` is the arithmetic; the rest ties it to the world's bodies.

mod drive;
mod footing;
pub mod model;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rapier3d::glamx::{DMat3, DQuat, DVec2, DVec3};
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::body::{Slot, Velocity};
use crate::world::World;
use footing::Footing;
use model::{Car, Chassis, Controls, Definition, Surface};

/// An id with a wheel's number, from 1, at this bit names that wheel of a car.
const WHEEL_BIT: u32 = 60;
/// A car costs about as much to step as this many bodies.
const BODIES_PER_CAR: usize = 5;

#[derive(Serialize, Deserialize)]
pub struct Vehicle {
    definition: Definition,
    /// From the model's axes to the body's.
    axes: DQuat,
    pub controls: Controls,
    pub car: Car,
    /// What each wheel's ray last found.
    footings: [Option<Footing>; 4],
    /// Whether it sleeps, and `footings` are what it sleeps on.
    dozing: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Vehicles {
    pub all: BTreeMap<Id, Vehicle>,
    surfaces: BTreeMap<String, Surface>,
    /// The names missing from `surfaces` that Python has been told of.
    unknown: BTreeSet<Arc<str>>,
    /// How many cars the last step drove.
    driven: usize,
}

impl Vehicles {
    /// The work of a step, counted in bodies.
    pub fn load(&self) -> usize {
        self.driven * BODIES_PER_CAR
    }
}

impl Vehicle {
    /// The name of the surface that the wheel touches.
    pub fn surface(&self, wheel: usize) -> Option<&str> {
        let footing = self.footings[wheel].as_ref()?;
        (footing.surface.as_deref()).filter(|_| self.car.wheels[wheel].touching)
    }

    /// The running state, for `resume` on a car of the same definition.
    pub fn running_state(&self) -> Vec<u8> {
        bincode::serialize(&(&self.car, &self.footings)).expect("a car can be serialized")
    }

    pub fn resume(&mut self, state: &[u8]) -> Option<()> {
        (self.car, self.footings) = bincode::deserialize(state).ok()?;
        Some(())
    }
}

impl World {
    /// Makes the body a car's chassis. `axes` turns x forward, y left and z up into its own.
    pub fn add_vehicle(&mut self, id: Id, definition: Definition, axes: DQuat, controls: Controls) {
        let vehicle = Vehicle {
            car: Car::new(&definition, &controls),
            definition,
            axes,
            controls,
            footings: Default::default(),
            dozing: false,
        };
        self.vehicles.all.insert(id, vehicle);
    }

    pub fn vehicle_mut(&mut self, id: Id) -> &mut Vehicle {
        self.vehicles.all.get_mut(&id).expect("a known vehicle")
    }

    pub fn control_vehicle(&mut self, id: Id, controls: Controls) {
        if std::mem::replace(&mut self.vehicle_mut(id).controls, controls) != controls {
            self.wake(self.bodies.slot(id));
        }
    }

    pub fn set_surfaces(&mut self, surfaces: BTreeMap<String, Surface>) {
        if surfaces != self.vehicles.surfaces {
            self.vehicles.surfaces = surfaces;
            self.vehicles.unknown.clear();
            for id in self.vehicles.all.keys().copied().collect::<Vec<_>>() {
                self.wake(self.bodies.slot(id));
            }
        }
    }

    /// Sets the velocity and, if the body is a car, spins its wheels to match.
    pub(crate) fn launch(&mut self, slot: Slot, velocity: Velocity, wake: bool) {
        let (id, old) = (self.bodies[slot].id, self.rb(slot).linvel());
        self.set_velocity(slot, velocity, wake);
        if let Some(vehicle) = self.vehicles.all.get(&id) {
            let chassis = self.chassis(slot, vehicle);
            let change = self.rb(slot).linvel().distance(old).into();
            let vehicle = self.vehicle_mut(id);
            (vehicle.car).launch(&vehicle.definition, &vehicle.controls, &chassis, change);
        }
    }

    /// The pose of the wheel that `id` names, if it names one: now, or `alpha` through the last step.
    pub fn wheel_pose(&self, id: Id, alpha: Option<f32>) -> Option<Pose> {
        let wheel = ((id >> WHEEL_BIT) as usize).checked_sub(1)?;
        let id = id & ((1 << WHEEL_BIT) - 1);
        let (vehicle, slot) = (self.vehicles.all.get(&id)?, self.bodies.find(id)?);
        let body = alpha.map_or(self.tracks.shown[slot], |alpha| {
            self.tracks.interpolated(slot, alpha)
        });
        let moved = self.tracks.moved(slot) && self.bodies[slot].is_free();
        let alpha = alpha.filter(|_| moved).unwrap_or(1.0);
        let stance = vehicle.car.stance(wheel, alpha.into());
        let hub = vehicle.definition.hub(wheel) + DVec3::Z * stance.compression;
        let turn = DQuat::from_rotation_z(stance.steering) * DQuat::from_rotation_y(stance.roll);
        let turn = vehicle.axes * turn * vehicle.axes.conjugate();
        Some(body * Pose::from_parts((vehicle.axes * hub).as_vec3(), turn.as_quat()))
    }

    fn chassis(&self, slot: Slot, vehicle: &Vehicle) -> Chassis {
        Chassis {
            body: self.proxy(slot),
            rotation: self.rb(slot).rotation().as_dquat().normalize() * vehicle.axes,
            center_of_mass: vehicle.axes.conjugate() * self.bodies[slot].mass.local_com.as_dvec3(),
        }
    }
}
