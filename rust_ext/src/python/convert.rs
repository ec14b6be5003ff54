//! Between Python's tuples and our types.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyTuple};
use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;

use crate::core::body::{Ccd, Kind, Settings, Velocity};
use crate::core::origin::Place;
use crate::material::{Directions, Material, Rule};

// As in drawcall_physics/math/limits.py.
pub const LARGEST: f64 = 1e15;
pub const MAX_COORDINATE: f64 = 1e9;

pub type Triple = (f32, f32, f32);
pub type Point = (f64, f64, f64);
pub type Rigid = (Point, (f32, f32, f32, f32));
pub type Twist = (Triple, Triple);

/// For a pose in world space.
pub fn place((position, (x, y, z, w)): Rigid) -> Place {
    Place {
        position: position.into(),
        rotation: Rotation::from_xyzw(x, y, z, w),
    }
}

/// For a pose in a body's frame.
pub fn pose(rigid: Rigid) -> Pose {
    let Place { position, rotation } = place(rigid);
    Pose::from_parts(position.as_vec3(), rotation)
}

pub fn rigid(place: &Place) -> Rigid {
    (place.position.into(), place.rotation.to_array().into())
}

/// Three native doubles, which become one Python object where a tuple would be four.
pub fn packed(vector: DVec3) -> [u8; 24] {
    let numbers = vector.to_array().map(f64::to_ne_bytes);
    std::array::from_fn(|index| numbers[index / 8][index % 8])
}

pub fn velocity((linear, angular): Twist) -> Velocity {
    Velocity::new(linear.into(), angular.into())
}

pub fn twist(velocity: &Velocity) -> Twist {
    (velocity.linvel.into(), velocity.angvel.into())
}

pub fn groups((membership, filter): (u32, u32)) -> InteractionGroups {
    let group = Group::from_bits_retain;
    InteractionGroups::new(group(membership), group(filter), InteractionTestMode::And)
}

/// The rows of a contiguous (N, 3) array.
pub fn rows<'a>(array: &'a PyReadonlyArray2<f64>) -> PyResult<&'a [[f64; 3]]> {
    Ok(array.as_slice()?.as_chunks().0)
}

pub fn vectors(array: &PyReadonlyArray2<f64>) -> PyResult<Vec<Vector>> {
    Ok(rows(array)?
        .iter()
        .map(|row| DVec3::from(*row).as_vec3())
        .collect())
}

/// A vector straight from the user, if it has one of the usual forms and is within ±`limit`.
///
/// For anything else Python's own check either words the error or converts the value.
pub fn plain_vector(value: &Bound<'_, PyAny>, limit: f64) -> Option<DVec3> {
    let values: [f64; 3] = if let Ok(tuple) = value.cast_exact::<PyTuple>() {
        let item = |index| {
            let item = tuple.get_borrowed_item(index).ok()?;
            match item.cast_exact::<PyFloat>() {
                Ok(float) => Some(float.value()),
                Err(_) => item.cast_exact::<PyInt>().ok()?.extract().ok(),
            }
        };
        if tuple.len() != 3 {
            return None;
        }
        [item(0)?, item(1)?, item(2)?]
    } else {
        let array = value
            .cast::<PyArray1<f64>>()
            .ok()
            .filter(|array| array.len() == 3)?;
        [
            array.get_owned(0)?,
            array.get_owned(1)?,
            array.get_owned(2)?,
        ]
    };
    let within = values.iter().all(|value| value.abs() <= limit);
    within.then(|| values.into())
}

/// A field of one of Python's named tuples.
pub fn field<'a, 'py, T>(record: &'a Bound<'py, PyTuple>, index: usize) -> PyResult<T>
where
    T: FromPyObject<'a, 'py>,
{
    record
        .get_borrowed_item(index)?
        .extract()
        .map_err(Into::into)
}

/// The last `BodySettings` that was read. Bodies that are made alike share one record.
#[derive(Default)]
pub struct LastSettings(Option<(Py<PyTuple>, Settings)>);

impl LastSettings {
    pub fn read(&mut self, record: &Bound<'_, PyTuple>) -> PyResult<Settings> {
        // Holding the record keeps another from taking its address.
        let last = match &mut self.0 {
            Some(last) if last.0.is(record) => last,
            other => other.insert((record.clone().unbind(), settings(record)?)),
        };
        Ok(last.1.clone())
    }
}

fn settings(record: &Bound<'_, PyTuple>) -> PyResult<Settings> {
    macro_rules! named {
        ($name:literal) => {
            record
                .getattr(pyo3::intern!(record.py(), $name))?
                .extract()?
        };
    }
    let kind = match named!("type") {
        "dynamic" => Kind::Dynamic,
        "static" => Kind::Static,
        "kinematic" => Kind::Kinematic,
        "kinematic_velocity" => Kind::KinematicVelocity,
        other => return Err(unknown(other)),
    };
    let distance: Option<f32> = named!("prediction_distance");
    let ccd = match named!("ccd") {
        None => Ccd::Off,
        Some("swept") => Ccd::Swept,
        Some(_) => Ccd::Speculative(distance.unwrap_or(f32::MAX)),
    };
    let locks = |axes: &str| axes.bytes().map(|axis| 1 << (axis - b'x')).sum::<u8>();
    let vector = |triple: Triple| Vector::from(triple);
    Ok(Settings {
        kind,
        enabled: named!("enabled"),
        linear_damping: named!("linear_damping"),
        angular_damping: named!("angular_damping"),
        gravity_scale: named!("gravity_scale"),
        can_sleep: named!("can_sleep"),
        trembles: named!("trembles"),
        ccd,
        locks: locks(named!("lock_translation")) | locks(named!("lock_rotation")) << 3,
        constant_force: vector(named!("constant_force")),
        constant_torque: vector(named!("constant_torque")),
    })
}

/// Reads a material's record, and gives its density beside it.
pub fn material(record: &Bound<'_, PyTuple>) -> PyResult<(Material, f64)> {
    let rule = |index| match field(record, index)? {
        None => Ok(None),
        Some("average") => Ok(Some(Rule::Average)),
        Some("min") => Ok(Some(Rule::Min)),
        Some("max") => Ok(Some(Rule::Max)),
        Some("multiply") => Ok(Some(Rule::Multiply)),
        Some("weak_average") => Ok(Some(Rule::WeakAverage)),
        Some(other) => Err(unknown(other)),
    };
    let friction = field(record, 0)?;
    let (running, one_way) = (
        field::<Triple>(record, 9)?,
        field::<Option<Triple>>(record, 10)?,
    );
    let directions = Directions {
        surface_velocity: running.into(),
        one_way: one_way.map(Vector::from),
    };
    let is_directed = directions.surface_velocity != Vector::ZERO || one_way.is_some();
    let material = Material {
        directions: is_directed.then(|| directions.into()),
        friction,
        static_friction: field::<Option<f32>>(record, 1)?.unwrap_or(friction),
        restitution: field(record, 2)?,
        rolling_friction: field(record, 4)?,
        spinning_friction: field(record, 5)?,
        friction_rule: rule(6)?,
        restitution_rule: rule(7)?,
        surface: field::<Option<&str>>(record, 8)?.map(Into::into),
    };
    Ok((material, field(record, 3)?))
}

pub fn unknown(name: &str) -> PyErr {
    PyValueError::new_err(format!("the engine does not know {name:?}"))
}
