//! The engine's queries.

use std::collections::BTreeSet;

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyFloat;
use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;
use rayon::prelude::*;

use super::convert::{self, LARGEST, MAX_COORDINATE, Point, Rigid, Triple, packed, plain_vector};
use super::engine::{Engine, State};
use super::meshes::PlacedMeshes;
use super::shapes::{PyAssembly, PyShape};
use crate::Id;
use crate::core::assembly::Part;
use crate::core::origin::Origin;
use crate::core::queries::scene::{Filter, Scene};
use crate::core::queries::sweep::SweepProbe;
use crate::core::queries::{Hit, NearestProbe, Probe, RayProbe};

type Meshes = Option<Py<PlacedMeshes>>;
pub type FilterRecord = Option<(Option<(u32, u32)>, Vec<Id>, bool, Meshes)>;
type HitRecord = (Id, [u8; 56]);
type Flat<'py> = Bound<'py, PyArray1<f32>>;
type Floats<'py> = Bound<'py, PyArray2<f32>>;
pub type RayArrays<'py> = (
    Flat<'py>,
    Floats<'py>,
    Floats<'py>,
    Bound<'py, PyArray1<i64>>,
);

/// Stepping one body takes about as long as this many rays.
const RAYS_PER_BODY: usize = 4;

fn filter(record: FilterRecord) -> Filter {
    let (groups, mut excluded, triggers, meshes) = record.unwrap_or_default();
    excluded.sort_unstable();
    Filter {
        groups: groups.map(convert::groups),
        excluded,
        triggers,
        deformables: true,
        meshes: meshes.map(|meshes| meshes.get().0.clone()),
    }
}

fn record(hit: Hit, origin: &Origin) -> HitRecord {
    let mut bytes = [0; 56];
    bytes[..4].copy_from_slice(&hit.part.to_ne_bytes());
    bytes[4..8].copy_from_slice(&hit.distance.to_ne_bytes());
    bytes[8..32].copy_from_slice(&packed(origin.world(hit.point)));
    bytes[32..].copy_from_slice(&packed(hit.normal.as_dvec3()));
    (hit.id, bytes)
}

pub fn ray_arrays<'py>(py: Python<'py>, hits: &[Option<Hit>]) -> PyResult<RayArrays<'py>> {
    let rows = |pick: fn(&Hit) -> Vector| {
        let rows: Vec<[f32; 3]> = hits
            .iter()
            .map(|hit| hit.as_ref().map_or(Vector::ZERO, pick).into())
            .collect();
        PyArray1::from_vec(py, rows.into_flattened()).reshape([hits.len(), 3])
    };
    let distances = hits
        .iter()
        .map(|hit| hit.map_or(f32::INFINITY, |hit| hit.distance));
    let ids = hits.iter().map(|hit| hit.map_or(-1, |hit| hit.id as i64));
    Ok((
        PyArray1::from_iter(py, distances),
        rows(|hit| hit.point)?,
        rows(|hit| hit.normal)?,
        PyArray1::from_iter(py, ids),
    ))
}

impl Engine {
    /// Takes a count of rays, and what gives each one's start and direction. All is in world space.
    pub fn cast_rays(
        &self,
        py: Python<'_>,
        (count, ray): (usize, impl Fn(usize) -> (DVec3, DVec3) + Send + Sync),
        reach: f32,
        filter: FilterRecord,
    ) -> PyResult<Vec<Option<Hit>>> {
        let filter = self::filter(filter);
        let cast = |scene: &Scene, origin: &Origin, (start, direction): (DVec3, DVec3)| {
            let direction = (direction / direction.abs().max_element())
                .as_vec3()
                .normalize();
            let mut hit = scene.first(&RayProbe::new(origin.local(start), direction), reach)?;
            hit.point = origin.world(hit.point).as_vec3();
            Some(hit)
        };
        self.with_state(|State { world, threads, .. }| {
            Ok(py.detach(|| {
                threads.run(count / RAYS_PER_BODY, || {
                    world.prepare_queries(&filter);
                    let scene = world.core.scene(&filter);
                    let rays = (0..count).into_par_iter().with_min_len(128);
                    rays.map(|index| cast(&scene, &world.core.origin, ray(index)))
                        .collect()
                })
            }))
        })
    }

    fn query<T>(
        &self,
        record: FilterRecord,
        ask: impl FnOnce(&Scene, &Origin) -> T,
    ) -> PyResult<T> {
        let filter = filter(record);
        self.with_world(|world| {
            world.prepare_queries(&filter);
            ask(&world.core.scene(&filter), &world.core.origin)
        })
    }

    fn probe<P: Probe>(
        &self,
        probe: impl FnOnce(&Origin) -> P,
        reach: f32,
        filter: FilterRecord,
        all: bool,
    ) -> PyResult<Vec<HitRecord>> {
        self.query(filter, |scene, origin| {
            let hits = match all {
                true => scene.all(&probe(origin), reach),
                false => scene.first(&probe(origin), reach).into_iter().collect(),
            };
            hits.into_iter().map(|hit| record(hit, origin)).collect()
        })
    }
}

#[pymethods]
impl Engine {
    fn set_proxy(&self, id: Id, pose: Option<Rigid>, assembly: &PyAssembly) -> PyResult<()> {
        self.with_world(|world| {
            world
                .core
                .set_proxy(id, pose.map(convert::place), &assembly.0)
        })
    }

    fn outline<'py>(
        &self,
        py: Python<'py>,
        layers: u32,
        new_bodies: Vec<[Point; 2]>,
        new_joints: Vec<([Rigid; 2], Option<[Point; 2]>)>,
    ) -> PyResult<(Flat<'py>, Flat<'py>)> {
        let (mut lines, origin) =
            self.with_world(|world| (world.outline(layers), world.core.origin.at))?;
        for point in lines.segments.as_flattened_mut() {
            *point = (origin + Vector::from(*point).as_dvec3()).as_vec3().into();
        }
        for vectors in new_bodies {
            let [center, velocity] = vectors.map(|vector| DVec3::from(vector).as_vec3());
            lines.motion(center, velocity);
        }
        for (frames, pulleys) in new_joints {
            let pulleys = pulleys.map(|points| points.map(|point| DVec3::from(point).as_vec3()));
            lines.joint(&frames.map(convert::pose), pulleys);
        }
        let segments = lines.segments.into_flattened().into_flattened();
        Ok((
            PyArray1::from_vec(py, segments),
            PyArray1::from_vec(py, lines.colors.into_flattened()),
        ))
    }

    fn drop_proxy(&self, id: Id) -> PyResult<()> {
        self.tidy(|world| world.core.index.drop_proxy(id))
    }

    fn raycast<'py>(
        &self,
        origin: &Bound<'py, PyAny>,
        direction: &Bound<'py, PyAny>,
        reach: &Bound<'py, PyAny>,
        filter: FilterRecord,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = origin.py();
        let direction = plain_vector(direction, LARGEST).map(|v| v.as_vec3());
        let direction = direction.filter(|v| v.length_squared() > 1e-20);
        let reach = reach
            .cast_exact::<PyFloat>()
            .ok()
            .map(|reach| reach.value());
        let reach = reach
            .filter(|reach| *reach >= 0.0)
            .map(|reach| reach.min(LARGEST) as f32);
        let (Some(start), Some(direction), Some(reach)) =
            (plain_vector(origin, MAX_COORDINATE), direction, reach)
        else {
            return false.into_bound_py_any(py);
        };
        let hit = self.query(filter, |scene, origin| {
            let probe = RayProbe::new(origin.local(start), direction.normalize());
            scene.first(&probe, reach).map(|hit| record(hit, origin))
        });
        hit?.into_bound_py_any(py)
    }

    fn raycast_all(
        &self,
        origin: Point,
        direction: Triple,
        reach: f32,
        filter: FilterRecord,
    ) -> PyResult<Vec<HitRecord>> {
        let probe = |zero: &Origin| RayProbe::new(zero.local(origin.into()), direction.into());
        self.probe(probe, reach, filter, true)
    }

    fn raycast_many<'py>(
        &self,
        py: Python<'py>,
        origins: PyReadonlyArray2<f64>,
        directions: PyReadonlyArray2<f64>,
        reach: f32,
        filter: FilterRecord,
    ) -> PyResult<RayArrays<'py>> {
        let (origins, directions) = (convert::rows(&origins)?, convert::rows(&directions)?);
        let ray = |index: usize| (origins[index].into(), directions[index].into());
        ray_arrays(
            py,
            &self.cast_rays(py, (origins.len(), ray), reach, filter)?,
        )
    }

    fn shape_cast(
        &self,
        shape: &PyShape,
        pose: Rigid,
        direction: Triple,
        reach: f32,
        filter: FilterRecord,
        all: bool,
    ) -> PyResult<Vec<HitRecord>> {
        let (shape, place) = (&*shape.0.shared, convert::place(pose));
        let probe =
            |origin: &Origin| SweepProbe::new(shape, origin.local_pose(&place), direction.into());
        self.probe(probe, reach, filter, all)
    }

    fn closest_point(
        &self,
        point: Point,
        reach: f32,
        filter: FilterRecord,
    ) -> PyResult<Vec<HitRecord>> {
        self.probe(
            |origin| NearestProbe(origin.local(point.into())),
            reach,
            filter,
            false,
        )
    }

    fn surrounding(
        &self,
        point: Point,
        reach: f32,
        filter: FilterRecord,
    ) -> PyResult<Vec<HitRecord>> {
        self.query(filter, |scene, origin| {
            let hits = scene.surrounding(origin.local(point.into()), reach);
            hits.into_iter().map(|hit| record(hit, origin)).collect()
        })
    }

    fn overlap(
        &self,
        shape: &PyShape,
        pose: Rigid,
        filter: FilterRecord,
    ) -> PyResult<Vec<(Id, u32)>> {
        self.query(filter, |scene, origin| {
            scene.overlapping(&*shape.0.shared, &origin.local_pose(&convert::place(pose)))
        })
    }

    fn overlap_parts(
        &self,
        assembly: &PyAssembly,
        pose: Rigid,
        filter: FilterRecord,
    ) -> PyResult<Vec<(Id, u32)>> {
        self.query(filter, |scene, origin| {
            let (pose, parts) = (origin.local_pose(&convert::place(pose)), &assembly.0.parts);
            let overlaps =
                |part: &Part| scene.overlapping(&*part.shape.shared, &(pose * part.pose));
            let found: BTreeSet<_> = parts.iter().flat_map(overlaps).collect();
            found.into_iter().collect()
        })
    }

    fn overlap_point(&self, point: Point, filter: FilterRecord) -> PyResult<Vec<(Id, u32)>> {
        self.query(filter, |scene, origin| {
            scene.containing(origin.local(point.into()))
        })
    }
}
