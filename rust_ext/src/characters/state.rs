//! What a character is told, and what it remembers from one step to the next.

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::cone::shared_part;
use crate::Id;
use crate::core::body::{SelfMoved, Velocity};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Controls {
    pub radius: f32,
    pub height: f32,
    pub step_height: f32,
    /// The cosine of the steepest walkable slope.
    pub flatness: f32,
    pub mass: f32,
    pub strength: f32,
    pub walk: Vector,
    pub acceleration: f32,
    pub air_acceleration: f32,
    pub up: Option<Vector>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Ground {
    pub id: Id,
    pub part: u32,
    pub normal: Vector,
    /// The contact, from the feet.
    pub foothold: Vector,
}

/// A body that it touches, and the normal from that.
pub type Side = Option<(Id, Vector)>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Character {
    pub controls: Controls,
    /// How far its walking has caught up with the controls.
    pub walking: Vector,
    /// Its velocity apart from walking and from the ground's: falling, jumping, being thrown.
    pub momentum: Vector,
    /// The level velocity that it had in common with its ground, or with the bodies around it.
    pub convoy: Vector,
    /// The angular velocity that it was given.
    pub spin: Vector,
    /// How it moved in the last step.
    pub velocity: Velocity,
    /// The part of that which came of walking and of being carried.
    pub own_motion: Velocity,
    /// Its axis in the last step. Zero if it may take any, being new here.
    pub up: Vector,
    /// The gravity and the fields that it last felt.
    pub field: Vector,
    pub ground: Option<Ground>,
    pub wall: Side,
    pub ceiling: Side,
    pub is_crushed: bool,
    /// The kinematic bodies that have passed so far into it that it has no side to leave them by.
    pub crushers: Vec<Id>,
    /// Whether it has yet to look for the ground, being new here.
    pub newly_placed: bool,
    /// The force that it puts on its dynamic ground during the next step: whom, where and what.
    pub press: Option<(Id, Vector, Vector)>,
    /// The dynamic bodies that it touches, and whether it stands firm against each.
    pub stances: Vec<(Id, bool)>,
}

/// How many numbers a row had before it grew a tail.
pub const SHORTEST_ROW: usize = 17;

impl Character {
    /// What the core must know of it, for reads and for the pair filter.
    pub fn summary(&self) -> SelfMoved {
        SelfMoved {
            velocity: self.velocity,
            mass: self.controls.mass,
            ground: self.ground.map(|ground| ground.id),
            stances: self.stances.clone(),
        }
    }

    /// The one that it had in the last step, unless it is new here.
    pub fn axis(&self) -> Option<Vector> {
        self.up.is_normalized().then_some(self.up)
    }

    /// Forgets what it touched, after a teleport.
    pub fn start_afresh(&mut self) {
        (self.ground, self.wall, self.ceiling) = (None, None, None);
        (self.up, self.is_crushed, self.newly_placed) = (Vector::ZERO, false, true);
        self.convoy = Vector::ZERO;
        self.crushers.clear();
        self.stances.clear();
    }

    /// What reads show includes its own motion, which the next step will add anyway.
    pub fn set_velocity(&mut self, linear: Option<Vector>, angular: Option<Vector>) {
        let (read, own, up) = (self.velocity, self.own_motion, self.up);
        if let Some(linear) = linear.filter(|linear| *linear != read.linvel) {
            // A rise that was read and handed back may be that of a stair, and is no jump.
            let keeps_rise = (linear - read.linvel).dot(up).abs() <= 1e-6 * linear.length();
            let kept = if keeps_rise { up } else { Vector::ZERO };
            let [given, own] = [linear, own.linvel].map(|v| v - kept * v.dot(kept));
            self.momentum = given - shared_part(given, own) + kept * self.momentum.dot(kept);
            self.velocity.linvel = linear;
        }
        if let Some(angular) = angular.filter(|angular| *angular != read.angvel) {
            self.spin = angular - shared_part(angular, own.angvel);
            self.velocity.angvel = angular;
        }
    }

    /// Its running state, as the numbers of a snapshot's portable row.
    pub fn state(&self) -> Vec<f64> {
        let flat = |vectors: &[Vector]| -> Vec<f64> {
            (vectors.iter().flat_map(|v| v.as_dvec3().to_array())).collect()
        };
        let (ground, velocity, own) = (
            self.ground.unwrap_or_default(),
            self.velocity,
            self.own_motion,
        );
        let mut row = flat(&[self.momentum, velocity.linvel, velocity.angvel]);
        row.extend(flat(&[ground.normal, ground.foothold]));
        row.extend([ground.id as f64, self.newly_placed.into()]);
        row.extend(flat(&[self.walking, self.spin, own.linvel, own.angvel]));
        row.extend(flat(&[self.up]));
        for (id, normal) in [self.wall, self.ceiling].map(Option::unwrap_or_default) {
            row.push(id as f64);
            row.extend(flat(&[normal]));
        }
        row.extend([f64::from(ground.part), self.is_crushed.into()]);
        row.extend(self.crushers.iter().map(|id| *id as f64));
        row
    }

    pub fn set_state(&mut self, row: &[f64]) {
        let number = |at: usize| row.get(at).copied().unwrap_or(0.0);
        let vector = |at: usize| Vector::from_array([0, 1, 2].map(|i| number(at + i) as f32));
        let id = |at: usize| Some(number(at) as Id).filter(|id| *id != 0);
        let side = |at: usize| id(at).map(|id| (id, vector(at + 1)));
        (self.momentum, self.velocity) = (vector(0), Velocity::new(vector(3), vector(6)));
        self.ground = id(15).map(|id| Ground {
            id,
            part: number(40) as u32,
            normal: vector(9),
            foothold: vector(12),
        });
        self.newly_placed = number(16) != 0.0;
        (self.walking, self.spin) = match row.len() {
            SHORTEST_ROW => (self.controls.walk, self.velocity.angvel),
            _ => (vector(17), vector(20)),
        };
        (self.own_motion, self.up) = (Velocity::new(vector(23), vector(26)), vector(29));
        (self.wall, self.ceiling, self.is_crushed) = (side(32), side(36), number(41) != 0.0);
        self.crushers = (42..row.len()).filter_map(id).collect();
    }
}
