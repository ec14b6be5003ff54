//! Linkages: sets of dynamic bodies that joints hold together, and what kind of thing each is.

mod effort;

use std::collections::BTreeMap;

use rapier3d::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::bearing::Bearing;
use super::coordinates::Coordinates;
use super::coupling::Tension;
use super::equations::{Equations, Six, apply};
use super::refund::{Balance, Books};
use super::weights::Weights;
use super::{Joint, Joints, slots_of};
use crate::Id;
use crate::core::Core;
use crate::core::body::{PerBody, Slot};
use crate::core::pace::{Effort, FINEST, ORDINARY, Reason, at_least};

/// The share of a link's length by which its weights may open a joint with ordinary substeps, and
/// the share to aim for once more are paid for. A swing makes it four times as much.
const STRETCH: (f32, f32) = (0.004, 0.0015);
/// The same for the angle, in rad, by which a row of welds bends.
const BEND: (f32, f32) = (0.01, 0.002);
/// A mechanism has at most these freedoms and joints. A longer chain or a ragdoll is better off
/// with the engine's damping, and would be slow to solve exactly.
const MECHANISM: (usize, usize) = (9, 32);
/// A loop of more joints than this may hang slack, though it is a mechanism.
const FOUR_BAR: usize = 4;
/// With more joints than this the engine's own damping outweighs any gain, unless some are rods.
const AUDITED: usize = 8;
/// A tree with more forks than this would be slow to solve exactly.
const FORKS: usize = 24;
/// Welds that close a loop tremble without these rounds, or as many times the substeps.
const LOOP_ROUNDS: usize = 8;
/// Gears reckon with rigid welds, and chatter otherwise. So a weld that doubles a body's inertia gets
/// those rounds, and one more for each time that it adds this many times as much, up to a limit.
const LEVERAGE: (f32, usize) = (8.0, 128);

#[derive(Default, Serialize, Deserialize)]
pub struct Linkage {
    /// Both in the order in which they are joined.
    pub bodies: Vec<Slot>,
    pub joints: Vec<Id>,
    /// Each joint in the engine, and the length by which to judge its gap.
    gauges: Vec<(ImpulseJointHandle, f32)>,
    pub is_mechanism: bool,
    /// At least, as a loop may have spare locks.
    freedoms: usize,
    pub is_anchored: bool,
    /// Whether it keeps books even with ordinary substeps.
    is_audited: bool,
    pub is_coupled: bool,
    is_measured: bool,
    /// Whether its reactions follow from its bodies' motion, and are quick to find.
    pub is_tree: bool,
    /// While it is measured and asleep: round all that sleeps with it, from its first body.
    pub bed: Option<Aabb>,
    has_hinge: bool,
    has_link: bool,
    has_welded_loop: bool,
    /// The solver's extra rounds that its gears need.
    gear_rounds: usize,
    bearing: Bearing,
    /// The heaviest load, in kg, to which it does not simply give way.
    firm_up_to: f32,
    /// Whether it is limp and closes a loop, as a bridge or a net does.
    is_span: bool,
    /// Whether a loop or a body's locks may make some of its rows spare.
    is_doubtful: bool,
    /// The length of its longest link, in m.
    pub size: f32,
    /// Times the square of a substep, how far its weights may make it sag, in m.
    pub sag: f32,
    /// The substeps that its weights need, those that it has, and the last step that wanted all.
    least: usize,
    substeps: usize,
    wanted_at: u64,
    /// Its joints are as stiff as with this many substeps, and close this share of a gap in each.
    firmness: f32,
    recovery: f32,
    /// The widest gap, smoothed.
    strain: f32,
    pub books: Books,
    /// The forces on its bodies, then the efforts of its drives, that its couplings allow for.
    pub known_forces: Vec<Six>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Linkages {
    /// By the id of a body of each.
    pub all: BTreeMap<Id, Linkage>,
    of: PerBody<Id>,
    /// Bodies whose linkage must be found anew, with the substeps and the firmness of the last.
    unlinked: BTreeMap<Id, (usize, f32)>,
}

/// The linkages that a step may move, and how those that keep books began it.
pub type Moving = Vec<(Id, Option<Balance>)>;

impl Linkages {
    /// The key of the body's linkage, or 0.
    pub fn of(&self, slot: Slot) -> Id {
        self.of[slot]
    }

    /// After a body has jumped.
    pub fn unsettle(&mut self, slot: Slot) {
        if let Some(linkage) = self.all.get_mut(&self.of[slot]) {
            linkage.books = Books::default();
        }
    }

    pub fn outdate(&mut self, core: &mut Core, slot: Slot) {
        if !core.bodies[slot].is_dynamic() && self.of[slot] == 0 {
            return;
        }
        let old = self.all.remove(&self.of[slot]).unwrap_or_default();
        for member in old.bodies.into_iter().chain([slot]) {
            self.of.clear(member);
            self.unlinked
                .entry(core.bodies[member].id)
                .or_insert((old.substeps, old.firmness));
            core.ask(member, Reason::Linkage, Effort::default());
            core.set_tension(member, None);
        }
    }
}

impl Joints {
    /// To follow `build_joints`.
    pub(super) fn link_bodies(&mut self, core: &Core) {
        let unlinked = std::mem::take(&mut self.linkages.unlinked);
        for &id in unlinked.keys() {
            let is_loose =
                |slot: &Slot| core.bodies[*slot].is_free() && self.linkages.of[*slot] == 0;
            if let Some(seed) = core.bodies.find(id).filter(is_loose) {
                let mut linkage = self.linkage_from(core, seed);
                for &(substeps, firmness) in linkage
                    .bodies
                    .iter()
                    .filter_map(|slot| unlinked.get(&core.bodies[*slot].id))
                {
                    linkage.substeps = linkage.substeps.max(substeps);
                    linkage.firmness = linkage.firmness.max(firmness);
                }
                if !linkage.joints.is_empty() {
                    (linkage.bodies.iter()).for_each(|slot| self.linkages.of[*slot] = id);
                    (linkage.joints.iter())
                        .for_each(|id| self.joint_mut(*id).tension = Tension::default());
                    self.linkages.all.insert(id, linkage);
                }
            }
        }
    }

    fn linkage_from(&self, core: &Core, seed: Slot) -> Linkage {
        let (mut bodies, mut joints) = (vec![seed], Vec::new());
        let (mut seen_bodies, mut seen_joints) =
            (FxHashSet::from_iter([seed]), FxHashSet::default());
        let mut next = 0;
        while let Some(&slot) = bodies.get(next) {
            next += 1;
            let mut reached: Vec<Id> = self.links[slot].iter().rev().copied().collect();
            while let Some(id) = reached.pop() {
                if self.all[&id].is_live(core) && seen_joints.insert(id) {
                    joints.push(id);
                    let free =
                        slots_of(core, &self.all[&id].spec).filter(|s| core.bodies[*s].is_free());
                    bodies.extend(free.filter(|slot| seen_bodies.insert(*slot)));
                    reached.extend(self.geared_to(id));
                }
            }
        }

        let all = || joints.iter().map(|id| &self.all[id]);
        let couplings = joints
            .iter()
            .filter(|id| self.is_coupling(core, **id))
            .count();
        let held: usize = all().map(|joint| joint.spec.fixed_axes()).sum();
        let locked = |slot: &Slot| core.bodies[*slot].settings.locks.count_ones() as usize;
        let loose: usize = bodies.iter().map(|slot| 6 - locked(slot)).sum();
        let freedoms = loose.saturating_sub(held + couplings);
        let is_weld = |id: &&Id| self.all[id].spec.fixed_axes() == 6;
        let inner = |id: &&Id| {
            slots_of(core, &self.all[id].spec)
                .filter(|s| seen_bodies.contains(s))
                .count()
                == 2
        };
        let has_welded_loop = joints.iter().filter(inner).filter(is_weld).count() >= bodies.len();
        let weights = Weights::of(self, core, &bodies);
        let gauge = |joint: &Joint| {
            let lengths = slots_of(core, &joint.spec).filter_map(|slot| weights.lengths.get(&slot));
            Some((joint.main?, lengths.copied().fold(0.0, f32::max)))
        };
        let substeps = |load: f32, (tolerated, aim): (f32, f32)| {
            let is_tolerated = core.dt() * (load / tolerated).sqrt() <= ORDINARY as f32;
            if is_tolerated {
                0.0
            } else {
                core.dt() * (load / aim).sqrt()
            }
        };
        let bend = if has_welded_loop { 0.0 } else { weights.bend };
        let is_anchored = joints.iter().filter(inner).count() < joints.len();
        let has_loop = joints.len() >= bodies.len() + usize::from(is_anchored);
        // We would reckon with a link as if it were loose, and its tree has the substeps anyway.
        let has_link = bodies.iter().any(|slot| core.bodies[*slot].link.is_some());
        let is_mechanism = !has_link && freedoms <= MECHANISM.0 && joints.len() <= MECHANISM.1;
        let is_doubtful = couplings > 0
            || has_link
            || has_loop
            || bodies
                .iter()
                .any(|slot| core.bodies[*slot].is_partly_locked());
        let welds = (joints.iter().filter(inner).filter(is_weld)).filter(|_| couplings > 0);
        let leverage = welds.map(|id| leverage_of(core, &self.all[id]));
        let rounds =
            |times: f32| (LOOP_ROUNDS + (times / LEVERAGE.0).min(1e6) as usize).min(LEVERAGE.1);
        let gear_rounds = leverage
            .filter(|times| *times > 1.0)
            .map(rounds)
            .max()
            .unwrap_or(0);
        let masses = bodies.iter().map(|slot| core.bodies[*slot].mass.mass());
        let firm_up_to = if is_anchored {
            f32::MAX
        } else {
            masses.fold(0.0, f32::max) / 2.0
        };
        let forks = |slot: &Slot| self.links[*slot].len().saturating_sub(2);
        Linkage {
            gauges: all().filter_map(gauge).collect(),
            freedoms,
            is_mechanism,
            has_link,
            is_span: has_loop && (!is_mechanism || joints.len() > FOUR_BAR) && !has_link,
            is_anchored: is_anchored || all().any(|joint| joint.spec.pulley.is_some()),
            is_audited: joints.len() <= AUDITED || all().any(|joint| joint.spec.is_rod()),
            is_coupled: couplings > 0,
            is_measured: all().any(|joint| joint.spec.strength.is_some()),
            is_tree: !is_doubtful && bodies.iter().map(forks).sum::<usize>() <= FORKS,
            has_hinge: all().any(|joint| joint.hinge.is_some()),
            has_welded_loop,
            gear_rounds,
            firm_up_to,
            is_doubtful,
            size: weights.lengths.values().copied().fold(1e-3, f32::max),
            sag: weights.stretch
                * bodies
                    .iter()
                    .filter_map(|slot| weights.lengths.get(slot))
                    .sum::<f32>(),
            least: at_least(
                substeps(weights.stretch, STRETCH).max(substeps(bend, BEND)),
                if has_link { ORDINARY } else { 2 * FINEST },
            ),
            bodies,
            joints,
            ..Linkage::default()
        }
    }

    /// Joints that give under a load are springs, and would ring for seconds. This stops whatever
    /// moves against them, which can only take energy away.
    fn calm(&self, core: &mut Core, linkage: &Linkage) {
        let (mut equations, mut wanted) = (linkage.equations(), Vec::new());
        for joint in linkage.joints.iter().map(|id| &self.all[id]) {
            let now = Coordinates::of(core, joint);
            for (axes, _) in now.held().filter(|(_, sign)| *sign == 0.0) {
                let row = now.row(axes);
                equations.add(core, &row, 0.0);
                wanted.push(-row.rate(core));
            }
            if equations.is_dense() {
                return;
            }
        }
        let (changes, _) = equations.respond(core, std::iter::empty(), wanted);
        apply(core, &changes, 1.0);
    }

    /// After each piece.
    pub fn follow_linkages(&mut self, core: &mut Core, moving: &mut Moving, is_last: bool) {
        for (id, start) in moving {
            let is_awake = |linkage: &&Linkage| !core.rb(linkage.bodies[0]).is_sleeping();
            let Some(linkage) = self.linkages.all.get(id).filter(is_awake) else {
                continue;
            };
            let has_worked = linkage.is_coupled && self.hold_couplings(core, *id);
            let (Some(start), linkage) = (start, &self.linkages.all[id]) else {
                continue;
            };
            let is_pushed = |slot: &Slot| core.is_pushed(*slot);
            start.is_touched =
                start.is_touched || has_worked || linkage.bodies.iter().any(is_pushed);
            if is_last {
                if !start.is_touched && linkage.swings_on(core) {
                    linkage.bodies.iter().for_each(|slot| core.wake(*slot));
                }
                if linkage.is_strained() && !linkage.is_coupled {
                    self.calm(core, linkage);
                }
                let books = self.refund(core, linkage, start);
                self.linkages
                    .all
                    .get_mut(id)
                    .expect("a known linkage")
                    .books = books;
            }
        }
    }
}

impl Linkage {
    pub fn equations(&self) -> Equations {
        Equations::new(self.is_doubtful.then_some(self.size))
    }

    /// Whether it is about to sleep where nothing holds it still, as near the top of a slow swing.
    fn swings_on(&self, core: &Core) -> bool {
        let Some(sleep) = core.sleep else {
            return false;
        };
        let is_drowsy = |slot: &Slot| {
            let timer = core.rb(*slot).activation();
            timer.time_since_can_sleep + 1.5 * core.dt() >= timer.time_until_sleep
        };
        let goes_on = |slot: &Slot| {
            let track = &core.tracks[*slot];
            let gain = track.velocity.linvel - track.previous_velocity.linvel;
            track.velocity.linvel.length() + gain.length() * sleep.time / core.dt()
                > sleep.linear / 5.0
        };
        self.is_mechanism && self.bodies.iter().all(is_drowsy) && self.bodies.iter().any(goes_on)
    }
}

/// How many times its own inertia the weld of two dynamic bodies adds to the nimbler one, at most.
fn leverage_of(core: &Core, weld: &Joint) -> f32 {
    let slots: Vec<Slot> = slots_of(core, &weld.spec).collect();
    let arm = (core.rb(slots[0]).center_of_mass()).distance(core.rb(slots[1]).center_of_mass());
    let [first, second] = [0, 1].map(|side| &core.bodies[slots[side]].mass);
    let ratio = |own: &MassProperties, other: &MassProperties| {
        let added = other.mass() * arm * arm + other.principal_inertia().max_element();
        added * own.inv_principal_inertia.max_element()
    };
    ratio(first, second).max(ratio(second, first))
}
