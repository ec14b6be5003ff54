//! The engine's calls on articulations. Those that take `robots` serve many worlds at once.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rapier3d::glamx::{DPose3, DQuat, DVec3};
use rapier3d::na::{DMatrix, DVector};

use super::convert::{Point, Triple, unknown};
use super::engine::Engine;
use crate::Id;
use crate::articulations::model::{Dynamics, Link, Mimic, Model};
use crate::articulations::reach::{Goal, reach};
use crate::articulations::servo::Servo;
use crate::articulations::tree::Tree;
use crate::core::Core;
use crate::core::body::Way;
use crate::joints::Drive;
use crate::joints::frames::Axes;

type Frame = (Point, [f64; 4]);
type LinkRecord = (
    Id,
    usize,
    usize,
    [Frame; 2],
    [f64; 2],
    [f64; 6],
    Option<(usize, f64, f64)>,
    bool,
);
type ServoRecord = Option<(f64, f64, f64, bool, Option<Point>)>;
pub type Robots<'py> = Vec<(Bound<'py, Engine>, Id)>;
type Numbers<'py> = Bound<'py, PyArray1<f64>>;
type Table<'py> = Option<PyReadonlyArray2<'py, f64>>;

/// By their numbers in drawcall_physics/articulations/backend.py.
const WAYS: [Way; 4] = [Way::Fixed, Way::Hinge, Way::Slider, Way::Ball];
/// As in drawcall_physics/articulations/checks.py.
const PAST_LIMIT: f64 = 0.05;

fn link(record: LinkRecord) -> Link {
    let (body, parent, kind, frames, limits, dynamics, mimic, meets_parent) = record;
    let [damping, friction, armature, stiffness, rest, top_speed] = dynamics;
    Link {
        body,
        parent,
        way: WAYS[kind],
        frames: frames.map(|(point, turn)| {
            DPose3::from_parts(point.into(), DQuat::from_array(turn).normalize())
        }),
        limits,
        dynamics: Dynamics {
            damping,
            friction,
            armature,
            stiffness,
            rest,
            top_speed,
        },
        mimic: mimic.map(|(leader, multiplier, offset)| Mimic {
            leader,
            multiplier,
            offset,
        }),
        meets_parent,
    }
}

fn servo(record: ServoRecord) -> Option<Servo> {
    let (stiffness, damping, max_force, by_acceleration, target) = record?;
    let (position, velocity, effort) = target.unwrap_or_default();
    let drive = Drive {
        axes: Axes::one(0),
        stiffness,
        damping,
        max_force: max_force as f32,
        by_acceleration,
        position,
        velocity,
        effort,
    };
    Some(Servo {
        drive,
        max_force,
        has_target: target.is_some(),
    })
}

fn servo_record(servo: &Option<Servo>) -> ServoRecord {
    let Servo {
        drive,
        max_force,
        has_target,
    } = (*servo)?;
    let target = has_target.then_some((drive.position, drive.velocity, drive.effort));
    Some((
        drive.stiffness,
        drive.damping,
        max_force,
        drive.by_acceleration,
        target,
    ))
}

/// The servo with the gains and the target that are given.
fn tuned(old: Option<Servo>, values: [Option<f64>; 6], clears: bool) -> Option<Servo> {
    let unset = (0.0, 0.0, f64::INFINITY, false, None);
    let (stiffness, damping, max_force, by_acceleration, target) =
        servo_record(&old).or((!clears).then_some(unset))?;
    let [a, b, c, position, velocity, effort] = values;
    let new = || Some((position?, velocity?, effort?));
    let target = new().or(target).filter(|_| !clears);
    servo(Some((
        a.unwrap_or(stiffness),
        b.unwrap_or(damping),
        c.unwrap_or(max_force),
        by_acceleration,
        target,
    )))
}

fn cell(table: &Table, row: usize, column: usize) -> Option<f64> {
    table.as_ref().map(|table| table.as_array()[(row, column)])
}

fn by_rows<'py>(py: Python<'py>, matrix: &DMatrix<f64>) -> Numbers<'py> {
    PyArray1::from_slice(py, matrix.transpose().as_slice())
}

fn slice<'a>(array: &'a Option<PyReadonlyArray1<f64>>) -> PyResult<Option<&'a [f64]>> {
    Ok(array.as_ref().map(|array| array.as_slice()).transpose()?)
}

fn read(tree: &Tree, core: &Core, what: &str, picks: &[usize], out: &mut Vec<f64>) -> PyResult<()> {
    let joints = picks.iter().map(|column| tree.model.coordinates[*column]);
    let slots = picks.iter().filter_map(|link| tree.slots[*link]);
    match what {
        "positions" => out.extend(joints.map(|link| tree.stances[link].position)),
        "velocities" => out.extend(joints.map(|link| tree.stances[link].rate.x)),
        "efforts" => {
            let mobilities = tree.mobilities(core);
            let effort = |link: usize| {
                Some(tree.servos[link]?.effort(&tree.stances[link], || mobilities(link)))
            };
            out.extend(joints.map(|link| effort(link).unwrap_or(0.0)))
        }
        "contact_forces" => {
            let forces = picks.iter().map(|link| tree.contact_force(core, *link));
            out.extend(forces.flat_map(|force| force.as_dvec3().to_array()))
        }
        "poses" => slots.map(|slot| core.shown(slot)).for_each(|place| {
            out.extend(place.position.to_array());
            out.extend(place.rotation.as_dquat().to_array());
        }),
        "twists" => slots.for_each(|slot| {
            out.extend(core.velocity(slot).as_slice().iter().map(|x| f64::from(*x)))
        }),
        other => return Err(unknown(other)),
    }
    Ok(())
}

impl Engine {
    fn with_tree<T>(&self, id: Id, work: impl FnOnce(&mut Tree, &mut Core) -> T) -> PyResult<T> {
        self.with_world(|world| work(world.articulations.tree_mut(id), &mut world.core))
    }
}

/// The first row and entry of `columns` that `is_refused`, given the tree and that joint's link.
fn refusal(
    robots: &Robots,
    columns: &[usize],
    is_refused: impl Fn(&Tree, usize, (usize, usize)) -> bool,
) -> PyResult<Option<(usize, usize)>> {
    for (row, (engine, id)) in robots.iter().enumerate() {
        let found = engine.get().with_tree(*id, |tree, _| {
            (0..columns.len())
                .find(|at| is_refused(tree, tree.model.coordinates[columns[*at]], (row, *at)))
        })?;
        if let Some(at) = found {
            return Ok(Some((row, at)));
        }
    }
    Ok(None)
}

#[pymethods]
impl Engine {
    fn set_tree(
        &self,
        id: Id,
        record: (Vec<LinkRecord>, Vec<usize>, bool, bool, Point),
        angles: Vec<f64>,
    ) -> PyResult<()> {
        let (links, coordinates, floats, collides_with_itself, anchor) = record;
        let links = links.into_iter().map(link).collect();
        let model = Model {
            links,
            coordinates,
            floats,
            collides_with_itself,
        };
        self.with_world(|world| {
            (world.articulations).set_tree(&mut world.core, id, model, anchor.into(), &angles)
        })
    }

    fn remove_tree(&self, id: Id) -> PyResult<()> {
        self.tidy(|world| world.articulations.remove_tree(&mut world.core, id))
    }

    fn idle_links(&self, id: Id) -> PyResult<Vec<(usize, f64)>> {
        self.with_tree(id, |tree, core| {
            tree.mechanism(core, &tree.stances).idle_links()
        })
    }

    fn set_servo(&self, id: Id, link: usize, record: ServoRecord) -> PyResult<()> {
        self.with_tree(id, |tree, core| tree.set_servo(core, link, servo(record)))
    }

    fn take_servos(&self, id: Id) -> PyResult<Option<Vec<ServoRecord>>> {
        self.lock(|state| {
            let tree = state.world.articulations.all.get_mut(&id);
            Ok(tree.and_then(|tree| {
                let records = || tree.servos.iter().map(servo_record).collect();
                std::mem::take(&mut tree.has_new_servos).then(records)
            }))
        })
    }

    fn tree_joint(&self, id: Id, link: usize) -> PyResult<(f64, f64, (Triple, Triple))> {
        self.with_tree(id, |tree, _| {
            let (stance, reaction) = (tree.stances[link], tree.senses.reaction(link));
            (
                stance.position,
                stance.rate.x,
                (reaction.force.into(), reaction.torque.into()),
            )
        })
    }

    fn read_trees<'py>(
        &self,
        py: Python<'py>,
        robots: Robots<'py>,
        what: &str,
        picks: Vec<usize>,
    ) -> PyResult<Numbers<'py>> {
        let mut numbers = Vec::new();
        for (engine, id) in &robots {
            (engine.get()).with_tree(*id, |tree, core| {
                read(tree, core, what, &picks, &mut numbers)
            })??;
        }
        Ok(PyArray1::from_vec(py, numbers))
    }

    fn pose_trees(
        &self,
        robots: Robots,
        columns: Vec<usize>,
        positions: Table,
        velocities: Table,
    ) -> PyResult<Option<(usize, usize)>> {
        let refused = refusal(&robots, &columns, |tree, link, (row, at)| {
            let [lower, upper] = tree.model.links[link].limits;
            cell(&positions, row, at)
                .is_some_and(|x| x < lower - PAST_LIMIT || x > upper + PAST_LIMIT)
        })?;
        for (row, (engine, id)) in robots.iter().enumerate().filter(|_| refused.is_none()) {
            engine.get().with_tree(*id, |tree, core| {
                tree.jolt(0..tree.stances.len(), |tree| {
                    for (at, column) in columns.iter().enumerate() {
                        let stance = &mut tree.stances[tree.model.coordinates[*column]];
                        stance.position = cell(&positions, row, at).unwrap_or(stance.position);
                        stance.rate.x = cell(&velocities, row, at).unwrap_or(stance.rate.x);
                    }
                });
                tree.show(core, true);
                tree.wake(core);
            })?;
        }
        Ok(refused)
    }

    fn tune_trees(
        &self,
        robots: Robots,
        columns: Vec<usize>,
        tables: [Table; 6],
        clears: bool,
    ) -> PyResult<Option<(usize, usize)>> {
        let servo = |tree: &Tree, link: usize, (row, at)| {
            tuned(
                tree.servos[link],
                tables.each_ref().map(|table| cell(table, row, at)),
                clears,
            )
        };
        let refused = refusal(&robots, &columns, |tree, link, place| {
            servo(tree, link, place).is_some_and(|Servo { drive, .. }| {
                drive.position != 0.0 && drive.stiffness == 0.0
                    || drive.velocity != 0.0 && drive.damping == 0.0
            })
        })?;
        for (row, (engine, id)) in robots.iter().enumerate().filter(|_| refused.is_none()) {
            engine.get().with_tree(*id, |tree, core| {
                for (at, column) in columns.iter().enumerate() {
                    let link = tree.model.coordinates[*column];
                    tree.set_servo(core, link, servo(tree, link, (row, at)));
                }
                tree.has_new_servos = true;
            })?;
        }
        Ok(refused)
    }

    fn jacobian<'py>(
        &self,
        py: Python<'py>,
        id: Id,
        link: usize,
        point: Point,
        positions: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<Numbers<'py>> {
        let positions = slice(&positions)?;
        self.with_tree(id, |tree, core| {
            let mechanism = tree.mechanism(core, &tree.stances_at(positions));
            let point = mechanism.posture.poses[link] * DVec3::from(point);
            by_rows(
                py,
                &(mechanism.jacobian(link, point) * mechanism.gearing(false)),
            )
        })
    }

    fn mass_matrix<'py>(
        &self,
        py: Python<'py>,
        id: Id,
        positions: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<Numbers<'py>> {
        let positions = slice(&positions)?;
        self.with_tree(id, |tree, core| {
            let mechanism = tree.mechanism(core, &tree.stances_at(positions));
            let gearing = mechanism.gearing(false);
            by_rows(py, &gearing.tr_mul(&(mechanism.mass_matrix() * &gearing)))
        })
    }

    fn inverse_dynamics<'py>(
        &self,
        py: Python<'py>,
        id: Id,
        positions: Option<PyReadonlyArray1<f64>>,
        velocities: Option<PyReadonlyArray1<f64>>,
        accelerations: PyReadonlyArray1<f64>,
    ) -> PyResult<Numbers<'py>> {
        let (positions, velocities) = (slice(&positions)?, slice(&velocities)?);
        let accelerations = DVector::from_column_slice(accelerations.as_slice()?);
        self.with_tree(id, |tree, core| {
            let mechanism = tree.mechanism(core, &tree.stances_at(positions));
            let gearing = mechanism.gearing(false);
            let rates = DVector::from_vec(velocities.map_or_else(|| tree.rates(core), Vec::from));
            let gravity = |slot: &Option<_>| {
                slot.map_or(DVec3::ZERO, |slot| core.gravity_of(slot).as_dvec3())
            };
            let gravities: Vec<_> = tree.slots.iter().map(gravity).collect();
            let efforts =
                mechanism.efforts(&(&gearing * rates), &(&gearing * accelerations), &gravities);
            PyArray1::from_slice(py, gearing.tr_mul(&efforts).as_slice())
        })
    }

    fn solve_ik<'py>(
        &self,
        py: Python<'py>,
        id: Id,
        goal: (usize, Point, Point, Option<[f64; 4]>),
        aim: Option<[Point; 2]>,
        start: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<(Numbers<'py>, bool)> {
        let ((link, point, position, rotation), start) = (goal, slice(&start)?);
        self.with_tree(id, |tree, core| {
            let base = tree.base(core);
            let goal = Goal {
                link,
                point: point.into(),
                position: DVec3::from(position) - base.translation,
                rotation: rotation.map(DQuat::from_array),
                aim: aim.map(|ends| ends.map(DVec3::from)),
            };
            let (stances, has_arrived) =
                reach(&tree.model, base.rotation, &tree.stances_at(start), &goal);
            let positions = tree
                .model
                .coordinates
                .iter()
                .map(|link| stances[*link].position);
            (PyArray1::from_iter(py, positions), has_arrived)
        })
    }
}
