//! The engine's calls on characters.

use pyo3::prelude::*;

use super::convert::Triple;
use super::engine::Engine;
use crate::Id;
use crate::characters::Controls;

#[pymethods]
impl Engine {
    fn set_character(
        &self,
        id: Id,
        record: (f32, f32, f32, f32, f32, Triple),
        mass: f32,
    ) -> PyResult<()> {
        let (radius, height, step_height, max_slope, strength, walk) = record;
        // A slope of exactly the limit is walkable, whatever the rounding.
        let flatness = libm::cosf(max_slope) - 1e-4;
        let controls = Controls {
            radius,
            height,
            step_height,
            flatness,
            mass,
            strength,
            walk: walk.into(),
        };
        self.with_body(id, |world, slot| {
            (world.characters).set_controls(&mut world.core, slot, controls)
        })
    }

    fn jump(&self, id: Id, speed: f32) -> PyResult<bool> {
        self.with_body(id, |world, slot| {
            world.characters.jump(&mut world.core, slot, speed)
        })
    }

    fn ground(&self, id: Id) -> PyResult<Option<(Id, Triple)>> {
        self.with_world(|world| {
            let ground = world.characters.all.get(&id)?.ground?;
            world.core.bodies.find(ground.id)?;
            Some((ground.id, ground.normal.into()))
        })
    }

    fn character_state(&self, id: Id) -> PyResult<Vec<f64>> {
        self.with_world(|world| (world.characters.all.get(&id)).map_or(Vec::new(), |c| c.state()))
    }

    fn set_character_state(&self, id: Id, numbers: Vec<f64>) -> PyResult<()> {
        self.with_body(id, |world, slot| {
            world.characters.edit(&mut world.core, slot, |character| {
                character.set_state(&numbers)
            })
        })
    }
}
