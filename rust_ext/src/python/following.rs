//! Keeps drawn matrices current, at the cost of what has moved.

use std::mem::take;

use numpy::{PyArray1, PyReadonlyArray3, PyReadwriteArray3};
use pyo3::prelude::*;

use super::batch::{ABSENT, Selection, carried};
use super::engine::Engine;
use crate::core::body::Slot;
use crate::core::tracks::Tracks;
use crate::world::World;

/// What a selection remembers from one call to the next, while no body comes or goes.
#[derive(Default)]
pub struct Trail {
    mark: u64,
    /// The slots that were drawn between two poses.
    underway: Vec<u32>,
    /// Each (slot, row), sorted, from the first call that needs them.
    rows: Option<Vec<(u32, u32)>>,
    /// The rows that have a carrier which is no body.
    wheels: Vec<usize>,
}

impl Trail {
    /// The rows that may have moved, sorted. Nothing if it is as quick to look at all.
    fn suspects(&mut self, slots: &[u32], tracks: &Tracks) -> Option<Vec<usize>> {
        let mut stirred = take(&mut self.underway);
        stirred.extend(tracks.shown_since(self.mark)?);
        if stirred.len() > slots.len() / 4 {
            return None;
        }
        stirred.sort_unstable();
        stirred.dedup();
        let mut found = self.wheels.clone();
        for slot in stirred {
            let rows = self.rows.get_or_insert_with(|| {
                let mut rows: Vec<_> = slots.iter().copied().zip(0..).collect();
                rows.sort_unstable();
                rows
            });
            let own = rows[rows.partition_point(|pair| pair.0 < slot)..].iter();
            found.extend(
                own.take_while(|pair| pair.0 == slot)
                    .map(|pair| pair.1 as usize),
            );
        }
        found.sort_unstable();
        Some(found)
    }
}

#[pymethods]
impl Engine {
    fn follow_many<'py>(
        &self,
        selection: &mut Selection,
        offsets: PyReadonlyArray3<f32>,
        is_edited: bool,
        alpha: f32,
        mut matrices: PyReadwriteArray3<'py, f32>,
    ) -> PyResult<Bound<'py, PyArray1<isize>>> {
        let py = matrices.py();
        let (offsets, _) = offsets.as_slice()?.as_chunks::<16>();
        let (matrices, _) = matrices.as_slice_mut()?.as_chunks_mut::<16>();
        let mut moved = Vec::new();
        self.with_world(|World { core, vehicles, .. }| {
            selection.find_slots(core);
            let (ids, slots) = (&selection.ids, &selection.slots);
            let known = selection.trail.as_mut().filter(|_| !is_edited);
            let suspects = known.and_then(|trail| trail.suspects(slots, &core.tracks));
            let trail = selection.trail.get_or_insert_with(|| Trail {
                wheels: (selection
                    .absent
                    .iter()
                    .copied()
                    .filter(|row| ids[*row] != 0))
                .collect(),
                ..Trail::default()
            });
            trail.mark = core.tracks.keep_journal();
            trail.underway.clear();
            let mut follow = |row: usize| {
                let carrier = if slots[row] == ABSENT {
                    vehicles.wheel_pose(core, ids[row], Some(alpha))
                } else {
                    let slot = slots[row] as Slot;
                    if core.tracks.moved(slot) {
                        trail.underway.push(slots[row]);
                    }
                    Some((core.origin).place_of(slot, &core.tracks.interpolated(slot, alpha)))
                };
                let matrix = carrier.map_or(offsets[row], |place| carried(place, &offsets[row]));
                if matrix != matrices[row] {
                    matrices[row] = matrix;
                    moved.push(row as isize);
                }
            };
            match suspects {
                Some(rows) => rows.into_iter().for_each(&mut follow),
                None => (0..ids.len()).for_each(&mut follow),
            }
        })?;
        Ok(PyArray1::from_vec(py, moved))
    }
}
