//! The engine's calls on many bodies at once.
//!
//! Each gives back the rows that it could not serve, for Python to do one by one.

use std::ops::Range;

use numpy::{
    PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2, PyReadonlyArray3, PyReadwriteArray2,
    PyReadwriteArray3,
};
use pyo3::prelude::*;
use rapier3d::glamx::{DVec3, Mat4};
use rapier3d::prelude::*;

use super::bodies::PUSHES;
use super::convert::{self, unknown};
use super::engine::Engine;
use super::following::Trail;
use crate::Id;
use crate::core::body::{Kind, Slot};
use crate::core::origin::Place;
use crate::core::{Core, Roster};
use crate::world::World;

/// A list of ids, with their slots remembered for as long as no body comes or goes.
#[pyclass(module = "drawcall_rapier._native")]
pub struct Selection {
    pub(super) ids: Vec<Id>,
    pub(super) slots: Vec<u32>,
    /// The rows that have no body. Their slot is `ABSENT`.
    pub(super) absent: Vec<usize>,
    /// The slots again, as runs of neighbours. Bodies that were made together are one.
    runs: Vec<Range<Slot>>,
    roster: Option<Roster>,
    pub(super) trail: Option<Trail>,
}

pub const ABSENT: u32 = u32::MAX;

impl Selection {
    pub fn find_slots(&mut self, core: &Core) {
        if self.roster.replace(core.roster) != Some(core.roster) {
            self.trail = None;
            let find = |id: &Id| core.bodies.find(*id).map_or(ABSENT, |slot| slot as u32);
            self.slots = self.ids.iter().map(find).collect();
            let runs = self.slots.chunk_by(|a, b| a.checked_add(1) == Some(*b));
            self.runs = runs
                .map(|run| run[0] as Slot..run[0] as Slot + run.len())
                .collect();
            self.absent = (0..self.slots.len())
                .filter(|row| self.slots[*row] == ABSENT)
                .collect();
        }
    }

    /// Visits each row that has a body, and lists those that have none or that `visit` declines.
    fn each(
        &mut self,
        world: &mut World,
        mut visit: impl FnMut(&mut World, usize, Slot) -> bool,
    ) -> Vec<usize> {
        self.find_slots(&world.core);
        let mut left = Vec::new();
        for (row, &slot) in self.slots.iter().enumerate() {
            if slot == ABSENT || !visit(world, row, slot as Slot) {
                left.push(row);
            }
        }
        left
    }

    /// Visits each row with the place of its body or wheel, if it has one.
    pub fn carriers(
        &mut self,
        world: &mut World,
        alpha: Option<f32>,
        mut visit: impl FnMut(&World, usize, Option<Place>),
    ) {
        let loose = self.each(world, |world, row, slot| {
            let pose = match alpha {
                Some(alpha) => world.core.tracks.interpolated(slot, alpha),
                None => world.core.tracks.shown(slot),
            };
            visit(world, row, Some(world.core.origin.place_of(slot, &pose)));
            true
        });
        for row in loose {
            let wheel = world.vehicles.wheel_pose(&world.core, self.ids[row], alpha);
            visit(world, row, wheel);
        }
    }

    /// As `read`, for values that lie ready by slot.
    fn copy<const N: usize>(
        &mut self,
        core: &Core,
        values: &[[f32; N]],
        out: &mut [f32],
    ) -> Vec<usize> {
        self.find_slots(core);
        let mut rows = out.as_chunks_mut::<N>().0;
        for run in &self.runs {
            let (now, later) = rows.split_at_mut(run.len());
            match (now, values.get(run.clone())) {
                ([row], Some([value])) => *row = *value,
                (now, Some(values)) => now.copy_from_slice(values),
                (_, None) => {}
            }
            rows = later;
        }
        self.absent.clone()
    }

    fn read<const N: usize>(
        &mut self,
        world: &mut World,
        out: &mut [f32],
        value: impl Fn(&Core, Slot) -> [f32; N],
    ) -> Vec<usize> {
        let (rows, _) = out.as_chunks_mut::<N>();
        self.each(world, |world, row, slot| {
            rows[row] = value(&world.core, slot);
            true
        })
    }
}

pub fn carried(place: Place, offset: &[f32; 16]) -> [f32; 16] {
    let frame = Mat4::from_rotation_translation(place.rotation, place.position.as_vec3());
    (frame * Mat4::from_cols_array(offset)).to_cols_array()
}

fn moves_by_velocity(world: &World, slot: Slot) -> bool {
    let kind = world.core.bodies[slot].settings.kind;
    matches!(kind, Kind::Dynamic | Kind::KinematicVelocity)
}

#[pymethods]
impl Engine {
    fn select(&self, ids: Vec<Id>) -> Selection {
        Selection {
            ids,
            slots: Vec::new(),
            absent: Vec::new(),
            runs: Vec::new(),
            roster: None,
            trail: None,
        }
    }

    fn pose_stamp(&self) -> PyResult<(u64, u64)> {
        self.with_state(|state| {
            Ok((
                state.world.core.roster.0,
                state.world.core.tracks.showings(),
            ))
        })
    }

    fn awake_poses<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let mut numbers = Vec::new();
        self.with_world(|World { core, .. }| {
            for (slot, body) in core.bodies.iter() {
                if body.settings.enabled && body.is_dynamic() && !core.rb(slot).is_sleeping() {
                    let Place { position, rotation } = core.shown(slot);
                    numbers.push(body.id as f64);
                    numbers.extend(position.to_array());
                    numbers.extend(rotation.as_dquat().to_array());
                }
            }
        })?;
        let rows = numbers.len() / 8;
        PyArray1::from_vec(py, numbers).reshape([rows, 8])
    }

    fn read_many(
        &self,
        selection: &mut Selection,
        what: &str,
        mut out: PyReadwriteArray2<f32>,
    ) -> PyResult<Vec<usize>> {
        let out = out.as_slice_mut()?;
        self.with_world(|world| match what {
            // Measured from zero, the engine's own numbers are the nearest that f32 has.
            "position" if world.core.origin.at == DVec3::ZERO => {
                Ok(selection.copy(&world.core, world.core.tracks.positions(), out))
            }
            "position" => {
                Ok(selection.read(world, out, |c, s| c.shown(s).position.as_vec3().into()))
            }
            "quaternion" => Ok(selection.copy(&world.core, world.core.tracks.rotations(), out)),
            "linear" => Ok(selection.read(world, out, |c, s| c.tracks[s].velocity.linvel.into())),
            "angular" => Ok(selection.read(world, out, |c, s| c.tracks[s].velocity.angvel.into())),
            other => Err(unknown(other)),
        })?
    }

    fn place_many(
        &self,
        selection: &mut Selection,
        offsets: PyReadonlyArray3<f32>,
        alpha: Option<f32>,
        mut out: PyReadwriteArray3<f32>,
    ) -> PyResult<()> {
        let (offsets, _) = offsets.as_slice()?.as_chunks::<16>();
        let (out, _) = out.as_slice_mut()?.as_chunks_mut::<16>();
        self.with_world(|world| {
            selection.carriers(world, alpha, |_, row, carrier| {
                out[row] = carrier.map_or(offsets[row], |place| carried(place, &offsets[row]));
            })
        })
    }

    fn push_many(
        &self,
        selection: &mut Selection,
        kind: usize,
        vectors: PyReadonlyArray2<f64>,
        wake: bool,
    ) -> PyResult<Vec<usize>> {
        let vectors = convert::vectors(&vectors)?;
        self.with_world(|world| {
            selection.each(world, |world, row, slot| {
                world.push(slot, PUSHES[kind], vectors[row], None, wake);
                true
            })
        })
    }

    fn not_solver_led(&self, selection: &mut Selection) -> PyResult<Vec<usize>> {
        self.with_world(|world| {
            selection.each(world, |world, _, slot| moves_by_velocity(world, slot))
        })
    }

    fn inner_links(&self, selection: &mut Selection) -> PyResult<Vec<usize>> {
        let is_whole = |world: &mut World, _, slot: Slot| {
            (world.core.bodies[slot].link.as_ref()).is_none_or(|link| link.index == 0)
        };
        self.with_world(|world| selection.each(world, is_whole))
    }

    fn absent(&self, selection: &mut Selection) -> PyResult<Vec<usize>> {
        self.with_world(|world| selection.each(world, |_, _, _| true))
    }

    fn set_velocities(
        &self,
        selection: &mut Selection,
        linear: Option<PyReadonlyArray2<f64>>,
        angular: Option<PyReadonlyArray2<f64>>,
        wake: bool,
    ) -> PyResult<()> {
        let linear = linear.as_ref().map(convert::vectors).transpose()?;
        let angular = angular.as_ref().map(convert::vectors).transpose()?;
        self.with_world(|world| {
            selection.each(world, |world, row, slot| {
                let of = |rows: &Option<Vec<Vector>>| rows.as_ref().map(|rows| rows[row]);
                world.set_velocity(slot, of(&linear), of(&angular), wake);
                true
            });
        })
    }

    fn teleport_many(
        &self,
        selection: &mut Selection,
        positions: PyReadonlyArray2<f64>,
        quaternions: Option<PyReadonlyArray2<f64>>,
        wake: bool,
    ) -> PyResult<()> {
        let positions = convert::rows(&positions)?;
        let quaternions = quaternions.as_ref().map(|q| q.as_slice()).transpose()?;
        self.with_world(|world| {
            selection.each(world, |world, row, slot| {
                if moves_by_velocity(world, slot) {
                    let rotation = quaternions.map_or(*world.core.rb(slot).rotation(), |all| {
                        Rotation::from_array(std::array::from_fn(|i| all[4 * row + i] as f32))
                    });
                    let position = positions[row].into();
                    world.teleport(slot, &Place { position, rotation }, wake);
                }
                true
            });
        })
    }
}
