//! The shape of a tyre: the middle of a ball, between two bulging sidewalls.
//!
//! It is what lies within every ball of a family whose centres run along the axle and which all
//! pass through a shoulder. So each question about it is one about the distance to a point.

use rapier3d::glamx::DVec3;

use crate::geometry::convex::Convex;
use crate::geometry::separation;

/// In radii along the axle: from the hub to a shoulder, and to the centre of the far sidewall.
const SHOULDER: f64 = 0.25;
const SIDEWALL: f64 = 1.5;
/// In radii: from the hub to the middle of a sidewall, which follows from those.
pub const HALF_WIDTH: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct Tread {
    pub radius: f64,
    /// Of unit length.
    pub axle: DVec3,
}

/// The point of a shape that is nearest to something, and the way from it to that.
#[derive(Clone, Copy)]
pub struct Nearest {
    pub point: DVec3,
    pub normal: DVec3,
    pub gap: f64,
}

impl Nearest {
    pub fn to(point: DVec3, shape: &Convex) -> Self {
        let apart = separation::between(shape, &Convex::point(point), DVec3::ZERO, f64::MAX);
        Self {
            point: point - apart.normal * apart.gap,
            normal: apart.normal,
            gap: apart.gap,
        }
    }
}

impl Tread {
    /// From the hub to where the tyre would touch a plane that has this normal.
    #[inline]
    pub fn foot(&self, normal: DVec3) -> DVec3 {
        let lean = normal.dot(self.axle);
        if lean.abs() <= SHOULDER {
            return normal * -self.radius;
        }
        let slope = ((1.0 - SHOULDER * SHOULDER) / (1.0 - lean * lean).max(1e-12)).sqrt();
        let shift = (lean.abs() * slope - SHOULDER).min(SIDEWALL);
        let size = (1.0 + shift * (shift + 2.0 * SHOULDER)).sqrt();
        (self.axle * shift.copysign(lean) - normal * size) * self.radius
    }

    /// Where the shape faces the tyre, unless it is over `limit` away or the hub is inside it.
    pub fn facing(&self, hub: DVec3, shape: &Convex, limit: f64) -> Option<Nearest> {
        let crown = Nearest::to(hub, shape);
        if crown.gap <= 0.0 || crown.gap - self.radius > limit {
            return None;
        }
        let side = self.axle * (crown.point - hub).dot(self.axle).signum();
        let beyond = |found: &Nearest| (found.point - hub).dot(side) / self.radius - SHOULDER;
        if beyond(&crown) <= 0.0 {
            return Some(crown);
        }
        let from = |shift: f64| Nearest::to(hub - side * (shift * self.radius), shape);
        let mut found = from(SIDEWALL);
        let (mut old, mut new) = ((0.0, beyond(&crown)), (SIDEWALL, beyond(&found)));
        if new.1 >= 0.0 {
            return Some(found);
        }
        // It is the shoulder that touches. False position finds the ball that agrees.
        for _ in 0..16 {
            let shift = (old.0 * new.1 - new.0 * old.1) / (new.1 - old.1);
            found = from(shift);
            let miss = beyond(&found);
            if miss.abs() < 1e-4 {
                break;
            }
            old = match miss * new.1 < 0.0 {
                true => new,
                false => (old.0, old.1 / 2.0),
            };
            new = (shift, miss);
        }
        Some(found)
    }
}
