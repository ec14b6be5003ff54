//! The engine's calls on ropes, cloth, soft bodies and their attachments.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;

use super::convert::{self, Point, Rigid, Triple};
use super::engine::{Engine, detached};
use crate::Id;
use crate::core::Core;
use crate::core::body::{Kind, Settings};
use crate::core::pace::FINEST;
use crate::deformables::deformable::{Deformable, Quantity};
use crate::deformables::matter::Matter;
use crate::deformables::ties::Tie;
use crate::deformables::tissue::{Split, Tissue};
use crate::world::World;

/// By their numbers in drawcall_physics/deformables/backend.py.
const QUANTITIES: [Quantity; 4] = [
    Quantity::Position,
    Quantity::Velocity,
    Quantity::Force,
    Quantity::Impulse,
];

type Flat<'py, T> = Bound<'py, PyArray1<T>>;

#[pyclass(frozen, name = "Tissue", module = "drawcall_rapier._native")]
pub struct PyTissue(Tissue);

#[pymethods]
impl PyTissue {
    #[getter]
    fn count(&self) -> usize {
        self.0.nodes.len()
    }

    #[getter]
    fn measure(&self) -> f32 {
        self.0.measure * self.0.skin.as_ref().map_or(1.0, |skin| skin.fullness)
    }

    fn points<'py>(&self, py: Python<'py>) -> Flat<'py, f32> {
        flat(
            py,
            self.0
                .nodes
                .iter()
                .map(|node| self.0.rest[*node as usize].as_dvec3()),
        )
    }

    fn stretched(&self, columns: [[f32; 3]; 3]) -> Option<Self> {
        self.0
            .stretched(Matrix::from_cols_array_2d(&columns))
            .map(Self)
    }

    fn can_take(&self, tears: Vec<Split>) -> bool {
        self.0.can_take(&tears)
    }
}

fn triples(indices: &PyReadonlyArray2<u32>) -> PyResult<Vec<[u32; 3]>> {
    Ok(indices.as_slice()?.as_chunks().0.to_vec())
}

fn flat<'py>(py: Python<'py>, vectors: impl Iterator<Item = DVec3>) -> Flat<'py, f32> {
    let rows: Vec<[f32; 3]> = vectors.map(|one| one.as_vec3().to_array()).collect();
    PyArray1::from_vec(py, rows.into_flattened())
}

fn matter(record: &Bound<'_, PyAny>) -> PyResult<(Settings, Matter, Vector)> {
    macro_rules! named {
        ($name:literal) => {
            record
                .getattr(pyo3::intern!(record.py(), $name))?
                .extract()?
        };
    }
    let (material, wind): (Bound<'_, PyTuple>, Triple) = (named!("material"), named!("wind"));
    let settings = Settings {
        kind: Kind::Soft,
        enabled: named!("enabled"),
        linear_damping: named!("linear_damping"),
        gravity_scale: named!("gravity_scale"),
        can_sleep: named!("can_sleep"),
        ..Settings::default()
    };
    let matter = Matter {
        mass: named!("mass"),
        radius: named!("radius"),
        stiffness: named!("stiffness"),
        poisson_ratio: named!("poisson_ratio"),
        bending: named!("bending"),
        drag: named!("drag"),
        tear_force: named!("tear_force"),
        collides_with_itself: named!("self_collision"),
        substeps: named!("solver_iterations"),
        material: convert::material(&material)?.0,
        groups: convert::groups(named!("groups")),
    };
    Ok((settings, matter, wind.into()))
}

impl Engine {
    fn with_deformable<T>(
        &self,
        id: Id,
        work: impl FnOnce(&Deformable, &Core) -> T,
    ) -> PyResult<T> {
        self.with_world(|world| work(world.deformables.get(id), &world.core))
    }
}

#[pymethods]
impl Engine {
    fn rope_tissue(&self, points: PyReadonlyArray2<f64>) -> PyResult<PyTissue> {
        Ok(PyTissue(Tissue::rope(convert::vectors(&points)?)))
    }

    fn cloth_tissue(
        &self,
        points: PyReadonlyArray2<f64>,
        welds: PyReadonlyArray1<u32>,
        triangles: PyReadonlyArray2<u32>,
    ) -> PyResult<PyTissue> {
        let (points, welds) = (convert::vectors(&points)?, welds.as_slice()?.to_vec());
        Ok(PyTissue(Tissue::cloth(points, welds, triples(&triangles)?)))
    }

    fn solid_tissue(
        &self,
        py: Python<'_>,
        points: PyReadonlyArray2<f64>,
        triangles: PyReadonlyArray2<u32>,
        cells: (f32, Option<[usize; 3]>),
        volume: f32,
    ) -> PyResult<Option<PyTissue>> {
        let (points, triangles) = (convert::vectors(&points)?, triples(&triangles)?);
        detached(py, || {
            Tissue::solid(points, triangles, cells, volume).map(PyTissue)
        })
    }

    fn add_deformable(
        &self,
        id: Id,
        tissue: &PyTissue,
        tears: Vec<Split>,
        record: &Bound<'_, PyAny>,
        pose: Rigid,
        is_preview: bool,
    ) -> PyResult<()> {
        let ((settings, matter, wind), place) = (matter(record)?, convert::place(pose));
        self.with_world(|world| {
            if !is_preview {
                world.core.greet(place.position);
                world.hand_out_changes();
            }
            let mut own = Deformable::new(tissue.0.clone(), matter, &place, &world.core.origin);
            own.split_all(tears);
            own.wind = wind;
            match is_preview {
                true => world.deformables.preview(id, own, settings.enabled),
                false => (world.deformables).add(&mut world.core, (id, settings, &place), own),
            }
        })
    }

    fn drop_preview(&self, id: Id) -> PyResult<()> {
        self.tidy(|world| world.deformables.drop_preview(&mut world.core, id))
    }

    fn configure_deformable(&self, id: Id, record: &Bound<'_, PyAny>) -> PyResult<()> {
        let (settings, matter, wind) = matter(record)?;
        self.with_body(id, |world, slot| {
            world.configure(slot, settings);
            (world.deformables).set_matter(&mut world.core, id, matter, wind);
        })
    }

    fn read_particles<'py>(
        &self,
        py: Python<'py>,
        id: Id,
        quantity: usize,
    ) -> PyResult<Flat<'py, f64>> {
        let rows =
            self.with_deformable(id, |own, core| own.read(QUANTITIES[quantity], &core.origin))?;
        let rows: Vec<[f64; 3]> = rows.into_iter().map(|row| row.to_array()).collect();
        Ok(PyArray1::from_vec(py, rows.into_flattened()))
    }

    fn write_particles(
        &self,
        id: Id,
        quantity: usize,
        values: PyReadonlyArray2<f64>,
    ) -> PyResult<()> {
        let values = convert::rows(&values)?;
        self.with_world(
            |World {
                 core, deformables, ..
             }| {
                (deformables.edit(core, id)).write(QUANTITIES[quantity], values, &core.origin)
            },
        )
    }

    fn particle_masses<'py>(&self, py: Python<'py>, id: Id) -> PyResult<Flat<'py, f32>> {
        self.with_deformable(id, |own, _| {
            let (masses, counts) = (
                own.masses().collect::<Vec<_>>(),
                own.tissue.multiplicities(),
            );
            let nodes = own.tissue.nodes.iter().map(|node| *node as usize);
            PyArray1::from_iter(py, nodes.map(|node| masses[node] / counts[node]))
        })
    }

    fn soft_vertices<'py>(&self, py: Python<'py>, id: Id, alpha: f32) -> PyResult<Flat<'py, f32>> {
        self.with_deformable(id, |own, core| {
            flat(
                py,
                own.vertices(alpha)
                    .into_iter()
                    .map(|at| core.origin.world(at)),
            )
        })
    }

    fn soft_normals<'py>(&self, py: Python<'py>, id: Id) -> PyResult<Flat<'py, f32>> {
        self.with_deformable(id, |own, _| {
            flat(py, own.normals().iter().map(|n| n.as_dvec3()))
        })
    }

    fn tears(&self, id: Id) -> PyResult<Vec<Split>> {
        self.with_deformable(id, |own, _| own.tissue.splits.clone())
    }

    fn topology_key(&self, id: Id) -> PyResult<(usize, u32)> {
        self.with_deformable(id, |own, _| (own.tissue.nodes.len(), own.tissue.digest))
    }

    fn topology<'py>(&self, py: Python<'py>, id: Id) -> PyResult<(Flat<'py, u32>, Flat<'py, u32>)> {
        self.with_deformable(id, |Deformable { tissue, .. }, _| {
            let elements = PyArray1::from_slice(py, tissue.elements.as_flattened());
            (elements, PyArray1::from_slice(py, &tissue.origins))
        })
    }

    fn is_deforming(&self, id: Id) -> PyResult<bool> {
        self.with_deformable(id, |own, _| !own.previous.is_empty())
    }

    fn slackness(&self, id: Id) -> PyResult<f32> {
        self.with_deformable(id, |own, core| own.slackness(core.dt() / FINEST as f32))
    }

    fn set_tie(
        &self,
        id: Id,
        deformable: Id,
        body: Option<Id>,
        holds: Vec<(u32, Point)>,
        enabled: bool,
        collides: bool,
    ) -> PyResult<()> {
        let holds = holds
            .into_iter()
            .map(|(particle, at)| (particle, at.into()))
            .collect();
        let tie = Tie {
            deformable,
            body,
            holds,
            rotation: Default::default(),
            enabled,
            collides,
            reaction: Vector::ZERO,
            history: Default::default(),
            tension: 0.0,
        };
        self.with_world(|world| world.deformables.set_tie(&mut world.core, id, Some(tie)))
    }

    fn remove_tie(&self, id: Id) -> PyResult<()> {
        self.tidy(|world| world.deformables.set_tie(&mut world.core, id, None))
    }

    fn tie_reaction(&self, id: Id) -> PyResult<Triple> {
        self.with_world(
            |World {
                 core, deformables, ..
             }| {
                let tie = &deformables.ties[&id];
                (tie.reaction * f32::from(tie.acts(core))).into()
            },
        )
    }
}
