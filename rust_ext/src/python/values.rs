//! Makes the library's vectors and quaternions, without the parsing in NumPy's constructors.

use std::ptr::null_mut;

use numpy::npyffi::{NpyTypes, PY_ARRAY_API, get_type_object, npy_intp};
use numpy::{Element, PyArrayDescrMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use pyo3::{ffi, intern};

/// An array of `class` with this `_binding`. It lies on bytes, so it stays read-only for good.
pub fn bound<'py, const N: usize>(
    class: &Bound<'py, PyType>,
    values: [f64; N],
    binding: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, class) = (class.py(), class.as_type_ptr());
    let bytes = PyBytes::new(py, values.map(f64::to_ne_bytes).as_flattened());
    let (data, mut shape) = (bytes.as_bytes().as_ptr(), [N as npy_intp]);
    // SAFETY: the class is checked to be an array's. The array is not writeable, and owns the N
    // doubles through its base. NumPy takes over the references to the dtype and the base.
    unsafe {
        if ffi::PyType_IsSubtype(class, get_type_object(py, NpyTypes::PyArray_Type)) == 0 {
            return Err(PyTypeError::new_err("not a class of arrays"));
        }
        let dtype = f64::get_dtype(py).into_dtype_ptr();
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            class,
            dtype,
            1,
            shape.as_mut_ptr(),
            null_mut(),
            data.cast_mut().cast(),
            0,
            null_mut(),
        );
        let array = Bound::from_owned_ptr_or_err(py, array)?;
        let name = intern!(py, "_binding").as_ptr();
        // Past the class's own `__setattr__`, which is slow.
        let has_failed =
            PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_ptr().cast(), bytes.into_ptr()) < 0
                || ffi::PyObject_GenericSetAttr(array.as_ptr(), name, binding.as_ptr()) < 0;
        if has_failed {
            Err(PyErr::fetch(py))
        } else {
            Ok(array)
        }
    }
}
