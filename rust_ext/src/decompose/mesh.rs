//! Triangles that share their corners, and seeded ways to pick points on them.

use rapier3d::glamx::DVec3;
use rapier3d::prelude::Vector;
use rustc_hash::{FxHashMap, FxHashSet};

/// Corners this near are one, as a share of the mesh's extent.
const WELD: f64 = 1e-6;
/// A mesh with more triangles is coarsened before it is cut.
const MOST_TRIANGLES: usize = 60_000;

pub type Face = [DVec3; 3];

pub struct Mesh {
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// Vertices that no triangle uses are left out.
    pub fn welded(vertices: &[Vector], triangles: &[[u32; 3]]) -> Self {
        let point = |index: u32| vertices[index as usize].as_dvec3();
        let (low, high) = bounds(triangles.iter().flatten().map(|index| point(*index)));
        let step = WELD * (high - low).max_element();
        Self::gathered(triangles, point, |index| {
            (((point(index) - low) / step).round().as_ivec3().into(), 0)
        })
    }

    /// Joins the corners in each cell of a grid, which keeps a closed surface closed.
    pub fn coarsened(self) -> Self {
        if self.triangles.len() <= MOST_TRIANGLES {
            return self;
        }
        let mut normals = vec![DVec3::ZERO; self.points.len()];
        for triangle in &self.triangles {
            for corner in triangle {
                normals[*corner as usize] += area(&self.face(triangle));
            }
        }
        let point = |index: u32| self.points[index as usize];
        let mut cells = 160.0;
        loop {
            let coarse = Self::gathered(&self.triangles, point, |index| {
                // The two sides of a thin wall face different ways, and so stay apart.
                let normal = normals[index as usize];
                let axis = normal.abs().max_position();
                let facing = 2 * axis as u8 + u8::from(normal[axis] > 0.0);
                ((point(index) * cells).round().as_ivec3().into(), facing)
            });
            if coarse.triangles.len() <= MOST_TRIANGLES || cells < 20.0 {
                return coarse;
            }
            cells *= (0.9 * MOST_TRIANGLES as f64 / coarse.triangles.len() as f64).sqrt();
        }
    }

    /// The first corner with each key stands for the others.
    fn gathered(
        triangles: &[[u32; 3]],
        point: impl Fn(u32) -> DVec3,
        key: impl Fn(u32) -> ([i32; 3], u8),
    ) -> Self {
        let (mut points, mut known) = (Vec::new(), FxHashMap::default());
        let mut renumber = |index: u32| {
            *known.entry(key(index)).or_insert_with(|| {
                points.push(point(index));
                points.len() as u32 - 1
            })
        };
        let triangles = (triangles.iter().map(|triangle| triangle.map(&mut renumber)))
            .filter(|[a, b, c]| a != b && b != c && c != a)
            .collect();
        Self { points, triangles }
    }

    /// Its points, or if there are many, one from each cell of a grid.
    pub fn scattered(&self) -> Vec<DVec3> {
        let ((low, high), mut seen) = (bounds(self.points.iter().copied()), FxHashSet::default());
        let cell = |point: &DVec3| ((point - low) / (high - low) * 40.0).as_ivec3().to_array();
        let is_kept = |point: &DVec3| self.points.len() < 10_000 || seen.insert(cell(point));
        self.points.iter().copied().filter(is_kept).collect()
    }

    pub fn face(&self, triangle: &[u32; 3]) -> Face {
        triangle.map(|index| self.points[index as usize])
    }

    pub fn faces(&self) -> impl Iterator<Item = Face> {
        self.faces_of(&self.triangles)
    }

    pub fn faces_of(&self, triangles: &[[u32; 3]]) -> impl Iterator<Item = Face> {
        triangles.iter().map(|triangle| self.face(triangle))
    }

    pub fn add_point(&mut self, point: DVec3) -> u32 {
        self.points.push(point);
        self.points.len() as u32 - 1
    }
}

/// Along its normal.
pub fn area([a, b, c]: &Face) -> DVec3 {
    (b - a).cross(c - a) / 2.0
}

pub fn normal(face: &Face) -> DVec3 {
    area(face).normalize_or_zero()
}

pub fn middle(points: &[DVec3]) -> DVec3 {
    points.iter().sum::<DVec3>() / points.len() as f64
}

pub fn bounds(points: impl Iterator<Item = DVec3>) -> (DVec3, DVec3) {
    points.fold((DVec3::MAX, DVec3::MIN), |(low, high), point| {
        (low.min(point), high.max(point))
    })
}

/// `count` indices, evenly spaced by weight, so that a heavy one comes several times.
pub fn spread(weights: &[f64], count: usize) -> Vec<usize> {
    let step = weights.iter().sum::<f64>() / count as f64;
    let (mut picked, mut sum) = (Vec::with_capacity(count), 0.0);
    for (index, weight) in weights.iter().enumerate() {
        sum += weight;
        while picked.len() < count && (picked.len() as f64 + 0.5) * step < sum {
            picked.push(index);
        }
    }
    picked
}

/// The same numbers in every run, from a linear congruence.
#[derive(Default)]
pub struct Dice(u64);

impl Dice {
    /// From 0 up to 1.
    pub fn share(&mut self) -> f64 {
        self.0 =
            (self.0.wrapping_mul(6_364_136_223_846_793_005)).wrapping_add(0x9E37_79B9_7F4A_7C15);
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[(self.share() * items.len() as f64) as usize]
    }

    pub fn direction(&mut self) -> DVec3 {
        loop {
            let point = DVec3::new(self.share(), self.share(), self.share()) * 2.0 - 1.0;
            if (0.01..1.0).contains(&point.length_squared()) {
                return point.normalize();
            }
        }
    }

    pub fn point_on(&mut self, [a, b, c]: &Face) -> DVec3 {
        let (out, across) = (self.share().sqrt(), self.share());
        a + (b - a + (c - b) * across) * out
    }
}
