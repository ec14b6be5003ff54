//! The engine, and all the state that we keep beside it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::body::{Bodies, Kind, Slot, Velocity};
use crate::contacts::{self, watch::Lookout};
use crate::events::Audience;
use crate::events::triggers::Triggers;
use crate::joints::Joints;
use crate::kinematic::Lead;
use crate::queries::index::Index;
use crate::rolling::Grips;
use crate::threads::stay_on_this_thread;
use crate::tracks::Tracks;
use crate::vehicles::Vehicles;

/// A body sleeps after `time` seconds below these speeds.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sleep {
    pub linear: f32,
    pub angular: f32,
    pub time: f32,
}

/// Stands for one set of bodies in their slots. No two are equal, even in different worlds.
#[derive(Clone, Copy, PartialEq)]
pub struct Roster(u64);

impl Default for Roster {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

pub struct Options {
    pub gravity: Vector,
    pub dt: f32,
    pub solver_iterations: usize,
    pub sleep: Option<Sleep>,
}

/// Every collection that a step walks is ordered, so that equal inputs give equal bits.
#[derive(Default, Serialize, Deserialize)]
pub struct World {
    pub(crate) engine: PhysicsWorld,
    pub bodies: Bodies,
    pub tracks: Tracks,
    pub joints: Joints,
    pub vehicles: Vehicles,
    pub index: Index,
    pub(crate) triggers: Triggers,
    pub(crate) audience: Audience,
    pub(crate) sleep: Option<Sleep>,
    /// How many of the engine's steps made up our last one.
    pub(crate) pieces: usize,
    dt: f32,
    pub(crate) solver_iterations: usize,
    /// Kinematic bodies that are on their way, or riding.
    pub(crate) leads: BTreeMap<Id, Lead>,
    /// Bodies with rolling or spinning friction.
    pub(crate) rolling: BTreeSet<Id>,
    pub(crate) grips: Grips,
    pub(crate) lookout: Lookout,
    pub(crate) characters: BTreeSet<Id>,
    /// Bodies that the engine has yet to take in.
    pub(crate) newcomers: BTreeSet<Id>,
    /// Bodies whose mass must be put right once the engine has taken in their colliders.
    pub(crate) misweighed: BTreeSet<Id>,
    /// Bodies with a load for the coming step.
    pub(crate) loaded: Vec<Slot>,
    /// Bodies that should sleep through the changes that were just made.
    pub(crate) lulled: BTreeSet<Id>,
    /// Bodies whose motion is beyond what f32 can hold.
    pub(crate) runaways: BTreeSet<Id>,
    /// Bodies that moved in the last step.
    pub(crate) awake: Vec<Slot>,
    /// Whether the engine has changes to take in.
    pub(crate) edited: bool,
    pub(crate) warned_of_distance: bool,
    #[serde(skip)]
    pub roster: Roster,
}

impl World {
    pub fn new(options: &Options) -> Self {
        let mut world = Self {
            sleep: options.sleep,
            pieces: 1,
            dt: options.dt,
            solver_iterations: options.solver_iterations,
            ..Self::default()
        };
        world.engine.gravity = options.gravity;
        world.engine.physics_pipeline.counters.disable();
        contacts::install(&mut world.engine);
        // Only a runaway meets this cap.
        let cap = 2.0 * world.bearable_speed();
        world
            .engine
            .integration_parameters
            .normalized_max_linear_velocity = cap;
        // The engine's first step sets up its islands, and would wake bodies that start asleep.
        stay_on_this_thread();
        world.engine.step();
        world
    }

    pub fn dt(&self) -> f32 {
        self.dt
    }

    pub fn rb(&self, slot: Slot) -> &RigidBody {
        &self.engine.bodies[self.bodies[slot].handle]
    }

    /// The velocity that reads show.
    pub fn velocity(&self, slot: Slot) -> Velocity {
        let character = self.bodies[slot].character.as_ref();
        character.map_or(*self.rb(slot).vels(), |character| character.velocity)
    }

    /// Even an unchanged body costs the engine its solver caches, so check before calling this.
    pub(crate) fn rb_mut(&mut self, slot: Slot) -> &mut RigidBody {
        self.edited = true;
        &mut self.engine.bodies[self.bodies[slot].handle]
    }

    pub fn set_gravity(&mut self, gravity: Vector) {
        if std::mem::replace(&mut self.engine.gravity, gravity) == gravity {
            return;
        }
        let falling = (self.bodies.iter())
            .filter(|(_, body)| body.is_free() && body.settings.gravity_scale != 0.0);
        for slot in falling.map(|(slot, _)| slot).collect::<Vec<_>>() {
            self.wake(slot);
        }
    }

    /// Counts awake bodies, and the contact points that the solver holds.
    pub fn stats(&self) -> (usize, usize) {
        let awake = self.bodies.iter().filter(|(slot, body)| {
            let moves = body.settings.enabled && body.settings.kind != Kind::Static;
            moves && !self.rb(*slot).is_sleeping()
        });
        let pairs = self.engine.narrow_phase.contact_pairs();
        let manifolds = pairs.flat_map(|pair| pair.solver_manifolds());
        let points = manifolds.map(|manifold| manifold.data.solver_contacts.len());
        (awake.count(), points.sum())
    }
}
