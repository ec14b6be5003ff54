//! The engine's calls on many bodies at once.
//!
//! Each gives back the rows that it could not serve, for Python to do one by one.

use numpy::{PyReadonlyArray2, PyReadonlyArray3, PyReadwriteArray2, PyReadwriteArray3};
use pyo3::prelude::*;
use rapier3d::glamx::Mat4;
use rapier3d::prelude::*;

use super::bodies::PUSHES;
use super::convert::{points, unknown};
use super::engine::Engine;
use crate::Id;
use crate::core::Roster;
use crate::core::body::{Kind, Slot};
use crate::core::tracks::Tracks;
use crate::world::World;

/// A list of ids, with their slots remembered for as long as no body comes or goes.
#[pyclass(module = "drawcall_rapier._native")]
pub struct Selection {
    ids: Vec<Id>,
    slots: Vec<Option<u32>>,
    roster: Option<Roster>,
}

impl Selection {
    /// Visits each row that has a body, and lists those that have none or that `visit` declines.
    fn each(
        &mut self,
        world: &mut World,
        mut visit: impl FnMut(&mut World, usize, Slot) -> bool,
    ) -> Vec<usize> {
        if self.roster.replace(world.core.roster) != Some(world.core.roster) {
            let find = |id: &Id| Some(world.core.bodies.find(*id)? as u32);
            self.slots = self.ids.iter().map(find).collect();
        }
        let mut left = Vec::new();
        for (row, slot) in self.slots.iter().enumerate() {
            if !slot.is_some_and(|slot| visit(world, row, slot as Slot)) {
                left.push(row);
            }
        }
        left
    }

    fn read<const N: usize>(
        &mut self,
        world: &mut World,
        out: &mut [f32],
        value: impl Fn(&Tracks, Slot) -> [f32; N],
    ) -> Vec<usize> {
        let (rows, _) = out.as_chunks_mut::<N>();
        self.each(world, |world, row, slot| {
            rows[row] = value(&world.core.tracks, slot);
            true
        })
    }
}

fn carried(pose: Pose, offset: &[f32; 16]) -> [f32; 16] {
    let frame = Mat4::from_rotation_translation(pose.rotation, pose.translation);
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
            roster: None,
        }
    }

    fn read_many(
        &self,
        selection: &mut Selection,
        what: &str,
        mut out: PyReadwriteArray2<f32>,
    ) -> PyResult<Vec<usize>> {
        let out = out.as_slice_mut()?;
        self.with_world(|world| match what {
            "position" => Ok(selection.read(world, out, |t, s| t.shown[s].translation.into())),
            "quaternion" => Ok(selection.read(world, out, |t, s| t.shown[s].rotation.into())),
            "linear" => Ok(selection.read(world, out, |t, s| t[s].velocity.linvel.into())),
            "angular" => Ok(selection.read(world, out, |t, s| t[s].velocity.angvel.into())),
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
            let loose = selection.each(world, |world, row, slot| {
                let pose = match alpha {
                    Some(alpha) => world.core.tracks.interpolated(slot, alpha),
                    None => world.core.tracks.shown[slot],
                };
                out[row] = carried(pose, &offsets[row]);
                true
            });
            for row in loose {
                let id = selection.ids[row];
                let wheel = world.vehicles.wheel_pose(&world.core, id, alpha);
                out[row] = wheel.map_or(offsets[row], |pose| carried(pose, &offsets[row]));
            }
        })
    }

    fn push_many(
        &self,
        selection: &mut Selection,
        kind: usize,
        vectors: PyReadonlyArray2<f64>,
        wake: bool,
    ) -> PyResult<Vec<usize>> {
        let vectors = points(&vectors)?;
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
        let linear = linear.as_ref().map(points).transpose()?;
        let angular = angular.as_ref().map(points).transpose()?;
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
        let positions = points(&positions)?;
        let quaternions = quaternions.as_ref().map(|q| q.as_slice()).transpose()?;
        self.with_world(|world| {
            selection.each(world, |world, row, slot| {
                if moves_by_velocity(world, slot) {
                    let rotation = quaternions.map_or(*world.core.rb(slot).rotation(), |all| {
                        Rotation::from_array(std::array::from_fn(|i| all[4 * row + i] as f32))
                    });
                    world.teleport(slot, Pose::from_parts(positions[row], rotation), wake);
                }
                true
            });
        })
    }
}
