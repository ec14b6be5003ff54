//! Which pairs of bodies collide, apart from what their groups say.

use rapier3d::prelude::*;

use super::assembly::Tag;
use super::body::{Bodies, Body, Membership, SelfMoved, Slot};

/// A body of more than this share of a character's mass is expected to move it.
const HEAVY: f32 = 0.25;

impl SelfMoved {
    /// Whether the engine is to keep the body out of it, as out of a wall.
    fn brushes_off(&self, body: &Body) -> bool {
        let stance = self.stances.iter().find(|stance| stance.0 == body.id);
        let is_firm = stance.map_or(body.mass.inv_mass * self.mass * HEAVY >= 1.0, |it| it.1);
        body.is_dynamic() && is_firm && self.ground != Some(body.id)
    }
}

impl Membership {
    fn passes_through(&self, earlier: &Self) -> bool {
        let is_near =
            [self.weld, self.weld_above].contains(&earlier.weld) || earlier.weld_above == self.weld;
        self.tree == earlier.tree
            && self.index > earlier.index
            && self.meets != Some(earlier.index)
            && (is_near || !self.meets_others || self.overlapping.contains(&earlier.index))
    }
}

impl Body {
    /// Whether there may be bodies that the engine must not collide it with.
    pub fn is_choosy(&self) -> bool {
        self.carrier.is_some()
            || self.self_moved.is_some()
            || self.link.is_some()
            || self.is_soft()
            || !self.ignored.is_empty()
            || !self.joined_walls.is_empty()
    }

    /// Whether it moves by itself, and keeps the engine's solver out of its contact with `other`.
    pub fn handles_contact_with(&self, other: &Body) -> bool {
        (self.self_moved.as_ref()).is_some_and(|own| !own.brushes_off(other) && !other.is_soft())
    }
}

impl Bodies {
    /// Whether the two pass through each other, whatever their groups say.
    pub fn pass_through(&self, a: Slot, b: Slot) -> bool {
        self.ignores(a, b) || self.ignores(b, a)
    }

    fn ignores(&self, slot: Slot, other: Slot) -> bool {
        let (body, link, other) = (&self[slot], &self[other].link, self[other].id);
        let mut carriers = std::iter::successors(body.carrier, |id| self[self.slot(*id)].carrier);
        body.ignored.contains(&other)
            || body.joined_walls.iter().any(|(_, wall)| *wall == other)
            || carriers.any(|id| id == other)
            || (body.link.as_ref().zip(link.as_ref())).is_some_and(|(a, b)| a.passes_through(b))
    }

    /// Whether a collider can touch one of these groups on another body.
    pub fn meet(&self, collider: &Collider, other: Slot, groups: InteractionGroups) -> bool {
        collider.collision_groups().test(groups)
            && !self.pass_through(Tag::of(collider).slot, other)
    }
}
