//! Fills a closed surface with cells, and binds the surface to them.

use rapier3d::parry::transformation::VolumeMeshParameters;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::tissue::{Fabric, Tissue};

/// The surface of a solid.
#[derive(Clone, Serialize, Deserialize)]
pub struct Skin {
    /// Each vertex as a blend of four nodes.
    pub blends: Vec<([u32; 4], [f32; 4])>,
    pub triangles: Vec<[u32; 3]>,
    /// Whether the cells reach beyond it, so that it must collide in their place.
    pub collides: bool,
    /// The share of the cells' volume that it encloses.
    pub fullness: f32,
}

impl Skin {
    pub fn vertices(&self, nodes: &[Vector]) -> Vec<Vector> {
        let blend = |(corners, weights): &([u32; 4], [f32; 4])| {
            // From one corner, so that the weights' rounding does not grow with the distance.
            let first = nodes[corners[0] as usize];
            let ways = (1..4).map(|at| (nodes[corners[at] as usize] - first) * weights[at]);
            first + ways.sum::<Vector>()
        };
        self.blends.iter().map(blend).collect()
    }
}

impl Tissue {
    /// A box is filled exactly, by `grid` cubes along each axis. Nothing if no cell fits.
    pub fn solid(
        vertices: Vec<Vector>,
        triangles: Vec<[u32; 3]>,
        (cell_size, grid): (f32, Option<[usize; 3]>),
        volume: f32,
    ) -> Option<Self> {
        let builder = match grid {
            Some([x, y, z]) => {
                let bounds = Aabb::from_points(vertices.iter().copied());
                SoftBodyBuilder::cuboid(bounds.center(), bounds.half_extents(), x + 1, y + 1, z + 1)
            }
            None => {
                let mut cover = VolumeMeshParameters::new(cell_size);
                cover.cover_smoothing = 20;
                SoftBodyBuilder::volumetric_with(&vertices, &triangles, &cover)?
            }
        };
        let (rest, cells) = (builder.positions.clone(), builder.cells.clone());
        let mut scratch = PhysicsWorld::default();
        let handle = scratch.insert_soft_body(builder.skin(vertices, triangles.clone()));
        let body = &scratch.soft_bodies[handle];
        let mesh = body.meshes().find(|mesh| mesh.is_skinned())?;
        let nodes = (0..rest.len() as u32).collect();
        let mut tissue = Self::new(Fabric::Solid, rest, nodes, Vec::new(), cells);
        tissue.skin = Some(Skin {
            blends: (0..mesh.vertex_count())
                .map(|vertex| mesh.vertex_anchors(body, vertex))
                .collect(),
            triangles,
            collides: grid.is_none(),
            fullness: volume / tissue.measure,
        });
        Some(tissue)
    }
}
