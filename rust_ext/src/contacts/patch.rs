//! The points at which two convex shapes touch, or soon may, along one normal.

use rapier3d::glamx::DVec3;
use smallvec::SmallVec;

use crate::geometry::convex::{Convex, Corners, Form};
use crate::geometry::separation::Separation;

/// The cosine of the angle, a quarter of a degree, within which two directions are one.
pub const ALIGNED: f64 = 0.99999;
/// A round host is a dome to a guest that is this many times smaller.
const DOME: f64 = 2.0;
/// In m.
const SAGITTA: f64 = 0.0005;

#[derive(Clone, Copy)]
pub struct Point {
    pub on_host: DVec3,
    pub on_guest: DVec3,
    pub gap: f64,
}

#[derive(Clone)]
pub struct Patch {
    /// From the host to the guest.
    pub normal: DVec3,
    pub points: SmallVec<[Point; 4]>,
    /// Whether the normal is that of a flat face of either shape.
    pub on_face: bool,
    /// The inner radius of the thinner shape.
    pub size: f64,
    /// Whether the points are the corners of one polygon, and so all distinct.
    is_outline: bool,
}

impl Patch {
    /// The points that are at most `reach` apart.
    pub fn between(host: &Convex, guest: &Convex, apart: &Separation, reach: f64) -> Self {
        let mut patch = Self::empty(host, guest, apart.normal);
        if !matches!(host.form, Form::Point) && !matches!(guest.form, Form::Point) {
            patch.overlay(host, guest, apart.gap, reach);
        }
        // A polygon misses the rim of a round cap, and a ball has only this one point.
        let missed = patch.least_gap() > apart.gap + 1e-3 * patch.size;
        if let Some(on_host) = apart.point.filter(|_| missed && apart.gap <= reach) {
            patch.add(on_host, apart.gap);
        }
        if host.outer > DOME * guest.outer && !matches!(guest.form, Form::Point) {
            patch.flatten_dome(host, guest);
        }
        patch
    }

    /// A face on a much larger ball or drum would rock on its one point or line, ever harder. So
    /// the host counts as flat for as far around as it is within `SAGITTA` of that.
    fn flatten_dome(&mut self, host: &Convex, guest: &Convex) {
        let is_side = host.frame.unturn(self.normal).y.abs() < 0.005;
        let radius = match host.form {
            Form::Point | Form::Segment(_) => host.skin,
            Form::Cylinder { radius, .. } if is_side => radius,
            _ => return,
        };
        let (Some(&first), Some(&last)) = (self.points.first(), self.points.last()) else {
            return;
        };
        let slack = SAGITTA.min(0.005 * guest.inner);
        if radius <= DOME * guest.outer || (first.gap - last.gap).abs() > slack {
            return;
        }
        let (mut corners, along) = (Corners::new(), last.on_guest - first.on_guest);
        guest.facet(-self.normal, &mut corners);
        let before = self.points.len();
        for &corner in &corners {
            let corner = corner - self.normal * guest.skin;
            let share = (corner - first.on_guest).dot(along) / along.length_squared().max(1e-30);
            let start = first.towards(&last, share.clamp(0.0, 1.0));
            let way = (corner - start.on_guest).clamp_length_max((2.0 * radius * slack).sqrt());
            let rise = way.dot(self.normal);
            if rise.abs() <= slack {
                self.add(start.on_host + way - self.normal * rise, start.gap + rise);
                self.is_outline = false;
            }
        }
        if self.points.len() == before + corners.len() {
            self.points.drain(..before);
        }
    }

    /// The nearest point alone, whether or not it is over the host.
    pub fn at_point(host: &Convex, guest: &Convex, apart: &Separation) -> Self {
        let mut patch = Self::empty(host, guest, apart.normal);
        apart
            .point
            .into_iter()
            .for_each(|point| patch.add(point, apart.gap));
        patch
    }

    fn empty(host: &Convex, guest: &Convex, normal: DVec3) -> Self {
        Self {
            normal,
            points: SmallVec::new(),
            on_face: false,
            size: host.inner.min(guest.inner),
            is_outline: true,
        }
    }

    pub fn least_gap(&self) -> f64 {
        self.points
            .iter()
            .fold(f64::MAX, |least, point| least.min(point.gap))
    }

    /// As it is before the guest has moved `ahead`.
    pub fn moved_back(mut self, ahead: DVec3) -> Self {
        for point in &mut self.points {
            point.on_guest -= ahead;
            point.gap -= ahead.dot(self.normal);
        }
        // The two are apart now, so a point that seems to overlap has yet to come round an edge.
        self.points.retain(|point| point.gap > 0.0);
        self
    }

    pub fn absorb(&mut self, other: &Self) {
        self.points.extend_from_slice(&other.points);
        (self.size, self.is_outline) = (self.size.max(other.size), false);
    }

    pub fn split_off_above(&mut self, level: f64) -> Option<Self> {
        let above = self.points.iter().filter(|point| point.gap > level);
        above.clone().next()?;
        let points = above.copied().collect();
        self.points.retain(|point| point.gap <= level);
        Some(Self { points, ..*self })
    }

    fn add(&mut self, on_host: DVec3, gap: f64) {
        let on_guest = on_host + self.normal * gap;
        self.points.push(Point {
            on_host,
            on_guest,
            gap,
        });
    }

    /// Adds the corners of what the two facets share, seen along the normal.
    fn overlay(&mut self, host: &Convex, guest: &Convex, least: f64, reach: f64) {
        let (mut below, mut above) = (Corners::new(), Corners::new());
        let (floor, ceiling) = (
            host.facet(self.normal, &mut below),
            guest.facet(-self.normal, &mut above),
        );
        let (facing_up, facing_down) = (floor.dot(self.normal), -ceiling.dot(self.normal));
        if facing_up.max(facing_down) < 0.3 {
            return self.overlay_lines((&below, host.skin), (&mut above, guest.skin), reach);
        }
        let (base, face, other, corners, sign) =
            match facing_up > ALIGNED || facing_up >= facing_down {
                true => (&below, floor, guest, &mut above, 1.0),
                false => (&above, ceiling, host, &mut below, -1.0),
            };
        self.on_face = facing_up.max(facing_down) > ALIGNED;
        if self.on_face {
            self.normal = face * sign;
        }
        let up = self.normal * sign;
        let origin = base.first().copied().unwrap_or(host.frame.origin);
        let slant = face / up.dot(face);
        let gap_at = |corner: DVec3| (corner - origin).dot(slant) - other.skin;
        // A line that lies along an edge must not slip off it by rounding.
        let sides = sides_of(base, up, 1e-3 * self.size);
        let overhangs = sides
            .clone()
            .fold(false, |cut, side| clip(corners, &side) | cut);
        if self.on_face {
            let outline = corners.len();
            other.other_corners(-up, |corner| {
                let is_new = || !corners[..outline].contains(&corner);
                if gap_at(corner) <= reach
                    && is_new()
                    && sides.clone().all(|side| side.room(corner) >= 0.0)
                {
                    corners.push(corner);
                }
            });
            self.is_outline = corners.len() == outline;
        }
        let least = if self.on_face { f64::MIN } else { least };
        for &corner in corners.iter() {
            self.add_within(
                corner - up * other.skin,
                gap_at(corner).max(least),
                sign,
                reach,
            );
        }
        if overhangs {
            self.overlay_other_faces(host, guest, 1.0, reach);
            self.overlay_other_faces(guest, host, -1.0, reach);
        }
    }

    /// What lies across a gently curved hull is borne by more faces than one.
    ///
    /// `sign` is 1 if `hull` is the host, and -1 if it is the guest.
    fn overlay_other_faces(&mut self, hull: &Convex, other: &Convex, sign: f64, reach: f64) {
        let (up, slack) = (self.normal * sign, 1e-3 * self.size);
        hull.other_faces(up, |face, base| {
            let (mut corners, before) = (Corners::new(), self.points.len());
            other.facet(-up, &mut corners);
            for side in sides_of(base, up, slack) {
                clip(&mut corners, &side);
            }
            for &corner in &corners {
                let gap = (corner - base[0]).dot(face) / up.dot(face) - other.skin;
                self.add_within(corner - up * other.skin, gap, sign, reach);
            }
            self.is_outline &= self.points.len() == before;
            self.points.len() > before
        });
    }

    /// Adds a point of the guest if `sign` is 1, or of the host if it is -1.
    fn add_within(&mut self, point: DVec3, gap: f64, sign: f64, reach: f64) {
        if gap <= reach {
            self.add(
                if sign > 0.0 {
                    point - self.normal * gap
                } else {
                    point
                },
                gap,
            );
        }
    }

    /// Lines that run side by side touch at both ends of what they share.
    fn overlay_lines(
        &mut self,
        (host, skin): (&Corners, f64),
        (guest, other_skin): (&mut Corners, f64),
        reach: f64,
    ) {
        let (&[a, b], 2) = (&host[..], guest.len()) else {
            return;
        };
        let along = (b - a).reject_from_normalized(self.normal);
        let Some(direction) = along.try_normalize() else {
            return;
        };
        let ends = [
            Side::through(a, direction, 0.0),
            Side::through(b, -direction, 0.0),
        ];
        for end in &ends {
            clip(guest, end);
        }
        let astray = |point: &DVec3| (*point - a).dot(self.normal.cross(direction)).abs();
        if guest.iter().all(|point| astray(point) < 0.1 * self.size) {
            for &point in guest.iter() {
                let under = a.lerp(b, (point - a).dot(along) / along.length_squared());
                let gap = (point - under).dot(self.normal) - skin - other_skin;
                if gap <= reach {
                    self.add(under + self.normal * skin, gap);
                }
            }
        }
    }

    /// Keeps the deepest point, and up to three that widen its footing most.
    ///
    /// A point counts for more if it touches too, and for less the more steeply it rises.
    pub fn keep_four(&mut self) {
        let is_done = self.points.len() <= if self.is_outline { 4 } else { 1 };
        let Some(&deepest) = (!is_done).then(|| self.deepest()).flatten() else {
            return;
        };
        let flat =
            |point: &Point| (point.on_guest - deepest.on_guest).reject_from_normalized(self.normal);
        let mut kept: SmallVec<[Point; 4]> = SmallVec::from_slice(&[deepest]);
        let mut footing = [DVec3::ZERO; 4];
        while kept.len() < 4 {
            let mut best = (0.0, None);
            for point in &self.points {
                let out =
                    distance_squared_outside(&footing[..kept.len()], flat(point), self.normal);
                let lift = point.gap.max(0.0) - deepest.gap.max(0.0);
                let gentleness = out / (out + 1000.0 * lift * lift);
                let score = out
                    * gentleness
                    * gentleness
                    * if lift < 1e-4 * self.size { 100.0 } else { 1.0 };
                // Ties go to the earlier point, so that rounding does not move the footing about.
                if out > 1e-4 * self.size * self.size && score > 1.001 * best.0 {
                    best = (score, Some(*point));
                }
            }
            let Some(point) = best.1 else {
                break;
            };
            footing[kept.len()] = flat(&point);
            kept.push(point);
        }
        self.points = kept;
    }

    fn deepest(&self) -> Option<&Point> {
        let level = self.least_gap() + 1e-4 * self.size.min(0.1);
        self.points.iter().find(|point| point.gap <= level)
    }

    /// Puts a first point under `center`, if the patch spans that. `place` picks a point's side.
    ///
    /// The solver visits each point once, so a flat landing on the corners alone leaves a spin.
    pub fn lead_with(&mut self, center: DVec3, place: impl Fn(&Point) -> DVec3) -> bool {
        let normal = self.normal;
        let flat = |point: &Point| (place(point) - center).reject_from_normalized(normal);
        let across = normal.any_orthonormal_vector();
        let bearing = |point: &Point| {
            libm::atan2(
                flat(point).dot(normal.cross(across)),
                flat(point).dot(across),
            )
        };
        self.points
            .sort_by(|a, b| bearing(a).total_cmp(&bearing(b)));
        let ring: Corners = self.points.iter().map(flat).collect();
        let middle = if let [from, to] = ring[..] {
            let share = -from.dot(to - from) / from.distance_squared(to);
            if !(0.1..0.9).contains(&share) {
                return false;
            }
            self.points[0].towards(&self.points[1], share)
        } else {
            if distance_squared_outside(&ring, DVec3::ZERO, normal) > 0.0 {
                return false;
            }
            let gap = self.points.iter().map(|point| point.gap).sum::<f64>() / ring.len() as f64;
            let first = self.points[0];
            let on_guest = first.on_guest - ring[0] + normal * (gap - first.gap);
            Point {
                on_host: first.on_host - ring[0],
                on_guest,
                gap,
            }
        };
        if let [a, b, c, d] = self.points[..] {
            // Friction acts at the mean of the points, which these three leave where it was.
            self.points = SmallVec::from_slice(&[
                a.towards(&d, 0.25),
                b.towards(&c, 0.25),
                c.towards(&d, 0.5),
            ]);
        }
        self.points.insert(0, middle);
        true
    }
}

impl Point {
    fn towards(&self, other: &Self, share: f64) -> Self {
        Self {
            on_host: self.on_host.lerp(other.on_host, share),
            on_guest: self.on_guest.lerp(other.on_guest, share),
            gap: self.gap + (other.gap - self.gap) * share,
        }
    }
}

/// A plane that bounds a face sideways.
struct Side {
    inward: DVec3,
    offset: f64,
}

impl Side {
    fn through(point: DVec3, inward: DVec3, slack: f64) -> Self {
        Self {
            inward,
            offset: point.dot(inward) - slack,
        }
    }

    fn room(&self, point: DVec3) -> f64 {
        point.dot(self.inward) - self.offset
    }
}

fn sides_of(face: &[DVec3], up: DVec3, slack: f64) -> impl Iterator<Item = Side> + Clone {
    let area: DVec3 = edges(face)
        .map(|(from, to)| (from - face[0]).cross(to - face[0]))
        .sum();
    let up = up * area.dot(up).signum();
    edges(face)
        .map(move |(from, to)| Side::through(from, up.cross(to - from).normalize_or_zero(), slack))
}

fn edges(corners: &[DVec3]) -> impl Iterator<Item = (DVec3, DVec3)> + Clone {
    let next = |at: usize| *corners.get(at + 1).unwrap_or(&corners[0]);
    (0..corners.len()).map(move |at| (corners[at], next(at)))
}

/// Cuts a polygon or a line down to what is within one side. Returns whether it cut.
fn clip(corners: &mut Corners, side: &Side) -> bool {
    if corners.iter().all(|corner| side.room(*corner) >= 0.0) {
        return false;
    }
    let count = corners.len();
    for at in 0..count {
        let (from, to) = (
            corners[at],
            corners[if at + 1 == count { 0 } else { at + 1 }],
        );
        let (before, after) = (side.room(from), side.room(to));
        if before >= 0.0 {
            corners.push(from);
        }
        let is_way_back_of_a_line = at == 1 && count == 2;
        if (before < 0.0) != (after < 0.0) && !is_way_back_of_a_line {
            corners.push(from.lerp(to, before / (before - after)));
        }
    }
    corners.drain(..count);
    true
}

/// From a convex polygon, a line or a point that is square to `normal`.
fn distance_squared_outside(corners: &[DVec3], point: DVec3, normal: DVec3) -> f64 {
    let (mut nearest, mut turns) = (f64::MAX, 0.0);
    let count = if corners.len() == 2 { 1 } else { corners.len() };
    for (from, to) in edges(corners).take(count) {
        let (along, offset) = (to - from, point - from);
        let share =
            (offset.dot(along) / along.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        nearest = nearest.min((offset - along * share).length_squared());
        turns += along.cross(offset).dot(normal).signum();
    }
    if count > 2 && turns.abs() == count as f64 {
        0.0
    } else {
        nearest
    }
}
