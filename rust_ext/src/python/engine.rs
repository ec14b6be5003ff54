//! A world as Python holds it: one caller at a time, and no panic gets past.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use rustc_hash::FxHashSet;

use super::convert::{self, LastSettings, Point, Rigid, Triple, Twist};
use super::events::{EventRecord, event_records};
use super::shapes::PyAssembly;
use crate::Id;
use crate::core::body::Slot;
use crate::core::{Options, Sleep};
use crate::step::Report;
use crate::threads::{self, Threads};
use crate::totals::Totals;
use crate::world::World;

pyo3::import_exception!(drawcall_physics.errors, PhysicsError);
pyo3::import_exception!(drawcall_physics.errors, StateError);

type ReportRecord = (Vec<EventRecord>, Vec<Id>, Option<Id>, Vec<(Id, String)>);

type EditedRecord<'py> = (Id, PyRef<'py, PyAssembly>, f32, Rigid, Twist);

pub struct State {
    pub world: World,
    pub threads: Threads,
    /// What the engine said when it panicked.
    pub failure: Option<String>,
    /// The size of the last snapshot, as a guess at the next.
    pub saved_size: usize,
    pub last_settings: LastSettings,
}

impl State {
    fn call<T>(&mut self, work: impl FnOnce(&mut World) -> T) -> T {
        let result = work(&mut self.world);
        self.world.hand_out_changes();
        result
    }
}

#[pyclass(frozen, module = "drawcall_rapier._native")]
pub struct Engine(Mutex<State>);

impl Engine {
    /// Runs `work` on the state, even if the engine has failed.
    pub fn lock<T>(&self, work: impl FnOnce(&mut State) -> PyResult<T>) -> PyResult<T> {
        let Ok(mut state) = self.0.try_lock() else {
            return Err(StateError::new_err(
                "Another thread is using this world. Use each world from one thread at a time.",
            ));
        };
        catch_unwind(AssertUnwindSafe(|| work(&mut state)))
            .unwrap_or_else(|panic| Err(failed(state.failure.insert(panic_message(&*panic)))))
    }

    pub fn with_state<T>(&self, work: impl FnOnce(&mut State) -> PyResult<T>) -> PyResult<T> {
        self.lock(|state| match &state.failure {
            Some(failure) => Err(failed(failure)),
            None => work(state),
        })
    }

    pub fn with_world<T>(&self, work: impl FnOnce(&mut World) -> T) -> PyResult<T> {
        self.with_state(|state| Ok(state.call(work)))
    }

    /// For what disposal does, which must work after a failure too: then there is nothing to do.
    pub fn tidy<T: Default>(&self, work: impl FnOnce(&mut World) -> T) -> PyResult<T> {
        self.lock(|state| match state.failure {
            None => Ok(state.call(work)),
            Some(_) => Ok(T::default()),
        })
    }

    pub fn with_body<T>(&self, id: Id, work: impl FnOnce(&mut World, Slot) -> T) -> PyResult<T> {
        self.with_world(|world| work(world, world.core.bodies.slot(id)))
    }
}

impl Engine {
    /// Returns how many steps it made: it stops after one with a report, and at one that fails.
    fn step_quietly(&self, count: usize) -> (usize, Report) {
        let (mut steps, mut report) = (0, Report::default());
        // Python makes the step that was left, and so gets the error.
        let _ = self.with_world(|world| {
            while steps < count && report.is_empty() && world.core.find_crowd().is_none() {
                world.kinematics.schedule_targets(1.0);
                report = world.step();
                steps += 1;
            }
        });
        (steps, report)
    }
}

fn report_record(report: Report) -> Option<ReportRecord> {
    (!report.is_empty()).then(|| {
        (
            event_records(report.events),
            report.runaways,
            report.stranded,
            report.unknown_surfaces,
        )
    })
}

/// Runs work that belongs to no world, without the GIL.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    py.detach(|| catch_unwind(AssertUnwindSafe(|| threads::alone(work))))
        .map_err(|panic| {
            PhysicsError::new_err(format!("The engine failed: {}", panic_message(&*panic)))
        })
}

fn panic_message(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied());
    text.unwrap_or("no reason given").to_owned()
}

fn failed(failure: &str) -> PyErr {
    PhysicsError::new_err(format!(
        "The engine failed ({failure}). This is a bug; please report it. \
         The world works again after reset() or restore()."
    ))
}

#[pymethods]
impl Engine {
    #[new]
    fn new(
        gravity: Triple,
        fixed_delta: f32,
        solver_iterations: Option<usize>,
        sleep: Option<Triple>,
        threads: Option<usize>,
    ) -> Self {
        let world = World::new(&Options {
            gravity: gravity.into(),
            dt: fixed_delta,
            solver_iterations,
            sleep: sleep.map(|(linear, angular, time)| Sleep {
                linear,
                angular,
                time,
            }),
        });
        Self(Mutex::new(State {
            world,
            threads: Threads::new(threads),
            failure: None,
            saved_size: 0,
            last_settings: LastSettings::default(),
        }))
    }

    fn step(&self, py: Python<'_>, horizon: f64) -> PyResult<Option<ReportRecord>> {
        self.with_state(|State { world, threads, .. }| {
            if let Some(id) = world.core.find_crowd() {
                return Err(PyOverflowError::new_err(id));
            }
            world.kinematics.schedule_targets(horizon);
            Ok(report_record(
                py.detach(|| threads.run(world.load(), || world.step())),
            ))
        })
    }

    fn step_many(
        &self,
        py: Python<'_>,
        engines: Vec<Py<Engine>>,
        counts: Vec<usize>,
        threads: Option<usize>,
    ) -> Vec<(usize, Option<ReportRecord>)> {
        let (next, outcomes) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let work = || {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(engine) = engines.get(index) else {
                    return;
                };
                let outcome = engine.get().step_quietly(counts[index]);
                outcomes
                    .lock()
                    .expect("no panic gets out of a step")
                    .push((index, outcome));
            }
        };
        py.detach(|| threads::spread(threads, engines.len(), &work));
        let mut outcomes = outcomes.into_inner().expect("no panic gets out of a step");
        outcomes.sort_unstable_by_key(|(index, _)| *index);
        (outcomes
            .into_iter()
            .map(|(_, (steps, report))| (steps, report_record(report))))
        .collect()
    }

    fn schedule_targets(&self, horizon: f64) -> PyResult<()> {
        self.with_world(|world| world.kinematics.schedule_targets(horizon))
    }

    fn skip(&self, steps: f64) -> PyResult<()> {
        self.tidy(|world| world.skip(steps))
    }

    fn set_gravity(&self, gravity: Triple) -> PyResult<()> {
        self.with_world(|world| world.core.set_gravity(gravity.into()))
    }

    fn shift_origin(&self, offset: Point) -> PyResult<()> {
        self.with_world(|world| world.core.shift_world(offset.into()))
    }

    #[pyo3(signature = (about, edited, soft = Vec::new()))]
    fn totals(
        &self,
        about: Point,
        edited: Vec<EditedRecord>,
        soft: Vec<(Id, f32)>,
    ) -> PyResult<(f64, f64, Point, Point)> {
        self.with_world(
            |World {
                 core, deformables, ..
             }| {
                let mut totals = Totals {
                    gravity: core.engine.gravity.as_dvec3(),
                    about: about.into(),
                    ..Totals::default()
                };
                for (_, assembly, scale, pose, twist) in &edited {
                    let (place, velocity) = (convert::place(*pose), convert::velocity(*twist));
                    totals.add(&assembly.0.mass.for_engine(), *scale, &place, &velocity);
                }
                for (id, scale) in soft {
                    deformables.get(id).add_to(&mut totals, scale, &core.origin);
                }
                let skipped: FxHashSet<Id> = edited.iter().map(|record| record.0).collect();
                for (slot, body) in core
                    .bodies
                    .iter()
                    .filter(|(_, b)| b.is_free() && !skipped.contains(&b.id))
                {
                    totals.add(
                        &core.own_mass(slot),
                        body.settings.gravity_scale,
                        &core.shown(slot),
                        &core.velocity(slot),
                    );
                }
                (
                    totals.kinetic,
                    totals.potential,
                    totals.linear.into(),
                    totals.angular.into(),
                )
            },
        )
    }

    fn stats(&self) -> PyResult<((usize, usize, usize), Vec<f64>)> {
        self.with_world(|world| {
            let seconds = world.phases.times.iter().map(|time| time.as_secs_f64());
            (world.core.stats(), seconds.collect())
        })
    }
}
