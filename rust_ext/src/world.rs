//! The core and all features, and the passing of word between them.

use rapier3d::prelude::PhysicsWorld;
use serde::{Deserialize, Serialize};

use crate::articulations::Articulations;
use crate::characters::Characters;
use crate::contacts::{self, Lookout};
use crate::core::pace::ORDINARY;
use crate::core::queries::scene::Filter;
use crate::core::{Core, Options};
use crate::deformables::Deformables;
use crate::events::Events;
use crate::events::triggers::Triggers;
use crate::feature::Feature;
use crate::fields::Fields;
use crate::joints::Joints;
use crate::kinematic::Kinematics;
use crate::outline::Lines;
use crate::phases::Phases;
use crate::rolling::Rolling;
use crate::spin::Spin;
use crate::vehicles::Vehicles;

#[derive(Default, Serialize, Deserialize)]
pub struct World {
    pub core: Core,
    pub kinematics: Kinematics,
    pub joints: Joints,
    pub articulations: Articulations,
    pub deformables: Deformables,
    pub triggers: Triggers,
    pub fields: Fields,
    pub events: Events,
    pub vehicles: Vehicles,
    pub characters: Characters,
    pub rolling: Rolling,
    pub spin: Spin,
    pub contacts: Lookout,
    #[serde(skip)]
    pub phases: Phases,
}

/// Does the same with every feature, with no dynamic calls.
///
/// Kinematics go first: forgetting a body or reading a target may teleport it, which the others
/// must hear of before their turn.
macro_rules! each_feature {
    ($world:ident, |$feature:ident| $work:expr) => {
        each_feature!($world, $feature, $work;
            kinematics joints articulations deformables triggers fields events vehicles characters
            rolling spin contacts)
    };
    ($world:ident, $feature:ident, $work:expr; $($field:ident)*) => {{
        $({
            let $feature = &mut $world.$field;
            $work;
        })*
    }};
}
pub(crate) use each_feature;

impl World {
    pub fn new(options: &Options) -> Self {
        let mut engine = PhysicsWorld::default();
        contacts::install(&mut engine, options.solver_iterations.unwrap_or(ORDINARY));
        Self {
            core: Core::new(engine, options),
            ..Self::default()
        }
    }

    /// Tells the features what the core has logged. Every call, and every phase of a step, that
    /// may log a change ends with this.
    #[inline]
    pub fn hand_out_changes(&mut self) {
        while let Some(change) = self.core.changes.pop_front() {
            each_feature!(self, |feature| feature.react(&mut self.core, change));
        }
    }

    /// Must precede `core.scene`.
    pub fn prepare_queries(&mut self, filter: &Filter) {
        self.core.refresh_index();
        if filter.deformables {
            self.deformables.show_to_queries(&mut self.core);
        }
        if filter.triggers {
            self.triggers.show_to_queries(&mut self.core);
        }
    }

    pub fn outline(&mut self, layers: u32) -> Lines {
        self.core.refresh_index();
        let mut lines = Lines::of_bodies(&self.core, layers);
        each_feature!(self, |feature| feature.outline(&self.core, &mut lines));
        lines
    }
}
