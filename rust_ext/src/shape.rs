//! Collision shapes, each with how its volume is spread.

use std::f64::consts::PI;

use rapier3d::glamx::{DMat3, DVec3};
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::decompose::Decomposition;
use crate::geometry::hull;
use crate::geometry::wrap::wrap;
use crate::mass::Solid;

/// A hull thinner than this share of its width is flat as far as f32 can tell.
const FLAT: f64 = 1e-6;

#[derive(Clone, Serialize, Deserialize)]
pub struct Shape {
    pub shared: SharedShape,
    /// At density 1. Nothing for planes, height fields and triangle meshes.
    pub solid: Solid,
}

impl Shape {
    pub fn cuboid(size: DVec3) -> Self {
        let (half, s) = ((size / 2.0).as_vec3(), size * size / 12.0);
        let spread = DVec3::new(s.y + s.z, s.x + s.z, s.x + s.y);
        Self {
            shared: SharedShape::cuboid(half.x, half.y, half.z),
            solid: Solid::aligned(size.element_product(), DVec3::ZERO, spread),
        }
    }

    pub fn sphere(r: f64) -> Self {
        Self {
            shared: SharedShape::ball(r as f32),
            solid: round(4.0 / 3.0 * PI * r * r * r, 0.0, 0.4 * r * r, 0.4 * r * r),
        }
    }

    pub fn cylinder(r: f64, h: f64) -> Self {
        Self {
            shared: SharedShape::cylinder((h / 2.0) as f32, r as f32),
            solid: round(PI * r * r * h, 0.0, r * r / 2.0, r * r / 4.0 + h * h / 12.0),
        }
    }

    pub fn capsule(r: f64, h: f64) -> Self {
        if h == 0.0 {
            return Self::sphere(r);
        }
        let across = 0.4 * r * r + h * h / 4.0 + 3.0 * h * r / 8.0;
        let caps = round(4.0 / 3.0 * PI * r * r * r, 0.0, 0.4 * r * r, across);
        Self {
            shared: SharedShape::capsule_y((h / 2.0) as f32, r as f32),
            solid: Self::cylinder(r, h).solid.plus(caps),
        }
    }

    pub fn cone(r: f64, h: f64) -> Self {
        let across = 0.15 * r * r + 3.0 * h * h / 80.0;
        Self {
            shared: SharedShape::cone((h / 2.0) as f32, r as f32),
            solid: round(PI * r * r * h / 3.0, -h / 4.0, 0.3 * r * r, across),
        }
    }

    /// Everything below y = 0.
    pub fn plane() -> Self {
        Self::weightless(SharedShape::halfspace(Vector::Y))
    }

    /// `heights` is row-major, with rows along +Z; `size` is the full extent, with y = 1.
    pub fn height_field(heights: &[f32], columns: usize, size: Vector) -> Self {
        let rows = heights.len() / columns;
        let grid = Array2::from_fn(rows, columns, |row, column| heights[row * columns + column]);
        Self::weightless(SharedShape::heightfield(grid, size))
    }

    /// `None` if no triangle has an area.
    pub fn trimesh(vertices: Vec<Vector>, mut triangles: Vec<[u32; 3]>) -> Option<Self> {
        triangles.retain(|triangle| {
            let [a, b, c] = triangle.map(|corner| vertices[corner as usize]);
            (b - a).cross(c - a).length_squared() > 0.0
        });
        let mesh = SharedShape::trimesh(vertices, triangles);
        mesh.ok().map(Self::weightless)
    }

    /// `None` if the points enclose no volume.
    pub fn hull(points: &[Vector]) -> Option<Self> {
        let (corners, triangles) = wrap(points)?;
        let faces = triangles
            .iter()
            .map(|triangle| triangle.map(|index| corners[index as usize]));
        let area: f64 = (faces.clone().map(|[a, b, c]| (b - a).cross(c - a).length())).sum();
        let solid = Solid::enclosed(faces, corners[triangles[0][0] as usize]);
        let width = f64::from(Aabb::from_points(points.iter().copied()).extents().length());
        if solid.mass <= FLAT * width * area / 4.0 {
            return None;
        }
        let level = (1e-6 * width).min(0.01 * solid.mass / area);
        let shared = SharedShape::new(hull::build(&corners, &triangles, solid.center, level)?);
        Some(Self { shared, solid })
    }

    /// The pieces after a linear map, weighing what their mesh does. Flat ones are left out.
    pub fn pieces(decomposition: &Decomposition, map: DMat3) -> Option<Self> {
        let hull = |corners: &Vec<DVec3>| {
            let corners: Vec<_> = corners.iter().map(|c| (map * *c).as_vec3()).collect();
            Some((Pose::IDENTITY, Self::hull(&corners)?.shared))
        };
        let mut hulls: Vec<_> = decomposition.pieces.iter().filter_map(hull).collect();
        let shared = match hulls.len() {
            0 | 1 => hulls.pop()?.1,
            _ => SharedShape::compound(hulls),
        };
        let solid = decomposition.solid.stretched(map);
        Some(Self { shared, solid })
    }

    /// By what share the solid that the triangles enclose, wound either way, differs from this one.
    pub fn misfit(&self, vertices: &[Vector], triangles: &[[u32; 3]]) -> f64 {
        let ours = self.solid;
        let size = |tensor: DMat3| tensor.to_cols_array().iter().map(|x| x.abs()).sum::<f64>();
        let wound = |order: [usize; 3]| {
            let face =
                |corners: &[u32; 3]| order.map(|at| vertices[corners[at] as usize].as_dvec3());
            Solid::enclosed(triangles.iter().map(face), ours.center)
        };
        let theirs = Some(wound([0, 1, 2])).filter(|solid| solid.mass > 0.0);
        let theirs = theirs.unwrap_or_else(|| wound([0, 2, 1]));
        // Shells that overlap may add up to the volume by chance, but not to the inertia too.
        let spread = size(theirs.inertia - ours.inertia) / size(ours.inertia);
        (theirs.mass / ours.mass - 1.0).abs().max(spread)
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        bytes(&*self.shared)
    }

    fn weightless(shared: SharedShape) -> Self {
        let solid = Solid::NOTHING;
        Self { shared, solid }
    }
}

fn bytes(shape: &dyn rapier3d::prelude::Shape) -> usize {
    match shape.as_typed_shape() {
        TypedShape::TriMesh(mesh) => 76 * mesh.indices().len() + 12 * mesh.vertices().len(),
        TypedShape::HeightField(field) => 5 * field.heights().data().len(),
        // Twice what it holds, because a hull is slow to build.
        TypedShape::ConvexPolyhedron(hull) => 256 + 200 * hull.edges().len(),
        TypedShape::Compound(all) => all.shapes().iter().map(|(_, part)| bytes(&**part)).sum(),
        _ => 0,
    }
}

/// A solid of revolution about Y, with moments per kg along and across that axis.
fn round(volume: f64, center_y: f64, along: f64, across: f64) -> Solid {
    let spread = DVec3::new(across, along, across);
    Solid::aligned(volume, DVec3::Y * center_y, spread)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closed_forms_agree_with_the_hulls_of_their_surfaces() {
        let surfaces = [
            (Shape::cone(0.5, 2.0), Cone::new(1.0, 0.5).to_trimesh(200)),
            (
                Shape::capsule(0.5, 2.0),
                Capsule::new_y(1.0, 0.5).to_trimesh(80, 80),
            ),
            (
                Shape::cuboid(DVec3::new(1.0, 2.0, 4.0)),
                Cuboid::new(Vector::new(0.5, 1.0, 2.0)).to_trimesh(),
            ),
        ];
        for (shape, (points, _)) in surfaces {
            let (exact, hull) = (shape.solid, Shape::hull(&points).unwrap().solid);
            // The facets of the round surfaces cut off up to 0.3%.
            assert!((hull.mass / exact.mass - 1.0).abs() < 0.005);
            assert!(hull.center.distance(exact.center) < 0.001);
            let slack = 0.005 * exact.inertia.x_axis.x;
            assert!(hull.inertia.abs_diff_eq(exact.inertia, slack));
        }
    }
}
