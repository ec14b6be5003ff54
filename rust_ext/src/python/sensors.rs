//! The engine's calls for sensors, each on those of many worlds at once.

use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;

use super::convert::{self, Rigid, Triple};
use super::engine::Engine;
use super::queries::{FilterRecord, RayArrays, ray_arrays};
use crate::Id;
use crate::articulations::tree::exact;
use crate::core::Core;
use crate::core::body::{Slot, Velocity};

/// That of a point in the body's frame, over the last step. NaN if no step has moved it yet.
fn acceleration(core: &Core, slot: Slot, point: Vector) -> Vector {
    if !core.tracks.has_ever_moved(slot) {
        return Vector::NAN;
    }
    let Some((from, to)) = core.tracks.motion(slot) else {
        return Vector::ZERO;
    };
    let [before, after] = core.tracks.end_velocities(slot);
    let arm = point - core.rb(slot).local_center_of_mass();
    let at_point = |pose: Pose, own: Velocity| own.linvel + own.angvel.cross(pose.rotation * arm);
    (at_point(to, after) - at_point(from, before)) / core.dt()
}

#[pymethods]
impl Engine {
    fn read_imus<'py>(
        &self,
        py: Python<'py>,
        sensors: Vec<(Bound<'py, Engine>, Id, Triple)>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let mut numbers = Vec::new();
        for (engine, id, point) in sensors {
            let felt = engine.get().with_body(id, |world, slot| {
                let core = &world.core;
                let gain = acceleration(core, slot, point.into()) - core.field_at(slot);
                [gain, core.velocity(slot).angvel]
            })?;
            numbers.extend(felt.iter().flat_map(|vector| vector.as_dvec3().to_array()));
        }
        Ok(PyArray1::from_vec(py, numbers))
    }

    fn scan<'py>(
        &self,
        py: Python<'py>,
        sensors: Vec<(Bound<'py, Engine>, Rigid, FilterRecord)>,
        directions: PyReadonlyArray2<f64>,
        reach: f32,
    ) -> PyResult<RayArrays<'py>> {
        let (directions, mut hits) = (convert::rows(&directions)?, Vec::new());
        for (engine, pose, filter) in sensors {
            let place = convert::place(pose);
            let turn = exact(place.rotation);
            let ray = |index: usize| (place.position, turn * DVec3::from(directions[index]));
            hits.extend(
                engine
                    .get()
                    .cast_rays(py, (directions.len(), ray), reach, filter)?,
            );
        }
        ray_arrays(py, &hits)
    }
}
