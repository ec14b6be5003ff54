//! Our record of each body.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use rapier3d::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::material::Material;

/// A body's place in our dense arrays. It is also the user data of the engine's body.
pub type Slot = usize;
/// In its place, that of an engine body which is none of ours.
pub const BARE: Slot = Slot::MAX;
pub type Velocity = RigidBodyVelocity<f32>;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Dynamic,
    Static,
    Kinematic,
    KinematicVelocity,
    /// The stand-in of a deformable.
    Soft,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Ccd {
    #[default]
    Off,
    /// Looks at most this far off its path.
    Speculative(f32),
    Swept,
}

impl Ccd {
    /// How far off its path a body looks for contacts, if it travels that far in a step.
    pub fn sideways(self) -> f32 {
        match self {
            Self::Off => 0.0,
            Self::Speculative(distance) => distance,
            Self::Swept => f32::MAX,
        }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub kind: Kind,
    pub enabled: bool,
    pub linear_damping: f32,
    pub angular_damping: f32,
    pub gravity_scale: f32,
    pub can_sleep: bool,
    /// Whether it is a limb, which may never get as quiet as a loose body.
    pub trembles: bool,
    pub ccd: Ccd,
    /// The bits of `LockedAxes`.
    pub locks: u8,
    pub constant_force: Vector,
    pub constant_torque: Vector,
}

/// A force through the centre of mass, and a torque about it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Wrench {
    pub force: Vector,
    pub torque: Vector,
}

impl Wrench {
    pub fn torque(torque: Vector) -> Self {
        let force = Vector::ZERO;
        Self { force, torque }
    }
}

/// How a body's contacts are found.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Care {
    /// The engine keeps its contacts until a pair has moved 5 cm, whatever its size.
    #[default]
    Recycled,
    Fresh,
    /// Fresh, and changed by a hook.
    Adjusted,
    Foreseen,
}

/// A body that a feature moves by itself, while it stands still or drifts in the engine.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SelfMoved {
    pub velocity: Velocity,
    pub mass: f32,
    /// The body that it stands on.
    pub ground: Option<Id>,
    /// The dynamic bodies that it touches, and whether it stands firm against each.
    pub stances: Vec<(Id, bool)>,
}

/// How a link moves on its parent. A hinge or a slider acts along the X of its frames.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Way {
    #[default]
    Fixed,
    Hinge,
    Slider,
    Ball,
}

impl Way {
    pub fn freedoms(self) -> usize {
        match self {
            Self::Fixed => 0,
            Self::Hinge | Self::Slider => 1,
            Self::Ball => 3,
        }
    }
}

/// What a body is to its articulation. Links are named by their indices there.
#[derive(Clone, Serialize, Deserialize)]
pub struct Membership {
    pub tree: Id,
    pub index: usize,
    /// Its joint: the frame on this body, and the other body unless that is the world.
    pub way: Way,
    pub frame: Pose,
    pub parent: Option<Slot>,
    /// The first of the links that are welded to it, and of those that they hang from.
    pub weld: usize,
    pub weld_above: usize,
    /// Its parent, if their joint lets them collide.
    pub meets: Option<usize>,
    /// Whether it collides with the links that are farther off, but for those that it began in.
    pub meets_others: bool,
    pub overlapping: Vec<usize>,
}

/// The engine's body that holds deformables in a body's place. If it has colliders, one for each
/// part, it meets them too.
#[derive(Clone, Serialize, Deserialize)]
pub struct Double {
    pub handle: RigidBodyHandle,
    pub colliders: Vec<ColliderHandle>,
    /// Where a character's began the piece. `None` once the character has jumped away from it.
    pub start: Option<Pose>,
}

/// What fields and water do to a body, as of the start of the step.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Ambient {
    /// That of the fields, before the body's own scale, and whether it replaces the world's.
    pub gravity: Vector,
    pub replaces: bool,
    /// Buoyancy and drag.
    pub wrench: Wrench,
    pub is_wet: bool,
    pub air: Air,
}

/// For a car or a deformable, which has a drag of its own.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Air {
    /// How many winds it is in, and the sum of their velocities.
    pub winds: u32,
    pub velocity: Vector,
    /// Their part of the wrench.
    pub push: Vector,
}

impl Ambient {
    /// The whole gravity, in a world that has this one.
    pub fn with(&self, world: Vector) -> Vector {
        self.gravity + if self.replaces { Vector::ZERO } else { world }
    }
}

/// A part as it stands in the engine.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fitted {
    pub handle: ColliderHandle,
    pub material: Material,
    /// In m³.
    pub volume: f32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Body {
    pub id: Id,
    pub handle: RigidBodyHandle,
    pub settings: Settings,
    pub parts: Vec<Fitted>,
    pub mass: MassProperties,
    /// Whether the engine gets its mass wrong whenever it sums its colliders.
    pub is_misweighed: bool,
    /// The first step after it got new colliders or groups.
    pub fitted_at: u64,
    pub care: Care,
    /// Bodies that this one passes through. A pair is listed on one side only.
    pub ignored: BTreeSet<Id>,
    /// The moving body that this kinematic one rides on, and so passes through.
    pub carrier: Option<Id>,
    /// What pushes it during the coming step only.
    pub load: Option<Wrench>,
    pub ambient: Option<Box<Ambient>>,
    /// What gears and ropes push it with.
    pub(super) tension: Option<Box<Wrench>>,
    /// The inverse moments and the axes that the engine has in place of its own.
    pub(super) lent_inertia: Option<Box<(Vector, Rotation)>>,
    /// (joint, body) for each static or attached body that this one is kept from colliding with.
    pub joined_walls: Vec<(Id, Id)>,
    /// A bare twin that holds a static body's joints. For each contact of a body, the engine
    /// searches all of its joints, and a level has many of both.
    pub joint_anchor: Option<RigidBodyHandle>,
    pub self_moved: Option<Box<SelfMoved>>,
    pub link: Option<Box<Membership>>,
    pub double: Option<Box<Double>>,
    /// The deformables that are attached to it, or a deformable's bodies: each once for each time.
    pub tied: Vec<Id>,
    /// The velocity with which it turned static, and at which step.
    pub(super) parked: Option<Box<(Velocity, u64)>>,
}

impl Body {
    pub fn is_dynamic(&self) -> bool {
        self.settings.kind == Kind::Dynamic
    }

    /// What a deformable is tied to.
    pub fn holder(&self) -> RigidBodyHandle {
        self.double
            .as_ref()
            .map_or(self.handle, |double| double.handle)
    }

    pub fn is_soft(&self) -> bool {
        self.settings.kind == Kind::Soft
    }

    /// Whether forces and impulses act on it.
    pub fn is_free(&self) -> bool {
        self.is_dynamic() && self.settings.enabled
    }

    /// Whether it is dynamic, but cannot move in some direction.
    pub fn is_partly_locked(&self) -> bool {
        let immovable =
            self.mass.inv_mass == 0.0 || self.mass.inv_principal_inertia.min_element() == 0.0;
        self.is_dynamic() && (self.settings.locks != 0 || immovable)
    }

    /// Its constant force and its load.
    pub fn given(&self) -> Wrench {
        let load = self.load.unwrap_or_default();
        Wrench {
            force: self.settings.constant_force + load.force,
            torque: self.settings.constant_torque + load.torque,
        }
    }

    /// What wind and water do to it.
    pub fn fluid(&self) -> Wrench {
        (self.ambient.as_ref()).map_or_else(Wrench::default, |own| own.wrench)
    }

    /// Both together.
    pub fn applied(&self) -> Wrench {
        let (given, fluid) = (self.given(), self.fluid());
        Wrench {
            force: given.force + fluid.force,
            torque: given.torque + fluid.torque,
        }
    }

    /// 1 for each way in which its locks let it move, and 0 for the rest.
    pub fn freedom(&self) -> Velocity {
        self.allowed(Velocity::new(Vector::ONE, Vector::ONE))
    }

    /// The velocity without what the body's locks forbid.
    pub fn allowed(&self, velocity: Velocity) -> Velocity {
        let locks = if self.is_dynamic() {
            self.settings.locks
        } else {
            0
        };
        let free = |v: Vector, bits: u8| {
            Vector::from_array(std::array::from_fn(|i| {
                if bits >> i & 1 == 0 { v[i] } else { 0.0 }
            }))
        };
        Velocity::new(
            free(velocity.linvel, locks),
            free(velocity.angvel, locks >> 3),
        )
    }
}

/// All bodies, by slot and by id. A free slot holds a blank body whose id is 0.
#[derive(Default, Serialize, Deserialize)]
pub struct Bodies {
    slots: Vec<Body>,
    free: Vec<Slot>,
    #[serde(skip)]
    by_id: FxHashMap<Id, Slot>,
}

impl Bodies {
    pub fn find(&self, id: Id) -> Option<Slot> {
        self.by_id.get(&id).copied()
    }

    /// The slot of a body that is known to exist.
    pub fn slot(&self, id: Id) -> Slot {
        self.by_id[&id]
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot, &Body)> + Clone {
        self.slots
            .iter()
            .enumerate()
            .filter(|(_, body)| body.id != 0)
    }

    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    /// Whether far more bodies have gone than are left.
    pub fn is_mostly_vacant(&self) -> bool {
        self.free.len() > 8 * self.len() + 100
    }

    /// After deserializing.
    pub fn index_ids(&mut self) {
        self.by_id = self.iter().map(|(slot, body)| (body.id, slot)).collect();
    }

    pub(super) fn insert(&mut self, body: Body) -> Slot {
        let slot = self.free.pop().unwrap_or(self.slots.len());
        self.by_id.insert(body.id, slot);
        match self.slots.get_mut(slot) {
            Some(blank) => *blank = body,
            None => self.slots.push(body),
        }
        slot
    }

    pub(super) fn remove(&mut self, slot: Slot) -> Body {
        let body = std::mem::take(&mut self.slots[slot]);
        self.by_id.remove(&body.id);
        self.free.push(slot);
        body
    }
}

impl Index<Slot> for Bodies {
    type Output = Body;

    fn index(&self, slot: Slot) -> &Body {
        &self.slots[slot]
    }
}

impl IndexMut<Slot> for Bodies {
    fn index_mut(&mut self, slot: Slot) -> &mut Body {
        &mut self.slots[slot]
    }
}

/// A feature's data for each body, by slot. It takes no room until it is written to.
#[derive(Default, Serialize, Deserialize)]
pub struct PerBody<T> {
    items: Vec<T>,
    blank: T,
}

impl<T: Default> PerBody<T> {
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.items.iter_mut()
    }

    pub fn clear(&mut self, slot: Slot) {
        if let Some(item) = self.items.get_mut(slot) {
            *item = T::default();
        }
    }
}

impl<T> Index<Slot> for PerBody<T> {
    type Output = T;

    fn index(&self, slot: Slot) -> &T {
        self.items.get(slot).unwrap_or(&self.blank)
    }
}

impl<T: Default> IndexMut<Slot> for PerBody<T> {
    fn index_mut(&mut self, slot: Slot) -> &mut T {
        if slot >= self.items.len() {
            self.items.resize_with(slot + 1, T::default);
        }
        &mut self.items[slot]
    }
}

/// The ids of the joints on each body.
pub type Links = PerBody<Vec<Id>>;

/// Slots, each once, in the order in which they came.
#[derive(Default, Serialize, Deserialize)]
pub struct SlotList {
    slots: Vec<Slot>,
    is_listed: PerBody<bool>,
}

impl SlotList {
    pub fn add(&mut self, slot: Slot) {
        if !std::mem::replace(&mut self.is_listed[slot], true) {
            self.slots.push(slot);
        }
    }

    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    pub fn contains(&self, slot: Slot) -> bool {
        self.is_listed[slot]
    }

    pub fn take(&mut self) -> Vec<Slot> {
        (self.slots.iter()).for_each(|slot| self.is_listed.clear(*slot));
        std::mem::take(&mut self.slots)
    }
}
