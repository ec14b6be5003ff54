//! The contact of one convex piece of the host with one of the guest.

use rapier3d::glamx::DVec3;
use rapier3d::prelude::{Pose, Ray, ShapeType};

use super::pair::Pair;
use super::patch::{ALIGNED, Patch};
use super::seams::{self, Beyond};
use crate::core::queries::ray;
use crate::geometry::convex::{Convex, Form};
use crate::geometry::separation::{self, Separation, over};
use crate::geometry::{pieces, sweep};

pub struct Meeting<'a> {
    pair: &'a Pair<'a>,
    host: &'a Convex<'a>,
    guest: &'a Convex<'a>,
    /// Surfaces that are this far out of level count as flush.
    tolerance: f64,
    /// Beyond this gap, nothing on the foreseen path can bring the two together.
    limit: f64,
}

impl<'a> Meeting<'a> {
    /// `guess` is a likely normal, or zero.
    pub fn patch(
        pair: &'a Pair,
        host: &'a Convex,
        guest: &'a Convex,
        guess: DVec3,
    ) -> Option<Patch> {
        let approach = pair.approach;
        // Small pieces have many neighbours, and move only a little before they are foreseen.
        let margin = (0.25 * host.outer.max(guest.outer)).clamp(0.006, pair.margin);
        let around = margin + approach.swing + approach.sideways;
        if sweep::passes_clear(host, guest, approach.travel, around) {
            return None;
        }
        let tolerance = seams::tolerance(host.inner.min(guest.inner));
        let meeting = Self {
            pair,
            host,
            guest,
            tolerance,
            limit: margin + approach.swing + approach.distance,
        };
        let mut apart = meeting.separation(guess)?;
        apart = approach
            .freedom
            .way_out(host, guest, &apart)
            .unwrap_or(apart);
        let closing = approach.closing(apart.normal);
        let margin = margin + approach.sideways;
        if apart.gap > margin + closing + approach.swing {
            return None;
        }
        let mut ahead = DVec3::ZERO;
        if approach.is_foreseen && apart.gap > 0.1 * tolerance {
            let swing = approach.swing_along(apart.normal, host, guest);
            if apart.gap > margin + closing + swing {
                return None;
            }
            // A plane that the guest is going to cross must be one at which it really touches.
            if apart.gap <= closing + swing {
                let (path, target) = ((approach.travel, 1.0), (swing, 0.1 * tolerance));
                let (share, there) = sweep::first_touch((host, guest), apart, path, target)?;
                if approach.can_aim {
                    (ahead, apart) = (approach.travel * share, there);
                }
            }
        }
        // One end's blow can double the speed of the other.
        let reach = margin + approach.swing + 2.0 * closing;
        let patch = match ahead == DVec3::ZERO {
            true => meeting.unless_buried(guest, &apart, reach),
            false => (meeting.unless_buried(&guest.moved(ahead), &apart, reach))
                .map(|patch| patch.moved_back(ahead)),
        };
        let Some(patch) = patch.filter(|patch| !patch.points.is_empty()) else {
            return meeting.rise_ahead();
        };
        (meeting.is_loaded(patch.normal) || !seams::grazes(host, guest, &patch, approach.coast))
            .then_some(patch)
    }

    /// The plane of a triangle on a hollow curve, to which the nearer triangles will steer the guest.
    fn rise_ahead(&self) -> Option<Patch> {
        let Self {
            pair,
            host,
            guest,
            tolerance,
            ..
        } = *self;
        let (Form::Triangle(corners), true) = (host.form, pair.approach.can_aim) else {
            return None;
        };
        let face = self.facing(corners);
        let closing = -pair.approach.coast.dot(face.normal);
        let rides = pair
            .earlier
            .iter()
            .any(|patch| patch.normal.dot(face.normal) > 0.5);
        if !rides || face.gap <= 0.0 || closing < face.gap.max(0.1 * tolerance) {
            return None;
        }
        // Where the curve bulges instead, the guest would meet this plane in the open.
        let crossing =
            face.point? + face.normal * face.gap + pair.approach.coast * (face.gap / closing);
        let (way, length) = (crossing - guest.center).normalize_and_length();
        let sight = Ray::new(guest.center.as_vec3(), way.as_vec3());
        ray::cast(
            pair.host,
            &Pose::IDENTITY,
            &sight,
            (length + 0.01 * tolerance) as f32,
        )?;
        Some(Patch::at_point(host, guest, &face))
    }

    /// A contact that holds a body up is never taken away, or the body would tremble.
    fn is_loaded(&self, normal: DVec3) -> bool {
        self.pair.bore(normal, 0.95)
    }

    fn separation(&self, guess: DVec3) -> Option<Separation> {
        let Self {
            host,
            guest,
            tolerance,
            ..
        } = *self;
        let limit = self.limit + self.pair.approach.sideways;
        let path = (
            limit - self.pair.approach.distance,
            self.pair.approach.travel,
        );
        let search = |guess| separation::between_moving(host, guest, guess, path);
        let apart = match (host.form, guest.form) {
            (Form::Triangle(corners), _) => return self.over_triangle(corners),
            (Form::Plane, _) | (_, Form::Point) => return Some(search(guess)),
            (Form::Cuboid(one), Form::Cuboid(two)) => {
                let axis = separation::between_boxes(host, one, guest, two, 0.1 * tolerance, limit);
                let reach = self.pair.approach.closing(axis.normal) + self.pair.approach.swing;
                if tolerance < axis.gap && axis.gap <= reach {
                    search(axis.normal)
                } else {
                    axis
                }
            }
            (Form::Cuboid(half), _) => {
                let axis = (guest.center.abs() - half).max_position();
                let face = over(
                    guest,
                    DVec3::AXES[axis] * guest.center[axis].signum(),
                    half[axis],
                );
                let mut room = half - face.point?.abs();
                room[axis] = half[axis];
                let is_best = face.gap > limit || room.min_element() >= (-face.gap).max(0.0);
                if is_best { face } else { search(guess) }
            }
            _ => search(guess),
        };
        let may_be_through = apart.gap < 0.0 && self.pair.host.is_convex();
        Some(
            may_be_through
                .then(|| self.way_back(apart.normal))
                .flatten()
                .unwrap_or(apart),
        )
    }

    /// `None` where the triangle has nothing to add: the underside of a height field, which blocks
    /// nothing, and an edge that is off the path.
    fn over_triangle(&self, corners @ [a, b, c]: [DVec3; 3]) -> Option<Separation> {
        let face = self.facing(corners);
        if let Some(back) = self.way_back(face.normal) {
            return Some(back);
        }
        let point = face.point?;
        let turns = [(a, b), (b, c), (c, a)]
            .map(|(from, to)| (to - from).cross(point - from).dot(face.normal) > 0.0);
        if face.gap > -self.tolerance && turns == [turns[0]; 3] {
            return Some(face);
        }
        let apart = (face.gap <= self.limit)
            .then(|| separation::between(self.host, self.guest, face.normal, self.limit))?;
        let is_behind = match self.is_terrain() {
            true => apart.normal.y < -0.01,
            false => apart.normal.dot(face.normal) < -0.999,
        };
        match (is_behind, apart.gap > 0.0) {
            // An end that has sunk through is drawn back to where the body is.
            (true, false) => Some(face),
            (true, true) if self.is_terrain() => None,
            _ => {
                let unused = self.pair.approach.distance - self.pair.approach.closing(apart.normal);
                (apart.gap <= self.limit - unused).then_some(apart)
            }
        }
    }

    /// The separation against `normal`, if that is the side from which the guest was pressed in.
    ///
    /// Under a heavy load a thin piece sinks past its middle, and the shortest way out is through.
    /// A piece that only touches from behind, as the far leg of a hook does, has a right to be there.
    fn way_back(&self, normal: DVec3) -> Option<Separation> {
        let Self {
            pair, host, guest, ..
        } = *self;
        let depth_along = |normal: DVec3| {
            let patches = pair
                .earlier
                .iter()
                .filter(|patch| patch.normal.dot(normal) > 0.9);
            patches.fold(0.0, |deepest, patch| patch.depth.max(deepest))
        };
        let (before, is_whole) = (depth_along(-normal), pair.guest.is_convex());
        if before == 0.0 && is_whole {
            return None;
        }
        let surface = host.extent(-normal);
        let back = over(guest, -normal, surface);
        let pierces = || {
            let crossing = guest.center - normal * (guest.center.dot(normal) + surface);
            !pieces::is_solid(pair.host)
                && separation::within(
                    guest,
                    &Convex::point(crossing - normal * (0.25 * guest.inner)),
                    0.0,
                )
                && pieces::reaches(pair.host, &Convex::point(crossing), self.tolerance)
        };
        if before == 0.0 && guest.extent(-normal) < surface {
            return None;
        }
        let body_is_back = pieces::middle(pair.guest, pair.frame).dot(-normal) > surface;
        let was_through = before > guest.inner && (body_is_back || is_whole);
        let leeway = if was_through {
            pair.margin
        } else {
            guest.inner
        };
        let sank = before > 0.0 && -back.gap < before + leeway;
        let is_due = if body_is_back {
            sank || pierces()
        } else {
            sank && depth_along(normal) == 0.0
        };
        is_due.then_some(Separation {
            point: None,
            ..back
        })
    }

    fn is_terrain(&self) -> bool {
        self.pair.host.shape_type() == ShapeType::HeightField
    }

    /// The separation along a triangle's normal, on the side where the guest is.
    fn facing(&self, [a, b, c]: [DVec3; 3]) -> Separation {
        let normal = (b - a).cross(c - a).normalize_or(DVec3::Y);
        let height = normal.dot(self.guest.center - a);
        let touched = |side: f64| {
            self.pair
                .earlier
                .iter()
                .any(|patch| patch.normal.dot(normal) * side > 0.9)
        };
        // A wide plate on a ridge has its centre below the planes of the slopes.
        let is_doubtful = height.abs() < 0.2 * self.guest.outer - self.guest.inner;
        let side = match self.is_terrain() {
            true => normal.y,
            false if is_doubtful && touched(-height.signum()) && !touched(height.signum()) => {
                -height
            }
            false => height,
        };
        let normal = normal * side.signum();
        over(self.guest, normal, a.dot(normal))
    }

    /// The patch, or that of the triangle's face where the mesh goes on past the edge that was met.
    fn unless_buried(&self, guest: &Convex, apart: &Separation, reach: f64) -> Option<Patch> {
        let Self {
            pair,
            host,
            tolerance,
            ..
        } = *self;
        if let (Form::Triangle(corners), Some(point)) = (host.form, apart.point) {
            let face = self.facing(corners).normal;
            let beyond = match apart.normal.dot(face) > ALIGNED {
                true => Beyond::Nothing,
                false => seams::beyond(pair.host, point, apart.normal, face, tolerance),
            };
            if beyond == Beyond::Surface {
                let face = Separation {
                    point: None,
                    ..over(guest, face, corners[0].dot(face))
                };
                let mut patch = Patch::between(host, guest, &face, reach);
                patch
                    .points
                    .retain(|point| apart.gap <= 0.0 || point.gap > -tolerance);
                return Some(patch);
            }
            if beyond == Beyond::Corner && apart.gap > -tolerance && !self.is_loaded(apart.normal) {
                return None;
            }
        }
        Some(Patch::between(host, guest, apart, reach))
    }
}
