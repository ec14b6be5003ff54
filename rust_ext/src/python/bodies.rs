//! The engine's calls on one body.

use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use rapier3d::prelude::*;

use super::convert::{self, LARGEST, MAX_COORDINATE, Rigid, Triple, Twist, plain_vector};
use super::engine::{Engine, State};
use super::events::{EventRecord, event_records};
use super::shapes::PyAssembly;
use super::values;
use crate::Id;
use crate::core::assembly::Succession;
use crate::core::motion::Push;
use crate::core::origin::Place;

/// By their numbers in drawcall_physics/runtime/backend.py.
pub const PUSHES: [Push; 4] = [
    Push::Force,
    Push::Impulse,
    Push::Torque,
    Push::AngularImpulse,
];

impl Engine {
    /// It works after a failure too, so that nodes can still be read and disposed.
    fn shown(&self, id: Id) -> PyResult<Place> {
        self.lock(|State { world, .. }| Ok(world.core.shown(world.core.bodies.slot(id))))
    }
}

#[pymethods]
impl Engine {
    fn add_body(
        &self,
        id: Id,
        settings: &Bound<'_, PyTuple>,
        pose: Rigid,
        assembly: &PyAssembly,
    ) -> PyResult<()> {
        self.with_state(|state| {
            let settings = state.last_settings.read(settings)?;
            (state.world).add_body(id, settings, &convert::place(pose), &assembly.0);
            Ok(())
        })
    }

    fn remove_body(&self, id: Id) -> PyResult<Vec<EventRecord>> {
        self.tidy(|world| event_records(world.remove_body(world.core.bodies.slot(id))))
    }

    fn configure(&self, id: Id, settings: &Bound<'_, PyTuple>) -> PyResult<()> {
        let settings = self.with_state(|state| state.last_settings.read(settings))?;
        self.with_body(id, |world, slot| world.configure(slot, settings))
    }

    fn refit(&self, id: Id, assembly: &PyAssembly, successions: Vec<Succession>) -> PyResult<()> {
        self.with_body(id, |world, slot| {
            world.refit(slot, &assembly.0, &successions)
        })
    }

    fn set_mass(&self, id: Id, assembly: &PyAssembly) -> PyResult<()> {
        self.with_body(id, |world, slot| {
            world.core.set_mass(slot, assembly.0.mass.for_engine())
        })
    }

    fn push(
        &self,
        id: Id,
        kind: usize,
        vector: &Bound<'_, PyAny>,
        point: Option<&Bound<'_, PyAny>>,
        wake: &Bound<'_, PyAny>,
    ) -> PyResult<bool> {
        let point = point.map(|point| plain_vector(point, MAX_COORDINATE));
        let (Some(vector), None | Some(Some(_)), Ok(wake)) =
            (plain_vector(vector, LARGEST), point, wake.extract())
        else {
            return Ok(false);
        };
        self.with_body(id, |world, slot| {
            let point = point.flatten().map(|point| world.core.origin.local(point));
            world.push(slot, PUSHES[kind], vector.as_vec3(), point, wake);
            true
        })
    }

    fn set_velocity(
        &self,
        id: Id,
        linear: Option<Triple>,
        angular: Option<Triple>,
        wake: bool,
    ) -> PyResult<()> {
        let (linear, angular) = (linear.map(Vector::from), angular.map(Vector::from));
        self.with_body(id, |world, slot| {
            world.set_velocity(slot, linear, angular, wake)
        })
    }

    fn clear_forces(&self, id: Id) -> PyResult<()> {
        self.with_body(id, |world, slot| world.core.clear_forces(slot))
    }

    fn set_sleeping(&self, id: Id, sleeping: bool) -> PyResult<()> {
        self.with_body(id, |world, slot| match sleeping {
            true => world.sleep(slot),
            false => world.wake(slot),
        })
    }

    fn is_passing(&self, id: Id) -> PyResult<bool> {
        self.with_world(|world| world.contacts.one_way.is_passing(id))
    }

    fn resume_passage(&self, id: Id) -> PyResult<()> {
        self.with_body(id, |world, _| world.contacts.one_way.resume_passage(id))
    }

    fn teleport(&self, id: Id, pose: Rigid, wake: bool) -> PyResult<()> {
        self.with_body(id, |world, slot| {
            world.teleport(slot, &convert::place(pose), wake)
        })
    }

    fn ignore(&self, id: Id, other: Id, ignore: bool) -> PyResult<()> {
        self.with_body(id, |world, slot| world.core.ignore(slot, other, ignore))
    }

    fn mount(&self, id: Id, carrier: Option<Id>) -> PyResult<()> {
        self.tidy(|world| {
            let slot = world.core.bodies.slot(id);
            world.kinematics.mount(&mut world.core, slot, carrier)
        })
    }

    fn set_target(&self, id: Id, goal: Rigid, ahead: bool) -> PyResult<()> {
        self.with_body(id, |world, slot| {
            let goal = world.core.origin.pose_for(slot, &convert::place(goal));
            (world.kinematics).set_target(&mut world.core, slot, goal, ahead)
        })
    }

    fn target(&self, id: Id) -> PyResult<Option<Rigid>> {
        self.with_body(id, |world, slot| {
            let target = world.kinematics.target(&world.core, slot);
            target.map(|pose| convert::rigid(&world.core.origin.place_of(slot, &pose)))
        })
    }

    /// Works after a failure too, so that nodes keep their last poses.
    fn pose(&self, id: Id) -> PyResult<Rigid> {
        Ok(convert::rigid(&self.shown(id)?))
    }

    fn position<'py>(
        &self,
        id: Id,
        class: &Bound<'py, PyType>,
        binding: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let position = self.shown(id)?.position;
        values::bound(class, position.to_array(), binding)
    }

    fn quaternion<'py>(
        &self,
        id: Id,
        class: &Bound<'py, PyType>,
        binding: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let rotation = self.shown(id)?.rotation;
        values::bound(class, rotation.as_dquat().to_array(), binding)
    }

    fn render_pose(&self, id: Id, alpha: f32) -> PyResult<Rigid> {
        self.with_body(id, |world, slot| {
            let pose = world.core.tracks.interpolated(slot, alpha);
            convert::rigid(&world.core.origin.place_of(slot, &pose))
        })
    }

    fn velocity(&self, id: Id) -> PyResult<Twist> {
        self.with_body(id, |world, slot| convert::twist(&world.core.velocity(slot)))
    }

    fn load(&self, id: Id) -> PyResult<Option<(Triple, Triple)>> {
        let load = self.with_body(id, |world, slot| world.core.bodies[slot].load)?;
        Ok(load.map(|load| (load.force.into(), load.torque.into())))
    }

    fn is_sleeping(&self, id: Id) -> PyResult<bool> {
        self.with_body(id, |world, slot| world.core.rb(slot).is_sleeping())
    }
}
