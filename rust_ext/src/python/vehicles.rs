//! The engine's calls on cars.

use pyo3::prelude::*;
use rapier3d::glamx::DQuat;

use super::convert::{self, Rigid};
use super::engine::{Engine, State};
use super::saving::unreadable;
use crate::feature::Feature;
use crate::vehicles::model::{Controls, Definition, Surface};
use crate::world::World;
use crate::{Id, rows};

type WheelRecord = (bool, f64, f64, f64, f64, Option<String>, f64);

#[pymethods]
impl Engine {
    fn add_vehicle(
        &self,
        id: Id,
        definition: Definition,
        axes: [f64; 4],
        controls: Controls,
    ) -> PyResult<()> {
        let axes = DQuat::from_array(axes);
        self.with_world(|world| world.vehicles.add_vehicle(id, definition, axes, controls))
    }

    fn control_vehicle(&self, id: Id, controls: Controls) -> PyResult<()> {
        self.with_world(|world| (world.vehicles).control_vehicle(&mut world.core, id, controls))
    }

    fn set_surfaces(&self, rows: Vec<(String, f64, f64, f64)>) -> PyResult<()> {
        let rows = (rows.into_iter()).map(|(name, grip, rolling_resistance, ploughing)| {
            let surface = Surface {
                grip,
                rolling_resistance,
                ploughing,
            };
            (name, surface)
        });
        self.with_world(|world| world.vehicles.set_surfaces(&mut world.core, rows.collect()))
    }

    fn drivetrain(&self, id: Id) -> PyResult<(f64, i32)> {
        self.with_world(|world| {
            let vehicle = &world.vehicles.all[&id];
            (vehicle.car.rpm(), vehicle.car.gear(&vehicle.controls))
        })
    }

    fn wheel(&self, id: Id, index: usize) -> PyResult<WheelRecord> {
        self.with_world(|world| {
            let vehicle = &world.vehicles.all[&id];
            let (wheel, surface) = (vehicle.car.wheels[index], vehicle.surface(index));
            let (ratio, angle) = (wheel.slip.x, libm::atan(wheel.slip.y));
            let surface = surface.map(str::to_owned);
            (
                wheel.touching,
                wheel.load,
                ratio,
                angle,
                wheel.spin,
                surface,
                wheel.stance.steering,
            )
        })
    }

    fn wheel_contact(&self, id: Id, index: usize) -> PyResult<Option<[f64; 3]>> {
        self.with_world(|world| {
            let point = world.vehicles.contact_point(&world.core, id, index);
            point.map(|point| point.to_array())
        })
    }

    /// Works after a failure too, so that nodes keep their last poses.
    fn wheel_pose(&self, id: Id, alpha: Option<f32>) -> PyResult<Option<Rigid>> {
        self.lock(|State { world, .. }| {
            let pose = world.vehicles.wheel_pose(&world.core, id, alpha);
            Ok(pose.as_ref().map(convert::rigid))
        })
    }

    fn vehicle_state(&self, id: Id) -> PyResult<Vec<u8>> {
        self.with_world(|world| world.vehicles.all[&id].running_state())
    }

    fn vehicle_numbers(&self, id: Id) -> PyResult<Vec<f64>> {
        self.with_world(|world| world.vehicles.all[&id].car.numbers())
    }

    fn set_vehicle_numbers(&self, id: Id, numbers: Vec<f64>) -> PyResult<()> {
        self.with_world(|World { core, vehicles, .. }| {
            let fits = vehicles.takes_row(id, numbers.len());
            fits.then(|| vehicles.read_rows(core, &[(rows::VEHICLE, id, numbers)]))
        })?
        .ok_or_else(unreadable)
    }

    fn resume_vehicle(&self, id: Id, state: &[u8]) -> PyResult<()> {
        self.with_world(|world| world.vehicles.vehicle_mut(id).resume(state))?
            .ok_or_else(unreadable)
    }
}
