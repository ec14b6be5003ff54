//! What is around a character, and how that has moved in this step.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;

use super::capsule::{Capsule, Obstacle, Role, Source};
use super::state::{Character, Ground};
use crate::Id;
use crate::core::Core;
use crate::core::assembly::offset_of;
use crate::core::body::{Kind, Slot};
use crate::core::queries::scene::Filter;
use crate::material::Material;

/// A character looks at least this far around itself, in m.
pub const LEAST_REACH: f32 = 0.1;

/// A part that may have gone right past a character in one step, and the bounds of its way.
pub type Streak = (Id, u32, Aabb);

pub fn streaks(core: &Core, fast: &[Slot]) -> Vec<Streak> {
    let mut found = Vec::new();
    for &slot in fast {
        let body = &core.bodies[slot];
        let Some((from, to)) = core.tracks.motion(slot) else {
            continue;
        };
        let is_far = from.translation.distance(to.translation) > LEAST_REACH / 2.0;
        if !is_far && from.rotation.abs_diff_eq(to.rotation, 0.005) {
            continue;
        }
        for (part, index) in body.parts.iter().zip(0..) {
            let collider = core.collider(part);
            let offset = offset_of(collider);
            let [start, end] = [from, to].map(|at| collider.shape().compute_aabb(&(at * offset)));
            found.push((body.id, index, start.merged(&end)));
        }
    }
    found
}

/// How a body has just moved the point at `place`, and how it has turned.
pub fn carriage(core: &Core, body: Option<Slot>, place: Vector) -> (Vector, Vector) {
    let Some((from, to)) = body.and_then(|slot| core.tracks.motion(slot)) else {
        return (Vector::ZERO, Vector::ZERO);
    };
    let shift = to.translation - from.translation;
    if to.rotation == from.rotation {
        return (shift, Vector::ZERO);
    }
    let (arm, turn) = (
        place - from.translation,
        to.rotation * from.rotation.inverse(),
    );
    let spin = if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis();
    (shift + turn * arm - arm, spin)
}

impl Ground {
    pub fn material<'a>(&self, core: &'a Core) -> Option<&'a Material> {
        let parts = &core.bodies[core.bodies.find(self.id)?].parts;
        Some(&parts.get(self.part as usize)?.material)
    }

    /// How fast its surface runs, if it is a belt.
    pub fn belt(&self, core: &Core) -> Vector {
        let belt = self.material(core).filter(|it| it.directions.is_some());
        belt.map_or(Vector::ZERO, |material| {
            let turn = core.tracks.current(core.bodies.slot(self.id)).rotation;
            material.surface_velocity(&turn, self.normal)
        })
    }
}

/// A character about to take a step.
pub struct Surroundings<'a, 'b> {
    pub core: &'a Core,
    pub slot: Slot,
    pub character: &'b Character,
    pub streaks: &'b [Streak],
    pub feet: Vector,
}

impl<'a> Surroundings<'a, '_> {
    /// Gives the capsule what is within `reach` of it, or of where it may be pushed.
    pub fn gather(&self, capsule: &mut Capsule<'a>, reach: f32) {
        let (core, middle) = (self.core, self.feet + capsule.up * (capsule.height / 2.0));
        let floor = (self.character.ground).and_then(|ground| core.bodies.find(ground.id));
        let mut region = capsule.bounds(self.feet, reach);
        let mut sources = self.sources(&region, floor, middle);
        let carry = carriage(core, floor, self.feet).0;
        let pushers = sources.iter().filter(|source| source.is_pusher());
        let push = pushers.fold(0.0, |most, source| source.travel.distance(carry).max(most));
        if push > 0.0 {
            region.loosen(push / super::room::LEAST_SLANT);
            sources = self.sources(&region, floor, middle);
        }
        for source in sources {
            let collider = core.collider(&core.bodies[source.slot].parts[source.part as usize]);
            let pose = core.tracks.current(source.slot) * offset_of(collider);
            let obstacles = &mut capsule.obstacles;
            Obstacle::collect(collider.shape(), pose, source, &region, obstacles);
        }
    }

    /// In an order that no tree's shape can change.
    fn sources(&self, region: &Aabb, floor: Option<Slot>, middle: Vector) -> Vec<Source> {
        let (core, own) = (self.core, &self.core.bodies[self.slot]);
        let Some(part) = own.parts.first() else {
            return Vec::new();
        };
        let (groups, mut found) = (core.collider(part).collision_groups(), Vec::new());
        let filter = Filter {
            groups: Some(groups),
            ..Filter::default()
        };
        (core.scene(&filter)).near(region, |piece| found.push((piece.id, piece.part)));
        for (id, part, _) in self.streaks.iter().filter(|it| it.2.intersects(region)) {
            let part_of = &core.bodies[core.bodies.slot(*id)].parts[*part as usize];
            if groups.test(core.collider(part_of).collision_groups()) {
                found.push((*id, *part));
            }
        }
        found.sort_unstable();
        found.dedup();
        let source = |(id, part): (Id, u32)| {
            let slot = core.bodies.slot(id);
            if slot == self.slot || core.bodies.pass_through(self.slot, slot) {
                return None;
            }
            let body = &core.bodies[slot];
            let role = match body.settings.kind {
                Kind::Static => Role::Fixed,
                Kind::Dynamic if own.handles_contact_with(body) => Role::Loose,
                Kind::Dynamic => Role::KeptOut,
                _ if body.self_moved.is_some() => Role::Walker,
                _ => Role::Driven,
            };
            let place = if floor == Some(slot) {
                self.feet
            } else {
                middle
            };
            let turn = core.tracks.current(slot).rotation;
            Some(Source {
                slot,
                part,
                role,
                travel: carriage(core, Some(slot), place).0,
                solid_side: body.parts[part as usize].material.solid_side(&turn),
            })
        };
        found.into_iter().filter_map(source).collect()
    }
}
