//! What a body is made of.

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::body::Slot;
use crate::Id;
use crate::mass::{Authored, Mass, Solid};
use crate::material::Material;
use crate::shape::Shape;

/// One collider, in its owner's frame, with scale baked in.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    pub shape: Shape,
    pub pose: Pose,
    pub material: Material,
    pub density: f64,
    pub groups: InteractionGroups,
}

/// A part as far as queries and triggers care.
#[derive(Clone, Serialize, Deserialize)]
pub struct Region {
    pub shape: SharedShape,
    pub pose: Pose,
    pub groups: InteractionGroups,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Assembly {
    pub parts: Vec<Part>,
    pub mass: Mass,
}

impl Assembly {
    pub fn new(parts: Vec<Part>, authored: &Authored) -> Self {
        let weigh = |density: fn(&Part) -> f64| {
            parts.iter().fold(Solid::NOTHING, |sum, part| {
                sum.plus(part.shape.solid.times(density(part)).placed(&part.pose))
            })
        };
        let mut solid = weigh(|part| part.density);
        if solid.mass == 0.0 && authored.mass.is_some() {
            solid = weigh(|_| 1.0);
        }
        let mass = Mass::resolve(solid, authored);
        Self { parts, mass }
    }

    pub fn regions(&self) -> Vec<Region> {
        let region = |part: &Part| Region {
            shape: part.shape.shared.clone(),
            pose: part.pose,
            groups: part.groups,
        };
        self.parts.iter().map(region).collect()
    }
}

/// An engine collider's pose in its body's frame.
pub fn offset_of(collider: &Collider) -> &Pose {
    collider.position_wrt_parent().unwrap_or(&Pose::IDENTITY)
}

/// Says whose an engine collider is. It lives in the collider's user data.
#[derive(Clone, Copy)]
pub struct Tag {
    pub id: Id,
    pub slot: Slot,
    pub part: u32,
}

impl Tag {
    /// The bit of `part` that marks the collider of a deformable, or of a link's double.
    const SOFT: u32 = 1 << 31;

    /// A deformable counts as one part.
    pub fn soft(id: Id, slot: Slot) -> Self {
        let part = Self::SOFT;
        Self { id, slot, part }
    }

    pub fn of_double(self) -> Self {
        let part = self.part | Self::SOFT;
        Self { part, ..self }
    }

    /// Whether it takes part only in the contacts of deformables.
    pub fn is_soft(self) -> bool {
        self.part & Self::SOFT != 0
    }

    pub fn part_index(self) -> u32 {
        self.part & !Self::SOFT
    }

    pub fn of(collider: &Collider) -> Self {
        let data = collider.user_data;
        Self {
            id: (data >> 64) as Id,
            slot: (data >> 32) as u32 as Slot,
            part: data as u32,
        }
    }

    pub fn packed(self) -> u128 {
        u128::from(self.id) << 64 | (self.slot as u128) << 32 | u128::from(self.part)
    }
}

/// Which earlier part of the same shape a new one continues.
///
/// A shape cannot be swapped in place: the engine would keep the old one's contacts.
pub type Succession = Option<usize>;
