//! Drawn meshes, laid out for rays.

use std::sync::Arc;

use numpy::PyReadonlyArray3;
use pyo3::prelude::*;
use rapier3d::glamx::{DMat3, Mat4};
use rapier3d::prelude::*;

use super::batch::Selection;
use super::convert;
use super::engine::Engine;
use super::shapes::PyShape;
use crate::Id;
use crate::core::queries::tree::{Entry, Tree};

/// Its triangles, its body, and that body's groups.
type MeshRecord = (Py<PyShape>, Id, (u32, u32));

/// Meshes where they were at one moment. A hit's part is the mesh's row.
#[pyclass(frozen, module = "drawcall_rapier._native")]
pub struct PlacedMeshes(pub Arc<Tree>);

#[pymethods]
impl Engine {
    fn place_meshes(
        &self,
        selection: &mut Selection,
        offsets: PyReadonlyArray3<f32>,
        meshes: Vec<MeshRecord>,
    ) -> PyResult<PlacedMeshes> {
        let (offsets, _) = offsets.as_slice()?.as_chunks::<16>();
        self.with_world(|world| {
            let mut entries = Vec::with_capacity(meshes.len());
            selection.carriers(world, None, |world, row, carrier| {
                let (shape, id, groups) = &meshes[row];
                let offset = Mat4::from_cols_array(&offsets[row]).as_dmat4();
                let (carrier, stretch) = (carrier.unwrap_or_default(), DMat3::from_mat4(offset));
                let shift = carrier.rotation.as_dquat() * offset.w_axis.truncate();
                let position = world.core.origin.local(carrier.position + shift);
                // A mesh that is scaled to nothing is not drawn.
                entries.extend(stretch.determinant().is_normal().then(|| Entry {
                    id: *id,
                    part: row as u32,
                    shape: shape.get().0.shared.clone(),
                    pose: Pose::from_parts(position, carrier.rotation),
                    groups: convert::groups(*groups),
                    stretch: Some(stretch.into()),
                }));
            });
            let mut tree = Tree::default();
            tree.set(0, entries.into_iter());
            tree.commit();
            PlacedMeshes(tree.into())
        })
    }
}
