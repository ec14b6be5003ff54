//! Convex hulls with their true faces.
//!
//! The engine's constructor joins neighbouring triangles within 1.5°, in chains, so a smooth hull
//! is left with faces that do not bound it, or with none. We find the faces ourselves and hand them
//! over in the serialized form of its type, which snapshots can then hold like any other shape.

use rapier3d::glamx::DVec3;
use rapier3d::parry::shape::ConvexPolyhedron;
use rapier3d::prelude::Vector;
use rustc_hash::FxHashMap;

use super::wrap::sides;

/// Up to this many corners, looking at each is quicker than climbing from one to the next.
const FEW_CORNERS: usize = 40;

/// A view of a polyhedron that `build` made.
///
/// Its first corner is the farthest from its centre, its first face the nearest, and its last
/// point is that centre.
#[derive(Clone, Copy)]
pub struct Hull<'a>(pub &'a ConvexPolyhedron);

impl<'a> Hull<'a> {
    pub fn corners(self) -> &'a [Vector] {
        let points = self.0.points();
        &points[..points.len() - 1]
    }

    pub fn center(self) -> DVec3 {
        self.0.points()[self.corners().len()].as_dvec3()
    }

    pub fn inner_radius(self) -> f64 {
        self.offset(0) - self.center().dot(self.normal(0))
    }

    pub fn outer_radius(self) -> f64 {
        self.corners()[0].as_dvec3().distance(self.center())
    }

    pub fn faces(self) -> std::ops::Range<usize> {
        0..self.0.faces().len()
    }

    pub fn normal(self, face: usize) -> DVec3 {
        self.0.faces()[face].normal.as_dvec3()
    }

    /// How far a face's plane is from the origin, along its normal.
    pub fn offset(self, face: usize) -> f64 {
        self.corner(self.outline(face)[0]).dot(self.normal(face))
    }

    /// To within the rounding of its faces, so that no seam opens between the pieces of a mesh.
    pub fn contains(self, point: DVec3) -> bool {
        let slack = 2e-6 * self.outer_radius() + 3e-7 * self.center().length();
        let height = |face| (point - self.corner(self.outline(face)[0])).dot(self.normal(face));
        // Moved out by the slack, the faces of a thin wedge would meet far beyond its edge.
        point.distance(self.center()) <= self.outer_radius() + slack
            && self.faces().all(|face| height(face) <= slack)
    }

    pub fn corner(self, index: u32) -> DVec3 {
        self.0.points()[index as usize].as_dvec3()
    }

    /// The indices of a face's corners, in order.
    pub fn outline(self, face: usize) -> &'a [u32] {
        let face = &self.0.faces()[face];
        let rest = &self.0.vertices_adj_to_face()[face.first_vertex_or_edge as usize..];
        &rest[..face.num_vertices_or_edges as usize]
    }

    pub fn faces_at(self, corner: usize) -> impl Iterator<Item = usize> {
        let vertex = self.0.vertices()[corner];
        let rest = &self.0.faces_adj_to_vertex()[vertex.first_adj_face_or_edge as usize..];
        rest[..vertex.num_adj_faces_or_edge as usize]
            .iter()
            .map(|index| *index as usize)
    }

    /// Of the faces at the extreme corner, the one that is turned most to `direction`.
    pub fn facing(self, direction: DVec3) -> usize {
        let faces = self
            .faces_at(self.extreme(direction))
            .map(|face| (face, self.normal(face).dot(direction)));
        faces
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .expect("every corner has a face")
            .0
    }

    /// The index of the corner that lies farthest along `direction`.
    pub fn extreme(self, direction: DVec3) -> usize {
        let corners = self.corners();
        let higher = |best: (usize, f64), index: usize| {
            let height = corners[index].as_dvec3().dot(direction);
            if height > best.1 {
                (index, height)
            } else {
                best
            }
        };
        if corners.len() <= FEW_CORNERS {
            return (0..corners.len()).fold((0, f64::MIN), higher).0;
        }
        let samples = (0..corners.len()).step_by(corners.len().isqrt());
        let mut best = samples.fold((0, f64::MIN), higher);
        loop {
            let mut next = best;
            for outline in self.faces_at(best.0).map(|face| self.outline(face)) {
                let climb = |best, index: &u32| higher(best, *index as usize);
                next = match outline.iter().position(|index| *index as usize == best.0) {
                    Some(at) => [
                        at.checked_sub(1).unwrap_or(outline.len() - 1),
                        if at + 1 == outline.len() { 0 } else { at + 1 },
                    ]
                    .iter()
                    .map(|at| &outline[*at])
                    .fold(next, climb),
                    None => outline.iter().fold(next, climb),
                };
            }
            if next.0 == best.0 {
                return best.0;
            }
            best = next;
        }
    }
}

/// Coplanar triangles of a hull, as one polygon.
struct Polygon {
    normal: DVec3,
    outline: Vec<u32>,
    /// The outline's corners, and those that lie within it or along its sides.
    members: Vec<u32>,
}

/// The polyhedron that a convex surface bounds. Corners within `tolerance` of a plane lie in it.
pub fn build(
    points: &[DVec3],
    triangles: &[[u32; 3]],
    center: DVec3,
    tolerance: f64,
) -> Option<ConvexPolyhedron> {
    let mut polygons = polygons(points, triangles, tolerance);
    let clearance = |face: &Polygon| (points[face.outline[0] as usize] - center).dot(face.normal);
    let nearest = (0..polygons.len())
        .min_by(|a, b| clearance(&polygons[*a]).total_cmp(&clearance(&polygons[*b])))?;
    polygons.swap(0, nearest);

    let mut corners: Vec<u32> = polygons.iter().flat_map(|p| &p.outline).copied().collect();
    corners.sort_unstable();
    corners.dedup();
    let distance = |at: &usize| points[corners[*at] as usize].distance_squared(center);
    let farthest = (0..corners.len()).max_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    corners.swap(0, farthest);

    let new_index: FxHashMap<u32, u32> = corners.iter().copied().zip(0..).collect();
    for polygon in &mut polygons {
        for list in [&mut polygon.outline, &mut polygon.members] {
            *list = list
                .iter()
                .filter_map(|old| new_index.get(old))
                .copied()
                .collect();
        }
    }
    let kept = corners.iter().map(|index| points[*index as usize]);
    let kept: Vec<Vector> = kept.chain([center]).map(|point| point.as_vec3()).collect();
    assemble(&kept, &polygons)
}

fn polygons(points: &[DVec3], triangles: &[[u32; 3]], tolerance: f64) -> Vec<Polygon> {
    let point = |index: u32| points[index as usize];
    let areas: Vec<DVec3> = (triangles.iter())
        .map(|&[a, b, c]| (point(b) - point(a)).cross(point(c) - point(a)))
        .collect();
    let mut owners = FxHashMap::default();
    for (index, triangle) in triangles.iter().enumerate() {
        owners.extend(sides(triangle).map(|side| (side, index)));
    }
    // The largest triangle of a face has the truest normal, so it seeds the face.
    let mut seeds: Vec<usize> = (0..triangles.len()).collect();
    seeds.sort_by(|a, b| {
        areas[*b]
            .length_squared()
            .total_cmp(&areas[*a].length_squared())
    });

    let (mut taken, mut found) = (vec![false; triangles.len()], Vec::new());
    for seed in seeds {
        let Some(normal) = areas[seed].try_normalize().filter(|_| !taken[seed]) else {
            continue;
        };
        let height = |index: &u32| (point(*index) - point(triangles[seed][0])).dot(normal);
        let (mut members, mut frontier) = (Vec::new(), vec![seed]);
        taken[seed] = true;
        while let Some(index) = frontier.pop() {
            members.extend(triangles[index]);
            for [from, to] in sides(&triangles[index]) {
                if let Some(&next) = owners.get(&[to, from])
                    && !taken[next]
                    && triangles[next].iter().all(|c| height(c).abs() <= tolerance)
                {
                    taken[next] = true;
                    frontier.push(next);
                }
            }
        }
        members.sort_unstable();
        members.dedup();
        let outline = outline(points, &members, normal);
        found.extend((outline.len() >= 3).then_some(Polygon {
            normal,
            outline,
            members,
        }));
    }
    found
}

/// The corners of the convex polygon around coplanar points, anticlockwise about `normal`.
fn outline(points: &[DVec3], members: &[u32], normal: DVec3) -> Vec<u32> {
    let across = normal.any_orthonormal_vector();
    let point = |index: u32| points[index as usize];
    let key = |index: &u32| [across, normal.cross(across)].map(|axis| axis.dot(point(*index)));
    let mut sorted = members.to_vec();
    sorted.sort_by(|a, b| {
        let (a, b) = (key(a), key(b));
        a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1]))
    });
    let mut whole = Vec::new();
    for _ in ["lower half", "upper half"] {
        let mut half: Vec<u32> = Vec::new();
        for &next in &sorted {
            while let [.., a, b] = half[..]
                && (point(b) - point(a))
                    .cross(point(next) - point(a))
                    .dot(normal)
                    <= 0.0
            {
                half.pop();
            }
            half.push(next);
        }
        whole.extend(&half[..half.len() - 1]);
        sorted.reverse();
    }
    whole
}

/// Writes the fields of a `ConvexPolyhedron`, in their order, and reads them back as one.
fn assemble(points: &[Vector], polygons: &[Polygon]) -> Option<ConvexPolyhedron> {
    let (mut faces, mut face_edges, mut face_corners) = (Vec::new(), Vec::new(), Vec::new());
    let (mut edges, mut edge_index) = (Vec::new(), FxHashMap::default());
    let mut around = vec![Vec::new(); points.len()];
    for (polygon, face) in polygons.iter().zip(0u32..) {
        let start = face_corners.len();
        faces.push((
            start as u32,
            polygon.outline.len() as u32,
            polygon.normal.as_vec3(),
        ));
        face_corners.extend(polygon.outline.iter().copied());
        for [from, to] in sides(&polygon.outline) {
            let edge = *edge_index
                .entry([from.min(to), from.max(to)])
                .or_insert_with(|| {
                    let along =
                        (points[to as usize] - points[from as usize]).normalize_or(Vector::X);
                    edges.push(([from, to], [face; 2], along, false));
                    edges.len() as u32 - 1
                });
            edges[edge as usize].1[1] = face;
            face_edges.push(edge);
        }
        let leaving: FxHashMap<_, _> = polygon.outline.iter().zip(&face_edges[start..]).collect();
        for corner in &polygon.members {
            let edge = leaving.get(corner).map_or(face_edges[start], |edge| **edge);
            around[*corner as usize].push((face, edge));
        }
    }
    let mut end = 0;
    let spans = around.iter().map(|list| {
        end += list.len() as u32;
        (end - list.len() as u32, list.len() as u32)
    });
    let spans: Vec<(u32, u32)> = spans.collect();
    let (corner_faces, corner_edges): (Vec<u32>, Vec<u32>) = around.into_iter().flatten().unzip();
    let fields = (
        points,
        spans,
        faces,
        edges,
        corner_faces,
        corner_edges,
        face_edges,
        face_corners,
    );
    bincode::deserialize(&bincode::serialize(&fields).ok()?).ok()
}
