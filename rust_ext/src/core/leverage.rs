//! Tells the contacts and locks of links that no joint can move.
//!
//! A turntable that is sunk into the floor cannot rise, nor can a flat linkage leave its plane. The
//! solver would divide such an error by a lever of nothing but rounding, and fling them.

use rapier3d::prelude::*;

use super::body::{Bodies, Slot, Velocity, Way};

/// A joint counts if it moves the point along the push by this share of its whole motion.
const LEAST: f32 = 0.01;
/// A shorter lever, in m, is rounding.
const SHORTEST: f32 = 1e-4;

/// Whether a unit push at the point, or a unit turn, moves one body against the other.
pub fn has_lever(
    (bodies, set): (&Bodies, &RigidBodySet),
    mut slots: [Option<Slot>; 2],
    point: Vector,
    [push, turn]: [Vector; 2],
) -> bool {
    // The later link first, so that two of one tree meet where their branches fork.
    let index = |slot: Option<Slot>| Some(bodies[slot?].link.as_ref().map(|link| link.index));
    while slots[0] != slots[1] {
        let side = usize::from(index(slots[1]) > index(slots[0]));
        let body = &bodies[slots[side].take().expect("a body is later than the world")];
        let rb = &set[body.handle];
        let Some(link) = body.link.as_ref().filter(|link| link.index > 0) else {
            let twist = turn + (point - rb.center_of_mass()).cross(push);
            let way = body.allowed(Velocity::new(push, twist));
            if body.is_dynamic() && way.linvel.length() + way.angvel.length() > LEAST {
                return true;
            }
            continue;
        };
        let frame = rb.position() * link.frame;
        let (axis, arm) = (frame.rotation * Vector::X, point - frame.translation);
        let counts = |lever: f32, longest: f32| lever.abs() > SHORTEST.max(LEAST * longest);
        if match link.way {
            Way::Fixed => false,
            Way::Slider => counts(axis.dot(push), 1.0),
            Way::Hinge => {
                let sweep = axis.cross(arm);
                counts(sweep.dot(push), sweep.length()) || counts(axis.dot(turn), 1.0)
            }
            Way::Ball => counts(arm.cross(push).length(), arm.length()) || turn != Vector::ZERO,
        } {
            return true;
        }
        slots[side] = link.parent;
    }
    false
}
