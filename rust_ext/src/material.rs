//! Surface properties, and how two surfaces combine.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// In order of precedence: where both sides name a rule, the lesser wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Rule {
    Average,
    Min,
    Max,
    Multiply,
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
}

impl Material {
    /// Whether the engine's own combining or bouncing would get this material wrong.
    pub fn needs_hook(&self) -> bool {
        self.static_friction != self.friction
            || self.restitution > 0.0
            || self.friction_rule.is_some()
            || self.restitution_rule.is_some()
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
        Rule::Average => (a + b) / 2.0,
        Rule::Min => a.min(b),
        Rule::Max => a.max(b),
        Rule::Multiply => a * b,
    }
}
