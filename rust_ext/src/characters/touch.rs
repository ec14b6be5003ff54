//! What a character touches, and what it does to the dynamic bodies among them.

use rapier3d::prelude::*;

use super::capsule::Approach;
use super::stride::{Stride, TOUCHING};
use super::{Character, Controls};
use crate::core::Core;
use crate::core::body::{Slot, Wrench};
use crate::core::pairs::Brush;

/// Records the contacts, and returns the impulses to deal out: to whom, where and what.
pub(super) fn touch(
    core: &Core,
    character: &mut Character,
    brushes: &mut Vec<Brush>,
    stride: &Stride,
    incoming: Vector,
    walk: Vector,
    gravity: Vector,
) -> Vec<(Slot, Vector, Vector)> {
    let (dt, Controls { mass, strength, .. }) = (core.dt(), character.controls);
    let near = stride.capsule.near(stride.feet, TOUCHING);
    let mut contacts: Vec<Approach> = near.chain(stride.hits.iter().copied()).collect();
    let owner = |contact: &Approach| &stride.capsule.obstacles[contact.obstacle];
    // The most direct contact with each body stands for all.
    let directness = |contact: &Approach| contact.normal.dot(incoming + gravity * dt);
    contacts.sort_by(|a, b| {
        let by_slot = owner(a).slot.cmp(&owner(b).slot);
        by_slot.then(directness(a).total_cmp(&directness(b)))
    });
    contacts.dedup_by_key(|contact| owner(contact).slot);
    let (mut blows, mut strength_left) = (Vec::new(), strength);
    character.presses.clear();
    brushes.clear();
    for contact in &contacts {
        let (slot, point, normal) = (owner(contact).slot, contact.point, contact.normal);
        let body = &core.bodies[slot];
        let theirs = core.rb(slot).velocity_at_point(point).dot(normal);
        let approach_speed = (theirs - incoming.dot(normal)).max(0.0);
        let ground = character.ground.filter(|ground| ground.id == body.id);
        let mobility = mobility_at(core, slot, point, normal);
        let mut impulse = approach_speed / (1.0 / mass + mobility);
        if let Some(ground) = ground {
            let landing =
                (theirs - (incoming - walk).dot(normal)).max(0.0) / (1.0 / mass + mobility);
            impulse += mass * gravity.length() * dt;
            if body.is_dynamic() {
                character
                    .presses
                    .push((body.id, stride.feet + ground.foothold, gravity * mass));
                if landing * mobility > 0.1 {
                    blows.push((slot, point, -normal * landing));
                }
            }
        } else if body.is_dynamic() {
            if theirs > 0.0 && !character.summary().brushes_off(body) {
                let shove =
                    (theirs - character.momentum.dot(normal)).max(0.0) / (1.0 / mass + mobility);
                character.momentum += normal * shove / mass;
                blows.push((slot, point, -normal * shove));
            }
            // At the height of its centre of mass, so that a crate slides and does not topple.
            let up = stride.capsule.up;
            let point =
                point + (core.rb(slot).center_of_mass() - point).project_onto_normalized(up);
            let way = (-normal).reject_from_normalized(up).normalize_or_zero();
            let lag = (walk - core.rb(slot).velocity_at_point(point)).dot(way);
            if walk.dot(way) > 0.0 && lag > 0.0 {
                let force = (lag / mobility_at(core, slot, point, way) / dt).min(strength_left);
                (strength_left, impulse) = (strength_left - force, force * dt);
                blows.push((slot, point, way * force * dt));
            }
        }
        let (id, part, depth) = (body.id, owner(contact).part, (-contact.gap).max(0.0));
        brushes.push(Brush {
            id,
            part,
            point,
            normal,
            depth,
            impulse,
            approach_speed,
        });
    }
    blows
}

/// The speed that a unit impulse along `way` at `point` gives that point of the body.
fn mobility_at(core: &Core, slot: Slot, point: Vector, way: Vector) -> f32 {
    let rb = core.rb(slot);
    let torque = (point - rb.center_of_mass()).cross(way);
    let kicked = core.kicked(slot, Wrench { force: way, torque });
    ((kicked.linvel - rb.linvel()).dot(way) + (kicked.angvel - rb.angvel()).dot(torque)).max(0.0)
}
