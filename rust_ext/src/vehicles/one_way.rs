//! Whether a one-way collider bears a wheel, or lets it through.

use rapier3d::glamx::DVec3;

use super::model::{Definition, Nearest, Strut};
use crate::geometry::convex::Convex;

/// A tyre is on the solid side if its hub is this many radii above the nearest point: it then
/// meets an edge within 45° of that side.
const LEAST_HEIGHT: f64 = std::f64::consts::FRAC_1_SQRT_2;
/// In radii. A tyre that is no deeper than this has come through, as at the top of a ramp.
const CLEAR: f64 = 0.1;

/// What a wheel had to do with the collider in the last step.
#[derive(Clone, Copy, PartialEq)]
pub enum Past {
    Apart,
    Stood,
    Passing,
}

pub struct Meeting<'a> {
    pub definition: &'a Definition,
    pub strut: &'a Strut,
    pub compression: f64,
    /// The way that the solid side faces.
    pub side: DVec3,
    pub bears_chassis: bool,
    pub past: Past,
}

impl Meeting<'_> {
    /// Leaves those of the collider's pieces that can bear the wheel. True if it is passing through.
    pub fn sift(&self, pieces: &mut Vec<Convex>) -> bool {
        let radius = self.definition.wheel_radius;
        let hub = self.strut.hub(self.definition, self.compression);
        let height =
            |point: DVec3, piece: &Convex| (point - Nearest::to(point, piece).point).dot(self.side);
        let tread = self.strut.tread(self.definition);
        let overlaps = |piece: &Convex| {
            let depth = |at: Nearest| (at.point - hub - tread.foot(at.normal)).dot(at.normal);
            Nearest::to(hub, piece).gap <= 0.0
                || (tread.facing(hub, piece, 0.0)).is_some_and(|at| depth(at) > CLEAR * radius)
        };
        if self.past == Past::Passing && pieces.iter().any(overlaps) {
            // Else a car whose chassis has come through would lie there with its wheels hanging.
            pieces.retain(|piece| self.bears_chassis && height(self.strut.mount, piece) > 0.0);
        } else {
            let is_above = |piece: &Convex| height(hub, piece) > LEAST_HEIGHT * radius;
            let stays = |piece: &Convex| self.past == Past::Stood && height(hub, piece) > 0.0;
            pieces.retain(|piece| is_above(piece) || stays(piece));
        }
        pieces.is_empty()
    }
}
