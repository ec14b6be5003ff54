//! Fills a closed surface with cells, and binds the surface to them.

use rapier3d::parry::transformation::VolumeMeshParameters;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::coarsening::coarsened;
use super::tissue::{Fabric, Tissue};

/// How far what collides may be off what is drawn, for a solid whose longest side is 1.
const ROUGHNESS: f32 = 0.004;

/// The surface of a solid.
#[derive(Clone, Serialize, Deserialize)]
pub struct Skin {
    /// Each vertex as a blend of four nodes.
    pub blends: Vec<([u32; 4], [f32; 4])>,
    pub triangles: Vec<[u32; 3]>,
    /// Fewer triangles, which collide where the cells reach beyond it. Else it has none.
    pub hide: Vec<[u32; 3]>,
    /// The share of the cells' volume that it encloses.
    pub fullness: f32,
}

impl Skin {
    pub fn collision_mesh(&self, nodes: &[Vector]) -> Option<(Vec<Vector>, Vec<[u32; 3]>)> {
        let (all, mut used) = (self.vertices(nodes), self.hide.as_flattened().to_vec());
        used.sort_unstable();
        used.dedup();
        let index = |vertex| used.partition_point(|one| *one < vertex) as u32;
        let triangles = self.hide.iter().map(|corners| corners.map(index)).collect();
        let vertices = used.iter().map(|vertex| all[*vertex as usize]).collect();
        (!used.is_empty()).then_some((vertices, triangles))
    }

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
        let hide =
            (grid.is_none()).then(|| coarsened(&vertices, &triangles, ROUGHNESS, 1.2 * cell_size));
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
            hide: hide.unwrap_or_default(),
            fullness: volume / tissue.measure,
        });
        Some(tissue)
    }
}
