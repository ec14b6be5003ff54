//! Tells a real edge from one that is buried in a flat surface, where it must not trip anything.

use rapier3d::glamx::DVec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::Shape;

use super::patch::{ALIGNED, Patch};
use crate::geometry::convex::{Convex, Corners, Form, Frame};
use crate::geometry::{pieces, separation};

/// How far two surfaces may be out of level and still count as flush, for a shape of this inner
/// radius. It is well above the depth at which bodies rest, and well below a step that they notice.
pub fn tolerance(size: f64) -> f64 {
    (0.1 * size).min(0.005)
}

/// Whether the contact only brushes the border of a face that the other shape is flush with, and
/// stays so as the guest moves by `drift`. The next tile of a floor makes such contacts.
pub fn grazes(host: &Convex, guest: &Convex, patch: &Patch, drift: DVec3) -> bool {
    if matches!(host.form, Form::Plane) {
        return false;
    }
    let tolerance = tolerance(patch.size);
    // A gentle slope is true where it is a face's, and harmless where a slow body is already on it.
    let is_settled = patch.least_gap() <= 0.0 && -drift.dot(patch.normal) < 0.1 * tolerance;
    let gentlest = if patch.on_face || is_settled {
        0.985
    } else {
        ALIGNED
    };
    let sides = [(host, guest, 1.0), (guest, host, -1.0)];
    sides.into_iter().any(|(own, other, sign)| {
        own.any_face_below(other.center, |face, offset| {
            face.dot(patch.normal) * sign < gentlest && {
                let gap = -other.extent(-face) - offset;
                gap.abs() < tolerance && gap + drift.dot(face) * sign > -tolerance
            }
        })
    })
}

/// What lies just outside an edge of a mesh.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Beyond {
    Nothing,
    /// The mesh, at a sharp angle.
    Corner,
    /// The mesh, going on much as it was.
    Surface,
}

/// Looks `depth` along `normal` from a point on the edge of a triangle whose normal is `face`.
///
/// It goes by distances alone, so winding, doubled faces and unjoined corners make no difference.
pub fn beyond(mesh: &dyn Shape, point: DVec3, normal: DVec3, face: DVec3, depth: f64) -> Beyond {
    let probe = Convex::point(point + normal * depth);
    let mut found = Beyond::Nothing;
    let region = pieces::bounds(&probe).loosened(depth as f32);
    pieces::near(mesh, Frame::IDENTITY, &region, |triangle| {
        if found == Beyond::Surface {
            return;
        }
        let apart = separation::between(triangle, &probe, normal, f64::MAX);
        if apart.gap < ALIGNED * depth {
            let flat = triangle.facet(face, &mut Corners::new());
            let over_it = apart.normal.dot(flat).abs() > 0.999 || apart.gap < 0.01 * depth;
            found = if over_it && flat.dot(face) > 0.7 {
                Beyond::Surface
            } else {
                Beyond::Corner
            };
        }
    });
    found
}
