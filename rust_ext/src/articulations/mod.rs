//! Articulations: trees of links in joint coordinates, on the engine's multibodies.
//!
//! A link is a body like any other to the rest of the world. Its joint is also among the ordinary
//! ones, switched off.

pub mod dynamics;
mod effort;
pub mod model;
pub mod reach;
mod rig;
mod sensing;
pub mod servo;
pub mod tree;

use std::collections::BTreeMap;

use rapier3d::glamx::{DQuat, DVec3};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::core::body::{Membership, Slot, Velocity, Way, Wrench};
use crate::core::pace::{Demand, Reason, affordable, at_least};
use crate::core::{Change, Core};
use crate::feature::Feature;
use crate::geometry::pieces::within;
use crate::outline::{Layer, Lines};
use crate::rows::{self, Row};
use effort::{STIFFNESS, Size};
use model::{Model, Stance};
use rig::Rig;
use sensing::Senses;
use tree::{Tree, rounded};

/// A joint may start so far past a limit, in m or rad.
const TRESPASS: f64 = 0.051;
/// How many numbers a joint has in a portable row.
const NUMBERS: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub struct Articulations {
    pub all: BTreeMap<Id, Tree>,
    /// The engine does not save which multibodies came or went, so that waits for a step.
    retired: Vec<Rig>,
}

impl Articulations {
    /// Makes a tree of these bodies, or changes one and keeps its state.
    pub fn set_tree(
        &mut self,
        core: &mut Core,
        id: Id,
        model: Model,
        anchor: DVec3,
        angles: &[f64],
    ) {
        let is_new = !self.all.contains_key(&id);
        let tree =
            (self.all.entry(id)).or_insert_with(|| Tree::new(core, model.clone(), anchor, angles));
        if !is_new && (&tree.model, tree.anchor) == (&model, anchor) {
            return;
        }
        (tree.model, tree.anchor, tree.is_unbuilt) = (model, anchor, true);
        // The engine would fling a joint that is far past a limit, and the whole tree with it.
        for (link, stance) in tree.model.links.iter().zip(&mut tree.stances).skip(1) {
            let within = stance.position.clamp(link.limits[0], link.limits[1]);
            if link.way.freedoms() == 1 && (within - stance.position).abs() > TRESPASS {
                stance.position = within;
            }
        }
        tree.show(core, true);
        tree.enrol(core, id, is_new);
        core.edited = true;
    }

    pub fn remove_tree(&mut self, core: &mut Core, id: Id) {
        if let Some(mut tree) = self.all.remove(&id) {
            self.retired.extend(tree.rig.take());
            tree.bodies()
                .for_each(|(_, slot)| core.bodies[slot].link = None);
            core.edited = true;
        }
    }

    pub fn tree_mut(&mut self, id: Id) -> &mut Tree {
        self.all.get_mut(&id).expect("a known articulation")
    }

    /// The tree that a body is a link of, and its index there.
    pub fn of(&mut self, core: &Core, slot: Slot) -> Option<(&mut Tree, usize)> {
        let link = core.bodies[slot].link.as_ref()?;
        Some((self.tree_mut(link.tree), link.index))
    }

    /// Before a step's loads are applied. The engine leaves links undamped.
    pub fn damp(&self, core: &mut Core) {
        for tree in self.all.values().filter(|tree| tree.slots.len() > 1) {
            for (_, slot) in tree.movers() {
                let (body, rb, dt) = (&core.bodies[slot], core.rb(slot), core.dt());
                let rates = [body.settings.linear_damping, body.settings.angular_damping];
                if rates != [0.0; 2] && body.is_free() && !rb.is_sleeping() {
                    let velocity = [rb.linvel().as_dvec3(), rb.angvel().as_dvec3()];
                    let held = crate::mass::momentum(&body.mass, *rb.rotation(), &velocity);
                    let [force, torque] =
                        [0, 1].map(|at| held[at].as_vec3() * (-rates[at] / (1.0 + rates[at] * dt)));
                    core.add_load(slot, Wrench { force, torque });
                }
            }
        }
    }

    /// Before the ordinary joints are built, which removes the engine's bodies that have gone.
    pub fn build(&mut self, core: &mut Core) {
        self.retired.drain(..).for_each(|rig| rig.dismantle(core));
        for tree in self.all.values_mut().filter(|tree| tree.is_unbuilt) {
            tree.prime(core, false);
            tree.lull(core);
        }
    }

    /// After the core has put its sleepers back to sleep.
    pub fn lull(&self, core: &mut Core) {
        self.all.values().for_each(|tree| tree.lull(core));
    }

    /// Asks for what the trees need of the coming step, and returns how many pieces.
    pub fn plan(
        &mut self,
        core: &mut Core,
        movers: usize,
        demand: &mut Demand,
        size_of: impl Fn(Slot) -> Size,
    ) -> usize {
        let mut pieces = 1;
        for tree in self.all.values_mut().filter(|tree| tree.rig.is_some()) {
            if tree.is_awake(core) {
                (demand.stiffness, demand.grips) = (demand.stiffness.max(STIFFNESS), true);
                let (_, slot) = tree.movers().next().expect("a rigged tree moves");
                let effort = tree.effort(core.dt());
                core.ask(slot, Reason::Tree, effort);
                let most = affordable(16 * movers).min(effort.substeps);
                pieces = pieces.max(at_least(tree.pieces(core, &size_of), most));
                demand.pieces = demand.pieces.max(pieces);
                tree.surges.fill((0.0, 0.0));
            }
        }
        pieces
    }

    /// Before each of the engine's steps.
    pub fn prime(&mut self, core: &mut Core) {
        for tree in self.all.values_mut() {
            tree.prime(core, tree.is_awake(core));
        }
    }

    /// Whether the piece that the engine has just solved took a drive past its cap. It will not
    /// when that piece is solved again.
    pub fn relieve(&mut self, core: &Core) -> bool {
        let awake = self.all.values_mut().filter(|tree| tree.is_awake(core));
        awake.fold(false, |any, tree| tree.relieve(core) | any)
    }

    /// The engine's steps since the last `follow` have been undone.
    pub fn rewind(&mut self) {
        self.all
            .values_mut()
            .for_each(|tree| tree.is_unwritten = true);
    }

    /// After the engine has solved a piece, and before the core records it.
    pub fn follow(&mut self, core: &mut Core, joint_impulse: impl Fn(&Core, Slot) -> Wrench) {
        for tree in self.all.values_mut() {
            let is_awake = tree.is_awake(core);
            if std::mem::replace(&mut tree.has_moved, is_awake) && !is_awake && tree.is_on(core) {
                tree.halt();
            }
            if !is_awake {
                continue;
            }
            if !tree.read(core) {
                core.runaways
                    .extend(tree.movers().map(|(at, _)| tree.model.links[at].body));
                continue;
            }
            tree.sense(core, |slot| joint_impulse(core, slot));
            let mut servos = tree.servos.iter().zip(&tree.stances);
            if servos.any(|(servo, stance)| servo.is_some_and(|servo| servo.is_under_way(stance))) {
                tree.wake(core);
            }
        }
    }

    /// Whether a portable row of this length is that tree's.
    pub fn takes_row(&self, id: Id, length: usize) -> bool {
        (self.all.get(&id)).is_some_and(|tree| NUMBERS * (tree.stances.len() - 1) == length)
    }
}

impl Tree {
    /// Tells each body that it is a link, and which others it passes through.
    fn enrol(&self, core: &mut Core, id: Id, is_new: bool) {
        let (links, mut groups) = (&self.model.links, vec![(0, 0); self.slots.len()]);
        for (index, link) in links.iter().enumerate().skip(1) {
            groups[index] = match link.way {
                Way::Fixed => groups[link.parent],
                _ => (index, groups[link.parent].0),
            };
        }
        for (index, slot) in self.bodies().filter(|_| links.len() > 1) {
            let overlapping = match core.bodies[slot].link.take().filter(|_| !is_new) {
                Some(old) => old.overlapping,
                None => (self.bodies().take_while(|other| other.0 < index))
                    .filter(|other| self.model.collides_with_itself && overlap(core, slot, other.1))
                    .map(|other| other.0)
                    .collect(),
            };
            core.bodies[slot].link = Some(Box::new(Membership {
                tree: id,
                index,
                way: links[index].way,
                frame: rounded(links[index].frames[1]),
                parent: self.slots[links[index].parent],
                weld: groups[index].0,
                weld_above: groups[index].1,
                meets: links[index].meets_parent.then_some(links[index].parent),
                meets_others: self.model.collides_with_itself,
                overlapping,
            }));
            core.update_hooks(slot);
            core.rouse_neighbours(slot);
            // Its ordinary joints must hear that it cannot move alone.
            core.changes.push_back(Change::Relocked(slot));
        }
    }

    /// For when its numbers have run away: it stands still, as it last could be computed.
    pub fn stop(&mut self, core: &mut Core) {
        self.halt();
        if let Some(slot) = self.slots[0] {
            core.write_velocity(slot, Velocity::zero(), false);
        }
        self.show(core, false);
    }

    pub fn set_servo(&mut self, core: &mut Core, link: usize, servo: Option<servo::Servo>) {
        let old = self.servos[link];
        self.jolt(link..link + 1, |tree| tree.servos[link] = servo);
        if old != servo && [old, servo].iter().flatten().any(|one| one.has_target) {
            self.is_unaimed = true;
            self.wake(core);
        }
    }
}

fn overlap(core: &Core, a: Slot, b: Slot) -> bool {
    core.regions(a).any(|one| {
        let here = core.tracks.current(a) * one.pose;
        core.regions(b).any(|two| {
            let there = core.tracks.current(b) * two.pose;
            (one.shape.compute_aabb(&here)).intersects(&two.shape.compute_aabb(&there))
                && within(&*one.shape, &here, &*two.shape, &there, 0.0)
        })
    })
}

impl Feature for Articulations {
    fn react(&mut self, core: &mut Core, change: Change) {
        match change {
            Change::Struck(slot, impulse) => {
                if let Some((tree, link)) = self.of(core, slot) {
                    tree.strike(core, link, impulse);
                }
            }
            Change::Jumped { slot, .. } => {
                if let Some((tree, 0)) = self.of(core, slot) {
                    tree.show(core, !core.is_kept_asleep(slot));
                }
            }
            Change::Reentered(slot) => {
                if let Some((tree, _)) = self.of(core, slot) {
                    (tree.is_unbuilt, tree.senses) = (true, Senses::new(tree.slots.len()));
                }
            }
            Change::Reweighed { slot, .. } => {
                if let Some((tree, link)) = self.of(core, slot) {
                    let suits = |rig: &Rig| rig.suits(link, &core.own_mass(slot));
                    tree.is_unbuilt |= !tree.rig.as_ref().is_some_and(suits);
                    tree.show_motion(core, false);
                }
            }
            Change::Recentered(_) => self.rewind(),
            Change::Shifted(offset) => self.all.values_mut().for_each(|tree| tree.anchor -= offset),
            _ => {}
        }
    }

    fn forget(&mut self, core: &mut Core, slot: Slot) {
        let is_own = |(_, tree): &(&Id, &Tree)| tree.slots[0] == Some(slot);
        let link = core.bodies[slot].link.as_ref().map(|link| link.tree);
        if let Some(id) = link.or_else(|| self.all.iter().find(is_own).map(|(id, _)| *id)) {
            self.remove_tree(core, id);
        }
    }

    fn write_rows(&self, _: &Core, rows: &mut Vec<Row>) {
        for (&id, tree) in &self.all {
            let numbers = |stance: &Stance| {
                [
                    &[stance.position][..],
                    &stance.turn.to_array(),
                    &stance.rate.to_array(),
                ]
                .concat()
            };
            rows.push((
                rows::TREE,
                id,
                tree.stances[1..].iter().flat_map(numbers).collect(),
            ));
        }
    }

    fn read_rows(&mut self, core: &mut Core, rows: &[Row]) {
        for (id, numbers) in rows::of_kind(rows, rows::TREE) {
            let tree = self.tree_mut(id);
            for (stance, own) in tree.stances[1..].iter_mut().zip(numbers.chunks(NUMBERS)) {
                (stance.position, stance.turn) = (own[0], DQuat::from_slice(&own[1..]));
                stance.rate = DVec3::from_slice(&own[5..]);
            }
            tree.show(core, true);
        }
    }

    fn outline(&self, core: &Core, lines: &mut Lines) {
        if !lines.shows(Layer::Joints) {
            return;
        }
        for tree in self.all.values().filter(|tree| tree.is_on(core)) {
            let (posture, base) = (tree.posture(core, &tree.stances), tree.base(core));
            for (index, link) in tree.model.links.iter().enumerate().skip(1) {
                let frames = [posture.seats[index], posture.poses[index] * link.frames[1]];
                let placed = frames.map(|frame| {
                    let position = core.origin.local(base.translation + frame.translation);
                    Pose::from_parts(position, frame.rotation.as_quat())
                });
                lines.joint(&placed, None);
            }
        }
    }
}
