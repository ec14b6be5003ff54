//! The engine's calls for snapshots, checksums and pickling.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rapier3d::glamx::DVec3;

use super::convert::{self, Rigid, Triple, Twist};
use super::engine::{Engine, State};
use crate::Id;
use crate::core::Core;
use crate::rows::motion_numbers;
use crate::threads;
use crate::world::World;

type Options = (Triple, f32, Option<usize>, Option<Triple>, Option<usize>);

/// Reading or writing this much takes about as long as stepping one body.
const BYTES_PER_BODY: usize = 3000;

/// A world that has been read, and not yet put in place.
#[pyclass(module = "drawcall_rapier._native")]
pub struct Decoded(std::sync::Mutex<Option<World>>);

pub fn unreadable() -> PyErr {
    PyValueError::new_err("the engine cannot read these bytes")
}

/// Its length, then its bytes.
fn write_section(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len() + 8;
    out.resize(start, 0);
    write(out);
    let length = (out.len() - start) as u64;
    out[start - 8..start].copy_from_slice(&length.to_le_bytes());
}

#[pymethods]
impl Engine {
    fn save<'py>(&self, py: Python<'py>, head: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
        self.with_state(|state| {
            let (world, size) = (&mut state.world, state.saved_size);
            let mut out = Vec::with_capacity(size + size / 8);
            out.extend_from_slice(head);
            py.detach(|| {
                state.threads.run(size / BYTES_PER_BODY, || {
                    write_section(&mut out, |out| world.write_portable(out));
                    write_section(&mut out, |out| world.write_exact(out));
                });
                out.extend(crc32fast::hash(&out).to_le_bytes());
            });
            state.saved_size = out.len();
            Ok(PyBytes::new(py, &out))
        })
    }

    fn is_intact(&self, data: &[u8]) -> bool {
        let parts = data.split_last_chunk::<4>();
        parts.is_some_and(|(body, sum)| crc32fast::hash(body).to_le_bytes() == *sum)
    }

    fn decode(&self, py: Python<'_>, data: &[u8], start: usize, end: usize) -> PyResult<Decoded> {
        let read = || World::from_exact(data.get(start..end)?);
        let world = self.lock(|State { threads, .. }| {
            Ok(py.detach(|| threads.run(data.len() / BYTES_PER_BODY, read)))
        })?;
        Ok(Decoded(Some(world.ok_or_else(unreadable)?).into()))
    }

    fn install(&self, decoded: &mut Decoded) -> PyResult<()> {
        let world = decoded.0.get_mut().ok().and_then(Option::take);
        let world = world.ok_or_else(unreadable)?;
        self.lock(|state| {
            let old = std::mem::replace(&mut state.world, world);
            state.failure = None;
            state.threads.run(old.load(), || old.discard());
            Ok(())
        })
    }

    fn forget_listeners(&self) -> PyResult<()> {
        self.with_world(World::forget_listeners)
    }

    fn take_in(&self, portable: &[u8]) -> PyResult<()> {
        self.with_world(|world| world.read_portable(portable))?
            .ok_or_else(unreadable)
    }

    fn motions<'py>(
        &self,
        py: Python<'py>,
        unprepared: Vec<(Id, Rigid, Twist, bool)>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        // Reads may move the origin of a world that has no bodies yet.
        let origin = |core: &Core| {
            if core.bodies.is_empty() {
                DVec3::ZERO
            } else {
                core.origin.at
            }
        };
        let (mut all, origin) = self.with_world(|world| (world.motions(), origin(&world.core)))?;
        all.extend(unprepared.into_iter().map(|(id, pose, twist, asleep)| {
            let (pose, velocity) = (convert::pose(pose), convert::velocity(twist));
            (id, motion_numbers(&pose, &velocity, asleep))
        }));
        all.sort_by_key(|(id, _)| *id);
        let mut bytes: Vec<u8> = all
            .iter()
            .flat_map(|(_, numbers)| numbers.map(f32::to_le_bytes))
            .flatten()
            .collect();
        self.with_world(|world| {
            bytes.extend(world.deformables.motions().flat_map(f32::to_le_bytes))
        })?;
        if origin != DVec3::ZERO {
            bytes.extend(convert::packed(origin));
        }
        Ok(PyBytes::new(py, &bytes))
    }

    /// The state that follows replaces all but the threads.
    fn __getnewargs__(&self) -> PyResult<Options> {
        self.with_state(|state| Ok(((0.0, 0.0, 0.0), 1.0, None, None, state.threads.wanted)))
    }

    fn __getstate__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let mut out = Vec::new();
        self.with_world(|world| threads::alone(|| world.write_exact(&mut out)))?;
        Ok(PyBytes::new(py, &out))
    }

    fn __setstate__(&self, py: Python<'_>, data: &[u8]) -> PyResult<()> {
        self.install(&mut self.decode(py, data, 0, data.len())?)?;
        self.forget_listeners()
    }
}
