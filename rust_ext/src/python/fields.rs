//! The engine's calls on force fields and water.

use pyo3::prelude::*;
use rapier3d::prelude::*;

use super::convert::{self, Rigid, Triple};
use super::engine::Engine;
use super::shapes::PyAssembly;
use crate::Id;
use crate::core::assembly::Assembly;
use crate::fields::Spec;
use crate::fields::effect::Effect;
use crate::world::World;

#[derive(FromPyObject)]
enum EffectRecord {
    Force(Triple, f32, Option<f32>, bool, Option<Triple>),
    Water(f32, f32, Triple, Triple),
}

fn effect(record: EffectRecord) -> Effect {
    match record {
        EffectRecord::Force(gravity, pull, pull_radius, replaces, wind) => Effect::Force {
            gravity: gravity.into(),
            pull,
            pull_radius,
            replaces,
            wind: wind.map(Vector::from),
        },
        EffectRecord::Water(density, drag, flow, up) => Effect::Water {
            density,
            drag,
            flow: flow.into(),
            up: up.into(),
        },
    }
}

fn placed<'a>(
    world: &World,
    id: Id,
    parts: &'a PyAssembly,
    pose: Rigid,
) -> (Id, &'a Assembly, Pose) {
    (
        id,
        &parts.0,
        world.core.origin.local_pose(&convert::place(pose)),
    )
}

#[pymethods]
impl Engine {
    fn set_field(
        &self,
        id: Id,
        effect: Option<EffectRecord>,
        everywhere: Option<(u32, u32)>,
        owner: Option<Id>,
    ) -> PyResult<()> {
        let spec = effect.map(|record| Spec {
            effect: self::effect(record),
            everywhere: everywhere.map(convert::groups),
            owner,
        });
        self.with_world(|world| world.fields.set_field(id, spec))
    }

    fn gravity_on(
        &self,
        id: Id,
        assembly: &PyAssembly,
        pose: Rigid,
        at_origin: bool,
    ) -> PyResult<Triple> {
        self.with_world(|world| {
            let body = placed(world, id, assembly, pose);
            (world.fields)
                .gravity_on(&world.core, &world.triggers, body, at_origin)
                .into()
        })
    }

    fn submerged_volume(
        &self,
        water: Id,
        id: Id,
        assembly: &PyAssembly,
        pose: Rigid,
    ) -> PyResult<f32> {
        self.with_world(|world| {
            let body = placed(world, id, assembly, pose);
            (world.fields).submerged_volume(&world.core, &world.triggers, water, body)
        })
    }
}
