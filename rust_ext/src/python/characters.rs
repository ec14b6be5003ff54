//! The engine's calls on characters.

use pyo3::prelude::*;

use super::convert::Triple;
use super::engine::Engine;
use crate::Id;
use crate::characters::{Controls, Side};

/// `CharacterControls`.
type Record = (f32, f32, f32, f32, f32, Triple, f32, f32, Option<Triple>);

#[pymethods]
impl Engine {
    fn set_character(&self, id: Id, record: Record, mass: f32) -> PyResult<()> {
        let (
            radius,
            height,
            step_height,
            max_slope,
            strength,
            walk,
            acceleration,
            air_acceleration,
            up,
        ) = record;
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
            acceleration,
            air_acceleration,
            up: up.map(Into::into),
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

    /// Its ground, its wall and its ceiling.
    fn character_sides(&self, id: Id) -> PyResult<[Option<(Id, Triple)>; 3]> {
        self.with_world(|world| {
            let Some(character) = world.characters.all.get(&id) else {
                return [None; 3];
            };
            let ground = character.ground.map(|ground| (ground.id, ground.normal));
            [ground, character.wall, character.ceiling].map(|side: Side| {
                let (id, normal) = side?;
                world.core.bodies.find(id).map(|_| (id, normal.into()))
            })
        })
    }

    fn is_crushed(&self, id: Id) -> PyResult<bool> {
        self.with_world(|world| (world.characters.all.get(&id)).is_some_and(|it| it.is_crushed))
    }

    fn character_up(&self, id: Id) -> PyResult<Option<Triple>> {
        self.with_world(|world| Some(world.characters.all.get(&id)?.axis()?.into()))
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
