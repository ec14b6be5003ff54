//! The part of a convex shape that lies below a plane.

use std::f64::consts::{FRAC_PI_2, PI};

use arrayvec::ArrayVec;
use rapier3d::glamx::DVec3;

use super::hull::Hull;

/// Gauss's rule on [-1, 1], as places and weights.
const NODES: [(f64, f64); 4] = [
    (-0.861_136_311_594_052_6, 0.347_854_845_137_453_8),
    (-0.339_981_043_584_856_3, 0.652_145_154_862_546_1),
    (0.339_981_043_584_856_3, 0.652_145_154_862_546_1),
    (0.861_136_311_594_052_6, 0.347_854_845_137_453_8),
];
/// The sums for a box lose their digits if one edge rises by less than this share of another.
const LEVEL: f64 = 2e-4;

/// Holds the points whose height along the unit vector `up` is below `level`.
#[derive(Clone, Copy)]
pub struct Below {
    pub up: DVec3,
    pub level: f64,
}

/// A volume, and the integral of position over it.
pub type Section = (f64, DVec3);

impl Below {
    /// The plane must cut the ball.
    pub fn ball(self, radius: f64) -> Section {
        let depth = radius + self.level;
        let waterline = depth * (radius - self.level);
        (
            PI * depth * depth * (radius - depth / 3.0),
            self.up * (-PI / 4.0 * waterline * waterline),
        )
    }

    /// Each corner starts an octant, of which the plane cuts off a tetrahedron. With alternating
    /// signs those add up to the box's part.
    pub fn cuboid(self, half: DVec3) -> Section {
        let slope = self.up * half * 2.0;
        let rise = slope
            .abs()
            .max(DVec3::splat(LEVEL * slope.abs().max_element()));
        let depth = self.level + rise.element_sum() / 2.0;
        let (mut cubes, mut fourths, mut moment) = (0.0, 0.0, DVec3::ZERO);
        for corner in 0..8_u32 {
            let at = DVec3::from([0, 1, 2].map(|axis| f64::from(corner >> axis & 1)));
            let sign = if corner.count_ones() % 2 == 0 {
                1.0
            } else {
                -1.0
            };
            let height = (depth - at.dot(rise)).max(0.0);
            let cube = sign * height * height * height;
            (cubes, fourths, moment) = (cubes + cube, fourths + cube * height, moment + at * cube);
        }
        let (scale, run) = (half.element_product() * (4.0 / 3.0), rise.recip());
        let scale = scale * run.element_product();
        let centered = moment + run * (fourths / 4.0) - cubes / 2.0;
        (
            cubes * scale,
            centered * (slope * run) * half * (2.0 * scale),
        )
    }

    /// The tetrahedra have their tip in the plane, so the cut face adds none.
    pub fn hull(self, hull: Hull) -> Section {
        let tip = hull.center() - self.up * (hull.center().dot(self.up) - self.level);
        let (mut volume, mut moment) = (0.0, DVec3::ZERO);
        for outline in hull.faces().map(|face| hull.outline(face)) {
            let mut fan: Option<(DVec3, DVec3)> = None;
            let mut add = |next: DVec3| {
                let (first, last) = fan.get_or_insert((next, next));
                let sixfold = first.dot(last.cross(next));
                (volume, moment) = (volume + sixfold, moment + (*first + *last + next) * sixfold);
                *last = next;
            };
            let mut from = hull.corner(outline[outline.len() - 1]) - tip;
            for to in outline.iter().map(|corner| hull.corner(*corner) - tip) {
                let (start, end) = (from.dot(self.up), to.dot(self.up));
                if (start < 0.0) != (end < 0.0) {
                    add(from.lerp(to, start / (start - end)));
                }
                if end < 0.0 {
                    add(to);
                }
                from = to;
            }
        }
        (volume / 6.0, moment / 24.0 + tip * (volume / 6.0))
    }

    /// A cylinder or a cone along Y, with these radii at its bottom and its top.
    pub fn frustum(self, half: f64, radii: [f64; 2]) -> Section {
        let (middle, taper) = (
            (radii[0] + radii[1]) / 2.0,
            (radii[1] - radii[0]) / half / 2.0,
        );
        let (Self { up, level }, tilt) = (self, self.tilt());
        let grazes = [-tilt, tilt].map(|side| (level - side * middle) / (up.y + side * taper));
        self.discs([-half, half], grazes, |y| middle + taper * y)
    }

    /// A capsule along Y.
    pub fn capsule(self, half: f64, radius: f64) -> Section {
        let cap = |center: f64, ends: [f64; 2]| {
            let level = self.level - self.up.y * center;
            let across = self.tilt() * (radius * radius - level * level).max(0.0).sqrt();
            let grazes = [-across, across].map(|way| center + level * self.up.y + way);
            let width = |y: f64| (radius * radius - (y - center) * (y - center)).sqrt();
            self.discs(ends, grazes, width)
        };
        let parts = [
            cap(-half, [-half - radius, -half]),
            self.frustum(half, [radius; 2]),
            cap(half, [half, half + radius]),
        ];
        let sum = |a: Section, b: Section| (a.0 + b.0, a.1 + b.1);
        parts.into_iter().fold(Section::default(), sum)
    }

    fn tilt(self) -> f64 {
        self.up.with_y(0.0).length()
    }

    /// Sums the discs along Y. Their wet area is smooth but for where the plane `grazes` a rim.
    fn discs(self, ends: [f64; 2], grazes: [f64; 2], radius: impl Fn(f64) -> f64) -> Section {
        let mut stops: ArrayVec<f64, 4> = ends.into_iter().collect();
        stops.extend(grazes.into_iter().filter(|y| ends[0] < *y && *y < ends[1]));
        stops.sort_unstable_by(f64::total_cmp);
        let (tilt, mut volume, mut along, mut across) = (self.tilt(), 0.0, 0.0, 0.0);
        for span in stops.windows(2) {
            let (middle, half) = ((span[0] + span[1]) / 2.0, (span[1] - span[0]) / 2.0);
            for (node, weight) in NODES {
                let y = middle + half * node;
                let (depth, r) = (self.level - self.up.y * y, radius(y));
                let area = if depth.abs() < tilt * r {
                    let sine = depth / (tilt * r);
                    let cosine = (1.0 - sine * sine).sqrt();
                    across -= weight * half * (2.0 / 3.0) * (r * cosine).powi(3) / tilt;
                    r * r * (FRAC_PI_2 + libm::asin(sine) + sine * cosine)
                } else if depth > 0.0 && r > 0.0 {
                    PI * r * r
                } else {
                    0.0
                };
                volume += weight * half * area;
                along += weight * half * area * y;
            }
        }
        (volume, (self.up * across).with_y(along))
    }
}
