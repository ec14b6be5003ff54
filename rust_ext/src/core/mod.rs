//! The engine and its bodies: what every feature builds on.
//!
//! `Core` calls no feature. It logs a `Change`, which the world hands out.

pub mod assembly;
pub mod ballast;
pub mod body;
mod colliders;
mod crowding;
mod filter;
mod floors;
pub mod leverage;
mod lifecycle;
pub mod motion;
pub mod origin;
pub mod pace;
pub mod pairs;
pub mod queries;
mod rest;
mod stepping;
pub mod tracks;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::threads;
use assembly::{Assembly, Succession};
use body::{Bodies, Fitted, Kind, Slot, SlotList, Velocity, Wrench};
use origin::Origin;
use pace::Pace;
use queries::index::Index;
use tracks::Tracks;

/// A body sleeps after `time` seconds below these speeds.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sleep {
    pub linear: f32,
    pub angular: f32,
    pub time: f32,
}

/// Stands for one set of bodies in their slots. No two are equal, even in different worlds.
#[derive(Clone, Copy, PartialEq)]
pub struct Roster(pub u64);

impl Default for Roster {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

pub struct Options {
    pub gravity: Vector,
    pub dt: f32,
    /// `None` leaves it to what each step needs.
    pub solver_iterations: Option<usize>,
    pub sleep: Option<Sleep>,
}

/// What has happened to a body.
#[derive(Clone, Copy)]
pub enum Change<'a> {
    Added(Slot),
    /// It has another type or was switched on or off, and is a new body in the engine.
    Reentered(Slot),
    /// It has other locks.
    Relocked(Slot),
    /// It has another mass. `relocked` if that made it immovable in some direction, or movable again.
    Reweighed {
        slot: Slot,
        relocked: bool,
    },
    /// Its settings, its materials or what it passes through may be different.
    Reconfigured(Slot),
    /// It has these parts now. If it had any before, the successions say which ones go on.
    Refitted(Slot, &'a Assembly, Option<&'a [Succession]>),
    /// It was teleported. `moved` is false for a turn on the spot.
    Jumped {
        slot: Slot,
        moved: bool,
    },
    /// It is a link, and this impulse about its centre of mass is for its whole tree to take.
    Struck(Slot, Wrench),
    /// It is not where, or not as, the engine's last step left it.
    Displaced(Slot),
    /// The origin has moved, which added this to every position in the engine.
    Recentered(Vector),
    /// The user has taken this from every position in world space. The engine's stay as they are.
    Shifted(DVec3),
}

/// Every collection that a step walks is ordered, so that equal inputs give equal bits.
#[derive(Default, Serialize, Deserialize)]
pub struct Core {
    pub engine: PhysicsWorld,
    pub bodies: Bodies,
    pub tracks: Tracks,
    pub index: Index,
    pub sleep: Option<Sleep>,
    pub origin: Origin,
    pub pace: Pace,
    dt: f32,
    /// How many bodies have come since the last step.
    pub newcomers: usize,
    /// Bodies whose mass must be put right once the engine has taken in their colliders.
    misweighed: BTreeSet<Id>,
    /// The bodies that have ballast: how much, and their own mass.
    ballasted: BTreeMap<Id, (f32, MassProperties)>,
    floors: floors::Floors,
    /// The slow bodies, by id.
    marks: Vec<rest::Mark>,
    /// Bodies with a load for the coming step.
    loaded: Vec<Slot>,
    /// Bodies that should sleep through the changes that were just made.
    keep_asleep: BTreeSet<Id>,
    /// Bodies whose motion is beyond what f32 can hold.
    pub runaways: BTreeSet<Id>,
    /// Bodies that moved in the last step.
    pub awake: Vec<Slot>,
    /// Whether the engine has changes to take in.
    pub edited: bool,
    /// Whether the origin or the length of a substep has changed, so that no contact may be recycled.
    are_contacts_stale: bool,
    /// Bodies that were given a velocity or a force, and may move though they did not before.
    pub stirred: SlotList,
    /// Engine bodies that are to go once their joints have.
    retired: Vec<RigidBodyHandle>,
    /// What the features have yet to hear. Empty between calls.
    #[serde(skip)]
    pub changes: VecDeque<Change<'static>>,
    #[serde(skip)]
    pub roster: Roster,
    /// Where the last piece of a step that has several took each body from.
    #[serde(skip)]
    piece_starts: body::PerBody<Pose>,
}

impl Core {
    pub fn new(engine: PhysicsWorld, options: &Options) -> Self {
        let mut core = Self {
            engine,
            sleep: options.sleep,
            pace: Pace::new(options.solver_iterations),
            dt: options.dt,
            tracks: Tracks::new(options.dt),
            ..Self::default()
        };
        core.engine.gravity = options.gravity;
        core.engine.physics_pipeline.counters.disable();
        // Only a runaway meets this cap.
        let cap = 2.0 * core.bearable_speed();
        core.engine
            .integration_parameters
            .normalized_max_linear_velocity = cap;
        let soft = &mut core.engine.integration_parameters.soft_bodies;
        // What the first would skip rests on a count that is not saved.
        (
            soft.recovery.detection_motion_gating,
            soft.max_extra_substeps,
        ) = (false, 0);
        // The engine's first step sets up its islands, and would wake bodies that start asleep.
        threads::alone(|| core.engine.step());
        core.set_pace(pace::Demand::default());
        core
    }

    pub fn dt(&self) -> f32 {
        self.dt
    }

    pub fn rb(&self, slot: Slot) -> &RigidBody {
        &self.engine.bodies[self.bodies[slot].handle]
    }

    /// The world's gravity and that of the fields, at the body's place.
    pub fn field_at(&self, slot: Slot) -> Vector {
        let ambient = self.bodies[slot].ambient.as_ref();
        ambient.map_or(self.engine.gravity, |own| own.with(self.engine.gravity))
    }

    /// What the body feels of that.
    pub fn gravity_of(&self, slot: Slot) -> Vector {
        self.field_at(slot) * self.bodies[slot].settings.gravity_scale
    }

    /// The pose that reads show.
    pub fn shown(&self, slot: Slot) -> origin::Place {
        self.origin.place_of(slot, &self.tracks.shown(slot))
    }

    /// The velocity that reads show.
    pub fn velocity(&self, slot: Slot) -> Velocity {
        let own = self.bodies[slot].self_moved.as_ref();
        own.map_or(*self.rb(slot).vels(), |own| own.velocity)
    }

    /// Even an unchanged body costs the engine its solver caches, so check before calling this.
    pub fn rb_mut(&mut self, slot: Slot) -> &mut RigidBody {
        self.edited = true;
        &mut self.engine.bodies[self.bodies[slot].handle]
    }

    /// Counts awake bodies, the contact points that the solver holds, and the finest substeps.
    pub fn stats(&self) -> (usize, usize, usize) {
        let awake = self.bodies.iter().filter(|(slot, body)| {
            let moves = body.settings.enabled && body.settings.kind != Kind::Static;
            moves && !self.rb(*slot).is_sleeping()
        });
        let pairs = self.engine.narrow_phase.contact_pairs();
        let manifolds = pairs.flat_map(|pair| pair.solver_manifolds());
        let points = manifolds.map(|manifold| manifold.data.solver_contacts.len());
        let more = awake
            .clone()
            .map(|(slot, _)| self.rb(slot).additional_solver_iterations());
        let substeps = self.pace.substeps + more.max().unwrap_or(0) * self.pace.pieces;
        (awake.count(), points.sum(), substeps)
    }

    /// Above this speed or spin, a step's path crosses so much that it takes seconds.
    pub fn bearable_speed(&self) -> f32 {
        (2e6 / self.dt()).min(1e7)
    }

    /// NaN is not bearable either.
    fn is_bearable(&self, velocity: &Velocity) -> bool {
        let limit = self.bearable_speed();
        velocity.linvel.length_squared() < limit * limit
            && velocity.angvel.length_squared() < limit * limit
    }

    pub fn collider(&self, part: &Fitted) -> &Collider {
        &self.engine.colliders[part.handle]
    }

    /// How long the engine's step is: our step, or one of its pieces.
    pub fn piece_dt(&self) -> f32 {
        self.engine.integration_parameters.dt
    }
}
