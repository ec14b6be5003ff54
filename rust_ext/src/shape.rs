//! Collision shapes, each with how its volume is spread.

use std::f64::consts::PI;

use rapier3d::glamx::DVec3;
use rapier3d::parry::transformation::vhacd::{VHACD, VHACDParameters};
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::geometry::hull::{self, Hull};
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

    /// The hulls of several sets of points, as one shape. Flat sets add nothing.
    pub fn hulls(sets: &[Vec<Vector>]) -> Option<Self> {
        let hulls: Vec<_> = sets.iter().filter_map(|set| Self::hull(set)).collect();
        if hulls.len() <= 1 {
            return hulls.into_iter().next();
        }
        let solid = (hulls.iter()).fold(Solid::NOTHING, |sum, hull| sum.plus(hull.solid));
        let parts = hulls.into_iter().map(|hull| (Pose::IDENTITY, hull.shared));
        let shared = SharedShape::compound(parts.collect());
        Some(Self { shared, solid })
    }

    fn weightless(shared: SharedShape) -> Self {
        let solid = Solid::NOTHING;
        Self { shared, solid }
    }
}

/// A solid of revolution about Y, with moments per kg along and across that axis.
fn round(volume: f64, center_y: f64, along: f64, across: f64) -> Solid {
    let spread = DVec3::new(across, along, across);
    Solid::aligned(volume, DVec3::Y * center_y, spread)
}

/// Cuts a mesh into nearly convex pieces, and gives the points of each.
pub fn decompose(vertices: &[Vector], triangles: &[[u32; 3]]) -> Vec<Vec<Vector>> {
    if triangles.is_empty() || Shape::hull(vertices).is_none() {
        return Vec::new();
    }
    // Stretched to a cube, a long or flat model gets as many voxels across as along.
    // Stretching back keeps the pieces convex.
    let bounds = Aabb::from_points(vertices.iter().copied());
    let (corner, size) = (bounds.mins, bounds.extents());
    let cube: Vec<_> = vertices.iter().map(|v| (*v - corner) / size).collect();
    let parameters = VHACDParameters {
        resolution: 48,
        ..Default::default()
    };
    VHACD::decompose(&parameters, &cube, triangles, true)
        .compute_primitive_intersections(&cube, triangles)
        .into_iter()
        .filter_map(|piece| {
            Some(
                Hull(Shape::hull(&piece)?.shared.as_convex_polyhedron()?)
                    .corners()
                    .to_vec(),
            )
        })
        .map(|points| points.into_iter().map(|p| p * size + corner).collect())
        .collect()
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
