//! Surface properties, and how two surfaces combine.

use std::sync::Arc;

use rapier3d::prelude::{Rotation, Vector};
use serde::{Deserialize, Serialize};

/// In order of precedence: where both sides name a rule, the lesser wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Rule {
    Average,
    Min,
    Max,
    Multiply,
    WeakAverage,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Material {
    pub friction: f32,
    pub static_friction: f32,
    pub restitution: f32,
    pub rolling_friction: f32,
    pub spinning_friction: f32,
    pub friction_rule: Option<Rule>,
    pub restitution_rule: Option<Rule>,
    /// The name by which tyres look it up.
    pub surface: Option<Arc<str>>,
    pub directions: Option<Box<Directions>>,
}

/// What belts and one-way surfaces have besides, in their body's axes.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Directions {
    pub surface_velocity: Vector,
    /// The unit vector that the solid side faces.
    pub one_way: Option<Vector>,
}

impl Material {
    /// Whether the engine's own combining or bouncing would get this material wrong.
    pub fn needs_hook(&self) -> bool {
        self.static_friction != self.friction
            || self.restitution > 0.0
            || self.directions.is_some()
            || self.friction_rule.is_some()
            || self.restitution_rule.is_some()
    }

    pub fn is_running(&self) -> bool {
        (self.directions.as_ref()).is_some_and(|own| own.surface_velocity != Vector::ZERO)
    }

    /// How fast the surface runs where it has this normal, on a body that is turned so.
    pub fn surface_velocity(&self, turn: &Rotation, normal: Vector) -> Vector {
        let own = self.directions.as_ref().map(|own| own.surface_velocity);
        own.map_or(Vector::ZERO, |own| {
            (*turn * own).reject_from_normalized(normal)
        })
    }

    /// Which way the solid side of a one-way surface faces, on a body that is turned so.
    pub fn solid_side(&self, turn: &Rotation) -> Option<Vector> {
        Some(*turn * self.directions.as_ref()?.one_way?)
    }

    pub fn resists_turning(&self) -> bool {
        self.rolling_friction > 0.0 || self.spinning_friction > 0.0
    }

    /// The pair's value of one of the kinds of friction.
    pub fn friction_with(&self, other: &Self, kind: impl Fn(&Self) -> f32) -> f32 {
        let rules = [self.friction_rule, other.friction_rule];
        combine(kind(self), kind(other), rules, Rule::Average)
    }

    pub fn restitution_with(&self, other: &Self) -> f32 {
        let rules = [self.restitution_rule, other.restitution_rule];
        combine(self.restitution, other.restitution, rules, Rule::Max)
    }
}

fn combine(a: f32, b: f32, named: [Option<Rule>; 2], default: Rule) -> f32 {
    match named.into_iter().flatten().min().unwrap_or(default) {
        Rule::Average | Rule::WeakAverage => (a + b) / 2.0,
        Rule::Min => a.min(b),
        Rule::Max => a.max(b),
        Rule::Multiply => a * b,
    }
}
