//! What a character touches at the end of its step, and which of that is wall or ceiling.

use rapier3d::prelude::*;

use super::capsule::Approach;
use super::state::{Character, Side};
use super::stride::{Footing, Stride};
use crate::core::Core;

/// What it touches now, then what it met on the way from `start`.
pub fn contacts(stride: &Stride, start: Vector, footing: Option<Footing>) -> Vec<Approach> {
    let mut contacts = stride.touched(stride.feet);
    let touched = contacts.len();
    for hit in &stride.hits {
        let slot = stride.capsule.source(hit).slot;
        let is_known = |near: &Approach| stride.capsule.source(near).slot == slot;
        if !contacts[..touched].iter().any(is_known) {
            contacts.push(*hit);
        }
    }
    let floor = footing.map(|footing| stride.capsule.source(&footing.contact).slot);
    contacts.retain(|near| {
        let source = stride.capsule.source(near);
        let is_leaving = (stride.feet - start - source.travel).dot(near.normal) > 1e-4;
        // It has just come through that surface.
        !(source.solid_side.is_some() && is_leaving && floor != Some(source.slot))
    });
    contacts
}

pub fn note_sides(
    core: &Core,
    character: &mut Character,
    stride: &Stride,
    contacts: &[Approach],
    footing: Option<Footing>,
) {
    let (capsule, up) = (stride.capsule, stride.capsule.up);
    let is_ceiling = |contact: &&Approach| stride.is_walkable(-contact.normal);
    let is_ground = |contact: &&Approach| {
        stride.is_walkable(contact.normal)
            || footing.is_some_and(|footing| match footing.is_wedged {
                true => contact.normal.dot(up) > 0.01,
                false => {
                    contact.obstacle == footing.contact.obstacle
                        || contact.point.distance(footing.contact.point) < 1e-3
                }
            })
    };
    let most_against = |way: Vector, contacts: &mut dyn Iterator<Item = &Approach>| -> Side {
        let best = contacts.min_by(|a, b| a.normal.dot(way).total_cmp(&b.normal.dot(way)))?;
        Some((core.bodies[capsule.source(best).slot].id, best.normal))
    };
    character.ceiling = most_against(up, &mut contacts.iter().filter(is_ceiling));
    let mut walls = (contacts.iter()).filter(|it| !is_ceiling(it) && !is_ground(it));
    character.wall = most_against(character.controls.walk, &mut walls);
}
