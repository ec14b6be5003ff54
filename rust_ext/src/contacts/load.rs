//! Makes contacts as stiff as their loads need.
//!
//! A contact is a spring that is scaled by the lighter body's mass. At the ordinary stiffness it
//! sags by a third of a millimetre for each time that it bears that body's weight, whatever its
//! size. So a stiffness of sqrt(weights borne / thickness in m) keeps the sag to half a percent.

use std::collections::BTreeMap;

use arrayvec::ArrayVec;
use rapier3d::pipeline::ModifiableManifold;
use rapier3d::prelude::*;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::watch::Lookout;
use crate::Id;
use crate::core::Core;
use crate::core::body::{Care, Slot};
use crate::core::pace::{Effort, ORDINARY, Reason, affordable, at_least};
use crate::mass;

/// The acceleration, in m/s², by which a force counts as a weight.
const WEIGHT: f32 = 9.81;
/// Up to this wanted stiffness, a sag of 0.8%, the ordinary one will do.
const TOLERATED: f32 = 5.0;
/// A column buckles long before it sags. From this many weights on, it wants more, up to a factor.
const COLUMN: f32 = 8.0;
const MOST_FOR_COLUMN: f32 = 2.5;
/// In a pile, an island of more bodies than this, sag is hard to see.
const PILE: usize = 64;
const IN_A_PILE: f32 = 0.5;
const STIFFEST: usize = 64;
/// Stiffness rises at once, and halves after this many steps that want less.
const PATIENCE: u64 = 30;
/// A world of like bodies is looked at once in this many steps, and a large one half as often. Only
/// height can load it.
const SELDOM: u64 = 16;
/// The same for unlike bodies, when more than `MANY` move.
const OFTEN: u64 = 4;
const MANY: usize = 512;
/// An island that wants this many times the world's stiffness is stiffened by itself, with these
/// substeps, until that is done for `MOST_BRACED` bodies.
const UNMET: f32 = 3.0;
const BRACED_SUBSTEPS: usize = 16;
const MOST_BRACED: usize = 128;

/// Bounds over the dynamic bodies, in kg and m.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Extremes {
    pub heaviest: f32,
    pub lightest: f32,
    pub thinnest: f32,
}

impl Default for Extremes {
    fn default() -> Self {
        Self {
            heaviest: 0.0,
            lightest: f32::MAX,
            thinnest: f32::MAX,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Loads {
    pub extremes: Extremes,
    /// Whether a body has gone or changed, so that the extremes may be too wide.
    pub are_extremes_stale: bool,
    /// Whether a dynamic body is where the engine has not looked for its contacts yet.
    pub has_news: bool,
    stiffness: usize,
    /// The last step that wanted all of that stiffness.
    wanted_at: u64,
    /// What the last look measured, by body. A blow does not show in two.
    measured: BTreeMap<Id, f32>,
    is_unconfirmed: bool,
    /// The most stiffness that the world could pay for at that look.
    most: usize,
    /// The bodies whose islands are stiffened by themselves, and the last step that wanted it.
    braced: BTreeMap<Id, u64>,
}

impl Loads {
    fn are_unlike(&self) -> bool {
        let bounds = self.extremes;
        bounds.heaviest > TOLERATED * TOLERATED * bounds.lightest * bounds.thinnest
    }

    /// Whether contacts must be found before the step, to see what new bodies are about to bear.
    pub fn needs_contacts(&self, core: &Core, movers: &[Slot]) -> bool {
        self.has_news && self.are_unlike() && movers.len() <= MANY && core.pace.fixed.is_none()
    }
}

/// Different bodies, counted up to three.
type Few = ArrayVec<Slot, 3>;

fn note(few: &mut Few, slot: Slot) {
    if !few.contains(&slot) && !few.is_full() {
        few.push(slot);
    }
}

/// What is on one body.
struct Burden {
    slot: Slot,
    /// The stiffness that it wants for what lies on it, or is coming at it.
    foreseen: f32,
    /// How many times its own weight it bore in the last step, and how many bodies pushed it.
    weights: f32,
    pushers: usize,
    /// Its share of the world's patches of contact.
    patches: usize,
    thickness: f32,
}

impl Burden {
    fn stiffness(&self, weights: f32, is_in_pile: bool) -> f32 {
        let factor = match self.pushers {
            _ if is_in_pile => IN_A_PILE,
            2 => (weights / COLUMN).clamp(1.0, MOST_FOR_COLUMN),
            _ => 1.0,
        };
        (weights / self.thickness).sqrt() * factor
    }

    /// The most that it may want, whatever its island.
    fn most(&self) -> f32 {
        self.foreseen.max(self.stiffness(self.weights, false))
    }

    /// The stiffness that it wants for what it bore. More than its island weighs was a blow.
    fn measured(&self, core: &Core, islands: &mut Islands) -> f32 {
        let index = islands.of(core, self.slot);
        let (bodies, mass) = &islands.all[index];
        let weights = self
            .weights
            .min(mass * core.bodies[self.slot].mass.inv_mass);
        self.stiffness(weights, bodies.len() > PILE)
    }
}

/// The islands that have been asked for, and their masses. Only a part of a pile is searched.
#[derive(Default)]
struct Islands {
    all: Vec<(Vec<Slot>, f32)>,
    indices: FxHashMap<Slot, usize>,
}

impl Islands {
    fn of(&mut self, core: &Core, slot: Slot) -> usize {
        if !self.indices.contains_key(&slot) {
            let bodies = core.island(slot, PILE + 1);
            let mass = bodies
                .iter()
                .map(|slot| core.bodies[*slot].mass.mass())
                .sum();
            self.indices
                .extend(bodies.iter().map(|slot| (*slot, self.all.len())));
            self.all.push((bodies, mass));
        }
        self.indices[&slot]
    }
}

impl Lookout {
    pub(super) fn note_extremes(&mut self, core: &Core, slot: Slot) {
        let (body, thickness) = (&core.bodies[slot], self[slot].thickness);
        if body.is_free() && body.mass.inv_mass > 0.0 && thickness > 0.0 {
            let (bounds, mass) = (&mut self.loads.extremes, body.mass.mass());
            bounds.heaviest = bounds.heaviest.max(mass);
            bounds.lightest = bounds.lightest.min(mass);
            bounds.thinnest = bounds.thinnest.min(thickness);
        }
    }

    /// The world's stiffness for the coming step, in which impacts want `struck`.
    pub fn choose_stiffness(&mut self, core: &mut Core, movers: &[Slot], struck: f32) -> usize {
        let step = core.tracks.step();
        if step.is_multiple_of(256) && std::mem::take(&mut self.loads.are_extremes_stale) {
            self.loads.extremes = Extremes::default();
            (core.bodies.iter()).for_each(|(slot, _)| self.note_extremes(core, slot));
        }
        let interval = match self.loads.are_unlike() {
            true if movers.len() <= MANY => 1,
            true => OFTEN,
            false if movers.len() <= 2 * PILE => SELDOM,
            false => 2 * SELDOM,
        };
        self.loads.has_news = false;
        if core.pace.fixed.is_some() {
            return ORDINARY;
        }
        // A small world looks again at once, before a stack has had time to buckle or to sleep.
        let is_unconfirmed = self.loads.is_unconfirmed && movers.len() <= 2 * PILE;
        if step.is_multiple_of(if is_unconfirmed {
            interval.min(OFTEN)
        } else {
            interval
        }) {
            self.review_loads(core, movers, struck);
        }
        self.loads.stiffness.min(affordable(movers.len()))
    }

    fn review_loads(&mut self, core: &mut Core, movers: &[Slot], struck: f32) {
        let step = core.tracks.step();
        let free = (movers.par_iter().with_min_len(128)).filter(|s| core.bodies[**s].is_free());
        let mut burdens: Vec<_> = free.map(|&slot| self.burden_of(core, slot)).collect();
        let work = movers.len() + burdens.iter().map(|burden| burden.patches).sum::<usize>();
        burdens.retain(|burden| burden.most() > TOLERATED);
        let (mut islands, mut wants) = (Islands::default(), Vec::new());
        let earlier = std::mem::take(&mut self.loads.measured);
        for burden in burdens {
            let (id, measured) = (
                core.bodies[burden.slot].id,
                burden.measured(core, &mut islands),
            );
            if measured > TOLERATED {
                self.loads.measured.insert(id, measured);
            }
            let steady = measured.min(earlier.get(&id).copied().unwrap_or_default());
            wants.push((burden.slot, burden.foreseen.max(steady)));
        }
        wants.retain(|(_, want)| *want > TOLERATED);

        let loads = &mut self.loads;
        let wanted = wants.iter().fold(struck, |most, want| want.1.max(most));
        let wanted = at_least(if wanted > TOLERATED { wanted } else { 0.0 }, STIFFEST);
        // What is being paid for goes on until it costs half as much again, so that it does not dither.
        loads.most = affordable(work).max(loads.most.min(affordable(work * 2 / 3)));
        let old = loads.stiffness;
        if wanted >= old {
            (loads.stiffness, loads.wanted_at) = (wanted, step);
        } else if step >= loads.wanted_at + PATIENCE {
            (loads.stiffness, loads.wanted_at) = (old / 2, step);
        }
        loads.stiffness = loads.stiffness.min(loads.most).max(ORDINARY);
        loads.is_unconfirmed = loads.measured.keys().any(|id| !earlier.contains_key(id));
        if loads.stiffness > old {
            // What has sagged must stay awake until it is lifted.
            wants.iter().for_each(|(slot, _)| core.wake(*slot));
        }

        let unmet = UNMET * loads.stiffness as f32;
        wants.retain(|(_, want)| loads.most < BRACED_SUBSTEPS && *want > unmet);
        let mut needy: Vec<_> = wants.iter().map(|want| islands.of(core, want.0)).collect();
        needy.sort_unstable();
        needy.dedup();
        let needy = needy.into_iter().map(|index| &islands.all[index].0);
        for island in needy.filter(|island| island.len() <= PILE) {
            let is_known = loads.braced.contains_key(&core.bodies[island[0]].id);
            if is_known || loads.braced.len() < MOST_BRACED {
                loads
                    .braced
                    .extend(island.iter().map(|slot| (core.bodies[*slot].id, step)));
            }
        }
        self.brace_islands(core);
    }

    fn burden_of(&self, core: &Core, slot: Slot) -> Burden {
        let (rb, down) = (core.rb(slot), core.field_at(slot).normalize_or_zero());
        let (mut pressing, mut borne, mut patches) = (0.0_f32, 0.0_f32, 0);
        let (mut neighbours, mut pushing) = (Few::new(), Few::new());
        for (pair, _, other, is_first) in core.pairs_of(slot) {
            let (theirs, manifolds) = (core.rb(other.slot), pair.solver_manifolds());
            if is_first || !theirs.is_dynamic() {
                patches += manifolds.len();
            }
            let impulse = pair.total_impulse_magnitude();
            note(&mut neighbours, other.slot);
            if impulse > 0.0 {
                note(&mut pushing, other.slot);
            }
            let is_slow = |side: Slot| matches!(self[side].care, Care::Recycled | Care::Adjusted);
            if is_slow(slot) && is_slow(other.slot) {
                // The engine makes a contact with the scenery four times as stiff.
                borne = borne.max(impulse * if theirs.is_fixed() { 0.25 } else { 1.0 });
            }
            let presses = |manifold: &ContactManifold| {
                let inward = manifold.data.normal * if is_first { -1.0 } else { 1.0 };
                !manifold.data.solver_contacts.is_empty()
                    && (inward.dot(down) > 0.3 || inward.dot(theirs.linvel() - rb.linvel()) > 0.1)
            };
            if theirs.is_dynamic() && theirs.mass() > pressing && manifolds.iter().any(presses) {
                pressing = theirs.mass();
            }
        }
        let (inverse_mass, thickness) = (core.bodies[slot].mass.inv_mass, self[slot].thickness);
        let pressing = if neighbours.len() > 1 { pressing } else { 0.0 };
        Burden {
            slot,
            foreseen: (pressing * inverse_mass / thickness).sqrt(),
            weights: borne / core.piece_dt() / WEIGHT * inverse_mass,
            pushers: pushing.len(),
            patches,
            thickness,
        }
    }

    /// Where the world cannot pay for more stiffness, small islands get substeps of their own, and
    /// `brace` takes most of the sag out of their contacts.
    fn brace_islands(&mut self, core: &mut Core) {
        let (step, mut braced) = (core.tracks.step(), std::mem::take(&mut self.loads.braced));
        braced.retain(|id, wanted_at| {
            let Some(slot) = core.bodies.find(*id) else {
                return false;
            };
            let is_braced = step < *wanted_at + PATIENCE || core.rb(slot).is_sleeping();
            let substeps = if is_braced { BRACED_SUBSTEPS } else { 0 };
            core.ask(slot, Reason::Load, Effort::substeps(substeps));
            self[slot].is_braced = is_braced;
            is_braced
        });
        self.loads.braced = braced;
    }
}

/// Makes each contact seem deeper by most of what its last load would make it sag.
pub fn brace(
    patch: &mut ModifiableManifold,
    rbs: [&RigidBody; 2],
    spring: SpringCoefficients<f32>,
    (dt, substeps): (f32, usize),
) {
    let normal = *patch.normal;
    for contact in patch.solver_contacts.iter_mut() {
        let last = &patch.manifold.points[contact.contact_indices()[0] as usize].data;
        let force = last.impulse.min(last.warmstart_impulse * substeps as f32) / dt;
        let mobility = |rb: &RigidBody| {
            let lever = (contact.anchor1 - rb.mass_properties().world_com).cross(normal);
            mass::mobility(rb, normal, lever)
        };
        let sag =
            force * (mobility(rbs[0]) + mobility(rbs[1])) / spring.angular_frequency().powi(2);
        contact.dist -= 0.95 * sag;
    }
}
