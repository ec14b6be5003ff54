//! Builds shapes and assemblies, which belong to no world.

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rapier3d::glamx::{DMat3, DQuat, DVec3};
use rapier3d::prelude::Vector;

use super::convert::{self, Point, Rigid, unknown, vectors};
use super::engine::detached;
use super::saving::unreadable;
use crate::core::assembly::{Assembly, Part};
use crate::decompose::{Decomposition, decompose};
use crate::geometry::clearance::clearance;
use crate::mass::{Authored, Inertia};
use crate::shape::Shape;

type WideQuaternion = (f64, f64, f64, f64);
/// The shape is a `PyShape`, or the form of a primitive.
type PartRecord<'py> = (Bound<'py, PyAny>, Rigid, Bound<'py, PyTuple>, (u32, u32));

#[pyclass(frozen, weakref, name = "Shape", module = "drawcall_rapier._native")]
pub struct PyShape(pub Shape);

#[pyclass(frozen, name = "Decomposition", module = "drawcall_rapier._native")]
pub struct PyDecomposition(Decomposition);

#[pymethods]
impl PyDecomposition {
    #[getter]
    fn bulk(&self) -> f64 {
        self.0.bulk
    }

    fn corners<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyArray2<f64>>>> {
        let array = |piece: &Vec<DVec3>| {
            PyArray1::from_iter(py, piece.iter().flat_map(|p| p.to_array()))
                .reshape([piece.len(), 3])
        };
        self.0.pieces.iter().map(array).collect()
    }

    fn shape(&self, py: Python<'_>, rows: [[f64; 3]; 3]) -> PyResult<Option<PyShape>> {
        let map = DMat3::from_cols_array_2d(&rows).transpose();
        detached(py, || Shape::pieces(&self.0, map).map(PyShape))
    }
}

/// It holds the shapes of its parts that are not primitives, which Python shares and counts for as long as they live.
#[pyclass(frozen, name = "Assembly", module = "drawcall_rapier._native")]
pub struct PyAssembly(pub Assembly, Vec<Held>);

/// A part's index, and its shape.
type Held = (usize, Py<PyShape>);

#[pymethods]
impl PyShape {
    #[new]
    fn from_pickle(data: &[u8]) -> PyResult<Self> {
        bincode::deserialize(data)
            .map(Self)
            .map_err(|_| unreadable())
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((bincode::serialize(&self.0).map_err(|_| unreadable())?,))
    }
}

/// Its shapes are pickled as objects of their own, so each goes once however many use it.
#[pymethods]
impl PyAssembly {
    #[new]
    fn from_pickle(data: &[u8], shapes: Vec<Held>) -> PyResult<Self> {
        let mut assembly: Assembly = bincode::deserialize(data).map_err(|_| unreadable())?;
        for (index, shape) in &shapes {
            assembly.parts.get_mut(*index).ok_or_else(unreadable)?.shape = shape.get().0.clone();
        }
        Ok(Self(assembly, shapes))
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>, &[Held])> {
        let mut bare = self.0.clone();
        (self.1.iter()).for_each(|(index, _)| bare.parts[*index].shape = Shape::plane());
        Ok((
            bincode::serialize(&bare).map_err(|_| unreadable())?,
            &self.1,
        ))
    }

    fn volume(&self) -> f64 {
        (self.0.parts.iter()).fold(0.0, |sum, part| sum + part.shape.solid.mass)
    }

    fn clearance(&self, py: Python<'_>, other: &Self, pose: Rigid) -> PyResult<f64> {
        let pose = convert::pose(pose);
        let pairs = (self.0.parts.iter()).flat_map(|a| other.0.parts.iter().map(move |b| (a, b)));
        detached(py, || {
            pairs.fold(f64::INFINITY, |most, (a, b)| {
                let at_b = pose * b.pose;
                clearance(&*a.shape.shared, &a.pose, &*b.shape.shared, &at_b, most)
            })
        })
    }

    fn mass_properties(&self) -> (f64, Point, Point, WideQuaternion) {
        let mass = &self.0.mass;
        (
            mass.mass,
            mass.center.into(),
            mass.moments.into(),
            mass.axes.to_array().into(),
        )
    }
}

/// From its name and its dimensions.
fn primitive(form: &Bound<'_, PyTuple>) -> PyResult<Shape> {
    let size = |index| convert::field::<f64>(form, index);
    Ok(match convert::field(form, 0)? {
        "box" => Shape::cuboid(DVec3::new(size(1)?, size(2)?, size(3)?)),
        "sphere" => Shape::sphere(size(1)?),
        "capsule" => Shape::capsule(size(1)?, size(2)?),
        "cylinder" => Shape::cylinder(size(1)?, size(2)?),
        "cone" => Shape::cone(size(1)?, size(2)?),
        "plane" => Shape::plane(),
        other => return Err(unknown(other)),
    })
}

#[derive(FromPyObject)]
enum InertiaRecord {
    Moments(Point),
    Tensor([[f64; 3]; 3]),
}

#[pyclass(frozen, module = "drawcall_rapier._native")]
pub struct Shapes;

#[pymethods]
impl Shapes {
    #[new]
    fn new() -> Self {
        Self
    }

    fn primitive(&self, form: &Bound<'_, PyTuple>) -> PyResult<PyShape> {
        primitive(form).map(PyShape)
    }

    fn hull(&self, py: Python<'_>, points: PyReadonlyArray2<f64>) -> PyResult<Option<PyShape>> {
        let points = vectors(&points)?;
        detached(py, || Shape::hull(&points).map(PyShape))
    }

    fn misfit(
        &self,
        py: Python<'_>,
        vertices: PyReadonlyArray2<f64>,
        triangles: PyReadonlyArray2<u32>,
        hull: &PyShape,
    ) -> PyResult<f64> {
        let (vertices, triangles) = (vectors(&vertices)?, triangles.as_slice()?.as_chunks().0);
        detached(py, || hull.0.misfit(&vertices, triangles))
    }

    fn bytes_of(&self, shape: &PyShape) -> usize {
        shape.0.bytes()
    }

    fn trimesh(
        &self,
        py: Python<'_>,
        vertices: PyReadonlyArray2<f64>,
        triangles: PyReadonlyArray2<u32>,
    ) -> PyResult<Option<PyShape>> {
        let (vertices, triangles) = (vectors(&vertices)?, triangles.as_slice()?.as_chunks().0);
        detached(py, || {
            Shape::trimesh(vertices, triangles.to_vec()).map(PyShape)
        })
    }

    fn height_field(&self, heights: PyReadonlyArray2<f32>, size: (f32, f32)) -> PyResult<PyShape> {
        let size = Vector::new(size.0, 1.0, size.1);
        Ok(PyShape(Shape::height_field(
            heights.as_slice()?,
            heights.shape()[1],
            size,
        )))
    }

    fn decompose(
        &self,
        py: Python<'_>,
        vertices: PyReadonlyArray2<f64>,
        triangles: PyReadonlyArray2<u32>,
        whole: f64,
    ) -> PyResult<Option<PyDecomposition>> {
        let (vertices, triangles) = (vectors(&vertices)?, triangles.as_slice()?.as_chunks().0);
        detached(py, || {
            decompose(&vertices, triangles, whole).map(PyDecomposition)
        })
    }

    fn assemble(
        &self,
        parts: Vec<PartRecord<'_>>,
        mass: Option<f64>,
        center: Option<Point>,
        inertia: Option<InertiaRecord>,
        axes: Option<WideQuaternion>,
    ) -> PyResult<PyAssembly> {
        let part = |(shape, pose, material, groups): PartRecord<'_>| {
            let (material, density) = convert::material(&material)?;
            Ok(Part {
                shape: match shape.cast_exact::<PyShape>() {
                    Ok(built) => built.get().0.clone(),
                    Err(_) => primitive(shape.cast()?)?,
                },
                pose: convert::pose(pose),
                material,
                density,
                groups: convert::groups(groups),
            })
        };
        let axes = axes.map_or(DQuat::IDENTITY, |axes| DQuat::from_array(axes.into()));
        let authored = Authored {
            mass,
            center: center.map(DVec3::from),
            inertia: inertia.map(|inertia| match inertia {
                InertiaRecord::Moments(moments) => Inertia::Principal(moments.into(), axes),
                InertiaRecord::Tensor(rows) => Inertia::Tensor(DMat3::from_cols_array_2d(&rows)),
            }),
        };
        let held = |(index, one): (usize, &PartRecord<'_>)| {
            Some((index, one.0.cast_exact::<PyShape>().ok()?.clone().unbind()))
        };
        let shapes = parts.iter().enumerate().filter_map(held).collect();
        let parts = parts.into_iter().map(part).collect::<PyResult<_>>()?;
        Ok(PyAssembly(Assembly::new(parts, &authored), shapes))
    }
}
