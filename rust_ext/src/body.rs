//! Our record of each body, and its life in the engine: added, reconfigured, removed.

use std::ops::{Index, IndexMut};

use rapier3d::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::assembly::Assembly;
use crate::characters::Character;
use crate::commands::Wrench;
use crate::contacts::watch::Care;
use crate::events::touching::Touch;
use crate::events::{Event, Interest};
use crate::material::Material;
use crate::world::{Roster, World};

/// A body's place in our dense arrays. It is also the user data of the engine's body.
pub type Slot = usize;
pub type Velocity = RigidBodyVelocity<f32>;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Dynamic,
    Static,
    Kinematic,
    KinematicVelocity,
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
    pub ccd: Ccd,
    /// The bits of `LockedAxes`.
    pub locks: u8,
    pub constant_force: Vector,
    pub constant_torque: Vector,
    /// Bodies that this one passes through. A pair is listed on one side only.
    pub ignored: Vec<Id>,
}

/// A part as it stands in the engine.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fitted {
    pub handle: ColliderHandle,
    pub material: Material,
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
    /// The moving body that this kinematic one rides on, and those that ride on this one.
    pub carrier: Option<Id>,
    pub riders: Vec<Id>,
    /// What pushes it during the coming step only.
    pub load: Option<Wrench>,
    pub joints: Vec<Id>,
    /// (joint, body) for each static body that a joint keeps this one from colliding with.
    pub joined_walls: Vec<(Id, Id)>,
    /// A bare twin that holds a static body's joints. For each contact of a body, the engine
    /// searches all of its joints, and a level has many of both.
    pub post: Option<RigidBodyHandle>,
    pub character: Option<Box<Character>>,
    pub interest: Interest,
    pub touches: Vec<Touch>,
    /// What its listeners were last told.
    pub known_asleep: bool,
    /// The velocity with which it turned static, and at which step.
    parked: Option<Box<(Velocity, u64)>>,
}

impl Body {
    pub fn is_dynamic(&self) -> bool {
        self.settings.kind == Kind::Dynamic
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

    pub fn iter(&self) -> impl Iterator<Item = (Slot, &Body)> {
        self.slots
            .iter()
            .enumerate()
            .filter(|(_, body)| body.id != 0)
    }

    /// After deserializing.
    pub fn index_ids(&mut self) {
        self.by_id = self.iter().map(|(slot, body)| (body.id, slot)).collect();
    }

    fn insert(&mut self, body: Body) -> Slot {
        let slot = self.free.pop().unwrap_or(self.slots.len());
        self.by_id.insert(body.id, slot);
        match self.slots.get_mut(slot) {
            Some(blank) => *blank = body,
            None => self.slots.push(body),
        }
        slot
    }

    fn remove(&mut self, slot: Slot) -> Body {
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

impl World {
    pub fn add_body(&mut self, id: Id, settings: Settings, pose: Pose, assembly: &Assembly) {
        let slot = self.bodies.insert(Body {
            id,
            settings,
            ..Body::default()
        });
        self.tracks.start(slot, pose);
        self.lookout.start(slot);
        self.enter_engine(slot, pose, Velocity::zero());
        self.refit(slot, assembly, &[]);
        self.newcomers.insert(id);
        self.roster = Roster::default();
    }

    /// Returns the exits and ends that the survivors are owed.
    pub fn remove_body(&mut self, slot: Slot) -> Vec<Event> {
        let owed = self.bid_farewell(slot);
        self.disturb_neighbours(slot);
        for rider in self.bodies[slot].riders.clone() {
            self.mount(self.bodies.slot(rider), None);
        }
        self.release(slot);
        let body = self.bodies.remove(slot);
        self.retire_body(body.handle, body.post);
        self.vehicles.all.remove(&body.id);
        self.tracks.start(slot, Pose::IDENTITY);
        self.newcomers.remove(&body.id);
        self.rolling.remove(&body.id);
        self.lookout.scenery.outdate(body.id, false);
        self.lookout.count(slot, false);
        self.characters.remove(&body.id);
        self.index.drop_draft(body.id);
        self.edited = true;
        self.roster = Roster::default();
        owed
    }

    pub fn configure(&mut self, slot: Slot, settings: Settings) {
        let old = std::mem::replace(&mut self.bodies[slot].settings, settings);
        let new = &self.bodies[slot].settings;
        if *new == old {
            return;
        }
        if (new.kind, new.enabled) != (old.kind, old.enabled) {
            if new.kind != old.kind {
                self.release(slot);
            } else {
                self.catch_up_with_reads(slot);
            }
            self.disturb_neighbours(slot);
            self.reenter_engine(slot);
        } else {
            if new.ignored != old.ignored {
                self.rouse_neighbours(slot);
                self.displace(slot);
            }
            self.apply_settings(slot);
            if self.bodies[slot].settings.locks != old.locks {
                self.outdate_rail(slot);
                self.rejoin(slot, true);
            }
            self.set_velocity(slot, *self.rb(slot).vels(), true);
        }
        self.enlist(slot);
    }

    /// Wakes the body and all that are near it.
    pub(crate) fn rouse_neighbours(&mut self, slot: Slot) {
        self.disturb_neighbours(slot);
        // The engine does so for a collider that is given a shape, even the one that it has.
        // That also makes it filter the collider's pairs anew.
        for fitted in &self.bodies[slot].parts {
            let collider = &mut self.engine.colliders[fitted.handle];
            collider.set_shape(collider.shared_shape().clone());
        }
        self.rb_mut(slot).wake_up(true);
        self.reweigh(slot);
    }

    /// Signs the body up for the per-step work that it needs, and off the rest.
    pub(crate) fn enlist(&mut self, slot: Slot) {
        let body = &self.bodies[slot];
        let rolls = body
            .parts
            .iter()
            .any(|part| part.material.resists_turning());
        match rolls && body.settings.enabled {
            true => self.rolling.insert(body.id),
            false => self.rolling.remove(&body.id),
        };
        self.lookout.count(
            slot,
            body.settings.enabled && body.settings.kind != Kind::Static,
        );
        let watch = &mut self.lookout[slot];
        watch.is_choosy = body.carrier.is_some()
            || body.character.is_some()
            || !body.settings.ignored.is_empty()
            || !body.joined_walls.is_empty();
        watch.has_odd_material = body.parts.iter().any(|part| part.material.needs_hook());
        watch.sideways = body.settings.ccd.sideways();
        watch.is_locked = LockedAxes::from_bits_truncate(body.settings.locks)
            .intersects(LockedAxes::TRANSLATION_LOCKED);
        self.update_hooks(slot);
    }

    pub(crate) fn update_hooks(&mut self, slot: Slot) {
        let (body, watch) = (&self.bodies[slot], &self.lookout[slot]);
        // Any hook also keeps the engine from recycling the collider's contacts.
        let filters = watch.care != Care::Recycled || watch.is_choosy;
        for part in &body.parts {
            let modifies = watch.care == Care::Foreseen
                || watch.has_odd_material && part.material.needs_hook();
            let mut hooks = ActiveHooks::empty();
            hooks.set(ActiveHooks::FILTER_CONTACT_PAIRS, filters);
            hooks.set(ActiveHooks::MODIFY_SOLVER_CONTACTS, modifies);
            if self.engine.colliders[part.handle].active_hooks() != hooks {
                self.engine.colliders[part.handle].set_active_hooks(hooks);
            }
        }
    }

    fn enter_engine(&mut self, slot: Slot, pose: Pose, velocity: Velocity) {
        let settings = &self.bodies[slot].settings;
        // We lead "kinematic" bodies by velocity too. The engine's own pose-led kind turns
        // rounding errors into speed, so a turned platform would never let its cargo sleep.
        let builder = match settings.kind {
            Kind::Dynamic => RigidBodyBuilder::dynamic(),
            Kind::Static => RigidBodyBuilder::fixed(),
            _ => RigidBodyBuilder::kinematic_velocity_based(),
        };
        let mut rb = (builder.pose(pose).enabled(settings.enabled))
            .user_data(slot as u128)
            .build();
        rb.set_allow_fast_rotation(true);
        self.bodies[slot].handle = self.engine.insert_body(rb);
        self.apply_settings(slot);
        self.outdate_rail(slot);
        self.set_velocity(slot, velocity, true);
    }

    /// Swaps the engine's body for a new one of the current type.
    ///
    /// Changed in place, a body that turns static stays among the engine's awake ones for good.
    fn reenter_engine(&mut self, slot: Slot) {
        let (pose, mut velocity) = (*self.rb(slot).position(), *self.rb(slot).vels());
        let step = self.tracks.step();
        let body = &mut self.bodies[slot];
        if let Some(parked) = body.parked.take().filter(|parked| parked.1 == step) {
            velocity = parked.0;
        }
        if body.settings.kind == Kind::Static {
            body.parked = Some(Box::new((velocity, step)));
        }
        self.lookout[slot].calm();
        let (handle, post) = (body.handle, body.post.take());
        let parts = self.bodies[slot].parts.iter();
        let colliders: Vec<_> = parts.map(|part| self.loose_copy(part)).collect();
        self.retire_body(handle, post);
        self.enter_engine(slot, pose, velocity);
        for (index, collider) in colliders.into_iter().enumerate() {
            self.bodies[slot].parts[index].handle = self.attach(slot, collider);
        }
        self.set_mass(slot, self.bodies[slot].mass);
        self.coast_to_a_stop(slot);
        self.rejoin(slot, true);
        self.displace(slot);
    }

    fn apply_settings(&mut self, slot: Slot) {
        let body = &self.bodies[slot];
        let settings = &body.settings;
        let rb = &mut self.engine.bodies[body.handle];
        let dynamic = body.is_dynamic();
        rb.set_linear_damping(if dynamic {
            settings.linear_damping
        } else {
            0.0
        });
        rb.set_angular_damping(if dynamic {
            settings.angular_damping
        } else {
            0.0
        });
        rb.set_gravity_scale(settings.gravity_scale, false);
        rb.set_locked_axes(LockedAxes::from_bits_truncate(settings.locks), false);
        let activation = rb.activation_mut();
        let sleep = self.sleep.filter(|_| settings.can_sleep);
        // The engine lets a body sleep at up to twice its linear threshold.
        activation.normalized_linear_threshold = sleep.map_or(-1.0, |sleep| sleep.linear / 2.0);
        activation.angular_threshold = sleep.map_or(-1.0, |sleep| sleep.angular);
        activation.time_until_sleep = sleep.map_or(0.5, |sleep| sleep.time);
        self.write_forces(slot);
    }
}
