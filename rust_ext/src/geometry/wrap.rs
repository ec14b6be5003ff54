//! The triangles of the convex hull of some points, by Quickhull on whole numbers.
//!
//! The engine's own works in f32, and folds the hull of a machined part, whose many points lie
//! almost in one plane. On a fine grid every test is exact, so the result is always convex.

use rapier3d::glamx::DVec3;
use rapier3d::prelude::Vector;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The grid has 2³⁸ steps from the origin to the farthest coordinate, so that a volume fits an i128.
const STEPS: f64 = (1_u64 << 38) as f64;

type Whole = [i128; 3];

struct Face {
    corners: [u32; 3],
    outward: Whole,
    /// The points that are above it, and were given to no other face. `None` once it is replaced.
    above: Option<Vec<u32>>,
}

struct Wrap {
    points: Vec<Whole>,
    faces: Vec<Face>,
    /// The face on the left of each side.
    owners: FxHashMap<[u32; 2], usize>,
}

/// The points on the grid, and triangles that are wound outwards. `None` if they have no volume.
pub fn wrap(points: &[Vector]) -> Option<(Vec<DVec3>, Vec<[u32; 3]>)> {
    let farthest = points
        .iter()
        .map(|point| point.abs().max_element())
        .reduce(f32::max)?;
    // A power of two, so that most coordinates are on the grid already.
    let step = libm::exp2(libm::ceil(libm::log2(farthest.into()))) / STEPS;
    let on_grid: Vec<DVec3> = points
        .iter()
        .map(|point| (point.as_dvec3() / step).round())
        .collect();
    let whole = on_grid
        .iter()
        .map(|point| point.to_array().map(|x| i128::from(x as i64)));
    let mut wrap = Wrap {
        points: whole.collect(),
        faces: Vec::new(),
        owners: FxHashMap::with_capacity_and_hasher(8 * points.len().min(512), FxBuildHasher),
    };
    let [a, b, c, d] = wrap.tetrahedron()?;
    wrap.add(
        [[a, b, c], [a, d, b], [a, c, d], [b, d, c]],
        (0..points.len() as u32).collect(),
    );
    let mut next = 0;
    while let Some(face) = wrap.faces.get(next) {
        let above = face.above.iter().flatten().copied();
        if let Some(peak) = above.max_by_key(|point| wrap.height(face, *point)) {
            wrap.reach(next, peak);
        }
        next += 1;
    }
    let triangles = wrap
        .faces
        .iter()
        .filter(|face| face.above.is_some())
        .map(|face| face.corners);
    Some((
        on_grid.into_iter().map(|point| point * step).collect(),
        triangles.collect(),
    ))
}

impl Wrap {
    fn way(&self, from: u32, to: u32) -> Whole {
        let (from, to) = (&self.points[from as usize], &self.points[to as usize]);
        [to[0] - from[0], to[1] - from[1], to[2] - from[2]]
    }

    fn face(&self, corners @ [a, b, c]: [u32; 3]) -> Face {
        let (u, v) = (self.way(a, b), self.way(a, c));
        let across = |i: usize, j: usize| u[i] * v[j] - u[j] * v[i];
        let outward = [across(1, 2), across(2, 0), across(0, 1)];
        Face {
            corners,
            outward,
            above: Some(Vec::new()),
        }
    }

    fn height(&self, face: &Face, point: u32) -> i128 {
        let way = self.way(face.corners[0], point);
        (0..3).map(|axis| way[axis] * face.outward[axis]).sum()
    }

    /// Four points far apart, the last below the first three.
    fn tetrahedron(&self) -> Option<[u32; 4]> {
        let all = 0..self.points.len() as u32;
        let size = |vector: Whole| vector.map(i128::abs).iter().sum::<i128>();
        let a = all
            .clone()
            .min_by_key(|point| self.points[*point as usize])?;
        let b = all.clone().max_by_key(|point| size(self.way(a, *point)))?;
        let c = all
            .clone()
            .max_by_key(|point| size(self.face([a, b, *point]).outward))?;
        let base = self.face([a, b, c]);
        let d = all.max_by_key(|point| self.height(&base, *point).abs())?;
        match self.height(&base, d) {
            0 => None,
            ..0 => Some([a, b, c, d]),
            _ => Some([b, a, c, d]),
        }
    }

    fn add(&mut self, triangles: impl IntoIterator<Item = [u32; 3]>, mut loose: Vec<u32>) {
        for corners in triangles {
            let mut face = self.face(corners);
            face.above = Some(
                loose
                    .extract_if(.., |point| self.height(&face, *point) > 0)
                    .collect(),
            );
            self.owners
                .extend(sides(&corners).map(|side| (side, self.faces.len())));
            self.faces.push(face);
        }
    }

    /// Replaces the faces that `peak` is above, of which `first` is one, by a cone to it.
    fn reach(&mut self, first: usize, peak: u32) {
        let mut loose = self.faces[first].above.take().unwrap_or_default();
        let (mut replaced, mut cone) = (vec![first], Vec::new());
        while let Some(index) = replaced.pop() {
            for [from, to] in sides(&self.faces[index].corners.clone()) {
                let neighbour = self.owners[&[to, from]];
                if self.height(&self.faces[neighbour], peak) <= 0 {
                    cone.push([from, to, peak]);
                } else if let Some(above) = self.faces[neighbour].above.take() {
                    loose.extend(above);
                    replaced.push(neighbour);
                }
            }
        }
        self.add(cone, loose);
    }
}

pub fn sides(corners: &[u32]) -> impl Iterator<Item = [u32; 2]> {
    (0..corners.len()).map(|at| [corners[at], corners[(at + 1) % corners.len()]])
}
