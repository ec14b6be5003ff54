//! Cars. `model` is the arithmetic; the rest ties it to the world's bodies.

mod drive;
mod footing;
pub mod model;
mod one_way;
mod survey;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rapier3d::glamx::{DQuat, DVec3};
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::core::body::{Slot, Velocity};
use crate::core::origin::Place;
use crate::core::{Change, Core};
use crate::feature::Feature;
use crate::outline::Lines;
use crate::rows::{self, Row};
use footing::{Footing, PartId, body_proxy};
use model::{Car, Chassis, Controls, Definition, Surface, Wind};

/// An id with a wheel's number, from 1, at this bit names that wheel of a car.
const WHEEL_BIT: u32 = 58;
/// A car costs about as much to step as this many bodies.
const BODIES_PER_CAR: usize = 5;

#[derive(Serialize, Deserialize)]
pub struct Vehicle {
    definition: Definition,
    /// From the model's axes to the body's.
    axes: DQuat,
    pub controls: Controls,
    pub car: Car,
    /// What each wheel last stood on.
    footings: Vec<Option<Footing>>,
    /// The free bodies that the last step's wheels pushed, and have left.
    brushed: Vec<Id>,
    /// Each wheel that is on its way through a one-way collider, and that collider.
    passing: Vec<(usize, PartId)>,
    /// Whether it sleeps, and `footings` are what it sleeps on.
    dozing: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Vehicles {
    pub all: BTreeMap<Id, Vehicle>,
    surfaces: BTreeMap<String, Surface>,
    /// The names missing from `surfaces` that Python has been told of.
    unknown: BTreeSet<Arc<str>>,
    /// The bodies that were given a velocity since the last step.
    launched: BTreeSet<Id>,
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
        bincode::serialize(&(&self.car, &self.footings, &self.passing))
            .expect("a car can be serialized")
    }

    pub fn resume(&mut self, state: &[u8]) -> Option<()> {
        (self.car, self.footings, self.passing) = bincode::deserialize(state).ok()?;
        Some(())
    }
}

impl Vehicles {
    /// Makes the body a car's chassis. `axes` turns x forward, y left and z up into its own.
    pub fn add_vehicle(&mut self, id: Id, definition: Definition, axes: DQuat, controls: Controls) {
        let vehicle = Vehicle {
            car: Car::new(&definition, &controls),
            footings: vec![None; definition.corners.len()],
            brushed: Vec::new(),
            passing: Vec::new(),
            definition,
            axes,
            controls,
            dozing: false,
        };
        self.all.insert(id, vehicle);
    }

    pub fn vehicle_mut(&mut self, id: Id) -> &mut Vehicle {
        self.all.get_mut(&id).expect("a known vehicle")
    }

    pub fn control_vehicle(&mut self, core: &mut Core, id: Id, controls: Controls) {
        if std::mem::replace(&mut self.vehicle_mut(id).controls, controls) != controls {
            core.wake(core.bodies.slot(id));
        }
    }

    pub fn set_surfaces(&mut self, core: &mut Core, surfaces: BTreeMap<String, Surface>) {
        if surfaces != self.surfaces {
            self.surfaces = surfaces;
            self.unknown.clear();
            for id in self.all.keys().copied().collect::<Vec<_>>() {
                core.wake(core.bodies.slot(id));
            }
        }
    }

    /// Sets the velocity and, if the body is a car, spins its wheels to match.
    pub fn launch(&mut self, core: &mut Core, slot: Slot, velocity: Velocity, wake: bool) {
        let (id, old) = (core.bodies[slot].id, core.rb(slot).linvel());
        core.set_velocity(slot, velocity, wake);
        if !self.all.is_empty() {
            self.launched.insert(id);
        }
        if let Some(vehicle) = self.all.get(&id) {
            let chassis = chassis_of(core, slot, vehicle);
            let change = core.rb(slot).linvel().distance(old).into();
            let vehicle = self.vehicle_mut(id);
            (vehicle.car).launch(&vehicle.definition, &vehicle.controls, &chassis, change);
        }
    }

    /// Where the wheel touches the ground, in world space.
    pub fn contact_point(&self, core: &Core, id: Id, index: usize) -> Option<DVec3> {
        let vehicle = &self.all[&id];
        let wheel = Some(&vehicle.car.wheels[index]).filter(|wheel| wheel.touching)?;
        let below = || (vehicle.definition.hub(index)).with_z(wheel.stance.compression);
        let foot = vehicle.axes * wheel.foot.unwrap_or_else(below);
        let body = core.shown(core.bodies.slot(id));
        Some(body.position + body.rotation.as_dquat().normalize() * foot)
    }

    /// Whether a portable row of this length is one of that car's.
    pub fn takes_row(&self, id: Id, length: usize) -> bool {
        (self.all.get(&id)).is_some_and(|vehicle| vehicle.car.number_count() == length)
    }

    /// The pose of the wheel that `id` names, if it names one: now, or `alpha` through the last step.
    pub fn wheel_pose(&self, core: &Core, id: Id, alpha: Option<f32>) -> Option<Place> {
        let wheel = ((id >> WHEEL_BIT) as usize).checked_sub(1)?;
        let id = id & ((1 << WHEEL_BIT) - 1);
        let (vehicle, slot) = (self.all.get(&id)?, core.bodies.find(id)?);
        let body = alpha.map_or(core.tracks.shown(slot), |alpha| {
            core.tracks.interpolated(slot, alpha)
        });
        let moved = core.tracks.moved(slot) && core.bodies[slot].is_free();
        let alpha = alpha.filter(|_| moved).unwrap_or(1.0);
        let stance = vehicle.car.wheels.get(wheel)?.stance_at(alpha.into());
        let hub = vehicle.definition.hub(wheel) + DVec3::Z * stance.compression;
        let turn = DQuat::from_rotation_z(stance.steering) * DQuat::from_rotation_y(stance.roll);
        let turn = vehicle.axes * turn * vehicle.axes.conjugate();
        let pose = body * Pose::from_parts((vehicle.axes * hub).as_vec3(), turn.as_quat());
        Some(core.origin.place_of(slot, &pose))
    }
}

fn chassis_of(core: &Core, slot: Slot, vehicle: &Vehicle) -> Chassis {
    let air = core.bodies[slot].ambient.as_ref().map(|own| own.air);
    Chassis {
        wind: air.filter(|air| air.winds > 0).map(|air| Wind {
            velocity: air.velocity.as_dvec3() / f64::from(air.winds),
            push: air.push.as_dvec3(),
        }),
        body: body_proxy(core, slot),
        rotation: core.rb(slot).rotation().as_dquat().normalize() * vehicle.axes,
        center_of_mass: vehicle.axes.conjugate() * core.bodies[slot].mass.local_com.as_dvec3(),
    }
}

impl Feature for Vehicles {
    fn react(&mut self, core: &mut Core, change: Change) {
        if let Change::Jumped { slot, .. } | Change::Reentered(slot) = change
            && self.all.contains_key(&core.bodies[slot].id)
        {
            core.drop_ballast();
        }
        if let Change::Recentered(shift) = change {
            let footings = self
                .all
                .values_mut()
                .flat_map(|car| car.footings.iter_mut().flatten());
            footings.for_each(|footing| footing.point += shift);
        }
    }

    fn forget(&mut self, core: &mut Core, slot: Slot) {
        if self.all.remove(&core.bodies[slot].id).is_some() {
            core.drop_ballast();
        }
    }

    fn write_rows(&self, _: &Core, rows: &mut Vec<Row>) {
        for (&id, vehicle) in &self.all {
            rows.push((rows::VEHICLE, id, vehicle.car.numbers()));
        }
    }

    fn read_rows(&mut self, _: &mut Core, rows: &[Row]) {
        for (id, numbers) in rows::of_kind(rows, rows::VEHICLE) {
            self.vehicle_mut(id).car = Car::from_numbers(numbers).expect("a validated row");
        }
    }

    fn outline(&self, _: &Core, _: &mut Lines) {}
}
