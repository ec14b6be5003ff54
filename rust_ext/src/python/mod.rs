//! The crate's edge: the `drawcall_rapier._native` module. `drawcall_physics/runtime/backend.py` documents it.

mod articulations;
mod batch;
mod bodies;
mod characters;
mod convert;
mod deformables;
mod engine;
mod events;
mod fields;
mod following;
mod joints;
mod meshes;
mod queries;
mod saving;
mod sensors;
mod shapes;
mod values;
mod vehicles;

use pyo3::prelude::*;

// Nothing has been tried without the GIL.
#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("BUILD_PROFILE", env!("BUILD_PROFILE"))?;
    module.add("BUILD_TAG", crate::saving::BUILD_TAG)?;
    module.add_class::<saving::Decoded>()?;
    module.add("ENGINE_VERSION", rapier3d::VERSION)?;
    module.add_class::<engine::Engine>()?;
    module.add_class::<batch::Selection>()?;
    module.add_class::<deformables::PyTissue>()?;
    module.add_class::<meshes::PlacedMeshes>()?;
    module.add_class::<shapes::Shapes>()?;
    module.add_class::<shapes::PyShape>()?;
    module.add_class::<shapes::PyDecomposition>()?;
    module.add_class::<shapes::PyAssembly>()
}
