//! Joints. One of ours is a main joint in the engine, and a helper for each limit that it gets wrong.

mod bearing;
mod breaking;
mod building;
mod coordinates;
mod coupling;
mod drive;
mod equations;
pub mod frames;
mod inference;
mod layout;
mod linkage;
mod rails;
mod reaction;
mod refund;
mod spec;
mod turns;
mod weights;

use std::collections::{BTreeMap, BTreeSet};

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::core::body::{Links, Slot, Wrench};
use crate::core::{Change, Core};
use crate::feature::Feature;
use crate::outline::{Layer, Lines};
use crate::rows::{self, Row};
use coupling::Tension;
pub use coupling::{Mimic, Pulley};
pub use drive::Drive;
use drive::Motor;
use frames::{Frames, Side};
use layout::Helper;
pub use layout::Limit;
use linkage::Linkages;
pub use linkage::Moving;
pub use reaction::ReactionMeter;
pub use spec::Spec;

#[derive(Serialize, Deserialize)]
pub struct Joint {
    spec: Spec,
    drives: Vec<Drive>,
    /// The main joint and its helpers, while it acts.
    main: Option<ImpulseJointHandle>,
    helpers: Vec<Helper>,
    motors: Vec<Motor>,
    /// The engine's joint that puts it in one island with its leader.
    tie: Option<ImpulseJointHandle>,
    tension: Tension,
    /// All the axes that it locks, if its bodies' own locks may make some of them redundant.
    doubtful_locks: Option<JointAxesMask>,
    is_on_link: bool,
    /// The one axis that it can turn about, if so, and the angle with its whole turns.
    hinge: Option<usize>,
    pub angle: f64,
    pub broken: bool,
    pub reaction: Wrench,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Joints {
    pub all: BTreeMap<Id, Joint>,
    measured: BTreeSet<Id>,
    /// Those that need work in each step that moves them.
    tended: BTreeSet<Id>,
    /// Those that must be tended in the next step, asleep or not.
    edited: BTreeSet<Id>,
    /// What `build_joints` has yet to do.
    unbuilt: BTreeSet<Id>,
    retired: Vec<ImpulseJointHandle>,
    pub links: Links,
    linkages: Linkages,
    /// (leader, follower) for each joint that mimics another.
    followers: BTreeSet<(Id, Id)>,
    /// The followers whose ties `build_joints` has yet to make.
    untied: BTreeSet<Id>,
    /// The bodies that are locked to a plane, and the joint that each has, once it has moved.
    rails: BTreeMap<Id, Option<ImpulseJointHandle>>,
    /// Stands in for the world.
    ground: Option<RigidBodyHandle>,
}

impl Joints {
    /// Adds a joint, or changes it.
    pub fn set_joint(&mut self, core: &mut Core, id: Id, spec: Spec) {
        let old = self.all.get(&id).map(|joint| &joint.spec);
        if old == Some(&spec) {
            return;
        }
        let reframed = old.is_none_or(|old| old.frames != spec.frames);
        let relimited = old.is_none_or(|old| old.limits != spec.limits);
        if old.is_some() {
            self.unhook_gears(core, id);
        }
        self.followers
            .extend(spec.mimic.map(|mimic| (mimic.leader, id)));
        if !self.all.contains_key(&id) {
            for slot in slots_of(core, &spec) {
                self.links[slot].push(id);
            }
        }
        set_member(&mut self.measured, id, spec.strength.is_some());
        let frames = frames_of(core, &spec);
        let joint = self.all.entry(id).or_insert_with(|| Joint {
            spec: spec.clone(),
            drives: Vec::new(),
            main: None,
            helpers: Vec::new(),
            motors: Vec::new(),
            tie: None,
            tension: Tension::default(),
            doubtful_locks: None,
            is_on_link: false,
            hinge: None,
            angle: 0.0,
            broken: false,
            reaction: Wrench::default(),
        });
        (joint.hinge, joint.spec) = (spec.hinge(), spec);
        if let Some(axis) = joint.hinge
            && (reframed || relimited && joint.spec.limit_on(axis).is_some())
        {
            joint.angle = joint.spec.rewrapped(&frames, axis);
        }
        self.rebuild_joint(core, id);
    }

    pub fn remove_joint(&mut self, core: &mut Core, id: Id) {
        self.set_broken(core, id, true);
        if self.all.contains_key(&id) {
            self.unhook_gears(core, id);
        }
        if let Some(joint) = self.all.remove(&id) {
            for slot in slots_of(core, &joint.spec) {
                let joints = &mut self.links[slot];
                // From the end, where a body that is being disposed takes its joints from.
                if let Some(index) = joints.iter().rposition(|other| *other == id) {
                    joints.remove(index);
                }
                core.update_hooks(slot);
            }
        }
        for list in [
            &mut self.measured,
            &mut self.tended,
            &mut self.edited,
            &mut self.untied,
        ] {
            list.remove(&id);
        }
    }

    /// Before the joint changes its leader, or goes.
    fn unhook_gears(&mut self, core: &mut Core, id: Id) {
        self.outdate_linkages(core, id);
        if let Some(mimic) = self.all[&id].spec.mimic {
            self.followers.remove(&(mimic.leader, id));
        }
    }

    /// Has the next step find anew what the joint holds together, with those that are geared to it.
    fn outdate_linkages(&mut self, core: &mut Core, id: Id) {
        for other in self.geared_to(id).chain([id]).collect::<Vec<_>>() {
            let joint = self.all.get_mut(&other).expect("a known joint");
            self.retired.extend(joint.tie.take());
            self.untied.extend(joint.spec.mimic.map(|_| other));
            for slot in slots_of(core, &joint.spec) {
                self.linkages.outdate(core, slot);
                if other != id && core.bodies[slot].is_free() {
                    core.wake(slot);
                }
            }
        }
    }

    pub fn set_broken(&mut self, core: &mut Core, id: Id, broken: bool) {
        if let Some(joint) = self.all.get_mut(&id).filter(|joint| joint.broken != broken) {
            joint.broken = broken;
            self.rebuild_joint(core, id);
        }
    }

    /// The state of a prepared joint's frames, as reads see the bodies.
    pub fn shown_frames(&self, core: &Core, id: Id) -> (&Spec, Frames) {
        let spec = &self.all[&id].spec;
        (spec, frames_at(core, spec, |slot| core.tracks.shown(slot)))
    }

    /// The joints that need work and may move in the coming step, or moved in the last.
    pub fn joints_in_motion(&mut self, core: &Core) -> Vec<Id> {
        let edited = std::mem::take(&mut self.edited);
        let tended = &self.tended;
        if tended.len() <= core.awake.len() {
            let stirs = |slot: Slot| !core.rb(slot).is_sleeping() && !core.rb(slot).is_fixed();
            let stirs =
                |id: &Id| edited.contains(id) || slots_of(core, &self.all[id].spec).any(stirs);
            return tended.iter().copied().filter(stirs).collect();
        }
        let of_awake = core.awake.iter().flat_map(|slot| &self.links[*slot]);
        let ids = of_awake.chain(&edited).filter(|id| tended.contains(id));
        let mut ids: Vec<Id> = ids.copied().collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Points the helpers and the motors at where the joint is now.
    pub fn aim_joints(&mut self, core: &mut Core, ids: &[Id]) {
        for &id in ids {
            self.drop_redundant_locks(core, id);
            let joint = &self.all[&id];
            let is_plain = joint.helpers.is_empty() && joint.drives.is_empty();
            if joint.main.is_some() && (!is_plain || joint.has_wide_limit() || joint.is_aimed()) {
                let frames = frames_of(core, &joint.spec);
                self.aim_limits(core, id, &frames);
                self.aim_drives(core, id, &frames);
                self.drop_locked_rows(core, id);
            }
        }
    }

    /// The joints that act in the coming step.
    fn acting(&self) -> impl Iterator<Item = Id> {
        let acts = |(id, joint): &(&Id, &Joint)| joint.main.is_some() || self.unbuilt.contains(id);
        self.all.iter().filter(acts).map(|(id, _)| *id)
    }

    /// The length of its bodies' substeps, in s.
    fn substep_of(&self, core: &Core, id: Id) -> f32 {
        let substeps = slots_of(core, &self.all[&id].spec).map(|slot| core.substep_of(slot));
        substeps.fold(f32::MAX, f32::min)
    }

    fn joint_mut(&mut self, id: Id) -> &mut Joint {
        self.all.get_mut(&id).expect("a known joint")
    }

    fn update_tending(&mut self, id: Id) {
        let joint = &self.all[&id];
        let needs_work = joint.hinge.is_some()
            || !joint.helpers.is_empty()
            || !joint.drives.is_empty()
            || joint.doubtful_locks.is_some()
            || joint.is_aimed();
        set_member(&mut self.tended, id, needs_work);
        set_member(&mut self.edited, id, needs_work);
    }
}

fn slots_of(core: &Core, spec: &Spec) -> impl Iterator<Item = Slot> + use<> {
    let first = spec.bodies.0.map(|id| core.bodies.slot(id));
    first.into_iter().chain([core.bodies.slot(spec.bodies.1)])
}

fn frames_of(core: &Core, spec: &Spec) -> Frames {
    frames_at(core, spec, |slot| *core.rb(slot).position())
}

fn frames_at(core: &Core, spec: &Spec, pose_of: impl Fn(Slot) -> Pose) -> Frames {
    let side = |id: Id| {
        let slot = core.bodies.slot(id);
        let rb = core.rb(slot);
        Side {
            pose: pose_of(slot),
            velocity: *rb.vels(),
            center: rb.local_center_of_mass(),
        }
    };
    let first = spec.bodies.0.map_or(Side::default(), side);
    Frames::new([first, side(spec.bodies.1)], &spec.frames)
}

impl Joint {
    /// Whether it and its bodies are switched on, and it is whole.
    fn is_live(&self, core: &Core) -> bool {
        let is_on = |slot: Slot| core.bodies[slot].settings.enabled;
        self.spec.enabled && !self.broken && slots_of(core, &self.spec).all(is_on)
    }

    fn handles(&self) -> impl Iterator<Item = ImpulseJointHandle> {
        self.main
            .into_iter()
            .chain(self.helpers.iter().map(|helper| helper.handle))
            .chain(self.motors.iter().filter_map(|motor| motor.lever))
    }
}

/// The engine's side of a joint that acts. Touching it costs the engine its solver caches.
fn data_mut(engine: &mut ImpulseJointSet, handle: ImpulseJointHandle) -> &mut GenericJoint {
    &mut engine.get_mut(handle, false).expect("a live joint").data
}

fn set_member(set: &mut BTreeSet<Id>, id: Id, member: bool) {
    if member {
        set.insert(id);
    } else {
        set.remove(&id);
    }
}

impl Feature for Joints {
    fn react(&mut self, core: &mut Core, change: Change) {
        match change {
            Change::Added(slot) => self.outdate_rail(core, slot),
            Change::Reentered(slot) | Change::Relocked(slot) => {
                self.outdate_rail(core, slot);
                self.rebuild_joints_of(core, slot);
            }
            Change::Reweighed {
                slot,
                relocked: true,
            } => self.rebuild_joints_of(core, slot),
            Change::Reweighed { slot, .. } if !self.links[slot].is_empty() => {
                self.linkages.outdate(core, slot)
            }
            Change::Recentered(_) => self.move_anchors(core),
            Change::Shifted(offset) => {
                for Joint { spec, .. } in self.all.values_mut() {
                    let anchor = spec.bodies.0.is_none().then_some(&mut spec.anchor);
                    let pulleys = spec.pulley.iter_mut().flat_map(|pulley| &mut pulley.points);
                    pulleys.chain(anchor).for_each(|point| *point -= offset);
                }
            }
            Change::Jumped { slot, .. } => {
                self.outdate_rail(core, slot);
                self.rewrap_joints_of(core, slot);
                self.linkages.unsettle(slot);
            }
            _ => {}
        }
    }

    fn forget(&mut self, _: &mut Core, slot: Slot) {
        // Its joints have been removed already, and its rail goes with the engine's body.
        self.links.clear(slot);
    }

    fn write_rows(&self, _: &Core, rows: &mut Vec<Row>) {
        for (&id, joint) in &self.all {
            let numbers = vec![joint.angle, u8::from(joint.broken).into()];
            rows.push((rows::JOINT, id, numbers));
        }
    }

    fn read_rows(&mut self, core: &mut Core, rows: &[Row]) {
        for (id, numbers) in rows::of_kind(rows, rows::JOINT) {
            self.set_broken(core, id, numbers[1] != 0.0);
            self.joint_mut(id).angle = numbers[0];
        }
    }

    fn outline(&self, core: &Core, lines: &mut Lines) {
        if !lines.shows(Layer::Joints) {
            return;
        }
        for id in self.acting() {
            let (spec, frames) = self.shown_frames(core, id);
            let pulleys = spec
                .pulley
                .map(|pulley| pulley.points.map(|point| core.origin.local(point)));
            lines.joint(&frames.world, pulleys);
        }
    }
}
